//! Writes reverts and redos, together with the transitions of their steps.

use std::collections::BTreeSet;
use std::sync::Arc;

use cairn_change::Patterns;
use cairn_journal::{Cause, Checkpoint, Files, History, Replay, Replayed, StepKey};
use cairn_protocol::format_list;
use cairn_protocol::run::{EventKind, Pause, Restored, RevertOptions, RunStatus};
use cairn_workspace::RelPath;

use super::exposure::refuse_exposure;
use super::planning::{RevertPlan, RevertPlanner, refuse_conflicts};
use crate::buffers::pending::MissingChanges;
use crate::buffers::saving::{SaveMode, format_paths, list_paths, reapply_changes, save_user_text, update_save_state};
use crate::diff;
use crate::error::{Details, Error, Result};
use crate::presentation::{Restoration, summarize_restored};
use crate::run::{
    NextAction, Run, RunTransition, ScheduleInput, StepStatus, StepTransition, Transition, Waiting, get_next_action,
};
use crate::session::Session;

/// What to do about steps that depend on those to be reverted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependents {
    Refuse,
    Include,
}

/// Serves `cairn revert`.
pub fn revert(session: &Session, options: &RevertOptions) -> Result<Restored> {
    let discarded = update_save_state(session, SaveMode::Request)?.discarded;
    let run = session.get_run();
    let history = session.get_history();
    let has_strays = |key| options.strays && history.applied_by(key).any(|checkpoint| checkpoint.is_strays());
    let unfinished = list_unfinished_reverts(session, &history, &discarded)?;
    let mut keys: BTreeSet<StepKey> = match &options.step {
        Some(id) => run
            .get_revision()
            .find_slots(id)
            .ok_or_else(|| Error::unknown_step(&run.get_revision().plan, id))?
            .iter()
            .map(|slot| slot.key)
            .collect(),
        None if options.all => run.steps.keys().copied().collect(),
        None if !unfinished.is_empty() => {
            unfinished.iter().flat_map(|changes| &changes.reverted).filter_map(|origin| origin.step()).collect()
        }
        None => {
            let steps = history.applied().filter_map(|checkpoint| checkpoint.step());
            let with_only_strays = steps.filter(|&key| has_strays(key)).rfind(|&key| !run.is_applied(key, &history));
            with_only_strays.or_else(|| run.find_latest_step(&history)).into_iter().collect()
        }
    };
    let unfinished: Vec<_> =
        unfinished.into_iter().filter(|changes| changes.list_steps().any(|key| keys.contains(&key))).collect();
    keys.retain(|&key| run.is_applied(key, &history) || has_strays(key));
    if keys.is_empty() && unfinished.is_empty() {
        let subject = options.step.as_ref().map_or(format!("run {}", session.id), |id| format!("step {id}"));
        let hint = "`cairn log --all` shows every run, and `cairn revert --run N` picks an earlier one";
        return Err(Error::new(format!("{subject} has nothing to revert"), hint));
    }
    if keys.is_empty() {
        let steps: BTreeSet<StepKey> =
            unfinished.iter().flat_map(|changes| &changes.reverted).filter_map(|origin| origin.step()).collect();
        let checkpoint = reapply_changes(session, &unfinished)?;
        return describe_restored(session, checkpoint.as_deref(), &steps, &[]);
    }
    let earlier = reapply_changes(session, &unfinished)?;
    let dependents = if options.cascade { Dependents::Include } else { Dependents::Refuse };
    let (plan, discarded) = plan_revert(session, &keys, dependents, options.strays)?;
    let is_known_to_be_absent = !discarded.is_empty() || matches!(run.state.get_pause(), Some(Pause::Discarded { .. }));
    if earlier.is_none() && !is_known_to_be_absent && is_absent(&plan) {
        return Err(Error::new(
            format!(
                "the changes of step {} are not in the files, so nothing was reverted",
                format_list(run.list_ids(&plan.keys))
            ),
            "if they are stashed or on another branch, bring them back first",
        ));
    }
    let has_other_steps = run
        .get_revision()
        .list_numbered()
        .iter()
        .any(|slot| !plan.keys.contains(&slot.key) && run.is_applied(slot.key, &history));
    let status = if has_other_steps { RunStatus::Paused } else { RunStatus::Reverted };
    let mut restored = apply_revert(session, plan, status, |_| Vec::new())?;
    restored.files.extend(
        earlier.iter().flat_map(|checkpoint| diff::diff_deltas(&session.core.journal, &checkpoint.files, false)),
    );
    Ok(restored)
}

