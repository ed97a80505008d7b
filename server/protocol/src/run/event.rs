//! What every front end is told while a plan is drafted, run and reverted.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Approval, FileDiff, Pause, RunStatus, Stray};
use crate::check::{Diagnostic, UncheckedFile};

/// One thing that happened. As JSON it is a flat object whose `event` key names the kind.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
pub struct Event {
    #[serde(flatten)]
    pub kind: EventKind,
    /// The step it belongs to, such as `1.2`; `verification` and `setup` name those parts of a plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The number of the run it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<u64>,
    /// What to show for it: one or more lines, or a fragment of a stream if `severity` is `output`.
    pub text: String,
    pub severity: EventSeverity,
}

/// How prominently to show an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventSeverity {
    /// Bookkeeping, which a client may hide.
    Debug,
    /// Part of what a command or the model prints. Append it without a line break.
    Output,
    Info,
    Success,
    Warning,
    Error,
}

/// The JSON form of an [`Event`]. Some kinds have a `text` or `severity` key of their own, which must appear once.
#[derive(Serialize, Deserialize)]
struct FlatEvent<Kind, Text> {
    /// It comes first: an enum reads the flattened keys and leaves them, whereas a struct consumes them.
    #[serde(flatten)]
    kind: Kind,
    #[serde(flatten)]
    common: CommonKeys<Text>,
}

#[derive(Serialize, Deserialize)]
struct CommonKeys<Text> {
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    severity: Option<EventSeverity>,
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind_has_text = matches!(
            self.kind,
            EventKind::Text { .. }
                | EventKind::CommandOutput { .. }
                | EventKind::Paused { pause: Pause::Manual { .. }, .. }
        );
        let kind_has_severity = matches!(self.kind, EventKind::Diagnostic { .. });
        let common = CommonKeys {
            step: self.step.as_deref(),
            run: self.run,
            text: (!kind_has_text).then_some(self.text.as_str()),
            severity: (!kind_has_severity).then_some(self.severity),
        };
        FlatEvent { kind: &self.kind, common }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Event {
    /// An older daemon, which keeps serving while it has work, sends neither `text` nor `severity`.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let FlatEvent { kind, common: CommonKeys { step, run, text, severity } } =
            FlatEvent::deserialize(deserializer)?;
        Ok(Self { kind, step, run, text: text.unwrap_or_default(), severity: severity.unwrap_or(EventSeverity::Info) })
    }
}

/// The kinds of [`Event`], with their details.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum EventKind {
    /// A request goes this `route`: `answer`, `edit` or `plan`.
    Triaged { route: String, reason: String },
    /// A plan was drafted.
    PlanCreated { path: String, title: String },
    /// A plan's text changed; `changes` has a line for each step that differs.
    PlanRevised { path: String, changes: Vec<String> },
    /// What a plan would do, from a dry run. Nothing was written.
    PlanPreviewed { approval: Approval },
    /// The user approved these steps.
    PlanApproved { steps: Vec<String>, origin: String },
    /// A run began, or resumed after a stop.
    PlanStarted { path: Option<String>, title: String, steps: usize, resumed: bool },
    /// A finding of the plan's checks.
    Diagnostic { line: u32, severity: String, code: String, message: String },
    /// A step began. It is number `position` of `of`.
    StepStarted { title: String, flexible: bool, position: usize, of: usize },
    /// Changes were written and checkpointed.
    FilesChanged { files: Vec<FileDiff> },
    /// A revert changed these files, also as part of a skip, a retry or an edited step's approval.
    FilesRestored { files: Vec<FileDiff>, not_restored: Vec<String> },
    /// A command began; `check` tells a `check:` from a `run:`.
    CommandStarted { command: String, check: bool },
    /// Part of a command's output, stdout and stderr together.
    CommandOutput { text: String },
    /// A command ended. Without an `exit_code`, `outcome` says what ended it.
    CommandFinished { command: String, ok: bool, exit_code: Option<i32>, outcome: String, millis: u64 },
    /// Files outside the step's scope changed while it ran.
    Strays { files: Vec<Stray> },
    /// What the step has newly broken, which a later step may fix. Without a step, what the whole run has.
    NewDiagnostics { diagnostics: Vec<Diagnostic>, unchecked: Vec<UncheckedFile> },
    /// The step's edits are in editor buffers, and a command or a removal waits until they are saved.
    WaitingForSave { files: Vec<String> },
    /// An editor saved a file that the run had changed in its buffer.
    Saved { file: String },
    /// These files' buffers were closed or reloaded with the run's edits unsaved. Empty once none is left.
    Discarded { files: Vec<String> },
    /// A step is done. `summary` is the answer or summary of a flexible step.
    StepCompleted { title: String, summary: Option<String> },
    /// A step failed. Its edits so far are kept.
    StepFailed { title: String, error: String },
    /// A step was skipped.
    StepSkipped { title: String, reason: String },
    /// A step's changes were reverted.
    StepReverted { title: String },
    /// A step's changes were put back after a revert.
    StepRedone { title: String },
    /// The user widened a step's scope.
    ScopeAdded { path: String },
    /// The model called a tool; `refused` holds the reason if the call was turned down.
    ToolUsed { tool: String, summary: String, refused: Option<String> },
    /// A sub-agent began work on a question.
    SubagentStarted { id: u64, question: String },
    /// A sub-agent ended.
    SubagentFinished { id: u64, ok: bool },
    /// Tokens spent.
    Usage { input_tokens: u64, output_tokens: u64, cached_tokens: u64 },
    /// Part of what the model is saying.
    Text { text: String },
    /// Something the user should know that needs no answer.
    Notice { message: String },
    /// The run stopped and waits for the user. It is the last event until the run is resumed.
    Paused {
        #[serde(flatten)]
        pause: Pause,
        message: String,
    },
    /// The run ended. It is the last event.
    PlanFinished {
        status: RunStatus,
        done: usize,
        failed: usize,
        skipped: usize,
        steps: usize,
        /// The steps whose `manual:` question was passed without being asked.
        #[serde(default)]
        unverified: Vec<String>,
        /// How many new errors the user accepted.
        #[serde(default)]
        accepted_errors: usize,
    },
}
