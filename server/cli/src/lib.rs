//! The command line, and the MCP and ACP bridges.

mod client;
mod commands;
mod launch;
mod mcp;
mod output;
mod platform;
mod progress;
mod root;
mod shell;

use std::path::PathBuf;
use std::process::ExitCode;

use cairn_protocol::Error;
use clap::{CommandFactory, Parser};

use crate::commands::Command;
pub use crate::commands::setup::EditorClients;
use crate::shell::Shell;

const EXAMPLES: &str = "\
Examples:
  cairn callers ReportService::export      who calls it
  cairn explore \"how is a report built\"    a cited brief
  cairn check                              what the uncommitted changes broke
  cairn plan new \"export by department\"    draft a plan
  cairn run plans/export.md                check it, ask, and carry it out
  cairn revert --all                       take it back

Exit status: 0 done, 1 failed or found errors, 2 wrong usage, 3 waiting for you.";

/// Explore code, plan a change across many files, carry it out step by step, and take any step back
#[derive(Parser)]
#[command(name = "cairn", version, after_help = EXAMPLES, max_term_width = 110)]
struct Arguments {
    /// Use DIR as the workspace root [default: the repository or project around the current directory]
    #[arg(short = 'C', value_name = "DIR", global = true, value_hint = clap::ValueHint::DirPath, display_order = 900)]
    root: Option<PathBuf>,
    /// Print JSON, and never prompt
    #[arg(long, global = true, display_order = 901)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

/// Every command and option.
pub fn command_tree() -> clap::Command {
    Arguments::command()
}

pub fn main(clients: &EditorClients) -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
            let text = error.render().to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            Shell::new(None, true).print_json_error(&Error::usage(cause).with_hint("see `cairn --help`"));
        }
        error.exit()
    });
    let mut shell = Shell::new(arguments.root, arguments.json);
    let outcome = commands::run(arguments.command, &mut shell, clients);
    ExitCode::from(shell.finish(outcome) as u8)
}
