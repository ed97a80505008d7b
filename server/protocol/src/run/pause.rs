//! Why a run waits, and what the user is asked.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FileDiff;
use crate::check::Diagnostic;

/// Why a run waits for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Pause {
    /// The plan, or the steps that changed since it was approved, need approval.
    Approval { approval: Approval },
    /// The next step is a gate. `files` is what its edits would do.
    Gate { title: String, why: String, commands: Vec<String>, files: Vec<FileDiff> },
    /// The run goes one step at a time, and this step is next.
    Step { title: String, commands: Vec<String>, files: Vec<FileDiff> },
    /// The step asks for the user's verdict.
    Manual { title: String, text: String },
    /// The plan has flexible steps and no model is configured. Nothing was written.
    NoModel { steps: Vec<String>, advice: String },
    /// A flexible step waits to be done by hand or by an external agent.
    ByHand { title: String, instructions: String, scope: Vec<String> },
    /// The model cannot be used just now.
    Model { error: String },
    /// A command, the removal of a file or the end of the run needs these buffers saved.
    Unsaved { files: Vec<String> },
    /// The step's edits to these files were discarded in an editor or have left the disk.
    Discarded { files: Vec<String> },
    /// This command was interrupted and may have done part of its work.
    Interrupted { command: String },
    /// Every step is done, and the result has these errors, which the code would not have without the run.
    NewErrors { diagnostics: Vec<Diagnostic> },
}

/// What the user is asked to approve.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub title: String,
    /// The plan's content hash. Send it back to approve exactly what was shown.
    pub hash: String,
    /// Whether an earlier text was approved, so that `steps` holds only what changed.
    pub revised: bool,
    pub steps: Vec<StepPreview>,
    /// The plan's other sections, such as Context, if they steer a flexible step. Approval is bound to them too.
    #[serde(default)]
    pub context: Option<String>,
    /// Buffers with unsaved changes, which the user will have to save.
    pub dirty_buffers: Vec<String>,
    /// Whether commands will be confined to the workspace, temporary directories and tool caches.
    pub sandboxed: bool,
}

/// What a step would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepPreview {
    pub id: String,
    pub title: String,
    /// The prose of a flexible step.
    pub instructions: Option<String>,
    /// Its operations on files, one a line, as the plan has them.
    pub operations: Vec<String>,
    /// The paths and symbols that the step may change besides those of its operations.
    pub scope: Vec<String>,
    /// Why the run will pause at this step.
    pub gate: Option<String>,
    /// Its `run:` and `check:` commands, in order.
    pub commands: Vec<String>,
    /// Its fixed edits.
    pub files: Vec<FileDiff>,
    /// The files whose earlier changes by this step are reverted before it runs again.
    #[serde(default)]
    pub reverts: Vec<String>,
}

/// Something that the approved plan does not cover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Permission {
    /// The question, such as "Run a command that the plan does not list?".
    pub title: String,
    /// Exactly what would be done.
    pub detail: String,
}

/// "step 1.2", or the name of a section that runs like a step.
pub fn step_name(id: &str) -> String {
    if id.contains(|letter: char| letter.is_ascii_digit()) { format!("step {id}") } else { id.to_owned() }
}

impl Approval {
    /// Returns `true` if a step has a command, or is flexible, so that the model can request one.
    pub fn can_run_commands(&self) -> bool {
        self.steps.iter().any(|step| !step.commands.is_empty() || step.instructions.is_some())
    }
}

impl Pause {
    /// As it is stored: diffs are recomputed on demand.
    pub fn without_diffs(&self) -> Self {
        let mut pause = self.clone();
        match &mut pause {
            Self::Gate { files, .. } | Self::Step { files, .. } => files.clear(),
            Self::Approval { approval: Approval { steps, .. } } => {
                steps.iter_mut().for_each(|StepPreview { files, .. }| files.clear())
            }
            _ => {}
        }
        pause
    }
}
