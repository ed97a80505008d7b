//! What cairn promises, in terms of markers. The model does not predict what a request does: it records what the user
//! has written, approved and submitted, and checks each snapshot against that.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::plan::{Operation, Plan, Step};
use crate::tree::{DELETED_FILE, HEADER_LINE, Markers, OVERWRITTEN_FILE, Snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Invariant {
    /// A line that the user has not discarded or overwritten is on disk, in a buffer or in `cairn recover`.
    UserLineIsRecoverable,
    /// It leaves the disk and the buffers only if it was submitted as a step, or an approved step destroyed its file.
    UserLineStays,
    /// The plan's file holds what the user wrote.
    PlanIsUnchanged,
    /// A version of a step is written only after a `--yes` that was given while the plan had that version.
    WriteIsApproved,
    /// Typing reaches the disk only by the user's save or by `--save`.
    TypingStaysUnsaved,
    /// After exit status 0, the current version of each step that is not skipped or reverted is on disk.
    DoneStepIsOnDisk,
    /// After exit status 0, no superseded version is on disk.
    SupersededVersionIsGone,
    /// After a revert with exit status 0, no version of a reverted step is on disk.
    RevertedStepIsGone,
    RequestEnds,
    NoInternalError,
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub invariant: Invariant,
    pub message: String,
}

pub type Verdict<T = ()> = Result<T, Violation>;

pub fn require(condition: bool, invariant: Invariant, describe: impl FnOnce() -> String) -> Verdict {
    if condition { Ok(()) } else { Err(Violation { invariant, message: describe() }) }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum LineState {
    #[default]
    Unsaved,
    Saved,
    Discarded,
    Overwritten,
}

#[derive(Default)]
struct UserLine {
    /// The file in which it was written.
    path: String,
    state: LineState,
    /// It was on disk before the open by-hand step began, so it is no part of that step.
    predates_by_hand_step: bool,
    is_submitted: bool,
    /// An approved step or a `--save` has destroyed the text of its file.
    is_destroyed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SaveOrigin {
    User,
    Request,
    /// A `cairn/save` that a stalled editor handles after its timeout.
    LateRequest,
}

/// The markers of one file at the moment when the editor saves it.
pub struct Save {
    pub origin: SaveOrigin,
    /// Those of the disk text that the buffer derives from.
    pub base_markers: Markers,
    pub disk_markers: Markers,
    pub buffer_markers: Markers,
    pub late_markers: Markers,
}

#[derive(Default)]
pub struct Model {
    /// The latest snapshot that was checked.
    pub snapshot: Snapshot,
    /// Whether a request with `--save` is in progress, or queued in a stalled editor.
    pub may_save_typing: bool,
    user_lines: BTreeMap<String, UserLine>,
    approved_markers: Markers,
    /// Step markers that the user has removed from the disk or put back, so that cairn does not control their presence.
    user_controlled_markers: Markers,
    /// Step markers that the latest run has no checkpoint of, so that it cannot remove them.
    unowned_markers: Markers,
}

/// Returns the state of `step` in `run`, a run of `cairn log`.
fn get_step_state<'a>(run: &'a Value, step: &Step) -> &'a str {
    let id = step.number.to_string();
    let view = run["steps"].as_array().into_iter().flatten().find(|view| view["id"] == id);
    view.map_or("absent", |view| view["state"].as_str().unwrap())
}

/// Returns the scope of each by-hand step that has begun and is not finished. `None` is every file.
fn list_by_hand_scopes(plan: &Plan, run: &Value) -> Vec<Option<&'static str>> {
    let get_scope = |step: &Step| match (step.operation, get_step_state(run, step)) {
        (Operation::ByHand(scope), "running" | "paused" | "failed") => Some(scope),
        _ => None,
    };
    plan.steps.iter().filter_map(get_scope).collect()
}

impl Model {
    fn add_line(&mut self, path: &str, state: LineState) -> String {
        let marker = format!("user{}", self.user_lines.len() + 1);
        self.user_lines.insert(marker.clone(), UserLine { path: path.into(), state, ..UserLine::default() });
        marker
    }

    /// Returns the new line's marker.
    pub fn add_typed_line(&mut self, path: &str) -> String {
        self.add_line(path, LineState::Unsaved)
    }

    /// Returns the new line's marker.
    pub fn add_saved_line(&mut self, path: &str) -> String {
        self.add_line(path, LineState::Saved)
    }

    pub fn record_discard(&mut self, buffer_markers: &Markers) {
        for (marker, line) in &mut self.user_lines {
            if line.state == LineState::Unsaved && buffer_markers.contains(marker) {
                line.state = LineState::Discarded;
            }
        }
    }

    pub fn record_save(&mut self, save: &Save) {
        let overwritten_markers = &(&save.disk_markers - &save.base_markers) - &save.buffer_markers;
        let restored_markers = &(&save.base_markers & &save.buffer_markers) - &save.disk_markers;
        let saves_typing = save.origin == SaveOrigin::User || self.may_save_typing;
        // cairn cannot know what happened to the file between its request and a late save.
        let is_user_responsible = save.origin != SaveOrigin::Request;
        for (marker, line) in &mut self.user_lines {
            if save.buffer_markers.contains(marker) && saves_typing {
                line.state = LineState::Saved;
            } else if overwritten_markers.contains(marker) && is_user_responsible {
                line.state = LineState::Overwritten;
            } else if overwritten_markers.contains(marker) && saves_typing {
                line.is_destroyed = true;
            }
        }
        if is_user_responsible {
            self.user_controlled_markers.extend(overwritten_markers.into_iter().chain(restored_markers));
        }
        if is_user_responsible || saves_typing {
            self.user_controlled_markers.extend(&save.late_markers & &(&save.disk_markers ^ &save.buffer_markers));
        }
    }

