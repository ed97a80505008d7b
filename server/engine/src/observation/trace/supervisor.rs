//! The two threads that answer a traced command's system calls.
//!
//! The receiver takes each call from the kernel at once, because until then a signal can make the call fail with
//! `EINTR`. It answers the call itself if there is nothing to record, as for most calls of a build. The worker stores
//! images, which can take long, and answers the other calls.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use cairn_journal::TraceLog;
use cairn_workspace::RelPath;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::recorder::Recorder;
use super::resolution::{Operation, resolve_operation};
use super::seccomp::{Call, Listener};
use super::selection::Selector;
use crate::observation::workspace_state::WorkspaceState;

/// How often all pending writes are checked for completion.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// The interval grows by this much per pending write, which bounds the share of CPU time that the checks take.
const POLL_COST_PER_WRITE: Duration = Duration::from_micros(100);
/// How many pending writes are checked before each call continues.
const MAX_CHECKS_PER_CALL: usize = 16;

/// The trace of one running command. After it is finished or dropped, calls continue without being recorded.
pub(crate) struct Trace {
    messages: Sender<Message>,
    exited: CancellationToken,
    denials: oneshot::Receiver<Vec<String>>,
}

enum Message {
    Call(SuspendedCall),
    Finish,
}

/// It is answered when it is dropped, so that no thread stays suspended after the worker has ended.
struct SuspendedCall {
    shared: Arc<Shared>,
    call: Call,
    paths: Vec<RelPath>,
    destroys_content: bool,
    is_denied: bool,
}

struct Shared {
    listener: Listener,
    has_pending_writes: AtomicBool,
}

impl Trace {
    pub(in crate::observation) fn start(
        listener: Listener,
        state: Arc<WorkspaceState>,
        log: TraceLog,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared { listener, has_pending_writes: AtomicBool::new(false) });
        let (messages, inbox) = mpsc::channel();
        let (denial_sender, denials) = oneshot::channel();
        let trace = Self { messages: messages.clone(), exited: CancellationToken::new(), denials };
        let recorder = Recorder::new(state.clone(), log);
        thread::Builder::new().name("trace-worker".to_owned()).spawn({
            let shared = shared.clone();
            move || denial_sender.send(shared.record_calls(inbox, recorder))
        })?;
        let exited = trace.exited.clone();
        thread::Builder::new().name("trace-receiver".to_owned()).spawn(move || {
            match shared.receive_calls(Selector::new(state), &messages) {
                Ok(()) => exited.cancel(),
                Err(error) => tracing::warn!("cannot receive the system calls of a command: {error}"),
            }
        })?;
        Ok(trace)
    }

    /// Returns when every process of the command has exited, including those that left its process group.
    pub async fn wait_for_exit(&mut self) {
        self.exited.cancelled().await;
    }

    /// Stores the remaining post-images, and returns one message for each path whose change was denied.
    pub async fn finish(mut self) -> Vec<String> {
        let _ = self.messages.send(Message::Finish);
        (&mut self.denials).await.unwrap_or_default()
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Finish);
    }
}

impl Drop for SuspendedCall {
    fn drop(&mut self) {
        match self.is_denied {
            true => self.shared.listener.fail_call(&self.call),
            false => self.shared.listener.continue_call(&self.call),
        }
    }
}

impl Shared {
    fn receive_calls(self: &Arc<Self>, mut selector: Selector, messages: &Sender<Message>) -> io::Result<()> {
        while let Some(call) = self.listener.receive_call()? {
            let operation = resolve_operation(&call);
            let paths = operation.as_ref().map(|operation| selector.select_paths(operation)).unwrap_or_default();
            let destroys_content = !matches!(operation, Some(Operation::Chmod(_)));
            if paths.is_empty() && !self.has_pending_writes.load(Ordering::SeqCst) {
                self.listener.continue_call(&call);
            } else {
                let suspended = SuspendedCall { shared: self.clone(), call, paths, destroys_content, is_denied: false };
                let _ = messages.send(Message::Call(suspended));
            }
        }
        Ok(())
    }

    fn record_calls(&self, inbox: Receiver<Message>, mut recorder: Recorder) -> Vec<String> {
        let mut denials = BTreeMap::new();
        let mut last_poll = Instant::now();
        loop {
            let pending_count = recorder.count_pending();
            self.has_pending_writes.store(pending_count > 0, Ordering::SeqCst);
            let interval = POLL_INTERVAL.max(POLL_COST_PER_WRITE * pending_count as u32);
            let message = match pending_count {
                0 => inbox.recv().map_err(RecvTimeoutError::from),
                _ => inbox.recv_timeout(interval.saturating_sub(last_poll.elapsed())),
            };
            match message {
                Ok(Message::Call(mut suspended)) => {
                    recorder.register_call(&suspended.call);
                    recorder.store_complete_post_images(MAX_CHECKS_PER_CALL);
                    let denial = suspended.paths.iter().find_map(|path| {
                        let stored = recorder.store_pre_image(&suspended.call, path, suspended.destroys_content);
                        stored.err().map(|reason| (path.clone(), reason))
                    });
                    self.has_pending_writes.store(recorder.count_pending() > 0, Ordering::SeqCst);
                    suspended.is_denied = denial.is_some();
                    denials.extend(denial);
                }
                Err(RecvTimeoutError::Timeout) => {
                    recorder.store_complete_post_images(usize::MAX);
                    last_poll = Instant::now();
                }
                Ok(Message::Finish) | Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        recorder.store_remaining_post_images();
        self.has_pending_writes.store(false, Ordering::SeqCst);
        let describe =
            |(path, reason)| format!("denied a change to {path}, because its content cannot be checkpointed: {reason}");
        denials.into_iter().map(describe).collect()
    }
}
