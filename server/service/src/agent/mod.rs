//! Requests that need a language model.

mod frontend;
mod turn;

use std::sync::Arc;

use cairn_agent::Agent;
use cairn_engine::StepAgent;
use cairn_llm::ConfigError;
use cairn_protocol::agent::{Converse, Drafted, Mode, ModelTest, Product, Reply, TestModel};
use cairn_protocol::plan::OutlinePlan;
use cairn_protocol::{Error, Result};
use cairn_workspace::Settings;

use self::frontend::ClientFrontend;
use self::turn::Turn;
use crate::Session;

const MAX_REQUEST_BYTES: usize = 256 << 10;

impl Session {
    pub async fn test_model(&self, _: TestModel) -> Result<ModelTest> {
        let agent = match self.create_agent(&self.load_settings()?) {
            Err(ConfigError::NotSet) => return Ok(ModelTest { model: None, calls_tools: false }),
            agent => agent.map_err(Error::failed)?,
        };
        // The usual hint is to run `cairn doctor`, which is what sends this request.
        let calls_tools =
            agent.test_models(&self.cancel).await.map_err(|error| Error { hint: None, ..error.into() })?;
        Ok(ModelTest { model: Some(agent.describe_model()), calls_tools })
    }

    pub async fn continue_conversation(&self, request: Converse) -> Result<Reply> {
        if request.text.trim().is_empty() {
            return Err(Error::usage("the request is empty").with_hint("say what you want to know or to change"));
        } else if request.text.len() > MAX_REQUEST_BYTES {
            let cause = format!("the request is longer than {} KiB", MAX_REQUEST_BYTES >> 10);
            return Err(Error::usage(cause).with_hint("put the text in a file, and name the file"));
        }
        let (conversation, transcript) = self.service.conversations.open_conversation(request.conversation);
        let can_outline = request.mode == Mode::Plan && request.plan.is_none() && !request.needs_model;
        let outcome = match self.create_agent(&self.load_settings()?) {
            Err(ConfigError::NotSet) if can_outline => self.draft_outline(&request.text).await?,
            agent => {
                let frontend = ClientFrontend { client: self.client.clone(), interactive: request.interactive };
                let job = agent.map_err(Error::failed)?.create_job(Arc::new(frontend), self.cancel.clone(), transcript);
                Turn { session: self, request: &request, job }.handle_request().await?
            }
        };
        self.service.conversations.record_exchange(conversation, &request.text, &outcome);
        Ok(Reply { conversation, outcome })
    }

    /// Creates the agent that executes the flexible steps of this client's runs.
    pub(crate) fn create_step_agent(&self) -> Arc<dyn StepAgent> {
        let settings = self.load_settings().map_err(|error| error.full_text());
        cairn_agent::create_step_agent(
            settings.and_then(|settings| self.create_agent(&settings).map_err(|error| error.to_string())),
        )
    }

    /// Returns the name and address of the client's model, if one is configured.
    pub(crate) fn describe_model(&self) -> Option<String> {
        Some(self.create_agent(&self.load_settings().ok()?).ok()?.describe_model())
    }

    pub(crate) fn load_settings(&self) -> Result<Settings> {
        Ok(Settings::load(self.service.workspace.directories())?)
    }

    fn create_agent(&self, settings: &Settings) -> Result<Agent, ConfigError> {
        let service = &self.service;
        self.register_secrets(settings);
        Agent::new(
            service.index.clone(),
            service.explorer.clone(),
            service.secrets.clone(),
            settings,
            self.client.get_environment(),
        )
    }

    async fn draft_outline(&self, task: &str) -> Result<Product> {
        let plan = self.outline_plan(OutlinePlan { task: task.to_owned() }).await?;
        let markdown = self.client.read_text(&self.client.resolve_path(&plan.file.path)?)?.to_string();
        Ok(Product::Plan(Drafted { plan, markdown, outline: true, outgrown: false, changes: Vec::new() }))
    }
}
