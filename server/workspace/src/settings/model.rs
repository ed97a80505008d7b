//! The `[model]` and `[mcp_servers]` sections.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The language model. A `CAIRN_*` variable of the calling client wins over the same setting here.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// `openai`, `anthropic`, `gemini`, `deepseek` or `ollama` (`CAIRN_PROVIDER`).
    pub provider: Option<String>,
    /// The model's name (`CAIRN_MODEL`).
    pub name: Option<String>,
    /// A cheaper model for the explore sub-agent (`CAIRN_EXPLORE_MODEL`).
    pub explore_name: Option<String>,
    /// The server's address. With no provider it means OpenAI-compatible chat completions (`CAIRN_BASE_URL`).
    pub base_url: Option<String>,
    /// The key (`CAIRN_API_KEY`, or the provider's usual variable).
    #[serde(skip_serializing)]
    pub api_key: Option<String>,
    /// The most tokens, read and written, that one command may spend.
    pub token_budget: u64,
    /// The size past which a conversation's oldest tool results are dropped.
    pub context_tokens: u64,
    /// The longest reply. The default is the provider's.
    pub max_output_tokens: Option<u32>,
    /// How many requests one command has in flight at once.
    pub concurrency: usize,
    /// How often a request is sent again when the server is busy or out of reach.
    pub retries: usize,
    /// How long the server may stay silent.
    pub timeout_seconds: u64,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            provider: None,
            name: None,
            explore_name: None,
            base_url: None,
            api_key: None,
            token_budget: 5_000_000,
            context_tokens: 100_000,
            max_output_tokens: None,
            concurrency: 4,
            retries: 4,
            timeout_seconds: 300,
        }
    }
}

/// An MCP server, spoken to over its standard input and output, whose tools the model may call with your approval.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpServerSettings {
    /// The program to start.
    pub command: String,
    /// Its arguments.
    #[serde(default)]
    pub args: Vec<String>,
    /// Variables to add to its environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

// Written out so that no key can reach a log.
impl fmt::Debug for ModelSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelSettings").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for McpServerSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpServerSettings").field("command", &self.command).finish_non_exhaustive()
    }
}
