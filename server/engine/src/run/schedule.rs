//! Decides what a run does next.
//!
//! Three preconditions cover the whole plan and come first: every step is approved, no edited step has obsolete
//! changes, and flexible steps have someone to carry them out. Then the first step that is due executes. The driver
//! passes the index at which the last decision left off, so a plan of n steps is scheduled in O(n).
//!
//! With step 1 done, step 2 skipped, step 3 `after: 2` and step 4 a gate, successive calls return `Block([3])` and
//! `Pause(4, Gate)`; once the gate is passed, `Execute([4])` and `Finish`.

use cairn_change::Patterns;
use cairn_journal::StepKey;

use super::log::Run;
use super::revision::Slot;
use super::state::FlexibleMode;
use super::step::{Cursor, StepStatus};

/// The most steps that execute at the same time.
const MAX_BATCH_STEPS: usize = 8;

/// What the decision depends on besides the run.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScheduleInput {
    /// The preconditions hold and no step before this index is due. `None` at first and after the plan changes.
    pub start_index: Option<usize>,
    pub has_model: bool,
    /// Whether this request has executed a numbered step.
    pub has_executed_step: bool,
}

#[derive(Debug, PartialEq)]
pub enum NextAction {
    RequestApproval,
    /// Revert these edited steps, so that they execute as they read now.
    Restart(Vec<StepKey>),
    /// These flexible steps have no model.
    RequestModel(Vec<StepKey>),
    /// This finished step has checks that it has not passed.
    Recheck(StepKey),
    /// Skip these steps, each for the prerequisite with the given number.
    Block(Vec<(StepKey, String)>),
    Pause(StepKey, PauseReason),
    /// Execute these consecutive steps together.
    Execute(Vec<StepKey>),
    /// The step or phase that `--only` named is done.
    EndSelection,
    Finish,
}

#[derive(Debug, PartialEq)]
pub enum PauseReason {
    Interrupted {
        command: String,
    },
    Gate {
        reason: String,
    },
    /// The run goes one step at a time.
    Step,
}

pub fn get_next_action(run: &Run, input: ScheduleInput) -> NextAction {
    if input.start_index.is_none()
        && let Some(action) = find_unmet_precondition(run, input)
    {
        return action;
    }
    let revision = run.get_revision();
    let selection = run.state.options.only.as_deref().and_then(|only| revision.find_range(only));
    let range = selection.clone().unwrap_or(0..revision.slots.len());
    for index in range.start.max(input.start_index.unwrap_or(0))..range.end {
        let slot = &revision.slots[index];
        match run.get_status(slot.key) {
            StepStatus::Done if run.needs_recheck(slot) => return NextAction::Recheck(slot.key),
            status if !status.is_scheduled() => {}
            StepStatus::Skipped(_) if run.find_unmet_prerequisite(slot).is_some() => {}
            _ => return get_step_action(run, &revision.slots[index..range.end], input),
        }
    }
    if selection.is_some() { NextAction::EndSelection } else { NextAction::Finish }
}

fn find_unmet_precondition(run: &Run, input: ScheduleInput) -> Option<NextAction> {
    let slots = &run.get_revision().slots;
    if slots.iter().any(|slot| run.needs_approval(slot)) {
        return Some(NextAction::RequestApproval);
    }
    let obsolete: Vec<StepKey> = slots.iter().filter(|slot| run.needs_restart(slot)).map(|slot| slot.key).collect();
    if !obsolete.is_empty() {
        return Some(NextAction::Restart(obsolete));
    }
    let without_model = list_steps_without_model(run, input.has_model);
    (!without_model.is_empty()).then_some(NextAction::RequestModel(without_model))
}

/// The flexible steps whose prose is still to be carried out, if they need a model and there is none.
pub fn list_steps_without_model(run: &Run, has_model: bool) -> Vec<StepKey> {
    if has_model || run.state.options.flexible != FlexibleMode::Model {
        return Vec::new();
    }
    let is_ahead = |slot: &&Slot| {
        let status = run.get_status(slot.key);
        slot.is_flexible() && status.is_scheduled() && status.get_cursor() != Some(Cursor::Checks)
    };
    run.get_revision().slots.iter().filter(is_ahead).map(|slot| slot.key).collect()
}

