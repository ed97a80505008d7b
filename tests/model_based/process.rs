//! The child processes of a sequence. Their output arrives on one channel, so that a single thread updates the model.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::Sender;
use std::thread;

use cairn_protocol::wire::Frames;
use serde_json::Value;

pub enum Message {
    /// A JSON-RPC message from `cairn lsp`.
    Lsp(Value),
    /// A line of standard output of the client with process id `pid`, or `None` at its end.
    Output { pid: u32, line: Option<String> },
}

/// Dropping it kills the process.
pub struct Process(Child);

impl Process {
    pub fn spawn_bridge(mut command: Command, sender: Sender<Message>) -> (Self, ChildStdin) {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = child.stdout.take().unwrap();
        thread::spawn(move || {
            let mut frames = Frames::default();
            while let Ok(Some(body)) = frames.read(&mut stdout) {
                let _ = sender.send(Message::Lsp(serde_json::from_slice(&body).unwrap()));
            }
        });
        let stdin = child.stdin.take().unwrap();
        (Self(child), stdin)
    }

    /// With `--json`, errors are on standard output too, and a panic shows in the exit status.
    pub fn spawn_client(mut command: Command, sender: Sender<Message>) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let pid = child.id();
        thread::spawn(move || {
            for line in stdout.lines().map(Result::unwrap).map(Some).chain([None]) {
                let _ = sender.send(Message::Output { pid, line });
            }
        });
        Self(child)
    }

    pub fn get_pid(&self) -> u32 {
        self.0.id()
    }

    /// Returns the exit status, or -1 after a signal.
    pub fn wait_for_exit(&mut self) -> i32 {
        self.0.wait().unwrap().code().unwrap_or(-1)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
