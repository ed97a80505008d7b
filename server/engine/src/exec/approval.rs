//! Checks what is left of a plan, shows it, and binds the user's approval to what was shown.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cairn_change::ChangeSet;
use cairn_index::Snapshot;
use cairn_journal::{Content, StepKey};
use cairn_plan::{Progress, Report, Step};
use cairn_protocol::run::{Approval, EventKind, RunOptions, StepPreview};
use cairn_workspace::Settings;

use crate::buffers::saving::format_paths;
use crate::caller::Caller;
use crate::command::can_confine;
use crate::core::Core;
use crate::diff;
use crate::error::{Details, Error, Result, join_lines};
use crate::presentation::create_event;
use crate::revert::planning::RevertPlanner;
use crate::run::{Run, Slot, Transition};
use crate::session::Session;

/// The steps that a run has yet to execute.
pub struct RemainingWork {
    pub progress: Progress,
    /// The code as those steps will find it.
    pub snapshot: Snapshot,
    /// The steps that are reverted first, because they or their prerequisites were edited, each with its files.
    reverts: BTreeMap<StepKey, Vec<String>>,
}

pub struct PlanCheck {
    report: Report,
    work: RemainingWork,
}

impl PlanCheck {
    /// The changes of step `id`, if it is the first of a plan without diagnostics and the code is still `snapshot`.
    pub fn get_first_changes(&self, id: &str, snapshot: &Snapshot) -> Option<ChangeSet> {
        let (first_id, changes) = self.report.changes.first()?;
        let is_valid = first_id == id && self.report.diagnostics.is_empty() && snapshot.is_same(&self.work.snapshot);
        is_valid.then(|| changes.clone())
    }
}

/// What the checker must not simulate again.
pub fn get_progress(run: &Run) -> Progress {
    let mut progress = Progress::default();
    for (slot, record) in
        run.get_revision().list_numbered().iter().filter_map(|slot| Some((slot, run.steps.get(&slot.key)?)))
    {
        if record.status.has_worked() || record.status.is_skipped_on_request() || !record.status.is_scheduled() {
            progress.done.insert(slot.step.id.clone());
        }
        progress.added.insert(slot.step.id.clone(), record.added_scope.clone());
    }
    progress
}

pub fn get_remaining_work(core: &Core, run: &Run, mut snapshot: Snapshot) -> Result<RemainingWork> {
    let revision = run.get_revision();
    let mut progress = get_progress(run);
    let mut reverts = BTreeMap::new();
    let obsolete: BTreeSet<StepKey> =
        revision.slots.iter().filter(|slot| run.needs_restart(slot)).map(|slot| slot.key).collect();
    if !obsolete.is_empty() {
        let history = core.journal.history(run.id);
        let planner = RevertPlanner { core, run, history: &history, include_strays: false, discarded: &[] };
        let plan = planner.plan(&obsolete).map_err(|error| Error {
            message: format!(
                "a step that has run was edited, so its changes must be reverted first, but {}",
                error.message
            ),
            hint: Some("put those lines back as they were, or undo the edit to the plan and add a new step".to_owned()),
            ..error
        })?;
        let texts = plan
            .replayed
            .edits
            .iter()
            .map(|edit| (edit.path.clone(), edit.after.as_ref().and_then(Content::text).map(Into::into)));
        snapshot = snapshot.fork(texts);
        for key in plan.keys {
            progress.done.remove(&run.get_step_name(key).0);
            let own = history.applied_by(key).filter(|checkpoint| checkpoint.is_step_work());
            let files: BTreeSet<_> = own.flat_map(|checkpoint| &checkpoint.files).map(|delta| &delta.path).collect();
            reverts.insert(key, format_paths(files));
        }
    }
    Ok(RemainingWork { progress, snapshot, reverts })
}

pub fn check_remaining_steps(core: &Core, run: &Run) -> Result<PlanCheck> {
    let work = get_remaining_work(core, run, core.index.snapshot()?)?;
    Ok(PlanCheck { report: cairn_plan::check_with(&run.get_revision().plan, &work.snapshot, &work.progress), work })
}

/// As [`check_remaining_steps`]. Errors refuse the plan, and warnings become events.
pub fn require_valid_plan(core: &Core, run: &Run, caller: &Caller) -> Result<PlanCheck> {
    let check = check_remaining_steps(core, run)?;
    if check.report.has_errors() {
        let message =
            format!("the plan has errors, so nothing was written:\n{}", join_lines(&check.report.diagnostics));
        let error = Error::new(message, "correct the plan; `cairn plan check` shows each error in place");
        return Err(error.with_details(Details::Diagnostics(check.report.diagnostics)));
    }
    for diagnostic in &check.report.diagnostics {
        let kind = EventKind::Diagnostic {
            line: diagnostic.line,
            severity: "warning".to_owned(),
            code: diagnostic.code.as_str().to_owned(),
            message: diagnostic.message.clone(),
        };
        core.emit(caller, create_event(kind, diagnostic.step.clone(), None));
    }
    Ok(check)
}

