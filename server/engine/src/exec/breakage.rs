//! Finds what a step or a whole run has newly broken, by comparing the code with its `baseline`.
//!
//! What a step broke is only reported, since a later step may fix it. What the run broke keeps it from being done.
//!
//! The user's edits divide a run's checkpoints into segments, and a later segment can break what the user wrote:
//!
//! ```text
//! step 1 creates c.ts | the user imports c.ts | step 2 removes c.ts
//! ```
//!
//! The import is broken without both steps too, so only the baseline of step 2 alone shows that the error is new. Each
//! segment is therefore compared with the next, at a cost that is linear in the run's changes. Only the baseline of a
//! segment that introduces an error is also compared with the present code, to see whether the error is still there.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use cairn_diagnostics::{Diagnostic, DiagnosticSite, Report, compare_snapshots};
use cairn_index::Snapshot;
use cairn_journal::{Cause, Checkpoint, History};
use cairn_protocol::run::{EventKind, Pause};

use super::baseline::{Baseline, BaselineBuilder};
use super::execution::StepExecution;
use super::user_moves::UserMoves;
use crate::core::Core;
use crate::error::{Error, Result};
use crate::run::{FileObservations, Run, Transition, list_errors};
use crate::session::Session;

pub fn report_step_breakage(execution: &StepExecution) -> Result<()> {
    let session = &execution.session;
    // The end of the run follows at once, and reports the same.
    let is_last = execution.revision.slots.last().is_some_and(|slot| slot.key == execution.key);
    if is_last && !session.get_run().needs_recheck(execution.get_slot()) {
        return Ok(());
    }
    let checkpoints = list_run_writes(&session.get_run(), session.get_history().applied_by(execution.key));
    if !checkpoints.is_empty() {
        let current = session.core.index.snapshot()?;
        let mut builder = BaselineBuilder::new(&session.core, &current, UserMoves::default());
        let Report { diagnostics, .. } = find_breakage(builder.undo_checkpoints(&checkpoints), &current);
        record_error_lines(session, &diagnostics)?;
        if !diagnostics.is_empty() {
            execution.emit(EventKind::NewDiagnostics { diagnostics, unchecked: Vec::new() });
        }
    }
    Ok(())
}

/// Reports what the run has left broken on disk. Returns a pause if that includes errors which are not accepted.
pub fn report_run_breakage(session: &Session) -> Result<Option<Pause>> {
    let checkpoints = list_run_writes(&session.get_run(), session.get_history().applied());
    if checkpoints.is_empty() {
        return Ok(None);
    }
    let Report { mut diagnostics, unchecked, .. } = find_run_breakage(session, &checkpoints)?;
    record_error_lines(session, &diagnostics)?;
    session.get_run().accepted_errors.remove_from(&mut diagnostics);

    let errors: Vec<_> = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).cloned().collect();
    if !diagnostics.is_empty() || !unchecked.is_empty() {
        session.emit(None, EventKind::NewDiagnostics { diagnostics, unchecked });
    }
    Ok((!errors.is_empty()).then_some(Pause::NewErrors { diagnostics: errors }))
}

/// Records that the user accepts the errors of the run's pause, and no others.
pub fn accept_errors(session: &Session) -> Result<()> {
    let Some(Pause::NewErrors { diagnostics }) = session.get_state().get_pause().cloned() else {
        return Err(Error::new(
            "the run is not paused at new errors, so there are none to accept",
            "use `cairn resume`",
        ));
    };
    let origin = session.get_caller().origin.clone();
    session.record(vec![Transition::AcceptErrors { errors: list_errors(&diagnostics), origin }])
}

/// Returns the code as it is on disk. A fix that is only in a buffer is no part of a run's result.
pub fn create_disk_snapshot(core: &Core) -> Result<Snapshot> {
    let snapshot = core.index.snapshot()?;
    let dirty_paths = core.workspace.dirty_paths().into_iter().filter(|path| snapshot.id_of(path).is_some());
    let disk_texts = dirty_paths.filter_map(|path| core.workspace.read_disk_text(&path).ok().map(|text| (path, text)));
    Ok(snapshot.fork(disk_texts))
}

