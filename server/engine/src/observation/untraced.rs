//! The interface of `trace` on systems that cannot trace a command. No value of its types exists.

use std::io;
use std::sync::Arc;

use cairn_journal::TraceLog;

use super::workspace_state::WorkspaceState;

pub(crate) enum Listener {}

pub(crate) enum Trace {}

/// Returns `true` if this system can report which files a command writes.
pub fn can_trace() -> bool {
    false
}

impl Listener {
    pub fn install(_: bool) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Trace {
    pub(super) fn start(listener: Listener, _: Arc<WorkspaceState>, _: TraceLog) -> io::Result<Self> {
        match listener {}
    }

    pub async fn wait_for_exit(&mut self) {
        match *self {}
    }

    pub async fn finish(self) -> Vec<String> {
        match self {}
    }
}
