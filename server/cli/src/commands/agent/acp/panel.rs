//! Draws cairn's events and questions in the editor's agent panel.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentChunk, Diff, PermissionOption, PermissionOptionKind, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus,
    ReadTextFileRequest, RequestPermissionOutcome, RequestPermissionRequest, SessionId, SessionNotification,
    SessionUpdate, ToolCall, ToolCallContent, ToolCallId, ToolCallLocation, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind, WriteTextFileRequest,
};
use agent_client_protocol::{Client, JsonRpcRequest};
use cairn_engine::presentation::capitalize;
use cairn_protocol::run::{Event, EventKind, EventSeverity, FileDiff, StepState};

/// How much of the end of a failed command's output is repeated in the thread.
const FAILURE_LINES: usize = 30;

pub(super) struct Panel {
    connection: ConnectionTo<Client>,
    session: SessionId,
    pub root: PathBuf,
    cards: AtomicU64,
}

/// A button of a permission request.
pub(super) enum Choice<'a> {
    Allow(&'a str),
    Reject(&'a str),
}

impl Panel {
    pub fn new(connection: ConnectionTo<Client>, session: SessionId, root: PathBuf) -> Self {
        Self { connection, session, root, cards: AtomicU64::new(0) }
    }

    /// An editor that has gone ends the process anyway.
    pub fn update(&self, update: SessionUpdate) {
        let _ = self.connection.send_notification(SessionNotification::new(self.session.clone(), update));
    }

    fn ask<R: JsonRpcRequest>(&self, request: R) -> Option<R::Response> {
        futures::executor::block_on(self.connection.send_request(request).block_task()).ok()
    }

    /// The file as the editor shows it, saved or not.
    pub fn read_buffer(&self, path: impl AsRef<Path>) -> Option<String> {
        Some(self.ask(ReadTextFileRequest::new(self.session.clone(), self.root.join(path)))?.content)
    }

    pub fn write_buffer(&self, path: impl AsRef<Path>, text: String) -> bool {
        self.ask(WriteTextFileRequest::new(self.session.clone(), self.root.join(path), text)).is_some()
    }

    pub fn say(&self, text: impl Into<String>) {
        self.update(SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into().into())));
    }

    pub fn paragraph(&self, text: impl std::fmt::Display) {
        self.say(format!("\n\n{text}\n\n"));
    }

    /// The steps as the panel's plan, each a label with its state.
    pub fn progress(&self, steps: impl Iterator<Item = (String, StepState)>) {
        let entries = steps.map(|(label, state)| {
            let (label, status) = match state {
                StepState::Pending => (label, PlanEntryStatus::Pending),
                StepState::Running | StepState::Paused => (label, PlanEntryStatus::InProgress),
                StepState::Done | StepState::Unsaved => (label, PlanEntryStatus::Completed),
                other => (format!("{label} ({other})"), PlanEntryStatus::Pending),
            };
            PlanEntry::new(label, PlanEntryPriority::Medium, status)
        });
        self.update(SessionUpdate::Plan(Plan::new(entries.collect())));
    }

    /// `output` gathers what the running command has printed.
    pub fn event(&self, Event { kind, text, severity, .. }: Event, output: &mut String) {
        // A kind is listed only for its layout. The last arm shows the text of any other.
        match kind {
            EventKind::Text { .. } => self.say(text),
            EventKind::Triaged { .. } | EventKind::SubagentStarted { .. } => {
                let thought = format!("{text}\n");
                self.update(SessionUpdate::AgentThoughtChunk(ContentChunk::new(thought.into())));
            }
            EventKind::ToolUsed { tool, summary, refused } => {
                let content = refused.iter().map(|reason| fenced(reason).into()).collect();
                self.card(&format!("{tool} {summary}"), kind_of(&tool), refused.is_none(), content);
            }
            EventKind::FilesChanged { files } => {
                let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
                self.changed(&format!("Changed {}", paths.join(", ")), &files);
            }
            // A command gets its card when it has ended.
            EventKind::CommandStarted { .. } => output.clear(),
            EventKind::CommandOutput { .. } => *output += &text,
            EventKind::CommandFinished { command, ok, outcome, .. } => {
                let printed = format!("{}\n[{outcome}]", std::mem::take(output).trim_end());
                self.card(&command, ToolKind::Execute, ok, vec![fenced(&printed).into()]);
                // Zed keeps a command's card shut.
                if !ok {
                    let start = printed.rmatch_indices('\n').nth(FAILURE_LINES).map_or(0, |(at, _)| at + 1);
                    self.paragraph(fenced(&printed[start..]));
                }
            }
            EventKind::StepStarted { .. } => self.paragraph(format_args!("**{}**", escape_markdown(&text))),
            EventKind::StepFailed { .. } => self.paragraph(fenced(&text)),
            // These are followed by a permission request, or by the list of actions.
            EventKind::PlanPreviewed { .. } | EventKind::Paused { .. } => {}
            _ if severity == EventSeverity::Debug => {}
            _ => self.message(&text),
        }
    }

    /// Shows a message of the engine as plain text.
    pub fn message(&self, text: &str) {
        self.paragraph(escape_markdown(&capitalize(text)).replace('\n', "  \n"));
    }

    /// Asks, and gives the position of the choice that the user made; `None` if they dismissed the question.
    pub fn choose(
        &self,
        title: &str,
        kind: ToolKind,
        content: Vec<ToolCallContent>,
        choices: &[Choice],
    ) -> Option<usize> {
        let call = self.call(title, kind, content);
        let id = call.tool_call_id.clone();
        self.update(SessionUpdate::ToolCall(call.clone()));
        let options = choices.iter().enumerate().map(|(at, choice)| match *choice {
            Choice::Allow(name) => PermissionOption::new(at.to_string(), name, PermissionOptionKind::AllowOnce),
            Choice::Reject(name) => PermissionOption::new(at.to_string(), name, PermissionOptionKind::RejectOnce),
        });
        let request = RequestPermissionRequest::new(self.session.clone(), call.into(), options.collect());
        let chosen = match self.ask(request)?.outcome {
            RequestPermissionOutcome::Selected(selected) => {
                selected.option_id.0.parse().ok().filter(|at| *at < choices.len())
            }
            _ => None,
        };
        let fields = ToolCallUpdateFields::new()
            .status(status(chosen.is_some_and(|at| matches!(choices[at], Choice::Allow(_)))));
        self.update(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id, fields)));
        chosen
    }

    pub fn confirm(&self, title: &str, kind: ToolKind, content: Vec<ToolCallContent>, [yes, no]: [&str; 2]) -> bool {
        self.choose(title, kind, content, &[Choice::Allow(yes), Choice::Reject(no)]) == Some(0)
    }

    /// Whole texts where the daemon sent them, and otherwise the two sides of the hunks. Each follows its file's
    /// name, which Zed does not show.
    pub fn diffs(&self, files: &[FileDiff]) -> Vec<ToolCallContent> {
        let diff = |file: &FileDiff| {
            let side = |sign| -> String {
                file.diff.split_inclusive('\n').filter_map(|line| line.strip_prefix([' ', sign])).collect()
            };
            let old = file.before.clone().or_else(|| Some(side('-')).filter(|text| !text.is_empty()));
            Diff::new(self.root.join(&file.path), file.after.clone().unwrap_or_else(|| side('+'))).old_text(old).into()
        };
        let name = |file: &FileDiff| {
            let origin = file.old_path.as_ref().map(|old| format!("{} → ", code(old))).unwrap_or_default();
            format!("{origin}{} +{} −{}", code(&file.path), file.added, file.removed).into()
        };
        files
            .iter()
            .flat_map(|file| [Some(name(file)), (!file.diff.is_empty()).then(|| diff(file))])
            .flatten()
            .collect()
    }

    pub fn changed(&self, title: &str, files: &[FileDiff]) {
        self.card(title, ToolKind::Edit, true, self.diffs(files));
    }

    fn card(&self, title: &str, kind: ToolKind, ok: bool, content: Vec<ToolCallContent>) {
        self.update(SessionUpdate::ToolCall(self.call(title, kind, content).status(status(ok))));
    }

    fn call(&self, title: &str, kind: ToolKind, content: Vec<ToolCallContent>) -> ToolCall {
        let location = |content: &ToolCallContent| match content {
            ToolCallContent::Diff(diff) => Some(ToolCallLocation::new(&diff.path)),
            _ => None,
        };
        let id = ToolCallId::new(format!("call-{}", self.cards.fetch_add(1, Ordering::Relaxed)));
        ToolCall::new(id, title.trim())
            .kind(kind)
            .locations(content.iter().filter_map(location).collect())
            .content(content)
    }
}

