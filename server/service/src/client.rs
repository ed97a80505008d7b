//! What the service requires of a transport.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cairn_protocol::Result;
use cairn_protocol::agent::{Clarify, ReviewEdit};
use cairn_protocol::daemon::{ProcessLimits, Progress};
use cairn_protocol::explore::Calls;
use cairn_protocol::run::{Event, Permission};

/// The environment variables of a process.
pub type Environment = Arc<BTreeMap<String, String>>;

/// The sender of a request.
#[async_trait]
pub trait Client: Send + Sync {
    /// Returns `None` unless the client is an editor.
    fn get_editor_name(&self) -> Option<String>;

    /// Whether a model reads the responses, as through `cairn mcp`.
    fn is_external_agent(&self) -> bool;

    fn get_pid(&self) -> Option<u32>;

    /// Runs and model calls use this environment, never the daemon's own.
    fn get_environment(&self) -> Environment;

    /// Returns the umask, niceness and resource limits that this client's commands get.
    fn get_limits(&self) -> Arc<ProcessLimits>;

    /// Returns the number of editors connected to the workspace.
    fn count_editors(&self) -> usize;

    /// Converts a URI, or a path that is absolute or relative to the workspace root, to an absolute path.
    fn resolve_path(&self, path_or_uri: &str) -> Result<PathBuf>;

    /// Returns the URI by which this client opens `file`.
    fn get_uri(&self, file: &Path) -> String;

    /// Returns the text of `file` as this client's user sees it, including unsaved changes. Blocks.
    fn read_text(&self, file: &Path) -> Result<Arc<str>>;

    /// Replaces the text of `file` in the editors that have it open, or on disk if none has.
    async fn replace_text(&self, file: &Path, text: &str) -> Result<()>;

    /// Sends `event` to this client only.
    fn send_event(&self, event: &Event);

    /// Sends `event` to every connected editor.
    fn broadcast_event(&self, event: &Event);

    fn send_progress(&self, progress: &Progress);

    /// Blocks while the client has too many unread messages.
    fn send_calls(&self, calls: &Calls);

    /// Returns `false` if the user refuses or does not answer.
    async fn request_permission(&self, permission: Permission) -> bool;

    /// Returns `None` if the user does not answer.
    async fn ask_question(&self, question: Clarify) -> Option<String>;

    /// Returns whether the user accepts the edit, or `None` if the client cannot ask.
    async fn request_review(&self, review: &ReviewEdit) -> Option<bool>;
}
