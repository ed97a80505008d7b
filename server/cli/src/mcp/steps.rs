//! What an agent is told about its plan and its step. Each text ends with what to do next.

use std::fmt::Write;

use cairn_protocol::external_agent::{Assignment, Finished};
use cairn_protocol::plan::CheckedPlan;
use cairn_protocol::run::{FileDiff, Pause, RunStatus};

use crate::commands::plan::render;
use crate::output::Output;

pub(super) fn submitted(plan: CheckedPlan) -> String {
    let findings = Output::capture(|out, plan| render::diagnostics(out, &plan.file.name, &plan.diagnostics), &plan);
    let (name, path) = (&plan.file.name, &plan.file.path);
    let next = match plan.diagnostics.iter().any(|finding| finding.is_error()) {
        true => format!("Mend the errors and submit it again with plan = \"{name}\"."),
        false => format!(
            "It is not approved. Ask the user to read it and approve it, in their editor or with \
             `cairn run {name} --by-hand`. Then call current_step."
        ),
    };
    format!("The plan is kept as {name}, in {path}.\n{findings}{next}")
}

pub(super) fn assignment(step: &Assignment) -> String {
    let mut text = format!("Carry out step {} only.\n\n{}\n", step.step, step.wording.trim());
    let staged = if step.staged.is_empty() { String::new() } else { list(&step.staged) };
    let parts = [
        ("The user added to its scope", step.added_scope.join(", ")),
        ("The user's correction", step.note.clone().unwrap_or_default()),
        ("The last attempt, whose edits are in place, failed", step.failure.clone().unwrap_or_default()),
        ("Staged so far", staged),
        ("Earlier steps", step.earlier.join("\n")),
        ("The whole plan, for context", step.plan.clone()),
    ];
    for (title, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
        let _ = write!(text, "\n{title}:\n{}\n", part.trim_end());
    }
    text
}

pub(super) fn staged(files: &[FileDiff]) -> String {
    format!("Staged, and not written until finish_step:\n{}", list(files))
}

fn list(files: &[FileDiff]) -> String {
    files.iter().map(|file| format!("{} +{} -{}\n", file.path, file.added, file.removed)).collect()
}

pub(super) fn finished(Finished { outcome, account }: Finished) -> String {
    let next = match (outcome.pause, outcome.status) {
        (Some(Pause::ByHand { .. }), _) => "Call current_step for the flexible step that waits.".to_owned(),
        (Some(_), _) => "Only the user can go on from here. Tell them so.".to_owned(),
        (None, RunStatus::Failed) => {
            "The edits are kept. If it was your step that failed, stage a fix and call finish_step again.".to_owned()
        }
        (None, status) => format!("The run is {status}."),
    };
    format!("{}\n{next}", account.join("\n"))
}
