//! Executes the schedule's actions until the run ends or must wait, and records how it stands.
//!
//! ```text
//! loop { get_next_action(run) ─▶ perform it ─▶ record its transitions ─▶ read the plan again }
//! ```
//!
//! The driver decides nothing about order. It adds only what depends on the files: a run neither begins to execute nor
//! finishes while a change that it has recorded is missing from the disk, and it does not finish with new errors.

use std::collections::BTreeSet;

use cairn_journal::{Cause, StepKey};
use cairn_plan::Action;
use cairn_protocol::format_list;
use cairn_protocol::run::{EventKind, FileAction, FileDiff, Outcome, Pause, RunStatus};

use super::approval::{PlanCheck, check_remaining_steps, create_approval};
use super::breakage::report_run_breakage;
use super::execution::{StepExecution, Stop};
use super::flexible_step::{Model, hand_over};
use super::revising::PlanWatcher;
use super::step_runner::execute_batch;
use super::verification::reschedule_stale_verification;
use crate::buffers::lost::find_lost_edits;
use crate::buffers::pending::MissingChanges;
use crate::buffers::saving::{SaveMode, format_paths, list_paths, update_save_state};
use crate::diff;
use crate::error::{Details, Error, Result, join_lines};
use crate::presentation::describe_pause;
use crate::revert::restoring::{Dependents, revert_steps};
use crate::run::{
    FileObservations, NextAction, PauseReason, Run, RunTransition, ScheduleInput, SkipReason, SlotKind, StepStatus,
    StepTransition, Transition, Waiting, get_next_action, list_steps_without_model,
};
use crate::session::Session;
use crate::storage::prune_store;
use crate::view::create_view;
use crate::worktree::commit_paths;

/// How an execution ends.
pub enum Ending {
    Stopped(Option<StepKey>, Stop),
    /// The run is past its last step, and its result is on disk.
    Finished,
}

struct Driver<'a> {
    session: &'a Session,
    model: &'a Model,
    input: ScheduleInput,
    /// The check of the whole plan, if this request has just made one.
    check: Option<PlanCheck>,
    plan_watcher: PlanWatcher,
    /// A request repeats Verification at most once, and never for a run that has already finished.
    may_repeat_verification: bool,
}

pub fn drive(session: &Session, model: &Model, check: Option<PlanCheck>) -> Result<Outcome> {
    let input = ScheduleInput { has_model: model.is_ok(), ..ScheduleInput::default() };
    let may_repeat_verification = !session.get_state().is_finished() || !session.get_state().reached_end;
    let mut driver =
        Driver { session, model, input, check, plan_watcher: PlanWatcher::default(), may_repeat_verification };
    let outcome = driver.execute().and_then(|ending| record_ending(session, ending));
    if outcome.is_err() && session.get_state().status == RunStatus::Running {
        let _ = session.record_outcome(Transition::Run(RunTransition::Stop(RunStatus::Failed)));
    }
    outcome
}

