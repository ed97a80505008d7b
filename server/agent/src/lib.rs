//! The model's side: triage, answering, exploring, drafting and flexible steps.
//!
//! The model proposes and the engine decides. Nothing in this crate writes to the workspace: edits go to an engine
//! [`Stage`](cairn_engine::Stage), and the jobs that ask, explore or draft are given no stage at all.

mod answer;
mod citations;
mod dialogue;
mod direct;
mod draft;
mod elision;
mod job;
mod mcp;
mod staging;
mod step;
mod tools;
mod transcript;
mod triage;

use std::collections::BTreeMap;
use std::sync::Arc;

use cairn_engine::blocking;
use cairn_explore::Explorer;
use cairn_index::Index;
use cairn_llm::{ConfigError, ModelConfig, Tier, ToolSpec};
use cairn_redaction::{Redactor, SecretScanner};
use cairn_workspace::Settings;
use tokio_util::sync::CancellationToken;

pub use self::answer::Answer;
pub use self::citations::Citation;
pub use self::direct::{DirectEdit, derive_title, format_edit_as_plan};
pub use self::draft::Draft;
pub use self::job::{Frontend, Job, Question};
pub use self::staging::{stage_edit, stage_write};
pub use self::step::create_step_agent;
use self::transcript::{InitialPrompt, ModelGateway, Transcript};
pub use self::triage::{Mode, Route, Triage, triage};

/// The environment of the client that asked.
pub type Env = Arc<BTreeMap<String, String>>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] cairn_llm::Error),
    /// The model repeats itself, or cannot make a valid tool call.
    #[error("{0}")]
    NoProgress(String),
    #[error("the model submitted no plan")]
    NoPlan,
    #[error(transparent)]
    Index(#[from] cairn_index::Error),
}

impl From<Error> for cairn_protocol::Error {
    fn from(error: Error) -> Self {
        use Error::{Index, Model, NoPlan, NoProgress};
        match error {
            Index(error) => error.into(),
            Model(cairn_llm::Error::Cancelled) => Self::cancelled(),
            Model(error) => {
                Self::from_failure(&error).with_hint("nothing was changed; `cairn doctor` tests the model's set-up")
            }
            NoPlan | NoProgress(_) => Self::failed(error)
                .with_hint("nothing was changed; say more exactly what you want, or use a stronger model"),
        }
    }
}

/// The user's model and MCP servers for one command. Clones share its budget and its concurrency limit.
#[derive(Clone)]
pub struct Agent(Arc<Shared>);

struct Shared {
    index: Arc<Index>,
    explorer: Arc<Explorer>,
    model: ModelGateway,
    servers: mcp::Servers,
    secrets: Arc<SecretScanner>,
}

impl Agent {
    /// Starts nothing and sends nothing yet. The error says how to set a model up.
    pub fn new(
        index: Arc<Index>,
        explorer: Arc<Explorer>,
        secrets: Arc<SecretScanner>,
        settings: &Settings,
        env: Env,
    ) -> Result<Self, ConfigError> {
        let config = ModelConfig::resolve(&settings.model, |name| env.get(name).cloned())?;
        let servers =
            mcp::Servers::new(settings.mcp_servers.clone(), env, index.workspace().directories().home.clone());
        Ok(Self(Arc::new(Shared { index, explorer, model: ModelGateway::new(config), servers, secrets })))
    }

    /// Sends each of the user's models a short request. True if they all call the tool that it asks for.
    pub async fn test_models(&self, cancel: &CancellationToken) -> Result<bool, Error> {
        let parameters = serde_json::json!({"type": "object", "properties": {}});
        let prompt = InitialPrompt { background: String::new(), task: "Call the ping tool.".into() };
        let tools = vec![ToolSpec { name: "ping".into(), description: "Tests the connection.".into(), parameters }];
        let transcript = Transcript::new(&Redactor::default(), "", &prompt, tools);
        let model = &self.0.model;
        let has_second = model.get_config().name(Tier::Explore) != model.get_config().name(Tier::Main);
        let mut calls_tools = true;
        for tier in [Tier::Main].into_iter().chain(has_second.then_some(Tier::Explore)) {
            calls_tools &= !model.request_reply(tier, &transcript, cancel, &|_| {}).await?.calls.is_empty();
        }
        Ok(calls_tools)
    }

    /// Returns the model's name and address, without credentials.
    pub fn describe_model(&self) -> String {
        let config = self.0.model.get_config();
        format!("{} at {}", config.name(Tier::Main), config.address())
    }

    /// Creates a job that reports to `frontend`. `earlier` is the conversation so far.
    pub fn create_job(&self, frontend: Arc<dyn Frontend>, cancel: CancellationToken, earlier: String) -> Job {
        Job { agent: self.0.clone(), frontend, cancel, earlier: earlier.into(), stage: None }
    }
}
