//! The unsaved buffers of the editor that holds the panel.
//!
//! If that editor also runs `cairn lsp`, the daemon edits its buffers, and the panel saves them. If not, the daemon's
//! writes go through the [`FileBridge`](super::file_bridge::FileBridge), and its queries see only the disk.

use agent_client_protocol::v1::schema::ToolKind;
use cairn_protocol::editor::UnsavedFiles;
use cairn_workspace::same_text;

use super::panel::fenced;
use super::session::Session;

impl Session {
    /// Returns `true` if the daemon edits this editor's buffers, and the panel can save them.
    pub(super) fn can_save_buffers(&self) -> bool {
        self.host.can_save() && self.known_unsaved().is_some()
    }

    /// Returns `true` if the daemon can reach this editor's buffers only through the `fs` methods.
    pub(super) fn needs_file_bridge(&self) -> bool {
        self.host.can_save() && self.known_unsaved().is_none()
    }

    /// Saves the buffers among `paths` that the save policy allows, and returns the paths that remain unsaved.
    pub(super) fn save_buffers(&self, mut paths: Vec<String>) -> Vec<String> {
        let Some(unsaved) = (self.host.can_save() && !paths.is_empty()).then(|| self.known_unsaved()).flatten() else {
            return paths;
        };
        let policy = self.save_policy.lock().unwrap();
        // The protocol has no save, but an editor saves what it is asked to write.
        let save = |path: &str| {
            let disk_text = std::fs::read_to_string(self.root().join(path)).unwrap_or_default();
            let text = self.panel.read_buffer(path).filter(|text| policy.allows_save(path, text, &disk_text));
            text.is_some_and(|text| self.panel.write_buffer(path, text))
        };
        paths.retain(|path| !(unsaved.contains(path) && save(path)));
        paths
    }

    /// Has the user save what the daemon cannot see in files that are about to change. False if they will not.
    ///
    /// Saving for them is no option: a buffer can also differ because the disk has moved on.
    pub(super) fn await_unseen_saves<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> bool {
        if !self.host.reads || self.known_unsaved().is_some() {
            return true;
        }
        let mut paths: Vec<&str> = paths.into_iter().map(String::as_str).collect();
        paths.sort_unstable();
        paths.dedup();
        loop {
            paths.retain(|path| self.differs_from_disk(path));
            if paths.is_empty() {
                return true;
            }
            let why = "Their unsaved changes cannot be seen without cairn's language server.";
            let content = vec![fenced(&paths.join("\n")).into(), why.into()];
            if !self.panel.confirm("Save these files first", ToolKind::Other, content, ["They are saved", "Not now"]) {
                return false;
            }
        }
    }

    /// `None` if the daemon does not see this editor's buffers.
    fn known_unsaved(&self) -> Option<Vec<String>> {
        self.aside(&UnsavedFiles { editor: self.host.name.clone() }).ok()?
    }

    pub(super) fn differs_from_disk(&self, path: &str) -> bool {
        let Ok(stored) = std::fs::read_to_string(self.root().join(path)) else { return false };
        self.panel.read_buffer(path).is_some_and(|shown| !same_text(&shown, &stored))
    }
}
