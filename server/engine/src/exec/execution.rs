//! One step being executed: its scope, its transitions and its writes.

use std::collections::BTreeSet;
use std::sync::Arc;

use cairn_change::{Bounds, ChangeSet, FileChange, Guard, Patterns, Staging};
use cairn_index::Snapshot;
use cairn_journal::{Cause, Content, Edit, Files, Kind, StepKey};
use cairn_plan::{Diagnostic, Operation, Step};
use cairn_protocol::run::{EventKind, Pause};
use cairn_workspace::{RelPath, merge};

use crate::buffers::saving::{
    SaveMode, format_paths, list_paths, list_unsaved_edits, save_user_text, update_save_state,
};
use crate::error::{Error, Result, join_lines};
use crate::run::{Revision, Slot, StepRecord, StepTransition, Transition};
use crate::session::Session;

/// Why a step did not get to its end.
pub enum Stop {
    Failed(String),
    Paused(Box<Pause>),
    Cancelled,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error.get_full_text())
    }
}

impl From<Pause> for Stop {
    fn from(pause: Pause) -> Self {
        Self::Paused(Box::new(pause))
    }
}

#[derive(Clone)]
pub struct StepExecution {
    pub session: Session,
    pub revision: Arc<Revision>,
    pub key: StepKey,
    /// The files of the steps that execute at the same time.
    pub sibling_files: Arc<[Patterns]>,
}

impl StepExecution {
    /// `key` must be in the run's current revision.
    pub fn new(session: &Session, key: StepKey) -> Self {
        Self { session: session.clone(), revision: session.get_revision(), key, sibling_files: Arc::new([]) }
    }

    pub fn get_slot(&self) -> &Slot {
        self.revision.find_slot(self.key).expect("the key is in the revision")
    }

    pub fn get_step(&self) -> &Step {
        &self.get_slot().step
    }

    pub fn get_record(&self) -> StepRecord {
        self.session.get_step(self.key)
    }

    pub fn emit(&self, kind: EventKind) {
        self.session.emit(Some(self.key), kind);
    }

    pub fn emit_notice(&self, message: impl Into<String>) {
        self.session.emit_notice(Some(self.key), message);
    }

    pub fn address(&self, transitions: Vec<StepTransition>) -> Vec<Transition> {
        transitions.into_iter().map(|transition| Transition::Step(self.key, transition)).collect()
    }

    pub fn record(&self, transition: StepTransition) -> Result<()> {
        self.session.record_step(self.key, transition)
    }

    pub fn get_bounds(&self) -> Bounds {
        let added = Patterns::new(self.get_record().added_scope.iter().map(String::as_str));
        let bounds = Bounds { added, ..self.revision.plan.bounds(self.get_step()) };
        let index = &self.session.core.index;
        match index.peek().or_else(|| index.snapshot().ok()) {
            Some(snapshot) => bounds.resolve(&Staging::new(&snapshot)),
            None => bounds,
        }
    }

    pub fn create_guard(&self, snapshot: &Snapshot) -> Guard {
        let mut guard = self.revision.plan.guard(self.get_step(), snapshot);
        guard.bounds = self.get_bounds();
        guard
    }

    /// The files that the step has changed so far.
    pub fn list_changed_files(&self) -> BTreeSet<RelPath> {
        let history = self.session.get_history();
        let own = history.applied_by(self.key).filter(|checkpoint| checkpoint.is_step_work());
        own.flat_map(|checkpoint| &checkpoint.files).map(|delta| delta.path.clone()).collect()
    }

    pub fn compute_changes(&self, operations: &[Operation]) -> Result<ChangeSet> {
        self.with_current_snapshot(|snapshot| {
            self.revision
                .plan
                .changes(self.get_step(), operations, snapshot, &self.create_guard(snapshot))
                .map_err(Error::from_message)
        })
    }

    /// A snapshot cannot read a file that has changed since it was taken, so `task` is repeated if one has.
    pub fn with_current_snapshot<T>(&self, task: impl Fn(&Snapshot) -> Result<T>) -> Result<T> {
        let index = &self.session.core.index;
        let snapshot = index.snapshot()?;
        task(&snapshot).or_else(|error| match index.snapshot()? {
            later if later.is_same(&snapshot) => Err(error),
            later => task(&later),
        })
    }

    /// Writes changes that the guard has passed, together with `transitions`, and has editors save them.
    pub fn apply_changes(&self, changes: &ChangeSet, transitions: Vec<StepTransition>) -> Result<(), Stop> {
        let session = &self.session;
        if changes.is_empty() {
            return Ok(session.record(self.address(transitions))?);
        }
        self.wait_for_removable(changes)?;
        let _no_command = session.core.untraced_command.read();
        let edits = changes.iter().map(|(path, change)| self.create_edit(path, change)).collect::<Result<Vec<_>>>()?;
        let checkpoint = session.write(Cause::Step(self.key), &edits, self.address(transitions))?;
        session.emit_changes(&checkpoint);
        if checkpoint.files.iter().any(|delta| delta.in_editor) {
            update_save_state(session, SaveMode::Request)?;
        }
        Ok(())
    }

