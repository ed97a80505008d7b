//! Works out, without writing, which steps a revert must include and what it does to the files.
//!
//! Checkpoints are undone newest first, each as a three-way merge into the file as it is now. A later step must go too
//! if it comes `after:` a reverted one, or if a conflict remains until it does. Suppose that line 1 is changed by
//! steps 1 and 3, and line 9 by step 2:
//!
//! ```text
//! revert 1          conflict at line 1; the later steps on this file are 2 and 3
//! with 2 and 3      no conflict
//! without 3         conflict: 3 is needed
//! without 2         no conflict: 2 stays             result: steps 1 and 3
//! ```
//!
//! A conflict that no set of steps removes is with the user's change, and refuses the revert.

use std::collections::BTreeSet;
use std::sync::Arc;

use cairn_journal::{Cause, Checkpoint, Conflict, History, Replay, Replayed, StepKey};
use cairn_workspace::RelPath;

use crate::buffers::pending::MissingChanges;
use crate::core::Core;
use crate::error::{Details, Error, Result, join_lines};
use crate::run::Run;

/// Each trial replays the file's history, so with more candidate steps than this they are all included.
const MAX_TRIALS: usize = 32;

pub struct RevertPlanner<'a> {
    pub core: &'a Core,
    pub run: &'a Run,
    pub history: &'a History,
    pub include_strays: bool,
    /// Edits that never reached the disk, or not as a whole.
    pub discarded: &'a [MissingChanges],
}

pub struct RevertPlan {
    /// The requested steps and those that depend on them.
    pub keys: BTreeSet<StepKey>,
    /// Newest first.
    pub checkpoints: Vec<Arc<Checkpoint>>,
    pub replayed: Replayed,
}

impl RevertPlanner<'_> {
    pub fn plan(&self, requested: &BTreeSet<StepKey>) -> Result<RevertPlan> {
        let mut keys = requested.clone();
        loop {
            self.add_dependents(&mut keys);
            let checkpoints = self.list_checkpoints(&keys);
            let replayed = self.replay(&checkpoints)?;
            let mut conflicting = BTreeSet::new();
            for path in replayed.conflicts.iter().map(|conflict| &conflict.path).collect::<BTreeSet<_>>() {
                conflicting.extend(self.find_conflicting_steps(&keys, &checkpoints, path)?);
            }
            if conflicting.is_empty() {
                refuse_conflicts(&replayed.conflicts, "revert")?;
                return Ok(RevertPlan { keys, checkpoints, replayed });
            }
            keys.extend(conflicting);
        }
    }

    /// Adds the steps that come `after:` any of `keys` and have done something.
    fn add_dependents(&self, keys: &mut BTreeSet<StepKey>) {
        let revision = self.run.get_revision();
        for slot in revision.list_numbered() {
            let has_effect = self.run.get_status(slot.key).has_worked()
                || self.history.applied_by(slot.key).any(|checkpoint| checkpoint.is_step_work());
            if has_effect && revision.list_prerequisites(slot).any(|prerequisite| keys.contains(&prerequisite.key)) {
                keys.insert(slot.key);
            }
        }
    }

    /// Of the other steps that changed `path` later, those without which its conflict remains. None if it remains anyway.
    fn find_conflicting_steps(
        &self,
        keys: &BTreeSet<StepKey>,
        checkpoints: &[Arc<Checkpoint>],
        path: &RelPath,
    ) -> Result<BTreeSet<StepKey>> {
        let changes_file = |checkpoint: &&Arc<Checkpoint>| checkpoint.find_delta(path).is_some();
        let oldest = checkpoints.iter().rfind(changes_file).map_or(u32::MAX, |checkpoint| checkpoint.number);
        let later = self.history.applied().filter(|checkpoint| checkpoint.number > oldest && checkpoint.is_step_work());
        let later_steps = later.filter(changes_file).filter_map(|checkpoint| checkpoint.step());
        let candidates: BTreeSet<StepKey> = later_steps.filter(|key| !keys.contains(key)).collect();
        let resolves_conflict = |others: &BTreeSet<StepKey>| -> Result<bool> {
            let replayed = self.replay(&self.list_checkpoints(&(keys | others)))?;
            Ok(replayed.conflicts.iter().all(|conflict| conflict.path != *path))
        };
        if candidates.is_empty() || !resolves_conflict(&candidates)? {
            return Ok(BTreeSet::new());
        }
        let mut needed = candidates.clone();
        for candidate in candidates.iter().rev().filter(|_| candidates.len() <= MAX_TRIALS) {
            let without = &needed - &[*candidate].into();
            if resolves_conflict(&without)? {
                needed = without;
            }
        }
        Ok(needed)
    }

    fn list_checkpoints(&self, keys: &BTreeSet<StepKey>) -> Vec<Arc<Checkpoint>> {
        let is_included = |checkpoint: &&Arc<Checkpoint>| match checkpoint.cause {
            Cause::Step(key) | Cause::Ignored(key) => keys.contains(&key),
            Cause::Strays(key) => self.include_strays && keys.contains(&key),
            Cause::External(_) | Cause::Revert(_) | Cause::Redo(_) | Cause::Reapply(_) => false,
        };
        self.history.applied().rev().filter(is_included).cloned().collect()
    }

    fn replay(&self, checkpoints: &[Arc<Checkpoint>]) -> Result<Replayed> {
        let mut replay = Replay::new(&self.core.journal, &self.core.files);
        for checkpoint in checkpoints {
            if matches!(checkpoint.cause, Cause::Ignored(_)) {
                // Logs and build output change all the time. One that has changed since is left as it is.
                for delta in checkpoint.files.iter().rev().filter(|delta| delta.is_restorable()) {
                    if replay.is_at(&delta.path, delta.after.as_ref())? {
                        replay.undo_file(delta)?;
                    }
                }
                continue;
            }
            let mut checkpoint = Checkpoint::clone(checkpoint);
            for changes in self.discarded {
                // A discarded edit cannot be in conflict, but the user may have saved a part of it.
                if changes.applied.iter().any(|origin| origin.number == checkpoint.number)
                    && let Some(delta) = checkpoint.find_delta(&changes.path)
                    && !replay.can_undo(delta)?
                {
                    checkpoint.files.retain(|delta| delta.path != changes.path);
                }
            }
            replay.undo(&checkpoint)?;
        }
        Ok(replay.finish())
    }
}

pub fn refuse_conflicts(conflicts: &[Conflict], operation: &str) -> Result<()> {
    if conflicts.is_empty() {
        return Ok(());
    }
    let lines = join_lines(conflicts.iter().map(|conflict| format!("  {conflict}")));
    let message = format!("the {operation} is in conflict with later changes, so nothing was changed:\n{lines}");
    let hint = "put those lines back as they were and try again, or make the change by hand from `cairn diff`";
    let files: BTreeSet<String> = conflicts.iter().map(|conflict| conflict.path.to_string()).collect();
    Err(Error::new(message, hint).with_details(Details::Conflicts(files.into_iter().collect())))
}
