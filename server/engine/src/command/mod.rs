//! Runs one shell command: streamed, capped, bounded in time, and with nothing of it left running.

mod output;
mod platform;
mod sandbox;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use cairn_protocol::daemon::ProcessLimits;
use cairn_workspace::{is_provider_key_variable, is_secret_variable, process_limits};
use process_wrap::tokio::ChildWrapper;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::output::Output;
pub use self::platform::can_confine;
pub(crate) use self::platform::{MARK, descends_from_us, end_marked, is_traced};
use self::sandbox::{DENIAL_HINT, Sandbox, mentions_denial};
use crate::observation::{HEARTBEAT_INTERVAL, Listener, Observation, Trace};

/// What stops tools from waiting for a pager, an editor or a password, and `git status` from rewriting the index.
const UNATTENDED: [(&str, &str); 9] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("GIT_EDITOR", "false"),
    ("GIT_SEQUENCE_EDITOR", "false"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

/// How long a command has to clean up after SIGTERM, and its pipe to drain afterwards.
const GRACE_PERIOD: Duration = Duration::from_secs(1);
/// How long the killed processes of a traced command have to exit before all processes are searched for [`MARK`].
const EXIT_TIMEOUT: Duration = Duration::from_millis(5);

/// How a command ended.
#[derive(Clone, Debug)]
pub struct CommandResult {
    pub ok: bool,
    pub exit_code: Option<i32>,
    /// Such as "exited with status 2" or "was stopped at its time limit of 600 s".
    pub outcome: String,
    /// Its start and end, with a note where the middle was cut.
    pub output: String,
}

/// Where and how a command runs.
pub(crate) struct Shell<'a> {
    pub root: &'a Path,
    pub env: &'a BTreeMap<String, String>,
    pub limits: &'a ProcessLimits,
    pub time_limit: Duration,
    /// The directories it may write besides the root, temporary directories and tool caches. `None` lifts the confinement.
    pub writable: Option<Vec<PathBuf>>,
    /// Removes the variables that look like secrets. It is set for a command that the approved plan does not list.
    pub withhold_secrets: bool,
}

impl Shell<'_> {
    /// Runs `command` and traces it into `observation`, whose name becomes the value of [`MARK`].
    pub async fn run(
        &self,
        command: &str,
        observation: &Observation,
        cancel: &CancellationToken,
        on_output: impl FnMut(String),
    ) -> io::Result<CommandResult> {
        let writable = self.writable.as_ref().filter(|_| cfg!(target_os = "linux"));
        let sandbox = writable.map(|paths| Sandbox::prepare(self.root, self.env, paths));
        let (mut child, listener) = self.spawn(command, observation, sandbox.as_ref())?;
        let mut pipe = child.stdout().take().expect("stdout is piped");
        // On an error, dropping `child` closes its stdin, and the watchdog kills it.
        let mut trace = listener.map(|listener| observation.start_trace(listener)).transpose()?;
        let mut output = Output::new(on_output);

        let ending = {
            let mut read = std::pin::pin!(async {
                let mut chunk = vec![0; 64 * 1024];
                while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
                    output.push(&chunk[..length]);
                }
            });
            let mut supervise = std::pin::pin!(self.supervise(child.as_mut(), trace.as_mut(), observation, cancel));
            tokio::select! {
                () = &mut read => supervise.await,
                ending = &mut supervise => {
                    let _ = timeout(GRACE_PERIOD, read).await;
                    ending
                }
            }
        };

        let mut notes = match trace {
            Some(trace) => trace.finish().await,
            None => Vec::new(),
        };
        let (ok, exit_code, outcome) = match ending {
            Ok(status) => status.map(|status| (status.success(), status.code(), describe_status(status)))?,
            Err(outcome) => (false, None, outcome),
        };
        if !ok && sandbox.is_some() && can_confine() && mentions_denial(&output.get_text()) {
            notes.push(DENIAL_HINT.to_owned());
        }
        let unattainable = process_limits::list_unattainable_limits(self.limits);
        if !ok && !unattainable.is_empty() {
            notes.push(format!(
                "the command had the daemon's limits, which are tighter than yours ({}); `cairn stop` resets them",
                unattainable.join(", ")
            ));
        }
        for note in notes {
            output.push_line(&format!("cairn: {note}"));
        }
        Ok(CommandResult { ok, exit_code, outcome, output: output.finish() })
    }

    /// Waits for the command to end, and kills its remaining processes. `Err` says why it was stopped early.
    async fn supervise(
        &self,
        child: &mut dyn ChildWrapper,
        trace: Option<&mut Trace>,
        observation: &Observation,
        cancel: &CancellationToken,
    ) -> Result<io::Result<ExitStatus>, String> {
        // The watchdog kills the process group when this end is closed: see `platform::create_shell`.
        let watchdog_pipe = child.stdin().take();
        let write_heartbeats = async {
            loop {
                tokio::time::sleep(HEARTBEAT_INTERVAL).await;
                observation.write_heartbeat();
            }
        };
        let ending = tokio::select! {
            status = child.wait() => Ok(status),
            () = tokio::time::sleep(self.time_limit) => Err(format!(
                "was stopped at its time limit of {} s (the setting commands.timeout_seconds)",
                self.time_limit.as_secs()
            )),
            () = cancel.cancelled() => Err("was cancelled".to_owned()),
            never = write_heartbeats => never,
        };
        if ending.is_err() && platform::request_termination(child) {
            let _ = timeout(GRACE_PERIOD, child.wait()).await;
        }
        // An error here means that the group has ended already.
        let _ = child.start_kill();
        drop(watchdog_pipe);
        let all_exited = match trace {
            Some(trace) => timeout(EXIT_TIMEOUT, trace.wait_for_exit()).await.is_ok(),
            None => false,
        };
        if !all_exited {
            end_marked(observation.get_name());
        }
        let _ = timeout(GRACE_PERIOD, child.wait()).await;
        ending
    }

    fn spawn(
        &self,
        command: &str,
        observation: &Observation,
        sandbox: Option<&Sandbox>,
    ) -> io::Result<(Box<dyn ChildWrapper>, Option<Listener>)> {
        let is_withheld = |name: &str, value: &str| {
            is_provider_key_variable(name) || (self.withhold_secrets && is_secret_variable(name, value))
        };
        let mut shell = platform::create_shell(command, self.limits.umask)?;
        process_limits::apply_to_command(self.limits, shell.as_std_mut());
        shell
            .current_dir(self.root)
            .env_clear()
            .envs(self.env.iter().filter(|(name, value)| !is_withheld(name, value)))
            .envs(UNATTENDED)
            .env("PWD", self.root)
            .env(MARK, observation.get_name())
            .stdout(Stdio::piped());
        platform::spawn(shell, sandbox.map(|sandbox| sandbox.writable_paths.as_slice()))
    }
}

fn describe_status(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was ended by {status}"),
    }
}
