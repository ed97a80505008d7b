//! Against a real server. docs/models.md says how to start one and run these.

use cairn_llm::{Error, Model, ModelConfig, ToolSpec};
use cairn_workspace::settings::ModelSettings;
use serde_json::json;

use crate::{question, stream};

fn model() -> Model {
    let address = std::env::var("LLAMA_URL").expect("LLAMA_URL names a running llama-server");
    let settings = ModelSettings {
        base_url: Some(address),
        name: Some("local".into()),
        max_output_tokens: Some(24),
        ..ModelSettings::default()
    };
    Model::new(ModelConfig::resolve(&settings, |_| None).unwrap())
}

#[tokio::test]
#[ignore = "needs llama.cpp"]
async fn llama_cpp_streams_text_and_counts_tokens() {
    let (reply, pieces) = stream(&model(), &question("Name five animals.")).await;
    let reply = reply.unwrap();
    assert!(pieces.len() > 3, "{pieces:?}");
    assert_eq!(pieces.concat(), reply.text);
    assert!((pieces.len() as u64..=24).contains(&reply.usage.output), "{reply:?}");
}

#[tokio::test]
#[ignore = "needs llama.cpp"]
async fn llama_cpp_accepts_tools() {
    let mut request = question("Read main.rs.");
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    request.tools.push(ToolSpec { name: "read_file".into(), description: "Reads a file".into(), parameters });
    let reply = stream(&model(), &request).await.0.unwrap();
    assert!(!reply.text.is_empty() || !reply.calls.is_empty());
}

#[tokio::test]
#[ignore = "needs llama.cpp"]
async fn llama_cpp_refusing_a_long_request_is_recognised() {
    let reply = stream(&model(), &question(&"one two three ".repeat(10_000))).await.0;
    assert!(matches!(reply, Err(Error::TooLong(_))), "{reply:?}");
}
