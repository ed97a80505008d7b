//! Summarizes a run's events for an external agent.

use cairn_protocol::run::{Event, EventKind, EventSeverity};
use cairn_redaction::RedactedText;

/// How much of the end of a failed command's output is reported.
const MAX_REPORTED_OUTPUT_BYTES: usize = 8 << 10;
/// How much is buffered. It is more than is reported, so that redaction sees whole values at the cut.
const MAX_BUFFERED_OUTPUT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct EventLog {
    entries: Vec<Entry>,
    /// The output of the running command.
    output: String,
    /// Every command that has finished, one on each line.
    commands: String,
}

enum Entry {
    /// Consecutive messages, joined so that they are redacted in one pass.
    Messages(String),
    /// What `command` printed.
    Output { command: String, text: String },
}

impl EventLog {
    pub(super) fn add_event(&mut self, event: &Event) {
        match &event.kind {
            _ if event.severity == EventSeverity::Output => {
                self.output += &event.text;
                self.output.drain(..find_tail_offset(&self.output, MAX_BUFFERED_OUTPUT_BYTES));
            }
            EventKind::CommandStarted { .. } => self.output.clear(),
            EventKind::CommandFinished { command, ok, .. } => {
                self.add_message(&event.text);
                self.commands.extend([command, "\n"]);
                if !ok {
                    self.entries
                        .push(Entry::Output { command: command.clone(), text: std::mem::take(&mut self.output) });
                }
            }
            _ if event.severity == EventSeverity::Debug => {}
            _ => self.add_message(&event.text),
        }
    }

    fn add_message(&mut self, message: &str) {
        match self.entries.last_mut() {
            Some(Entry::Messages(messages)) => messages.extend(["\n", message]),
            _ => self.entries.push(Entry::Messages(message.to_owned())),
        }
    }

    /// `redact_output` receives a command and its output.
    pub(super) fn into_lines(self, redact_output: impl Fn(&str, &str) -> RedactedText) -> Vec<String> {
        let mut lines = Vec::new();
        for entry in self.entries {
            match entry {
                // The message of a failed edit quotes its file.
                Entry::Messages(messages) => {
                    lines.extend(redact_output(&self.commands, &messages).lines().map(str::to_owned))
                }
                Entry::Output { command, text } => {
                    let text = redact_output(&command, &text);
                    lines.push(text[find_tail_offset(&text, MAX_REPORTED_OUTPUT_BYTES)..].to_owned());
                }
            }
        }
        lines
    }
}

/// Returns the offset of the longest suffix of `text` that has at most `max_bytes`.
fn find_tail_offset(text: &str, max_bytes: usize) -> usize {
    text.ceil_char_boundary(text.len().saturating_sub(max_bytes))
}
