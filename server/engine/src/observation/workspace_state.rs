//! What all observations of one workspace share.

use std::sync::Arc;
use std::time::Duration;

use cairn_journal::{Journal, Tracker};
use cairn_workspace::Workspace;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

/// How often a running command is recorded as alive, so that the next daemon knows when a crash ended it.
pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct WorkspaceState {
    pub workspace: Arc<Workspace>,
    pub journal: Arc<Journal>,
    /// Created on first use, so that a plan without commands takes no snapshot.
    pub tracker: Mutex<Option<Tracker>>,
}

impl WorkspaceState {
    pub fn lock_tracker(&self) -> MappedMutexGuard<'_, Tracker> {
        MutexGuard::map(self.tracker.lock(), |tracker| {
            tracker.get_or_insert_with(|| Tracker::new(self.journal.clone(), self.workspace.clone()))
        })
    }
}