/// Text that must stay text in the panel's Markdown.
pub(super) fn fenced(text: &str) -> String {
    cairn_plan::fenced("", &crate::output::neutralise(text.trim_end())).trim_end().to_owned()
}

/// Keeps a path such as `app/[id]/page.tsx`, or a plan's words, from becoming a link, an image or HTML.
pub(super) fn escape_markdown(text: &str) -> String {
    crate::output::neutralise(text).replace('[', "\\[").replace('<', "\\<")
}

/// As [`fenced`], within a line.
fn code(text: &str) -> String {
    let fence = cairn_plan::fence_for(text);
    format!("{fence} {} {fence}", crate::output::neutralise(text).replace('\n', " "))
}

fn status(ok: bool) -> ToolCallStatus {
    if ok { ToolCallStatus::Completed } else { ToolCallStatus::Failed }
}

fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "read_file" | "show" | "list_files" => ToolKind::Read,
        "write_file" | "edit_file" | "run_subplan" => ToolKind::Edit,
        "delete_file" => ToolKind::Delete,
        "run_command" => ToolKind::Execute,
        "search" | "find_text" | "callers" | "callees" | "refs" | "impact" | "call_paths" | "map" | "explore" => {
            ToolKind::Search
        }
        _ => ToolKind::Other,
    }
}
