//! The requests that start a run, continue it and steer it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use cairn_journal::{Replay, RunId, StepKey};
use cairn_plan::Plan;
use cairn_protocol::run::{EventKind, Outcome, Pause, RunOptions, RunStatus};
use jiff::Timestamp;

use super::background_tasks::recover_run;
use super::plan_identity::{find_run_of, follow_moved_plan, relocate_plan};
use crate::buffers::lost::find_lost_edits;
use crate::buffers::pending::list_pending_edits;
use crate::buffers::saving::{SaveMode, format_paths, reapply_changes, save_user_text, update_save_state};
use crate::caller::{Caller, PlanText};
use crate::core::Core;
use crate::diff;
use crate::error::{Error, Result};
use crate::exec::approval::{approve, create_approval, get_progress, require_valid_plan};
use crate::exec::attribution::{Submitter, add_scope, record_submission};
use crate::exec::breakage::accept_errors;
use crate::exec::driver::{Ending, drive, has_unseen_deletions, record_ending};
use crate::exec::execution::{StepExecution, Stop};
use crate::exec::flexible_step::{Model, report_submission_faults};
use crate::exec::revising::{PlanWatcher, follow_text};
use crate::exec::stage::StepAgent;
use crate::presentation::create_event;
use crate::queue::Request;
use crate::revert::restoring::{Dependents, revert_steps};
use crate::run::{
    Cursor, ExecutionOptions, FlexibleMode, Revision, Run, RunKind, RunState, RunTransition, SkipReason, Slot,
    StepStatus, StepTransition, Transition,
};
use crate::session::Session;
use crate::view::create_view;

/// The model of the client that asked, if it has one.
pub type Agent = Option<Arc<dyn StepAgent>>;

pub fn run_plan(
    core: &Arc<Core>,
    plan: &PlanText,
    options: &RunOptions,
    request: Request,
    agent: &Agent,
) -> Result<Outcome> {
    let parsed = Arc::new(Plan::parse(&plan.text));
    let previous = plan.path.as_deref().and_then(|file| find_run_of(core, file, &parsed));
    let plan_id = previous.as_ref().map_or_else(|| ulid::Ulid::generate().to_string(), |run| run.state.plan_id.clone());
    let continued =
        previous.filter(|run| can_continue(core, &run.preview_revision(parsed.clone()), run)).map(|run| run.id);
    let (mut session, check) = match continued.zip(plan.path.as_deref()) {
        Some((id, file)) => {
            let session = open_session(core, id, request)?;
            relocate_plan(&session, file)?;
            follow_text(&session, &plan.text)?;
            let reached_end = session.get_state().reached_end;
            reschedule_steps(&session, |_, status| reached_end || !matches!(status, StepStatus::Skipped(_)))?;
            (session, None)
        }
        None => {
            let (state, revision) = describe_new_run(plan.path.as_deref(), parsed, options);
            resolve_options(&revision, ExecutionOptions::default(), options)?;
            let check = require_valid_plan(core, &Run::create_unstarted(revision.clone()), &request.caller)?;
            (Session::create_run(core, RunState { plan_id, ..state }, revision, request)?, Some(check))
        }
    };
    session.may_save_user_text = options.save;
    // Options of an earlier request do not carry over, except that the user knows of the missing model.
    let flexible =
        Some(session.get_state().options.flexible).filter(|mode| *mode != FlexibleMode::ByHand).unwrap_or_default();
    set_options(&session, ExecutionOptions { flexible, ..ExecutionOptions::default() }, options)?;
    drive(&session, &get_model(&session, agent), check)
}

