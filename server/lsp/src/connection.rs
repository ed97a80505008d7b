//! One client's connection: reads its messages in order and starts their handlers.

use std::collections::HashMap;
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cairn_protocol::daemon::Hello;
use cairn_protocol::external_agent::ExternalAgent;
use cairn_protocol::wire::{Frames, Message};
use cairn_protocol::{Error, ErrorKind, Notification};
use cairn_workspace::process_limits;
use futures::FutureExt;
use futures::future::BoxFuture;
use interprocess::local_socket::tokio::Stream;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use crate::editor::Session;
use crate::router::dispatch_request;
use crate::{Client, Context, Daemon, platform};

/// The number of one client's requests that are handled concurrently. Further requests queue.
const MAX_CONCURRENT_REQUESTS: usize = 32;

struct Connection {
    context: Context,
    /// Made by the first standard LSP message, so the command line never pays for it.
    session: Option<Session>,
    in_flight: Arc<Mutex<HashMap<String, CancellationToken>>>,
    request_permits: Arc<Semaphore>,
}

/// Cleans up however the connection ends, by a panic too.
impl Drop for Connection {
    fn drop(&mut self) {
        self.context.cancel.cancel();
        self.context.daemon.remove_client(&self.context.client);
    }
}

pub(crate) async fn serve(daemon: Arc<Daemon>, stream: Stream) {
    let (outbox, outbox_receiver) = mpsc::unbounded_channel();
    let client = daemon.add_client(|id| Client::new(id, platform::peer_pid(&stream), daemon.editor_timeout, outbox));
    let cancel = daemon.stopping.child_token();
    let mut connection = Connection {
        context: Context { daemon, client: client.clone(), cancel },
        session: None,
        in_flight: Arc::default(),
        request_permits: Arc::new(Semaphore::new(MAX_CONCURRENT_REQUESTS)),
    };
    tokio::select! {
        read = connection.read_messages(&stream) => if let Err(error) = read {
            tracing::warn!("client {} was disconnected: {error}", client.id.0);
        },
        () = client.write_messages(outbox_receiver, &stream) => {}
        () = client.gone.cancelled() => {}
    }
}

impl Connection {
    async fn read_messages(&mut self, mut input: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut frames = Frames::default();
        while input.read_buf(frames.buffer()).await? > 0 {
            while let Some(body) = frames.take()? {
                match Message::parse(&body) {
                    Ok(message) => self.handle_message(message).await,
                    Err(error) => {
                        self.send_error(Value::Null, Error::usage(format_args!("not a JSON-RPC message: {error}")))
                    }
                }
            }
        }
        Ok(())
    }

    /// Notifications take effect before the next message is read; requests run in tasks of their own.
    async fn handle_message(&mut self, message: Message) {
        let Some(method) = message.method.as_deref() else { return self.context.client.receive_response(message) };
        let Some(id) = message.id.clone() else { return self.handle_notification(method, message.params()).await };
        if self.context.daemon.stopping.is_cancelled() {
            return self
                .send_error(id, Error::new(ErrorKind::Restarting, "the daemon is exiting").with_hint("try again"));
        }
        // The umask is process-wide, so a request does not change it under another one.
        if let Some(limits) = self.context.client.limits.get().filter(|_| !self.context.daemon.is_busy()) {
            process_limits::adopt_umask(limits);
        }
        let context = Context { cancel: self.context.cancel.child_token(), ..self.context.clone() };
        let response = if method.starts_with("cairn/") {
            let id = id.clone();
            let outcome = dispatch_request(context.clone(), method, message.params());
            let daemon = context.daemon.clone();
            Box::pin(async move {
                fail::fail_point!("request");
                daemon.wait_for_returning_editors().await;
                Message::response(id, outcome.await).to_frame()
            })
        } else if method == "initialize" {
            // What follows it on the wire is valid only once it has been answered.
            let frame = self.session().request(id, method, message.params()).await;
            return context.client.send_frame(frame);
        } else {
            self.session().request(id.clone(), method, message.params())
        };
        self.spawn_response(context, id, response);
    }

    fn spawn_response(&self, context: Context, id: Value, response: BoxFuture<'static, Vec<u8>>) {
        let in_flight = self.in_flight.clone();
        let request_permits = self.request_permits.clone();
        let work = context.daemon.begin_work();
        in_flight.lock().insert(id.to_string(), context.cancel.clone());
        tokio::spawn(async move {
            let _permit = request_permits.acquire().await;
            let failure = |error| Message::response(id.clone(), Err(error)).to_frame();
            let frame = if context.client.gone.is_cancelled() {
                failure(Error::cancelled())
            } else {
                let response = AssertUnwindSafe(response).catch_unwind().await;
                response.unwrap_or_else(|_| failure(Error::internal("the request ended in a panic")))
            };
            in_flight.lock().remove(&id.to_string());
            context.client.send_frame(frame);
            // Only now, or an exiting daemon would tell the client that the request was never started.
            drop(work);
        });
    }

    async fn handle_notification(&mut self, method: &str, params: &str) {
        if method == Hello::METHOD {
            return self.handle_hello(serde_json::from_str(params).unwrap_or_default());
        }
        if method == ExternalAgent::METHOD {
            return self.context.client.is_external_agent.store(true, Ordering::Relaxed);
        }
        if method == "$/cancelRequest" {
            let id = serde_json::from_str::<Value>(params).unwrap_or_default()["id"].to_string();
            self.in_flight.lock().get(&id).inspect(|request| request.cancel());
            if self.session.is_none() {
                return;
            }
        }
        if AssertUnwindSafe(self.session().notification(method, params)).catch_unwind().await.is_err() {
            tracing::error!("{method} ended in a panic");
        }
    }

    fn handle_hello(&self, hello: Hello) {
        let Context { daemon, client, .. } = &self.context;
        let _ = client.environment.set(Arc::new(hello.env));
        if hello.build.is_newer_than(&daemon.build) && !daemon.is_busy() {
            let _ = daemon.successor.set(hello.build.executable);
            daemon.stopping.cancel();
        }
        // The client then starts a daemon with its own limits. An editor would compete with it to start one.
        let is_too_limited = !process_limits::list_unattainable_limits(&hello.limits).is_empty();
        if is_too_limited && !daemon.is_busy() && daemon.editors().is_empty() {
            daemon.stopping.cancel();
        }
        let _ = client.limits.set(Arc::new(hello.limits));
    }

    fn session(&mut self) -> &mut Session {
        self.session.get_or_insert_with(|| Session::new(self.context.clone()))
    }

    fn send_error(&self, id: Value, error: Error) {
        self.context.client.send(&Message::response(id, Err(error)));
    }
}
