//! OpenAI's chat completions, as the many servers that imitate it speak them.
//!
//! This does not go through genai, which holds a server to OpenAI's own habits and silently drops a call that departs
//! from them.

use async_trait::async_trait;
use futures::{AsyncBufReadExt, TryStreamExt};
use genai::chat::ContentPart;
use serde_json::{Value, json};

use super::openai_reply::PartialReply;
use super::{Server, failure};
use crate::{Error, Message, OnText, Provider, Reply, Request};

pub(super) struct OpenAi(pub Server);

#[async_trait]
impl Provider for OpenAi {
    async fn reply(&self, model: &str, request: &Request, on_text: &OnText<'_>) -> Result<Reply, Error> {
        let config = &self.0.config;
        let mut url = config.base_url.clone();
        url.set_path(&format!("{}chat/completions", config.base_url.path()));
        let mut post = self.0.client()?.post(url).json(&self.body(model, request));
        if let Some(key) = config.key() {
            post = post.bearer_auth(key);
        }
        let response = post.send().await.map_err(|error| failure::unreachable(&error, config))?;
        if !response.status().is_success() {
            let (status, headers) = (response.status(), response.headers().clone());
            return Err(failure::refusal(
                status.as_u16(),
                &response.text().await.unwrap_or_default(),
                &headers,
                config,
            ));
        }

        let mut reply = PartialReply::default();
        let mut add = |data: &str| match serde_json::from_str::<Value>(data) {
            Ok(chunk) if !chunk["error"].is_null() => Err(failure::interruption(data, config)),
            chunk => {
                reply.add(&chunk.unwrap_or_default(), on_text);
                Ok(())
            }
        };
        let mut lines = response.bytes_stream().map_err(std::io::Error::other).into_async_read().lines();
        let (mut done, mut unstreamed) = (false, String::new());
        while !done && let Some(line) = lines.try_next().await.map_err(|error| failure::unreachable(&error, config))? {
            match line.strip_prefix("data:").map(str::trim) {
                Some("[DONE]") => done = true,
                Some(data) => add(data)?,
                None => unstreamed += &line,
            }
        }
        // A server that cannot stream answers with one JSON object.
        add(&unstreamed)?;
        if !reply.refusal.is_empty() {
            return Err(Error::Rejected(format!("the model refused: {}", failure::message(&reply.refusal, config))));
        }
        reply.finish(done).ok_or_else(|| failure::incomplete(config))
    }
}

impl OpenAi {
    fn body(&self, model: &str, request: &Request) -> Value {
        let system = (!request.system.is_empty()).then(|| json!({"role": "system", "content": request.system}));
        let messages: Vec<_> = system.into_iter().chain(request.messages.iter().flat_map(messages)).collect();
        let mut body =
            json!({"model": model, "messages": messages, "stream": true, "stream_options": {"include_usage": true}});
        if !request.tools.is_empty() {
            let functions = request
                .tools
                .iter()
                .map(|it| json!({"name": it.name, "description": it.description, "parameters": it.parameters}));
            body["tools"] = functions.map(|function| json!({"type": "function", "function": function})).collect();
        }
        if let Some(limit) = self.0.config.settings.max_output_tokens {
            // OpenAI's reasoning models refuse the older name, which is the only one that some other servers know.
            let is_openai = self.0.config.base_url.host_str() == Some("api.openai.com");
            body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = limit.into();
        }
        body
    }
}

fn messages(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Results(results) => {
            results.iter().map(|it| json!({"role": "tool", "tool_call_id": it.call_id, "content": it.text})).collect()
        }
        Message::Assistant(reply) => {
            let mut message = json!({"role": "assistant", "content": reply.text});
            if !reply.calls.is_empty() {
                let calls = reply.calls.iter().map(|call| {
                    let function = json!({"name": call.name, "arguments": call.arguments_for_history().to_string()});
                    json!({"id": call.id, "type": "function", "function": function})
                });
                message["tool_calls"] = calls.collect();
            }
            for part in &reply.reasoning.0 {
                match part {
                    ContentPart::ReasoningContent(reasoning) => message["reasoning_content"] = json!(reasoning),
                    ContentPart::ThoughtSignature(signature) if !reply.calls.is_empty() => {
                        message["tool_calls"][0]["extra_content"] = json!({"google": {"thought_signature": signature}});
                    }
                    _ => {}
                }
            }
            vec![message]
        }
    }
}