fn find_run_breakage(session: &Session, checkpoints: &[Arc<Checkpoint>]) -> Result<Report> {
    let core = &session.core;
    let current = create_disk_snapshot(core)?;
    let run = session.get_run();
    let moves = UserMoves::detect(core, &current, checkpoints, &run.observations.error_lines);
    let starts = list_segment_starts(&run, &session.get_history());
    let segments: Vec<_> =
        checkpoints.chunk_by(|left, right| starts.range(left.number + 1..=right.number).next().is_none()).collect();

    let mut builder = BaselineBuilder::new(core, &current, moves);
    let mut later_snapshot = current.clone();
    let mut segment_diagnostics = Vec::new();
    for segment in segments[1..].iter().rev() {
        let baseline = builder.undo_checkpoints(segment);
        let report = find_breakage(baseline, &later_snapshot);
        if report.has_errors() {
            let report = if later_snapshot.is_same(&current) { report } else { find_breakage(baseline, &current) };
            segment_diagnostics.extend(report.diagnostics);
        }
        later_snapshot = baseline.snapshot.clone();
    }
    let mut report = find_breakage(builder.undo_checkpoints(segments[0]), &current);
    merge_errors(&mut report.diagnostics, segment_diagnostics);
    Ok(report)
}

/// Lists the numbers of the checkpoints before which the user had time to edit files.
fn list_segment_starts(run: &Run, history: &History) -> BTreeSet<u32> {
    let is_start = |checkpoint: &&Arc<Checkpoint>| match checkpoint.cause {
        Cause::External(_) => true,
        Cause::Step(key) => {
            run.get_revision().find_slot(key).is_some_and(|slot| slot.is_flexible())
                && history.applied_by(key).find(|other| other.is_step_work()).map(|first| first.number)
                    == Some(checkpoint.number)
        }
        _ => false,
    };
    let starts = history.applied().filter(is_start).map(|checkpoint| checkpoint.number);
    starts.chain(run.observations.resume_checkpoints.iter().copied()).collect()
}

/// Adds the errors among `additions` at the sites where `diagnostics` has none.
fn merge_errors(diagnostics: &mut Vec<Diagnostic>, additions: Vec<Diagnostic>) {
    let get_location = |site: &DiagnosticSite| (site.file.clone(), site.span.start);
    let mut locations: HashSet<_> = list_error_sites(diagnostics).map(get_location).collect();
    for mut error in additions.into_iter().filter(Diagnostic::is_error) {
        if error.retain_sites(|site| locations.insert(get_location(site))) {
            diagnostics.push(error);
        }
    }
    diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
}

fn record_error_lines(session: &Session, diagnostics: &[Diagnostic]) -> Result<()> {
    let mut error_lines: BTreeMap<_, _> =
        list_error_sites(diagnostics).map(|site| (site.file.clone(), site.text.clone())).collect();
    error_lines.retain(|path, line| session.get_run().observations.error_lines.get(path) != Some(&*line));
    session.record_observations(FileObservations { error_lines, ..FileObservations::default() })
}

fn list_error_sites(diagnostics: &[Diagnostic]) -> impl Iterator<Item = &DiagnosticSite> {
    diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).flat_map(|error| &error.sites)
}

fn find_breakage(baseline: &Baseline, current: &Snapshot) -> Report {
    let mut report = compare_snapshots(&baseline.snapshot, current);
    report
        .diagnostics
        .retain_mut(|diagnostic| diagnostic.retain_sites(|site| !baseline.is_user_addition(current, site)));
    report
}

/// Selects the steps' own work, and the strays of their commands.
fn list_run_writes<'a>(run: &Run, checkpoints: impl Iterator<Item = &'a Arc<Checkpoint>>) -> Vec<Arc<Checkpoint>> {
    let is_run_write = |checkpoint: &&Arc<Checkpoint>| {
        checkpoint.is_step_work()
            || checkpoint.is_strays() && !run.observations.submitted_strays.contains(&checkpoint.number)
    };
    checkpoints.filter(is_run_write).cloned().collect()
}
