//! Puts a fresh plan to the user: approve, revise or reject.

use cairn_protocol::Result;
use cairn_protocol::plan::{PlanFile, RejectPlan};
use cairn_protocol::run::{Event, EventKind, Run, RunOptions};

use crate::commands::plan::render;
use crate::commands::run::follow::{follow, program};
use crate::commands::run::reporter::Reporter;
use crate::shell::{Exit, Shell};

const QUESTION: &str = "[a]pprove and run, [o]ne step at a time, [r]evise, [x] reject, or Enter to decide later:";

pub(super) enum Verdict {
    /// Approved and run, or rejected.
    Decided(Exit),
    Revise(String),
    Later,
}

pub(super) fn review(shell: &mut Shell, plan: &PlanFile) -> Result<Verdict> {
    let run = |options| Run { plan: plan.path.clone(), options, attended: true };
    // A dry run, so that a plan which is turned down leaves no run behind.
    let mut shown = None;
    shell.stream(&run(RunOptions { dry_run: true, ..RunOptions::default() }), &mut |shell, incoming| {
        if let Some(Event { kind: EventKind::PlanPreviewed { approval }, .. }) = incoming.notification()? {
            Reporter::new(program(shell)).approval(shell.out.end(), &approval);
            shown = Some(approval.hash);
        }
        Ok(())
    })?;
    loop {
        let step = match shell.ask(QUESTION).unwrap_or_default().to_lowercase().as_str() {
            "a" | "approve" | "y" | "yes" => None,
            "o" | "one" => Some(true),
            "r" | "revise" => match shell.ask("What should change?").filter(|note| !note.is_empty()) {
                Some(note) => return Ok(Verdict::Revise(note)),
                None => continue,
            },
            "x" | "reject" => {
                if plan.draft {
                    shell.show(&RejectPlan { plan: Some(plan.path.clone()) }, render::rejected)?;
                }
                return Ok(Verdict::Decided(Exit::Done));
            }
            "" | "n" | "no" => return Ok(Verdict::Later),
            _ => continue,
        };
        return follow(shell, &run(RunOptions { approve: shown, step, ..RunOptions::default() })).map(Verdict::Decided);
    }
}
