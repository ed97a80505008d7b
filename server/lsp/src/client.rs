//! One connected client, as the daemon sees it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use cairn_protocol::daemon::ProcessLimits;
use cairn_protocol::wire::{Json, Message, to_json};
use cairn_protocol::{Error, Notification, Question, Result};
use cairn_service::Environment;
use cairn_workspace::ClientId;
use parking_lot::Mutex;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;
use tower_lsp::lsp_types;

use crate::editor::{Capabilities, Documents, LastCommand, Prompts, PublishedCheck};

/// A client that leaves this much unread is disconnected, so that it cannot fill the daemon's memory.
const MAX_UNREAD_BYTES: usize = 16 << 20;

/// An editor, a command line or a bridge. Sending to it never waits.
pub struct Client {
    pub id: ClientId,
    /// The process at the other end of the socket, as the system reports it.
    pub pid: Option<u32>,
    /// Cancelled when the connection ends.
    pub gone: CancellationToken,
    /// How long an editor may take to apply an edit or to save.
    pub(crate) response_timeout: std::time::Duration,
    pub(crate) environment: OnceLock<Environment>,
    pub(crate) limits: OnceLock<Arc<ProcessLimits>>,
    /// Set by `cairn/externalAgent`.
    pub(crate) is_external_agent: AtomicBool,
    pub(crate) capabilities: OnceLock<Capabilities>,
    pub(crate) documents: Documents,
    pub(crate) prompts: Prompts,
    pub(crate) last_command: LastCommand,
    pub(crate) published_check: tokio::sync::Mutex<PublishedCheck>,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    unread_bytes: watch::Sender<usize>,
    next_request_id: AtomicU64,
    pending_requests: Mutex<HashMap<String, oneshot::Sender<Result<Json>>>>,
}

impl Client {
    pub(crate) fn new(
        id: ClientId,
        pid: Option<u32>,
        response_timeout: std::time::Duration,
        outbox: mpsc::UnboundedSender<Vec<u8>>,
    ) -> Self {
        Self {
            id,
            pid,
            response_timeout,
            gone: CancellationToken::new(),
            environment: OnceLock::new(),
            limits: OnceLock::new(),
            is_external_agent: AtomicBool::new(false),
            capabilities: OnceLock::new(),
            documents: Documents::default(),
            prompts: Prompts::default(),
            last_command: LastCommand::default(),
            published_check: Default::default(),
            outbox,
            unread_bytes: watch::Sender::new(0),
            next_request_id: AtomicU64::new(1),
            pending_requests: Mutex::default(),
        }
    }

    /// What the editor can do. `None` for clients that did not send `initialize`.
    pub fn editor(&self) -> Option<&Capabilities> {
        self.capabilities.get()
    }

    /// Whether it is an editor with cairn's plugin, which shows lenses, events and the state of steps.
    pub(crate) fn has_plugin(&self) -> bool {
        self.editor().is_some_and(|editor| editor.virtual_documents)
    }

    pub fn notify<N: Notification>(&self, notification: &N) {
        self.send(&Message::notification(N::METHOD, to_json(notification)));
    }

    /// Waits until the client has read most of its messages. Unbounded streams call this between messages, so that a slow
    /// reader such as a pager is not disconnected.
    pub async fn wait_for_capacity(&self) {
        self.wait_for_unread_bytes(MAX_UNREAD_BYTES / 8).await;
    }

    /// Waits until every message has been written to the socket.
    pub(crate) async fn wait_until_flushed(&self) {
        self.wait_for_unread_bytes(0).await;
    }

    async fn wait_for_unread_bytes(&self, max_bytes: usize) {
        let mut unread_bytes = self.unread_bytes.subscribe();
        self.gone.run_until_cancelled(unread_bytes.wait_for(|&count| count <= max_bytes)).await;
    }

    /// Waits for the answer. Fails if the client leaves or does not know the question.
    pub async fn ask<Q: Question>(&self, question: &Q) -> Result<Q::Answer> {
        Ok(serde_json::from_str(self.send_request(Q::METHOD, to_json(question)).await?.get())?)
    }

    pub(crate) fn notify_lsp<N: lsp_types::notification::Notification>(&self, params: N::Params) {
        self.send(&Message::notification(N::METHOD, to_json(&params)));
    }

    pub(crate) fn show_message(&self, typ: lsp_types::MessageType, message: &str) {
        let message = message_text(message);
        // An editor without prompts has one line for messages, and drops line ends.
        let is_one_line = self.editor().is_some_and(|editor| !editor.prompts);
        let params = lsp_types::ShowMessageParams {
            typ,
            message: if is_one_line { message.replace('\n', ". ") } else { message },
        };
        self.notify_lsp::<lsp_types::notification::ShowMessage>(params);
    }

    pub(crate) async fn ask_lsp<R: lsp_types::request::Request>(&self, params: R::Params) -> Result<R::Result> {
        Ok(serde_json::from_str(self.send_request(R::METHOD, to_json(&params)).await?.get())?)
    }

    async fn send_request(&self, method: &str, params: Json) -> Result<Json> {
        // An editor outlives daemons, and its late answer to one must not be taken for an answer to the next.
        let id = format!("{}-{}", std::process::id(), self.next_request_id.fetch_add(1, Ordering::Relaxed));
        let (sender, answer) = oneshot::channel();
        {
            let mut pending_requests = self.pending_requests.lock();
            pending_requests.retain(|_, sender| !sender.is_closed());
            pending_requests.insert(id.clone(), sender);
        }
        self.send(&Message::request(id.into(), method, params));
        match self.gone.run_until_cancelled(answer).await {
            Some(Ok(answer)) => answer,
            _ => Err(Error::failed("the client disconnected before it answered")),
        }
    }

    pub(crate) fn receive_response(&self, response: Message) {
        let sender = response.id.as_ref().and_then(|id| self.pending_requests.lock().remove(id.as_str()?));
        if let Some(sender) = sender {
            let _ = sender.send(response.into_outcome());
        }
    }

    pub(crate) fn send(&self, message: &Message) {
        self.send_frame(message.to_frame());
    }

    pub(crate) fn send_frame(&self, frame: Vec<u8>) {
        if self.gone.is_cancelled() {
            return;
        }
        if *self.unread_bytes.borrow() > MAX_UNREAD_BYTES {
            tracing::warn!("client {} stopped reading and was disconnected", self.id.0);
            self.gone.cancel();
        } else {
            self.unread_bytes.send_modify(|count| *count += frame.len());
            let _ = self.outbox.send(frame);
        }
    }

    /// Writes the outbox to the socket until that fails.
    pub(crate) async fn write_messages(
        &self,
        mut outbox: mpsc::UnboundedReceiver<Vec<u8>>,
        mut socket: impl AsyncWrite + Unpin,
    ) {
        while let Some(frame) = outbox.recv().await {
            // All but one byte count as read before the write, so that one large response does not exceed the limit.
            self.unread_bytes.send_modify(|count| *count -= frame.len() - 1);
            if socket.write_all(&frame).await.is_err() {
                return;
            }
            self.unread_bytes.send_modify(|count| *count -= 1);
        }
    }
}

/// Not every editor says which server is speaking. And VS Code would turn Markdown links from a plan or a model into
/// real ones, which can run commands.
pub(crate) fn message_text(message: &str) -> String {
    format!("cairn: {}", message.replace("](", "] ("))
}
