//! One thread of the agent panel.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandsUpdate, CurrentModeUpdate, SessionMode, SessionModeState, SessionUpdate,
    StopReason, ToolKind,
};
use cairn_engine::presentation::{Restoration, create_event};
use cairn_protocol::agent::{Clarified, Clarify, Converse, Mode, Product, ReviewEdit};
use cairn_protocol::run::{Event, EventKind, Log, Permission, Redo, Retry, RunView, Skip};
use cairn_protocol::{Error, ErrorKind, Request, Result};

use super::file_bridge::FileBridge;
use super::host::{Host, SavePolicy};
use super::panel::{Choice, Panel, fenced};
use crate::client::{Client, Link, Listener};
use crate::root::Target;

/// The first is the default.
const MODES: [(Mode, &str, &str, &str); 3] = [
    (Mode::Auto, "agent", "Agent", "Answers, edits or plans, whichever fits"),
    (Mode::Plan, "plan", "Plan", "Always drafts a plan for you to approve"),
    (Mode::Ask, "ask", "Ask", "Only reads and answers"),
];
const COMMANDS: [(&str, &str); 8] = [
    ("plan", "Draft a plan for a task"),
    ("ask", "Ask about the code"),
    ("run", "Run a plan, given its path or name"),
    ("resume", "Go on with the latest run"),
    ("retry", "Revert the step and run it again, with an optional correction"),
    ("skip", "Revert the step that the run stopped at, and leave it out"),
    ("revert", "Revert the last step, a numbered one, or all"),
    ("redo", "Undo the last revert"),
];

pub(super) struct Session {
    pub panel: Panel,
    pub host: Host,
    pub save_policy: Mutex<SavePolicy>,
    target: Target,
    client: Mutex<Client>,
    link: Link,
    cancelled: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    mode: Mode,
    conversation: Option<u64>,
    awaited: Option<Awaited>,
}

/// What the user's next message is taken for. The panel cannot take typed text in the middle of a turn.
pub(super) enum Awaited {
    /// A note on how to revise this plan.
    Revision(String),
    /// The answer to a clarifying question, which this request ends with.
    Answer(Converse),
}

pub(super) fn modes() -> SessionModeState {
    let modes = MODES.map(|(_, id, name, description)| SessionMode::new(id, name).description(description));
    SessionModeState::new(MODES[0].1, modes.into())
}