    pub fn record_approval(&mut self, markers: impl Iterator<Item = String>) {
        self.approved_markers.extend(markers);
    }

    /// Records that the user continues `run`, which submits what they wrote for its open by-hand step.
    pub fn record_submission(&mut self, plan: &Plan, run: &Value) {
        for scope in list_by_hand_scopes(plan, run) {
            for line in self.user_lines.values_mut() {
                line.is_submitted |= !line.predates_by_hand_step && scope.is_none_or(|path| path == line.path);
            }
        }
    }

    /// Records that the step markers of the latest snapshot belong to a run other than the latest.
    pub fn disown_present_markers(&mut self) {
        self.unowned_markers.extend(self.snapshot.list_markers().cloned());
    }

    /// Checks what must hold at every moment. Returns the user's markers that `cairn recover` must have.
    pub fn check_snapshot(&mut self, snapshot: Snapshot, plan: &Plan, run: &Value) -> Verdict<Markers> {
        self.snapshot = snapshot;
        let snapshot = &self.snapshot;
        for marker in snapshot.list_markers().filter(|marker| !self.user_lines.contains_key(*marker)) {
            require(self.approved_markers.contains(marker), Invariant::WriteIsApproved, || {
                format!("{marker} was written without approval")
            })?;
        }
        let has_open_by_hand_step = !list_by_hand_scopes(plan, run).is_empty();
        let mut removed_markers = Markers::new();
        for (marker, line) in &mut self.user_lines {
            let is_in_buffer = snapshot.buffer_markers.contains(marker);
            if snapshot.is_on_disk(marker) {
                // A submitted line is the step's, which cairn may write again after its buffer has lost it.
                if line.is_submitted && !is_in_buffer {
                    line.state = LineState::Saved;
                }
                let is_saved = matches!(line.state, LineState::Saved | LineState::Overwritten);
                require(is_saved, Invariant::TypingStaysUnsaved, || format!("{marker} is on disk, but was not saved"))?;
                line.predates_by_hand_step |= !has_open_by_hand_step;
                continue;
            }
            let is_file_destroyed = [DELETED_FILE, OVERWRITTEN_FILE].contains(&line.path.as_str())
                && snapshot.files.get(&line.path).is_none_or(|text| !text.contains(HEADER_LINE));
            line.is_destroyed |= line.state == LineState::Saved && is_file_destroyed;
            if !is_in_buffer && matches!(line.state, LineState::Unsaved | LineState::Saved) {
                require(line.is_submitted || line.is_destroyed, Invariant::UserLineStays, || {
                    format!("{marker}, written in {}, is neither on disk nor in a buffer", line.path)
                })?;
                removed_markers.insert(marker.clone());
            }
        }
        Ok(removed_markers)
    }

    /// Checks the latest snapshot after `run`, `resume`, `retry` or `skip` of `plan` has exited with status 0.
    pub fn check_finished_run(&self, plan: &Plan, run: &Value) -> Verdict {
        let has_deletion =
            plan.steps.iter().any(|step| step.operation == Operation::Delete && get_step_state(run, step) == "done");
        for step in &plan.steps {
            let marker = step.get_marker();
            let state = get_step_state(run, step);
            let is_exempt = matches!(state, "skipped" | "reverted")
                || self.user_controlled_markers.contains(&marker)
                || (has_deletion && step.operation == Operation::Edit(DELETED_FILE));
            let file_count = self.snapshot.disk_markers.get(&marker).copied().unwrap_or(0);
            // A rename cannot reach a use that an earlier run left under another name.
            let has_leftover = step.list_markers().any(|old| old != marker && self.unowned_markers.contains(&old));
            let expected_count = if has_leftover { 1 } else { step.count_marked_files() };
            require(is_exempt || file_count >= expected_count, Invariant::DoneStepIsOnDisk, || {
                format!("step {} is {state}, and {marker} is in {file_count} files on disk", step.number)
            })?;
            for old_marker in step.list_markers().filter(|old_marker| *old_marker != marker) {
                self.check_absence(&old_marker, Invariant::SupersededVersionIsGone)?;
            }
        }
        Ok(())
    }

    /// Checks the latest snapshot after a revert of `step` has exited with status 0.
    pub fn check_reverted_step(&self, step: &Step) -> Verdict {
        step.list_markers().try_for_each(|marker| self.check_absence(&marker, Invariant::RevertedStepIsGone))
    }

    fn check_absence(&self, marker: &str, invariant: Invariant) -> Verdict {
        let is_exempt = self.user_controlled_markers.contains(marker) || self.unowned_markers.contains(marker);
        require(is_exempt || !self.snapshot.is_on_disk(marker), invariant, || format!("{marker} is still on disk"))
    }
}
