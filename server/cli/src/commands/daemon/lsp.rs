//! `cairn lsp`: carries messages between an editor and the daemon, and outlives the daemon.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use cairn_lsp::Replay;
use cairn_protocol::daemon::Stopping;
use cairn_protocol::wire::{Frames, Message, frame, to_json};
use cairn_protocol::{Error, ErrorKind, Notification, Result};
use cairn_workspace::Directories;
use interprocess::local_socket::Stream;
use serde_json::{Value, json};

use crate::launch;
use crate::root::{Target, project_around};
use crate::shell::{Exit, Shell};

/// After `cairn stop`, how often to look for a daemon that another client has started.
const LOOK_AGAIN: Duration = Duration::from_millis(200);
/// A daemon that dies again within this time is not restarted until the editor asks for something.
const CRASH_LOOP: Duration = Duration::from_secs(5);
/// How many connections in a row may end without a word, as they do while a killed daemon's socket is still open.
const MAX_SILENT: usize = 5;

/// A message's body, or `None` when that side has closed.
enum Event {
    Editor(Option<Vec<u8>>),
    Daemon(Option<Vec<u8>>),
}

struct Bridge {
    target: Target,
    replay: Replay,
    daemon: Option<Arc<Stream>>,
    events: SyncSender<Event>,
    /// The editor's requests that have no response yet.
    pending: Vec<Message>,
    /// Requests that an exiting daemon turned away, for the next one.
    deferred: Vec<Message>,
    stopping: Option<Stopping>,
    last_crash: Option<Instant>,
    /// How many connections were made since a daemon last said anything.
    silent: usize,
}

pub fn run(shell: &Shell) -> Result<Exit> {
    let (sender, events) = mpsc::sync_channel(64);
    let editor = sender.clone();
    std::thread::spawn(move || forward(&mut io::stdin(), &editor, Event::Editor));

    let mut bridge: Option<Bridge> = None;
    loop {
        let dormant = bridge.as_ref().is_some_and(|bridge| bridge.daemon.is_none());
        match (events.recv_timeout(if dormant { LOOK_AGAIN } else { Duration::MAX }), &mut bridge) {
            (Ok(Event::Editor(Some(body))), _) => match (Message::parse(&body), &mut bridge) {
                (Err(error), _) => respond(Value::Null, Err(Error::usage(format_args!("not JSON-RPC: {error}")))),
                (Ok(message), _) if message.method.as_deref() == Some("exit") => return Ok(Exit::Done),
                (Ok(message), Some(bridge)) => bridge.on_editor_message(message, &body),
                (Ok(message), None) => bridge = begin(shell, &message, &sender),
            },
            (Ok(Event::Daemon(Some(body))), Some(bridge)) => bridge.on_daemon_message(&body),
            (Ok(Event::Daemon(None)), Some(bridge)) => bridge.on_daemon_gone(),
            (Err(RecvTimeoutError::Timeout), Some(bridge)) => {
                if let Ok(Some(stream)) = launch::connect_if_running(&bridge.target) {
                    bridge.resume(stream);
                }
            }
            _ => return Ok(Exit::Done),
        }
    }
}

fn forward(source: &mut dyn Read, events: &SyncSender<Event>, event: fn(Option<Vec<u8>>) -> Event) {
    let mut frames = Frames::default();
    while let Ok(Some(body)) = frames.read(source) {
        let _ = events.send(event(Some(body)));
    }
    let _ = events.send(event(None));
}

/// Handles a message while there is no workspace. Only `initialize` can bring one.
fn begin(shell: &Shell, message: &Message, events: &SyncSender<Event>) -> Option<Bridge> {
    let id = message.id.clone()?;
    let answer = match message.method.as_deref()? {
        "initialize" => match Bridge::open(shell, message, events) {
            Ok(Some(bridge)) => return Some(bridge),
            Ok(None) => Ok(json!({"capabilities": {}, "serverInfo": {"name": "cairn"}})),
            Err(error) => Err(error),
        },
        "shutdown" => Ok(Value::Null),
        _ => Err(Error::failed("cairn serves no workspace here").with_hint("open a project's directory in the editor")),
    };
    respond(id, answer);
    None
}

/// The workspace for what the editor has opened. A stray file, or the home directory, gets none.
fn workspace_of(opened: Option<PathBuf>) -> Result<Option<Target>> {
    let is_deliberate = opened.as_deref().is_some_and(Path::is_dir);
    let Ok(opened) = opened.as_deref().unwrap_or(Path::new(".")).canonicalize() else { return Ok(None) };
    if let Some(owner) = cairn_lsp::owner_of(&opened, &Directories::from_env()?) {
        return Target::at(&owner).map(Some);
    }
    let root = project_around(&opened).or(is_deliberate.then_some(&opened));
    let home = std::env::home_dir().map(|home| home.canonicalize().unwrap_or(home));
    root.filter(|&root| home.is_none_or(|home| !home.starts_with(root))).map(Target::at).transpose()
}

