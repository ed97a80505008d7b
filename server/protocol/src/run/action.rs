//! What the user can do next. The engine lists the actions, and clients only render them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DiffOptions, RevertOptions, RunOptions};

/// One thing that the user can do with a run. Its texts say what it reverts or saves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub id: ActionId,
    /// The text of a button, beside the message that explains the state of the run.
    pub label: String,
    /// A phrase that is complete without that message, for a menu or a list.
    pub description: String,
    /// The step that it applies to.
    pub step: Option<String>,
    /// The word that selects it at a terminal prompt, as does its first letter.
    pub key: Option<String>,
    /// The arguments of the `cairn` command that does the same.
    pub command: Vec<String>,
    pub request: ActionRequest,
}

/// Identifies an action among those of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActionId {
    Approve,
    ApproveStepwise,
    ApproveByHand,
    Resume,
    ResumeAll,
    SaveAndResume,
    Reapply,
    Rerun,
    AcceptErrors,
    Retry,
    Skip,
    Cancel,
    RevertStep,
    RevertAll,
    Redo,
    ShowDiff,
}

/// The request that performs an action. `method` is its name without `cairn/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "method", rename_all = "snake_case")]
pub enum ActionRequest {
    Resume { options: RunOptions },
    Retry { step: String },
    Skip,
    Cancel,
    Revert { options: RevertOptions },
    Redo,
    Diff { options: DiffOptions },
}

impl Action {
    pub fn with_key(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }
}
