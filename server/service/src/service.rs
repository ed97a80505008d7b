//! The state that all clients of a workspace share.

use std::sync::Arc;
use std::thread::JoinHandle;

use cairn_engine::{Engine, blocking};
use cairn_explore::Explorer;
use cairn_index::{GitBase, Index, Snapshot};
use cairn_protocol::Result;
use cairn_redaction::SecretScanner;
use cairn_workspace::{Editor, Workspace};
use tokio_util::sync::CancellationToken;

use crate::conversations::Conversations;

pub struct Service {
    pub workspace: Arc<Workspace>,
    pub index: Arc<Index>,
    pub engine: Engine,
    pub(crate) explorer: Arc<Explorer>,
    pub(crate) git_base: GitBase,
    pub(crate) secrets: Arc<SecretScanner>,
    pub(crate) conversations: Conversations,
    /// Cancelled when the process is about to exit.
    pub(crate) stopping: CancellationToken,
    initial_indexing: JoinHandle<()>,
}

/// An index whose first snapshot is being built on a background thread. It needs no async runtime, so that indexing
/// can overlap the rest of startup.
pub struct IndexLoader {
    index: Arc<Index>,
    thread: JoinHandle<()>,
}

impl IndexLoader {
    pub fn start(workspace: Arc<Workspace>) -> Self {
        let index = Index::open(workspace, Some(cairn_explore::build_search_data));
        let thread_index = index.clone();
        // The first query reports any error.
        Self { index, thread: std::thread::spawn(move || drop(thread_index.snapshot())) }
    }
}

impl Service {
    /// Recovers from any crash. `editor` reaches the open buffers, and `stopping` is cancelled before the process exits.
    pub async fn open(loader: IndexLoader, editor: Arc<dyn Editor>, stopping: CancellationToken) -> Result<Self> {
        let IndexLoader { index, thread } = loader;
        let workspace = index.workspace().clone();
        Ok(Self {
            engine: Engine::open(index.clone(), Some(editor)).await?,
            explorer: Arc::new(Explorer::new(&workspace.directories().home)),
            git_base: GitBase::default(),
            secrets: Arc::new(SecretScanner::new(workspace.clone())),
            conversations: Conversations::default(),
            initial_indexing: thread,
            stopping,
            workspace,
            index,
        })
    }

    /// Runs `query` on a blocking thread, with a snapshot that includes every earlier write.
    pub async fn run_query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Snapshot) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let index = self.index.clone();
        blocking(move || query(&index.snapshot()?)).await
    }

    pub(crate) fn is_initial_indexing_finished(&self) -> bool {
        self.initial_indexing.is_finished() || self.index.peek().is_some()
    }
}
