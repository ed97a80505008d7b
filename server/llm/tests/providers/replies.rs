use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use cairn_llm::{Error, Message, Model, ModelConfig, Tier, ToolResult, ToolSpec, Usage};
use cairn_test_support::model::{KEY, ScriptedModel, Turn, USAGE, Wire};
use cairn_workspace::settings::ModelSettings;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{ask, lookup, model, model_with, question, stream};

#[tokio::test]
async fn text_streams_from_each_providers_endpoint() {
    let paths = ["/v1/chat/completions", "/v1/messages", "/v1beta/models/scripted:streamGenerateContent?alt=sse"];
    for (wire, path) in Wire::ALL.into_iter().zip(paths) {
        let server = ScriptedModel::start(wire, [Turn::text("你好, 🦀 ok")]);
        let (reply, pieces) = stream(&model(&server), &question("Hello")).await;
        let reply = reply.unwrap();
        assert_eq!((reply.text.as_str(), reply.cut_off), ("你好, 🦀 ok", false));
        assert_eq!(pieces, ["你好,", " 🦀 ok"]);
        assert_eq!(reply.usage, Usage { input: USAGE.0, output: USAGE.1, cached: 0 });
        let seen = &server.requests()[0];
        assert_eq!((seen.path.as_str(), seen.key.as_deref(), seen.model.as_str()), (path, Some(KEY), "scripted"));
        assert_eq!((seen.system.as_str(), &seen.prompts[..]), ("Be brief.", &["Hello".to_owned()][..]));
    }
}

#[tokio::test]
async fn calls_and_their_results_make_the_round_trip() {
    for wire in Wire::ALL {
        let calls = vec![("read".into(), r#"{"path":"a"}"#.into()), ("read".into(), r#"{"path":"b"}"#.into())];
        let server = ScriptedModel::start(wire, [Turn::Reply { text: "Looking.".into(), calls }, Turn::text("Done")]);
        let (model, mut request) = (model(&server), question("Read both"));
        request.tools.push(ToolSpec {
            name: "read".into(),
            description: "Reads".into(),
            parameters: json!({"type": "object"}),
        });
        let reply = stream(&model, &request).await.0.unwrap();
        let results = reply.calls.iter().map(|call| {
            let text = format!("text of {}", call.arguments.as_ref().unwrap()["path"].as_str().unwrap());
            ToolResult { call_id: call.id.clone(), name: call.name.clone(), text }
        });
        request.messages.extend([Message::Assistant(reply.clone()), Message::Results(results.collect())]);
        assert_eq!(stream(&model, &request).await.0.unwrap().text, "Done");
        let seen = &server.requests()[1];
        assert_eq!(seen.results, ["text of a", "text of b"]);
        assert!(seen.offers("read"));
        match wire {
            Wire::OpenAi => assert_eq!(seen.body.matches("call_1_1").count(), 2),
            Wire::Anthropic => assert_eq!(seen.body.matches("cache_control").count(), 2),
            Wire::Gemini => {
                assert!(seen.body.contains(r#"{"path":"a"}},"thoughtSignature":"c2lnbmVk""#), "{}", seen.body)
            }
        }
    }
}

#[tokio::test]
async fn a_call_that_is_cut_off_has_no_arguments() {
    for wire in Wire::ALL {
        let server = ScriptedModel::start(wire, [Turn::cut_call("write", r#"{"path": "a", "content": "hal"#)]);
        let reply = ask(&model(&server)).await.unwrap();
        assert!(reply.cut_off && reply.calls.iter().all(|call| call.arguments.is_none()), "{reply:?}");
    }
}

#[tokio::test]
async fn a_server_without_a_key_gets_none_and_the_models_name_whole() {
    let server = ScriptedModel::start(Wire::OpenAi, [Turn::text("Hi")]);
    let env = [server.env().remove(0), ("CAIRN_MODEL", "org/qwen9-max".to_owned())];
    ask(&Model::new(ModelConfig::resolve(&ModelSettings::default(), lookup(&env)).unwrap())).await.unwrap();
    let seen = &server.requests()[0];
    assert_eq!(
        (seen.key.as_deref(), seen.model.as_str(), seen.path.as_str()),
        (None, "org/qwen9-max", "/v1/chat/completions")
    );
    assert!(!seen.body.contains("reasoning"));
}

#[tokio::test]
async fn no_request_is_made_once_the_budget_is_spent() {
    let server = ScriptedModel::answering(Wire::OpenAi, |_| Turn::text("Hi"));
    let model = model_with(&server, &ModelSettings { token_budget: 200, ..ModelSettings::default() });
    ask(&model).await.unwrap();
    ask(&model).await.unwrap();
    assert!(matches!(ask(&model).await, Err(Error::OverBudget { spent: 240, budget: 200 })));
    assert_eq!(server.requests().len(), 2);
}

#[tokio::test]
async fn requests_in_flight_stay_within_the_concurrency_limit() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let record = Arc::clone(&most);
    let server = ScriptedModel::answering(Wire::OpenAi, move |_| {
        record.fetch_max(now.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(30));
        now.fetch_sub(1, Ordering::SeqCst);
        Turn::text("Hi")
    });
    let model = model_with(&server, &ModelSettings { concurrency: 2, ..ModelSettings::default() });
    futures::future::try_join_all((0..8).map(|_| ask(&model))).await.unwrap();
    assert!(most.load(Ordering::SeqCst) <= 2);
}

#[tokio::test]
async fn cancelling_ends_the_wait_for_a_silent_server() {
    let cancel = CancellationToken::new();
    let trigger = cancel.clone();
    let server = ScriptedModel::answering(Wire::OpenAi, move |_| {
        trigger.cancel();
        Turn::Hang
    });
    let reply = model(&server).reply(Tier::Main, &question("Hello"), &cancel, &|_| {}).await;
    assert!(matches!(reply, Err(Error::Cancelled)));
}