/// Reverts steps for `retry`, `skip` or an edit to the plan, and names the files. `list_next` gives the transitions
/// that each step makes afterwards, which are stored with the revert.
pub fn revert_steps(
    session: &Session,
    keys: &BTreeSet<StepKey>,
    dependents: Dependents,
    list_next: impl Fn(StepKey) -> Vec<StepTransition>,
) -> Result<()> {
    let (plan, _) = plan_revert(session, keys, dependents, false)?;
    let restored = apply_revert(session, plan, RunStatus::Paused, list_next)?;
    if !restored.files.is_empty() || !restored.not_restored.is_empty() || !restored.ignored_kept.is_empty() {
        session.emit_notice(None, summarize_restored(&restored, Restoration::Revert).text);
    }
    Ok(())
}

/// Cancels the revert recorded as `revert`.
pub fn redo(session: &Session, revert: &Checkpoint) -> Result<Restored> {
    let discarded = update_save_state(session, SaveMode::Request)?.discarded;
    let mut revert = revert.clone();
    let is_undone_here =
        |origin: &Arc<Checkpoint>| matches!(&revert.cause, Cause::Revert(numbers) if numbers.contains(&origin.number));
    let unaffected: Vec<&RelPath> = discarded
        .iter()
        .filter(|changes| changes.reverted.iter().any(is_undone_here))
        .map(|changes| &changes.path)
        .collect();
    revert.files.retain(|delta| !unaffected.contains(&&delta.path));
    let mut replay = Replay::new(&session.core.journal, &session.core.files);
    replay.undo(&revert)?;
    let replayed = replay.finish();
    refuse_conflicts(&replayed.conflicts, "redo")?;
    refuse_unready_buffers(session, &replayed, &discarded)?;

    let run = session.get_run();
    let keys: BTreeSet<StepKey> =
        run.steps.iter().filter(|(_, record)| record.is_reverted_by(revert.number)).map(|(&key, _)| key).collect();
    let mut transitions: Vec<_> = keys.iter().map(|&key| Transition::Step(key, StepTransition::Redo)).collect();
    let verification = run.get_revision().find_verification().map(|slot| slot.key);
    let stale_verification = verification.filter(|key| !keys.is_empty() && !keys.contains(key));
    transitions.extend(stale_verification.map(|key| Transition::Step(key, StepTransition::Reset { retry_note: None })));
    transitions.extend((!keys.is_empty()).then_some(Transition::Run(RunTransition::Stop(RunStatus::Paused))));
    let checkpoint = session.write(Cause::Redo(revert.number), &replayed.edits, transitions)?;
    let keys = keys.iter().copied().filter(|&key| keys.len() == 1 || Some(key) != verification).collect();
    let restored = describe_restored(session, Some(&checkpoint), &keys, &replayed.left_out)?;
    if !keys.is_empty() {
        let report = update_save_state(session, SaveMode::Observe)?;
        let transition =
            get_transition_after_redo(&session.get_run(), &list_paths(&report.unsaved), report.discarded.is_empty());
        session.record(vec![Transition::Run(transition)])?;
    }
    emit_step_events(session, &keys, |title| EventKind::StepRedone { title });
    Ok(restored)
}

/// The step's strays that the user has not added to its scope since.
pub fn list_strays(run: &Run, history: &History, key: StepKey) -> BTreeSet<RelPath> {
    let checkpoints = history.applied_by(key).filter(|checkpoint| checkpoint.is_strays());
    let mut paths: BTreeSet<RelPath> =
        checkpoints.flat_map(|checkpoint| &checkpoint.files).map(|delta| delta.path.clone()).collect();
    if !paths.is_empty() {
        let added = Patterns::new(run.get_step(key).added_scope.iter().map(String::as_str));
        paths.retain(|path| !added.matches(path));
    }
    paths
}

fn get_transition_after_redo(run: &Run, unsaved: &[RelPath], is_complete: bool) -> RunTransition {
    let statuses = || run.get_revision().slots.iter().map(|slot| run.get_status(slot.key));
    let is_whole = is_complete
        && run.state.reached_end
        && !statuses().any(|status| matches!(status, StepStatus::Reverted { .. }))
        && get_next_action(run, ScheduleInput { has_model: true, ..ScheduleInput::default() }) == NextAction::Finish;
    if statuses().any(StepStatus::is_failure) {
        RunTransition::Stop(RunStatus::Failed)
    } else if !is_whole {
        RunTransition::Stop(RunStatus::Paused)
    } else if unsaved.is_empty() {
        RunTransition::Finish(RunStatus::Done)
    } else {
        RunTransition::Wait(Box::new(Waiting::from(Pause::Unsaved { files: format_paths(unsaved) })))
    }
}

