//! Shows what steps changed, or would change.

use std::path::Path;
use std::sync::Arc;

use cairn_plan::{Plan, Report};
use cairn_protocol::run::{DiffOptions, FileDiff, StepDiff};

use super::control::{find_continued_run, find_slots};
use super::plan_identity::{find_named_run, find_run_of};
use crate::core::Core;
use crate::diff;
use crate::error::{Error, Result};
use crate::exec::approval::get_progress;
use crate::view::list_step_keys;

/// A step that is asked for by number and has not run shows what it would change.
pub fn diff_steps(core: &Core, options: &DiffOptions) -> Result<Vec<StepDiff>> {
    let run =
        core.get_run(find_named_run(core, options.run.as_deref(), |run| run.has_begun() || options.step.is_some())?);
    let revision = run.get_revision();
    let history = core.journal.history(run.id);
    let keys = match &options.step {
        Some(id) => find_slots(revision, id)?.iter().map(|slot| slot.key).collect(),
        None => list_step_keys(&run, &history),
    };
    let mut report = None;
    let mut steps = Vec::new();
    for key in keys {
        let (step, title) = run.get_step_name(key);
        let own = history.applied_by(key).filter(|checkpoint| checkpoint.is_step_work());
        let mut files = diff::diff_deltas(&core.journal, &diff::combine_deltas(own), options.texts);
        let preview = files.is_empty() && !run.get_status(key).has_worked() && options.step.is_some();
        if preview {
            let snapshot = core.index.snapshot()?;
            let check = || {
                let mut progress = get_progress(&run);
                progress.done.remove(&step);
                cairn_plan::check_with(&revision.plan, &snapshot, &progress)
            };
            files = diff_simulated_step(report.get_or_insert_with(check), &step, options.texts);
        }
        if !files.is_empty() || options.step.is_some() {
            steps.push(StepDiff { step, title, preview, files });
        }
    }
    Ok(steps)
}

/// The fixed edits of a step or a phase, to the code as the steps before it will have left it. `None` if the plan has
/// no such step, or its run has changed files in it.
pub fn preview_steps(core: &Core, file: &Path, plan: &Plan, id: &str, texts: bool) -> Result<Option<Vec<StepDiff>>> {
    let Some(node) = plan.node(id) else { return Ok(None) };
    let steps = plan.steps_under(node);
    if let Some(run) = find_run_of(core, file, plan) {
        let history = core.journal.history(run.id);
        let (revision, _) = run.revise(Arc::new(plan.clone()));
        let mut checkpoints = find_slots(&revision, id)?.iter().flat_map(|slot| history.applied_by(slot.key));
        if checkpoints.any(|checkpoint| checkpoint.is_step_work()) {
            return Ok(None);
        }
    }
    let run = find_continued_run(core, file, plan);
    let mut progress = run.as_ref().map(get_progress).unwrap_or_default();
    let has_worked = |id: &str| {
        run.as_ref().is_some_and(|run| {
            run.get_revision().find_slots(id).is_some_and(|slots| run.get_status(slots[0].key).has_worked())
        })
    };
    progress.done.retain(|done| has_worked(done) || steps.iter().all(|step| step.id != *done));

    let report = cairn_plan::check_with(plan, &core.index.snapshot()?, &progress);
    let is_requested = |id: &str| steps.iter().any(|step| step.id == id);
    if let Some(error) = report
        .diagnostics
        .iter()
        .find(|diagnostic| diagnostic.is_error() && diagnostic.step.as_deref().is_some_and(is_requested))
    {
        return Err(Error::new(error.to_string(), "mend the step first; `cairn plan check` lists every problem"));
    }
    let describe = |step: &&cairn_plan::Step| StepDiff {
        step: step.id.clone(),
        title: step.title.clone(),
        preview: !progress.done.contains(&step.id),
        files: diff_simulated_step(&report, &step.id, texts),
    };
    Ok(Some(steps.iter().map(describe).collect()))
}

fn diff_simulated_step(report: &Report, id: &str, texts: bool) -> Vec<FileDiff> {
    // A change set holds its full texts once it is read, so a temporary copy is read.
    let changes = report.changes.iter().find(|(step, _)| step == id);
    changes.map(|(_, changes)| diff::diff_changes(&changes.clone(), texts)).unwrap_or_default()
}
