//! The documents that one editor has open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_workspace::RelPath;
use parking_lot::Mutex;
use tokio::sync::watch;
use tower_lsp::lsp_types::Url;

#[derive(Clone)]
pub(crate) struct Document {
    /// As the editor spells it.
    pub uri: Url,
    /// The real file, also behind a virtual document.
    pub file: PathBuf,
    /// `None` outside the workspace.
    pub path: Option<RelPath>,
    pub version: i32,
    pub text: Arc<str>,
    /// Orders changes across editors.
    pub(super) changed: u64,
}

impl Document {
    pub fn is_markdown(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
    }
}

#[derive(Default)]
pub(crate) struct Documents {
    open: Mutex<HashMap<Url, Document>>,
    activity: watch::Sender<()>,
}

impl Documents {
    pub fn get(&self, uri: &Url) -> Option<Document> {
        self.open.lock().get(uri).cloned()
    }

    pub fn uris(&self) -> Vec<Url> {
        self.open.lock().keys().cloned().collect()
    }

    /// Ticks when a document is opened, changed or closed.
    pub fn activity(&self) -> watch::Receiver<()> {
        self.activity.subscribe()
    }

    pub(super) fn insert(&self, document: Document) {
        self.open.lock().insert(document.uri.clone(), document);
    }

    pub(super) fn remove(&self, uri: &Url) -> Option<Document> {
        self.open.lock().remove(uri)
    }

    pub(super) fn report_activity(&self) {
        self.activity.send_replace(());
    }

    pub fn of_file(&self, file: &Path) -> Option<Document> {
        self.open
            .lock()
            .values()
            .filter(|document| document.file == file)
            .max_by_key(|document| document.changed)
            .cloned()
    }

    pub fn of_path(&self, path: &RelPath) -> Option<Document> {
        let documents = self.open.lock();
        documents
            .values()
            .filter(|document| document.path.as_ref() == Some(path))
            .max_by_key(|document| document.changed)
            .cloned()
    }
}
