//! Work that needs a language model.

mod acp;
mod conversation;
mod exchange;
mod review;

use cairn_protocol::agent::{Converse, Mode, TestModel};
use cairn_protocol::{Error, Result};
use clap::Subcommand;

pub use self::conversation::session;
use self::exchange::{Manner, exchange};
use super::daemon::doctor::Check;
use crate::shell::{Exit, Shell};

#[derive(Subcommand)]
pub enum Command {
    /// Ask a language model about the code; nothing is changed
    #[command(after_help = "Examples:\n  cairn ask \"where is the report exported?\"")]
    Ask {
        /// In any words
        #[arg(required = true)]
        question: Vec<String>,
    },
    /// Have a language model answer, make a small edit or draft a plan, whichever fits
    #[command(
        after_help = "Examples:\n  cairn do \"raise MAX_ROWS to 50000\"\n  cairn do --plan \"export the report by department\""
    )]
    Do {
        /// In any words
        #[arg(required = true)]
        task: Vec<String>,
        /// Draft a plan, however small the task
        #[arg(long, conflicts_with = "no_plan")]
        plan: bool,
        /// Edit directly, however large the task; what cannot be undone is still planned
        #[arg(long)]
        no_plan: bool,
        /// Accept the edit or approve the plan without asking; gates still pause
        #[arg(long, short)]
        yes: bool,
    },
    /// Serve an editor's agent panel over the Agent Client Protocol
    #[command(after_help = "Examples:\n  cairn acp")]
    Acp,
}

pub fn run(command: Command, shell: &mut Shell) -> Result<Exit> {
    match command {
        Command::Ask { question } => once(shell, request(question, Mode::Ask), Manner::Show),
        Command::Do { task, plan, no_plan, yes } => {
            let mode = if plan {
                Mode::Plan
            } else if no_plan {
                Mode::NoPlan
            } else {
                Mode::Auto
            };
            once(shell, Converse { yes, needs_model: true, ..request(task, mode) }, Manner::Act)
        }
        Command::Acp => acp::serve(shell),
    }
}

/// `cairn plan new`.
pub fn new_plan(shell: &mut Shell, task: Vec<String>) -> Result<Exit> {
    once(shell, request(task, Mode::Plan), Manner::Show)
}

/// `cairn plan revise`.
pub fn revise_plan(shell: &mut Shell, plan: &str, note: Vec<String>) -> Result<Exit> {
    once(shell, Converse { plan: Some(shell.path_argument(plan)), ..request(note, Mode::Plan) }, Manner::Show)
}

/// The model's line in `cairn doctor`.
pub fn check_model(shell: &mut Shell) -> Check {
    let warning = |problem: String, hint| Check::warning("model", Error::failed(problem).with_hint(hint));
    match shell.request(&TestModel {}).map(|test| (test.model, test.calls_tools)) {
        Ok((None, _)) => warning(
            "none is set up; only `ask`, `do`, drafting and flexible steps need one".into(),
            "set CAIRN_MODEL, and CAIRN_PROVIDER with its key or CAIRN_BASE_URL",
        ),
        Ok((Some(model), false)) => warning(
            format!("{model} answers, but did not call a tool when asked to"),
            "choose a model that can call tools",
        ),
        tested => Check::of("model", tested.map(|(model, _)| model.unwrap_or_default())),
    }
}

fn request(words: Vec<String>, mode: Mode) -> Converse {
    Converse { text: words.join(" "), mode, ..Converse::default() }
}

fn once(shell: &mut Shell, request: Converse, manner: Manner) -> Result<Exit> {
    Ok(exchange(shell, request, manner)?.exit)
}
