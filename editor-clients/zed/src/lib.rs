//! Tells Zed how to start `cairn lsp`. Zed itself applies an `lsp.cairn.binary` setting first.

use zed_extension_api::{self as zed, Command, LanguageServerId, Worktree};

struct Cairn;

impl zed::Extension for Cairn {
    fn new() -> Self {
        Self
    }

    fn language_server_command(&mut self, _: &LanguageServerId, worktree: &Worktree) -> zed::Result<Command> {
        let command = worktree
            .which("cairn")
            .ok_or("cairn is not on PATH. Install it, or add the settings that `cairn setup zed` prints.")?;
        // Runs use this environment: the model's key, and the PATH of the project's own tools.
        Ok(Command { command, args: vec!["lsp".into()], env: worktree.shell_env() })
    }
}

zed::register_extension!(Cairn);
