//! A run, and the log entries from which it is loaded (journal format 2).
//!
//! An entry holds a transition together with its resulting state. Loading reads only the state, so a later change to
//! the rules cannot alter an old run:
//!
//! ```text
//! {"step_state":{"key":0,"transition":"complete","state":{"status":"done",…}}}
//! ```
//!
//! Entries and fields that this release does not know are skipped, so a later one can add both within format 2.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use cairn_journal::{Checkpoint, History, RunId, StepKey};
use cairn_plan::{Plan, Step, is_irreversible};
use cairn_workspace::RelPath;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::acceptance::{AcceptedErrors, ErrorSite};
use super::observations::FileObservations;
use super::revision::{Keys, Revision, Slot, SlotKind};
use super::state::{RunState, RunTransition};
use super::step::{Author, InvalidTransition, StepRecord, StepStatus, StepTransition};
use crate::origin::Origin;

/// A change to a run.
pub enum Transition {
    Run(RunTransition),
    Step(StepKey, StepTransition),
    /// The plan reads like this from now on.
    Revise(Arc<Revision>),
    /// The user approved these steps as they read now.
    Approve {
        keys: Vec<StepKey>,
        origin: Origin,
    },
    /// The user accepted these errors in the run's result.
    AcceptErrors {
        errors: Vec<ErrorSite>,
        origin: Origin,
    },
    Observe(FileObservations),
    /// The buffer edits to `path`, up to this checkpoint, no longer wait for a save.
    MarkSaved {
        path: RelPath,
        checkpoint: u32,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunLogEntry {
    RunState {
        transition: Value,
        state: Box<RunState>,
    },
    StepState {
        key: StepKey,
        transition: Value,
        state: Box<StepRecord>,
    },
    Plan {
        text: Arc<str>,
        keys: Keys,
        /// Spares parsing `text` again.
        #[serde(skip)]
        revision: Option<Arc<Revision>>,
    },
    Approved {
        /// Each step with its approval hash.
        steps: Vec<(StepKey, String)>,
        origin: Origin,
        time: Timestamp,
    },
    AcceptedErrors {
        errors: Vec<ErrorSite>,
        origin: Origin,
        time: Timestamp,
    },
    Observed(FileObservations),
    Saved {
        path: RelPath,
        checkpoint: u32,
    },
}

#[derive(Clone, Default)]
pub struct Run {
    pub id: RunId,
    pub state: RunState,
    pub steps: BTreeMap<StepKey, StepRecord>,
    pub approved_by: Option<Origin>,
    /// The plan's text at the latest approval.
    pub approved_text: Arc<str>,
    pub accepted_errors: AcceptedErrors,
    pub observations: FileObservations,
    pub saved: BTreeMap<RelPath, u32>,
    approved: BTreeMap<StepKey, String>,
    text: Arc<str>,
    keys: Keys,
    /// Most runs are never looked at again, so their plans are parsed on demand.
    revision: OnceLock<Arc<Revision>>,
}

impl Run {
    pub fn new(id: RunId) -> Self {
        Self { id, ..Self::default() }
    }

    /// A run of `revision` that has no number and is not stored.
    pub fn create_unstarted(revision: Arc<Revision>) -> Self {
        Self {
            text: revision.plan.text.clone(),
            keys: revision.list_keys(),
            revision: revision.into(),
            ..Self::default()
        }
    }

    /// Returns the entries that record `transitions`, each applied to the result of those before it.
    pub fn apply(&self, transitions: Vec<Transition>, now: Timestamp) -> Result<Vec<RunLogEntry>, InvalidTransition> {
        let mut run_state = None;
        let mut records: BTreeMap<StepKey, StepRecord> = BTreeMap::new();
        let create_entry = |transition| {
            Ok(match transition {
                Transition::Run(transition) => {
                    let state = run_state.as_ref().unwrap_or(&self.state).apply(&transition);
                    run_state = Some(state.clone());
                    RunLogEntry::RunState { transition: json!(transition), state: Box::new(state) }
                }
                Transition::Step(key, transition) => {
                    let state = records.get(&key).unwrap_or(self.get_step(key)).apply(&transition, now)?;
                    records.insert(key, state.clone());
                    RunLogEntry::StepState { key, transition: json!(transition), state: Box::new(state) }
                }
                Transition::Revise(revision) => RunLogEntry::Plan {
                    text: revision.plan.text.clone(),
                    keys: revision.list_keys(),
                    revision: Some(revision),
                },
                Transition::Approve { keys, origin } => {
                    let revision = self.get_revision();
                    let slots = keys.into_iter().filter_map(|key| revision.find_slot(key));
                    let steps = slots.map(|slot| (slot.key, revision.get_approval_hash(slot))).collect();
                    RunLogEntry::Approved { steps, origin, time: now }
                }
                Transition::AcceptErrors { errors, origin } => {
                    RunLogEntry::AcceptedErrors { errors, origin, time: now }
                }
                Transition::Observe(additions) => RunLogEntry::Observed(additions),
                Transition::MarkSaved { path, checkpoint } => RunLogEntry::Saved { path, checkpoint },
            })
        };
        transitions.into_iter().map(create_entry).collect()
    }

    pub fn apply_log_entry(&mut self, entry: RunLogEntry) {
        match entry {
            RunLogEntry::RunState { state, .. } => self.state = *state,
            RunLogEntry::StepState { key, state, .. } => drop(self.steps.insert(key, *state)),
            RunLogEntry::Plan { text, keys, revision } => {
                self.text = text;
                self.keys = keys;
                self.revision = revision.map(OnceLock::from).unwrap_or_default();
            }
            RunLogEntry::Approved { steps, origin, .. } => {
                self.approved.extend(steps);
                self.approved_by = Some(origin);
                self.approved_text = self.text.clone();
            }
            RunLogEntry::AcceptedErrors { errors, .. } => self.accepted_errors.add(errors),
            RunLogEntry::Observed(additions) => self.observations.merge(additions),
            RunLogEntry::Saved { path, checkpoint } => drop(self.saved.insert(path, checkpoint)),
        }
    }

    pub fn get_revision(&self) -> &Arc<Revision> {
        self.revision.get_or_init(|| {
            let plan = Arc::new(Plan::parse(&self.text));
            Arc::new(Revision::new(plan, &self.state.setup, |id| self.keys.get(id).copied()))
        })
    }

    /// Returns the revision that `plan` would be, and a line for each step that differs.
    pub fn revise(&self, plan: Arc<Plan>) -> (Arc<Revision>, Vec<String>) {
        if plan.text == self.text {
            return (self.get_revision().clone(), Vec::new());
        }
        let used_keys = self.keys.values().chain(self.steps.keys()).chain(self.approved.keys());
        let first_free_key = used_keys.max().map_or(0, |last| last + 1);
        let (revision, changes) = self.get_revision().revise(plan, &self.state.setup, first_free_key);
        (Arc::new(revision), changes)
    }

    /// The transitions by which the run follows a new revision. A skipped or reverted step whose own text changes is
    /// scheduled again, and gates that were passed for the earlier steps close.
    pub fn list_revision_transitions(&self, revision: &Arc<Revision>, has_changed_steps: bool) -> Vec<Transition> {
        let should_rerun = |slot: &&Slot| {
            matches!(self.get_status(slot.key), StepStatus::Skipped(_) | StepStatus::Reverted { .. })
                && self.get_revision().find_slot(slot.key).is_some_and(|old| old.step.is_reworded_as(&slot.step))
        };
        let rescheduled = revision.slots.iter().filter(should_rerun);
        let mut transitions = vec![Transition::Revise(revision.clone())];
        transitions.extend(rescheduled.map(|slot| Transition::Step(slot.key, StepTransition::Reschedule)));
        if has_changed_steps {
            let mut options = self.state.options.clone();
            options.pass_all_gates = false;
            options.passed_gates.clear();
            options.only = None;
            transitions.push(Transition::Run(RunTransition::SetOptions(options)));
        }
        transitions
    }

    /// Returns the run as it would be after following `plan`, without storing anything.
    pub fn preview_revision(&self, plan: Arc<Plan>) -> Self {
        let (revision, changes) = self.revise(plan);
        let entries = self.apply(self.list_revision_transitions(&revision, !changes.is_empty()), Timestamp::now());
        let mut run = self.clone();
        for entry in entries.expect("skipped and reverted steps can be rescheduled") {
            run.apply_log_entry(entry);
        }
        run
    }

    pub fn get_step(&self, key: StepKey) -> &StepRecord {
        static PENDING: LazyLock<StepRecord> = LazyLock::new(StepRecord::default);
        self.steps.get(&key).unwrap_or(&PENDING)
    }

    pub fn get_status(&self, key: StepKey) -> &StepStatus {
        &self.get_step(key).status
    }

    /// A step's number and title.
    pub fn get_step_name(&self, key: StepKey) -> (String, String) {
        match (self.get_revision().find_slot(key), &self.get_step(key).attempt) {
            (Some(slot), _) => (slot.step.id.clone(), slot.step.title.clone()),
            (None, Some(attempt)) => (format!("removed {}", attempt.id), attempt.title.clone()),
            (None, None) => Default::default(),
        }
    }

    /// The steps' numbers, in the plan's order.
    pub fn list_ids<'a>(&self, keys: impl IntoIterator<Item = &'a StepKey>) -> Vec<String> {
        let mut keys: Vec<StepKey> = keys.into_iter().copied().collect();
        keys.sort_by_cached_key(|&key| self.get_revision().find_index(key));
        keys.into_iter().map(|key| self.get_step_name(key).0).collect()
    }

    pub fn has_failed_step(&self) -> bool {
        self.get_revision().slots.iter().any(|slot| self.get_status(slot.key).is_failure())
    }

    pub fn has_begun(&self) -> bool {
        self.steps.values().any(|record| record.attempt.is_some())
    }

    /// The names of the snapshots that steps may still need.
    pub fn list_observations(&self) -> impl Iterator<Item = &String> {
        self.steps.values().flat_map(StepRecord::list_observations)
    }

    pub fn needs_approval(&self, slot: &Slot) -> bool {
        let record = self.get_step(slot.key);
        let will_execute = match &record.status {
            StepStatus::Done => self.is_edited(slot) && (self.needs_restart(slot) || self.needs_recheck(slot)),
            // A phase's checks are approved with its last step, and run even if that is skipped.
            status if status.is_skipped_on_request() => {
                slot.is_numbered() && slot.step.checks.iter().any(|check| !slot.step.states(check))
            }
            _ => true,
        };
        will_execute && self.approved.get(&slot.key) != Some(&self.get_revision().get_approval_hash(slot))
    }

    pub fn list_unapproved(&self) -> Vec<&Slot> {
        self.get_revision().slots.iter().filter(|slot| self.needs_approval(slot)).collect()
    }

    /// Returns `true` if the step was edited in a way that makes its changes obsolete. Editing the scope of a failed
    /// step counts too, since that is how a failure outside its scope is corrected.
    pub fn needs_restart(&self, slot: &Slot) -> bool {
        let record = self.get_step(slot.key);
        let Some(attempt) = record.get_live_attempt().filter(|_| slot.is_numbered() && self.is_edited(slot)) else {
            return false;
        };
        attempt.work_hash != slot.compute_work_hash()
            || matches!(record.status, StepStatus::Failed { .. })
                && attempt.author == Author::Cairn
                && attempt.check_hash == slot.compute_check_hash()
    }

    pub fn needs_recheck(&self, slot: &Slot) -> bool {
        !self.list_due_checks(slot).is_empty() || !self.list_due_questions(slot).is_empty()
    }

    /// The checks that the step has yet to pass: its own, and those of the phases that it closes.
    /// An irreversible check of a phase was skipped together with its gate.
    pub fn list_due_checks(&self, slot: &Slot) -> Vec<String> {
        let inherited = self
            .list_closed_phases(slot)
            .flat_map(|phase| phase.checks.iter().filter(|check| phase.states(check) && !is_irreversible(check)));
        let passed = self.get_step(slot.key).get_live_attempt().map_or(&[][..], |attempt| &attempt.passed_checks);
        let checks = slot.step.checks.iter().chain(inherited).map(|check| &check.value);
        checks.filter(|check| !passed.contains(check)).cloned().collect()
    }

    /// The `manual:` questions that are still open, as for [`Self::list_due_checks`].
    pub fn list_due_questions(&self, slot: &Slot) -> Vec<String> {
        let attempt = self.get_step(slot.key).get_live_attempt();
        let closed =
            || attempt.iter().flat_map(|attempt| attempt.confirmed_questions.iter().chain(&attempt.unasked_questions));
        let nodes = [&slot.step].into_iter().chain(self.list_closed_phases(slot));
        let mut questions: Vec<String> = Vec::new();
        for question in nodes.flat_map(|node| &node.manual).flat_map(|text| text.lines()) {
            if closed().all(|other| other != question) && questions.iter().all(|other| other != question) {
                questions.push(question.to_owned());
            }
        }
        questions
    }

    pub fn find_unmet_prerequisite<'a>(&'a self, slot: &'a Slot) -> Option<&'a Slot> {
        self.get_revision().list_prerequisites(slot).find(|other| *self.get_status(other.key) != StepStatus::Done)
    }

    /// The reasons of the gates that the user has yet to pass before the step.
    pub fn find_closed_gate(&self, slot: &Slot) -> Option<String> {
        let record = self.get_step(slot.key);
        let is_continued = record.status.is_in_progress() && !self.is_edited(slot);
        if is_continued || record.passed_gate.as_ref() == Some(&slot.step.hash) {
            return None;
        }
        let has_entered = |other: &Slot| other.key != slot.key && self.get_step(other.key).get_live_attempt().is_some();
        let is_passed = |id: &String| {
            self.state.options.passes_gate(id)
                || self.state.options.passes_gate(&slot.step.id)
                || self.get_revision().find_slots(id).is_some_and(|slots| slots.iter().any(has_entered))
        };
        let closed = slot.step.gates.iter().filter(|gate| !is_passed(&gate.id));
        let reasons: Vec<&str> = closed.map(|gate| gate.reason.as_str()).collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// The step that began and did not finish. One that the run continued without counts only if nothing else is open.
    pub fn find_stopped_step(&self) -> Option<StepKey> {
        let keys = || self.get_revision().slots.iter().map(|slot| slot.key);
        let in_progress = || keys().filter(|&key| self.get_status(key).is_in_progress());
        let scheduled = in_progress().find(|&key| self.get_status(key).is_scheduled());
        scheduled.or_else(|| in_progress().next().filter(|_| self.state.waiting.is_none()))
    }

    /// The numbered step that ran last and has not been reverted, or else any such step.
    pub fn find_latest_step(&self, history: &History) -> Option<StepKey> {
        let is_numbered = |key| self.get_revision().find_slot(key).is_none_or(Slot::is_numbered);
        let has_changes = |key| history.applied_by(key).any(|checkpoint| checkpoint.is_step_work());
        let applied = self.steps.iter().filter(|(key, record)| record.status == StepStatus::Done || has_changes(**key));
        let latest = applied
            .max_by_key(|(key, record)| (is_numbered(**key), record.attempt.as_ref().map(|attempt| attempt.started)));
        latest.map(|(&key, _)| key)
    }

    /// Returns `true` if a revert of the step would change its status or a file.
    pub fn is_applied(&self, key: StepKey, history: &History) -> bool {
        self.get_step(key).get_live_attempt().is_some()
            || history.applied_by(key).any(|checkpoint| checkpoint.is_step_work())
    }

    /// The latest revert that a redo can cancel: none of its steps has finished again since.
    pub fn find_redoable<'a>(&self, history: &'a History) -> Option<&'a Arc<Checkpoint>> {
        let verification = self.get_revision().slots.last().filter(|slot| slot.kind == SlotKind::Verification);
        // Verification is reset by the revert of any step, and does not make that revert redoable.
        let is_reset =
            |key: StepKey| verification.is_some_and(|slot| slot.key == key) && self.get_status(key).is_scheduled();
        history.reverts().find(|revert| {
            let undone = || history.reverted_by(revert.number);
            let has_steps =
                self.steps.iter().any(|(&key, record)| record.is_reverted_by(revert.number) && !is_reset(key));
            let mut worked =
                undone().filter(|checkpoint| checkpoint.is_step_work()).filter_map(|checkpoint| checkpoint.step());
            (has_steps || undone().next().is_some())
                && worked.all(|key| self.get_step(key).is_reverted_by(revert.number))
        })
    }

    fn is_edited(&self, slot: &Slot) -> bool {
        self.get_step(slot.key).attempt.as_ref().is_some_and(|attempt| attempt.hash != slot.step.hash)
    }

    /// The phases whose checks fall to this step, because all their later steps are skipped.
    fn list_closed_phases<'a>(&'a self, slot: &'a Slot) -> impl Iterator<Item = &'a Step> {
        let revision = self.get_revision();
        let next_index = revision.find_index(slot.key).map_or(usize::MAX, |index| index + 1);
        revision.plan.phases_of(&slot.step).filter(move |phase| {
            let end = revision.find_range(&phase.id).map_or(0, |range| range.end);
            let later = revision.slots.get(next_index..end).unwrap_or_default();
            !later.is_empty() && later.iter().all(|other| matches!(self.get_status(other.key), StepStatus::Skipped(_)))
        })
    }
}
