//! Anthropic's messages.

use serde_json::{Value, json};

use super::{Seen, USAGE, halves, is_cut, list, text_of};

pub(super) const TOO_LONG: &str = r#"{"type": "error",
    "error": {"type": "invalid_request_error", "message": "prompt is too long: 210000 tokens > 200000 maximum"}}"#;

pub(super) fn read(body: &Value) -> Seen {
    let messages = || list(&body["messages"]);
    let blocks = |kind| messages().flat_map(|each| list(&each["content"])).filter(move |block| block["type"] == kind);
    let prompts = messages().filter(|each| each["role"] == "user").map(|each| text_of(&each["content"]));
    Seen {
        model: text_of(&body["model"]),
        system: text_of(&body["system"]),
        prompts: prompts.filter(|text| !text.is_empty()).collect(),
        tools: list(&body["tools"]).map(|tool| text_of(&tool["name"])).collect(),
        calls: blocks("tool_use").filter(|block| block["input"].is_object()).count(),
        results: blocks("tool_result").map(|block| text_of(&block["content"])).collect(),
        ..Seen::default()
    }
}

pub(super) fn events(request: usize, text: &str, calls: &[(String, String)]) -> String {
    let text_block = (json!({"type": "text", "text": ""}), "text_delta", "text", text);
    let call_blocks = calls.iter().enumerate().map(|(index, (name, arguments))| {
        let block = json!({"type": "tool_use", "id": format!("toolu_{request}_{index}"), "name": name, "input": {}});
        (block, "input_json_delta", "partial_json", arguments.as_str())
    });
    let usage = json!({"input_tokens": USAGE.0, "output_tokens": 1});
    let mut events = vec![
        json!({"type": "message_start", "message": {"role": "assistant", "usage": usage}}),
        json!({"type": "ping"}),
    ];
    let blocks = (!text.is_empty()).then_some(text_block).into_iter().chain(call_blocks);
    for (index, (block, kind, field, content)) in blocks.enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            halves(content).map(
                |half| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: half}}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if is_cut(calls) {
        "max_tokens"
    } else if calls.is_empty() {
        "end_turn"
    } else {
        "tool_use"
    };
    events
        .push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": USAGE.1}}));
    events.push(json!({"type": "message_stop"}));
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", text_of(&event["type"]))).collect()
}
