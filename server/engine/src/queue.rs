//! Serializes the requests that change files or the journal.
//!
//! Requests are served in arrival order. One that steers a run is refused while another is executing steps: it was
//! made for a state that is about to change, and a queued `resume` would pass a gate that nobody has seen.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, watch};
use tokio_util::sync::CancellationToken;

use crate::caller::Caller;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequestKind {
    /// It executes steps, and is refused while another does.
    Execution,
    /// It is short, and is refused while steps execute.
    Change,
    /// It names the state that it applies to, and so waits for any other.
    Queued,
    /// As `Queued`, and then executes steps.
    QueuedExecution,
}

#[derive(Default)]
pub struct RequestQueue {
    lock: Arc<tokio::sync::Mutex<()>>,
    admitted: Mutex<Admitted>,
    activity: watch::Sender<bool>,
}

#[derive(Default)]
struct Admitted {
    request_count: usize,
    executions: Vec<Execution>,
}

struct Execution {
    cancel: CancellationToken,
    ended: CancellationToken,
}

/// A request whose turn has come.
#[derive(Clone)]
pub struct Request {
    pub caller: Caller,
    ended: CancellationToken,
}

/// Keeps other requests waiting until it is dropped.
pub struct QueueGuard {
    queue: Arc<RequestQueue>,
    ended: CancellationToken,
    lock: Option<OwnedMutexGuard<()>>,
}

impl Request {
    /// A request that holds no place in the queue, for reading or for a background task.
    pub fn new(caller: Caller) -> Self {
        Self { caller, ended: CancellationToken::new() }
    }

    /// From now on other requests wait for this one instead of being refused. Call it before the run shows as stopped.
    pub fn end_execution(&self) {
        self.ended.cancel();
    }
}

impl RequestQueue {
    pub async fn enter(self: &Arc<Self>, kind: RequestKind, mut caller: Caller) -> Result<(Request, QueueGuard)> {
        caller.cancel = caller.cancel.child_token();
        let request = Request::new(caller);
        {
            let mut admitted = self.admitted.lock();
            admitted.executions.retain(|execution| !execution.ended.is_cancelled());
            if matches!(kind, RequestKind::Execution | RequestKind::Change) && !admitted.executions.is_empty() {
                return Err(Error::new("a run is under way", "wait for it, or stop it with `cairn cancel`"));
            }
            if matches!(kind, RequestKind::Execution | RequestKind::QueuedExecution) {
                admitted
                    .executions
                    .push(Execution { cancel: request.caller.cancel.clone(), ended: request.ended.clone() });
            }
            admitted.request_count += 1;
            self.activity.send_replace(true);
        }
        let mut guard = QueueGuard { queue: self.clone(), ended: request.ended.clone(), lock: None };
        guard.lock = Some(self.lock().await);
        Ok((request, guard))
    }

    /// Waits for a turn without counting as a request.
    pub async fn lock(&self) -> OwnedMutexGuard<()> {
        self.lock.clone().lock_owned().await
    }

    /// Cancels the requests that execute steps. Returns `false` if there are none.
    pub fn cancel_executions(&self) -> bool {
        let mut admitted = self.admitted.lock();
        admitted.executions.retain(|execution| !execution.ended.is_cancelled());
        admitted.executions.iter().for_each(|execution| execution.cancel.cancel());
        !admitted.executions.is_empty()
    }

    /// The value is `true` while a request is queued or being served.
    pub fn subscribe_activity(&self) -> watch::Receiver<bool> {
        self.activity.subscribe()
    }
}

impl Drop for QueueGuard {
    fn drop(&mut self) {
        self.ended.cancel();
        let mut admitted = self.queue.admitted.lock();
        admitted.request_count -= 1;
        self.queue.activity.send_replace(admitted.request_count > 0);
    }
}
