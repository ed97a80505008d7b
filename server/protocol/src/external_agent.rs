//! How an external agent executes a flexible step that the user has approved. None of these approves anything.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::run::{FileDiff, Outcome};

messages! {
    /// Declares that a model reads this connection's responses. Queries then run on redacted text, secret and ignored
    /// plans are refused, and `cairn/submitPlan` creates a draft instead of replacing a saved plan.
    notification "cairn/externalAgent": ExternalAgent;
    /// Returns the UTF-8 byte ranges of a text that must be masked before a model reads it.
    request "cairn/findSecrets": FindSecrets => Vec<Range<usize>>;
    /// Returns the path of a plan that an external agent may see: a draft, or a workspace file that is not secret or ignored.
    request "cairn/findPlan": FindPlan => String;
    /// Describes the flexible step that the run is waiting at.
    request "cairn/currentStep": CurrentStep => Assignment;
    /// Reads a file with the step's staged edits in it. Secret and ignored files are refused.
    request "cairn/readStaged": ReadStaged => String;
    /// Stages the replacement of one piece of text, if the step's scope allows it.
    request "cairn/stageEdit": StageEdit => Staged;
    /// Stages a file's whole text, if the step's scope allows it.
    request "cairn/stageWrite": StageWrite => Staged;
    /// Stages a file's removal, if the step's scope allows it.
    request "cairn/stageDelete": StageDelete => Staged;
    /// Writes what is staged, with a checkpoint, runs the step's checks and continues until the run must wait.
    request "cairn/finishStep": FinishStep => Finished;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExternalAgent {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindSecrets {
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindPlan {
    /// By default the latest draft, or else the latest saved plan.
    #[serde(default)]
    pub plan: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CurrentStep {}

/// A flexible step, with what is known around it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Assignment {
    /// The step's number.
    pub step: String,
    /// The step's own Markdown, with its scope and checks.
    pub wording: String,
    /// The whole plan. Empty if an external agent may not see it, or a file that it edits or moves.
    pub plan: String,
    /// Paths that the user has added to the step's scope.
    pub added_scope: Vec<String>,
    /// A line for each step that is done.
    pub earlier: Vec<String>,
    /// The user's correction.
    pub note: Option<String>,
    /// What went wrong with the last attempt, whose edits are in place.
    pub failure: Option<String>,
    /// The edits that wait for `cairn/finishStep`.
    pub staged: Vec<FileDiff>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReadStaged {
    /// Relative to the workspace root.
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StageEdit {
    /// The number of the current step.
    pub step: String,
    /// Relative to the workspace root.
    pub path: String,
    /// Text that occurs exactly once in the file.
    pub old: String,
    /// The replacement text.
    pub new: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StageWrite {
    /// The number of the current step.
    pub step: String,
    /// Relative to the workspace root.
    pub path: String,
    /// The whole text, with nothing omitted.
    pub content: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StageDelete {
    /// The number of the current step.
    pub step: String,
    /// Relative to the workspace root.
    pub path: String,
}

/// Edits that are not written yet.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Staged {
    pub files: Vec<FileDiff>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FinishStep {
    /// The number of the current step.
    pub step: String,
    /// What was done, or the answer of a read-only step. Later steps are told it.
    pub summary: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finished {
    pub outcome: Outcome,
    /// What happened, with the end of a failed command's output. Values from secret files are masked.
    pub account: Vec<String>,
}
