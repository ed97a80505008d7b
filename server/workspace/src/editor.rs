use crate::SavedText;
use std::path::PathBuf;

use async_trait::async_trait;

use crate::{ClientId, RelPath, TextEdit};

/// The editors that hold buffers open. An `Ok` is only their word: an edit counts once
/// [`Workspace::buffers`](crate::Workspace::buffers) shows its text, and a save once the disk does.
#[async_trait]
pub trait Editor: Send + Sync {
    /// Asks one client to edit one buffer, which it holds at `version`.
    async fn apply_edit(
        &self,
        client: ClientId,
        path: &RelPath,
        version: i32,
        edits: Vec<TextEdit>,
    ) -> Result<(), EditorError>;

    /// Has the clients that open documents on demand open `files`, which are about to be changed or removed.
    async fn open_documents(&self, files: Vec<PathBuf>) -> Result<(), EditorError>;

    /// Whether the client saves on request; if not, the user has to.
    fn can_save(&self, client: ClientId) -> bool;

    /// Saves the buffer if it is still at `version`. Returns `None` if the user typed meanwhile.
    async fn save(&self, client: ClientId, path: &RelPath, version: i32) -> Result<Option<SavedText>, EditorError>;
}

#[derive(Debug, thiserror::Error)]
pub enum EditorError {
    #[error("the editor refused: {0}")]
    Refused(String),
    #[error("the editor is gone or does not answer")]
    Gone,
}
