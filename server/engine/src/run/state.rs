//! The state of a run as a whole. These types are the stored format: add a field only with a default.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cairn_journal::StepKey;
use cairn_protocol::run::{Pause, RunStatus};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Identifies a plan across its runs, whatever its file is named and its title says.
pub type PlanId = String;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunState {
    pub kind: RunKind,
    pub plan_id: PlanId,
    /// The plan's file, as an absolute path.
    pub path: Option<PathBuf>,
    pub started: Timestamp,
    pub status: RunStatus,
    /// Whether it got past its last step.
    pub reached_end: bool,
    pub waiting: Option<Waiting>,
    pub options: ExecutionOptions,
    /// The branch of the worktree that was made for the run.
    pub branch: Option<String>,
    /// The commands that prepare that worktree.
    pub setup: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    #[default]
    Plan,
    /// One step that was approved as a set of edits and has no plan file.
    Edit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    /// The step, and the hash that it had when the user was shown it.
    pub step: Option<(StepKey, String)>,
    /// The files that a gate showed as deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletions: Option<BTreeSet<String>>,
    pub pause: Pause,
}

/// A pause of the run as a whole.
impl From<Pause> for Waiting {
    fn from(pause: Pause) -> Self {
        Self { step: None, deletions: None, pause }
    }
}

/// The request options that last beyond their request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExecutionOptions {
    pub one_at_a_time: bool,
    /// The one step or phase to run.
    pub only: Option<String>,
    pub pass_all_gates: bool,
    /// The steps and phases whose gates are passed.
    pub passed_gates: Vec<String>,
    pub flexible: FlexibleMode,
}

/// Who carries out flexible steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlexibleMode {
    /// A model. Without one, the run pauses before it writes anything.
    #[default]
    Model,
    /// A model if there is one, and otherwise the user.
    ModelOrByHand,
    ByHand,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunTransition {
    Create(#[serde(skip)] Box<RunState>),
    SetOptions(#[serde(skip)] ExecutionOptions),
    /// The plan's file was saved or renamed.
    Relocate(PathBuf),
    Execute,
    Wait(#[serde(skip)] Box<Waiting>),
    /// It stopped before its end, or was reverted, and waits for nothing in particular.
    Stop(RunStatus),
    Finish(RunStatus),
}

impl ExecutionOptions {
    pub fn passes_gate(&self, id: &String) -> bool {
        self.pass_all_gates || self.passed_gates.contains(id)
    }
}

impl RunState {
    pub fn apply(&self, transition: &RunTransition) -> Self {
        let current = self.clone();
        match transition.clone() {
            RunTransition::Create(state) => *state,
            RunTransition::SetOptions(options) => Self { options, ..current },
            RunTransition::Relocate(path) => Self { path: Some(path), ..current },
            RunTransition::Execute => Self { status: RunStatus::Running, reached_end: false, waiting: None, ..current },
            RunTransition::Wait(waiting) => Self { status: RunStatus::Paused, waiting: Some(*waiting), ..current },
            RunTransition::Stop(status) => Self { status, waiting: None, ..current },
            RunTransition::Finish(status) => Self { status, reached_end: true, waiting: None, ..current },
        }
    }

    pub fn get_pause(&self) -> Option<&Pause> {
        self.waiting.as_ref().map(|waiting| &waiting.pause)
    }

    pub fn is_finished(&self) -> bool {
        match self.status {
            RunStatus::Done | RunStatus::Cancelled | RunStatus::Reverted => true,
            RunStatus::Running | RunStatus::Interrupted => false,
            RunStatus::Paused | RunStatus::Failed => self.reached_end && self.waiting.is_none(),
        }
    }
}
