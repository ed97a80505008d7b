//! What differs between operating systems, for the daemon's socket and process.

use std::io;
use std::path::{Path, PathBuf};

use cairn_workspace::{Directories, Error};
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::StreamCommon;

pub(crate) use imp::*;

pub(crate) fn peer_pid(stream: &Stream) -> Option<u32> {
    stream.peer_creds().ok()?.pid().map(|pid| pid as _)
}

#[cfg(unix)]
mod imp {
    use std::os::unix::fs::MetadataExt;

    use tokio::signal::unix::{SignalKind, signal};

    use super::*;

    /// A socket's path holds at most 103 bytes on macOS, and 107 on Linux.
    const MAX_SOCKET_PATH: usize = 103;

    /// `preferred_path`, or a short substitute under `/tmp`. Not `$TMPDIR`: clients with different environments must agree.
    pub fn socket_path(preferred_path: &Path) -> Result<PathBuf, Error> {
        if preferred_path.as_os_str().len() <= MAX_SOCKET_PATH {
            return Ok(preferred_path.to_owned());
        }
        let user = rustix::process::geteuid().as_raw();
        let directory = PathBuf::from(format!("/tmp/cairn-{user}"));
        if directory.symlink_metadata().is_err() {
            Directories::create_private(&directory)?;
        }
        // Anyone may have made it first, and clients send their environment to whoever listens there.
        let found = directory.symlink_metadata().map_err(Error::io("inspect", &directory))?;
        if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
            let cause = io::Error::other("it is not a directory of yours alone; remove it, or shorten CAIRN_HOME");
            return Err(Error::io("use", &directory)(cause));
        }
        Ok(directory.join(format!("{}.sock", Directories::key(preferred_path))))
    }

    pub fn restrict_socket(socket: &Path) -> io::Result<()> {
        cairn_workspace::platform::set_mode(socket, 0o600)
    }

    /// Whether clients can still reach the daemon by this path.
    pub fn socket_exists(socket: &Path) -> bool {
        socket.exists()
    }

    /// Leaves the terminal's session, so that Ctrl-C or a closed window ends the client alone. Also closes
    /// the files inherited from the client's caller, who may be waiting for a pipe to end or a lock to be freed.
    pub fn detach() {
        let _ = rustix::process::setsid();
        let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
        let open: Vec<i32> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        // The listing had a descriptor of its own, which is closed by now.
        for inherited in open.into_iter().filter(|fd| *fd > 2 && Path::new(&format!("/dev/fd/{fd}")).exists()) {
            // SAFETY: the process has one thread and has opened nothing, so no Rust value owns the descriptor.
            #[expect(unsafe_code)]
            unsafe {
                rustix::io::close(inherited)
            }
        }
    }

    /// Completes when the system asks the process to end.
    pub async fn termination() {
        match (signal(SignalKind::terminate()), signal(SignalKind::interrupt())) {
            (Ok(mut terminate), Ok(mut interrupt)) => tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            },
            _ => std::future::pending().await,
        }
    }
}

#[cfg(windows)]
mod imp {
    use super::*;

    pub fn socket_path(preferred_path: &Path) -> Result<PathBuf, Error> {
        Ok(format!(r"\\.\pipe\cairn-{}", Directories::key(preferred_path)).into())
    }

    /// By default only its owner and administrators may write to a named pipe.
    pub fn restrict_socket(_socket: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn socket_exists(_socket: &Path) -> bool {
        true
    }

    /// The client has already asked for that when it created the process.
    pub fn detach() {}

    pub async fn termination() {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
