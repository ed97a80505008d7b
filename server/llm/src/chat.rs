//! A conversation with a model, in terms that no provider owns.

use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::Error;

/// One attempt at one reply.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Sends `request` to the model called `model`, handing its text to `on_text` as it arrives.
    async fn reply(&self, model: &str, request: &Request, on_text: &OnText<'_>) -> Result<Reply, Error>;
}

/// Takes a reply's text, piece by piece.
pub type OnText<'a> = dyn Fn(&str) + Send + Sync + 'a;

/// Everything that the model sees.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
}

#[derive(Debug, Clone)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// A result for each call of the reply before it.
    Results(Vec<ToolResult>),
}

/// A tool that the model may call.
#[derive(Debug, Clone)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The model was stopped before it had finished, so the reply is not its last word.
    pub cut_off: bool,
    pub usage: Usage,
    pub reasoning: Reasoning,
}

/// Thinking blocks and their signatures, which providers want back unchanged with the next request.
#[derive(Debug, Clone, Default)]
pub struct Reasoning(pub(crate) Vec<genai::chat::ContentPart>);

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// `None` when what arrived is not a whole JSON object. It is never repaired: that would be a guess.
    pub arguments: Option<Map<String, Value>>,
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    pub call_id: String,
    pub name: String,
    pub text: String,
}

/// Tokens as the provider counted them, or estimated where it gives no count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Includes the cached ones.
    pub input: u64,
    pub output: u64,
    pub cached: u64,
}

/// A token counts as four bytes, which also keeps Chinese text near its real cost.
fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

impl Request {
    pub fn estimated_tokens(&self) -> u64 {
        let tool = |tool: &ToolSpec| estimate_tokens(&tool.description) + estimate_tokens(&tool.parameters.to_string());
        estimate_tokens(&self.system)
            + self.tools.iter().map(tool).sum::<u64>()
            + self.messages.iter().map(Message::estimated_tokens).sum::<u64>()
    }
}

impl Message {
    pub fn estimated_tokens(&self) -> u64 {
        match self {
            Self::User(text) => estimate_tokens(text),
            Self::Assistant(reply) => reply.estimated_tokens(),
            Self::Results(results) => results.iter().map(|result| estimate_tokens(&result.text)).sum(),
        }
    }
}

impl ToolCall {
    /// Providers reject a history that holds broken arguments.
    pub(crate) fn arguments_for_history(&self) -> Value {
        Value::Object(self.arguments.clone().unwrap_or_default())
    }
}

impl Reply {
    pub(crate) fn estimated_tokens(&self) -> u64 {
        let arguments = self.calls.iter().flat_map(|call| &call.arguments).flat_map(Map::values);
        estimate_tokens(&self.text) + arguments.map(|value| estimate_tokens(&value.to_string())).sum::<u64>()
    }
}
