//! The prose of a flexible step, carried out by a model, by hand or by an external agent.

use std::sync::Arc;

use cairn_change::{ChangeSet, Content};
use cairn_index::Snapshot;
use cairn_protocol::run::Pause;

use super::approval::describe_scope;
use super::attribution::has_done_work;
use super::commands::refuse_strays;
use super::execution::{StepExecution, Stop, refuse_errors};
use super::ignored_files::back_up_named_ignored_files;
use super::stage::{Stage, StageOwner, StepAgent};
use super::task::{AgentError, Failure, create_task};
use crate::diff;
use crate::error::{Result, join_lines};
use crate::run::{Cursor, StepTransition};

/// How often a model may try again after its work is rejected.
pub const MAX_REPAIRS: usize = 2;

/// The model for a request's flexible steps, or how to set one up.
pub type Model = Result<Arc<dyn StepAgent>, String>;

pub fn carry_out_prose(execution: &StepExecution, model: &Model) -> Result<(), Stop> {
    let Ok(agent) = model else {
        hand_over(execution)?;
        return Err(create_by_hand_pause(execution).into());
    };
    if execution.get_record().is_external() {
        let prose = Cursor::Action(execution.get_step().actions().count());
        execution.session.record(execution.address(vec![StepTransition::TakeOver, StepTransition::Advance(prose)]))?;
    }
    request_work(execution, agent, None)
}

/// Leaves a running step's prose to the user or an external agent. The snapshot of an open handover is kept, so
/// that work which has not been submitted yet still counts.
pub fn hand_over(execution: &StepExecution) -> Result<()> {
    let session = &execution.session;
    let snapshot = match execution.get_record().get_handover().cloned() {
        Some(snapshot) => snapshot,
        None => {
            back_up_named_ignored_files(execution)?;
            session.core.observer.begin(&ulid::Ulid::generate().to_string(), &session.settings)?.get_name().to_owned()
        }
    };
    session.record_durably(execution.address(vec![StepTransition::HandOver(snapshot)]))
}

pub fn create_by_hand_pause(execution: &StepExecution) -> Pause {
    let step = execution.get_step();
    let scope = describe_scope(step, execution.get_record().added_scope);
    Pause::ByHand { title: step.title.clone(), instructions: step.prose.clone(), scope }
}

/// Has the model do the step or repair `failure`, until the engine finds no fault in its edits.
pub fn request_work(
    execution: &StepExecution,
    agent: &Arc<dyn StepAgent>,
    mut failure: Option<Failure>,
) -> Result<(), Stop> {
    for remaining_repairs in (0..=MAX_REPAIRS).rev() {
        match attempt_step(execution, agent, failure)? {
            None => break,
            Some(fault) if remaining_repairs == 0 => return Err(Stop::Failed(fault)),
            Some(fault) => failure = Some(Failure { command: None, output: fault }),
        }
    }
    Ok(())
}

/// Nobody could stop changes made by hand, and they may be the user's own decision, so faults are only reported.
pub fn report_submission_faults(execution: &StepExecution) -> Result<()> {
    let (before, changes) = get_step_changes(execution)?;
    if let Err(violations) = execution.create_guard(&before).check(&changes)
        && execution.get_step().operations.is_empty()
    {
        execution.emit_notice(format!("the changes go beyond the step's scope:\n{}", join_lines(violations)));
    }
    Ok(())
}

/// Writes what the model stages. Returns the fault that the engine finds in it.
fn attempt_step(
    execution: &StepExecution,
    agent: &Arc<dyn StepAgent>,
    failure: Option<Failure>,
) -> Result<Option<String>, Stop> {
    let session = &execution.session;
    let cancel = &session.get_caller().cancel;
    let guard = execution.with_current_snapshot(|snapshot| Ok(execution.create_guard(snapshot)))?;
    let stage = Stage::new(StageOwner::Model(execution.clone(), agent.clone()), guard);
    let work = agent.carry_out(create_task(execution, failure), stage.clone());
    let result = session.core.runtime.block_on(cancel.run_until_cancelled(work));
    let summary = match (result.filter(|_| !cancel.is_cancelled()), stage.close()) {
        (_, Some(stop)) => return Err(stop),
        (None, _) => return Err(Stop::Cancelled),
        (Some(Err(AgentError::Unavailable(error))), _) => return Err(Pause::Model { error }.into()),
        (Some(Err(AgentError::Failed(error))), _) => return Err(Stop::Failed(error)),
        (Some(Ok(summary)), _) => summary,
    };
    let changes = stage.get_changes()?;
    if changes.is_empty() && !has_done_work(execution) {
        return Ok(Some("the step changed nothing, although it is meant to change files".to_owned()));
    }
    execution
        .apply_changes(&changes, vec![StepTransition::Advance(Cursor::Checks), StepTransition::Summarize(summary)])?;
    for (command, strays) in stage.list_strays() {
        refuse_strays(execution, &command, |path| strays.contains(path))?;
    }
    let (before, changes) = get_step_changes(execution)?;
    let diagnostics = cairn_plan::missed_callers(&execution.revision.plan, execution.get_step(), &before, &changes);
    Ok(refuse_errors(&diagnostics).err().map(|error| error.message))
}

/// The code as it would be without the step, and what the step has done to text files.
fn get_step_changes(execution: &StepExecution) -> Result<(Snapshot, ChangeSet)> {
    let core = &execution.session.core;
    let history = execution.session.get_history();
    let deltas = diff::combine_deltas(history.applied_by(execution.key).filter(|checkpoint| checkpoint.is_step_work()));
    let bounds = execution.get_bounds();
    let mut changes = ChangeSet::default();
    for delta in deltas.iter().filter(|delta| !bounds.is_generated(&delta.path)) {
        let read_content = |version: &Option<_>| match version {
            None => Some(Content::Absent),
            Some(version) => Some(Content::Text(core.journal.content(&delta.path, version).ok()?.text()?.into())),
        };
        if let (Some(before), Some(after)) = (read_content(&delta.before), read_content(&delta.after)) {
            changes.record(delta.path.clone(), before, after);
        }
    }
    let texts_before = changes.iter().map(|(path, change)| (path.clone(), change.before.text().cloned()));
    Ok((core.index.snapshot()?.fork(texts_before), changes))
}
