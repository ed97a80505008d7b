//! The requests about the daemon's process and its editor connections, which the service does not know.

use std::path::PathBuf;

use cairn_protocol::daemon::{Stop, Stopped};
use cairn_protocol::editor::{DocumentText, ReadDocument, UnsavedFiles, WriteDocument};
use cairn_protocol::{Error, Result};
use cairn_service::Drafts;
use cairn_workspace::{Buffer, write};

use crate::editor::read_stored;
use crate::{Context, blocking};

impl Context {
    pub(crate) async fn stop_daemon(&self, _: Stop) -> Result<Stopped> {
        self.daemon.stopping.cancel();
        Ok(Stopped { pid: Some(std::process::id()) })
    }

    pub(crate) async fn read_document(&self, request: ReadDocument) -> Result<DocumentText> {
        let context = self.clone();
        blocking(move || Ok(DocumentText { text: read_stored(&context.resolve_draft(&request.uri)?)? })).await
    }

    pub(crate) async fn write_document(&self, WriteDocument { uri, text }: WriteDocument) -> Result<()> {
        let context = self.clone();
        blocking(move || Ok(write::replace_keeping_links(&context.resolve_draft(&uri)?, text.as_bytes())?)).await
    }

    pub(crate) async fn list_unsaved_files(&self, request: UnsavedFiles) -> Result<Option<Vec<String>>> {
        let mut clients = self.daemon.editors();
        clients
            .retain(|client| client.editor().is_some_and(|editor| editor.name.eq_ignore_ascii_case(&request.editor)));
        let workspace = self.daemon.workspace.clone();
        blocking(move || {
            let is_unsaved =
                |buffer: &Buffer| buffer.is_dirty() && clients.iter().any(|client| client.id == buffer.client);
            let paths =
                workspace.dirty_paths().into_iter().filter(|path| workspace.buffers(path).iter().any(is_unsaved));
            Ok((!clients.is_empty()).then(|| paths.map(|path| path.to_string()).collect()))
        })
        .await
    }

    fn resolve_draft(&self, uri: &str) -> Result<PathBuf> {
        Some(self.file(uri)?).filter(|file| Drafts::new(&self.daemon.workspace).is_draft(file)).ok_or_else(|| {
            Error::usage(format_args!("{uri} is not a draft")).with_hint("`cairn plan list` shows the drafts")
        })
    }
}
