//! Why a run is paused, and what the user must know before approving.

use std::collections::BTreeSet;

use cairn_protocol::format_list;
use cairn_protocol::run::{Approval, Pause};

use super::diagnostics::summarize_errors;
use super::text::format_subject;

pub const NO_SANDBOX_WARNING: &str = "there is no sandbox here: commands can write wherever you can";

/// Returns one sentence that explains `pause`. `step_id` is the step at which the run is paused, if there is one.
pub fn describe_pause(pause: &Pause, step_id: Option<&str>) -> String {
    let subject = format_subject(step_id);
    match pause {
        Pause::Approval { approval } if approval.revised => {
            let steps = format_list(approval.steps.iter().map(|step| &step.id));
            format!("the plan changed since it was approved, and these steps need approval again: {steps}")
        }
        Pause::Approval { .. } => "the plan needs your approval".to_owned(),
        Pause::Gate { why, .. } => format!("{subject} is a gate: {why}"),
        Pause::Step { title, .. } => format!("{subject} is next: {title}"),
        Pause::Manual { text, .. } => format!("{subject} needs your verdict: {text}"),
        Pause::NoModel { steps, advice } => {
            format!("the run has not gone on, since its flexible steps ({}) need a model: {advice}", format_list(steps))
        }
        Pause::ByHand { title, .. } => format!("{subject} is to be done by hand, or by an agent over MCP: {title}"),
        Pause::Model { error } => format!("{subject} cannot use the model just now: {error}"),
        Pause::Unsaved { files } if step_id.is_none() => {
            format!("the run ends once you have saved {}", format_list(files))
        }
        Pause::Unsaved { files } => format!("{subject} goes on once you have saved {}", format_list(files)),
        Pause::Discarded { files } => {
            format!("the run's edits to {} were discarded, and are not on disk", format_list(files))
        }
        Pause::Interrupted { command } => {
            format!("{subject} was interrupted in `{command}`, which may have done part of its work")
        }
        Pause::NewErrors { diagnostics } => {
            let first_message = diagnostics.first().map_or("", |error| &error.message);
            format!("the run is not done, since it left {}: {first_message}", summarize_errors(diagnostics))
        }
    }
}

/// Returns the consequences of `approval` that the plan's text does not show. Every front end displays them.
pub fn list_approval_warnings(approval: &Approval) -> Vec<String> {
    let mut warnings = Vec::new();
    let reverted_files: BTreeSet<&str> =
        approval.steps.iter().flat_map(|step| &step.reverts).map(String::as_str).collect();
    if !reverted_files.is_empty() {
        let files = Vec::from_iter(reverted_files).join(", ");
        warnings.push(format!("edited steps run again, so their earlier changes are reverted first: {files}"));
    }
    if !approval.dirty_buffers.is_empty() {
        let files = format_list(&approval.dirty_buffers);
        warnings.push(format!("these buffers have unsaved changes, which you will have to save: {files}"));
    }
    if !approval.sandboxed && approval.can_run_commands() {
        warnings.push(NO_SANDBOX_WARNING.to_owned());
    }
    warnings
}
