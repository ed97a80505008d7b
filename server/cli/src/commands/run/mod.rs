//! Running plans and taking steps back.

pub mod follow;
pub mod render;
pub mod reporter;
mod worktree;

use cairn_engine::presentation::{Restoration, classify_restored};
use cairn_protocol::run::{
    AddScope, Cancel, DiffOptions, Gc, Log, Redo, Restored, Resume, Retry, RevertOptions, Run, RunOptions, Skip,
};
use cairn_protocol::{Request, Result};
use clap::{Args, Subcommand};

use self::follow::{follow, program};
use crate::shell::{Exit, Shell};

#[derive(Subcommand)]
pub enum Command {
    /// Check a plan, ask for approval, and carry it out
    ///
    /// Running a plan again after it stopped goes on where it was, and only steps that were edited need approval again.
    #[command(after_help = "Examples:
  cairn run plans/export.md                    show it and ask
  cairn run plans/export.md --dry-run          show the diff of every fixed step
  cairn run plans/export.md --yes --step       one step at a time
  cairn run plans/export.md --yes --worktree   leave a branch, and this checkout as it is")]
    Run {
        /// A plan's path, or a draft's name
        #[arg(value_hint = clap::ValueHint::FilePath)]
        plan: String,
        #[command(flatten)]
        args: RunArgs,
        /// Run just this step or phase
        #[arg(long, value_name = "STEP")]
        only: Option<String>,
        /// Show what the plan would do, and write nothing
        #[arg(long, conflicts_with = "worktree")]
        dry_run: bool,
        /// Run in a new git worktree, and leave the result on a new branch
        #[arg(long)]
        worktree: bool,
        /// Prepare the worktree with this command, in place of the plan's `setup:`
        #[arg(long, value_name = "COMMAND", requires = "worktree")]
        setup: Option<String>,
    },
    /// Go on from a gate, a fix by hand or an interruption
    #[command(after_help = "Examples:
  cairn resume                   pass the gate, or run the failed check again
  cairn resume --yes             also approve edited steps, or run an interrupted command again
  cairn resume --save            first save the editor buffers that the run waits for
  cairn resume --accept-errors   finish although the run has left new errors")]
    Resume {
        #[command(flatten)]
        args: RunArgs,
        /// Stop going one step at a time
        #[arg(long, conflicts_with = "step")]
        all: bool,
        /// First save the editor buffers that the run waits for, including what you typed in them
        #[arg(long)]
        save: bool,
        /// Accept the new errors that the run is paused at, and finish it
        #[arg(long)]
        accept_errors: bool,
    },
    /// Revert the step that the run stopped in, and run it again
    #[command(after_help = "Examples:\n  cairn retry\n  cairn retry \"keep the old function as a wrapper\"")]
    Retry {
        /// A correction for the model
        note: Option<String>,
        /// Retry this step instead
        #[arg(long, value_name = "STEP")]
        step: Option<String>,
        /// Approve the plan's edited steps
        #[arg(long, short)]
        yes: bool,
    },
    /// Leave out the step that the run stopped at, and go on
    ///
    /// What the step has changed is taken back, and the steps that come `after:` it are left out too.
    #[command(after_help = "Example:\n  cairn skip")]
    Skip,
    /// Stop the run and its commands; what it has done stays
    #[command(after_help = "Example:\n  cairn cancel")]
    Cancel,
    /// Change what a step of the latest run may touch
    #[command(subcommand, after_help = "Example:\n  cairn scope add 1.2 src/report/csv.rs")]
    Scope(Scope),
    /// Show a run's steps and their checkpoints
    #[command(after_help = "Examples:\n  cairn log\n  cairn log --all")]
    Log {
        #[command(flatten)]
        which: Which,
        /// List every run that is kept
        #[arg(long, conflicts_with = "run")]
        all: bool,
    },
    /// Show what a run or a step changed, or what a step will change
    #[command(after_help = "Examples:\n  cairn diff\n  cairn diff 1.2")]
    Diff {
        /// A step or a phase [default: all]
        step: Option<String>,
        #[command(flatten)]
        which: Which,
    },
    /// Take a step back, keeping what changed since
    #[command(after_help = "Examples:
  cairn revert                         the last step
  cairn revert 2 --cascade             step 2 and the steps that depend on it
  cairn revert --all --run plans/a.md  every step of an earlier plan")]
    Revert {
        /// A step or a phase [default: the step that ran last]
        step: Option<String>,
        /// Take back every step
        #[arg(long, conflicts_with = "step")]
        all: bool,
        /// Also take back the steps that depend on it
        #[arg(long)]
        cascade: bool,
        /// Also take back changes outside its scope that were seen while its commands ran
        #[arg(long)]
        strays: bool,
        #[command(flatten)]
        which: Which,
    },
    /// Take the latest revert back
    #[command(after_help = "Example:\n  cairn redo")]
    Redo,
    /// Measure the checkpoint store, and drop old runs from it
    ///
    /// The oldest runs and backups are dropped until the store fits, except a latest run that can be resumed. The caches
    /// of workspaces that no longer exist are deleted too, and their data after 30 days.
    #[command(after_help = "Examples:\n  cairn gc\n  cairn gc --keep 10")]
    Gc {
        /// Keep at most this many finished runs
        #[arg(long, value_name = "N")]
        keep: Option<usize>,
        /// The size to fit in [default: the setting checkpoints.max_bytes]
        #[arg(long, value_name = "BYTES")]
        max_bytes: Option<u64>,
    },
}

