//! The daemon's own commands, the bridges, and the generated references.

pub mod doctor;
mod lsp;
mod references;
pub mod state;

use std::path::PathBuf;

use cairn_protocol::Result;
use clap::Subcommand;

use crate::launch::READY;
use crate::shell::{Exit, Shell};

#[derive(Subcommand)]
pub enum Command {
    /// Build the index and wait until it is complete
    ///
    /// Every query brings the index up to date by itself, so this is never required.
    #[command(after_help = "Examples:\n  cairn index\n  cairn -C ../service index --rebuild")]
    Index {
        /// Forget the cache and read every file again
        #[arg(long)]
        rebuild: bool,
    },
    /// Show the state of the daemon, the index and the latest run
    #[command(after_help = "Examples:\n  cairn status\n  cairn --json status")]
    Status,
    /// Stop this workspace's daemon and wait until it is gone
    ///
    /// A run under way is interrupted; `cairn resume` goes on with it.
    #[command(after_help = "Example:\n  cairn stop")]
    Stop,
    /// Check the set-up, and say how to mend what is wrong
    #[command(after_help = "Example:\n  cairn doctor")]
    Doctor,
    /// Speak LSP to an editor on standard input and output
    ///
    /// The workspace is the project around the directory that the editor names, unless -C is given.
    #[command(after_help = "Example:\n  cairn setup helix    prints the configuration that runs it")]
    Lsp {
        /// Accepted because some editors always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Serve cairn's tools to another agent over MCP, on standard input and output
    ///
    /// The agent can explore, submit and check plans, and carry out flexible steps that you have approved.
    #[command(after_help = "Example:\n  cairn -C ~/src/service mcp    as the server's command in the agent's settings")]
    Mcp,
    /// Print a shell's completion script
    #[command(after_help = "Examples:
  cairn completions bash > ~/.local/share/bash-completion/completions/cairn
  cairn completions fish > ~/.config/fish/completions/cairn.fish")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Print the manual page, or write one for each command
    #[command(after_help = "Examples:\n  cairn man | man -l -\n  cairn man ~/.local/share/man/man1")]
    Man {
        /// The directory to write the pages to
        directory: Option<PathBuf>,
    },
    /// Print the JSON Schema of the config file
    #[command(after_help = "Example:\n  cairn schema > ~/.config/cairn/config.schema.json")]
    Schema,
    /// Serve the workspace; clients start this by themselves
    #[command(hide = true)]
    Daemon,
}

pub fn run(command: Command, shell: &mut Shell) -> Result<Exit> {
    match command {
        Command::Index { rebuild } => state::index(shell, rebuild),
        Command::Status => state::status(shell),
        Command::Stop => state::stop(shell),
        Command::Lsp { .. } => lsp::run(shell),
        Command::Mcp => crate::mcp::serve(shell.target()?),
        Command::Doctor => doctor::run(shell),
        Command::Completions { shell: kind } => references::completions(shell, kind),
        Command::Man { directory } => references::man(shell, directory.as_deref()),
        Command::Schema => references::schema(shell),
        Command::Daemon => serve(shell),
    }
}

fn serve(shell: &mut Shell) -> Result<Exit> {
    let Err(error) = shell.target().and_then(|target| {
        cairn_lsp::serve(&target.root, target.directories, || {
            shell.out.line(READY).flush();
        })
    });
    shell.out.json(&error);
    Err(error)
}
