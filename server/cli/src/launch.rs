//! Reaches the daemon, starting it if need be.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use cairn_lsp::Address;
use cairn_protocol::daemon::{Build, Hello};
use cairn_protocol::wire::{Message, to_json};
use cairn_protocol::{Error, Notification, Result};
use cairn_workspace::process_limits::get_own_limits;
use interprocess::local_socket::Stream;

use crate::platform;
use crate::root::Target;

/// The line by which a new daemon says that it is listening. Any other line is its error, as JSON.
pub(crate) const READY: &str = "ready";
const START_ATTEMPTS: usize = 20;
const MAX_LOG_BYTES: u64 = 1 << 20;
/// The variables that locate cairn's directories, git and git's configuration, or that control the process itself.
/// A name that ends with `_` is a prefix.
const DAEMON_VARIABLES: &str = "CAIRN_HOME CAIRN_STEP HOME PATH TZ XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME \
    GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_CONFIG_SYSTEM GIT_EXEC_PATH DEVELOPER_DIR \
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMDATA SYSTEMROOT TEMP TMP USERPROFILE \
    DYLD_ LD_ MIMALLOC_ FAILPOINTS LLVM_PROFILE_FILE RAYON_NUM_THREADS RUST_BACKTRACE";

/// Looked up once: a bridge can run for longer than its file exists.
static BUILD: LazyLock<Build> = LazyLock::new(Build::current);

/// This process's variables, leaving out any that are not text.
pub(crate) fn environment() -> std::collections::BTreeMap<String, String> {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(text).collect()
}

/// The frame that opens every connection.
pub(crate) fn hello() -> Vec<u8> {
    let hello = Hello { build: BUILD.clone(), env: environment(), limits: get_own_limits().clone() };
    Message::notification(Hello::METHOD, to_json(&hello)).to_frame()
}

/// `None` if no daemon is running.
pub(crate) fn connect_if_running(target: &Target) -> Result<Option<Stream>> {
    Ok(Address::of(&target.root, &target.directories)?.connect().ok())
}

/// Starts `executable`, or else this binary, if no daemon is running.
pub(crate) fn connect(target: &Target, executable: Option<&Path>) -> Result<Stream> {
    if let Some(stream) = connect_if_running(target)? {
        return Ok(stream);
    }
    let address = Address::of(&target.root, &target.directories)?;
    let failed = |error: &dyn std::fmt::Display| {
        Error::failed(format_args!("cannot start the daemon: {error}"))
            .with_hint(format_args!("see its log, {}", address.log.display()))
    };
    // Of clients that arrive together, one starts the daemon and the others find it running.
    let turn = address.start_lock()?;
    turn.lock().map_err(|error| failed(&error))?;
    // Another client can stop a daemon as soon as it is ready.
    for _ in 0..START_ATTEMPTS {
        if let Ok(stream) = address.connect() {
            return Ok(stream);
        }
        match start(target, &address, executable).map_err(|error| failed(&error))?.trim() {
            READY => {}
            line => return Err(serde_json::from_str(line).unwrap_or_else(|_| failed(&"it ended at once"))),
        }
    }
    address.connect().map_err(|error| failed(&error))
}

/// The daemon serves later clients too, so it must not keep the other variables of the one that starts it.
fn is_daemon_variable(name: &str) -> bool {
    // Windows ignores the case of names.
    let name = name.to_ascii_uppercase();
    DAEMON_VARIABLES.split(' ').any(|known| name == known || (known.ends_with('_') && name.starts_with(known)))
}

/// Returns the daemon's first line.
fn start(target: &Target, address: &Address, executable: Option<&Path>) -> std::io::Result<String> {
    let log = File::options().create(true).append(true).open(&address.log)?;
    if log.metadata()?.len() > MAX_LOG_BYTES {
        File::create(&address.log)?;
    }
    let mut command = Command::new(executable.unwrap_or(BUILD.executable.as_ref()));
    command.arg("-C").arg(&target.root).arg("daemon").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_daemon_variable)));
    platform::detach(&mut command);
    let mut daemon = command.spawn()?;
    let mut line = String::new();
    BufReader::new(daemon.stdout.take().expect("it is piped")).read_line(&mut line)?;
    // A bridge can outlive the daemon, which must not linger as a zombie.
    std::thread::spawn(move || daemon.wait());
    Ok(line)
}