pub fn preview_plan(core: &Core, plan: &PlanText, options: &RunOptions, caller: &Caller) -> Result<Outcome> {
    let parsed = Arc::new(Plan::parse(&plan.text));
    let continued = plan.path.as_deref().and_then(|file| find_continued_run(core, file, &parsed));
    let run = continued.unwrap_or_else(|| Run::create_unstarted(describe_new_run(None, parsed, options).1));
    let check = require_valid_plan(core, &run, caller)?;
    let done = get_progress(&run).done;
    let mut approval =
        create_approval(core, &run, &check, &core.load_settings()?, |slot| !done.contains(&slot.step.id));
    approval.revised = false;
    (caller.events)(&create_event(EventKind::PlanPreviewed { approval }, None, None));
    Ok(Outcome { run: None, status: RunStatus::Done, step: None, pause: None, actions: Vec::new() })
}

/// The run that running `plan` would continue, as it would be with that text.
pub fn find_continued_run(core: &Core, file: &Path, plan: &Plan) -> Option<Run> {
    let run = find_run_of(core, file, plan)?;
    Some(run.preview_revision(Arc::new(plan.clone()))).filter(|revised| can_continue(core, revised, &run))
}

/// Answers whatever the run waits for, and continues it.
pub fn resume(core: &Arc<Core>, options: &RunOptions, request: Request, agent: &Agent) -> Result<Outcome> {
    let mut session = open_latest_run(core, request)?;
    session.may_save_user_text = options.save;
    if options.accept_errors {
        accept_errors(&session)?;
    }
    let run = session.get_run();
    // A step that was reverted from under later ones was meant to go.
    let numbered = run.get_revision().list_numbered();
    let history = session.get_history();
    let has_result = |key| {
        *run.get_status(key) == StepStatus::Done || history.applied_by(key).any(|checkpoint| checkpoint.is_step_work())
    };
    let last_worked = numbered.iter().rposition(|slot| has_result(slot.key));
    let buried: BTreeSet<StepKey> = numbered[..last_worked.unwrap_or(0)].iter().map(|slot| slot.key).collect();
    let state = run.state.clone();
    drop((run, history));
    reschedule_steps(&session, |key, status| match status {
        StepStatus::Reverted { .. } => !buried.contains(&key),
        StepStatus::Failed { .. } => state.reached_end,
        _ => false,
    })?;
    set_options(&session, state.options.clone(), options)?;

    let mut missing = update_save_state(&session, SaveMode::Observe)?.discarded;
    if matches!(state.get_pause(), Some(Pause::Discarded { .. })) {
        missing.extend(find_lost_edits(core, &session.get_run(), &session.get_history())?);
    }
    reapply_changes(&session, &missing)?;
    update_save_state(&session, SaveMode::Request)?;
    match answer_pause(&session, options, agent)? {
        Some(ending) => record_ending(&session, ending),
        None => drive(&session, &get_model(&session, agent), None),
    }
}

pub fn retry(
    core: &Arc<Core>,
    step: Option<&str>,
    note: Option<String>,
    yes: bool,
    request: Request,
    agent: &Agent,
) -> Result<Outcome> {
    let session = open_latest_run(core, request)?;
    let run = session.get_run();
    let keys: BTreeSet<StepKey> = match step {
        Some(id) => find_slots(run.get_revision(), id)?.iter().map(|slot| slot.key).collect(),
        None => {
            let key = run.find_stopped_step().or_else(|| run.find_latest_step(&session.get_history()));
            key.filter(|&key| run.get_revision().find_slot(key).is_some()).into_iter().collect()
        }
    };
    if keys.is_empty() {
        return Err(Error::new("no step has run yet, so there is none to retry", "go on with `cairn resume`"));
    }
    revert_steps(&session, &keys, Dependents::Refuse, |key| {
        // Asking for the same step again answers its gates.
        let passed_gate =
            run.get_step(key).attempt.as_ref().map(|attempt| StepTransition::PassGate(attempt.hash.clone()));
        [StepTransition::Reset { retry_note: note.clone() }].into_iter().chain(passed_gate).collect()
    })?;
    drop(run);
    approve(&session, &RunOptions { yes, ..RunOptions::default() })?;
    drive(&session, &get_model(&session, agent), None)
}

