//! Reading from git, without writing to the repository or running any program that its own configuration names.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

fn command(root: &Path, arguments: &[&str]) -> Command {
    let mut command = cairn_workspace::git_command::create_offline(root);
    command.args(arguments);
    command
}

/// What git prints, or else why it failed.
pub(crate) fn output(root: &Path, arguments: &[&str]) -> Result<String, String> {
    output_of(command(root, arguments))
}

/// `git status` of everything below `root`, as entries that end with a NUL.
pub(crate) fn status(root: &Path) -> Result<String, String> {
    let options = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules", "."];
    let mut status = command(root, &options);
    // To compare a file, git would pipe it through its filter.
    let filters = output(root, &["config", "-z", "--name-only", "--get-regexp", r"^filter\."]).unwrap_or_default();
    let keys: Vec<&str> = filters.split_terminator('\0').collect();
    status.env("GIT_CONFIG_COUNT", keys.len().to_string());
    for (at, key) in keys.iter().enumerate() {
        status.env(format!("GIT_CONFIG_KEY_{at}"), key).env(format!("GIT_CONFIG_VALUE_{at}"), "");
    }
    output_of(status)
}

fn output_of(mut command: Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("git does not start ({error})"))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(crate::source::excerpt(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default()))
    }
}

/// The first `limit` bytes that git prints.
pub(crate) fn head_of_output(root: &Path, arguments: &[&str], limit: u64) -> Option<String> {
    let mut child = command(root, arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut bytes = Vec::new();
    // Dropping the pipe ends a git that has more to say.
    let read = child.stdout.take()?.take(limit).read_to_end(&mut bytes);
    child.wait().and(read).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
