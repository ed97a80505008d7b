//! Tells which of a run's changes are not on disk. Nothing here writes.
//!
//! An edit to a buffer is *pending* until it is marked saved. A file's pending edits, from steps, reverts and redos
//! alike, give a series of [`Versions`], and the history says which steps each version has. The disk is located among
//! them, and what is missing is the difference between its steps and those that are applied now:
//!
//! ```text
//! buffer edits             disk is at     applied now    state
//! step 1                   before it      step 1         Unsaved while the buffer has the edit, else Discarded
//! step 1, revert           after both     nothing        Saved: the disk never needed a change
//! step 1, revert           between them   nothing        the revert is missing; if Discarded, it can be repeated
//! revert (then a redo)     before it      step 1         Saved: the redo had nothing to write
//! step 1 (then a revert)   before it      nothing        Obsolete: the revert had nothing to write
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;

use cairn_journal::{Cause, Checkpoint, Content, Delta, Files, History, Replay, StepKey, Version};
use cairn_workspace::{BufferState, RelPath, plain, shows_text};

use super::versions::Versions;
use crate::core::Core;
use crate::error::Result;
use crate::run::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveState {
    Saved,
    Unsaved,
    /// The buffer was closed or reloaded.
    Discarded,
    /// It was discarded, but so was the need for it: its file is gone, or its step is reverted until a redo.
    Obsolete,
}

/// The changes of steps to one file that are missing from it.
#[derive(Clone)]
pub struct MissingChanges {
    pub path: RelPath,
    /// Checkpoints that are applied, oldest first.
    pub applied: Vec<Arc<Checkpoint>>,
    /// Checkpoints whose revert is what is missing, oldest first.
    pub reverted: Vec<Arc<Checkpoint>>,
}

/// One file's pending edits.
pub struct PendingEdits<'a> {
    pub path: &'a RelPath,
    history: &'a History,
    /// Oldest first, and never empty.
    edits: Vec<(&'a Checkpoint, &'a Delta)>,
}

impl MissingChanges {
    fn is_empty(&self) -> bool {
        self.applied.is_empty() && self.reverted.is_empty()
    }

    pub fn list_steps(&self) -> impl Iterator<Item = StepKey> {
        self.applied.iter().chain(&self.reverted).filter_map(|checkpoint| checkpoint.step())
    }

    /// Adds to `replay` whatever the file lacks of these changes.
    pub fn replay_into(&self, replay: &mut Replay) -> Result<()> {
        let list_deltas = |checkpoints| list_deltas_of(checkpoints, &self.path);
        list_deltas(&self.reverted).iter().rev().try_for_each(|delta| replay.undo_file(delta))?;
        Ok(list_deltas(&self.applied).iter().try_for_each(|delta| replay.reapply_file(delta))?)
    }
}

