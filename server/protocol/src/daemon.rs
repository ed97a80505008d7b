//! The daemon itself: greeting, state, indexing and stopping.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

messages! {
    /// The first message on a connection; `cairn lsp` sends it for the editor. A daemon that is older than
    /// the client and has no work in progress exits, answering further requests with the error `restarting`.
    notification "cairn/hello": Hello;
    /// Reports the state of the index, the latest run and the model. It does not wait for the first indexing.
    request "cairn/status": GetStatus => Status;
    /// Sent to editors when the status has changed.
    notification "cairn/statusChanged": Status;
    /// Answers when the index is complete, resolved and searchable.
    request "cairn/index": BuildIndex => IndexSummary;
    /// The progress of a long operation. Editors get LSP's `$/progress` instead.
    notification "cairn/progress": Progress;
    /// Ends the daemon, interrupting a run. The connection closes when the process is gone.
    request "cairn/stop": Stop => Stopped;
    /// Sent to every client just before the daemon exits.
    notification "cairn/stopping": Stopping;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Hello {
    pub build: Build,
    /// The client's environment, which its runs and model calls use.
    pub env: BTreeMap<String, String>,
    /// The limits that its commands get.
    #[serde(default)]
    pub limits: ProcessLimits,
}

/// What a child process inherits besides its environment. An absent value means the daemon's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProcessLimits {
    pub umask: Option<u32>,
    pub niceness: Option<i32>,
    /// By the name after `RLIMIT_`, in lower case, such as `nofile`.
    pub resources: BTreeMap<String, ResourceLimit>,
}

/// An absent value is unlimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceLimit {
    pub soft: Option<u64>,
    pub hard: Option<u64>,
}

/// One `cairn` binary.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    pub version: String,
    /// When the file was written, in milliseconds since 1970. It orders builds of one version.
    pub modified: u64,
    pub executable: String,
}

impl Build {
    /// The binary that is running.
    pub fn current() -> Self {
        let executable = std::env::current_exe().unwrap_or_default();
        let modified = executable.metadata().and_then(|metadata| metadata.modified()).ok();
        let age = modified.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            modified: age.as_millis() as u64,
            executable: executable.to_string_lossy().into_owned(),
        }
    }

    pub fn is_newer_than(&self, other: &Self) -> bool {
        let rank = |build: &Self| {
            let numbers: Vec<u64> = build.version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect();
            (numbers, build.modified)
        };
        rank(self) > rank(other)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetStatus {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    /// The daemon's process id.
    pub pid: u32,
    pub version: String,
    /// The workspace's directory.
    pub root: String,
    pub index: IndexStatus,
    /// How many editors are connected.
    pub editors: usize,
    /// The latest run.
    pub run: Option<RunStatus>,
    /// The model that this client's settings name.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IndexStatus {
    /// False until the workspace has been read once. Queries wait for that.
    pub ready: bool,
    pub files: usize,
    pub symbols: usize,
    pub skipped: Vec<SkippedFile>,
    /// What makes the index slower or smaller than it should be, each with its remedy.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunSummary")]
pub struct RunStatus {
    pub id: String,
    /// The plan's title.
    pub title: String,
    /// The plan's path.
    pub plan: String,
    /// One word, such as `running` or `done`.
    pub state: String,
    /// The step that is running or waiting.
    pub step: Option<String>,
    /// How many steps are done.
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct BuildIndex {
    /// Forget the cache and read every file again.
    #[serde(default)]
    pub rebuild: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IndexSummary {
    /// Source files that were parsed.
    pub files: usize,
    pub symbols: usize,
    /// Calls whose target is known.
    pub calls: usize,
    pub skipped: Vec<SkippedFile>,
    pub warnings: Vec<String>,
}

/// A file that is not in the index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SkippedFile {
    pub file: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    pub title: String,
    pub done: u64,
    /// Zero while it is not known.
    pub total: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Stop {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stopped {
    /// The daemon that was stopped, if one was running.
    pub pid: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stopping {
    /// The newer binary that takes over, if that is why.
    pub successor: Option<String>,
    /// Whether work was interrupted. If not, a request that has no response was never started and can be sent again.
    pub interrupted: bool,
}