impl Session {
    pub fn new(panel: Panel, host: Host, target: Target) -> Self {
        let client = Client::new(target.clone());
        Self {
            panel,
            host,
            target,
            link: client.link(),
            client: Mutex::new(client),
            cancelled: AtomicBool::new(false),
            state: Mutex::default(),
            save_policy: Mutex::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.panel.root
    }

    pub fn announce_commands(&self) {
        let commands = COMMANDS.map(|(name, description)| AvailableCommand::new(name, description));
        self.panel.update(SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.into())));
    }

    pub fn set_mode(&self, id: &str) -> Option<()> {
        let mut state = self.state.lock().unwrap();
        (state.mode, state.awaited) = (MODES.iter().find(|mode| mode.1 == id)?.0, None);
        Some(())
    }

    /// Plan mode lasts until a plan is approved or rejected.
    pub fn end_plan_mode(&self) {
        let mut state = self.state.lock().unwrap();
        if state.mode == Mode::Plan {
            state.mode = Mode::Auto;
            self.panel.update(SessionUpdate::CurrentModeUpdate(CurrentModeUpdate::new(MODES[0].1)));
        }
    }

    pub fn await_message(&self, awaited: Awaited, invitation: &str) {
        self.state.lock().unwrap().awaited = Some(awaited);
        self.panel.paragraph(invitation);
    }

    pub fn begin_turn(&self) {
        self.cancelled.store(false, Ordering::SeqCst);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::SeqCst);
        self.link.cancel();
    }

    /// Blocks until the turn is over.
    pub fn prompt(&self, text: &str) -> StopReason {
        *self.save_policy.lock().unwrap() = SavePolicy::default();
        let outcome = match self.needs_file_bridge() {
            true => FileBridge::connect_during(&self.target, &self.panel, || self.dispatch(text)),
            false => self.dispatch(text),
        };
        if self.cancelled.load(Ordering::SeqCst) {
            return StopReason::Cancelled;
        }
        if let Some(error) = outcome.err().filter(|error| error.kind != ErrorKind::Cancelled) {
            self.panel.paragraph(fenced(&error.full_text()));
        }
        StopReason::EndTurn
    }

    fn dispatch(&self, text: &str) -> Result<()> {
        let (mode, conversation, awaited) = {
            let mut state = self.state.lock().unwrap();
            (state.mode, state.conversation, state.awaited.take())
        };
        let (word, rest) = text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()));
        let argument = Some(rest.to_owned()).filter(|rest| !rest.is_empty());
        let request = |text: &str, mode| Converse {
            text: text.into(),
            mode,
            conversation,
            interactive: true,
            ..Converse::default()
        };
        match (word, awaited) {
            ("/plan", _) => self.converse(request(rest, Mode::Plan)),
            ("/ask", _) => self.converse(request(rest, Mode::Ask)),
            ("/run", _) => self.review(rest),
            ("/resume", _) => self.resume(rest),
            ("/retry", _) => self.follow(&Retry { note: argument, attended: true, ..Retry::default() }),
            ("/skip", _) => self.follow(&Skip { attended: true }),
            ("/redo", _) => self.restore(Restoration::Redo, &Redo {}),
            ("/revert", _) => self.revert(argument),
            (_, Some(Awaited::Revision(plan))) => self.converse(Converse { plan: Some(plan), ..request(text, mode) }),
            (_, Some(Awaited::Answer(asked))) => {
                self.converse(Converse { text: format!("{}{text}", asked.text), ..asked })
            }
            (_, None) => self.converse(request(text, mode)),
        }
    }

    fn converse(&self, request: Converse) -> Result<()> {
        let mut settled = request.text.clone();
        let mut clarify = |Clarify { question, options }| {
            let choices: Vec<_> =
                options.iter().map(|option| Choice::Allow(option)).chain([Choice::Reject("Other…")]).collect();
            let chosen = self.panel.choose(&question, ToolKind::Think, Vec::new(), &choices);
            let answer = chosen.and_then(|at| options.get(at).cloned());
            settled += &format!("\n\nYou asked: {question}\nMy answer: {}", answer.as_deref().unwrap_or_default());
            if chosen == Some(options.len()) {
                let asked = Converse { text: settled.clone(), mode: Mode::Plan, ..request.clone() };
                self.await_message(Awaited::Answer(asked), &format!("{question} Type your answer."));
                return Err(Error::cancelled());
            }
            Ok(Clarified { answer })
        };
        let reply = self.stream(&request, &mut |incoming| incoming.answer(&mut clarify))?;
        self.state.lock().unwrap().conversation = Some(reply.conversation);
        match reply.outcome {
            Product::Plan(drafted) => self.present(drafted),
            Product::Answer(_) | Product::Edit(_) => Ok(()),
        }
    }

    pub fn request<R: Request>(&self, request: &R) -> Result<R::Response> {
        self.stream(request, &mut |_| Ok(()))
    }

    /// Sends a request, drawing its events and putting its questions to the user. `listener` sees each message too.
    pub fn stream<R: Request>(&self, request: &R, listener: Listener) -> Result<R::Response> {
        let (panel, mut output) = (&self.panel, String::new());
        let go_on = || if self.cancelled.load(Ordering::SeqCst) { Err(Error::cancelled()) } else { Ok(()) };
        go_on()?;
        let mut changed = Vec::new();
        let response = self.client.lock().unwrap().stream(request, &mut |incoming| {
            // The cancel may have come before the daemon had the request.
            if go_on().is_err() {
                self.link.cancel();
            }
            if let Some(mut event) = incoming.notification::<Event>()? {
                match &event.kind {
                    EventKind::StepStarted { .. } | EventKind::Paused { .. } | EventKind::PlanFinished { .. } => {
                        self.show_progress(event.run)
                    }
                    EventKind::FilesChanged { files } | EventKind::FilesRestored { files, .. } => {
                        changed.extend(files.iter().map(|file| file.path.clone()));
                        self.save_policy.lock().unwrap().changes.extend_from_slice(files);
                    }
                    EventKind::WaitingForSave { files } => {
                        let files = self.save_buffers(files.clone());
                        if files.is_empty() {
                            return Ok(());
                        }
                        event = create_event(EventKind::WaitingForSave { files }, event.step, event.run);
                    }
                    _ => {}
                }
                panel.event(event, &mut output);
            }
            incoming.answer(|Permission { title, detail }| {
                Ok(panel.confirm(&title, ToolKind::Other, vec![fenced(&detail).into()], ["Allow", "Deny"]))
            })?;
            incoming.answer(|ReviewEdit { files, .. }| {
                let accepted =
                    panel.confirm("Make this edit?", ToolKind::Edit, panel.diffs(&files), ["Accept", "Reject"]);
                Ok(accepted && self.await_unseen_saves(files.iter().map(|file| &file.path)))
            })?;
            listener(incoming)
        });
        changed.sort();
        changed.dedup();
        self.save_buffers(changed);
        response
    }

    /// A request on a connection of its own, which can be made while another is being served.
    pub fn aside<R: Request>(&self, request: &R) -> Result<R::Response> {
        Client::new(self.target.clone()).request(request)
    }

    /// The run with this number, or the latest.
    pub fn run(&self, number: Option<u64>) -> Option<RunView> {
        self.aside(&Log { run: number.map(|number| number.to_string()), all: false }).ok()?.runs.into_iter().next()
    }

    pub fn show_progress(&self, run: Option<u64>) {
        if let Some(run) = self.run(run) {
            self.panel.progress(run.steps.into_iter().map(|step| (format!("{} {}", step.id, step.title), step.state)));
        }
    }
}