impl Bridge {
    fn open(shell: &Shell, initialize: &Message, events: &SyncSender<Event>) -> Result<Option<Self>> {
        let replay = Replay::new(initialize)?;
        let target = if shell.root_is_given { Some(shell.target()?) } else { workspace_of(replay.root())? };
        let Some(target) = target else { return Ok(None) };
        let stream = launch::connect(&target, None)?;
        let mut bridge = Self {
            target,
            replay,
            daemon: None,
            events: events.clone(),
            pending: Vec::new(),
            deferred: Vec::new(),
            stopping: None,
            last_crash: None,
            silent: 0,
        };
        bridge.attach(stream);
        bridge.send(&initialize.to_frame());
        bridge.pending.push(initialize.clone());
        Ok(Some(bridge))
    }

    fn on_editor_message(&mut self, message: Message, body: &[u8]) {
        let request = message.id.clone().filter(|_| message.method.is_some());
        if let (Some(id), None) = (&request, &self.daemon) {
            if message.method.as_deref() == Some("shutdown") {
                return respond(id.clone(), Ok(Value::Null));
            }
            match launch::connect(&self.target, None) {
                Ok(stream) => self.resume(stream),
                Err(error) => return respond(id.clone(), Err(error)),
            }
        }
        // The daemon reports what is malformed.
        let _ = self.replay.observe(&message);
        // A request that a dead daemon never received is safe to send to the next one.
        let unanswered = if self.send(&frame(body)) { &mut self.pending } else { &mut self.deferred };
        unanswered.extend(request.map(|_| message));
    }

    fn on_daemon_message(&mut self, body: &[u8]) {
        self.silent = 0;
        let Ok(message) = Message::parse(body) else { return };
        match (message.method.as_deref(), message.id.clone()) {
            (Some(Stopping::METHOD), _) => return self.stopping = serde_json::from_str(message.params()).ok(),
            (None, Some(id)) if id == Replay::REQUEST_ID => return,
            (None, Some(id)) => {
                let request = self.pending.extract_if(.., |request| request.id.as_ref() == Some(&id)).next();
                if message.into_outcome().is_err_and(|error| error.kind == ErrorKind::Restarting) {
                    return self.deferred.extend(request);
                }
            }
            _ => {}
        }
        to_editor(&frame(body));
    }

    fn on_daemon_gone(&mut self) {
        self.daemon = None;
        let stopping = self.stopping.take();
        let restart = match &stopping {
            Some(stopping) => {
                if !stopping.interrupted {
                    self.deferred.append(&mut self.pending);
                }
                stopping.successor.is_some() || !self.deferred.is_empty()
            }
            // The first thing that a daemon does is to answer `initialize`, so this one has started nothing.
            None if (1..=MAX_SILENT).contains(&self.silent) => {
                self.deferred.append(&mut self.pending);
                true
            }
            None => self.last_crash.replace(Instant::now()).is_none_or(|last| last.elapsed() > CRASH_LOOP),
        };
        let mut failure = Error::failed("the daemon ended before it answered").with_hint("try again");
        let unanswered = std::mem::take(&mut self.pending);
        let successor = stopping.and_then(|stopping| stopping.successor);
        match restart.then(|| launch::connect(&self.target, successor.as_deref().map(Path::new))) {
            Some(Ok(stream)) => self.resume(stream),
            Some(Err(error)) => failure = error,
            None => {}
        }
        for id in unanswered.into_iter().chain(self.deferred.drain(..)).filter_map(|request| request.id) {
            respond(id, Err(failure.clone()));
        }
    }

    /// Goes on with a daemon that knows nothing of this editor.
    fn resume(&mut self, stream: Stream) {
        self.attach(stream);
        let deferred = std::mem::take(&mut self.deferred);
        if !deferred.iter().any(|request| request.method.as_deref() == Some("initialize")) {
            self.send(&self.replay.frames());
        }
        for request in &deferred {
            self.send(&request.to_frame());
        }
        self.pending.extend(deferred);
    }

    fn attach(&mut self, stream: Stream) {
        let (stream, events) = (Arc::new(stream), self.events.clone());
        self.daemon = Some(stream.clone());
        self.silent += 1;
        std::thread::spawn(move || forward(&mut &*stream, &events, Event::Daemon));
        self.send(&launch::hello());
    }

    /// Returns `true` if `frame` was written. A failure also shows as the end of the daemon's messages.
    fn send(&self, frame: &[u8]) -> bool {
        self.daemon.as_deref().is_some_and(|mut daemon| daemon.write_all(frame).is_ok())
    }
}

fn respond(id: Value, outcome: Result<Value>) {
    to_editor(&Message::response(id, outcome.map(|result| to_json(&result))).to_frame());
}

/// A failure shows as the end of the editor's messages.
fn to_editor(frame: &[u8]) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(frame).and_then(|()| stdout.flush());
}
