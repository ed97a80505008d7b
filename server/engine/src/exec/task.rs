//! What whoever carries out a flexible step is told.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use cairn_plan::{Plan, Step};
use cairn_protocol::format_list;

use super::execution::StepExecution;
use crate::run::{Slot, StepStatus};

/// A flexible step, with what is known around it.
#[derive(Clone)]
pub struct Task {
    pub plan: Arc<Plan>,
    /// The plan as the user last approved it.
    pub plan_text: Arc<str>,
    /// The plan's file, as an absolute path.
    pub plan_file: Option<PathBuf>,
    pub step: Step,
    /// Paths that the user added to the step's scope.
    pub widened: Vec<String>,
    /// The steps done so far.
    pub earlier: Vec<StepResult>,
    /// The user's correction, from `retry`.
    pub note: Option<String>,
    /// What went wrong with the last attempt, whose edits are in place.
    pub failure: Option<Failure>,
}

/// What an earlier step did.
#[derive(Clone, Debug)]
pub struct StepResult {
    pub id: String,
    pub title: String,
    pub summary: Option<String>,
    pub files: Vec<String>,
}

/// Why an attempt at a step was not accepted.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The check that failed; none if the engine itself found the fault.
    pub command: Option<String>,
    /// The check's capped output, or the fault. It is not redacted yet.
    pub output: String,
}

/// Why an agent stopped. What it staged is dropped.
#[derive(Clone, Debug, thiserror::Error)]
pub enum AgentError {
    /// The model cannot be used just now. The run pauses and can be resumed.
    #[error("{0}")]
    Unavailable(String),
    /// The step fails.
    #[error("{0}")]
    Failed(String),
}

/// Its number, title and files. A rename can reach hundreds, so not all are named.
impl fmt::Display for StepResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.id, self.title)?;
        if self.files.is_empty() { Ok(()) } else { write!(formatter, " (changed {})", format_list(&self.files)) }
    }
}

pub(crate) fn create_task(execution: &StepExecution, failure: Option<Failure>) -> Task {
    let run = execution.session.get_run();
    let record = run.get_step(execution.key);
    let describe = |slot: &Slot| StepResult {
        id: slot.step.id.clone(),
        title: slot.step.title.clone(),
        summary: run.get_step(slot.key).attempt.as_ref().and_then(|attempt| attempt.summary.clone()),
        files: StepExecution::new(&execution.session, slot.key)
            .list_changed_files()
            .iter()
            .map(ToString::to_string)
            .collect(),
    };
    let done = execution.revision.list_numbered().iter().filter(|slot| *run.get_status(slot.key) == StepStatus::Done);
    Task {
        plan: execution.revision.plan.clone(),
        plan_text: run.approved_text.clone(),
        plan_file: run.state.path.clone(),
        step: execution.get_step().clone(),
        widened: record.added_scope.clone(),
        earlier: done.map(describe).collect(),
        note: record.retry_note.clone(),
        failure,
    }
}
