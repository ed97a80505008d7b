//! Evidence that a write is complete. The kernel reports when a system call starts, but not when it returns.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use super::seccomp::Call;

/// `libc` does not define it for glibc.
const F_SETSIG: i32 = 10;

/// Metadata that every write changes. Unlike a `Stamp`, it is available for a file that changed a moment ago.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fingerprint {
    pub size: u64,
    inode: u64,
    mode: u32,
    change_time: (i64, i64),
}

/// While it is held, a process that opens the file for writing waits.
pub(super) struct ReadLease(File);

impl Fingerprint {
    /// Returns `None` if `path` is neither a file nor a symlink.
    pub fn read(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file() || metadata.is_symlink())?;
        let change_time = (metadata.ctime(), metadata.ctime_nsec());
        Some(Self { size: metadata.len(), inode: metadata.ino(), mode: metadata.mode(), change_time })
    }

    pub fn is_file(&self) -> bool {
        self.mode & libc::S_IFMT == libc::S_IFREG
    }
}

impl ReadLease {
    /// Fails if any process has `path` open or mapped for writing, or if its file system has no leases.
    pub fn acquire(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path)?;
        // A writer's arrival is signalled. The default, SIGIO, would terminate the daemon; SIGURG is ignored.
        call_fcntl(&file, F_SETSIG, libc::SIGURG)?;
        call_fcntl(&file, libc::F_SETLEASE, libc::F_RDLCK)?;
        Ok(Self(file))
    }
}

impl Drop for ReadLease {
    fn drop(&mut self) {
        // Closing is not sufficient while a concurrent fork has a duplicate of the descriptor.
        let _ = call_fcntl(&self.0, libc::F_SETLEASE, libc::F_UNLCK);
    }
}

/// Returns `true` if the thread of `call` has exited or is blocked elsewhere. A running thread gives no evidence.
pub(super) fn has_returned(call: &Call) -> bool {
    match fs::read_to_string(format!("/proc/{}/syscall", call.thread_id)) {
        Ok(status) => {
            let [first, second, ..] = call.arguments;
            !status.starts_with("running") && !status.starts_with(&format!("{} {first:#x} {second:#x} ", call.number))
        }
        Err(_) => !Path::new(&format!("/proc/{}", call.thread_id)).exists(),
    }
}

#[expect(unsafe_code, reason = "rustix has no bindings for leases")]
fn call_fcntl(file: &File, command: i32, argument: i32) -> io::Result<()> {
    // SAFETY: the commands used here take an integer and access no memory.
    if unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
