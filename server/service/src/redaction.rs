//! Applies redaction to the requests of external agents.

use std::ops::Range;

use cairn_index::Snapshot;
use cairn_protocol::Result;
use cairn_protocol::external_agent::FindSecrets;
use cairn_redaction::Redactor;
use cairn_workspace::Settings;

use crate::Session;

/// Local model servers are often given a word such as `ollama` or `test-key` as their key.
const MIN_PROVIDER_KEY_BYTES: usize = 12;

impl Session {
    pub async fn find_secrets(&self, request: FindSecrets) -> Result<Vec<Range<usize>>> {
        self.run_raw_query(move |session, snapshot| Ok(session.get_redactor(snapshot).find_spans(&request.text))).await
    }

    /// Blocks.
    pub(crate) fn get_redactor(&self, snapshot: &Snapshot) -> Redactor {
        self.register_secrets(&self.load_settings().unwrap_or_default());
        self.service.secrets.get_redactor(snapshot)
    }

    /// Records the secrets in the client's environment and in the user's `settings`.
    pub(crate) fn register_secrets(&self, settings: &Settings) {
        let environment = self.client.get_environment();
        let variables = environment.iter().chain(settings.mcp_servers.values().flat_map(|server| &server.env));
        let variables = variables.map(|(name, value)| (name.as_str(), value.as_str()));
        let configured_key = settings.model.api_key.as_deref().map(|key| ("CAIRN_API_KEY", key));
        let is_placeholder =
            |name, value: &str| cairn_llm::is_key_variable(name) && value.len() < MIN_PROVIDER_KEY_BYTES;
        self.service
            .secrets
            .add_variables(variables.chain(configured_key).filter(|(name, value)| !is_placeholder(name, value)));
    }
}
