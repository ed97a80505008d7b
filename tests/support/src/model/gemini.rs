//! Gemini's `streamGenerateContent`.

use serde_json::{Value, json};

use super::{Seen, USAGE, halves, is_cut, list, text_of};

pub(super) const TOO_LONG: &str = r#"{"error": {"code": 400, "status": "INVALID_ARGUMENT",
    "message": "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576)."}}"#;

pub(super) fn read(path: &str, body: &Value) -> Seen {
    let contents = || list(&body["contents"]);
    let parts = |kind| contents().flat_map(|each| list(&each["parts"])).filter_map(move |part| part.get(kind));
    let prompts = contents().filter(|each| each["role"] == "user").map(|each| text_of(&each["parts"]));
    let declarations = list(&body["tools"]).flat_map(|tool| list(&tool["functionDeclarations"]));
    Seen {
        model: path.rsplit(['/', ':']).nth(1).unwrap_or_default().to_owned(),
        system: text_of(&body["systemInstruction"]["parts"]),
        prompts: prompts.filter(|text| !text.is_empty()).collect(),
        tools: declarations.map(|tool| text_of(&tool["name"])).collect(),
        calls: parts("functionCall").count(),
        results: parts("functionResponse").map(|result| text_of(&result["response"]["content"])).collect(),
        ..Seen::default()
    }
}

pub(super) fn events(text: &str, calls: &[(String, String)]) -> String {
    let mut parts: Vec<_> = halves(text).map(|half| json!({"text": half})).collect();
    // Calls arrive whole or not at all, and the first of a turn is signed.
    let cut = is_cut(calls);
    for (index, (name, arguments)) in calls.iter().enumerate().filter(|_| !cut) {
        let call = json!({"name": name, "args": serde_json::from_str::<Value>(arguments).unwrap()});
        parts.push(match index {
            0 => json!({"functionCall": call, "thoughtSignature": "c2lnbmVk"}),
            _ => json!({"functionCall": call}),
        });
    }
    let last = json!({
        "candidates": [{"finishReason": if cut { "MALFORMED_FUNCTION_CALL" } else { "STOP" }}],
        "usageMetadata": {"promptTokenCount": USAGE.0, "candidatesTokenCount": USAGE.1},
    });
    let chunks = parts.into_iter().map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}));
    chunks.chain([last]).map(|chunk| format!("data: {chunk}\r\n\r\n")).collect()
}
