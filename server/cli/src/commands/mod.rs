//! The commands, one module for each area: their arguments and what they print.

mod adoption;
pub mod agent;
pub mod check;
pub mod daemon;
pub mod explore;
pub mod plan;
pub mod recovery;
pub mod run;
pub mod setup;

use cairn_protocol::Result;
use clap::Subcommand;

use crate::shell::{Exit, Shell};

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Explore(explore::Command),
    #[command(flatten)]
    Check(check::Command),
    #[command(flatten)]
    Plan(plan::Command),
    #[command(flatten)]
    Run(run::Command),
    #[command(flatten)]
    Recovery(recovery::Command),
    #[command(flatten)]
    Agent(agent::Command),
    #[command(flatten)]
    Daemon(daemon::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

pub fn run(command: Option<Command>, shell: &mut Shell, clients: &setup::EditorClients) -> Result<Exit> {
    match command {
        Some(Command::Explore(command)) => explore::run(command, shell),
        Some(Command::Check(command)) => check::run(command, shell),
        Some(Command::Plan(command)) => plan::run(command, shell),
        Some(Command::Run(command)) => {
            let needs_earlier_run = !matches!(command, run::Command::Run { .. } | run::Command::Gc { .. });
            let result = run::run(command, shell);
            if needs_earlier_run {
                adoption::suggest_adoption(shell);
            }
            result
        }
        Some(Command::Recovery(command)) => recovery::run(command, shell),
        Some(Command::Agent(command)) => agent::run(command, shell),
        Some(Command::Daemon(command)) => daemon::run(command, shell),
        Some(Command::Setup(command)) => setup::run(command, shell, clients),
        None => agent::session(shell),
    }
}