    /// A modified buffer that is saved after its file has gone would bring the file back. Returns `true` if it waited.
    pub fn wait_for_removable(&self, changes: &ChangeSet) -> Result<bool, Stop> {
        let removed = changes.iter().filter(|(_, change)| !change.after.exists()).map(|(path, _)| path.clone());
        let dirty_paths: Vec<RelPath> = removed.filter(|path| self.session.core.files.is_dirty(path)).collect();
        self.wait_until_saved(|_| Ok(save_user_text(&self.session, dirty_paths.clone())))?;
        Ok(!dirty_paths.is_empty())
    }

    /// Commands see the disk, so they wait until it holds the edits of every run.
    pub fn wait_for_edits_on_disk(&self) -> Result<(), Stop> {
        self.wait_until_saved(|unsaved| {
            let others = save_user_text(&self.session, list_unsaved_edits(&self.session.core)?);
            Ok(BTreeSet::from_iter(unsaved.into_iter().chain(others)).into_iter().collect())
        })
    }

    /// Waits while `list_blocking`, given this run's unsaved files, names any. With nobody to save them, it pauses.
    fn wait_until_saved(&self, list_blocking: impl Fn(Vec<RelPath>) -> Result<Vec<RelPath>>) -> Result<(), Stop> {
        let session = &self.session;
        let mut activity = session.core.workspace.activity();
        let mut mode = SaveMode::Request;
        loop {
            let report = update_save_state(session, mode)?;
            if !report.discarded.is_empty() {
                return Err(Pause::Discarded { files: format_paths(&list_paths(&report.discarded)) }.into());
            }
            let files = format_paths(&list_blocking(list_paths(&report.unsaved))?);
            if files.is_empty() {
                return Ok(());
            } else if session.get_caller().user.is_none() {
                return Err(Pause::Unsaved { files }.into());
            } else if std::mem::replace(&mut mode, SaveMode::Observe) == SaveMode::Request {
                self.emit(EventKind::WaitingForSave { files });
            }
            let change = session.get_caller().cancel.run_until_cancelled(activity.changed());
            session.core.runtime.block_on(change).and_then(Result::ok).ok_or(Stop::Cancelled)?;
        }
    }

    fn create_edit(&self, path: &RelPath, change: &FileChange) -> Result<Edit> {
        use cairn_change::Content::{Absent, Opaque, Text};

        let changed = || Error::from(cairn_journal::Error::Changed(path.clone()));
        let before = self.read_file(path)?;
        let origin = change.moved_from.as_ref().map(|from| self.read_file(from)).transpose()?.flatten();
        let current_text = before.as_ref().and_then(Content::text);
        let is_as_planned = match &change.before {
            Absent => before.is_none(),
            Text(text) => current_text == Some(text),
            Opaque => before.is_some(),
        };
        let after = match (&change.before, current_text, &change.after) {
            // The user has typed since the change was computed.
            (Text(base), Some(current), Text(after)) if !is_as_planned && change.moved_from.is_none() => {
                Some(Content::file(merge(base, current, after).map_err(|_| changed())?.into_bytes()))
            }
            _ if !is_as_planned => return Err(changed()),
            (.., Absent) => None,
            (.., Text(after)) => Some(Content::file(after.as_bytes())),
            (.., Opaque) => Some(origin.clone().ok_or_else(changed)?),
        };
        let kind =
            origin.as_ref().or(before.as_ref()).map(|content| content.kind).filter(|kind| *kind != Kind::Symlink);
        let after = after.map(|after| Content { kind: kind.unwrap_or(after.kind), ..after });
        Ok(Edit { path: path.clone(), before, after, moved_from: change.moved_from.clone(), prune: usize::MAX })
    }

    fn read_file(&self, path: &RelPath) -> Result<Option<Content>> {
        let core = &self.session.core;
        let max_bytes = self.session.settings.checkpoints.max_file_bytes;
        if core.workspace.absolute(path).symlink_metadata().is_ok_and(|metadata| metadata.len() > max_bytes) {
            let message = format!("{path} is too large to checkpoint, so changing it could not be undone");
            return Err(Error::new(message, "raise the setting checkpoints.max_file_bytes, or change it by hand"));
        }
        Ok(core.files.read(path)?)
    }
}

pub fn refuse_errors(diagnostics: &[Diagnostic]) -> Result<()> {
    let errors = join_lines(diagnostics.iter().filter(|diagnostic| diagnostic.is_error()));
    if errors.is_empty() { Ok(()) } else { Err(Error::from_message(errors)) }
}
