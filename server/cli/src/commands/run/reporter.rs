//! A run's events as text for people.

use std::collections::HashSet;

use cairn_engine::presentation::{capitalize, list_approval_warnings};
use cairn_engine::step_name;
use cairn_protocol::run::{Approval, Event, EventKind, EventSeverity, FileDiff, Pause, StepPreview};

use super::render::{file_line, get_style};
use crate::commands::daemon::state::count;
use crate::output::{Output, style};

/// While a run goes by, a longer diff is left to `cairn diff`. One that is put up for approval is never cut.
const DIFF_LINES: usize = 120;

pub struct Reporter {
    /// How to call cairn, for suggested commands.
    cairn: String,
    /// The step whose heading was printed last.
    step: Option<String>,
    /// The steps whose diff the user has just been shown for approval.
    previewed: HashSet<String>,
    /// The steps that have changed files.
    revertible: HashSet<String>,
    /// Whether streamed text has stopped in the middle of a line.
    mid_line: bool,
}

impl Reporter {
    pub fn new(cairn: String) -> Self {
        Self { cairn, step: None, previewed: HashSet::new(), revertible: HashSet::new(), mid_line: false }
    }

    pub fn report(&mut self, out: &mut Output, Event { kind, step, text, severity, .. }: Event) {
        if severity == EventSeverity::Debug {
            return;
        }
        let id = step.clone().unwrap_or_default();
        let is_streamed = severity == EventSeverity::Output;
        let is_another_step = step.is_some() && step != self.step;
        if (!is_streamed || is_another_step) && std::mem::take(&mut self.mid_line) {
            out.end();
        }
        // The steps of a parallel phase take turns on the screen.
        if is_another_step
            && (is_streamed || matches!(kind, EventKind::FilesChanged { .. } | EventKind::CommandStarted { .. }))
        {
            out.styled(style::DIM, step_name(&id)).end();
            self.step = step.clone();
        }
        let margin = if self.step.is_some() { "  " } else { "" };
        let text_style = get_style(severity);
        // A kind is listed only for its layout. The last arm prints the text of any other.
        match kind {
            EventKind::PlanPreviewed { approval } => {
                self.approval(out, &approval);
                out.line(format_args!("{}.", capitalize(&text)));
            }
            EventKind::PlanStarted { .. } => {
                out.styled(style::BOLD, text).end();
            }
            EventKind::StepStarted { title, position, of, .. } => {
                out.end();
                if position > 0 {
                    out.styled(style::DIM, format_args!("[{position}/{of}] "))
                        .styled(style::BOLD, format_args!("Step {id}: "));
                }
                out.styled(style::BOLD, title).end();
                self.step = step;
            }
            EventKind::FilesChanged { files } => {
                let limit = if self.previewed.remove(&id) { 0 } else { DIFF_LINES };
                self.files(out, &id, &files, limit);
                self.revertible.insert(id);
            }
            EventKind::CommandStarted { .. } => {
                out.text("  ").styled(style::ACCENT, text).end();
            }
            EventKind::StepCompleted { .. } => {
                out.text("  ").styled(text_style, format_args!("✓ {text}"));
                if self.revertible.contains(&id) {
                    out.styled(style::DIM, format_args!("; `{} revert {id}` takes it back", self.cairn));
                }
                out.end();
            }
            EventKind::StepFailed { .. } => {
                out.text("  ").styled(text_style, "✗ ").line(text.replace('\n', "\n    "));
            }
            EventKind::PlanRevised { .. } | EventKind::StepSkipped { .. } | EventKind::StepReverted { .. } => {
                out.end().line(capitalize(&text).replace('\n', "\n  "));
            }
            EventKind::Notice { .. } => {
                out.text(margin).styled(text_style, "note: ").line(text.replace('\n', "\n    "));
            }
            EventKind::Paused { pause, message } => self.pause(out, &id, &pause, &message),
            EventKind::PlanFinished { .. } => {
                out.end().styled(text_style.bold(), format_args!("{}.", capitalize(&text))).end();
            }
            _ if is_streamed => self.stream(out, &text),
            _ => {
                for line in text.lines() {
                    out.text(margin).styled(text_style, line).end();
                }
            }
        }
    }

