//! Describes a run as protocol data: its steps' states, their files and what can be done next.

use std::collections::{BTreeMap, BTreeSet};

use cairn_journal::{History, StepKey};
use cairn_protocol::run::{ActionId, Pause, RunStatus, RunView, StepState, StepView};
use cairn_workspace::RelPath;

use crate::buffers::pending::{SaveState, list_pending_edits};
use crate::buffers::saving::format_paths;
use crate::core::Core;
use crate::presentation::{list_actions, list_history_actions};
use crate::revert::restoring::list_strays;
use crate::run::{NextAction, Run, ScheduleInput, StepRecord, StepStatus, get_next_action};

pub fn create_view(core: &Core, run: &Run) -> RunView {
    let history = core.journal.history(run.id);
    let save_states = list_save_states(core, run, &history);
    let describe_step = |key: StepKey| {
        let (id, title) = run.get_step_name(key);
        let record = run.get_step(key);
        let own = history.applied_by(key).filter(|checkpoint| checkpoint.is_step_work());
        let paths: BTreeSet<&RelPath> = own.flat_map(|checkpoint| &checkpoint.files).map(|delta| &delta.path).collect();
        let files = format_paths(paths);
        let is_reported_lost = matches!(run.state.get_pause(), Some(Pause::Discarded { files: lost }) if save_states.is_empty() && files.iter().any(|file| lost.contains(file)));
        let save_state = save_states.get(&key).copied().or(is_reported_lost.then_some(SaveState::Discarded));
        StepView {
            key,
            id,
            title,
            state: get_step_state(&record.status, save_state),
            time: record.time.map(|time| time.to_string()),
            files,
            strays: format_paths(&list_strays(run, &history, key)),
            message: get_message(record),
        }
    };
    let waiting_at = run.state.waiting.as_ref().and_then(|waiting| waiting.step.as_ref());
    let mut view = RunView {
        run: run.id,
        plan_id: run.state.plan_id.clone(),
        title: run.get_revision().plan.title.clone(),
        path: run.state.path.as_deref().map(|path| core.format_path(path)),
        status: run.state.status,
        started: run.state.started.to_string(),
        approved_by: run.approved_by.as_ref().map(ToString::to_string),
        accepted_errors: run.accepted_errors.count,
        waiting_at: waiting_at.map(|(key, _)| run.get_step_name(*key).0),
        pause: run.state.get_pause().cloned(),
        can_redo: run.find_redoable(&history).is_some(),
        steps: list_step_keys(run, &history).into_iter().map(describe_step).collect(),
        actions: Vec::new(),
    };
    view.actions =
        if core.find_latest_id() == Some(run.id) { list_actions(&view) } else { list_history_actions(&view) };
    if is_failure_final(run) {
        view.actions.retain(|action| action.id != ActionId::Resume);
    }
    view
}

/// Returns `true` if the run has ended as failed, and `resume` has no step to execute, since the failed ones are skipped.
fn is_failure_final(run: &Run) -> bool {
    let is_resumable = |key| matches!(run.get_status(key), StepStatus::Failed { .. } | StepStatus::Reverted { .. });
    run.state.status == RunStatus::Failed
        && run.state.reached_end
        && !run.get_revision().slots.iter().any(|slot| is_resumable(slot.key))
        && get_next_action(run, ScheduleInput { has_model: true, ..ScheduleInput::default() }) == NextAction::Finish
}

/// The plan's steps, and then those that it no longer has but whose changes are applied.
pub fn list_step_keys(run: &Run, history: &History) -> Vec<StepKey> {
    let revision = run.get_revision();
    let is_orphaned = |key: &StepKey| revision.find_slot(*key).is_none() && history.applied_by(*key).next().is_some();
    revision.slots.iter().map(|slot| slot.key).chain(run.steps.keys().copied().filter(is_orphaned)).collect()
}

/// For each step with an edit that is not on disk, the worse of `Unsaved` and `Discarded`.
fn list_save_states(core: &Core, run: &Run, history: &History) -> BTreeMap<StepKey, SaveState> {
    let mut states = BTreeMap::new();
    for edits in list_pending_edits(run, history) {
        let Ok((state @ (SaveState::Unsaved | SaveState::Discarded), missing)) = edits.inspect(core) else { continue };
        for key in missing.list_steps() {
            if state == SaveState::Discarded || !states.contains_key(&key) {
                states.insert(key, state);
            }
        }
    }
    states
}

fn get_step_state(status: &StepStatus, save_state: Option<SaveState>) -> StepState {
    match (status, save_state) {
        (StepStatus::Done | StepStatus::Paused(_) | StepStatus::Reverted { .. }, Some(SaveState::Discarded)) => {
            StepState::Discarded
        }
        (StepStatus::Done, Some(SaveState::Unsaved)) => StepState::Unsaved,
        (StepStatus::Pending, _) => StepState::Pending,
        (StepStatus::Running(_), _) => StepState::Running,
        (StepStatus::Paused(_) | StepStatus::Interrupted { .. }, _) => StepState::Paused,
        (StepStatus::Failed { .. }, _) => StepState::Failed,
        (StepStatus::Done, _) => StepState::Done,
        (StepStatus::Skipped(_), _) => StepState::Skipped,
        (StepStatus::Reverted { .. }, _) => StepState::Reverted,
    }
}

fn get_message(record: &StepRecord) -> Option<String> {
    match (&record.status, record.get_live_attempt()) {
        (StepStatus::Failed { error, .. }, _) => Some(error.clone()),
        (StepStatus::Skipped(reason), _) => Some(reason.to_string()),
        (_, Some(attempt)) if !attempt.unasked_questions.is_empty() => {
            let note = format!("not verified, since nobody was asked: {}", attempt.unasked_questions.join(" "));
            Some([note].into_iter().chain(attempt.summary.clone()).collect::<Vec<_>>().join("\n"))
        }
        (_, attempt) => attempt?.summary.clone(),
    }
}
