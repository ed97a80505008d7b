//! One step's state machine. These types are the stored format: add a field only with a default.
//!
//! ```text
//!                  Begin              Complete
//!   Pending ─────────────▶ Running ─────────────▶ Done ──Recheck──▶ Paused
//!      ▲                    │   ▲
//!      │ Reset   Pause, Fail│   │Begin
//!      │         EndCommand ▼   │
//!      │          Paused, Failed, Interrupted
//!      │
//!      └── Skipped, Reverted ◀── Skip, Revert (from any status at rest; Redo restores it)
//! ```
//!
//! A step that has begun carries a [`Cursor`], so it continues from the exact action at which it stopped.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    #[default]
    Pending,
    Running(Cursor),
    Paused(Cursor),
    /// A `run:` command was cut short, and runs again only if the user says so.
    Interrupted {
        cursor: Cursor,
        command: String,
    },
    Failed {
        cursor: Cursor,
        error: String,
        /// The run continued without it, by `on-failure: skip`.
        continued: bool,
    },
    Done,
    Skipped(SkipReason),
    Reverted {
        /// It runs again when the run reaches it.
        scheduled: bool,
    },
}

/// The part of a step that comes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cursor {
    /// The index of an action. The prose of a flexible step follows the last.
    Action(usize),
    /// The prose, which the user or an external agent is carrying out.
    HandedOver,
    /// The checks, and then the `manual:` questions.
    Checks,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    Requested,
    RequestedAfterFailure,
    /// It comes `after:` this step, and runs if that is done after all.
    Blocked(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepRecord {
    pub status: StepStatus,
    /// When `status` last changed, other than by a pause.
    pub time: Option<Timestamp>,
    /// The latest execution, which outlives a skip or a revert.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Attempt>,
    /// The command whose changes have not been recorded yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<RunningCommand>,
    /// The step's hash when the user passed its gates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed_gate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_note: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added_scope: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reversal: Option<Box<Reversal>>,
}

/// One execution of a step. The plan may since have changed or dropped the step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub id: String,
    pub title: String,
    pub hash: String,
    pub work_hash: String,
    pub check_hash: String,
    pub started: Timestamp,
    pub author: Author,
    /// Names the snapshot that work by hand is compared with when it is submitted. See [`StepRecord::get_handover`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handover: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_checks: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub confirmed_questions: Vec<String>,
    /// The `manual:` questions that `--pass-gates` passed without asking.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unasked_questions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// cairn's operations, commands or model.
    #[default]
    Cairn,
    /// The user or an external agent.
    External,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunningCommand {
    pub command: String,
    pub kind: CommandKind,
    /// Names its observation, and marks its processes.
    pub observation: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandKind {
    Run,
    Check,
}

/// What a redo of the revert numbered `checkpoint` restores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reversal {
    pub checkpoint: u32,
    pub status: StepStatus,
    pub attempt: Option<Attempt>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepTransition {
    /// Starts an attempt, or continues the current one under the step's present text.
    Begin(#[serde(skip)] Box<Attempt>),
    /// The step's work has got this far.
    Advance(Cursor),
    /// Leaves the prose to the user or an external agent, with the name of a snapshot.
    HandOver(String),
    /// A model carries out the prose after all.
    TakeOver,
    /// Work by hand was recorded, and the checks come next.
    Submit,
    Summarize(#[serde(skip)] String),
    StartCommand(#[serde(skip)] RunningCommand),
    /// The command's changes were recorded.
    EndCommand {
        interrupted: bool,
    },
    AllowRerun,
    PassChecks(Vec<String>),
    Confirm(Vec<String>),
    PassUnasked(Vec<String>),
    PassGate(String),
    Pause,
    Fail {
        error: String,
        continued: bool,
    },
    Complete,
    /// A finished step has checks or questions that it has not passed.
    Recheck,
    /// The files have changed since a finished step passed its checks. Its confirmed questions stay confirmed.
    RepeatChecks,
    Skip(SkipReason),
    Revert {
        checkpoint: u32,
    },
    Redo,
    /// Lets a step that the run continued without run again.
    Reschedule,
    Reset {
        retry_note: Option<String>,
    },
    AddScope(String),
}

#[derive(Debug, thiserror::Error)]
#[error("a step with the status {status:?} cannot make the transition {transition:?}")]
pub struct InvalidTransition {
    status: StepStatus,
    transition: Box<StepTransition>,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Requested | Self::RequestedAfterFailure => formatter.write_str("you skipped it"),
            Self::Blocked(prerequisite) => write!(formatter, "it comes after step {prerequisite}, which is not done"),
        }
    }
}

impl StepStatus {
    /// Where a step that has begun and is not over continues.
    pub fn get_cursor(&self) -> Option<Cursor> {
        match self {
            Self::Running(cursor)
            | Self::Paused(cursor)
            | Self::Interrupted { cursor, .. }
            | Self::Failed { cursor, .. } => Some(*cursor),
            Self::Pending | Self::Done | Self::Skipped(_) | Self::Reverted { .. } => None,
        }
    }

    pub fn is_in_progress(&self) -> bool {
        self.get_cursor().is_some()
    }

    /// Returns `true` if the step executes when the run reaches it, provided that its prerequisites are done.
    pub fn is_scheduled(&self) -> bool {
        match self {
            Self::Pending | Self::Running(_) | Self::Paused(_) | Self::Interrupted { .. } => true,
            Self::Failed { continued, .. } => !continued,
            Self::Reverted { scheduled } => *scheduled,
            Self::Skipped(reason) => matches!(reason, SkipReason::Blocked(_)),
            Self::Done => false,
        }
    }

    /// Returns `true` if the step has done work, so that simulating it on the code again would not fit.
    pub fn has_worked(&self) -> bool {
        *self == Self::Done || self.get_cursor().is_some_and(|cursor| cursor != Cursor::Action(0))
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed { .. } | Self::Skipped(SkipReason::RequestedAfterFailure))
    }

    pub fn is_skipped_on_request(&self) -> bool {
        matches!(self, Self::Skipped(SkipReason::Requested | SkipReason::RequestedAfterFailure))
    }

    fn with_cursor(&self, cursor: Cursor) -> Self {
        match self {
            Self::Running(_) => Self::Running(cursor),
            _ => Self::Paused(cursor),
        }
    }

    /// The transition table. `None` means that `transition` is not possible in this status.
    fn after(&self, transition: &StepTransition, record: &StepRecord) -> Option<Self> {
        use StepTransition as T;
        let is_running = matches!(self, Self::Running(_));
        Some(match (transition, self, self.get_cursor()) {
            (T::Begin(_), Self::Interrupted { .. }, _) => return None,
            (T::Begin(_), _, cursor) if self.is_scheduled() => Self::Running(cursor.unwrap_or(Cursor::Action(0))),
            (T::Advance(cursor), Self::Running(_), _) => Self::Running(*cursor),
            (T::HandOver(_), Self::Running(_), _) => Self::Running(Cursor::HandedOver),
            (T::Submit, _, Some(Cursor::HandedOver | Cursor::Checks)) => self.with_cursor(Cursor::Checks),
            (T::TakeOver | T::StartCommand(_) | T::PassChecks(_) | T::PassUnasked(_), Self::Running(_), _)
            | (T::Confirm(_), Self::Paused(Cursor::Checks), _)
            | (T::Summarize(_), _, Some(_))
            | (T::Pause, Self::Interrupted { .. }, _)
            | (T::PassGate(_) | T::AddScope(_), ..) => self.clone(),
            (T::EndCommand { interrupted }, _, cursor) => match (record.command.as_ref()?, cursor) {
                (running, Some(cursor)) if *interrupted && running.kind == CommandKind::Run => {
                    Self::Interrupted { cursor, command: running.command.clone() }
                }
                _ => self.clone(),
            },
            (T::AllowRerun, Self::Interrupted { cursor, .. }, _) | (T::Pause, Self::Running(cursor), _) => {
                Self::Paused(*cursor)
            }
            (T::Fail { error, continued }, Self::Running(cursor), _) => {
                Self::Failed { cursor: *cursor, error: error.clone(), continued: *continued }
            }
            (T::Complete, Self::Running(_), _) => Self::Done,
            (T::Recheck | T::RepeatChecks, Self::Done, _) => Self::Paused(Cursor::Checks),
            (T::Skip(reason), ..) if !is_running && *self != Self::Done => Self::Skipped(reason.clone()),
            (T::Revert { .. }, ..) if !is_running => Self::Reverted { scheduled: false },
            (T::Redo, ..) if !is_running => record.reversal.as_ref()?.status.clone(),
            (T::Reschedule, Self::Failed { cursor, error, .. }, _) => {
                Self::Failed { cursor: *cursor, error: error.clone(), continued: false }
            }
            (T::Reschedule, Self::Reverted { .. }, _) => Self::Reverted { scheduled: true },
            (T::Reschedule, Self::Skipped(_), _) => Self::Pending,
            (T::Reset { .. }, ..) if !is_running => Self::Pending,
            _ => return None,
        })
    }
}

impl StepRecord {
    /// Returns the record that results from `transition` at the time `now`.
    pub fn apply(&self, transition: &StepTransition, now: Timestamp) -> Result<Self, InvalidTransition> {
        let invalid = || InvalidTransition { status: self.status.clone(), transition: Box::new(transition.clone()) };
        let status = self.status.after(transition, self).ok_or_else(invalid)?;
        let is_same_status = std::mem::discriminant(&status) == std::mem::discriminant(&self.status);
        // After a crash these are recorded by the next daemon, possibly days later.
        let is_interruption = matches!(transition, StepTransition::Pause | StepTransition::EndCommand { .. });
        let mut next = Self {
            status,
            time: if is_same_status || is_interruption { self.time } else { Some(now) },
            ..self.clone()
        };
        match transition.clone() {
            StepTransition::Begin(text) => {
                let Attempt { id, title, hash, work_hash, check_hash, .. } = *text;
                let continued = next.attempt.take().filter(|_| self.status.is_in_progress());
                let progress = continued.unwrap_or(Attempt { started: now, ..Attempt::default() });
                next.attempt = Some(Attempt { id, title, hash, work_hash, check_hash, ..progress });
            }
            StepTransition::Advance(_) | StepTransition::Submit => next.forget_verification(),
            StepTransition::HandOver(snapshot) => {
                let attempt = next.get_attempt_mut();
                attempt.handover = Some(snapshot);
                attempt.author = Author::External;
            }
            StepTransition::TakeOver => next.get_attempt_mut().author = Author::Cairn,
            StepTransition::Summarize(summary) => next.get_attempt_mut().summary = Some(summary),
            StepTransition::StartCommand(command) => next.command = Some(command),
            StepTransition::EndCommand { .. } => next.command = None,
            StepTransition::PassChecks(checks) => next.get_attempt_mut().passed_checks.extend(checks),
            StepTransition::RepeatChecks => next.get_attempt_mut().passed_checks.clear(),
            StepTransition::Confirm(questions) => next.get_attempt_mut().confirmed_questions.extend(questions),
            StepTransition::PassUnasked(questions) => next.get_attempt_mut().unasked_questions.extend(questions),
            StepTransition::PassGate(hash) => next.passed_gate = Some(hash),
            StepTransition::Complete => next.reversal = None,
            StepTransition::Revert { checkpoint } => {
                // What the user writes between a revert and its redo is no part of the step.
                let attempt = self.attempt.clone().map(|attempt| Attempt { handover: None, ..attempt });
                let reversal = Reversal { checkpoint, status: self.status.clone(), attempt };
                next.reversal = Some(Box::new(reversal));
                next.passed_gate = None;
                next.retry_note = None;
            }
            StepTransition::Redo => next.attempt = next.reversal.take().and_then(|reversal| reversal.attempt),
            StepTransition::Reset { retry_note } => {
                next.retry_note = retry_note;
                next.passed_gate = None;
            }
            StepTransition::AddScope(pattern) => next.added_scope.push(pattern),
            StepTransition::AllowRerun
            | StepTransition::Pause
            | StepTransition::Fail { .. }
            | StepTransition::Recheck
            | StepTransition::Skip(_)
            | StepTransition::Reschedule => {}
        }
        Ok(next)
    }

    /// The attempt whose work is in the files: that of a step in progress or done.
    pub fn get_live_attempt(&self) -> Option<&Attempt> {
        self.attempt.as_ref().filter(|_| self.status == StepStatus::Done || self.status.is_in_progress())
    }

    /// The snapshot of the handover that is open. Work from before it, even for an earlier attempt, is the user's.
    pub fn get_handover(&self) -> Option<&String> {
        self.attempt.as_ref()?.handover.as_ref().filter(|_| self.status.get_cursor() == Some(Cursor::HandedOver))
    }

    pub fn is_external(&self) -> bool {
        self.get_live_attempt().is_some_and(|attempt| attempt.author == Author::External)
    }

    pub fn list_observations(&self) -> impl Iterator<Item = &String> {
        self.get_handover().into_iter().chain(self.command.as_ref().map(|running| &running.observation))
    }

    pub fn is_reverted_by(&self, checkpoint: u32) -> bool {
        self.reversal.as_ref().is_some_and(|reversal| reversal.checkpoint == checkpoint)
    }

    fn get_attempt_mut(&mut self) -> &mut Attempt {
        self.attempt.get_or_insert_default()
    }

    /// New work has not been checked.
    fn forget_verification(&mut self) {
        let attempt = self.get_attempt_mut();
        attempt.passed_checks.clear();
        attempt.confirmed_questions.clear();
        attempt.unasked_questions.clear();
    }
}
