//! Reads and applies a process's umask, niceness and resource limits. Windows has none of them.

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::sync::LazyLock;

    use cairn_protocol::daemon::{ProcessLimits, ResourceLimit};
    use rustix::fs::Mode;
    use rustix::process::{Resource, Rlimit, getpriority_process, getrlimit, setpriority_process, setrlimit, umask};

    const RESOURCES: [(&str, Resource); 9] = [
        ("as", Resource::As),
        ("core", Resource::Core),
        ("cpu", Resource::Cpu),
        ("data", Resource::Data),
        ("fsize", Resource::Fsize),
        ("memlock", Resource::Memlock),
        ("nofile", Resource::Nofile),
        ("nproc", Resource::Nproc),
        ("stack", Resource::Stack),
    ];
    /// The usual default. The daemon needs no more.
    const MIN_OPEN_FILES: u64 = 1024;

    /// Returns the limits of this process as they were at the first call.
    pub fn get_own_limits() -> &'static ProcessLimits {
        static LIMITS: LazyLock<ProcessLimits> = LazyLock::new(|| {
            // A umask can be read only by replacing it.
            let mask = umask(Mode::from_raw_mode(0o077));
            umask(mask);
            let resources = RESOURCES.iter().map(|&(name, resource)| {
                let Rlimit { current, maximum } = getrlimit(resource);
                (name.to_owned(), ResourceLimit { soft: current, hard: maximum })
            });
            #[allow(clippy::useless_conversion, reason = "a mode has 16 bits on macOS")]
            let umask = Some(mask.as_raw_mode().into());
            ProcessLimits { umask, niceness: getpriority_process(None).ok(), resources: resources.collect() }
        });
        &LIMITS
    }

    /// Lifts the soft limits that a new daemon inherited from one client, since it serves all clients.
    pub fn raise_soft_limits() {
        for resource in [Resource::As, Resource::Cpu, Resource::Data, Resource::Fsize, Resource::Nproc] {
            let limit = getrlimit(resource);
            let _ = setrlimit(resource, Rlimit { current: limit.maximum, ..limit });
        }
        let limit = getrlimit(Resource::Nofile);
        let current = limit.current.map(|count| count.max(MIN_OPEN_FILES).min(limit.maximum.unwrap_or(u64::MAX)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
        adopt_umask(get_own_limits());
    }

    /// Makes the files that this process creates from now on follow the umask in `limits`, if there is one.
    /// The owner's bits are not applied, because the daemon must be able to read its own files.
    pub fn adopt_umask(limits: &ProcessLimits) {
        if let Some(mask) = limits.umask {
            umask(Mode::from_raw_mode((mask & 0o077) as _));
        }
    }

    /// Gives `command` the niceness and resource limits in `limits`, as far as those of this process allow.
    pub fn apply_to_command(limits: &ProcessLimits, command: &mut Command) {
        let own = get_own_limits();
        let niceness = limits.niceness.filter(|niceness| Some(*niceness) > own.niceness);
        let get_change = |&(name, resource): &(&str, Resource)| {
            let own_limit = own.resources[name];
            let cap = |value: Option<u64>| value.into_iter().chain(own_limit.hard).min();
            let limit = limits.resources.get(name).filter(|limit| **limit != own_limit)?;
            Some((resource, Rlimit { current: cap(limit.soft), maximum: cap(limit.hard) }))
        };
        let changes: Vec<_> = RESOURCES.iter().filter_map(get_change).collect();
        // A `pre_exec` hook replaces `posix_spawn` with the slower `fork`.
        if niceness.is_none() && changes.is_empty() {
            return;
        }
        let apply_changes = move || {
            changes.iter().try_for_each(|&(resource, limit)| setrlimit(resource, limit))?;
            Ok(niceness.map_or(Ok(()), |niceness| setpriority_process(None, niceness))?)
        };
        // SAFETY: the hook only makes system calls. It does not allocate or lock.
        #[expect(unsafe_code)]
        unsafe {
            command.pre_exec(apply_changes)
        };
    }
}

#[cfg(not(unix))]
mod imp {
    use std::process::Command;
    use std::sync::LazyLock;

    use cairn_protocol::daemon::ProcessLimits;

    pub fn get_own_limits() -> &'static ProcessLimits {
        static LIMITS: LazyLock<ProcessLimits> = LazyLock::new(ProcessLimits::default);
        &LIMITS
    }

    pub fn raise_soft_limits() {}

    pub fn adopt_umask(_: &ProcessLimits) {}

    pub fn apply_to_command(_: &ProcessLimits, _: &mut Command) {}
}

/// Returns the names of the limits in `limits` that this process cannot give to a child, because its own are tighter.
pub fn list_unattainable_limits(limits: &cairn_protocol::daemon::ProcessLimits) -> Vec<&str> {
    let own = get_own_limits();
    let exceeded = limits.resources.iter().filter(|(name, limit)| {
        own.resources.get(*name).is_some_and(|own| own.hard.unwrap_or(u64::MAX) < limit.hard.unwrap_or(u64::MAX))
    });
    let is_nicer = own.niceness.zip(limits.niceness).is_some_and(|(own, requested)| own > requested);
    exceeded.map(|(name, _)| name.as_str()).chain(is_nicer.then_some("niceness")).collect()
}
