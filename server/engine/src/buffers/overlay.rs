//! The files as the user has them: in editors' buffers where they are open, and otherwise on disk.

use std::sync::Arc;
use std::time::Duration;

use cairn_journal::{Content, Disk, Edit, Error, Files, Kind, Result};
use cairn_workspace::{
    Buffer, BufferState, ClientId, Editor, RelPath, Workspace, compute_edits, merge, plain, platform, same_text,
    shows_text,
};
use tokio::runtime::Handle;
use tokio::time::{Instant, timeout_at};

/// How long an editor has to report the text of an edit that it says it applied.
const DID_CHANGE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long cairn waits for the expected text before it acts on what a buffer shows.
const BUFFER_SYNC_TIMEOUT: Duration = Duration::from_millis(400);
/// How often an edit is sent while the user keeps typing.
const MAX_EDIT_ATTEMPTS: usize = 3;

pub struct OverlayFiles {
    workspace: Arc<Workspace>,
    editor: Option<Arc<dyn Editor>>,
    runtime: Handle,
    disk: Disk,
}

impl Files for OverlayFiles {
    fn disk(&self) -> &Disk {
        &self.disk
    }

    fn read(&self, path: &RelPath) -> Result<Option<Content>> {
        let Some(on_disk) = self.disk.read(path)? else { return Ok(None) };
        Ok(Some(match self.workspace.get_unsaved(path) {
            Some(text) if on_disk.text().is_some() => Content { bytes: text.into(), ..on_disk },
            _ => on_disk,
        }))
    }

    fn is_in_editor(&self, edit: &Edit) -> bool {
        let Some((_, after)) = get_texts(edit).filter(|(before, after)| before != after) else { return false };
        // A clean buffer that lags behind the disk may show the result already, and would have nothing to save.
        self.workspace.buffers(&edit.path).iter().any(|buffer| buffer.is_dirty() || !shows_text(&buffer.text, after))
    }

    fn write(&self, edit: &Edit) -> Result<()> {
        let path = &edit.path;
        let buffers = self.workspace.buffers(path);
        let unsaved = buffers.iter().rfind(|buffer| buffer.is_dirty());
        let refuse = |reason: &str| Err(Error::Refused(format!("{path} {reason}")));
        match (get_texts(edit), unsaved) {
            (_, Some(unsaved)) if buffers.iter().any(|buffer| !shows_text(&buffer.text, &unsaved.text)) => {
                refuse("is open in several editors, and their texts differ; save one and reload the rest")
            }
            (_, Some(Buffer { state: BufferState::Conflicted, .. })) => {
                refuse("has unsaved changes in an editor to lines that changed on disk; save or reload it there")
            }
            // The journal has recorded where the edit goes, whatever was opened or typed since.
            (Some((before, after)), _) if before != after && self.disk.is_staged(path) => self.disk.write(edit),
            (Some((before, after)), _) if before != after && !buffers.is_empty() => {
                self.edit_buffers(path, &buffers, before, after)?;
                self.set_mode(edit)
            }
            (Some(_), Some(_)) => self.set_mode(edit),
            // Saving the buffer later would bring a removed file back, or overwrite a new one.
            (None, Some(_)) => refuse("has unsaved changes in an editor; save or close it there, and try again"),
            (_, None) => self.disk.write(edit),
        }
    }
}

impl OverlayFiles {
    pub fn new(workspace: Arc<Workspace>, editor: Option<Arc<dyn Editor>>, runtime: Handle) -> Self {
        Self { disk: Disk::new(workspace.root()), workspace, editor, runtime }
    }

    pub fn is_dirty(&self, path: &RelPath) -> bool {
        self.workspace.get_unsaved(path).is_some()
    }

    /// Lets clients that open documents on demand open the files of `edits`, so that their unsaved text is seen.
    pub fn open_documents(&self, edits: &[Edit]) -> Result<()> {
        let Some(editor) = &self.editor else { return Ok(()) };
        let existing = edits.iter().filter(|edit| edit.before.as_ref().is_some_and(|content| content.text().is_some()));
        let files = existing.map(|edit| self.workspace.absolute(&edit.path)).collect();
        self.runtime.block_on(editor.open_documents(files)).map_err(|error| Error::Refused(error.to_string()))
    }

    /// Has an editor save the file if its unsaved content satisfies `predicate`. Returns the content before and after
    /// the save, if the editor vouches that only its formatter made the difference.
    pub fn save(&self, path: &RelPath, predicate: impl Fn(&str) -> bool) -> Option<(Content, Content)> {
        let editor = self.editor.as_ref()?;
        let can_save = |buffer: &Buffer| buffer.state == BufferState::Modified && editor.can_save(buffer.client);
        let buffer =
            self.workspace.buffers(path).into_iter().rfind(can_save).filter(|buffer| predicate(&buffer.content))?;
        self.edit_buffer(path, &buffer, &buffer.content, &buffer.content).ok()?;
        let buffer = self.find_buffer(path, buffer.client).filter(|current| current.content == buffer.content)?;
        let reported = self.runtime.block_on(editor.save(buffer.client, path, buffer.version)).ok()?;
        let written = self.disk.read(path).ok()??;
        let timeout = if reported.is_some() { DID_CHANGE_TIMEOUT } else { BUFFER_SYNC_TIMEOUT };
        self.wait_until(path, buffer.client, timeout, |current| {
            !current.is_dirty() || current.version != buffer.version && reported.is_none()
        });
        let reported = reported?;
        let is_vouched = same_text(&buffer.content, &reported.before) && same_text(written.text()?, &reported.after);
        is_vouched.then(|| (Content { bytes: buffer.content.into(), ..written.clone() }, written))
    }