impl Driver<'_> {
    fn execute(&mut self) -> Result<Ending> {
        loop {
            let action = get_next_action(&self.session.get_run(), self.input);
            if let Some(ending) = self.perform(action)? {
                return Ok(ending);
            }
        }
    }

    fn perform(&mut self, action: NextAction) -> Result<Option<Ending>> {
        let session = self.session;
        let is_precondition =
            matches!(action, NextAction::RequestApproval | NextAction::Restart(_) | NextAction::RequestModel(_));
        if !is_precondition && self.input.start_index.is_none() {
            let discarded = update_save_state(session, SaveMode::Observe)?.discarded;
            if let Some(pause) = find_missing_changes(session, discarded)? {
                return Ok(Some(Ending::Stopped(None, pause.into())));
            }
            self.start_execution()?;
        }
        match action {
            NextAction::RequestApproval => return self.request_approval().map(Some),
            NextAction::RequestModel(keys) => return self.request_model(&keys).map(Some),
            NextAction::Restart(keys) => return self.restart_steps(&keys),
            NextAction::Recheck(key) => {
                session.record_step(key, StepTransition::Recheck)?;
                session.emit_notice(
                    Some(key),
                    "it has checks that have not run yet: its own were edited, or the rest of its phase is skipped",
                );
            }
            NextAction::Block(steps) => self.block_steps(steps)?,
            NextAction::Pause(key, reason) => return Ok(Some(pause_before(session, key, reason))),
            NextAction::Execute(_) if session.get_caller().cancel.is_cancelled() => {
                return Ok(Some(Ending::Stopped(None, Stop::Cancelled)));
            }
            NextAction::Execute(keys) => return self.execute_steps(&keys),
            NextAction::EndSelection => return self.end_selection(),
            NextAction::Finish if self.may_repeat_verification && reschedule_stale_verification(session)? => {
                self.may_repeat_verification = false;
                self.input.start_index = Some(0);
            }
            NextAction::Finish => return finish(session).map(Some),
        }
        Ok(None)
    }

    fn start_execution(&mut self) -> Result<()> {
        self.input.start_index = Some(0);
        let run = self.session.get_run();
        if run.state.status == RunStatus::Running {
            return Ok(());
        }
        let revision = run.get_revision();
        let started = EventKind::PlanStarted {
            path: run.state.path.as_deref().map(|path| self.session.core.format_path(path)),
            title: revision.plan.title.clone(),
            steps: revision.list_numbered().len(),
            resumed: run.has_begun(),
        };
        drop(run);
        self.session.record(vec![Transition::Run(RunTransition::Execute)])?;
        let checkpoint_count = self.session.get_history().all().len() as u32;
        let resume_checkpoints = BTreeSet::from_iter((checkpoint_count > 0).then_some(checkpoint_count));
        self.session.record_observations(FileObservations { resume_checkpoints, ..FileObservations::default() })?;
        self.session.emit(None, started);
        Ok(())
    }

    fn execute_steps(&mut self, keys: &[StepKey]) -> Result<Option<Ending>> {
        if let Some((key, stop)) = execute_batch(self.session, keys, self.model, self.check.take().as_ref())? {
            return Ok(Some(Ending::Stopped(Some(key), stop)));
        }
        let revision = self.session.get_revision();
        self.input.has_executed_step |= revision.find_slot(keys[0]).is_some_and(|slot| slot.is_numbered());
        self.input.start_index = revision.find_index(keys[0]);
        if self.plan_watcher.follow_file(self.session)? {
            self.input.start_index = None;
        }
        Ok(None)
    }

    fn request_approval(&mut self) -> Result<Ending> {
        let session = self.session;
        let run = session.get_run();
        let check = self.check.take().map_or_else(|| check_remaining_steps(&session.core, &run), Ok)?;
        let without_model = list_steps_without_model(&run, self.input.has_model);
        if !without_model.is_empty() {
            session.emit_notice(
                None,
                format!("no model is set up for the flexible steps ({})", format_list(run.list_ids(&without_model))),
            );
        }
        let approval = create_approval(&session.core, &run, &check, &session.settings, |slot| run.needs_approval(slot));
        Ok(Ending::Stopped(None, Pause::Approval { approval }.into()))
    }

    fn request_model(&self, keys: &[StepKey]) -> Result<Ending> {
        let session = self.session;
        let run = session.get_run();
        // If a flexible step is the very next thing, the user or an agent can start on it at once.
        let next_action = get_next_action(&run, ScheduleInput { start_index: Some(0), ..self.input });
        let execution = StepExecution::new(session, keys[0]);
        if next_action == NextAction::Execute(vec![keys[0]]) && execution.get_step().operations.is_empty() {
            execution.record(StepTransition::Begin(execution.get_slot().create_attempt().into()))?;
            let handed_over = hand_over(&execution);
            session.record_outcome(Transition::Step(execution.key, StepTransition::Pause))?;
            handed_over?;
        }
        let advice = self.model.as_ref().err().cloned().unwrap_or_default();
        Ok(Ending::Stopped(None, Pause::NoModel { steps: run.list_ids(keys), advice }.into()))
    }

    fn restart_steps(&self, keys: &[StepKey]) -> Result<Option<Ending>> {
        let keys = BTreeSet::from_iter(keys.iter().copied());
        let was_running = self.session.get_state().status == RunStatus::Running;
        match revert_steps(self.session, &keys, Dependents::Include, |_| {
            vec![StepTransition::Reset { retry_note: None }]
        }) {
            Err(Error { details: Details::Unsaved(files), .. }) => {
                Ok(Some(Ending::Stopped(None, Pause::Unsaved { files }.into())))
            }
            reverted => {
                reverted?;
                self.session.record(Vec::from_iter(was_running.then_some(Transition::Run(RunTransition::Execute))))?;
                Ok(None)
            }
        }
    }

    fn block_steps(&self, steps: Vec<(StepKey, String)>) -> Result<()> {
        for (key, prerequisite) in steps {
            let reason = SkipReason::Blocked(prerequisite);
            self.session.record_step(key, StepTransition::Skip(reason.clone()))?;
            let title = self.session.get_run().get_step_name(key).1;
            self.session.emit(Some(key), EventKind::StepSkipped { title, reason: reason.to_string() });
        }
        Ok(())
    }

    /// After the step that was asked for, the run waits at the next, unless there is none.
    fn end_selection(&mut self) -> Result<Option<Ending>> {
        let mut options = self.session.get_state().options;
        options.only = None;
        self.session.record(vec![Transition::Run(RunTransition::SetOptions(options))])?;
        self.input.start_index = Some(0);
        let run = self.session.get_run();
        let is_due = |key| run.get_status(key).is_scheduled() && !matches!(run.get_status(key), StepStatus::Skipped(_));
        let next = run.get_revision().slots.iter().find(|slot| is_due(slot.key));
        Ok(next.map(|slot| pause_before(self.session, slot.key, PauseReason::Step)))
    }
}

