//! What differs between systems in starting, confining and ending a command.

#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(not(target_os = "linux"))]
pub use self::unconfined::*;
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Set in every command's environment, to the name of its observation. It identifies a request made by a step's
/// command, and the processes that left the command's group.
pub(crate) const MARK: &str = "CAIRN_STEP";

#[cfg(unix)]
mod unix {
    use std::io;
    use std::process::Stdio;

    use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
    use rustix::process::Signal;
    use tokio::process::Command;

    /// Leaves a watchdog on the pipe that arrives as stdin, then becomes the command. The daemon holds the other end,
    /// so the process group ends even when the daemon is killed outright. `$1` is the command and `$2` its umask.
    const WITH_WATCHDOG: &str = r#"exec 3<&0 </dev/null
[ -z "$2" ] || umask "$2"
( (trap '' TERM INT HUP; read _ <&3; kill -KILL 0) >/dev/null & )
exec /bin/sh -c "$1" sh 3<&- 2>&1"#;

    pub fn create_shell(command: &str, umask: Option<u32>) -> io::Result<Command> {
        let mut shell = Command::new("/bin/sh");
        // `Stdio::null` would be opened by the spawning thread, which must not open files for writing once it is traced.
        let null_device = std::fs::File::options().write(true).open("/dev/null")?;
        shell.args(["-c", WITH_WATCHDOG, "sh", command]).stdin(Stdio::piped()).stderr(null_device);
        shell.args(umask.map(|mask| format!("{mask:03o}")));
        Ok(shell)
    }

    pub(super) fn spawn_tree(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
        CommandWrap::from(command).wrap(ProcessGroup::leader()).spawn()
    }

    pub fn request_termination(child: &mut dyn ChildWrapper) -> bool {
        child.signal(Signal::TERM.as_raw()).is_ok()
    }
}

#[cfg(windows)]
mod windows {
    use std::io;
    use std::process::Stdio;

    use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
    use tokio::process::Command;

    pub fn create_shell(command: &str, _umask: Option<u32>) -> io::Result<Command> {
        let mut shell = Command::new("cmd");
        shell
            .args(["/D", "/S", "/C"])
            .raw_arg(format!("\"({command}) 2>&1\""))
            .stdin(Stdio::null())
            .stderr(Stdio::null());
        Ok(shell)
    }

    pub(super) fn spawn_tree(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
        CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()
    }

    pub fn request_termination(_: &mut dyn ChildWrapper) -> bool {
        false
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::Read;
    use std::path::PathBuf;
    use std::sync::LazyLock;
    use std::{fs, io, thread};

    use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus};
    use process_wrap::tokio::ChildWrapper;
    use rustix::process::{Pid, Signal, kill_process};
    use tokio::process::Command;

    use super::MARK;
    use crate::observation::{Listener, can_trace};

    /// Whether this system can keep a command's writes within given directories.
    pub fn can_confine() -> bool {
        static ENFORCED: LazyLock<bool> = LazyLock::new(|| {
            matches!(thread::spawn(|| confine_thread(&[])).join(), Ok(Ok(RulesetStatus::FullyEnforced)))
        });
        *ENFORCED
    }

    /// Starts `command`, confined to `writable` if that is given. The command waits at its first write until the
    /// returned listener is served.
    ///
    /// Without confinement, `no_new_privs` stays unset so that `sudo` works. Only root can then install the filter.
    pub fn spawn(
        command: Command,
        writable: Option<&[PathBuf]>,
    ) -> io::Result<(Box<dyn ChildWrapper>, Option<Listener>)> {
        let runtime = tokio::runtime::Handle::current();
        let can_enforce = can_confine();
        let is_traceable = can_trace();
        // Landlock and seccomp bind a thread permanently, and every process that it starts.
        let spawn_restricted = || {
            let _entered = runtime.enter();
            if let Some(writable) = writable.filter(|_| can_enforce) {
                confine_thread(writable).map_err(io::Error::other)?;
            }
            let listener = is_traceable.then(|| Listener::install(writable.is_some())).and_then(Result::ok);
            Ok((super::spawn_tree(command)?, listener))
        };
        thread::scope(|scope| scope.spawn(spawn_restricted).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn confine_thread(writable: &[PathBuf]) -> Result<RulesetStatus, RulesetError> {
        // Older versions let a file be truncated anywhere, or forbid moving one between directories.
        let writes = AccessFs::from_write(ABI::V3);
        let (directories, files): (Vec<_>, Vec<_>) = writable.iter().partition(|path| path.is_dir());
        let ruleset = Ruleset::default().handle_access(writes)?.create()?;
        let ruleset = ruleset.add_rules(landlock::path_beneath_rules(directories, writes))?;
        let ruleset = ruleset.add_rules(landlock::path_beneath_rules(files, writes & AccessFs::from_file(ABI::V3)))?;
        Ok(ruleset.restrict_self()?.ruleset)
    }

    /// Ends the processes that a command started and that left its group.
    pub fn end_marked(mark: &str) {
        let entry = format!("{MARK}={mark}");
        for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(pid) = process.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?)) else {
                continue;
            };
            let env = fs::read(process.path().join("environ")).unwrap_or_default();
            if pid != rustix::process::getpid() && env.split(|&byte| byte == 0).any(|found| found == entry.as_bytes()) {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
    }

    /// Whether the daemon started this process, directly or through others.
    pub fn descends_from_us(pid: u32) -> bool {
        let parent = |pid: &u32| {
            // The line begins with `PID (NAME) STATE PPID`, and a name can have any character.
            let mut buffer = [0; 256];
            let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut buffer).ok()?;
            String::from_utf8_lossy(&buffer[..length]).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
        };
        std::iter::successors(parent(&pid), parent).any(|ancestor| ancestor == std::process::id())
    }
}

#[cfg(not(target_os = "linux"))]
mod unconfined {
    use std::io;
    use std::path::PathBuf;

    use process_wrap::tokio::ChildWrapper;
    use tokio::process::Command;

    use crate::observation::Listener;

    /// Whether this system can keep a command's writes within given directories.
    pub fn can_confine() -> bool {
        false
    }

    pub fn spawn(command: Command, _: Option<&[PathBuf]>) -> io::Result<(Box<dyn ChildWrapper>, Option<Listener>)> {
        Ok((super::spawn_tree(command)?, None))
    }

    pub fn end_marked(_: &str) {}

    pub fn descends_from_us(_: u32) -> bool {
        false
    }
}

/// Whether a command's writes are traced. Without the sandbox that would disable `sudo`, so only root's are.
pub fn is_traced(is_sandboxed: bool) -> bool {
    #[cfg(unix)]
    let is_sandboxed = is_sandboxed || rustix::process::geteuid().is_root();
    is_sandboxed && crate::observation::can_trace()
}
