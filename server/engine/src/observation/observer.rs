//! The life cycle of an observation: begin, collect, release.

use std::io;
use std::sync::Arc;

use cairn_journal::{Journal, Limits, Result, TraceRecord};
use cairn_workspace::{Settings, Workspace};

use super::attribution::{ObservedChanges, attribute_changes};
use super::trace::{Listener, Trace};
use super::workspace_state::WorkspaceState;

/// Observes one workspace. Any number of observations can be open at once.
pub(crate) struct Observer(Arc<WorkspaceState>);

/// The handle through which one command is traced. Dropping it does not release the snapshot.
pub(crate) struct Observation {
    name: String,
    state: Arc<WorkspaceState>,
}

impl Observer {
    pub fn new(workspace: Arc<Workspace>, journal: Arc<Journal>) -> Self {
        Self(Arc::new(WorkspaceState { workspace, journal, tracker: Default::default() }))
    }

    /// Takes a durable snapshot. `name` must be unique and valid as a file name, such as a ULID.
    pub fn begin(&self, name: &str, settings: &Settings) -> Result<Observation> {
        self.0.lock_tracker().pin_snapshot(name, &get_limits(settings))?;
        Ok(Observation { name: name.to_owned(), state: self.0.clone() })
    }

    /// Returns the changes since `begin(name)`, which an earlier daemon may have called, or `None` if the snapshot is
    /// missing. It can be repeated until `release(name)`.
    pub fn collect(&self, name: &str, settings: &Settings) -> Result<Option<ObservedChanges>> {
        let Some(last_heartbeat) = self.0.journal.read_heartbeat(name) else { return Ok(None) };
        let mut tracker = self.0.lock_tracker();
        let comparison = tracker.compare_snapshot(name, &get_limits(settings))?;
        comparison.map(|comparison| attribute_changes(&self.0, &comparison, last_heartbeat)).transpose()
    }

    /// Removes the snapshot and the trace. Call it once the collected changes are in a checkpoint.
    pub fn release(&self, name: &str) -> Result<()> {
        if let Some(tracker) = self.0.tracker.lock().as_mut() {
            tracker.unload_snapshot(name);
        }
        self.0.journal.release_snapshot(name)
    }

    /// Discards what is cached about the store's content. Call it after each sweep, even one that failed.
    pub fn reset(&self) {
        *self.0.tracker.lock() = None;
    }
}

impl Observation {
    pub fn get_name(&self) -> &str {
        &self.name
    }

    pub fn write_heartbeat(&self) {
        self.state.journal.write_heartbeat(&self.name);
    }

    /// Starts to record and answer the system calls that `listener` reports.
    pub fn start_trace(&self, listener: Listener) -> io::Result<Trace> {
        let mut log = self.state.journal.open_trace_log(&self.name).map_err(io::Error::other)?;
        log.append(&TraceRecord::Started).map_err(io::Error::other)?;
        Trace::start(listener, self.state.clone(), log)
    }
}

fn get_limits(settings: &Settings) -> Limits {
    Limits { max_bytes: settings.checkpoints.max_bytes, max_file_bytes: settings.checkpoints.max_file_bytes }
}