#[derive(Subcommand)]
pub enum Scope {
    /// Let a step change one more path, without redoing its work
    #[command(after_help = "Example:\n  cairn scope add 1.2 src/report/csv.rs")]
    Add {
        /// A step or a phase
        step: String,
        /// A path or a pattern, relative to the root
        path: String,
        /// Typing the command is the approval, so this changes nothing
        #[arg(long, short, hide = true)]
        yes: bool,
    },
}

#[derive(Args)]
pub struct RunArgs {
    /// Approve the plan; gates still pause
    #[arg(long, short)]
    yes: bool,
    /// Pause before each further step, and show its diff
    #[arg(long)]
    step: bool,
    /// Pass every gate
    #[arg(long)]
    pass_gates: bool,
    /// Pass the gate of this step or phase; may be given several times
    #[arg(long, value_name = "STEP")]
    pass_gate: Vec<String>,
    /// Leave flexible steps to you, or to an agent over MCP
    #[arg(long)]
    by_hand: bool,
}

#[derive(Args)]
pub struct Which {
    /// A run's number, or a plan for its latest run [default: the latest run]
    #[arg(long, visible_alias = "plan")]
    run: Option<String>,
}

impl RunArgs {
    fn into_options(self) -> RunOptions {
        let Self { yes, step, pass_gates, pass_gate, by_hand } = self;
        RunOptions { yes, step: step.then_some(true), pass_gates, pass_gate, by_hand, ..RunOptions::default() }
    }
}

impl Which {
    fn name(self, shell: &Shell) -> Option<String> {
        self.run.map(|run| shell.path_argument(&run))
    }
}

pub fn run(command: Command, shell: &mut Shell) -> Result<Exit> {
    let (attended, cairn) = (shell.is_interactive(), program(shell));
    match command {
        Command::Run { plan, args, only, dry_run, worktree, setup } => {
            let options = RunOptions { only, dry_run, ..args.into_options() };
            let request = Run { plan: shell.path_argument(&plan), options, attended };
            if worktree { worktree::run(shell, request, setup) } else { follow(shell, &request) }
        }
        Command::Resume { args, all, save, accept_errors } => {
            let options = RunOptions { save, accept_errors, ..args.into_options() };
            follow(
                shell,
                &Resume { options: RunOptions { step: options.step.or(all.then_some(false)), ..options }, attended },
            )
        }
        Command::Retry { note, step, yes } => follow(shell, &Retry { step, note, yes, attended }),
        Command::Skip => follow(shell, &Skip { attended }),
        Command::Cancel => shell.show(&Cancel {}, |out, outcome| render::cancelled(out, &outcome, &cairn)),
        Command::Scope(Scope::Add { step, path, .. }) => {
            shell.show(&AddScope { step, path }, |out, added| render::scope_added(out, &added, &cairn))
        }
        Command::Log { which, all } => shell.show(&Log { run: which.name(shell), all }, render::log),
        Command::Diff { step, which } => {
            shell.show(&DiffOptions { run: which.name(shell), step, texts: false }, render::diffs)
        }
        Command::Revert { step, all, cascade, strays, which } => {
            let options = RevertOptions { run: which.name(shell), step, all, cascade, strays };
            restore(shell, &options, Restoration::Revert)
        }
        Command::Redo => restore(shell, &Redo {}, Restoration::Redo),
        Command::Gc { keep, max_bytes } => shell.show(&Gc { max_bytes, keep }, render::collected),
    }
}

/// Sends a revert or a redo, and prints its result.
fn restore<R: Request<Response = Restored>>(shell: &mut Shell, request: &R, restoration: Restoration) -> Result<Exit> {
    let restored = shell.request(request)?;
    let cairn = program(shell);
    if shell.json {
        shell.out.json(&restored);
    } else {
        render::print_restored(&mut shell.out, &restored, restoration, &cairn);
    }
    Ok(classify_restored(&restored).into())
}