/// Ends a run that has no step left, or pauses it until its result is on disk and has no new errors.
pub fn finish(session: &Session) -> Result<Ending> {
    let report = update_save_state(session, SaveMode::Request)?;
    let pause = match find_missing_changes(session, report.discarded)? {
        Some(pause) => Some(pause),
        None if !report.unsaved.is_empty() => {
            Some(Pause::Unsaved { files: format_paths(&list_paths(&report.unsaved)) })
        }
        // A run with a failed step is not done in any case.
        None => report_run_breakage(session)?.filter(|_| !session.get_run().has_failed_step()),
    };
    Ok(pause.map_or(Ending::Finished, |pause| Ending::Stopped(None, pause.into())))
}

/// Records and reports how the run stands. Its event is the request's last.
pub fn record_ending(session: &Session, ending: Ending) -> Result<Outcome> {
    let revision = session.get_revision();
    let is_exiting = session.core.stopping.is_cancelled() || session.get_caller().exiting.is_cancelled();
    let (key, transition, pause) = match ending {
        Ending::Finished => {
            commit_to_branch(session)?;
            let has_failure = session.get_run().has_failed_step();
            (None, RunTransition::Finish(if has_failure { RunStatus::Failed } else { RunStatus::Done }), None)
        }
        Ending::Stopped(key, Stop::Failed(_)) => (key, RunTransition::Stop(RunStatus::Failed), None),
        Ending::Stopped(key, Stop::Cancelled) if is_exiting => (key, RunTransition::Stop(RunStatus::Interrupted), None),
        Ending::Stopped(key, Stop::Cancelled) => (key, RunTransition::Stop(RunStatus::Cancelled), None),
        Ending::Stopped(key, Stop::Paused(pause)) => {
            let step = key.and_then(|key| revision.find_slot(key)).map(|slot| (slot.key, slot.step.hash.clone()));
            let deletions = if let Pause::Gate { files, .. } = &*pause { Some(list_deletions(files)) } else { None };
            let waiting = Waiting { step, deletions, pause: pause.without_diffs() };
            (key, RunTransition::Wait(Box::new(waiting)), Some(*pause))
        }
    };
    session.request.end_execution();
    session.record_outcome(Transition::Run(transition))?;
    if let Some(notice) = prune_store(&session.core, session.settings.checkpoints.max_bytes) {
        session.emit_notice(None, notice);
    }

    let run = session.get_run();
    let step = key.map(|key| run.get_step_name(key).0);
    let last_event = match pause.clone() {
        Some(pause) => EventKind::Paused { message: describe_pause(&pause, step.as_deref()), pause },
        None => summarize_run(&run),
    };
    session.emit(key, last_event);
    Ok(Outcome {
        run: Some(run.id),
        status: run.state.status,
        step,
        pause,
        actions: create_view(&session.core, &run).actions,
    })
}

