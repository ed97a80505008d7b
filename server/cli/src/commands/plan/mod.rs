//! Drafting and checking plans.

pub mod render;

use cairn_plan::Diagnostic;
use cairn_protocol::Result;
use cairn_protocol::plan::{CheckPlan, ComparePlans, ListPlans, RejectPlan, SavePlan, ShowPlan};
use clap::Subcommand;

use crate::shell::{Exit, Shell};

#[derive(Subcommand)]
pub enum Command {
    /// Draft, check and keep plans
    #[command(
        subcommand,
        after_help = "Examples:\n  cairn plan new \"add CSV export\"\n  cairn plan check plans/csv-export.md"
    )]
    Plan(PlanCommand),
}

#[derive(Subcommand)]
pub enum PlanCommand {
    /// Draft a plan for a task; with no model, an outline from the index
    #[command(after_help = "Examples:\n  cairn plan new \"export the report by department\"")]
    New {
        /// What should change, in any words
        #[arg(required = true)]
        task: Vec<String>,
    },
    /// Have a language model change a plan, and show what changed
    #[command(after_help = "Examples:\n  cairn plan revise csv-export \"leave the tests as they are\"")]
    Revise {
        /// A path, or a name from `plan list`
        plan: String,
        /// What should change in it
        #[arg(required = true)]
        note: Vec<String>,
    },
    /// Check a plan against the code as each step will find it
    #[command(after_help = "Examples:\n  cairn plan check plans/csv-export.md\n  cairn --json plan check csv-export")]
    Check {
        /// A path, or a name from `plan list` [default: the latest]
        plan: Option<String>,
    },
    /// Draw a plan's goal tree, with its progress
    #[command(after_help = "Examples:\n  cairn plan show\n  cairn plan show csv-export --text")]
    Show {
        /// A path, or a name from `plan list` [default: the latest]
        plan: Option<String>,
        /// Print the plan's Markdown instead
        #[arg(long)]
        text: bool,
    },
    /// Compare two revisions of a plan, step by step
    #[command(after_help = "Examples:\n  cairn plan compare plans/csv-export.md csv-export-2")]
    Compare {
        /// The earlier revision
        old: String,
        /// The later revision
        new: String,
    },
    /// List the drafts and the saved plans
    #[command(after_help = "Examples:\n  cairn plan list")]
    List,
    /// Move a draft to the workspace's plans directory
    #[command(after_help = "Examples:\n  cairn plan save\n  cairn plan save csv-export")]
    Save {
        /// A path, or a name from `plan list` [default: the latest draft]
        plan: Option<String>,
    },
    /// Take a draft off the list
    #[command(after_help = "Examples:\n  cairn plan reject\n  cairn plan reject csv-export")]
    Reject {
        /// A path, or a name from `plan list` [default: the latest draft]
        plan: Option<String>,
    },
}

pub fn run(Command::Plan(command): Command, shell: &mut Shell) -> Result<Exit> {
    let named = |shell: &Shell, plan: Option<String>| plan.map(|plan| shell.path_argument(&plan));
    match command {
        PlanCommand::New { task } => super::agent::new_plan(shell, task),
        PlanCommand::Revise { plan, note } => super::agent::revise_plan(shell, &plan, note),
        PlanCommand::Check { plan } => check(shell, &CheckPlan { plan: named(shell, plan) }),
        PlanCommand::Show { plan, text } => {
            shell.show(&ShowPlan { plan: named(shell, plan) }, if text { render::text } else { render::tree })
        }
        PlanCommand::Compare { old, new } => {
            let request = ComparePlans { old: shell.path_argument(&old), new: shell.path_argument(&new) };
            shell.show(&request, |out, comparison| render::revisions(out, &comparison.steps))
        }
        PlanCommand::List => shell.show(&ListPlans {}, render::list),
        PlanCommand::Save { plan } => shell.show(&SavePlan { plan: named(shell, plan) }, render::saved),
        PlanCommand::Reject { plan } => shell.show(&RejectPlan { plan: named(shell, plan) }, render::rejected),
    }
}

fn check(shell: &mut Shell, request: &CheckPlan) -> Result<Exit> {
    let checked = shell.request(request)?;
    let exit = if checked.diagnostics.iter().any(Diagnostic::is_error) { Exit::Failed } else { Exit::Done };
    if shell.json {
        shell.out.json(&checked);
    } else {
        render::checked(&mut shell.out, checked);
    }
    Ok(exit)
}