    /// Applies changes on disk to the modified buffers that lack them, so that saving one does not undo those changes.
    pub fn refresh_buffers(&self, path: &RelPath) -> Result<()> {
        for buffer in self.workspace.buffers(path).iter().filter(|buffer| buffer.is_dirty()) {
            if buffer.state == BufferState::Conflicted {
                return Err(Error::Refused(format!(
                    "the unsaved changes to {path} in an editor are on the same lines"
                )));
            }
            self.edit_buffer(path, buffer, &buffer.content, &buffer.content)?;
        }
        Ok(())
    }

    fn set_mode(&self, edit: &Edit) -> Result<()> {
        let (Some(before), Some(after)) = (&edit.before, &edit.after) else { return Ok(()) };
        if let (true, Kind::File { mode: Some(mode) }) = (before.kind != after.kind, after.kind) {
            let file = self.workspace.absolute(&edit.path);
            platform::set_mode(&file, mode).map_err(cairn_workspace::Error::io("write", &file))?;
        }
        Ok(())
    }

    /// Every copy gets the change, or none keeps it.
    fn edit_buffers(&self, path: &RelPath, buffers: &[Buffer], old_text: &str, new_text: &str) -> Result<()> {
        for (index, buffer) in buffers.iter().enumerate() {
            if let Err(error) = self.edit_buffer(path, buffer, old_text, new_text) {
                for original in &buffers[..=index] {
                    if let Some(changed) =
                        self.find_buffer(path, original.client).filter(|current| current.text != original.text)
                    {
                        let _ = self.edit_buffer(path, &changed, new_text, old_text);
                    }
                }
                return Err(error);
            }
        }
        Ok(())
    }

    /// Editors say "applied" when they have skipped an edit, so only the text that they report counts.
    fn edit_buffer(&self, path: &RelPath, buffer: &Buffer, old_text: &str, new_text: &str) -> Result<()> {
        let refuse = |reason: &str| {
            Error::Refused(format!("{path} could not be changed in its editor: {reason}; try again, or close it there"))
        };
        let merge_plain = |base: &str, current: &str, target: &str| {
            merge(&plain(base), &plain(current), &plain(target)).map_err(|_| Error::Changed(path.clone()))
        };
        let editor = self.editor.as_ref().ok_or_else(|| refuse("it cannot be reached"))?;
        // The content has what the user typed since the change was computed, and what the buffer lacks of the disk.
        let result_text = merge_plain(old_text, &buffer.content, new_text)?;
        let mut current = buffer.clone();
        for attempt in 0.. {
            let target_text = merge_plain(&buffer.text, &current.text, &result_text)?;
            if shows_text(&current.text, &result_text) || shows_text(&current.text, &target_text) {
                break;
            } else if attempt == MAX_EDIT_ATTEMPTS {
                return Err(refuse("its text kept changing"));
            }
            let edits = compute_edits(&current.text, &target_text);
            let response = self.runtime.block_on(editor.apply_edit(buffer.client, path, current.version, edits));
            let sent_text = current.text;
            let timeout = if response.is_ok() { DID_CHANGE_TIMEOUT } else { BUFFER_SYNC_TIMEOUT };
            self.wait_until(path, buffer.client, timeout, |reported| reported.text != sent_text);
            let is_settled = |reported: &Buffer| reported.text == sent_text || shows_text(&reported.text, &target_text);
            self.wait_until(path, buffer.client, BUFFER_SYNC_TIMEOUT, is_settled);
            current = self.find_buffer(path, buffer.client).ok_or_else(|| refuse("it was closed"))?;
            if current.text == sent_text {
                return Err(refuse(
                    &response.map_or_else(|error| error.to_string(), |()| "the editor ignored the edit".into()),
                ));
            } else if shows_text(&current.text, &target_text) {
                break;
            }
        }
        if let Ok(Some(disk_text)) = self.workspace.read_disk_text(path) {
            self.workspace.rebase_buffer(buffer.client, path, disk_text);
        }
        Ok(())
    }

    fn find_buffer(&self, path: &RelPath, client: ClientId) -> Option<Buffer> {
        self.workspace.buffers(path).into_iter().find(|buffer| buffer.client == client)
    }

    /// Waits until the client's buffer satisfies `predicate` or is closed, or for `timeout`.
    fn wait_until(&self, path: &RelPath, client: ClientId, timeout: Duration, predicate: impl Fn(&Buffer) -> bool) {
        let deadline = Instant::now() + timeout;
        let mut activity = self.workspace.activity();
        while self.find_buffer(path, client).is_some_and(|buffer| !predicate(&buffer))
            && self.runtime.block_on(async { timeout_at(deadline, activity.changed()).await }).is_ok()
        {}
    }
}

fn get_texts(edit: &Edit) -> Option<(&str, &str)> {
    Some((edit.before.as_ref()?.text()?, edit.after.as_ref()?.text()?))
}
