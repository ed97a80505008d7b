//! Running plans, and reverting their steps.

mod action;
mod diff;
mod event;
mod options;
mod pause;
mod state;
mod view;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::action::{Action, ActionId, ActionRequest};
pub use self::diff::{FileAction, FileDiff, StepDiff, Stray};
pub use self::event::{Event, EventKind, EventSeverity};
pub use self::options::{DiffOptions, RevertOptions, RunOptions, Worktree};
pub use self::pause::{Approval, Pause, Permission, StepPreview, step_name};
pub use self::state::{RunStatus, StepState};
pub use self::view::{Collected, CollectedWorkspace, Outcome, Restored, RunView, StepView};

messages! {
    /// Checks a plan and runs it until it ends or must wait. An unfinished run of the same plan is continued.
    request "cairn/run": Run => Outcome;
    /// Resumes the latest run: past a gate, after a fix by hand, or after a restart.
    request "cairn/resume": Resume => Outcome;
    /// Reverts a step and runs it again.
    request "cairn/retry": Retry => Outcome;
    /// Skips the step that the run stopped at, and those that depend on it.
    request "cairn/skip": Skip => Outcome;
    /// Stops the run and its commands.
    request "cairn/cancel": Cancel => Outcome;
    /// Widens a step's scope.
    request "cairn/addScope": AddScope => AddScope;
    /// Lists runs, the latest first, with the state of each step.
    request "cairn/log": Log => Runs;
    /// Shows what steps changed, or what a step that has not run would change.
    request "cairn/diff": DiffOptions => Diffs;
    /// Reverts steps, keeping what changed since.
    request "cairn/revert": RevertOptions => Restored;
    /// Undoes the latest revert.
    request "cairn/redo": Redo => Restored;
    /// Drops old checkpoints, unreferenced contents, and the caches of workspaces that no longer exist.
    request "cairn/gc": Gc => Collected;
    /// Reports what a run did. It goes to the client that asked, and to every editor.
    notification "cairn/event": Event;
    /// Asks the user for something that the approved plan does not cover.
    question "cairn/permit": Permission => bool;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The plan: a path, a draft's name or a URI. If it is open in an editor, the unsaved text counts.
    pub plan: String,
    #[serde(flatten)]
    pub options: RunOptions,
    /// Whether a user is available to answer `cairn/permit` and to save buffers.
    #[serde(default)]
    pub attended: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Resume {
    #[serde(flatten)]
    pub options: RunOptions,
    /// Whether a user is available to answer `cairn/permit` and to save buffers.
    #[serde(default)]
    pub attended: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Retry {
    /// The default is the step that the run stopped in, or else the one that ran last.
    pub step: Option<String>,
    /// A correction for the model.
    pub note: Option<String>,
    /// Approves the plan as it reads now, if it was edited.
    pub yes: bool,
    /// Whether a user is available to answer `cairn/permit` and to save buffers.
    pub attended: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Skip {
    /// Whether a user is available to answer `cairn/permit` and to save buffers.
    pub attended: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cancel {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddScope {
    pub step: String,
    /// A path or a pattern, relative to the root.
    pub path: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Log {
    /// A run's number, or a plan for its latest run. The default is the latest run.
    pub run: Option<String>,
    /// Lists every run that is kept.
    pub all: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Runs {
    pub runs: Vec<RunView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diffs {
    pub steps: Vec<StepDiff>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Redo {}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gc {
    /// How large the store may stay. The default is the `checkpoints.max_bytes` setting.
    pub max_bytes: Option<u64>,
    /// How many finished runs to keep at most.
    pub keep: Option<usize>,
}
