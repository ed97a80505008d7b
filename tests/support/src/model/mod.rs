//! A scripted language model on loopback, in each provider's wire format.
//!
//! Like a real provider, it rejects a history in which a call has no result. That also fails the test.

mod anthropic;
mod gemini;
mod openai;
mod server;

use std::collections::VecDeque;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::Value;

/// The key that [`ScriptedModel::env`] sets.
pub const KEY: &str = "sk-scripted-0123456789";
/// The input and output tokens that every reply reports.
pub const USAGE: (u64, u64) = (100, 20);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    OpenAi,
    Anthropic,
    Gemini,
}

impl Wire {
    pub const ALL: [Self; 3] = [Self::OpenAi, Self::Anthropic, Self::Gemini];
}

/// The server's answer to one request.
#[derive(Debug, Clone)]
pub enum Turn {
    /// Text, then calls as a name and the text of their arguments. Arguments that are not JSON count as cut off.
    Reply { text: String, calls: Vec<(String, String)> },
    /// Any status, extra header lines and body.
    Http { status: u16, headers: String, body: String },
    /// The provider's own way of saying that the request exceeds the context.
    TooLong,
    /// No answer until the client hangs up.
    Hang,
}

impl Turn {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Reply { text: text.into(), calls: Vec::new() }
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::calls([(name, arguments)])
    }

    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let calls = calls.into_iter().map(|(name, arguments)| (name.to_owned(), arguments.to_string()));
        Self::Reply { text: String::new(), calls: calls.collect() }
    }

    /// A call that stops in the middle of its JSON.
    pub fn cut_call(name: &str, start: &str) -> Self {
        Self::Reply { text: String::new(), calls: vec![(name.to_owned(), start.to_owned())] }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::Http {
            status,
            headers: String::new(),
            body: serde_json::json!({"error": {"message": message}}).to_string(),
        }
    }

    pub fn rate_limited(seconds: u64) -> Self {
        let body = r#"{"error": {"message": "slow down"}}"#.to_owned();
        Self::Http { status: 429, headers: format!("retry-after: {seconds}\r\n"), body }
    }
}

/// One request, the same whatever its wire format.
#[derive(Debug, Clone, Default)]
pub struct Seen {
    pub path: String,
    pub key: Option<String>,
    pub model: String,
    pub system: String,
    /// The user's messages.
    pub prompts: Vec<String>,
    /// The names of the tools offered.
    pub tools: Vec<String>,
    /// How many calls the history holds.
    pub calls: usize,
    /// The results of those calls, oldest first.
    pub results: Vec<String>,
    pub body: String,
}

impl Seen {
    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    pub fn last_result(&self) -> &str {
        self.results.last().map_or("", String::as_str)
    }
}

type Script = dyn Fn(&Seen) -> Turn + Send + Sync;

struct Shared {
    wire: Wire,
    script: Box<Script>,
    seen: Mutex<Vec<Seen>>,
    arrived: Condvar,
    stopped: AtomicBool,
}

pub struct ScriptedModel {
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl ScriptedModel {
    /// Answers with `turns` in order, and any request after them with an error.
    pub fn start(wire: Wire, turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns = Mutex::new(turns.into_iter().collect::<VecDeque<_>>());
        Self::answering(wire, move |_| {
            turns.lock().unwrap().pop_front().unwrap_or(Turn::error(400, "the script has ended"))
        })
    }

    /// Answers each request with what `script` makes of it. Requests are served in parallel, so `script` may block.
    pub fn answering(wire: Wire, script: impl Fn(&Seen) -> Turn + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().unwrap();
        let (seen, arrived, stopped) = Default::default();
        let shared = Arc::new(Shared { wire, script: Box::new(script), seen, arrived, stopped });
        let serving = Arc::clone(&shared);
        std::thread::spawn(move || server::accept(&listener, &serving));
        Self { address, shared }
    }

    /// The variables that point cairn at this server.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let (provider, version) = match self.shared.wire {
            Wire::OpenAi => (None, "v1"),
            Wire::Anthropic => (Some("anthropic"), "v1"),
            Wire::Gemini => (Some("gemini"), "v1beta"),
        };
        let mut env = vec![
            ("CAIRN_BASE_URL", format!("http://{}/{version}", self.address)),
            ("CAIRN_MODEL", "scripted".to_owned()),
            ("CAIRN_API_KEY", KEY.to_owned()),
        ];
        env.extend(provider.map(|name| ("CAIRN_PROVIDER", name.to_owned())));
        env
    }

    pub fn requests(&self) -> Vec<Seen> {
        self.shared.seen.lock().unwrap().clone()
    }

    pub fn wait_for_requests(&self, count: usize) {
        let seen = self.shared.seen.lock().unwrap();
        let waited = self.shared.arrived.wait_timeout_while(seen, Duration::from_secs(120), |seen| seen.len() < count);
        let timed_out = waited.unwrap().1.timed_out();
        assert!(!timed_out, "the model did not get {count} requests");
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::Relaxed);
        drop(TcpStream::connect(self.address));
        if !std::thread::panicking() {
            for seen in self.requests() {
                assert_eq!(seen.calls, seen.results.len(), "a call without its result: {}", seen.body);
            }
        }
    }
}

/// A message's content, which is a string or a list of blocks.
fn text_of(content: &Value) -> String {
    content.as_str().map_or_else(|| list(content).filter_map(|block| block["text"].as_str()).collect(), str::to_owned)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Text arrives in pieces, as it does from a real model.
fn halves(text: &str) -> impl Iterator<Item = &str> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first, second].into_iter().filter(|half| !half.is_empty())
}

fn is_cut(calls: &[(String, String)]) -> bool {
    calls.iter().any(|(_, arguments)| serde_json::from_str::<Value>(arguments).is_err())
}
