//! One request's access to one run. Every change to a run's state or files goes through here.

use std::sync::Arc;

use cairn_journal::{Cause, Checkpoint, Delta, Edit, History, Label, RunId, StepKey};
use cairn_protocol::run::EventKind;
use cairn_workspace::Settings;
use jiff::Timestamp;

use crate::caller::Caller;
use crate::core::{Core, serialize_entries};
use crate::diff;
use crate::error::Result;
use crate::presentation::create_event;
use crate::queue::Request;
use crate::run::{
    FileObservations, Revision, Run, RunLogEntry, RunState, RunTransition, StepRecord, StepTransition, Transition,
};

#[derive(Clone)]
pub struct Session {
    pub core: Arc<Core>,
    pub id: RunId,
    pub request: Request,
    pub settings: Arc<Settings>,
    /// Whether the user has asked cairn to save buffers that hold their own typing.
    pub may_save_user_text: bool,
}

impl Session {
    pub fn open(core: &Arc<Core>, id: RunId, request: Request) -> Result<Self> {
        Ok(Self {
            core: core.clone(),
            id,
            request,
            settings: Arc::new(core.load_settings()?),
            may_save_user_text: false,
        })
    }

    /// For work that no client asked for. It must continue even while the settings have a mistake in them.
    pub fn open_internal(core: &Arc<Core>, id: RunId) -> Self {
        let settings = Arc::new(core.load_settings().unwrap_or_default());
        Self {
            core: core.clone(),
            id,
            request: Request::new(Caller::new("cairn")),
            settings,
            may_save_user_text: false,
        }
    }

    pub fn create_run(core: &Arc<Core>, state: RunState, revision: Arc<Revision>, request: Request) -> Result<Self> {
        let mut session = Self::open(core, 0, request)?;
        let transitions = vec![Transition::Run(RunTransition::Create(Box::new(state))), Transition::Revise(revision)];
        let entries = Run::default().apply(transitions, Timestamp::now())?;
        session.id = core.journal.start_run(serialize_entries(&entries))?;
        session.load_entries(entries);
        Ok(session)
    }

    pub fn get_caller(&self) -> &Caller {
        &self.request.caller
    }

    /// Drop the result before the next transition, which would otherwise copy the run.
    pub fn get_run(&self) -> Arc<Run> {
        self.core.get_run(self.id)
    }

    pub fn get_revision(&self) -> Arc<Revision> {
        self.get_run().get_revision().clone()
    }

    pub fn get_state(&self) -> RunState {
        self.get_run().state.clone()
    }

    pub fn get_step(&self, key: StepKey) -> StepRecord {
        self.get_run().get_step(key).clone()
    }

    pub fn get_history(&self) -> Arc<History> {
        self.core.journal.history(self.id)
    }

    pub fn emit(&self, step: Option<StepKey>, kind: EventKind) {
        let step = step.map(|key| self.get_run().get_step_name(key).0);
        self.core.emit(self.get_caller(), create_event(kind, step, Some(self.id)));
    }

    pub fn emit_notice(&self, step: Option<StepKey>, message: impl Into<String>) {
        self.emit(step, EventKind::Notice { message: message.into() });
    }

    pub fn emit_changes(&self, checkpoint: &Checkpoint) {
        let files = diff::diff_deltas(&self.core.journal, &checkpoint.files, false);
        self.emit(checkpoint.step(), EventKind::FilesChanged { files });
    }

    /// Stores the transitions, all or none, and then lets them take effect.
    pub fn record(&self, transitions: Vec<Transition>) -> Result<()> {
        if transitions.is_empty() {
            return Ok(());
        }
        self.store(transitions, |notes| self.core.journal.note(self.id, notes, false))
    }

    pub fn record_step(&self, key: StepKey, transition: StepTransition) -> Result<()> {
        self.record(vec![Transition::Step(key, transition)])
    }

    pub fn record_observations(&self, additions: FileObservations) -> Result<()> {
        self.record(Vec::from_iter(
            (additions != FileObservations::default()).then_some(Transition::Observe(additions)),
        ))
    }

    /// As [`Self::record`], but the transitions also survive a power failure.
    pub fn record_durably(&self, transitions: Vec<Transition>) -> Result<()> {
        self.store(transitions, |notes| self.core.journal.note(self.id, notes, true))
    }

    /// For what has happened whether or not it can be stored, such as a stop on a full disk.
    pub fn record_outcome(&self, transition: Transition) -> Result<()> {
        let entries = self.get_run().apply(vec![transition], Timestamp::now())?;
        let stored = self.core.journal.note(self.id, serialize_entries(&entries), false);
        self.load_entries(entries);
        Ok(stored?)
    }

    /// The one way to change files: all of the edits are applied, with the transitions, or nothing is.
    pub fn write(&self, cause: Cause, edits: &[Edit], transitions: Vec<Transition>) -> Result<Arc<Checkpoint>> {
        self.core.files.open_documents(edits)?;
        self.store(transitions, |notes| {
            self.core.journal.change(self.id, Label { cause, notes }, edits, &self.core.files)
        })
    }

    /// Makes a checkpoint of changes that are already in the files.
    pub fn record_changes(
        &self,
        cause: Cause,
        deltas: Vec<Delta>,
        transitions: Vec<Transition>,
    ) -> Result<Arc<Checkpoint>> {
        let command = match cause {
            Cause::Step(key) | Cause::Strays(key) | Cause::Ignored(key) => self.get_step(key).command,
            _ => None,
        };
        let snapshot_name = command.as_ref().map(|command| command.observation.as_str());
        self.store(transitions, |notes| {
            self.core.journal.record_traced(self.id, Label { cause, notes }, deltas, snapshot_name, &self.core.files)
        })
    }

    fn store<T>(
        &self,
        transitions: Vec<Transition>,
        append: impl FnOnce(Vec<serde_json::Value>) -> cairn_journal::Result<T>,
    ) -> Result<T> {
        let entries = self.get_run().apply(transitions, Timestamp::now())?;
        let value = append(serialize_entries(&entries))?;
        for observation in self.load_entries(entries) {
            // One that cannot be released now is removed by the next garbage collection.
            let _ = self.core.observer.release(&observation);
        }
        Ok(value)
    }

    /// Returns the names of the observations that the run no longer refers to.
    fn load_entries(&self, entries: Vec<RunLogEntry>) -> Vec<String> {
        let mut runs = self.core.runs.lock();
        let run = Arc::make_mut(runs.entry(self.id).or_insert_with(|| Arc::new(Run::new(self.id))));
        let mut unused = Vec::new();
        for entry in entries {
            if let RunLogEntry::StepState { key, state, .. } = &entry {
                let is_dropped = |name: &&String| state.list_observations().all(|kept| kept != *name);
                unused.extend(run.get_step(*key).list_observations().filter(is_dropped).cloned());
            }
            run.apply_log_entry(entry);
        }
        unused
    }
}
