//! Takes steps from their cursor to their end: operations, prose, checks, questions.

use cairn_change::{ChangeSet, Patterns};
use cairn_journal::StepKey;
use cairn_plan::{Action, Progress};
use cairn_protocol::run::{EventKind, Pause};

use super::approval::PlanCheck;
use super::breakage::report_step_breakage;
use super::commands::{refuse_strays, run_command};
use super::execution::{StepExecution, Stop, refuse_errors};
use super::flexible_step::{MAX_REPAIRS, Model, carry_out_prose, request_work};
use super::task::Failure;
use super::verification::record_verified_files;
use crate::buffers::saving::roll_back_buffers;
use crate::error::{Error, Result};
use crate::run::{CommandKind, Cursor, SlotKind, StepStatus, StepTransition, Transition, list_file_patterns};
use crate::session::Session;

/// Makes the steps' changes at the same time, and runs their checks afterwards, when the code is whole.
/// Returns the first step that stops the run. `check` is that of the whole plan, if no step has executed since.
pub fn execute_batch(
    session: &Session,
    keys: &[StepKey],
    model: &Model,
    check: Option<&PlanCheck>,
) -> Result<Option<(StepKey, Stop)>> {
    roll_back_buffers(&session.core)?;
    let batch = create_executions(session, keys);
    batch.iter().try_for_each(begin_step)?;
    let results: Vec<Result<(), Stop>> = match batch.as_slice() {
        [execution] => vec![make_changes(execution, model, check)],
        _ => std::thread::scope(|scope| {
            let threads: Vec<_> =
                batch.iter().map(|execution| scope.spawn(|| make_changes(execution, model, None))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        }),
    };
    let mut first_stop = None;
    for (&key, result) in keys.iter().zip(results) {
        let execution = StepExecution::new(session, key);
        let stop = record_step_result(&execution, result.and_then(|()| verify_step(&execution, model)))?;
        first_stop = first_stop.or(stop.map(|stop| (key, stop)));
    }
    Ok(first_stop)
}

pub fn begin_step(execution: &StepExecution) -> Result<()> {
    let slot = execution.get_slot();
    let mut transitions = execution.address(vec![StepTransition::Begin(slot.create_attempt().into())]);
    // What was verified is about to change.
    if let Some(verification) = execution.revision.find_verification().filter(|_| slot.is_numbered())
        && execution.session.get_step(verification.key).status != StepStatus::Pending
    {
        transitions.push(Transition::Step(verification.key, StepTransition::Reset { retry_note: None }));
    }
    execution.session.record(transitions)?;
    let numbered = execution.revision.get_numbered_range();
    let index = execution.revision.find_index(slot.key).filter(|index| numbered.contains(index));
    let position = index.map_or(0, |index| index - numbered.start + 1);
    execution.emit(EventKind::StepStarted {
        title: slot.step.title.clone(),
        flexible: slot.is_flexible(),
        position,
        of: numbered.len(),
    });
    Ok(())
}

/// Records and reports how the step ended. Returns the reason for the run to stop, if there is one.
pub fn record_step_result(execution: &StepExecution, result: Result<(), Stop>) -> Result<Option<Stop>> {
    let step = execution.get_step();
    let transition = match &result {
        Ok(()) => StepTransition::Complete,
        Err(Stop::Failed(error)) => StepTransition::Fail { error: error.clone(), continued: step.skip_on_failure },
        Err(Stop::Paused(_) | Stop::Cancelled) => StepTransition::Pause,
    };
    execution.session.record_outcome(Transition::Step(execution.key, transition)).map_err(
        |store_error| match &result {
            Err(Stop::Failed(error)) => Error::from_message(error),
            _ => store_error,
        },
    )?;
    let title = step.title.clone();
    match result {
        Ok(()) => {
            let summary = execution.get_record().attempt.and_then(|attempt| attempt.summary);
            execution.emit(EventKind::StepCompleted { title, summary });
            Ok(None)
        }
        Err(Stop::Failed(error)) => {
            execution.emit(EventKind::StepFailed { title, error: error.clone() });
            Ok((!step.skip_on_failure).then_some(Stop::Failed(error)))
        }
        Err(stop) => Ok(Some(stop)),
    }
}

/// Tells each step which files are the others', whose changes during its commands need no report.
fn create_executions(session: &Session, keys: &[StepKey]) -> Vec<StepExecution> {
    let run = session.get_run();
    let get_files = |key: &StepKey| Some(Patterns::new(list_file_patterns(&run, run.get_revision().find_slot(*key)?)?));
    let create_execution = |&key: &StepKey| StepExecution {
        sibling_files: keys.iter().filter(|other| **other != key).filter_map(get_files).collect(),
        ..StepExecution::new(session, key)
    };
    keys.iter().map(create_execution).collect()
}

/// Everything that comes before the checks.
fn make_changes(execution: &StepExecution, model: &Model, check: Option<&PlanCheck>) -> Result<(), Stop> {
    let actions: Vec<Action> = execution.get_step().actions().collect();
    let cursor = execution.get_record().status.get_cursor();
    let first_index = match cursor {
        Some(Cursor::Action(index)) => index,
        Some(Cursor::HandedOver) => actions.len(),
        Some(Cursor::Checks) | None => return Ok(()),
    };
    let is_untouched = cursor == Some(Cursor::Action(0));
    let mut checked = if is_untouched { check_step(execution, check)?.filter(|_| actions.len() == 1) } else { None };
    if let (Some(Cursor::Action(_)), Some(Action::Run(command))) = (cursor, actions[..first_index].last()) {
        refuse_strays(execution, command, |_| true)?;
    }
    for (index, action) in actions.iter().enumerate().skip(first_index) {
        let advance = StepTransition::Advance(Cursor::Action(index + 1));
        match action {
            Action::Change(operations) => {
                let mut changes = checked.take().map_or_else(|| execution.compute_changes(operations), Ok)?;
                if execution.wait_for_removable(&changes)? {
                    changes = execution.compute_changes(operations)?;
                }
                execution.apply_changes(&changes, vec![advance])?;
            }
            Action::Run(command) => {
                let report = run_command(execution, command, CommandKind::Run, Some(advance))?;
                if !report.result.ok {
                    return Err(Stop::Failed(format!("`{}` {}", command.value, report.result.outcome)));
                }
                refuse_strays(execution, command, |_| true)?;
            }
        }
    }
    if execution.get_slot().is_flexible() { carry_out_prose(execution, model) } else { Ok(()) }
}

/// Checks the step against the code as it now is. Returns its changes if there is no diagnostic about them.
fn check_step(execution: &StepExecution, check: Option<&PlanCheck>) -> Result<Option<ChangeSet>> {
    let step = execution.get_step();
    if !execution.get_slot().is_flexible() && step.actions().all(|action| matches!(action, Action::Run(_))) {
        return Ok(None);
    }
    let added = [(step.id.clone(), execution.get_record().added_scope)].into();
    let progress = Progress { only: Some(step.id.clone()), added, ..Progress::default() };
    execution.with_current_snapshot(|snapshot| {
        if let Some(changes) = check.and_then(|check| check.get_first_changes(&step.id, snapshot)) {
            return Ok(Some(changes));
        }
        let mut report = cairn_plan::check_with(&execution.revision.plan, snapshot, &progress);
        refuse_errors(&report.diagnostics)?;
        Ok(report.changes.pop().map(|(_, changes)| changes).filter(|_| report.diagnostics.is_empty()))
    })
}

/// What the step broke, its checks with repairs where a model wrote the code, and then the user's verdict.
fn verify_step(execution: &StepExecution, model: &Model) -> Result<(), Stop> {
    let session = &execution.session;
    let slot = execution.get_slot();
    report_step_breakage(execution)?;
    let is_repairable = slot.is_flexible() && !slot.step.is_read_only() && !execution.get_record().is_external();
    for repair_count in 0.. {
        let Some((error, failure)) = run_checks(execution)? else { break };
        match model {
            Ok(agent) if is_repairable && repair_count < MAX_REPAIRS => request_work(execution, agent, Some(failure))?,
            _ => return Err(Stop::Failed(error)),
        }
    }
    let questions = session.get_run().list_due_questions(slot);
    if questions.is_empty() {
        Ok(())
    } else if session.get_state().options.passes_gate(&slot.step.id) {
        Ok(execution.record(StepTransition::PassUnasked(questions))?)
    } else {
        Err(Pause::Manual { title: slot.step.title.clone(), text: questions.join("\n") }.into())
    }
}

/// Returns the first check that fails.
fn run_checks(execution: &StepExecution) -> Result<Option<(String, Failure)>, Stop> {
    let needs_cursor = execution.session.get_run().needs_recheck(execution.get_slot())
        && execution.get_record().status.get_cursor() != Some(Cursor::Checks);
    if needs_cursor {
        execution.record(StepTransition::Advance(Cursor::Checks))?;
    }
    let checks = execution.session.get_run().list_due_checks(execution.get_slot());
    for check in &checks {
        let result = run_command(execution, check, CommandKind::Check, None)?.result;
        if !result.ok {
            let failure = Failure { command: Some(check.clone()), output: result.output };
            return Ok(Some((format!("the check `{check}` {}", result.outcome), failure)));
        }
    }
    if !checks.is_empty() {
        if execution.get_slot().kind == SlotKind::Verification {
            record_verified_files(&execution.session)?;
        }
        execution.record(StepTransition::PassChecks(checks))?;
    }
    Ok(None)
}
