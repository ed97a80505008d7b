//! Tells which plan a file holds, so that a plan keeps its id and its runs when it is saved, renamed or retitled.
//!
//! Nothing is written into a plan. Each run records its plan's id, path and text, and a file is matched against those:
//!
//! ```text
//! run 1: plans/a.md "Export", steps A B
//!
//! plans/a.md "CSV export", steps A B      the same plan: its path and its steps
//! plans/b.md "Export", steps A B C        the same plan, if plans/a.md is gone; otherwise a copy
//! plans/a.md "Logging", steps X Y         another plan in the same file
//! ```

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_journal::RunId;
use cairn_plan::{MAX_PLAN_BYTES, Plan, Step};
use cairn_workspace::Stamp;

use crate::core::Core;
use crate::error::Result;
use crate::run::{Run, RunTransition, Transition};
use crate::session::Session;

/// The latest run of the plan that `file` holds with the content `plan`.
pub fn find_run_of(core: &Core, file: &Path, plan: &Plan) -> Option<Arc<Run>> {
    let mut seen_plans = HashSet::new();
    let mut runs = core.list_runs();
    runs.retain(|run| seen_plans.insert(run.state.plan_id.clone()));
    let is_at_path = |run: &&Arc<Run>| {
        run.state.path.as_deref() == Some(file)
            && (run.get_revision().plan.title == plan.title || count_shared_steps(run, plan) > 0)
    };
    let was_moved = |run: &&Arc<Run>| {
        run.state.path.as_deref().is_some_and(|path| !path.exists()) && is_moved_plan(run, file, plan)
    };
    runs.iter().find(is_at_path).or_else(|| runs.iter().find(was_moved)).cloned()
}

/// As [`Core::find_run`], and also by the path that a plan has been moved to since its last run.
pub fn find_named_run(core: &Core, name: Option<&str>, preferred: impl Fn(&Run) -> bool) -> Result<RunId> {
    core.find_run(name, &preferred).or_else(|error| {
        let file = name.map(Path::new).filter(|file| file.is_absolute());
        let find_moved = |file: &Path| find_run_of(core, file, &Plan::parse(&std::fs::read_to_string(file).ok()?));
        file.and_then(find_moved).map_or(Err(error), |run| core.find_run(Some(&run.state.plan_id), preferred))
    })
}

/// If the run's plan file is gone, looks for it beside its old path and among the drafts and saved plans.
pub fn follow_moved_plan(session: &Session) -> Result<()> {
    let run = session.get_run();
    let plans = &session.get_caller().plans;
    let Some(old_path) = run.state.path.as_deref().filter(|path| !path.exists()) else { return Ok(()) };
    let siblings = old_path.parent().and_then(|directory| directory.read_dir().ok()).into_iter().flatten().flatten();
    let candidates: BTreeSet<PathBuf> = siblings.map(|entry| entry.path()).chain(plans.list()).collect();
    let holds_plan = |file: &&PathBuf| {
        file.extension() == Some("md".as_ref())
            && file.metadata().is_ok_and(|metadata| metadata.len() <= MAX_PLAN_BYTES as u64)
            && has_changed_since_start(&run, file)
            && plans.read(file).is_some_and(|text| is_moved_plan(&run, file, &Plan::parse(&text)))
    };
    match candidates.iter().filter(holds_plan).collect::<Vec<_>>().as_slice() {
        [file] => relocate_plan(session, file),
        _ => Ok(()),
    }
}

pub fn relocate_plan(session: &Session, file: &Path) -> Result<()> {
    if session.get_state().path.as_deref() == Some(file) {
        return Ok(());
    }
    session.record(vec![Transition::Run(RunTransition::Relocate(file.to_owned()))])
}

fn is_moved_plan(run: &Run, file: &Path, plan: &Plan) -> bool {
    if !has_changed_since_start(run, file) {
        return false;
    }
    let old_plan = &run.get_revision().plan;
    let shared_count = count_shared_steps(run, plan);
    shared_count > 0 && (old_plan.title == plan.title || 2 * shared_count > old_plan.steps().count())
}

/// Renaming a file changes its metadata, which tells it from a copy that was made before the run.
fn has_changed_since_start(run: &Run, file: &Path) -> bool {
    let stamp = file.metadata().ok().and_then(|metadata| Stamp::of(&metadata));
    !stamp.zip(run.state.started.try_into().ok()).is_some_and(|(stamp, started)| stamp.is_older_than(started))
}

/// Counts the steps of `plan` that the run's plan has too, whatever their scopes and checks.
fn count_shared_steps(run: &Run, plan: &Plan) -> usize {
    let identify = |step: &Step| {
        let operations: Vec<String> = step.operations.iter().map(ToString::to_string).collect();
        (step.title.clone(), operations, step.prose.clone())
    };
    let known: HashSet<_> = run.get_revision().plan.steps().map(identify).collect();
    plan.steps().filter(|step| known.contains(&identify(step))).count()
}
