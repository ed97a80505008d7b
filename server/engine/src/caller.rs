//! What a front end asks of the engine, and who is asking.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cairn_protocol::daemon::ProcessLimits;
use cairn_protocol::run::{Event, Permission};
use tokio_util::sync::CancellationToken;

use crate::command;
use crate::error::{Error, Result};
use crate::origin::Origin;

/// The one who makes a request.
#[derive(Clone)]
pub struct Caller {
    pub origin: Origin,
    /// The environment that commands get, less provider keys.
    pub env: Arc<BTreeMap<String, String>>,
    /// The umask, niceness and resource limits that commands get.
    pub limits: Arc<ProcessLimits>,
    /// Gets the request's events, in order. It must not block.
    pub events: Arc<dyn Fn(&Event) + Send + Sync>,
    /// The person to ask in the middle of a step. Without one the answer is no, and nothing waits for a save.
    pub user: Option<Arc<dyn User>>,
    pub plans: Arc<dyn PlanFiles>,
    /// Stops the request.
    pub cancel: CancellationToken,
    /// Cancelled when the daemon exits, so that a run stopped by that counts as interrupted and is kept.
    pub exiting: CancellationToken,
}

impl Caller {
    /// A caller with no environment, listener or user, whose plans are plain files.
    pub fn new(client: &str) -> Self {
        Self {
            origin: Origin { client: client.to_owned(), ..Origin::default() },
            env: Arc::default(),
            limits: Arc::default(),
            events: Arc::new(|_| {}),
            user: None,
            plans: Arc::new(OnDisk),
            cancel: CancellationToken::new(),
            exiting: CancellationToken::new(),
        }
    }

    /// Lets commands run as they would for `other`.
    pub(crate) fn adopt_process_settings(&mut self, other: &Self) {
        self.env = other.env.clone();
        self.limits = other.limits.clone();
    }

    pub(crate) fn refuse_if_from_step(&self) -> Result<()> {
        if self.env.contains_key(command::MARK) || self.origin.pid.is_some_and(command::descends_from_us) {
            let message = "this request comes from a step's own command, which may not approve, steer or revert a run";
            return Err(Error::new(message, "make it yourself, from a terminal or an editor"));
        }
        Ok(())
    }

    pub(crate) fn refuse_if_outside_agent(&self) -> Result<()> {
        if self.origin.outside_agent {
            return Err(Error::new("only the user can approve or steer a run", "ask them to do it"));
        }
        Ok(())
    }
}

/// Plans as the user sees them, which may be in unsaved buffers.
#[async_trait]
pub trait PlanFiles: Send + Sync {
    /// `None` if it is gone or cannot be read.
    fn read(&self, file: &Path) -> Option<Arc<str>>;

    async fn write(&self, file: &Path, text: &str) -> Result<(), String>;

    /// The drafts and saved plans, among which a plan that has moved is looked for.
    fn list(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

struct OnDisk;

#[async_trait]
impl PlanFiles for OnDisk {
    fn read(&self, file: &Path) -> Option<Arc<str>> {
        std::fs::read_to_string(file).ok().map(Arc::from)
    }

    async fn write(&self, file: &Path, text: &str) -> Result<(), String> {
        cairn_workspace::write::replace_keeping_links(file, text.as_bytes()).map_err(|error| error.to_string())
    }
}

/// A person who can be asked.
#[async_trait]
pub trait User: Send + Sync {
    async fn permit(&self, permission: Permission) -> bool;
}

/// A plan's text as the user sees it, and where it lives.
#[derive(Clone, Debug)]
pub struct PlanText {
    /// An absolute path. It is read again before each step, so that editing a step withdraws its approval.
    pub path: Option<PathBuf>,
    pub text: String,
}