/// In a worktree made for this run, commits what its steps changed, and nothing else.
fn commit_to_branch(session: &Session) -> Result<()> {
    let run = session.get_run();
    let Some(branch) = &run.state.branch else { return Ok(()) };
    let revision = run.get_revision();
    let history = session.get_history();
    let is_setup = |key| revision.find_slot(key).is_some_and(|slot| slot.kind == SlotKind::Setup);
    let own = history.all().iter().filter(|checkpoint| matches!(checkpoint.cause, Cause::Step(key) if !is_setup(key)));
    let paths = own.flat_map(|checkpoint| &checkpoint.files).map(|delta| delta.path.clone()).collect();
    let worked = revision.list_numbered().iter().filter(|slot| run.get_status(slot.key).has_worked());
    let steps = join_lines(worked.map(|slot| format!("{} {}", slot.step.id, slot.step.title)));
    let message = format!("{}\n\n{steps}\n", revision.plan.title);
    if commit_paths(session.core.workspace.root(), &session.get_caller().env, branch, &paths, &message)? {
        session.emit_notice(None, format!("committed to the branch {branch}"));
    }
    Ok(())
}

/// The pause for changes that the run has recorded and that neither the disk nor a buffer has.
fn find_missing_changes(session: &Session, discarded: Vec<MissingChanges>) -> Result<Option<Pause>> {
    let mut missing = discarded;
    missing.extend(find_lost_edits(&session.core, &session.get_run(), &session.get_history())?);
    Ok((!missing.is_empty()).then(|| Pause::Discarded { files: format_paths(&list_paths(&missing)) }))
}

fn pause_before(session: &Session, key: StepKey, reason: PauseReason) -> Ending {
    let execution = StepExecution::new(session, key);
    let title = execution.get_step().title.clone();
    let commands = execution.get_step().commands().map(|command| command.value.clone()).collect();
    let pause = match reason {
        PauseReason::Interrupted { command } => Pause::Interrupted { command },
        PauseReason::Gate { reason } => {
            Pause::Gate { title, why: reason, commands, files: preview_first_edits(&execution) }
        }
        PauseReason::Step => Pause::Step { title, commands, files: preview_first_edits(&execution) },
    };
    Ending::Stopped(Some(key), pause.into())
}

/// Returns `true` if the step would now delete a file that its gate did not show.
pub fn has_unseen_deletions(execution: &StepExecution, waiting: &Waiting) -> bool {
    waiting.deletions.as_ref().is_some_and(|shown| !list_deletions(&preview_first_edits(execution)).is_subset(shown))
}

fn list_deletions(files: &[FileDiff]) -> BTreeSet<String> {
    files.iter().filter(|file| file.action == FileAction::Deleted).map(|file| file.path.clone()).collect()
}

/// What the step's first edits would do to the code as it now is.
fn preview_first_edits(execution: &StepExecution) -> Vec<FileDiff> {
    match execution.get_step().actions().next() {
        Some(Action::Change(operations)) if !execution.get_record().status.has_worked() => {
            execution.compute_changes(operations).map(|changes| diff::diff_changes(&changes, false)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

fn summarize_run(run: &Run) -> EventKind {
    let revision = run.get_revision();
    let count = |predicate: fn(&StepStatus) -> bool| {
        revision.list_numbered().iter().filter(|slot| predicate(run.get_status(slot.key))).count()
    };
    let is_unverified =
        |key| run.get_step(key).get_live_attempt().is_some_and(|attempt| !attempt.unasked_questions.is_empty());
    EventKind::PlanFinished {
        status: run.state.status,
        done: count(|status| *status == StepStatus::Done),
        failed: count(|status| matches!(status, StepStatus::Failed { .. })),
        skipped: count(|status| matches!(status, StepStatus::Skipped(_))),
        steps: revision.list_numbered().len(),
        accepted_errors: run.accepted_errors.count,
        unverified: revision
            .slots
            .iter()
            .filter(|slot| is_unverified(slot.key))
            .map(|slot| slot.step.id.clone())
            .collect(),
    }
}
