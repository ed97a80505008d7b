//! The programs that a test starts.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use cairn_test_support::{CommandOutput, PATIENCE};
use rustix::process::{Pid, Signal, kill_process_group};

/// A program in a process group of its own, which ends when this is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.process_group(0).spawn().unwrap_or_else(|error| missing(command, &error)))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

pub fn finish(command: &mut Command) -> CommandOutput {
    command.output().unwrap_or_else(|error| missing(command, &error)).into()
}

fn missing(command: &Command, error: &std::io::Error) -> ! {
    panic!("cannot start {:?}: {error}. `.ci/editors` installs it and runs these tests", command.get_program())
}

/// Waits for a condition that costs a process to check, and so checks it at leisure.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// For an action that an editor drops if it comes too early: does it again every few seconds until it has worked.
#[track_caller]
pub fn insist(what: &str, mut act: impl FnMut(), mut has_worked: impl FnMut() -> bool) {
    let mut due = Instant::now();
    eventually(what, || {
        let done = has_worked();
        if !done && Instant::now() >= due {
            act();
            due = Instant::now() + Duration::from_secs(5);
        }
        done
    });
}
