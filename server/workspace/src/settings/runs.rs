//! The `[commands]` and `[checkpoints]` sections.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The commands that plans run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CommandSettings {
    /// How long one command may run.
    pub timeout_seconds: u64,
    /// Whether, on Linux, commands can write only to the workspace, temporary directories and tool caches.
    pub sandbox: bool,
    /// Further absolute paths that commands may write under.
    pub writable: Vec<PathBuf>,
    /// Commands that a model may run without asking, word for word, besides those that its step lists.
    pub allowed: Vec<String>,
}

/// What is kept so that steps can be reverted.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckpointSettings {
    /// The size of a workspace's store above which runs that have been inactive for 30 days are dropped.
    pub max_bytes: u64,
    /// A larger file is not checkpointed: a step's operations refuse it, and a command's change to it is reported.
    pub max_file_bytes: u64,
}

impl Default for CommandSettings {
    fn default() -> Self {
        Self { timeout_seconds: 600, sandbox: true, writable: Vec::new(), allowed: Vec::new() }
    }
}

impl Default for CheckpointSettings {
    fn default() -> Self {
        Self { max_bytes: 1 << 30, max_file_bytes: 64 << 20 }
    }
}
