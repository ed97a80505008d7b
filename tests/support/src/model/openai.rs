//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::{Seen, USAGE, halves, is_cut, list, text_of};

pub(super) const TOO_LONG: &str = r#"{"error": {"message": "This model's maximum context length is 8192 tokens.",
    "type": "invalid_request_error", "code": "context_length_exceeded"}}"#;

pub(super) fn read(body: &Value) -> Seen {
    let from =
        |role| list(&body["messages"]).filter(move |each| each["role"] == role).map(|each| text_of(&each["content"]));
    Seen {
        model: text_of(&body["model"]),
        system: from("system").collect(),
        prompts: from("user").collect(),
        tools: list(&body["tools"]).map(|tool| text_of(&tool["function"]["name"])).collect(),
        calls: list(&body["messages"]).flat_map(|message| list(&message["tool_calls"])).count(),
        results: from("tool").collect(),
        ..Seen::default()
    }
}

pub(super) fn events(request: usize, text: &str, calls: &[(String, String)]) -> String {
    let mut deltas = vec![json!({"role": "assistant"})];
    deltas.extend(halves(text).map(|half| json!({"content": half})));
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let id = format!("call_{request}_{index}");
        deltas
            .push(json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": {"name": name}}]}));
        deltas.extend(
            halves(arguments).map(|half| json!({"tool_calls": [{"index": index, "function": {"arguments": half}}]})),
        );
    }
    let reason = if is_cut(calls) {
        "length"
    } else if calls.is_empty() {
        "stop"
    } else {
        "tool_calls"
    };
    let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]})).chain([
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}),
        json!({"choices": [], "usage": {"prompt_tokens": USAGE.0, "completion_tokens": USAGE.1}}),
    ]);
    chunks.map(|chunk| format!("data: {chunk}\n\n")).chain(["data: [DONE]\n\n".to_owned()]).collect()
}
