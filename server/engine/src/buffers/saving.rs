//! Brings a run's buffer edits to the disk: requests saves, records them, and reapplies what was discarded.

use std::sync::Arc;

use cairn_journal::{Cause, Checkpoint, Content, Edit, Replay};
use cairn_protocol::run::EventKind;
use cairn_workspace::RelPath;

use super::pending::{MissingChanges, SaveState, list_pending_edits};
use crate::core::Core;
use crate::error::{Details, Error, Result};
use crate::run::Transition;
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SaveMode {
    /// Only records the saves that have happened.
    Observe,
    /// First asks editors to save the buffers that cairn may save.
    Request,
}

/// The changes of a run that are not on disk.
#[derive(Default)]
pub struct SaveReport {
    pub unsaved: Vec<MissingChanges>,
    pub discarded: Vec<MissingChanges>,
}

pub fn update_save_state(session: &Session, mode: SaveMode) -> Result<SaveReport> {
    let core = &session.core;
    let history = session.get_history();
    let pending = list_pending_edits(&session.get_run(), &history);
    let mut report = SaveReport::default();
    for edits in pending {
        let path = edits.path;
        let (mut state, mut missing) = edits.inspect(core)?;
        if state == SaveState::Unsaved && mode == SaveMode::Request {
            let may_save =
                |content: &str| session.may_save_user_text || edits.accounts_for(core, content).unwrap_or(false);
            match core.files.save(path, may_save) {
                Some((before, after)) => {
                    record_formatting(session, &missing, before, after)?;
                    state = SaveState::Saved;
                }
                None => (state, missing) = edits.inspect(core)?,
            }
        }
        match state {
            SaveState::Saved => {
                session
                    .record(vec![Transition::MarkSaved { path: path.clone(), checkpoint: edits.get_last_number() }])?;
                session.emit(None, EventKind::Saved { file: path.to_string() });
            }
            SaveState::Unsaved => report.unsaved.push(missing),
            SaveState::Discarded => report.discarded.push(missing),
            SaveState::Obsolete => {}
        }
    }
    let discarded = list_paths(&report.discarded);
    let last_reported = core.reported_discards.lock().insert(session.id, discarded.clone()).unwrap_or_default();
    if last_reported != discarded {
        session.emit(None, EventKind::Discarded { files: format_paths(&discarded) });
    }
    Ok(report)
}

/// The files whose buffers hold unsaved edits of any run.
pub fn list_unsaved_edits(core: &Core) -> Result<Vec<RelPath>> {
    let mut unsaved = Vec::new();
    let dirty_paths = core.workspace.dirty_paths();
    for run in core.list_runs().iter().filter(|_| !dirty_paths.is_empty()) {
        for edits in list_pending_edits(run, &core.journal.history(run.id)) {
            if dirty_paths.contains(edits.path) && edits.inspect(core)?.0 == SaveState::Unsaved {
                unsaved.push(edits.path.clone());
            }
        }
    }
    Ok(unsaved)
}

/// Saves the buffers of `paths` if the user has asked for that, and returns those that are still modified.
pub fn save_user_text(session: &Session, paths: impl IntoIterator<Item = RelPath>) -> Vec<RelPath> {
    let files = &session.core.files;
    let remains_dirty = |path: &RelPath| {
        files.save(path, |_| session.may_save_user_text);
        files.is_dirty(path)
    };
    paths.into_iter().filter(remains_dirty).collect()
}

/// Removes from open buffers the changes that were aborted while their editors were stalled or disconnected.
pub fn roll_back_buffers(core: &Core) -> Result<()> {
    let paths = core.journal.pending_rollbacks();
    let mut open_paths = paths.iter().filter(|path| !core.workspace.buffers(path).is_empty());
    Ok(open_paths.try_for_each(|path| core.journal.roll_back_buffer(path, &core.files))?)
}

/// Writes the missing changes again, all or none.
pub fn reapply_changes(session: &Session, missing: &[MissingChanges]) -> Result<Option<Arc<Checkpoint>>> {
    if missing.is_empty() {
        return Ok(None);
    }
    let mut replay = Replay::new(&session.core.journal, &session.core.files);
    missing.iter().try_for_each(|changes| changes.replay_into(&mut replay))?;
    let replayed = replay.finish();
    if let Some(conflict) = replayed.conflicts.first() {
        let error = Error::new(
            format!("the discarded edit no longer fits {conflict}"),
            "put those lines back as they were, or revert the step with `cairn revert` and run it again",
        );
        return Err(error.with_details(Details::Conflicts(vec![conflict.path.to_string()])));
    }
    let origins = missing.iter().flat_map(|changes| changes.applied.iter().chain(&changes.reverted));
    let cause = Cause::Reapply(origins.map(|origin| origin.number).collect());
    // The new checkpoint supersedes every earlier edit to these buffers.
    let checkpoint = session.get_history().all().len() as u32 - 1;
    let superseded = missing.iter().map(|changes| Transition::MarkSaved { path: changes.path.clone(), checkpoint });
    let checkpoint = session.write(cause, &replayed.edits, superseded.collect())?;
    session.emit_changes(&checkpoint);
    Ok(Some(checkpoint))
}

pub fn list_paths(changes: &[MissingChanges]) -> Vec<RelPath> {
    changes.iter().map(|changes| changes.path.clone()).collect()
}

pub fn format_paths<'a>(paths: impl IntoIterator<Item = &'a RelPath>) -> Vec<String> {
    paths.into_iter().map(RelPath::to_string).collect()
}

/// What format-on-save changed during a save that cairn requested joins the step.
fn record_formatting(session: &Session, saved: &MissingChanges, before: Content, after: Content) -> Result<()> {
    let step = saved.applied.last().and_then(|origin| origin.step());
    let Some(step) = step.filter(|_| before.bytes != after.bytes) else { return Ok(()) };
    let edit = Edit { path: saved.path.clone(), before: Some(before), after: Some(after), moved_from: None, prune: 0 };
    let delta = session.core.journal.keep(&edit)?;
    session.emit_changes(&*session.record_changes(Cause::Step(step), vec![delta], Vec::new())?);
    Ok(())
}
