//! The text and severity of each event.

use cairn_protocol::format_list;
use cairn_protocol::run::{Event, EventKind, EventSeverity, Pause, Restored, RunStatus};

use super::diagnostics::describe_diagnostics;
use super::pauses::{describe_pause, list_approval_warnings};
use super::results::{RECOVERY_HINT, list_restore_warnings};
use super::text::{describe_file, format_count, format_number, format_steps, format_subject};

/// Returns the event of `kind` for `step` and `run`, with its text and severity.
pub fn create_event(kind: EventKind, step: Option<String>, run: Option<u64>) -> Event {
    let (severity, text) = describe_event(&kind, step.as_deref());
    Event { kind, step, run, text, severity }
}

/// Returns `true` for a warning that must reach a user who is not reading the run's log.
///
/// It excludes what has a display of its own: a pause or an unfinished run has actions, and a diagnostic a position.
pub fn is_notification(event: &Event) -> bool {
    event.severity == EventSeverity::Warning
        && match event.kind {
            EventKind::PlanFinished { status, .. } => status == RunStatus::Done,
            EventKind::Paused { .. } | EventKind::Discarded { .. } | EventKind::Diagnostic { .. } => false,
            // A later step may fix them, and errors that remain pause the run.
            EventKind::NewDiagnostics { .. } => false,
            _ => true,
        }
}

fn describe_event(kind: &EventKind, step_id: Option<&str>) -> (EventSeverity, String) {
    use EventSeverity::{Debug, Error, Info, Output, Success, Warning};
    let subject = format_subject(step_id);
    match kind {
        EventKind::Text { text } | EventKind::CommandOutput { text } => (Output, text.clone()),
        EventKind::Triaged { route, reason } => {
            let activity = match route.as_str() {
                "answer" => "answering",
                "edit" => "editing directly",
                _ => "planning",
            };
            (Info, format!("{activity}: {reason}"))
        }
        EventKind::PlanCreated { path, title } => (Debug, format!("drafted {title} in {path}")),
        EventKind::PlanRevised { changes, .. } => (Info, format!("the plan was edited:\n{}", changes.join("\n"))),
        EventKind::PlanPreviewed { .. } => (Info, "this was a dry run: nothing was written".to_owned()),
        EventKind::PlanApproved { steps, origin } => (Debug, format!("{} approved from {origin}", format_steps(steps))),
        EventKind::PlanStarted { title, resumed: true, .. } => (Debug, format!("resumed {title}")),
        EventKind::PlanStarted { title, steps, .. } => (Info, format!("{title} ({})", format_count(*steps, "step"))),
        EventKind::Diagnostic { line, severity, code, message } => {
            let text = format!("{severity}[{code}]: line {line}: {message}");
            (if severity == "error" { Error } else { Warning }, text)
        }
        EventKind::StepStarted { title, position: 0, .. } => (Info, title.clone()),
        EventKind::StepStarted { title, position, of, .. } => (Info, format!("[{position}/{of}] {subject}: {title}")),
        EventKind::FilesChanged { files } => (Info, files.iter().map(describe_file).collect::<Vec<_>>().join("\n")),
        EventKind::FilesRestored { files, not_restored } => {
            let restored = Restored { files: files.clone(), not_restored: not_restored.clone(), ..Restored::default() };
            let mut lines: Vec<_> = files.iter().map(describe_file).collect();
            lines.extend(restored.has_replaced_files().then(|| RECOVERY_HINT.to_owned()));
            lines.extend(list_restore_warnings(&restored).into_iter().map(|warning| warning.text));
            (if not_restored.is_empty() { Info } else { Warning }, lines.join("\n"))
        }
        EventKind::CommandStarted { command, .. } => (Info, format!("$ {command}")),
        EventKind::CommandFinished { command, ok: true, .. } => (Debug, format!("`{command}` passed")),
        EventKind::CommandFinished { command, outcome, .. } => (Info, format!("`{command}` failed ({outcome})")),
        EventKind::Strays { files } => {
            let lines = files
                .iter()
                .map(|stray| format!("stray: {} {}, outside the scope of {subject}", stray.action, stray.path));
            (Warning, lines.collect::<Vec<_>>().join("\n"))
        }
        EventKind::NewDiagnostics { diagnostics, unchecked } => {
            (Warning, describe_diagnostics(&subject, diagnostics, unchecked))
        }
        EventKind::WaitingForSave { files } => {
            (Warning, format!("{subject} is waiting for you to save {}", format_list(files)))
        }
        EventKind::Saved { file } => (Debug, format!("saved {file}")),
        EventKind::Discarded { files } if files.is_empty() => (Debug, "no discarded edit is left".to_owned()),
        EventKind::Discarded { files } => (Warning, describe_pause(&Pause::Discarded { files: files.clone() }, None)),
        EventKind::StepCompleted { .. } => (Success, format!("{subject} done")),
        EventKind::StepFailed { error, .. } => (Error, format!("{subject} failed: {error}")),
        EventKind::StepSkipped { title, reason } => (Info, format!("skipped {subject} ({title}): {reason}")),
        EventKind::StepReverted { title } => (Info, format!("reverted {subject}: {title}")),
        EventKind::StepRedone { title } => (Info, format!("redid {subject}: {title}")),
        EventKind::ScopeAdded { path } => (Info, format!("added {path} to the scope of {subject}")),
        EventKind::ToolUsed { tool, summary, refused } => {
            let refusal = refused.as_ref().map(|reason| format!(" (refused: {reason})")).unwrap_or_default();
            (Info, format!("{tool} {summary}{refusal}"))
        }
        EventKind::SubagentStarted { question, .. } => (Info, format!("exploring: {question}")),
        EventKind::SubagentFinished { id, ok } => {
            (Debug, format!("sub-agent {id} {}", if *ok { "finished" } else { "failed" }))
        }
        EventKind::Usage { input_tokens, output_tokens, cached_tokens } => {
            (Debug, format!("tokens: {input_tokens} input ({cached_tokens} cached), {output_tokens} output"))
        }
        EventKind::Notice { message } => (Warning, message.clone()),
        // The question is the documented value of this pause's `text` key.
        EventKind::Paused { pause: Pause::Manual { text, .. }, .. } => (Warning, text.clone()),
        EventKind::Paused { pause: Pause::Approval { approval }, message } => {
            (Warning, [vec![message.clone()], list_approval_warnings(approval)].concat().join("; "))
        }
        EventKind::Paused { message, .. } => (Warning, message.clone()),
        EventKind::PlanFinished { status, done, failed, skipped, steps, unverified, accepted_errors } => {
            let mut text = format!("run {status}: {} of {} done", format_number(*done), format_count(*steps, "step"));
            for (count, state) in [(*failed, "failed"), (*skipped, "skipped")] {
                text.extend((count > 0).then(|| format!(", {} {state}", format_number(count))));
            }
            if !unverified.is_empty() {
                text += &format!("; not verified: the manual check of {}", format_steps(unverified));
            }
            if *accepted_errors > 0 {
                text += &format!("; you accepted {}", format_count(*accepted_errors, "new error"));
            }
            let severity = match status {
                RunStatus::Done if unverified.is_empty() && *accepted_errors == 0 => Success,
                RunStatus::Failed => Error,
                _ => Warning,
            };
            (severity, text)
        }
    }
}
