//! Processes, by their id.

#[cfg(unix)]
fn process(pid: u32) -> rustix::process::Pid {
    rustix::process::Pid::from_raw(pid as i32).expect("a process id")
}

/// Whether the process exists and has not ended. One that only waits to be reaped has ended.
#[cfg(unix)]
pub fn is_running(pid: u32) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let ended = stat.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with(['Z', 'X']));
    // The main thread is a zombie while the others still hold the process's sockets.
    let ended = ended && std::fs::read_dir(format!("/proc/{pid}/task")).map_or(0, Iterator::count) <= 1;
    !ended && rustix::process::test_kill_process(process(pid)).is_ok()
}

#[cfg(unix)]
pub(crate) fn kill(pid: u32) {
    rustix::process::kill_process(process(pid), rustix::process::Signal::KILL).expect("the process can be killed");
}

#[cfg(windows)]
pub fn is_running(pid: u32) -> bool {
    let listing = std::process::Command::new("tasklist").args(["/NH", "/FI", &format!("PID eq {pid}")]).output();
    String::from_utf8_lossy(&listing.expect("tasklist runs").stdout).contains(&format!(" {pid} "))
}

#[cfg(windows)]
pub(crate) fn kill(pid: u32) {
    std::process::Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output().expect("taskkill runs");
}