pub fn skip(core: &Arc<Core>, request: Request, agent: &Agent) -> Result<Outcome> {
    let session = open_latest_run(core, request)?;
    let run = session.get_run();
    let shown = run.state.waiting.as_ref().and_then(|waiting| waiting.step.as_ref()).map(|(key, _)| *key);
    let is_open = |key: &StepKey| run.get_revision().find_slot(*key).is_some() && run.get_status(*key).is_scheduled();
    let is_next = |key: &StepKey| {
        is_open(key) && !run.state.reached_end && !matches!(run.get_status(*key), StepStatus::Skipped(_))
    };
    let find_next = || run.get_revision().slots.iter().map(|slot| slot.key).find(is_next);
    let Some(key) = shown.filter(is_open).or_else(|| run.find_stopped_step()).or_else(find_next) else {
        return Err(Error::new("the run has no step left to skip", "`cairn log` shows how it stands"));
    };
    let reason =
        if run.get_status(key).is_failure() { SkipReason::RequestedAfterFailure } else { SkipReason::Requested };
    let title = run.get_step_name(key).1;
    drop(run);
    revert_steps(&session, &[key].into(), Dependents::Refuse, |_| vec![StepTransition::Skip(reason.clone())])?;
    session.emit(Some(key), EventKind::StepSkipped { title, reason: reason.to_string() });
    drive(&session, &get_model(&session, agent), None)
}

/// `was_executing` tells whether this request has just stopped an execution.
pub fn cancel(core: &Arc<Core>, was_executing: bool, request: Request) -> Result<Outcome> {
    let session = open_session(core, core.find_run(None, |_| true)?, request)?;
    let run = session.get_run();
    let status = run.state.status;
    if !run.state.is_finished() {
        record_ending(&session, Ending::Stopped(None, Stop::Cancelled))
    } else if was_executing {
        Ok(Outcome { run: Some(run.id), status, step: None, pause: None, actions: create_view(core, &run).actions })
    } else {
        Err(Error::new(format!("there is nothing to cancel: run {} is {status}", run.id), "see `cairn log`"))
    }
}

pub fn widen_scope(core: &Arc<Core>, step: &str, pattern: &str, request: Request) -> Result<()> {
    let session = open_session(core, core.find_run(None, |_| true)?, request)?;
    find_slots(&session.get_revision(), step)?
        .iter()
        .try_for_each(|slot| add_scope(&StepExecution::new(&session, slot.key), pattern))
}

/// Opens a run for a request that changes it, first recording what an earlier request could not.
pub fn open_session(core: &Arc<Core>, id: RunId, request: Request) -> Result<Session> {
    let session = Session::open(core, id, request)?;
    recover_run(&session)?;
    Ok(session)
}

/// Opens the latest run, with its plan as that now reads.
pub fn open_latest_run(core: &Arc<Core>, request: Request) -> Result<Session> {
    let session = open_session(core, core.find_run(None, |_| true)?, request)?;
    follow_moved_plan(&session)?;
    PlanWatcher::default().follow_file(&session)?;
    Ok(session)
}

pub fn describe_new_run(path: Option<&Path>, plan: Arc<Plan>, options: &RunOptions) -> (RunState, Arc<Revision>) {
    let setup = match &options.worktree {
        Some(worktree) => worktree
            .setup
            .clone()
            .map_or_else(|| plan.setup.iter().map(|command| command.value.clone()).collect(), |setup| vec![setup]),
        None => Vec::new(),
    };
    let revision = Arc::new(Revision::create_first(plan, &setup));
    let state = RunState {
        kind: RunKind::Plan,
        plan_id: ulid::Ulid::generate().to_string(),
        path: path.map(Path::to_owned),
        started: Timestamp::now(),
        branch: options.worktree.as_ref().map(|worktree| worktree.branch.clone()),
        setup,
        ..RunState::default()
    };
    (state, revision)
}

pub fn get_model(session: &Session, agent: &Agent) -> Model {
    let agent = agent
        .clone()
        .filter(|_| session.get_state().options.flexible != FlexibleMode::ByHand)
        .ok_or("no model is set up")?;
    agent.ready().map(|()| agent)
}

