use cairn_llm::Error;
use cairn_test_support::model::{KEY, ScriptedModel, Turn, Wire};
use cairn_workspace::settings::ModelSettings;
use serde_json::json;

use crate::{ask, model, model_with, question, stream};

#[tokio::test]
async fn a_busy_server_is_tried_again_after_the_wait_that_it_names() {
    let server =
        ScriptedModel::start(Wire::Anthropic, [Turn::error(529, "Overloaded"), Turn::rate_limited(1), Turn::text("k")]);
    let (reply, pieces) = stream(&model(&server), &question("Hello")).await;
    assert_eq!(reply.unwrap().text, "k");
    assert_eq!(pieces, ["<wait 0>", "<wait 1>", "k"]);
}

#[tokio::test]
async fn a_long_wait_stops_at_once_however_it_is_given() {
    for (headers, body) in [
        ("retry-after: 10800\r\n", ""),
        ("retry-after-ms: 10800000\r\n", ""),
        ("retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n", ""),
        ("", r#"[{"error": {"code": 429, "details": [{}, {"retryDelay": "10800.5s"}]}}]"#),
    ] {
        let server = ScriptedModel::start(
            Wire::Gemini,
            [Turn::Http { status: 429, headers: headers.into(), body: body.into() }],
        );
        let error = ask(&model(&server)).await.unwrap_err();
        assert!(matches!(error, Error::LongWait { .. }) && error.to_string().contains(" hours"), "{error}");
    }
}

#[tokio::test]
async fn retries_are_bounded_and_a_silent_server_times_out() {
    let server = ScriptedModel::start(Wire::OpenAi, [Turn::Hang, Turn::error(503, "down"), Turn::text("late")]);
    let settings = ModelSettings { retries: 1, timeout_seconds: 2, ..ModelSettings::default() };
    assert!(matches!(ask(&model_with(&server, &settings)).await, Err(Error::Unavailable { .. })));
    assert_eq!(server.requests().len(), 2);
}

#[tokio::test]
async fn an_overlong_request_is_told_from_other_refusals() {
    for wire in Wire::ALL {
        let server = ScriptedModel::start(wire, [Turn::TooLong, Turn::error(413, "no"), Turn::error(400, "bad field")]);
        let model = model(&server);
        assert!(matches!(ask(&model).await, Err(Error::TooLong(_))));
        assert!(matches!(ask(&model).await, Err(Error::TooLong(_))));
        assert!(matches!(ask(&model).await, Err(Error::Rejected(reason)) if reason.contains("bad field")));
    }
}

#[tokio::test]
async fn the_key_is_neither_quoted_in_an_error_nor_sent_after_a_redirect() {
    let other = ScriptedModel::start(Wire::Anthropic, [Turn::text("Hi")]);
    let headers = format!("location: {}/messages\r\n", other.env()[0].1);
    let turns =
        [Turn::error(401, &format!("Incorrect key {KEY}")), Turn::Http { status: 307, headers, body: String::new() }];
    let server = ScriptedModel::start(Wire::Anthropic, turns);
    let model = model(&server);
    let error = ask(&model).await.unwrap_err().to_string();
    assert!(error.contains("Incorrect key") && !error.contains(KEY), "{error}");
    assert!(matches!(ask(&model).await, Err(Error::Rejected(_))));
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_asked_for_again() {
    let starts = [
        "data: {\"choices\": [{\"delta\": {\"content\": \"Hal\"}}]}\n\n",
        "event: content_block_delta\ndata: {\"delta\": {\"text\": \"Hal\"}}\n\n",
        "data: {\"candidates\": [{\"content\": {\"parts\": [{\"text\": \"Hal\"}]}}]}\n\n",
    ];
    for (wire, start) in Wire::ALL.into_iter().zip(starts) {
        // Between two events, and inside one.
        for body in [start.to_owned(), start[..start.len() - 8].to_owned()] {
            let server = ScriptedModel::start(
                wire,
                [Turn::Http { status: 200, headers: String::new(), body }, Turn::text("Whole")],
            );
            assert_eq!(ask(&model(&server)).await.unwrap().text, "Whole");
        }
    }
}

fn streamed(chunk: serde_json::Value) -> Turn {
    Turn::Http {
        status: 200,
        headers: "content-type: text/event-stream\r\n".into(),
        body: format!("data: {chunk}\n\n"),
    }
}

#[tokio::test]
async fn a_refusal_or_a_blocked_prompt_is_reported_and_not_sent_again() {
    let refusal = json!({"choices": [{"delta": {"refusal": "I cannot."}, "finish_reason": "stop"}]});
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    for (wire, chunk, words) in [(Wire::OpenAi, refusal, "I cannot."), (Wire::Gemini, blocked, "blocked")] {
        let server = ScriptedModel::start(wire, [streamed(chunk)]);
        assert!(matches!(ask(&model(&server)).await, Err(Error::Rejected(reason)) if reason.contains(words)));
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_reply_that_stops_for_any_unusual_reason_is_not_the_last_word() {
    for reason in ["OTHER", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE", "RECITATION"] {
        let server = ScriptedModel::start(Wire::Gemini, [streamed(json!({"candidates": [{"finishReason": reason}]}))]);
        assert!(ask(&model(&server)).await.unwrap().cut_off, "{reason}");
    }
}

#[tokio::test]
async fn a_request_over_a_whole_minutes_limit_is_too_long() {
    let server = ScriptedModel::start(Wire::OpenAi, [Turn::error(429, "Request too large for m on tokens per min")]);
    assert!(matches!(ask(&model(&server)).await, Err(Error::TooLong(_))));
}
