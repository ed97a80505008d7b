use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The background process. It reads these when it starts.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DaemonSettings {
    /// How long it stays after its last client has left, in seconds.
    pub idle_seconds: u64,
    /// How long an editor may take to apply an edit or to save a buffer, in milliseconds.
    pub editor_timeout_ms: u64,
}

impl Default for DaemonSettings {
    fn default() -> Self {
        Self { idle_seconds: 1800, editor_timeout_ms: 20_000 }
    }
}