/// The first of `slots` is due.
fn get_step_action(run: &Run, slots: &[Slot], input: ScheduleInput) -> NextAction {
    let find_blocker = |slot: &Slot| {
        let prerequisite = run.find_unmet_prerequisite(slot).filter(|_| run.get_status(slot.key).is_scheduled())?;
        Some((slot.key, prerequisite.step.id.clone()))
    };
    let mut blocked: Vec<_> = slots.iter().map_while(find_blocker).collect();
    blocked.retain(|(key, _)| !matches!(run.get_status(*key), StepStatus::Skipped(_)));
    if !blocked.is_empty() {
        return NextAction::Block(blocked);
    }
    let slot = &slots[0];
    let status = run.get_status(slot.key);
    let is_single_stepping = input.has_executed_step && run.state.options.one_at_a_time && slot.is_numbered();
    let reason = match (status, run.find_closed_gate(slot)) {
        (StepStatus::Interrupted { command, .. }, _) => PauseReason::Interrupted { command: command.clone() },
        (_, Some(reason)) => PauseReason::Gate { reason },
        _ if is_single_stepping && status.get_cursor() != Some(Cursor::Checks) => PauseReason::Step,
        _ => return NextAction::Execute(list_batch(run, slots, input)),
    };
    NextAction::Pause(slot.key, reason)
}

/// The first of `slots`, and those of its parallel phase that can execute beside it.
fn list_batch(run: &Run, slots: &[Slot], input: ScheduleInput) -> Vec<StepKey> {
    let first = &slots[0];
    let options = &run.state.options;
    let needs_user = |slot: &Slot| slot.is_flexible() && !input.has_model;
    let is_parallel = first.step.parent.is_some_and(|parent| run.get_revision().plan.nodes[parent].parallel);
    let mut batch = vec![first];
    if is_parallel && !options.one_at_a_time && !needs_user(first) {
        for slot in slots.iter().skip(1).take(MAX_BATCH_STEPS - 1) {
            let can_join = slot.step.parent == first.step.parent
                && *run.get_status(slot.key) == StepStatus::Pending
                && run.find_unmet_prerequisite(slot).is_none()
                && !needs_user(slot)
                && slot.step.gates.iter().all(|gate| first.step.gates.contains(gate) || options.passes_gate(&gate.id))
                && batch.iter().all(|other| are_scopes_disjoint(run, other, slot));
            if !can_join {
                break;
            }
            batch.push(slot);
        }
    }
    batch.iter().map(|slot| slot.key).collect()
}

/// The step's `files:` with what the user has added. `None` if it states none, and so may change any file.
pub fn list_file_patterns<'a>(run: &'a Run, slot: &'a Slot) -> Option<Vec<&'a str>> {
    let stated = slot.step.files.as_ref()?.iter().map(|pattern| pattern.as_str());
    Some(stated.chain(run.get_step(slot.key).added_scope.iter().map(String::as_str)).collect())
}

/// Returns `true` if no file can be in both scopes. It compares the patterns' literal prefixes without regard to
/// letter case, so an uncertain pair counts as overlapping.
fn are_scopes_disjoint(run: &Run, left: &Slot, right: &Slot) -> bool {
    let list_prefixes = |slot: &Slot| -> Option<Vec<Vec<String>>> {
        let get_prefix = |pattern: &str| {
            let components = pattern.split('/').filter(|component| !["", "."].contains(component));
            components.take_while(|component| !Patterns::is_glob(component)).map(str::to_lowercase).collect()
        };
        Some(list_file_patterns(run, slot)?.into_iter().map(get_prefix).collect())
    };
    let (Some(left), Some(right)) = (list_prefixes(left), list_prefixes(right)) else { return false };
    left.iter().all(|left| right.iter().all(|right| !left.starts_with(right) && !right.starts_with(left)))
}