/// Describes the steps that satisfy `predicate`, and those that will be reverted and run again.
pub fn create_approval(
    core: &Core,
    run: &Run,
    check: &PlanCheck,
    settings: &Settings,
    predicate: impl Fn(&Slot) -> bool,
) -> Approval {
    let plan = &run.get_revision().plan;
    let changes: HashMap<_, _> = check.report.changes.iter().map(|(id, changes)| (id, changes)).collect();
    let slots: Vec<&Slot> = run
        .get_revision()
        .slots
        .iter()
        .filter(|slot| predicate(slot) || check.work.reverts.contains_key(&slot.key))
        .collect();
    let describe = |slot: &&Slot| {
        let step = &slot.step;
        let preview = StepPreview { id: step.id.clone(), title: step.title.clone(), ..StepPreview::default() };
        if run.get_status(slot.key).is_skipped_on_request() {
            let phase_checks = step.checks.iter().filter(|check| !step.states(check)).map(|check| check.value.clone());
            let title = format!("{} (skipped: only its phase's checks run)", step.title);
            return StepPreview { title, commands: phase_checks.collect(), ..preview };
        }
        let widened = if step.changes.is_empty() {
            Vec::new()
        } else {
            plan.guard(step, &check.work.snapshot).expanded_changes()
        };
        let verdict = step.manual.as_ref().map(|text| format!("waits for your verdict: {}", text.value));
        let operations = step.operations.iter().filter(|operation| operation.command().is_none());
        StepPreview {
            instructions: slot.is_flexible().then(|| describe_instructions(run, step)),
            operations: operations.map(ToString::to_string).collect(),
            scope: describe_scope(step, widened),
            gate: step.gates.last().map(|gate| gate.reason.clone()).or(verdict),
            commands: step.commands().map(|command| command.value.clone()).collect(),
            // A change set holds its full texts once it is read, so a temporary copy is read.
            files: changes
                .get(&step.id)
                .map(|&changes| diff::diff_changes(&changes.clone(), false))
                .unwrap_or_default(),
            reverts: check.work.reverts.get(&slot.key).cloned().unwrap_or_default(),
            ..preview
        }
    };
    let flexible_bounds: Vec<_> =
        slots.iter().filter(|slot| slot.is_flexible()).map(|slot| plan.bounds(&slot.step)).collect();
    let mut dirty_paths = core.workspace.dirty_paths();
    dirty_paths.retain(|path| {
        changes.values().any(|changes| changes.contains_path(path))
            || flexible_bounds.iter().any(|bounds| bounds.allows(path).is_ok())
    });
    Approval {
        title: plan.title.clone(),
        hash: plan.hash.clone(),
        revised: run.approved_by.is_some(),
        context: (!flexible_bounds.is_empty() && !plan.guidance.is_empty()).then(|| plan.guidance.clone()),
        steps: slots.iter().map(describe).collect(),
        dirty_buffers: format_paths(&dirty_paths),
        sandboxed: is_sandboxed(settings),
    }
}

/// Records the user's approval, if `options` give it.
pub fn approve(session: &Session, options: &RunOptions) -> Result<()> {
    let run = session.get_run();
    let slots = run.list_unapproved();
    if slots.is_empty() || !(options.yes || options.approve.as_ref() == Some(&run.get_revision().plan.hash)) {
        return Ok(());
    }
    let keys = slots.iter().map(|slot| slot.key).collect();
    let steps = slots.iter().map(|slot| slot.step.id.clone()).collect();
    let can_run_commands = slots.iter().any(|slot| slot.is_flexible() || slot.step.commands().next().is_some());
    let origin = session.get_caller().origin.clone();
    drop(run);
    session.record(vec![Transition::Approve { keys, origin: origin.clone() }])?;
    session.emit(None, EventKind::PlanApproved { steps, origin: origin.to_string() });
    if can_run_commands && !is_sandboxed(&session.settings) {
        session.emit_notice(None, crate::presentation::NO_SANDBOX_WARNING);
    }
    Ok(())
}

/// What a step may change besides the targets of its operations, as the user is shown it.
pub fn describe_scope(step: &Step, additions: Vec<String>) -> Vec<String> {
    let symbols: Vec<_> = step.symbols.iter().map(|symbol| format!("`{}`", symbol.value)).collect();
    let narrowed = (!symbols.is_empty()).then(|| format!("of their existing code only {}", symbols.join(" and ")));
    step.files.iter().flatten().map(|path| path.value.clone()).chain(narrowed).chain(additions).collect()
}

/// The prose of the phases around a step steers it too.
fn describe_instructions(run: &Run, step: &Step) -> String {
    let nodes = [step].into_iter().chain(run.get_revision().plan.phases_of(step));
    let mut paragraphs: Vec<&str> = nodes.map(|node| node.prose.as_str()).filter(|prose| !prose.is_empty()).collect();
    paragraphs.reverse();
    paragraphs.join("\n\n")
}

fn is_sandboxed(settings: &Settings) -> bool {
    settings.commands.sandbox && can_confine()
}
