//! What differs between operating systems, for starting the daemon.

use std::process::Command;

/// Keeps the console's Ctrl-C from reaching the daemon.
#[cfg(windows)]
pub(crate) fn detach(command: &mut Command) {
    const DETACHED_PROCESS: u32 = 0x8;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
}

/// The daemon starts a session of its own.
#[cfg(not(windows))]
pub(crate) fn detach(_command: &mut Command) {}
