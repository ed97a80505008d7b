//! The daemon's process from start to exit.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use cairn_protocol::daemon::Stopping;
use cairn_protocol::{Error, Result};
use cairn_service::IndexLoader;
use cairn_workspace::{DataDirectory, Directories, RootIdentity, Settings, Workspace};
use futures::future::join_all;
use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::{Listener, prelude::*};

use crate::{Address, Daemon, blocking, connection, platform};

/// How long the previous daemon may take to exit.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a stopping daemon waits for handlers, and then for slow readers.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// The client that started the daemon needs this long to connect.
const MIN_IDLE_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a run gets to stop. It is less than [`HANDOVER_TIMEOUT`].
const RUN_SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(20);

/// Serves the workspace at `root` and then ends the process. Calls `ready` as soon as clients can connect.
///
/// Call it before the process opens any file: it closes those that were inherited.
pub fn serve(root: &Path, directories: Directories, ready: impl FnOnce()) -> Result<Infallible> {
    platform::detach();
    cairn_workspace::process_limits::raise_soft_limits();
    let address = Address::of(root, &directories)?;
    let boot_lock = wait_for_lock(address.boot_lock()?)?;
    let Some(lock) = acquire_daemon_lock(&address)? else {
        ready();
        std::process::exit(0)
    };
    tracing_subscriber::fmt().with_writer(io::stderr).with_ansi(false).init();
    let _faults = fail::FailScenario::setup();

    let identity = RootIdentity::read(root);
    let has_root_moved = || identity.is_some_and(|identity| identity.has_left(root));
    DataDirectory::prepare(root, &directories)?;
    // The directory that the first client happened to be in must stay free to be removed or unmounted.
    let _ = std::env::set_current_dir(&directories.home);
    let index_loader = IndexLoader::start(Workspace::open(root, directories)?);

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.map_err(Error::internal)?.block_on(async {
        let listener = listen(&address).map_err(|error| {
            Error::failed(format_args!("cannot listen on {}: {error}", address.socket.display()))
                .with_hint("set CAIRN_HOME to a writable directory on a local disk")
        })?;
        drop(boot_lock);
        let daemon = Daemon::new(index_loader).await?;
        daemon.returning_editors.send_replace(take_editor_count(&lock));
        ready();
        tokio::select! {
            () = accept(&daemon, &listener, &has_root_moved) => {}
            () = daemon.stopping.cancelled() => {}
            () = platform::termination() => {}
            () = wait_until_idle(&daemon) => {}
            () = wait_until_unreachable(&daemon, &address, &has_root_moved) => {}
        }
        drop(listener);
        shut_down(&daemon, &lock).await;
        // Connections stay open to the end, which is how `cairn stop` knows that the process is gone.
        std::process::exit(0)
    })
}

/// Takes the daemon's lock, or returns `None` if another daemon has it and is listening. Call it with the boot lock,
/// so that a holder that is not listening can only be exiting.
fn acquire_daemon_lock(address: &Address) -> Result<Option<File>> {
    let file = address.daemon_lock()?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(_) if address.connect().is_ok() => Ok(None),
        Err(_) => wait_for_lock(file).map(Some),
    }
}

/// Locks `file` within [`HANDOVER_TIMEOUT`].
fn wait_for_lock(file: File) -> Result<File> {
    if file.try_lock().is_ok() {
        return Ok(file);
    }
    // The system's wait has no timeout.
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(file.lock().map(|()| file)));
    let locked = receiver.recv_timeout(HANDOVER_TIMEOUT).map_err(|_| {
        Error::failed("another daemon holds this workspace but does not answer")
            .with_hint("end the process `cairn daemon` of this workspace, and try again")
    })?;
    locked.map_err(|error| {
        Error::failed(format_args!("cannot lock the daemon's lock file: {error}"))
            .with_hint("set CAIRN_HOME to a directory on a local disk")
    })
}

/// Reads and clears the editor count that a daemon writes to the lock file when a newer binary replaces it.
fn take_editor_count(mut lock: &File) -> usize {
    let content = io::read_to_string(lock).unwrap_or_default();
    if !content.is_empty() {
        let _ = lock.set_len(0).and_then(|()| lock.rewind());
    }
    content.parse().unwrap_or(0)
}

fn listen(address: &Address) -> io::Result<Listener> {
    // The lock is ours, so a socket that is still there was left by a daemon that died.
    let _ = fs::remove_file(&address.socket);
    let listener = ListenerOptions::new().name(address.name()?).create_tokio()?;
    platform::restrict_socket(&address.socket)?;
    Ok(listener)
}

/// Completes if a client connects after the root has moved. That client means another directory, and starts a new daemon.
async fn accept(daemon: &Arc<Daemon>, listener: &Listener, has_root_moved: &dyn Fn() -> bool) {
    loop {
        match listener.accept().await {
            Ok(_) if has_root_moved() => return,
            Ok(stream) => drop(tokio::spawn(connection::serve(daemon.clone(), stream))),
            Err(error) => {
                tracing::warn!("cannot accept a client: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Completes when the daemon has been idle for `daemon.idle_seconds`.
async fn wait_until_idle(daemon: &Daemon) {
    let settings = Settings::load(daemon.workspace.directories()).unwrap_or_default();
    let idle_timeout = Duration::from_secs(settings.daemon.idle_seconds).max(MIN_IDLE_TIMEOUT);
    while let Some(remaining) = idle_timeout.checked_sub(daemon.wait_until_unused().await) {
        tokio::time::sleep(remaining).await;
    }
}

/// Completes when the socket was removed or the root has moved. No event reports the move of a directory above either.
async fn wait_until_unreachable(daemon: &Daemon, address: &Address, has_root_moved: &dyn Fn() -> bool) {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        // A run is interrupted rather than continued in another directory.
        if has_root_moved() || !daemon.is_busy() && !platform::socket_exists(&address.socket) {
            return;
        }
    }
}

async fn shut_down(daemon: &Arc<Daemon>, mut lock: &File) {
    daemon.stopping.cancel();
    if tokio::time::timeout(RUN_SHUTDOWN_TIMEOUT, daemon.service.engine.shutdown()).await.is_err() {
        tracing::warn!("the run did not stop in time; the next daemon recovers it");
    }
    let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, daemon.wait_for_work()).await;
    let index = daemon.service.index.clone();
    blocking(move || index.flush()).await;

    let clients = daemon.clients();
    let stopping = Stopping { successor: daemon.successor.get().cloned(), interrupted: daemon.is_busy() };
    if stopping.successor.is_some() {
        let _ = write!(lock, "{}", daemon.editors().len());
    }
    clients.iter().for_each(|client| client.notify(&stopping));
    let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, join_all(clients.iter().map(|client| client.wait_until_flushed())))
        .await;
}