pub fn find_slots<'a>(revision: &'a Revision, id: &str) -> Result<&'a [Slot]> {
    revision.find_slots(id).ok_or_else(|| Error::unknown_step(&revision.plan, id))
}

/// Returns `true` if `run` is the latest, has something left to do, and what it has done is still both in the
/// `revised` plan and in the files.
fn can_continue(core: &Core, revised: &Run, run: &Run) -> bool {
    // A finished run is a record, and a plan edited after it starts afresh, unless the run has taken the edit up.
    let is_same_step = |old: &Slot, new: &Slot| match run.get_status(old.key) {
        StepStatus::Done if run.state.is_finished() && run.state.status != RunStatus::Cancelled => {
            new.step.hash == old.step.hash
        }
        _ => new.step.title == old.step.title,
    };
    // Another step in the place of one that has run must not revert that one's changes.
    let is_kept = |old: &Slot| match revised.get_revision().find_slot(old.key) {
        Some(new) => !revised.needs_restart(new) || is_same_step(old, new),
        None => *run.get_status(old.key) != StepStatus::Done,
    };
    let has_work_left = run.state.status != RunStatus::Done
        || revised
            .get_revision()
            .slots
            .iter()
            .any(|slot| *revised.get_status(slot.key) != StepStatus::Done || revised.needs_recheck(slot));
    core.find_latest_id() == Some(run.id)
        && run.state.status != RunStatus::Reverted
        && has_work_left
        && run.get_revision().list_numbered().iter().all(is_kept)
        && !is_work_gone(core, run)
}

/// Reverting work that is no longer there, as after `git checkout`, would change nothing.
fn is_work_gone(core: &Core, run: &Run) -> bool {
    let history = core.journal.history(run.id);
    let own = || history.applied().filter(|checkpoint| checkpoint.is_step_work());
    let mut replay = Replay::new(&core.journal, &core.files);
    if !list_pending_edits(run, &history).is_empty()
        || own().rev().try_for_each(|checkpoint| replay.undo(checkpoint)).is_err()
    {
        return false;
    }
    let replayed = replay.finish();
    replayed.edits.is_empty() && replayed.conflicts.is_empty() && !diff::combine_deltas(own()).is_empty()
}

/// Schedules again the steps that the run continued without and that satisfy `predicate`.
fn reschedule_steps(session: &Session, predicate: impl Fn(StepKey, &StepStatus) -> bool) -> Result<()> {
    let run = session.get_run();
    let is_left_out = |slot: &&Slot| {
        let status = run.get_status(slot.key);
        *status != StepStatus::Done && !status.is_scheduled() && predicate(slot.key, status)
    };
    let slots = run.get_revision().slots.iter().filter(is_left_out);
    let transitions = slots.map(|slot| Transition::Step(slot.key, StepTransition::Reschedule)).collect();
    drop(run);
    session.record(transitions)
}

/// Adds a request's `options` to `base`, and records the approval that they give.
fn set_options(session: &Session, base: ExecutionOptions, options: &RunOptions) -> Result<()> {
    let run = session.get_run();
    let resolved = resolve_options(run.get_revision(), base, options)?;
    let first_selected = options.only.as_deref().and_then(|only| run.get_revision().find_slots(only)?.first());
    if let Some((slot, prerequisite)) = first_selected.and_then(|slot| Some((slot, run.find_unmet_prerequisite(slot)?)))
    {
        let message = format!("step {} comes after step {}, which is not done", slot.step.id, prerequisite.step.id);
        return Err(Error::new(message, "run that one first"));
    }
    let transition = (resolved != run.state.options).then_some(Transition::Run(RunTransition::SetOptions(resolved)));
    drop(run);
    session.record(Vec::from_iter(transition))?;
    approve(session, options)
}

