//! Puts an OpenAI-compatible stream's chunks together.
//!
//! Compatible servers leave out `index`, `id` or `[DONE]`, number every call 0, send arguments as an object, or report
//! usage in any chunk.

use std::sync::atomic::{AtomicU64, Ordering};

use genai::chat::ContentPart;
use serde_json::Value;

use crate::{OnText, Reasoning, Reply, ToolCall, Usage};

static MADE_UP_IDS: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
pub(super) struct PartialReply {
    text: String,
    calls: Vec<PartialCall>,
    reasoning: String,
    /// Gemini signs a turn's first call, also in this format, and refuses a history without that.
    signature: Option<String>,
    pub refusal: String,
    finish_reason: Option<String>,
    usage: Usage,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl PartialReply {
    /// Takes a chunk, or a whole reply.
    pub(super) fn add(&mut self, chunk: &Value, on_text: &OnText<'_>) {
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        if let Some(input) = usage["prompt_tokens"].as_u64() {
            let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
            self.usage = Usage { input, output: usage["completion_tokens"].as_u64().unwrap_or(0), cached };
        }
        let is_whole = choice["delta"].is_null() && choice["message"].is_object();
        if let Some(reason) = filled(&choice["finish_reason"]).or(is_whole.then_some("stop")) {
            self.finish_reason = Some(reason.to_owned());
        }
        let delta = &choice[if is_whole { "message" } else { "delta" }];
        let blocks = delta["content"].as_array().into_iter().flatten().map(|block| &block["text"]);
        for text in blocks.chain([&delta["content"]]).filter_map(filled) {
            on_text(text);
            self.text += text;
        }
        self.reasoning.extend(filled(&delta["reasoning_content"]));
        self.refusal.extend(filled(&delta["refusal"]));
        delta["tool_calls"].as_array().into_iter().flatten().for_each(|piece| self.add_piece(piece));
    }

    fn add_piece(&mut self, piece: &Value) {
        let (index, id, name) = (piece["index"].as_u64(), filled(&piece["id"]), filled(&piece["function"]["name"]));
        let signature = filled(&piece["extra_content"]["google"]["thought_signature"]);
        self.signature = self.signature.take().or(signature.map(str::to_owned));
        let continued = self.calls.iter().rposition(|call| call.index == index).filter(|&at| {
            let call = &self.calls[at];
            let same_call = id.map_or(index.is_some(), |id| id == call.id) && !call.is_whole();
            name.is_none() || call.name.is_empty() || same_call
        });
        let at = continued.unwrap_or_else(|| {
            self.calls.push(PartialCall { index, ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                field.extend(value);
            }
        }
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(text) => call.arguments.push_str(text),
            whole => call.arguments = whole.to_string(),
        }
    }

    /// `None` if the stream broke off. One that broke off inside a call is a reply, so that the model hears of it.
    pub(super) fn finish(self, done: bool) -> Option<Reply> {
        let ended = done || self.finish_reason.is_some();
        let cut_off =
            !ended || self.finish_reason.is_some_and(|reason| matches!(&*reason, "length" | "content_filter"));
        let mut calls: Vec<ToolCall> = Vec::new();
        for PartialCall { mut id, name, arguments, .. } in self.calls {
            if id.is_empty() || calls.iter().any(|call| call.id == id) {
                id = format!("call_{}", MADE_UP_IDS.fetch_add(1, Ordering::Relaxed));
            }
            calls.push(ToolCall { id, name, arguments: super::arguments(Value::String(arguments)) });
        }
        let thought = (!self.reasoning.is_empty()).then_some(ContentPart::ReasoningContent(self.reasoning));
        let reasoning =
            Reasoning(thought.into_iter().chain(self.signature.map(ContentPart::ThoughtSignature)).collect());
        (ended || calls.iter().any(|call| call.arguments.is_none())).then_some(Reply {
            text: self.text,
            calls,
            cut_off,
            usage: self.usage,
            reasoning,
        })
    }
}

impl PartialCall {
    fn is_whole(&self) -> bool {
        self.arguments.trim_end().ends_with('}') && serde_json::from_str::<Value>(&self.arguments).is_ok()
    }
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
