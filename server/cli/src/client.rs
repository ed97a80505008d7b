//! A blocking connection to the daemon. A request costs one write and needs no runtime and no handshake.

use std::io::Write;
use std::sync::{Arc, Mutex};

use cairn_protocol::daemon::Stopping;
use cairn_protocol::external_agent::ExternalAgent;
use cairn_protocol::wire::{Frames, Json, Message, to_json};
use cairn_protocol::{Error, ErrorKind, Notification, Question, Request, Result};
use interprocess::local_socket::Stream;
use serde_json::{Value, json};

use crate::launch;
use crate::root::Target;

/// A connection carries one request at a time, so they can all have the same id.
const REQUEST_ID: u64 = 1;
/// How many daemons in a row may turn out to be exiting.
const ATTEMPTS: usize = 20;

/// Connects on its first request, starting the daemon if need be. Async code uses it inside `spawn_blocking`.
pub struct Client {
    target: Target,
    link: Link,
    frames: Frames,
    /// Sent after `cairn/hello` on each connection.
    preamble: Vec<u8>,
}

/// The connection, if there is one. The lock keeps frames from different threads apart.
#[derive(Clone, Default)]
pub struct Link(Arc<Mutex<Option<Arc<Stream>>>>);

/// A notification or a question that arrives while a request is being served.
pub struct Incoming<'a> {
    message: &'a Message,
    answer: Option<Json>,
}

pub type Listener<'a> = &'a mut dyn FnMut(&mut Incoming) -> Result<()>;

impl Client {
    pub fn new(target: Target) -> Self {
        Self { target, link: Link::default(), frames: Frames::default(), preamble: Vec::new() }
    }

    /// Creates a client whose responses a model reads.
    pub fn for_external_agent(target: Target) -> Self {
        let preamble = Message::notification(ExternalAgent::METHOD, to_json(&ExternalAgent {})).to_frame();
        Self { preamble, ..Self::new(target) }
    }

    pub fn request<R: Request>(&mut self, request: &R) -> Result<R::Response> {
        self.stream(request, &mut |_| Ok(()))
    }

    /// As [`Self::request`], passing what arrives meanwhile to `listener`. An error from that ends the request.
    pub fn stream<R: Request>(&mut self, request: &R, listener: Listener) -> Result<R::Response> {
        Ok(serde_json::from_str(self.call(R::METHOD, to_json(request), listener)?.get())?)
    }

    /// A handle by which another thread can cancel the request under way.
    pub fn link(&self) -> Link {
        self.link.clone()
    }

    pub(crate) fn call(&mut self, method: &str, params: Json, listener: Listener) -> Result<Json> {
        let request = Message::request(REQUEST_ID.into(), method, params).to_frame();
        let mut attempts = 1;
        loop {
            match self.attempt(&request, listener) {
                Err(error) if error.kind == ErrorKind::Restarting && attempts < ATTEMPTS => attempts += 1,
                outcome => return outcome,
            }
        }
    }

    fn attempt(&mut self, request: &[u8], listener: Listener) -> Result<Json> {
        let (stream, greeting) = match self.link.stream() {
            Some(stream) => (stream, Vec::new()),
            None => (Arc::new(launch::connect(&self.target, None)?), [launch::hello(), self.preamble.clone()].concat()),
        };
        self.link.set(Some(stream.clone()));
        let outcome = match self.link.send(&[&greeting, request].concat()) {
            true => self.await_response(&stream, listener),
            false => Err(restarting()),
        };
        if outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Restarting) {
            // The next daemon can start only when this one is gone.
            let _ = std::io::copy(&mut &*stream, &mut std::io::sink());
        }
        if outcome.is_err() {
            self.link.set(None);
            self.frames = Frames::default();
        }
        outcome
    }

    fn await_response(&mut self, mut stream: &Stream, listener: Listener) -> Result<Json> {
        let mut unstarted = true;
        loop {
            let message = match self.frames.read(&mut stream) {
                Ok(Some(body)) => Message::parse(&body)?,
                // The system resets a connection whose bytes were never read, so the request is safe to send again.
                Err(error) if unstarted && error.kind() == std::io::ErrorKind::ConnectionReset => {
                    return Err(restarting());
                }
                _ => {
                    return Err(Error::failed("the daemon ended before it answered")
                        .with_hint("try again; `cairn resume` goes on with a run that was interrupted"));
                }
            };
            match message.method.as_deref() {
                None => return message.into_outcome(),
                Some(Stopping::METHOD) if serde_json::from_str::<Stopping>(message.params())?.interrupted => continue,
                Some(Stopping::METHOD) => return Err(restarting()),
                Some(_) => unstarted = false,
            }
            let mut incoming = Incoming { message: &message, answer: None };
            listener(&mut incoming)?;
            if let Some(id) = message.id.clone() {
                let answer = incoming.answer.ok_or_else(|| Error::failed("nobody is there to answer"));
                self.link.send(&Message::response(id, answer).to_frame());
            }
        }
    }
}

fn restarting() -> Error {
    Error::new(ErrorKind::Restarting, "the daemon is exiting").with_hint("try again")
}

impl Link {
    /// Asks the daemon to give up the request under way. The request still gets its response.
    pub fn cancel(&self) {
        let params: Value = json!({"id": REQUEST_ID});
        self.send(&Message::notification("$/cancelRequest", to_json(&params)).to_frame());
    }

    fn send(&self, frame: &[u8]) -> bool {
        self.0.lock().unwrap().as_deref().is_some_and(|mut stream| stream.write_all(frame).is_ok())
    }

    fn stream(&self) -> Option<Arc<Stream>> {
        self.0.lock().unwrap().clone()
    }

    fn set(&self, stream: Option<Arc<Stream>>) {
        *self.0.lock().unwrap() = stream;
    }
}

impl Incoming<'_> {
    /// This message, if it is an `N`.
    pub fn notification<N: Notification>(&self) -> Result<Option<N>> {
        Ok(self.params_of(N::METHOD).map(serde_json::from_str).transpose()?)
    }

    /// If this message is a `Q`, answers it with what `answer` returns. A question left unanswered is refused.
    pub fn answer<Q: Question>(&mut self, answer: impl FnOnce(Q) -> Result<Q::Answer>) -> Result<()> {
        if let Some(params) = self.params_of(Q::METHOD) {
            self.answer = Some(to_json(&answer(serde_json::from_str(params)?)?));
        }
        Ok(())
    }

    fn params_of(&self, method: &str) -> Option<&str> {
        (self.message.method.as_deref() == Some(method)).then(|| self.message.params())
    }
}
