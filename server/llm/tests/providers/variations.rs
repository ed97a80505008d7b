//! The ways in which servers that call themselves OpenAI-compatible differ.

use cairn_llm::{Message, Reply, ToolResult};
use cairn_test_support::model::{ScriptedModel, Turn, Wire};
use serde_json::{Value, json};

use crate::{ask, model};

async fn reply_to(chunks: &[Value], end: &str) -> Reply {
    let body = chunks.iter().map(|chunk| format!(": keep-alive\r\n\r\ndata:{chunk}\r\n\r\n")).collect::<String>() + end;
    ask(&model(&ScriptedModel::start(Wire::OpenAi, [Turn::Http { status: 200, headers: String::new(), body }])))
        .await
        .unwrap()
}

fn calls_of(reply: &Reply) -> Value {
    reply.calls.iter().map(|call| json!([call.name, call.arguments])).collect()
}

#[tokio::test]
async fn two_calls_read_the_same_however_they_are_sent() {
    let piece = |index: Value, id: Value, name: Value, arguments: Value| json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
    let ways = json!([
        [[null, null, "a", "{\"n\":1}"], [null, null, "b", "{\"n\":2}"]],
        [[null, "x", "a", "{\"n\""], [null, null, null, ":1}"], [null, "y", "b", "{\"n\":2}"]],
        [[0, "x", "a", {"n": 1}], [0, "y", "b", {"n": 2}]],
        [[0, "x", "a", "{\"n\":1}"], [0, "x", "b", "{\"n\":2}"]],
        [[1, "x", "a", "{\"n\""], [2, "y", "b", "{\"n\""], [1, "", "", ":1}"], [2, "y", "b", ":2}"]],
        [[0, "x", null, null], [0, null, "a", "{\"n\":1}"], [1, "y", "b", "\"{\\\"n\\\":2}\""]],
    ]);
    for way in ways.as_array().unwrap() {
        let pieces =
            way.as_array().unwrap().iter().map(|at| piece(at[0].clone(), at[1].clone(), at[2].clone(), at[3].clone()));
        let chunks: Vec<_> =
            pieces.map(|piece| json!({"choices": [{"delta": {"content": null, "tool_calls": [piece]}}]})).collect();
        let reply = reply_to(&chunks, "data: [DONE]").await;
        assert_eq!(calls_of(&reply), json!([["a", {"n": 1}], ["b", {"n": 2}]]), "{way}");
        assert!(reply.calls[0].id != reply.calls[1].id && !reply.cut_off, "{way}");
    }
}

#[tokio::test]
async fn a_finish_reason_is_as_good_as_done_and_missing_counts_are_estimated() {
    let chunks = [
        json!({"choices": [], "error": null}),
        json!({"choices": [{"delta": {"content": "Hello there"}, "finish_reason": "stop"}], "usage": null}),
    ];
    let reply = reply_to(&chunks, "").await;
    assert_eq!((reply.text.as_str(), reply.cut_off, reply.usage.output), ("Hello there", false, 3));
}

#[tokio::test]
async fn a_server_that_cannot_stream_may_answer_all_at_once() {
    let call = json!({"id": "x", "type": "function", "function": {"name": "a", "arguments": "{\"n\":1}"}});
    let body =
        json!({"choices": [{"message": {"content": "Hi", "tool_calls": [call]}, "finish_reason": "tool_calls"}]});
    let whole =
        Turn::Http { status: 200, headers: "content-type: application/json\r\n".into(), body: format!("{body:#}") };
    let server = ScriptedModel::start(Wire::OpenAi, [whole]);
    let reply = ask(&model(&server)).await.unwrap();
    assert_eq!((reply.text.as_str(), calls_of(&reply)), ("Hi", json!([["a", {"n": 1}]])));
}

#[tokio::test]
async fn the_signature_of_a_call_goes_back_with_it() {
    let signed = json!({"google": {"thought_signature": "c2lnbmVk"}});
    let call = json!({"id": "x", "function": {"name": "a", "arguments": "{}"}, "extra_content": signed});
    let reply = reply_to(&[json!({"choices": [{"delta": {"tool_calls": [call]}}]})], "data: [DONE]").await;
    let (server, mut request) = (ScriptedModel::start(Wire::OpenAi, [Turn::text("k")]), crate::question("Hello"));
    let result = ToolResult { call_id: "x".into(), name: "a".into(), text: String::new() };
    request.messages.extend([Message::Assistant(reply), Message::Results(vec![result])]);
    crate::stream(&model(&server), &request).await.0.unwrap();
    let sent: Value = serde_json::from_str(&server.requests()[0].body).unwrap();
    assert_eq!(sent["messages"][2]["tool_calls"][0]["extra_content"], signed);
}