/// Also returns the discarded edits of the steps that the plan includes.
fn plan_revert(
    session: &Session,
    requested: &BTreeSet<StepKey>,
    dependents: Dependents,
    include_strays: bool,
) -> Result<(RevertPlan, Vec<MissingChanges>)> {
    let discarded = update_save_state(session, SaveMode::Request)?.discarded;
    let run = session.get_run();
    let history = session.get_history();
    let planner =
        RevertPlanner { core: &session.core, run: &run, history: &history, include_strays, discarded: &discarded };
    let plan = planner.plan(requested)?;
    if dependents == Dependents::Refuse && plan.keys != *requested {
        return Err(create_dependents_error(&run, requested, &(&plan.keys - requested)));
    }
    refuse_exposure(&session.core, &run, &plan)?;
    let is_included = |origin: &Arc<Checkpoint>| origin.step().is_some_and(|key| plan.keys.contains(&key));
    let (own, others): (Vec<_>, Vec<_>) = discarded
        .into_iter()
        .partition(|changes| changes.reverted.is_empty() && changes.applied.iter().all(is_included));
    refuse_unready_buffers(session, &plan.replayed, &others)?;
    Ok((plan, own))
}

fn apply_revert(
    session: &Session,
    plan: RevertPlan,
    status: RunStatus,
    list_next: impl Fn(StepKey) -> Vec<StepTransition>,
) -> Result<Restored> {
    let run = session.get_run();
    let history = session.get_history();
    let checkpoint = history.all().len() as u32;
    let reverted: BTreeSet<StepKey> = plan.keys.iter().copied().filter(|&key| run.is_applied(key, &history)).collect();
    let mut transitions: Vec<_> =
        reverted.iter().map(|&key| Transition::Step(key, StepTransition::Revert { checkpoint })).collect();
    if !reverted.is_empty() {
        // What was verified is no longer there.
        let verification = run.get_revision().find_verification().map(|slot| slot.key);
        if let Some(key) =
            verification.filter(|key| !reverted.contains(key) && run.get_step(*key).get_live_attempt().is_some())
        {
            transitions.push(Transition::Step(key, StepTransition::Revert { checkpoint }));
            transitions.push(Transition::Step(key, StepTransition::Reset { retry_note: None }));
        }
        transitions.push(Transition::Run(RunTransition::Stop(status)));
    }
    for &key in &plan.keys {
        transitions.extend(list_next(key).into_iter().map(|transition| Transition::Step(key, transition)));
    }
    if plan.checkpoints.is_empty() && reverted.is_empty() {
        session.record(transitions)?;
        return Ok(Restored { run: session.id, ..Restored::default() });
    }
    let cause = Cause::Revert(plan.checkpoints.iter().map(|checkpoint| checkpoint.number).collect());
    let checkpoint = session.write(cause, &plan.replayed.edits, transitions)?;
    let restored = describe_restored(session, Some(&checkpoint), &reverted, &plan.replayed.left_out)?;
    emit_step_events(session, &reverted, |title| EventKind::StepReverted { title });
    if !restored.files.is_empty() || !restored.not_restored.is_empty() {
        session.emit(
            None,
            EventKind::FilesRestored { files: restored.files.clone(), not_restored: restored.not_restored.clone() },
        );
    }
    let history = session.get_history();
    let strays: BTreeSet<RelPath> = plan.keys.iter().flat_map(|&key| list_strays(&run, &history, key)).collect();
    Ok(Restored {
        strays_kept: format_paths(&strays),
        ignored_kept: list_kept_ignored_files(session, &plan)?,
        ..restored
    })
}

/// The ignored files that the revert has left as the steps or the user wrote them.
fn list_kept_ignored_files(session: &Session, plan: &RevertPlan) -> Result<Vec<String>> {
    let ignored = plan.checkpoints.iter().rev().filter(|checkpoint| matches!(checkpoint.cause, Cause::Ignored(_)));
    let mut replay = Replay::new(&session.core.journal, &session.core.files);
    let mut changed = BTreeSet::new();
    for delta in diff::combine_deltas(ignored) {
        if !replay.is_at(&delta.path, delta.before.as_ref())? {
            changed.insert(delta.path);
        }
    }
    let run = session.get_run();
    for (key, path) in &run.observations.created_ignored_paths {
        if plan.keys.contains(key) && session.core.workspace.absolute(path).symlink_metadata().is_ok() {
            changed.insert(path.clone());
        }
    }
    for (key, path, version) in &run.observations.handed_over_ignored_files {
        // The revert is already written, so a file that cannot be read is named instead of failing it.
        if plan.keys.contains(key) && !replay.is_at(path, version.as_ref()).unwrap_or(false) {
            changed.insert(path.clone());
        }
    }
    Ok(format_paths(&changed))
}

