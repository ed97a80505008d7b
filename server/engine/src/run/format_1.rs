//! Migrates the notes of journal format 1, which stored a step's state as flags, to log entries of format 2.
//!
//! The result is one entry for each final state. A step's hashes and passed checks come from the plan text with which
//! the step began, and an approval is bound to the sections of the text that was approved.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use cairn_journal::{RunId, StepKey};
use cairn_plan::Plan;
use cairn_protocol::run::RunStatus;
use cairn_workspace::RelPath;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::log::RunLogEntry;
use super::revision::{Keys, Revision};
use super::state::{ExecutionOptions, FlexibleMode, RunKind, RunState, Waiting};
use super::step::{Attempt, Author, CommandKind, Cursor, Reversal, RunningCommand, SkipReason, StepRecord, StepStatus};
use crate::origin::Origin;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Note {
    Plan { text: Arc<str>, keys: Keys },
    Approved { steps: Vec<(StepKey, String)>, origin: Origin, time: Timestamp },
    Run(Box<RunFlags>),
    Step { key: StepKey, record: Box<StepFlags> },
    Saved { path: RelPath, checkpoint: u32 },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RunFlags {
    path: Option<PathBuf>,
    started: Timestamp,
    status: RunStatus,
    ended: bool,
    waiting: Option<Waiting>,
    one_at_a_time: bool,
    only: Option<String>,
    pass_gates: bool,
    pass_gate: Vec<String>,
    by_hand: bool,
    goes_without_model: bool,
    branch: Option<String>,
    setup: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StepFlags {
    state: State,
    time: Option<Timestamp>,
    began_as: Option<Began>,
    actions_done: usize,
    phase: Phase,
    cleared: Option<String>,
    unfinished_command: Option<String>,
    watch: Option<Watch>,
    handed_over: bool,
    failed: bool,
    passed_over: bool,
    blocked: bool,
    phases_checked: usize,
    message: Option<String>,
    summary: Option<String>,
    retry_note: Option<String>,
    widened: Vec<String>,
    reverted_by: Option<u32>,
    before_revert: Option<Box<StepFlags>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    #[default]
    Pending,
    Running,
    Paused,
    Done,
    Failed,
    Skipped,
    Reverted,
}

#[derive(Deserialize)]
struct Began {
    id: String,
    title: String,
    hash: String,
    time: Timestamp,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Work,
    Checks,
    Verdict,
    Complete,
}

#[derive(Deserialize)]
struct Watch {
    name: String,
    #[serde(rename = "doer")]
    source: ChangeSource,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ChangeSource {
    Run,
    Check,
    Hand,
}

/// Each step that any revision had, by its key and hash.
type KnownSteps = HashMap<(StepKey, String), Arc<Revision>>;

pub fn migrate(id: RunId, notes: Vec<Value>) -> Vec<RunLogEntry> {
    let mut entries = Vec::new();
    let mut run = RunFlags::default();
    let mut steps = BTreeMap::new();
    let mut known_steps = KnownSteps::new();
    let mut latest: Option<Arc<Revision>> = None;
    let parse = |note| {
        serde_json::from_value(note).inspect_err(|error| tracing::warn!("a note of run {id} is skipped: {error}")).ok()
    };
    for note in notes.into_iter().filter_map(parse) {
        match note {
            Note::Run(flags) => run = *flags,
            Note::Step { key, record } => drop(steps.insert(key, record)),
            Note::Saved { path, checkpoint } => entries.push(RunLogEntry::Saved { path, checkpoint }),
            Note::Plan { text, keys } => {
                let plan = Arc::new(Plan::parse(&text));
                let revision = Arc::new(Revision::new(plan, &run.setup, |id| keys.get(id).copied()));
                known_steps
                    .extend(revision.slots.iter().map(|slot| ((slot.key, slot.step.hash.clone()), revision.clone())));
                entries.push(RunLogEntry::Plan { text, keys, revision: None });
                latest = Some(revision);
            }
            Note::Approved { steps, origin, time } => {
                let bind = |(key, hash): (StepKey, String)| {
                    let revision = latest.as_ref()?;
                    let slot = revision.find_slot(key).filter(|slot| slot.step.hash == hash)?;
                    Some((key, revision.get_approval_hash(slot)))
                };
                entries.push(RunLogEntry::Approved {
                    steps: steps.into_iter().filter_map(bind).collect(),
                    origin,
                    time,
                });
            }
        }
    }
    let transition = json!("migrate");
    entries.insert(0, RunLogEntry::RunState { transition: transition.clone(), state: Box::new(run.into_state(id)) });
    for (key, flags) in steps {
        let state = Box::new(flags.into_record(key, &known_steps, latest.as_deref()));
        entries.push(RunLogEntry::StepState { key, transition: transition.clone(), state });
    }
    entries
}

impl RunFlags {
    fn into_state(self, id: RunId) -> RunState {
        let flexible = match (self.by_hand, self.goes_without_model) {
            (true, _) => FlexibleMode::ByHand,
            (false, true) => FlexibleMode::ModelOrByHand,
            (false, false) => FlexibleMode::Model,
        };
        // Format 1 knew a plan by its path.
        let identity = self.path.as_ref().map_or(id.to_string(), |path| path.to_string_lossy().into_owned());
        RunState {
            kind: if self.path.is_some() { RunKind::Plan } else { RunKind::Edit },
            plan_id: blake3::hash(identity.as_bytes()).to_hex()[..26].to_owned(),
            path: self.path,
            started: self.started,
            status: self.status,
            reached_end: self.ended,
            waiting: self.waiting,
            options: ExecutionOptions {
                one_at_a_time: self.one_at_a_time,
                only: self.only,
                pass_all_gates: self.pass_gates,
                passed_gates: self.pass_gate,
                flexible,
            },
            branch: self.branch,
            setup: self.setup,
        }
    }
}

impl StepFlags {
    fn into_record(self, key: StepKey, known_steps: &KnownSteps, latest: Option<&Revision>) -> StepRecord {
        let status = self.get_status();
        // A step that was handed over before it began has no text of its own on record.
        let current = || Some(latest.filter(|_| status.is_in_progress())?.find_slot(key)?.create_attempt());
        let mut attempt = self.get_attempt(key, known_steps).or_else(current);
        let reversal = self.reverted_by.zip(self.before_revert).map(|(checkpoint, earlier)| {
            let earlier = earlier.into_record(key, known_steps, latest);
            let attempt = earlier.attempt.map(|attempt| Attempt { handover: None, ..attempt });
            Box::new(Reversal { checkpoint, status: earlier.status, attempt })
        });
        let create_command = |kind, observation| {
            Some(RunningCommand { command: self.unfinished_command.unwrap_or_default(), kind, observation })
        };
        let (command, handover) = match self.watch {
            Some(Watch { name, source: ChangeSource::Run }) => (create_command(CommandKind::Run, name), None),
            Some(Watch { name, source: ChangeSource::Check }) => (create_command(CommandKind::Check, name), None),
            watch => (None, watch.map(|watch| watch.name)),
        };
        if let Some(attempt) = attempt.as_mut().filter(|_| self.handed_over) {
            attempt.author = Author::External;
            attempt.handover = handover;
        }
        StepRecord {
            status,
            time: self.time,
            attempt,
            command,
            passed_gate: self.cleared,
            retry_note: self.retry_note,
            added_scope: self.widened,
            reversal,
        }
    }

    fn get_status(&self) -> StepStatus {
        let cursor = match self.phase {
            Phase::Work if self.handed_over => Cursor::HandedOver,
            Phase::Work => Cursor::Action(self.actions_done),
            Phase::Checks | Phase::Verdict | Phase::Complete => Cursor::Checks,
        };
        let message = self.message.clone().unwrap_or_default();
        match (self.state, self.unfinished_command.clone()) {
            (State::Pending, _) if self.handed_over => StepStatus::Paused(cursor),
            (State::Pending, _) => StepStatus::Pending,
            (State::Running, _) => StepStatus::Running(cursor),
            (State::Paused | State::Failed, Some(command)) => StepStatus::Interrupted { cursor, command },
            (State::Paused, None) => StepStatus::Paused(cursor),
            (State::Failed, None) => StepStatus::Failed { cursor, error: message, continued: self.passed_over },
            (State::Done, _) => StepStatus::Done,
            (State::Skipped, _) if self.blocked => {
                let prerequisite = message.trim_start_matches("it comes after step ").split(',').next();
                StepStatus::Skipped(SkipReason::Blocked(prerequisite.unwrap_or_default().to_owned()))
            }
            (State::Skipped, _) if self.failed => StepStatus::Skipped(SkipReason::RequestedAfterFailure),
            (State::Skipped, _) => StepStatus::Skipped(SkipReason::Requested),
            (State::Reverted, _) => StepStatus::Reverted { scheduled: !self.passed_over },
        }
    }

    fn get_attempt(&self, key: StepKey, known_steps: &KnownSteps) -> Option<Attempt> {
        let Began { id, title, hash, time } = self.began_as.as_ref()?;
        let mut attempt = Attempt { hash: hash.clone(), ..Attempt::default() };
        if let Some(revision) = known_steps.get(&(key, hash.clone()))
            && let Some(slot) = revision.find_slot(key)
        {
            attempt = slot.create_attempt();
            let phases = || revision.plan.phases_of(&slot.step).filter(|_| self.phases_checked > 0);
            let nodes = || phases().chain([&slot.step]);
            if self.phase >= Phase::Verdict {
                attempt.passed_checks =
                    nodes().flat_map(|node| &node.checks).map(|check| check.value.clone()).collect();
            }
            if self.phase == Phase::Complete {
                let questions = nodes().flat_map(|node| &node.manual).flat_map(|text| text.lines());
                attempt.confirmed_questions = questions.map(str::to_owned).collect();
            }
        }
        Some(Attempt { id: id.clone(), title: title.clone(), started: *time, summary: self.summary.clone(), ..attempt })
    }
}
