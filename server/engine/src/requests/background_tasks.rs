//! What the engine does unasked: recovering from a crash, and following buffers between requests.

use std::sync::Arc;

use cairn_plan::Plan;
use cairn_protocol::run::{Pause, RunStatus};

use crate::buffers::pending::list_pending_edits;
use crate::buffers::saving::{SaveMode, format_paths, list_paths, roll_back_buffers, update_save_state};
use crate::core::Core;
use crate::error::Result;
use crate::exec::commands::record_abandoned_commands;
use crate::exec::driver::{Ending, finish, record_ending};
use crate::exec::execution::Stop;
use crate::run::{
    NextAction, RunTransition, ScheduleInput, StepStatus, StepTransition, Transition, Waiting, get_next_action,
};
use crate::session::Session;

/// Marks the runs that the last daemon left running, and records the changes of the commands that it left.
pub fn recover_runs(core: &Arc<Core>) {
    for run in core.list_runs().iter().filter(|run| run.state.status == RunStatus::Running) {
        if let Err(error) = recover_run(&Session::open_internal(core, run.id)) {
            tracing::warn!("run {} is not fully recovered: {error}", run.id);
        }
    }
}

/// Call it only while no request executes the run: whatever shows as running was cut short.
pub fn recover_run(session: &Session) -> Result<()> {
    let run = session.get_run();
    let running = run.steps.iter().filter(|(_, record)| matches!(record.status, StepStatus::Running(_)));
    let transitions: Vec<_> = running.map(|(&key, _)| Transition::Step(key, StepTransition::Pause)).collect();
    let was_executing = run.state.status == RunStatus::Running;
    drop(run);
    // Each takes effect even if it cannot be stored.
    let mut results: Vec<Result<()>> =
        transitions.into_iter().map(|transition| session.record_outcome(transition)).collect();
    results.push(record_abandoned_commands(session));
    if was_executing {
        // It comes last, so that a crash in between leaves the run to be recovered again.
        let transition = Transition::Run(RunTransition::Stop(RunStatus::Interrupted));
        results.push(session.record_outcome(transition));
    }
    results.into_iter().collect()
}

/// Records saves and discards, rolls back late edits, and finishes a run that waited only for its buffers.
pub fn follow_buffers(core: &Arc<Core>) -> Result<()> {
    roll_back_buffers(core)?;
    let dirty_paths = core.workspace.dirty_paths();
    let runs = core.list_runs();
    let latest_begun = runs.iter().find(|run| run.has_begun()).map(|run| run.id);
    for run in &runs {
        let history = core.journal.history(run.id);
        let pending = list_pending_edits(run, &history);
        let is_open = |path| dirty_paths.contains(path) || !core.workspace.buffers(path).is_empty();
        if Some(run.id) == latest_begun && !pending.is_empty() || pending.iter().any(|edits| is_open(edits.path)) {
            update_save_state(&Session::open_internal(core, run.id), SaveMode::Observe)?;
        }
    }
    match runs.first().map(|run| (run.id, &run.state.waiting)) {
        Some((
            id,
            Some(Waiting { step: None, pause: pause @ (Pause::Unsaved { .. } | Pause::Discarded { .. }), .. }),
        )) => update_final_pause(&Session::open_internal(core, id), pause),
        _ => Ok(()),
    }
}

/// If the run has no step left, keeps its `pause` true to the buffers, and ends it once they are saved.
fn update_final_pause(session: &Session, pause: &Pause) -> Result<()> {
    let run = session.get_run();
    let plan = &run.get_revision().plan;
    let read_plan = |path| session.core.workspace.get_unsaved(path).or_else(|| session.get_caller().plans.read(path));
    let is_plan_edited = run
        .state
        .path
        .as_deref()
        .and_then(read_plan)
        .is_some_and(|text| text != plan.text && Plan::parse(&text).hash != plan.hash);
    let has_steps_left =
        get_next_action(&run, ScheduleInput { has_model: true, ..ScheduleInput::default() }) != NextAction::Finish;
    // A worktree's commit needs the environment of a client.
    if is_plan_edited || has_steps_left || run.state.branch.is_some() {
        return Ok(());
    }
    let unsaved = update_save_state(session, SaveMode::Observe)?.unsaved;
    let ending = match unsaved.is_empty() {
        true => finish(session)?,
        false => Ending::Stopped(None, Pause::Unsaved { files: format_paths(&list_paths(&unsaved)) }.into()),
    };
    match ending {
        Ending::Stopped(_, Stop::Paused(current)) if *current == *pause => Ok(()),
        // The `saved` and `discarded` events have reported the change.
        Ending::Stopped(_, Stop::Paused(current)) if !matches!(*current, Pause::NewErrors { .. }) => {
            session.record(vec![Transition::Run(RunTransition::Wait(Box::new(Waiting::from(*current))))])
        }
        ending => record_ending(session, ending).map(drop),
    }
}