/// The parts of earlier reverts that are not in the files: those whose buffer was discarded, and those that found a
/// step's change absent, as during `git stash`, and left the file alone.
fn list_unfinished_reverts(
    session: &Session,
    history: &History,
    discarded: &[MissingChanges],
) -> Result<Vec<MissingChanges>> {
    let mut unfinished: Vec<MissingChanges> =
        discarded.iter().filter(|changes| !changes.reverted.is_empty()).cloned().collect();
    let mut replay = Replay::new(&session.core.journal, session.core.files.disk());
    for revert in history.reverts() {
        let undone: Vec<_> = history.reverted_by(revert.number).rev().filter(|origin| origin.is_step_work()).collect();
        let restored: BTreeSet<&RelPath> = revert.files.iter().map(|delta| &delta.path).collect();
        for delta in diff::combine_deltas(undone.iter().copied()).iter().filter(|delta| !restored.contains(&delta.path))
        {
            if delta.is_restorable() && replay.is_at(&delta.path, delta.after.as_ref())? {
                let reverted = undone.iter().filter(|origin| origin.find_delta(&delta.path).is_some());
                let reverted = reverted.map(|&origin| origin.clone()).collect();
                unfinished.push(MissingChanges { path: delta.path.clone(), applied: Vec::new(), reverted });
            }
        }
    }
    Ok(unfinished)
}

/// Returns `true` if the steps made changes of which the files have none.
fn is_absent(plan: &RevertPlan) -> bool {
    let own = plan.checkpoints.iter().rev().filter(|checkpoint| checkpoint.is_step_work());
    plan.replayed.edits.is_empty() && plan.replayed.left_out.is_empty() && !diff::combine_deltas(own).is_empty()
}

/// Refuses to remove a file under a modified buffer, and to edit a file on top of other steps' `discarded` edits.
fn refuse_unready_buffers(session: &Session, replayed: &Replayed, discarded: &[MissingChanges]) -> Result<()> {
    let removed = replayed.edits.iter().filter(|edit| edit.after.is_none()).map(|edit| edit.path.clone());
    let unsaved = save_user_text(session, removed);
    if !unsaved.is_empty() {
        let message = format!(
            "{} would be removed, but an editor has unsaved changes there, so nothing was changed",
            format_list(&unsaved)
        );
        return Err(Error::new(message, "save or close it in the editor, and try again")
            .with_details(Details::Unsaved(format_paths(&unsaved))));
    }
    match discarded.iter().find(|changes| replayed.edits.iter().any(|edit| edit.path == changes.path)) {
        Some(changes) => Err(Error::new(
            format!("other edits of this run to {} were discarded, so nothing was changed", changes.path),
            "apply them again with `cairn resume`, or revert them too with `cairn revert --all`",
        )),
        None => Ok(()),
    }
}

fn describe_restored(
    session: &Session,
    checkpoint: Option<&Checkpoint>,
    keys: &BTreeSet<StepKey>,
    left_out: &[RelPath],
) -> Result<Restored> {
    let deltas = checkpoint.map_or(&[][..], |checkpoint| &checkpoint.files);
    let report = update_save_state(session, SaveMode::Request)?;
    let is_restoration = |changes: &&MissingChanges| {
        !changes.reverted.is_empty() || deltas.iter().any(|delta| delta.path == changes.path)
    };
    let not_on_disk = report.unsaved.iter().chain(&report.discarded).filter(is_restoration);
    Ok(Restored {
        run: session.id,
        steps: session.get_run().list_ids(keys),
        files: diff::diff_deltas(&session.core.journal, deltas, false),
        strays_kept: Vec::new(),
        ignored_kept: Vec::new(),
        not_restored: format_paths(left_out),
        unsaved: format_paths(not_on_disk.map(|changes| &changes.path)),
    })
}

fn emit_step_events(session: &Session, keys: &BTreeSet<StepKey>, create_event: fn(String) -> EventKind) {
    for &key in keys {
        session.emit(Some(key), create_event(session.get_run().get_step_name(key).1));
    }
}

fn create_dependents_error(run: &Run, requested: &BTreeSet<StepKey>, dependents: &BTreeSet<StepKey>) -> Error {
    let revision = run.get_revision();
    let is_requested = |id: &&String| {
        revision.find_slots(id).is_some_and(|slots| {
            slots.len() == requested.len() && slots.iter().all(|slot| requested.contains(&slot.key))
        })
    };
    let requested_ids = match revision.plan.nodes.iter().map(|node| &node.id).rfind(is_requested) {
        Some(phase) => vec![phase.clone()],
        None => run.list_ids(requested),
    };
    let dependents = run.list_ids(dependents);
    let (noun, verb) = if dependents.len() == 1 { ("step", "depends") } else { ("steps", "depend") };
    let message = format!(
        "{noun} {} {verb} on step {}, so nothing was changed",
        format_list(&dependents),
        format_list(&requested_ids)
    );
    let hint = format!("revert them together with `cairn revert {} --cascade`", requested_ids[0]);
    Error::new(message, hint).with_details(Details::Dependents(dependents))
}
