//! Anthropic's and Gemini's own formats, through genai.

use async_trait::async_trait;
use futures::TryStreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, MessageContent, StopReason,
    StreamEnd, Tool, ToolResponse,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};

use super::{Server, arguments, failure};
use crate::{Error, Message, ModelConfig, OnText, Provider, Reply, Request, ToolCall, ToolSpec, Usage, WireFormat};

pub(super) struct Native(pub Server);

#[async_trait]
impl Provider for Native {
    async fn reply(&self, model: &str, request: &Request, on_text: &OnText<'_>) -> Result<Reply, Error> {
        let config = &self.0.config;
        let (failed, is_gemini) = (|error| classify(&error, config), config.format == WireFormat::Gemini);
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(config.base_url.as_str()),
            auth: AuthData::from_single(config.key().unwrap_or_default()),
            model: ModelIden::new(if is_gemini { AdapterKind::Gemini } else { AdapterKind::Anthropic }, model),
        };
        let options = ChatOptions { max_tokens: config.settings.max_output_tokens, ..ChatOptions::default() }
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            // Anthropic wants its thinking back. For Gemini this would ask for summaries that nobody reads.
            .with_capture_reasoning_content(!is_gemini);
        let client = genai::Client::builder().with_reqwest(self.0.client()?.clone()).build().map_err(failed)?;
        let mut events =
            client.exec_chat_stream(target, chat_request(request), Some(&options)).await.map_err(failed)?.stream;
        let mut whole = None;
        while let Some(event) = events.try_next().await.map_err(failed)? {
            match event {
                ChatStreamEvent::Chunk(chunk) => on_text(&chunk.content),
                ChatStreamEvent::End(end) => whole = reply(end),
                _ => {}
            }
        }
        whole.ok_or_else(|| failure::incomplete(config))
    }
}

fn classify(error: &genai::Error, config: &ModelConfig) -> Error {
    match error {
        genai::Error::HttpError { status, body, headers, .. } => {
            failure::refusal(status.as_u16(), body, headers, config)
        }
        // Gemini answers a prompt that it blocks with no candidate and no error.
        genai::Error::ChatResponse { body, .. } if body.get("finishReason").is_some() => {
            Error::Rejected("the provider blocked the request and gave no reply; reword it".into())
        }
        genai::Error::ChatResponse { body, .. } => failure::interruption(&body.to_string(), config),
        genai::Error::WebStream { error, .. } => match error.downcast_ref() {
            Some(inner) => classify(inner, config),
            None => failure::unreachable(error.as_ref(), config),
        },
        genai::Error::StreamParse { .. } => failure::incomplete(config),
        other => Error::Rejected(format!(
            "cannot use {}: {}",
            config.address(),
            failure::message(&other.to_string(), config)
        )),
    }
}

fn chat_request(request: &Request) -> ChatRequest {
    // Cache the opening, which every request of a job shares, and the whole, which the next request extends.
    let messages = request.messages.iter().enumerate().map(|(at, each)| match message(each) {
        message if at == 0 || at + 1 == request.messages.len() => message.with_options(CacheControl::Ephemeral),
        message => message,
    });
    let mut converted = ChatRequest::new(messages.collect());
    converted.system = (!request.system.is_empty()).then(|| request.system.clone());
    converted.tools = (!request.tools.is_empty()).then(|| request.tools.iter().map(tool).collect());
    converted
}

fn tool(spec: &ToolSpec) -> Tool {
    Tool::new(spec.name.as_str()).with_description(&spec.description).with_schema(spec.parameters.clone())
}

fn message(message: &Message) -> ChatMessage {
    match message {
        Message::User(text) => ChatMessage::user(text),
        Message::Assistant(reply) => {
            let text = (!reply.text.trim().is_empty()).then(|| ContentPart::Text(reply.text.clone()));
            let calls = reply.calls.iter().map(|call| {
                ContentPart::ToolCall(genai::chat::ToolCall {
                    call_id: call.id.clone(),
                    fn_name: call.name.clone(),
                    fn_arguments: call.arguments_for_history(),
                    thought_signatures: None,
                })
            });
            let parts: Vec<_> = reply.reasoning.0.iter().cloned().chain(text).chain(calls).collect();
            ChatMessage::assistant(MessageContent::from_parts(with_signed_call(parts)))
        }
        Message::Results(results) => {
            let responses =
                results.iter().map(|each| ToolResponse::new(&each.call_id, &each.text).with_fn_name(&each.name));
            responses.collect::<Vec<_>>().into()
        }
    }
}

/// Gemini wants a turn's signature on its first call, not on the text before it.
fn with_signed_call(mut parts: Vec<ContentPart>) -> Vec<ContentPart> {
    let signatures: Vec<_> = parts.iter().filter_map(ContentPart::as_thought_signature).map(str::to_owned).collect();
    let first_call = parts.iter_mut().find(|part| matches!(part, ContentPart::ToolCall(_)));
    if let Some(ContentPart::ToolCall(call)) = first_call {
        call.thought_signatures = (!signatures.is_empty()).then_some(signatures);
    }
    parts
}

/// `None` if the stream ended without saying why, which means that it broke off.
fn reply(end: StreamEnd) -> Option<Reply> {
    let (stop, usage) = (end.captured_stop_reason?, end.captured_usage.unwrap_or_default());
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).unwrap_or(0);
    let cached = count(usage.prompt_tokens_details.as_ref().and_then(|details| details.cached_tokens));
    let usage = Usage { input: count(usage.prompt_tokens), output: count(usage.completion_tokens), cached };
    let mut reply = Reply { cut_off: is_cut_off(&stop), usage, ..Reply::default() };
    for part in end.captured_content.unwrap_or_default() {
        match part {
            ContentPart::Text(text) => reply.text.push_str(&text),
            ContentPart::ToolCall(call) => {
                reply.calls.push(ToolCall {
                    id: call.call_id,
                    name: call.fn_name,
                    arguments: arguments(call.fn_arguments),
                });
            }
            thought => reply.reasoning.0.push(thought),
        }
    }
    Some(reply)
}

/// Gemini has a dozen reasons for stopping short, and adds more, so only those that mean a whole reply are listed.
fn is_cut_off(stop: &StopReason) -> bool {
    !matches!(stop, StopReason::Completed(_) | StopReason::ToolCall(_) | StopReason::StopSequence(_))
}
