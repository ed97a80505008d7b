//! The parameters of running, reverting and diffing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How to run a plan, or to resume one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunOptions {
    /// Approves the plan as it reads now. On `resume`, it also lets an interrupted command run again.
    pub yes: bool,
    /// Approves the plan only if it still has this content hash, which an approval pause gave.
    pub approve: Option<String>,
    /// Lets an interrupted command run again, without approving anything.
    pub rerun: bool,
    /// On `resume`, accepts the errors of a `new_errors` pause.
    pub accept_errors: bool,
    /// Whether to pause before each further step. Unset keeps what the run had.
    pub step: Option<bool>,
    /// Runs just this step or phase.
    pub only: Option<String>,
    /// Passes every gate.
    pub pass_gates: bool,
    /// Passes the gates of these steps or phases.
    pub pass_gate: Vec<String>,
    /// Leaves flexible steps to the user or to an external agent.
    pub by_hand: bool,
    /// First saves the editor buffers that the run waits for, including the text that the user typed.
    pub save: bool,
    /// Shows what the plan would do and writes nothing.
    pub dry_run: bool,
    /// Set when the workspace is a worktree made for this run.
    pub worktree: Option<Worktree>,
}

/// A git worktree made for one run. The run's changes are committed to its branch at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worktree {
    pub branch: String,
    /// Prepares the fresh checkout, in place of the plan's `setup:`.
    pub setup: Option<String>,
}

/// What to revert.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RevertOptions {
    /// A run's number, or the path of a plan for its latest run. The default is the latest run.
    pub run: Option<String>,
    /// A step or a phase. The default is the step that ran last.
    pub step: Option<String>,
    /// Reverts every step.
    pub all: bool,
    /// Also reverts the steps that depend on it.
    pub cascade: bool,
    /// Also reverts changes outside its scope that were seen while its commands ran.
    pub strays: bool,
}

/// Which changes to show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DiffOptions {
    /// A run's number, or the path of a plan for its latest run. The default is the latest run.
    pub run: Option<String>,
    /// A step or a phase. The default is every step that changed something.
    pub step: Option<String>,
    /// Includes each file's whole text before and after.
    pub texts: bool,
}
