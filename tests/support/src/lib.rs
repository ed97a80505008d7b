//! Drives the real binary from tests. Whatever goes wrong here panics with what was seen.

mod command_output;
mod editor;
pub mod model;
mod platform;
mod project;

use std::time::{Duration, Instant};

pub use command_output::CommandOutput;
pub use editor::{EditBehaviour, Editor, EditorKind};
pub use platform::is_running;
pub use project::Project;

/// How long a test waits for something that should happen. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for `condition`, described by `what`.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
