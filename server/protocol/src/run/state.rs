//! The states of runs and steps.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The status of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    /// It waits for the user.
    #[default]
    Paused,
    /// It reached its end and no step failed.
    Done,
    /// A step failed. The run either stopped there or continued without it.
    Failed,
    Cancelled,
    /// The daemon ended while it was running.
    Interrupted,
    /// Everything it did was reverted.
    Reverted,
}

/// The state of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    #[default]
    Pending,
    Running,
    /// It began and stopped part-way; `resume` continues from there.
    Paused,
    /// It is done, but only in editor buffers so far.
    Unsaved,
    /// Its edits were in a buffer that was closed or reloaded without saving.
    Discarded,
    Done,
    Failed,
    Skipped,
    Reverted,
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for StepState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
