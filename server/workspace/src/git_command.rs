//! The one way in which cairn starts git: without hooks, a file system monitor, or optional writes to the index.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

/// git sets these for a hook, and they would select that hook's repository instead of the one in the directory.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];
const SETTINGS: [&str; 3] = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "core.quotePath=false"];

/// For reading a repository that the user has only opened. A partial clone does not fetch missing objects, because
/// that would run whatever program its remote names.
pub fn create_offline(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.env("GIT_ALLOW_PROTOCOL", "none");
    configure_command(command, directory)
}

/// For an operation that a client requested. It gets `env` as its whole environment, and may fetch.
pub fn create_for_client(directory: &Path, env: &BTreeMap<String, String>) -> Command {
    let mut command = Command::new("git");
    command.env_clear().envs(env.iter().filter(|(name, _)| !crate::is_provider_key_variable(name)));
    configure_command(command, directory)
}

/// Keeps `command` from piping a file through a filter that the repository in `directory` configures.
pub fn disable_filters(command: &mut Command, directory: &Path) {
    let mut list_filters = create_offline(directory);
    list_filters.args(["config", "-z", "--name-only", "--get-regexp", r"^filter\."]);
    let keys = read_output(list_filters).unwrap_or_default();
    command.env("GIT_CONFIG_COUNT", keys.split_terminator('\0').count().to_string());
    for (index, key) in keys.split_terminator('\0').enumerate() {
        command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), "");
    }
}

/// Returns git's standard output, or a one-line reason if git cannot be started or fails.
pub fn read_output(mut command: Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("cannot start git: {error}"))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let reason = stderr.lines().next().map(|line| line.trim_start_matches("fatal: ").to_owned());
        return Err(reason.unwrap_or_else(|| format!("git ended with {}", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn configure_command(mut command: Command, directory: &Path) -> Command {
    command.arg("-C").arg(directory).arg("--no-optional-locks").stdin(Stdio::null());
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}