impl PendingEdits<'_> {
    /// The number of the checkpoint of the latest edit.
    pub fn get_last_number(&self) -> u32 {
        self.edits[self.edits.len() - 1].0.number
    }

    /// Returns the state of the edits, and what the disk lacks.
    pub fn inspect(&self, core: &Core) -> Result<(SaveState, MissingChanges)> {
        // The disk is read second, so that a save in between does not look like a discard.
        let unsaved = core.workspace.buffers(self.path).into_iter().rfind(|buffer| buffer.is_dirty());
        let on_disk = core.files.disk().read(self.path)?;
        let Some(disk_text) = on_disk.as_ref().and_then(Content::text).map(plain) else {
            return Ok((SaveState::Obsolete, self.list_missing_changes(0)));
        };
        let read_texts =
            |(_, delta): &(_, &Delta)| Ok((self.read_text(core, delta.before)?, self.read_text(core, delta.after)?));
        let versions = Versions::new(self.edits.iter().map(read_texts).collect::<Result<_>>()?);
        // A file is empty for a moment while any program overwrites it, and a conflict shows another writer.
        let may_be_from_buffer =
            !disk_text.is_empty() && unsaved.as_ref().is_none_or(|buffer| buffer.state != BufferState::Conflicted);
        let disk_hash = on_disk.and_then(|content| content.version().hash);
        let was_written_since = |version_index: usize| {
            let (_, delta) = self.edits[version_index.saturating_sub(1) / 2];
            disk_hash != delta.disk.or(self.edits[0].1.before.and_then(|version| version.hash))
        };

        let disk_index = versions.locate(&disk_text, |index| may_be_from_buffer && was_written_since(index));
        let missing = self.list_missing_changes(disk_index);
        let has_all_changes =
            |text: &str| self.list_missing_changes(versions.locate(&plain(text), |_| true)).is_empty();
        let state = match missing.is_empty() {
            true if disk_index < versions.get_latest_index() && self.has_reverted_origin() => SaveState::Obsolete,
            true => SaveState::Saved,
            false if unsaved.is_some_and(|buffer| has_all_changes(&buffer.content)) => SaveState::Unsaved,
            false => SaveState::Discarded,
        };
        Ok((state, missing))
    }

    /// Returns `true` if `buffer_content` is the disk's text with these edits, and nothing that the user typed.
    pub fn accounts_for(&self, core: &Core, buffer_content: &str) -> Result<bool> {
        let mut expected = core.workspace.read_disk_text(self.path)?.unwrap_or_default().to_string();
        for (_, delta) in &self.edits {
            if !shows_text(&self.read_text(core, delta.before)?, &expected) {
                return Ok(false);
            }
            expected = self.read_text(core, delta.after)?;
        }
        Ok(shows_text(buffer_content, &expected))
    }

    /// What the version at `version_index` lacks of the steps and reverts that are applied now.
    fn list_missing_changes(&self, version_index: usize) -> MissingChanges {
        let history = self.history;
        let (edit, _) = self.edits[version_index / 2];
        let is_before_edit = version_index.is_multiple_of(2);
        let own_origins = list_origins(edit, history);
        let is_in_version =
            |origin: u32| history.was_applied(origin, edit.number) != (is_before_edit && own_origins.contains(&origin));

        let differing =
            self.list_origins().into_iter().filter(|&origin| is_in_version(origin) == history.is_undone(origin));
        let (mut reverted, applied): (Vec<_>, Vec<_>) = differing
            .filter_map(|origin| history.get(origin).filter(|origin| origin.find_delta(self.path).is_some()))
            .cloned()
            .partition(|origin| history.is_undone(origin.number));
        // A revert that did not change the file found nothing there to take out.
        reverted.retain(|origin| {
            history.find_revert(origin.number).is_some_and(|revert| revert.find_delta(self.path).is_some())
        });
        MissingChanges { path: self.path.clone(), applied, reverted }
    }

    fn list_origins(&self) -> BTreeSet<u32> {
        self.edits.iter().flat_map(|(edit, _)| list_origins(edit, self.history)).collect()
    }

    fn has_reverted_origin(&self) -> bool {
        self.list_origins().into_iter().any(|origin| self.history.is_undone(origin))
    }

    fn read_text(&self, core: &Core, version: Option<Version>) -> Result<String> {
        let content = version.map(|version| core.journal.content(self.path, &version)).transpose()?;
        Ok(plain(content.as_ref().and_then(Content::text).unwrap_or_default()))
    }
}

pub fn list_pending_edits<'a>(run: &Run, history: &'a History) -> Vec<PendingEdits<'a>> {
    let collect_edits = |(path, numbers): (&'a RelPath, &Vec<u32>)| {
        let saved_count = numbers.partition_point(|number| Some(number) <= run.saved.get(path));
        let checkpoints = numbers[saved_count..].iter().filter_map(|&number| history.get(number));
        let edits: Vec<_> =
            checkpoints.filter_map(|checkpoint| Some((&**checkpoint, checkpoint.find_delta(path)?))).collect();
        (!edits.is_empty()).then_some(PendingEdits { path, history, edits })
    };
    history.buffer_edits().iter().filter_map(collect_edits).collect()
}

/// The steps' checkpoints that `checkpoint` applies or undoes.
fn list_origins(checkpoint: &Checkpoint, history: &History) -> Vec<u32> {
    match &checkpoint.cause {
        Cause::Revert(numbers) | Cause::Reapply(numbers) => numbers.clone(),
        Cause::Redo(revert) => history.reverted_by(*revert).map(|origin| origin.number).collect(),
        Cause::Step(_) | Cause::Strays(_) | Cause::Ignored(_) | Cause::External(_) => vec![checkpoint.number],
    }
}

fn list_deltas_of(checkpoints: &[Arc<Checkpoint>], path: &RelPath) -> Vec<Delta> {
    checkpoints.iter().flat_map(|checkpoint| &checkpoint.files).filter(|delta| delta.path == *path).cloned().collect()
}
