//! What the editor that holds the panel can do with buffers, and which of them it may save.

use agent_client_protocol::v1::schema::InitializeRequest;
use cairn_protocol::run::FileDiff;
use cairn_workspace::{plain, shows_text};

/// What the editor said of itself.
#[derive(Clone, Default)]
pub(super) struct Host {
    pub name: String,
    pub reads: bool,
    writes: bool,
}

impl Host {
    pub fn of(request: &InitializeRequest) -> Self {
        let files = &request.client_capabilities.fs;
        let name = request.client_info.as_ref().map(|client| client.name.clone()).unwrap_or_default();
        Self { name, reads: files.read_text_file, writes: files.write_text_file }
    }

    pub fn can_save(&self) -> bool {
        self.reads && self.writes
    }
}

/// Which unsaved text the panel may save during one prompt.
#[derive(Default)]
pub(super) struct SavePolicy {
    /// What cairn has changed, oldest first.
    pub changes: Vec<FileDiff>,
    /// The user chose an action that saves their own typing too.
    pub includes_typing: bool,
}

impl SavePolicy {
    /// Returns `true` if undoing cairn's latest changes to `path` turns `buffer_text` into `disk_text`.
    pub fn allows_save(&self, path: &str, buffer_text: &str, disk_text: &str) -> bool {
        let undo = |text: &mut String, change: &FileDiff| {
            *text = diffy::apply(text, &diffy::Patch::from_str(&plain(&change.diff)).ok()?.reverse()).ok()?;
            Some(shows_text(text, disk_text))
        };
        let changes = self.changes.iter().rev().filter(|change| change.path == path);
        self.includes_typing || changes.scan(plain(buffer_text), undo).any(|equals_disk| equals_disk)
    }
}
