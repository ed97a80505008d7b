//! The three wire formats against a scripted server, and one of them against a real one.

mod config;
mod failures;
mod llama;
mod replies;
mod variations;

use std::sync::Mutex;

use cairn_llm::{Error, Message, Model, ModelConfig, Progress, Reply, Request, Tier};
use cairn_test_support::model::ScriptedModel;
use cairn_workspace::settings::ModelSettings;
use tokio_util::sync::CancellationToken;

fn lookup<'a>(env: &'a [(&str, impl ToString)]) -> impl Fn(&str) -> Option<String> + 'a {
    |wanted| env.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string())
}

fn model_with(server: &ScriptedModel, settings: &ModelSettings) -> Model {
    Model::new(ModelConfig::resolve(settings, lookup(&server.env())).unwrap())
}

fn model(server: &ScriptedModel) -> Model {
    model_with(server, &ModelSettings::default())
}

fn question(text: &str) -> Request {
    Request { system: "Be brief.".into(), messages: vec![Message::User(text.into())], tools: Vec::new() }
}

/// The reply, and the pieces in which its text arrived.
async fn stream(model: &Model, request: &Request) -> (Result<Reply, Error>, Vec<String>) {
    let pieces = Mutex::new(Vec::new());
    let on_progress = |progress: Progress<'_>| match progress {
        Progress::Text(text) => pieces.lock().unwrap().push(text.to_owned()),
        Progress::Retrying { wait, .. } => pieces.lock().unwrap().push(format!("<wait {}>", wait.as_secs())),
    };
    let reply = model.reply(Tier::Main, request, &CancellationToken::new(), &on_progress).await;
    (reply, pieces.into_inner().unwrap())
}

async fn ask(model: &Model) -> Result<Reply, Error> {
    stream(model, &question("Hello")).await.0
}