    fn pause(&mut self, out: &mut Output, id: &str, pause: &Pause, message: &str) {
        match pause {
            Pause::Approval { approval } => self.approval(out, approval),
            Pause::Gate { title, commands, files, .. } | Pause::Step { title, commands, files } => {
                let (id, title, commands, files) = (id.to_owned(), title.clone(), commands.clone(), files.clone());
                out.end();
                self.preview(out, &StepPreview { id, title, commands, files, ..StepPreview::default() });
            }
            Pause::ByHand { instructions, scope, .. } => {
                out.line(indented(instructions))
                    .styled(style::DIM, format_args!("  may change: {}", scope.join(", ")))
                    .end()
                    .end();
            }
            _ => {
                out.end();
            }
        }
        out.styled(style::WARNING.bold(), "Paused: ").line(message);
    }

    pub fn approval(&mut self, out: &mut Output, approval: &Approval) {
        out.styled(style::BOLD, &approval.title).end().end();
        approval.steps.iter().for_each(|step| self.preview(out, step));
        if let Some(context) = approval.context.as_deref().filter(|context| !context.trim().is_empty()) {
            out.styled(style::BOLD, "Flexible steps also follow these sections:").end().line(indented(context)).end();
        }
        if approval.sandboxed && approval.can_run_commands() {
            out.line("Commands can write only to the workspace, temporary directories and tool caches.");
        }
        for warning in list_approval_warnings(approval) {
            out.styled(style::WARNING, capitalize(&warning)).end();
        }
    }

    fn preview(&mut self, out: &mut Output, step: &StepPreview) {
        let number = if step.id.starts_with(|first: char| first.is_ascii_digit()) {
            format!("Step {}: ", step.id)
        } else {
            String::new()
        };
        out.styled(style::BOLD, format_args!("{number}{}", step.title));
        if let Some(why) = &step.gate {
            out.styled(style::WARNING, format_args!("  (gate: {why})"));
        }
        out.end();
        if !step.reverts.is_empty() {
            out.styled(style::WARNING, format_args!("  first reverts its changes to {}", step.reverts.join(", ")))
                .end();
        }
        for operation in &step.operations {
            out.styled(style::DIM, format_args!("  {operation}")).end();
        }
        if let Some(prose) = &step.instructions {
            out.line(indented(prose));
        }
        if !step.scope.is_empty() {
            out.styled(style::DIM, format_args!("  may change: {}", step.scope.join(", "))).end();
        }
        self.files(out, &step.id, &step.files, usize::MAX);
        for command in &step.commands {
            out.text("  ").styled(style::ACCENT, format_args!("$ {command}")).end();
        }
        out.end();
        if !step.files.is_empty() {
            self.previewed.insert(step.id.clone());
        }
    }

    fn files(&self, out: &mut Output, id: &str, files: &[FileDiff], limit: usize) {
        for file in files {
            file_line(out, file);
            let mut lines = file.diff.split_inclusive('\n');
            for line in lines.by_ref().take(limit) {
                out.text("    ").diff(line);
            }
            let more = lines.count();
            if more > 0 && limit > 0 {
                out.styled(
                    style::DIM,
                    format_args!("    ... `{} diff {id}` shows {} more", self.cairn, count(more, "line")),
                )
                .end();
            }
        }
    }

    fn stream(&mut self, out: &mut Output, text: &str) {
        // A progress line that redraws itself becomes a line for each state.
        for part in text.replace("\r\n", "\n").replace('\r', "\n").split_inclusive('\n') {
            let margin = if self.mid_line || part == "\n" { "" } else { "    " };
            out.text(margin).styled(style::DIM, part.trim_end_matches('\n'));
            self.mid_line = !part.ends_with('\n');
            if !self.mid_line {
                out.end();
            }
        }
    }
}

fn indented(text: &str) -> String {
    format!("  {}", text.trim().replace('\n', "\n  "))
}
