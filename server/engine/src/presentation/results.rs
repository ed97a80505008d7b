//! How a run, a revert or a redo ended: its text, and whether it counts as success.

use cairn_protocol::format_list;
use cairn_protocol::run::{EventSeverity, FileAction, Outcome, Pause, Restored, RunStatus, RunView, StepState};

use super::pauses::{describe_pause, list_approval_warnings};
use super::text::{format_count, format_steps, format_subject};

/// Follows the list of files that a revert or a redo removed or overwrote.
pub const RECOVERY_HINT: &str = "`cairn recover` has the previous contents";

/// The class of a result. It determines the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    /// The result is on disk.
    Success,
    /// The user has to act first.
    Waiting,
    Failure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub severity: EventSeverity,
    pub text: String,
}

/// The request that produced a [`Restored`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restoration {
    Revert,
    Redo,
}

pub fn classify_outcome(outcome: &Outcome) -> Completion {
    match (&outcome.pause, outcome.status) {
        (Some(Pause::NoModel { .. } | Pause::Model { .. }), _) => Completion::Failure,
        (Some(_), _) | (None, RunStatus::Paused) => Completion::Waiting,
        (None, RunStatus::Done) => Completion::Success,
        (None, _) => Completion::Failure,
    }
}

pub fn classify_restored(restored: &Restored) -> Completion {
    if !restored.not_restored.is_empty() {
        Completion::Failure
    } else if !restored.unsaved.is_empty() {
        Completion::Waiting
    } else {
        Completion::Success
    }
}

/// Returns the state of `run` in one line, for a front end that shows no event log.
pub fn describe_run(run: &RunView) -> Message {
    let failed_step = run.steps.iter().rfind(|step| step.state == StepState::Failed);
    let (severity, text) = match (&run.pause, run.status, failed_step) {
        (Some(pause @ Pause::Approval { approval }), ..) => {
            let parts = [vec![describe_pause(pause, None)], list_approval_warnings(approval)];
            (EventSeverity::Warning, parts.concat().join("; "))
        }
        (Some(pause @ (Pause::Gate { .. } | Pause::Step { .. } | Pause::Manual { .. } | Pause::ByHand { .. })), ..) => {
            (EventSeverity::Info, describe_pause(pause, run.waiting_at.as_deref()))
        }
        (Some(pause), ..) => (EventSeverity::Warning, describe_pause(pause, run.waiting_at.as_deref())),
        (None, RunStatus::Failed, Some(step)) => {
            let reason = step.message.as_deref().and_then(|message| message.lines().next()).unwrap_or("see the plan");
            (EventSeverity::Error, format!("{} failed: {reason}", format_subject(Some(&step.id))))
        }
        (None, RunStatus::Failed, None) => (EventSeverity::Error, "the run failed".to_owned()),
        (None, RunStatus::Done, _) if run.accepted_errors > 0 => {
            let errors = format_count(run.accepted_errors, "new error");
            (EventSeverity::Warning, format!("the run is done, with {errors} that you accepted"))
        }
        (None, RunStatus::Done, _) => (EventSeverity::Success, "the run is done".to_owned()),
        (None, status, _) => (EventSeverity::Info, format!("the run is {status}")),
    };
    Message { severity, text }
}

/// Returns a heading such as `reverted steps 1, 2 of run 4`.
pub fn describe_restored(restored: &Restored, restoration: Restoration) -> String {
    let verb = match restoration {
        Restoration::Revert => "reverted",
        Restoration::Redo => "redid",
    };
    let subject = if restored.steps.is_empty() { "the strays".to_owned() } else { format_steps(&restored.steps) };
    format!("{verb} {subject} of run {}", restored.run)
}

/// Returns a message for each kind of file that does not have its restored contents on disk.
pub fn list_restore_warnings(restored: &Restored) -> Vec<Message> {
    let warnings = [
        (EventSeverity::Error, "not in the checkpoint, so not restored", &restored.not_restored),
        (EventSeverity::Warning, "still to be saved in your editor", &restored.unsaved),
        (EventSeverity::Warning, "strays were left as they are", &restored.strays_kept),
        (
            EventSeverity::Warning,
            "ignored and not reverted, with any earlier version only in `cairn recover`",
            &restored.ignored_kept,
        ),
    ];
    warnings
        .into_iter()
        .filter(|(_, _, paths)| !paths.is_empty())
        .map(|(severity, label, paths)| Message { severity, text: format!("{label}: {}", paths.join(", ")) })
        .collect()
}

/// Returns the whole result in one line. The warnings precede the files, because a status line truncates its end.
pub fn summarize_restored(restored: &Restored, restoration: Restoration) -> Message {
    let warnings = list_restore_warnings(restored);
    let severity = warnings.first().map_or(EventSeverity::Success, |warning| warning.severity);
    let mut parts = vec![describe_restored(restored, restoration)];
    parts.extend(warnings.into_iter().map(|warning| warning.text));
    let list_paths = |action| -> Vec<&str> {
        restored.files.iter().filter(|file| file.action == action).map(|file| file.path.as_str()).collect()
    };
    for action in [FileAction::Deleted, FileAction::Modified, FileAction::Moved] {
        let paths = list_paths(action);
        parts.extend((!paths.is_empty()).then(|| format!("{action} {}", paths.join(", "))));
    }
    let created_paths = list_paths(FileAction::Created);
    parts.extend((!created_paths.is_empty()).then(|| format!("created {}", format_list(created_paths))));
    parts.extend(restored.has_replaced_files().then(|| RECOVERY_HINT.to_owned()));
    Message { severity, text: parts.join("; ") }
}
