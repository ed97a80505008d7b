//! Finds the changes that reached the disk and then left it, as with `git stash`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cairn_journal::{Checkpoint, Delta, Files, History, Replay, StepKey};
use cairn_workspace::RelPath;

use super::pending::{MissingChanges, list_pending_edits};
use crate::core::Core;
use crate::error::Result;
use crate::run::{Run, StepStatus};

/// Finds the finished steps whose changes have left the disk, and returns those changes. A step counts as lost if
/// none of the files that it modified has its change; a single file that the user restored is their edit.
pub fn find_lost_edits(core: &Core, run: &Run, history: &History) -> Result<Vec<MissingChanges>> {
    let pending: BTreeSet<&RelPath> = list_pending_edits(run, history).iter().map(|edits| edits.path).collect();
    let mut by_path: BTreeMap<&RelPath, Vec<(&Arc<Checkpoint>, &Delta)>> = BTreeMap::new();
    for checkpoint in history.applied().filter(|checkpoint| checkpoint.is_step_work()) {
        for delta in checkpoint.files.iter().filter(|delta| delta.is_restorable()) {
            by_path.entry(&delta.path).or_default().push((checkpoint, delta));
        }
    }
    // A deletion counts as a modification, since `git stash` undoes both.
    let is_modification = |delta: &Delta| delta.before.is_some();
    let mut missing = Vec::new();
    let mut present: BTreeMap<Option<StepKey>, bool> = BTreeMap::new();
    for (path, changes) in &by_path {
        let is_pending = pending.contains(path);
        let deltas: Vec<&Delta> = changes.iter().map(|(_, delta)| *delta).collect();
        let first_missing = if is_pending { None } else { find_first_missing(core, path, &deltas)? };
        let (intact, absent) = changes.split_at(first_missing.unwrap_or(changes.len()));
        missing.extend(absent);
        for (checkpoint, delta) in intact {
            *present.entry(checkpoint.step()).or_default() |= is_modification(delta);
        }
    }
    // `git stash` and `git checkout` leave new files where they are.
    let with_missing_modification: BTreeSet<Option<StepKey>> = missing
        .iter()
        .filter(|(_, delta): &&(_, &Delta)| is_modification(delta))
        .map(|(checkpoint, _): &(&Arc<Checkpoint>, _)| checkpoint.step())
        .collect();
    let is_lost = |step: Option<StepKey>| {
        let is_done = |key| {
            *run.get_status(key) == StepStatus::Done
                && run.get_revision().find_slot(key).is_some_and(|slot| slot.is_numbered())
        };
        step.is_some_and(is_done)
            && present
                .get(&step)
                .is_none_or(|has_modification| !has_modification && with_missing_modification.contains(&step))
    };
    let mut lost: BTreeMap<&RelPath, Vec<Arc<Checkpoint>>> = BTreeMap::new();
    for (checkpoint, delta) in missing.into_iter().filter(|(checkpoint, _)| is_lost(checkpoint.step())) {
        lost.entry(&delta.path).or_default().push(checkpoint.clone());
    }
    let create_changes = |(path, mut applied): (&RelPath, Vec<Arc<Checkpoint>>)| {
        applied.dedup_by_key(|checkpoint| checkpoint.number);
        MissingChanges { path: path.clone(), applied, reverted: Vec::new() }
    };
    Ok(lost.into_iter().map(create_changes).collect())
}

/// The index from which on the file lacks `deltas`, whatever else has changed in it.
fn find_first_missing(core: &Core, path: &RelPath, deltas: &[&Delta]) -> Result<Option<usize>> {
    let mut replay = Replay::new(&core.journal, core.files.disk());
    let last = deltas[deltas.len() - 1];
    if replay.is_at(path, last.after.as_ref())? {
        return Ok(None);
    }
    for (index, first) in deltas.iter().enumerate() {
        if replay.lacks(&Delta { before: first.before, ..last.clone() })? {
            // Deltas that cancel each other leave nothing to apply again.
            deltas[index..].iter().try_for_each(|delta| replay.reapply_file(delta))?;
            let replayed = replay.finish();
            return Ok((!replayed.edits.is_empty() || !replayed.conflicts.is_empty()).then_some(index));
        }
    }
    Ok(None)
}
