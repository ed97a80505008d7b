//! Edits that come from elsewhere than a run's own model: an external agent's, and direct ones.

use std::sync::Arc;

use cairn_plan::Plan;
use cairn_protocol::run::{Outcome, RunOptions, RunStatus};

use super::control::{continue_without_model, describe_new_run, get_model, open_latest_run};
use crate::core::Core;
use crate::error::{Error, Result};
use crate::exec::approval::approve;
use crate::exec::attribution::{Submitter, record_submission};
use crate::exec::driver::{Ending, drive, finish, record_ending};
use crate::exec::execution::{StepExecution, Stop};
use crate::exec::flexible_step::report_submission_faults;
use crate::exec::stage::{Stage, StageOwner};
use crate::exec::staged_edits::BackingFile;
use crate::exec::step_runner::{begin_step, record_step_result};
use crate::exec::task::{Failure, Task, create_task};
use crate::queue::Request;
use crate::run::{Cursor, RunKind, RunState, RunTransition, Slot, StepStatus, StepTransition, Transition};
use crate::session::Session;

/// The stage of the step that an external agent is working on.
pub struct ExternalStage {
    /// The attempt and the step's hash.
    identity: (String, String),
    stage: Stage,
}

/// The flexible step that waits for an external agent. Each call for one attempt gives the same stage.
pub fn open_step(core: &Arc<Core>, mut request: Request, current: &mut Option<ExternalStage>) -> Result<(Task, Stage)> {
    // The stage outlives this request.
    request.caller.cancel = core.stopping.child_token();
    let execution = find_handed_over_step(core, request)?;
    let failure = match execution.get_record().status {
        StepStatus::Failed { error, .. } => Some(Failure { command: None, output: error }),
        _ => None,
    };
    Ok((create_task(&execution, failure), get_stage(&execution, current)?))
}

/// Writes what an external agent staged, runs the step's checks and continues. It approves nothing and passes no gate.
pub fn finish_step(
    core: &Arc<Core>,
    id: &str,
    summary: String,
    request: Request,
    current: &mut Option<ExternalStage>,
) -> Result<Outcome> {
    let execution = find_handed_over_step(core, request)?;
    if execution.get_step().id != id {
        let message = format!("the run waits at step {}, not at step {id}", execution.get_step().id);
        return Err(Error::new(message, "ask for the current step again"));
    }
    let session = &execution.session;
    let stage = get_stage(&execution, current)?;
    let changes = stage.get_changes()?;
    continue_without_model(session)?;
    let submitter = if changes.is_empty() { Submitter::FileEditor } else { Submitter::StagingAgent };
    if record_submission(&execution, submitter)? {
        match execution.apply_changes(&changes, vec![StepTransition::Submit, StepTransition::Summarize(summary)]) {
            Ok(()) => {
                stage.close();
                *current = None;
                stage.clear()?;
            }
            Err(Stop::Failed(error)) => return Err(Error::from_message(error)),
            Err(stop) => return record_ending(session, Ending::Stopped(None, stop)),
        }
        report_submission_faults(&execution)?;
    } else {
        execution.emit_notice("nothing in the step's scope has changed yet");
    }
    drive(session, &get_model(session, &None), None)
}

/// Writes a direct edit that the user accepted, as a run of one step.
pub fn apply_edit(core: &Arc<Core>, title: &str, stage: &Stage, request: Request) -> Result<Outcome> {
    let changes = stage.get_changes()?;
    if changes.is_empty() {
        return Err(Error::new("the edit changes nothing", "describe the change more exactly"));
    }
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    let files = changes.paths().map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ");
    let text =
        format!("# {title}\n\n## Steps\n\n### 1. {title}\n- type: flexible\n- files: {files}\n\nTask: {title}\n");
    let options = RunOptions { yes: true, ..RunOptions::default() };
    let (state, revision) = describe_new_run(None, Arc::new(Plan::parse(&text)), &options);
    let key = revision.slots.first().ok_or_else(|| Error::new("the edit has no usable title", "give it one"))?.key;
    let session = Session::create_run(core, RunState { kind: RunKind::Edit, ..state }, revision, request)?;
    approve(&session, &options)?;
    session.record(vec![Transition::Run(RunTransition::Execute)])?;

    let execution = StepExecution::new(&session, key);
    begin_step(&execution)?;
    let applied = execution.apply_changes(&changes, vec![StepTransition::Advance(Cursor::Checks)]);
    let ending = match record_step_result(&execution, applied)? {
        Some(stop) => Ending::Stopped(Some(key), stop),
        None => finish(&session)?,
    };
    record_ending(&session, ending)
}

/// The approved step that the latest run has left to somebody else.
fn find_handed_over_step(core: &Arc<Core>, request: Request) -> Result<StepExecution> {
    let session = open_latest_run(core, request)?;
    let run = session.get_run();
    let is_open = |slot: &&Slot| {
        let record = run.get_step(slot.key);
        let awaits_work = matches!(record.status, StepStatus::Paused(Cursor::HandedOver) | StepStatus::Failed { .. })
            || record.status.is_in_progress() && !run.list_due_checks(slot).is_empty();
        record.is_external() && awaits_work && run.state.status != RunStatus::Cancelled
    };
    let hint = "the user starts or continues the plan with `cairn run PLAN --by-hand` or `cairn resume`";
    let slot = run.get_revision().slots.iter().find(is_open);
    let slot = slot.ok_or_else(|| Error::new("no flexible step is waiting to be done", hint))?;
    if run.needs_approval(slot) || run.needs_restart(slot) {
        return Err(Error::new(format!("step {} was edited since it was approved", slot.step.id), hint));
    }
    Ok(StepExecution::new(&session, slot.key))
}

fn get_stage(execution: &StepExecution, current: &mut Option<ExternalStage>) -> Result<Stage> {
    let core = &execution.session.core;
    let started = execution.get_record().attempt.map(|attempt| attempt.started).unwrap_or_default();
    let owner = format!("{} {} {started}", execution.session.id, execution.key);
    let identity = (owner.clone(), execution.get_step().hash.clone());
    if let Some(open) = current.as_ref().filter(|open| open.identity == identity) {
        return Ok(open.stage.clone());
    }
    if let Some(outdated) = current.take() {
        outdated.stage.close();
    }
    let backing = BackingFile { path: core.workspace.data_directory().join("staged.json"), owner };
    let guard = execution.create_guard(&core.index.snapshot()?);
    let stage = Stage::new(StageOwner::ExternalAgent(execution.clone(), backing), guard);
    *current = Some(ExternalStage { identity, stage: stage.clone() });
    Ok(stage)
}
