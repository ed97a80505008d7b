//! A client that speaks to a test's own daemon directly, to do what no well-made client does.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use cairn_protocol::wire::{Frames, frame};
use cairn_test_support::{PATIENCE, Project};
use serde_json::{Value, json};

/// The daemon's socket, lock or log.
pub fn daemon_file(project: &Project, extension: &str) -> PathBuf {
    let mut files = std::fs::read_dir(project.home().join("daemons")).unwrap().map(|entry| entry.unwrap().path());
    files.find(|file| file.extension().unwrap() == extension).unwrap()
}

pub struct Socket {
    pub stream: UnixStream,
    frames: Frames,
}

impl Socket {
    pub fn connect(project: &Project) -> Self {
        project.daemon_pid();
        let stream = UnixStream::connect(daemon_file(project, "sock")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { stream, frames: Frames::default() }
    }

    /// False once the daemon has hung up.
    pub fn send(&mut self, body: &str) -> bool {
        self.stream.write_all(&frame(body.as_bytes())).is_ok()
    }

    pub fn send_request(&mut self, id: usize, method: &str, params: Value) -> bool {
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string())
    }

    pub fn receive(&mut self) -> Option<Value> {
        self.frames.read(&mut self.stream).unwrap().map(|body| serde_json::from_slice(&body).unwrap())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        assert!(self.send_request(1, method, params));
        std::iter::from_fn(|| self.receive()).find(|message| message["id"] == 1).unwrap()
    }
}
