//! The only path from this crate to a model.
//!
//! [`ModelGateway`] sends nothing but a [`Transcript`], and a transcript accepts nothing but [`RedactedText`] and the
//! model's own replies. The transcript also keeps itself within the model's context, by dropping old content.

use cairn_llm::{Message, Model, ModelConfig, Progress, Reply, Request, Tier, ToolCall, ToolResult, ToolSpec};
use cairn_redaction::{RedactedText, Redactor};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

const DROPPED_NOTE: &str = "[dropped to save space; ask again if you still need it]";
/// A text up to this length costs less than requesting it again.
const MAX_RETAINED_BYTES: usize = 240;

pub(crate) struct ModelGateway(Model);

impl ModelGateway {
    pub(crate) fn new(config: ModelConfig) -> Self {
        Self(Model::new(config))
    }

    pub(crate) fn get_config(&self) -> &ModelConfig {
        self.0.config()
    }

    pub(crate) async fn request_reply(
        &self,
        tier: Tier,
        transcript: &Transcript,
        cancel: &CancellationToken,
        on_progress: &(dyn Fn(Progress<'_>) + Send + Sync),
    ) -> Result<Reply, cairn_llm::Error> {
        self.0.reply(tier, &transcript.request, cancel, on_progress).await
    }
}

/// The content of the first message. Its `background` may be dropped later, but its `task` is not.
pub(crate) struct InitialPrompt {
    pub background: String,
    pub task: String,
}

pub(crate) struct Transcript {
    request: Request,
    task: RedactedText,
}

impl Transcript {
    /// Redacts its arguments with `redactor`, including `tools`, which can come from the user's MCP servers.
    pub(crate) fn new(redactor: &Redactor, system: &str, prompt: &InitialPrompt, mut tools: Vec<ToolSpec>) -> Self {
        for tool in &mut tools {
            tool.description = redactor.redact_text(&tool.description).into_string();
            redact_strings(redactor, &mut tool.parameters);
        }
        let first_message = redactor.redact_text(format!("{}\n\n{}", prompt.background, prompt.task).trim());
        let messages = vec![Message::User(first_message.into_string())];
        let request = Request { system: redactor.redact_text(system).into_string(), messages, tools };
        Self { request, task: redactor.redact_text(prompt.task.trim()) }
    }

    pub(crate) fn push_user_message(&mut self, text: RedactedText) {
        self.request.messages.push(Message::User(text.into_string()));
    }

    pub(crate) fn push_reply(&mut self, reply: Reply) {
        self.request.messages.push(Message::Assistant(reply));
    }

    pub(crate) fn push_tool_results(&mut self, results: Vec<(&ToolCall, RedactedText)>) {
        let create_result = |(call, text): (&ToolCall, RedactedText)| ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            text: text.into_string(),
        };
        self.request.messages.push(Message::Results(results.into_iter().map(create_result).collect()));
    }

    pub(crate) fn estimate_tokens(&self) -> u64 {
        self.request.estimated_tokens()
    }

    /// Drops the oldest content until about `target_tokens` remain, and returns whether that was reached. Every call
    /// keeps a result, and the latest exchange is unchanged.
    pub(crate) fn drop_oldest(&mut self, target_tokens: u64) -> bool {
        let mut token_count = self.estimate_tokens();
        let older_count = self.request.messages.len().saturating_sub(2);
        for message in &mut self.request.messages[..older_count] {
            if token_count <= target_tokens {
                return true;
            }
            token_count -= message.estimated_tokens();
            list_long_texts(message).for_each(|text| *text = DROPPED_NOTE.into());
            token_count += message.estimated_tokens();
        }
        if token_count > target_tokens {
            self.request.messages[0] = Message::User(self.task.to_string());
        }
        self.estimate_tokens() <= target_tokens
    }

    /// Shortens the latest exchange, for when the provider refuses the request even after [`Self::drop_oldest`].
    pub(crate) fn truncate_latest(&mut self) {
        for text in self.request.messages.iter_mut().rev().take(2).flat_map(list_long_texts) {
            *text = Redactor::default().redact_text(text).truncate_middle(text.len() / 4).into_string();
        }
    }
}

fn redact_strings(redactor: &Redactor, value: &mut Value) {
    match value {
        Value::String(text) => *text = redactor.redact_text(text).into_string(),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_strings(redactor, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact_strings(redactor, field)),
        _ => {}
    }
}

fn list_long_texts(message: &mut Message) -> impl Iterator<Item = &mut String> {
    let texts: Vec<&mut String> = match message {
        Message::User(_) => Vec::new(),
        Message::Results(results) => results.iter_mut().map(|result| &mut result.text).collect(),
        Message::Assistant(reply) => {
            let arguments =
                reply.calls.iter_mut().flat_map(|call| &mut call.arguments).flat_map(|map| map.values_mut());
            let strings = arguments.filter_map(|value| if let Value::String(text) = value { Some(text) } else { None });
            strings.chain([&mut reply.text]).collect()
        }
    };
    texts.into_iter().filter(|text| text.len() > MAX_RETAINED_BYTES)
}
