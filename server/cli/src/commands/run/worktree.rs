//! `run --worktree`: the same run, in another checkout with a daemon of its own.

use std::path::Path;

use cairn_engine::Checkout;
use cairn_engine::presentation::create_event;
use cairn_protocol::Result;
use cairn_protocol::plan::ShowPlan;
use cairn_protocol::run::{EventKind, Log, Pause, Run, RunStatus, StepState, Worktree};

use super::follow::{conclude, follow_to_outcome};
use crate::commands::daemon::state::stop_daemon;
use crate::output::style;
use crate::shell::{Exit, Shell};

pub fn run(shell: &mut Shell, mut request: Run, setup: Option<String>) -> Result<Exit> {
    shell.prints_events = true;
    let target = shell.target()?;
    // The plan need not be committed, so it is read from where it is.
    let mut plan = target.root.join(&request.plan);
    if !plan.is_file() {
        plan = target.root.join(shell.request(&ShowPlan { plan: Some(request.plan) })?.file.path);
    }
    let name = plan.file_stem().unwrap_or_default().to_string_lossy();
    let mut checkout = Checkout::create(&target.root, &target.directories, &name, crate::launch::environment())?;
    checkout.unseen.retain(|path| !plan.ends_with(Path::new(path)));
    if !checkout.unseen.is_empty() {
        say(shell, format!("the worktree will not see these uncommitted changes: {}", checkout.unseen.join(", ")));
    }
    if !checkout.empty_submodules.is_empty() {
        let paths = checkout.empty_submodules.join(", ");
        say(shell, format!("these submodules are not checked out here, so they are empty in the worktree: {paths}"));
    }
    request.plan = plan.to_string_lossy().into_owned();
    request.options.worktree = Some(Worktree { branch: checkout.branch.clone(), setup });

    shell.retarget(&checkout.root)?;
    let outcome = follow_to_outcome(shell, &request);
    let is_done = outcome.as_ref().is_ok_and(|outcome| outcome.status == RunStatus::Done);
    let is_untouched = match &outcome {
        Ok(outcome) => matches!(&outcome.pause, Some(Pause::Approval { approval }) if !approval.revised),
        Err(_) => shell
            .request(&Log::default())
            .is_ok_and(|log| log.runs.iter().flat_map(|run| &run.steps).all(|step| step.state == StepState::Pending)),
    };
    let (branch, root) = (checkout.branch.clone(), checkout.root.clone());
    if !is_done && !is_untouched {
        say(shell, format!("the worktree stays at {}, on the branch {branch}", root.display()));
        return Ok(conclude(shell, &outcome?));
    }

    let inner = shell.target()?;
    stop_daemon(&inner)?;
    if let Some(kept) = checkout.remove(is_done)? {
        let paths = kept.paths.join(", ");
        say(shell, format!("these files are not on the branch, and are kept in {}: {paths}", kept.directory.display()));
    }
    for directory in [inner.directories.data_of(&inner.root), inner.directories.cache_of(&inner.root)] {
        // Nothing in them is of use without the worktree, and nothing is harmed if they stay.
        let _ = std::fs::remove_dir_all(directory);
    }
    outcome?;
    if !shell.json {
        match is_done {
            true => shell
                .out
                .text("The result is on the branch ")
                .styled(style::ACCENT, branch)
                .line("; this checkout is as it was."),
            false => shell.out.line("Nothing was run. Add --yes to approve the plan."),
        };
    }
    Ok(if is_done { Exit::Done } else { Exit::Waiting })
}

fn say(shell: &mut Shell, message: String) {
    if shell.json {
        shell.out.json(&create_event(EventKind::Notice { message }, None, None));
    } else {
        shell.out.styled(style::WARNING, "note: ").line(message);
    }
}