fn resolve_options(
    revision: &Revision,
    mut resolved: ExecutionOptions,
    options: &RunOptions,
) -> Result<ExecutionOptions> {
    options.pass_gate.iter().chain(&options.only).try_for_each(|id| find_slots(revision, id).map(drop))?;
    resolved.one_at_a_time = options.step.unwrap_or(resolved.one_at_a_time);
    resolved.only = options.only.clone().or(resolved.only);
    resolved.pass_all_gates |= options.pass_gates;
    resolved.passed_gates.extend(options.pass_gate.iter().map(|id| id.trim_end_matches('.').to_owned()));
    if options.by_hand {
        resolved.flexible = FlexibleMode::ByHand;
    }
    Ok(resolved)
}

/// Records what `resume` means at the run's pause. Returns an ending if the answer cannot be taken yet.
fn answer_pause(session: &Session, options: &RunOptions, agent: &Agent) -> Result<Option<Ending>> {
    let run = session.get_run();
    let slots = &run.get_revision().slots;
    if options.yes || options.rerun {
        let interrupted =
            slots.iter().filter(|slot| matches!(run.get_status(slot.key), StepStatus::Interrupted { .. }));
        session.record(interrupted.map(|slot| Transition::Step(slot.key, StepTransition::AllowRerun)).collect())?;
    }
    let Some(waiting) = &run.state.waiting else { return Ok(None) };
    let waiting_slot = waiting.step.as_ref().and_then(|(key, _)| run.get_revision().find_slot(*key));
    // An answer holds only for the step as the user was shown it.
    let shown = waiting_slot.filter(|slot| waiting.step.as_ref().is_some_and(|(_, hash)| *hash == slot.step.hash));
    let is_handed_over =
        |slot: &&Slot| *run.get_status(slot.key) == StepStatus::Paused(Cursor::HandedOver) && !run.needs_restart(slot);
    let submitted = match (&waiting.pause, shown) {
        (Pause::Gate { .. }, Some(slot)) if has_unseen_deletions(&StepExecution::new(session, slot.key), waiting) => {
            session.emit_notice(Some(slot.key), "it would now delete more files than its gate showed");
            None
        }
        (Pause::Gate { .. }, Some(slot)) => {
            session.record_step(slot.key, StepTransition::PassGate(slot.step.hash.clone()))?;
            None
        }
        (Pause::Manual { text, .. }, Some(slot)) if *run.get_status(slot.key) == StepStatus::Paused(Cursor::Checks) => {
            session.record_step(slot.key, StepTransition::Confirm(text.lines().map(str::to_owned).collect()))?;
            None
        }
        (Pause::NoModel { .. }, _) if get_model(session, agent).is_err() => {
            continue_without_model(session)?;
            None
        }
        (Pause::ByHand { .. } | Pause::Unsaved { .. }, _) => waiting_slot.filter(is_handed_over),
        _ => None,
    };
    submitted.map_or(Ok(None), |slot| submit_by_hand(&StepExecution::new(session, slot.key)))
}

pub fn continue_without_model(session: &Session) -> Result<()> {
    let mut options = session.get_state().options;
    if options.flexible != FlexibleMode::Model {
        return Ok(());
    }
    options.flexible = FlexibleMode::ModelOrByHand;
    session.record(vec![Transition::Run(RunTransition::SetOptions(options))])
}

/// Only the disk is compared, so modified buffers in the step's scope must be saved first.
fn submit_by_hand(execution: &StepExecution) -> Result<Option<Ending>> {
    let session = &execution.session;
    let bounds = execution.get_bounds();
    let plan_file = session.get_state().path;
    let mut dirty_paths = session.core.workspace.dirty_paths();
    dirty_paths.retain(|path| bounds.allows(path).is_ok() && Some(session.core.workspace.absolute(path)) != plan_file);
    let unsaved = save_user_text(session, dirty_paths);
    if !unsaved.is_empty() {
        return Ok(Some(Ending::Stopped(Some(execution.key), Pause::Unsaved { files: format_paths(&unsaved) }.into())));
    }
    if record_submission(execution, Submitter::FileEditor)? {
        report_submission_faults(execution)?;
    } else {
        execution.emit_notice("nothing in the step's scope has changed yet; ignored files do not count");
    }
    Ok(None)
}
