//! The three wire formats, over an HTTP client with our own limits.

mod failure;
mod native;
mod openai;
mod openai_reply;

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::{Error, ModelConfig, Provider, WireFormat};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) fn provider(config: ModelConfig) -> Box<dyn Provider> {
    let server = Server { config, client: OnceLock::new() };
    match server.config.format {
        WireFormat::OpenAi => Box::new(openai::OpenAi(server)),
        WireFormat::Anthropic | WireFormat::Gemini => Box::new(native::Native(server)),
    }
}

struct Server {
    config: ModelConfig,
    /// Made on first use: loading the system's certificates would slow down every run that needs no model.
    client: OnceLock<Result<reqwest::Client, String>>,
}

impl Server {
    fn client(&self) -> Result<&reqwest::Client, Error> {
        let client = self.client.get_or_init(|| {
            // A redirect would carry the key and the user's code to an address that the user never named.
            let client = reqwest::Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(Duration::from_secs(self.config.settings.timeout_seconds));
            let network = &self.config.network;
            let client = if self.config.is_loopback() { client.no_proxy() } else { network.add_proxy(client)? };
            let client = match (self.config.is_loopback(), self.config.base_url.scheme()) {
                (true, "http") => client.tls_certs_only([]),
                _ => network.add_certificates(client)?,
            };
            client.build().map_err(|error| error.to_string())
        });
        client.as_ref().map_err(|error| Error::Rejected(format!("cannot make an HTTP client: {error}")))
    }
}

/// A call's arguments, sent as an object or as its text.
fn arguments(sent: Value) -> Option<Map<String, Value>> {
    match sent {
        Value::Object(arguments) => Some(arguments),
        Value::Null => Some(Map::new()),
        Value::String(text) if text.trim().is_empty() => Some(Map::new()),
        Value::String(text) => serde_json::from_str(&text).ok().and_then(arguments),
        _ => None,
    }
}
