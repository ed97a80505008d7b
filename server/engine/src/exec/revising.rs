//! Makes a run follow its plan as the user edits it.

use std::sync::Arc;

use cairn_plan::Plan;
use cairn_protocol::format_list;
use cairn_protocol::run::EventKind;
use cairn_workspace::Stamp;

use super::approval::require_valid_plan;
use crate::error::Result;
use crate::run::{SkipReason, StepTransition, Transition};
use crate::session::Session;

/// Reads a run's plan again before each step, at the cost of a `stat` while it does not change.
#[derive(Default)]
pub struct PlanWatcher {
    stamp: Option<Stamp>,
}

impl PlanWatcher {
    /// Follows the plan's file, and returns `true` if it had changed. If the file is gone, the run's text stands.
    pub fn follow_file(&mut self, session: &Session) -> Result<bool> {
        let Some(path) = session.get_run().state.path.clone() else { return Ok(false) };
        let is_open = !session.core.workspace.buffers(&path).is_empty();
        let stamp = path.metadata().ok().and_then(|metadata| Stamp::of(&metadata)).filter(|_| !is_open);
        if std::mem::replace(&mut self.stamp, stamp) == stamp && stamp.is_some() {
            return Ok(false);
        }
        session.get_caller().plans.read(&path).map_or(Ok(false), |text| follow_text(session, &text))
    }
}

/// Takes up the plan as it now reads, unless that has errors. Returns `true` if it had changed.
pub fn follow_text(session: &Session, text: &str) -> Result<bool> {
    let run = session.get_run();
    let old = run.get_revision().clone();
    if *old.plan.text == *text {
        return Ok(false);
    }
    let plan = Arc::new(Plan::parse(text));
    if plan.hash != old.plan.hash || !plan.problems.is_empty() {
        require_valid_plan(&session.core, &run.preview_revision(plan.clone()), session.get_caller())?;
    }
    let (revision, changes) = run.revise(plan);
    let history = session.get_history();
    let removed = || old.slots.iter().filter(|slot| revision.find_slot(slot.key).is_none());
    let has_changes = |key| history.applied_by(key).any(|checkpoint| checkpoint.is_step_work());
    let orphaned: Vec<&String> = removed().filter(|slot| has_changes(slot.key)).map(|slot| &slot.step.id).collect();
    let abandoned = removed().filter(|slot| run.get_status(slot.key).is_in_progress());
    let mut transitions: Vec<_> =
        abandoned.map(|slot| Transition::Step(slot.key, StepTransition::Skip(SkipReason::Requested))).collect();
    transitions.extend(run.list_revision_transitions(&revision, !changes.is_empty()));
    session.record(transitions)?;

    if !changes.is_empty() {
        let path = run.state.path.as_deref().map(|path| session.core.format_path(path)).unwrap_or_default();
        session.emit(None, EventKind::PlanRevised { path, changes });
    }
    if !orphaned.is_empty() {
        let message = format!(
            "step {} was removed from the plan, and its changes stay in the files until all steps are reverted",
            format_list(orphaned)
        );
        session.emit_notice(None, message);
    }
    Ok(true)
}
