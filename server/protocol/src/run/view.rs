//! Runs, steps and the results of requests, as clients render them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, FileAction, FileDiff, Pause, RunStatus, StepState};

/// A run and its steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunView {
    pub run: u64,
    /// Identifies the plan across saving, renaming and retitling.
    #[serde(default)]
    pub plan_id: String,
    pub title: String,
    /// The plan's file; a direct edit has none.
    pub path: Option<String>,
    pub status: RunStatus,
    /// When it began, in RFC 3339.
    pub started: String,
    /// Who approved it last.
    pub approved_by: Option<String>,
    /// How many new errors in its result the user accepted.
    #[serde(default)]
    pub accepted_errors: usize,
    /// The step it waits at.
    pub waiting_at: Option<String>,
    /// Why it waits.
    pub pause: Option<Pause>,
    /// Whether `redo` has a revert of this run to undo.
    pub can_redo: bool,
    pub steps: Vec<StepView>,
    /// What the user can do next, the most likely first.
    #[serde(default)]
    pub actions: Vec<Action>,
}

/// A step of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepView {
    /// Identifies the step within its run, also after it is renumbered or retitled.
    #[serde(default)]
    pub key: u32,
    pub id: String,
    pub title: String,
    pub state: StepState,
    /// When its state last changed, in RFC 3339.
    pub time: Option<String>,
    /// The files whose changes `revert` would revert.
    pub files: Vec<String>,
    /// The files that `revert --strays` would revert as well.
    pub strays: Vec<String>,
    /// Its summary, its error, or why it was skipped.
    pub message: Option<String>,
}

/// How a request to run, resume, retry or skip ended. The details came as events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    /// The run's number; a dry run has none.
    pub run: Option<u64>,
    pub status: RunStatus,
    /// The step it waits at or failed in.
    pub step: Option<String>,
    /// Why it waits.
    pub pause: Option<Pause>,
    /// What the user can do next, the most likely first.
    #[serde(default)]
    pub actions: Vec<Action>,
}

/// What a revert or a redo did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    pub run: u64,
    pub steps: Vec<String>,
    pub files: Vec<FileDiff>,
    /// Strays that were left as they are.
    pub strays_kept: Vec<String>,
    /// Ignored files that were not reverted: created by a command, changed by hand, or changed again since.
    #[serde(default)]
    pub ignored_kept: Vec<String>,
    /// Files that were excluded from the checkpoint, and so are unchanged.
    pub not_restored: Vec<String>,
    /// Files whose new text is so far only in an editor.
    pub unsaved: Vec<String>,
}

impl Restored {
    /// Returns `true` if a file was removed or overwritten.
    pub fn has_replaced_files(&self) -> bool {
        self.files.iter().any(|file| file.action != FileAction::Created)
    }
}

/// What `gc` freed and what is left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Collected {
    pub runs_dropped: Vec<u64>,
    pub runs_kept: usize,
    pub bytes_freed: u64,
    pub bytes_kept: u64,
    #[serde(default)]
    pub backups_dropped: usize,
    /// Other workspaces whose roots no longer exist. Their bytes are not counted above.
    #[serde(default)]
    pub missing_workspaces: Vec<CollectedWorkspace>,
}

/// What `gc` deleted of a workspace whose root no longer exists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CollectedWorkspace {
    /// `null` for a cache whose root is unknown.
    pub root: Option<String>,
    pub bytes_freed: u64,
    /// The size of its runs and drafts, which are kept until they have been unused for 30 days.
    pub bytes_kept: u64,
}
