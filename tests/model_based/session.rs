//! One workspace with its daemon, editor and command-line clients, and the event loop that serves them.

use std::collections::HashMap;
use std::fs;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use cairn_test_support::{Project, is_running};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::action::EditorOptions;
use crate::editor::Editor;
use crate::model::{Invariant, Model, Verdict, require};
use crate::process::{Message, Process};

const HANG_TIMEOUT: Duration = Duration::from_secs(60);
/// How often a condition that no message announces is evaluated.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub struct ClientOutput {
    pub exit_code: i32,
    /// One JSON value for each line.
    pub lines: Vec<Value>,
}

impl ClientOutput {
    pub fn get_last_line(&self) -> &Value {
        self.lines.last().unwrap_or(&Value::Null)
    }
}

pub struct Session {
    pub editor: Editor,
    pub model: Model,
    /// How many output lines and editor requests have arrived.
    pub message_count: usize,
    daemon_pid: u32,
    sender: Sender<Message>,
    receiver: Receiver<Message>,
    responses: HashMap<u64, Value>,
    /// The lines of each client so far, by process id. `None` follows the last.
    client_lines: HashMap<u32, Vec<Option<String>>>,
    // Dropped before `project`, or it could restart the daemon that `project` stops.
    _bridge: Process,
    pub project: Project,
}

impl Session {
    pub fn new(project: Project, options: EditorOptions) -> Self {
        let (sender, receiver) = mpsc::channel();
        let (bridge, stdin) = Process::spawn_bridge(project.command(&["lsp"]), sender.clone());
        Self {
            editor: Editor::new(options, project.root().into(), stdin),
            model: Model::default(),
            message_count: 0,
            daemon_pid: 0,
            sender,
            receiver,
            responses: HashMap::new(),
            client_lines: HashMap::new(),
            _bridge: bridge,
            project,
        }
    }

    pub fn initialize_editor(&mut self) -> Verdict {
        let params = json!({
            "rootUri": self.editor.format_uri(""),
            "initializationOptions": {"save": self.editor.options.can_save},
            "capabilities": {"workspace": {"applyEdit": true, "workspaceEdit": {"documentChanges": true}}},
        });
        self.call_daemon("initialize", params)?;
        self.editor.send_notification("initialized", json!({}));
        self.connect_to_daemon()
    }

    /// Handles at most one message.
    pub fn handle_message(&mut self, timeout: Duration) {
        match self.receiver.recv_timeout(timeout) {
            Ok(Message::Output { pid, line }) => {
                self.message_count += 1;
                self.client_lines.entry(pid).or_default().push(line);
            }
            Ok(Message::Lsp(message)) if message["method"].is_null() => {
                self.responses.insert(message["id"].as_u64().unwrap(), message);
            }
            Ok(Message::Lsp(message)) if !message["id"].is_null() => {
                self.message_count += 1;
                self.editor.receive_request(message, &mut self.model);
            }
            Ok(Message::Lsp(_)) | Err(_) => {}
        }
    }

    /// Handles messages until `condition` holds.
    pub fn wait_until(&mut self, description: &str, mut condition: impl FnMut(&Self) -> bool) -> Verdict {
        let deadline = Instant::now() + HANG_TIMEOUT;
        while !condition(self) {
            require(Instant::now() < deadline, Invariant::RequestEnds, || {
                format!("timeout after {HANG_TIMEOUT:?} waiting for {description}; output: {:?}", self.client_lines)
            })?;
            self.handle_message(POLL_INTERVAL);
        }
        Ok(())
    }

    fn send_and_wait(&mut self, method: &str, params: Value) -> Verdict<Value> {
        let id = self.editor.send_request(method, params);
        self.wait_until(method, |session| session.responses.contains_key(&id))?;
        Ok(self.responses.remove(&id).unwrap())
    }

    /// Makes a request through the editor. The daemon has then seen everything that the editor sent before it.
    pub fn call_daemon(&mut self, method: &str, params: Value) -> Verdict<Value> {
        let mut response = self.send_and_wait(method, params)?;
        require(response["error"].is_null(), Invariant::NoInternalError, || format!("{method} gave {response}"))?;
        Ok(response["result"].take())
    }

    /// Has the bridge start or join a daemon, and records the daemon's process id.
    pub fn connect_to_daemon(&mut self) -> Verdict {
        // The bridge fails a request that it sent before it noticed that the previous daemon had ended.
        self.send_and_wait("cairn/status", json!({}))?;
        self.daemon_pid = self.call_daemon("cairn/status", json!({}))?["pid"].as_u64().unwrap() as u32;
        Ok(())
    }

    pub fn kill_daemon(&mut self) -> Verdict {
        let pid = self.daemon_pid;
        let result = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL);
        require(result.is_ok(), Invariant::NoInternalError, || format!("the daemon ended by itself: {result:?}"))?;
        self.wait_until("the killed daemon's exit", |_| !is_running(pid))
    }

    /// Starts `cairn --json ARGUMENTS`.
    pub fn spawn_client(&self, arguments: &[&str]) -> Process {
        Process::spawn_client(self.project.command(&[&["--json"], arguments].concat()), self.sender.clone())
    }

    pub fn has_ended(&self, client: &Process) -> bool {
        self.client_lines.get(&client.get_pid()).is_some_and(|lines| lines.last() == Some(&None))
    }

    pub fn wait_for_client(&mut self, mut client: Process) -> Verdict<ClientOutput> {
        self.wait_until("the client's exit", |session| session.has_ended(&client))?;
        let lines = self.client_lines.remove(&client.get_pid()).unwrap();
        let lines = lines.iter().flatten().map(|line| serde_json::from_str(line).unwrap()).collect();
        Ok(ClientOutput { exit_code: client.wait_for_exit(), lines })
    }

    pub fn run_client(&mut self, arguments: &[&str]) -> Verdict<ClientOutput> {
        self.wait_for_client(self.spawn_client(arguments))
    }

    /// Finds crashes and panics in background tasks, which fail no request.
    pub fn check_daemon_health(&self) -> Verdict {
        require(is_running(self.daemon_pid), Invariant::NoInternalError, || "the daemon ended by itself".into())?;
        let paths = fs::read_dir(self.project.home().join("daemons")).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.extension() == Some("log".as_ref())) {
            let log = fs::read_to_string(path).unwrap();
            require(!log.contains("panicked"), Invariant::NoInternalError, || format!("the daemon's log has:\n{log}"))?;
        }
        Ok(())
    }
}
