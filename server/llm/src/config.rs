//! Which model to call, from the user's settings and the calling client's environment.

use std::fmt;

use cairn_workspace::settings::ModelSettings;
use reqwest::Url;

use crate::Tier;
use crate::network::NetworkConfig;

struct Preset {
    name: &'static str,
    format: WireFormat,
    base_url: &'static str,
    key_variables: &'static [&'static str],
}

const PRESETS: [Preset; 5] = [
    Preset {
        name: "openai",
        format: WireFormat::OpenAi,
        base_url: "https://api.openai.com/v1/",
        key_variables: &["OPENAI_API_KEY"],
    },
    Preset {
        name: "anthropic",
        format: WireFormat::Anthropic,
        base_url: "https://api.anthropic.com/v1/",
        key_variables: &["ANTHROPIC_API_KEY"],
    },
    Preset {
        name: "gemini",
        format: WireFormat::Gemini,
        base_url: "https://generativelanguage.googleapis.com/v1beta/",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    Preset {
        name: "deepseek",
        format: WireFormat::OpenAi,
        base_url: "https://api.deepseek.com/",
        key_variables: &["DEEPSEEK_API_KEY"],
    },
    Preset { name: "ollama", format: WireFormat::OpenAi, base_url: "http://localhost:11434/v1/", key_variables: &[] },
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WireFormat {
    OpenAi,
    Anthropic,
    Gemini,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error(
        "no model is set up. Set CAIRN_MODEL and either CAIRN_PROVIDER ({}) with its key, or CAIRN_BASE_URL for an \
         OpenAI-compatible server; or put the same under [model] in your config file. `cairn doctor` tests it",
        provider_names()
    )]
    NotSet,
    #[error("no model is named: set CAIRN_MODEL, or `name` under [model] in your config file")]
    NoName,
    #[error("the model `{0}` has no address: set CAIRN_PROVIDER ({names}) or CAIRN_BASE_URL", names = provider_names())]
    NoAddress(String),
    #[error("unknown model provider `{0}`: use one of {names}, or set only CAIRN_BASE_URL", names = provider_names())]
    UnknownProvider(String),
    #[error("the model's base URL must be a web address such as http://localhost:8080/v1")]
    BadAddress,
    #[error("the model needs a key: set CAIRN_API_KEY or {0}")]
    NoKey(&'static str),
}

/// A complete set-up. It holds the key, so it is neither printable nor serializable.
#[derive(Clone)]
pub struct ModelConfig {
    pub format: WireFormat,
    /// The limits; the fields that name the model are settled below.
    pub settings: ModelSettings,
    pub(crate) base_url: Url,
    name: String,
    explore_name: Option<String>,
    key: Option<String>,
    pub(crate) network: NetworkConfig,
}

impl ModelConfig {
    /// A variable from `env` wins over the same setting. Nothing is probed or guessed: a provider's key alone sets up no
    /// model, and its usual key variable is read only when that provider is named.
    pub fn resolve(settings: &ModelSettings, env: impl Fn(&str) -> Option<String>) -> Result<Self, ConfigError> {
        let filled = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let pick = |variable, setting: &Option<String>| filled(env(variable)).or_else(|| filled(setting.clone()));
        let (provider, address) = (filled(env("CAIRN_PROVIDER")), filled(env("CAIRN_BASE_URL")));
        // The file's provider, address and key belong together: none of them goes to a server named elsewhere.
        let elsewhere = address.is_some()
            && (address != settings.base_url)
            && (settings.base_url.is_some() || settings.provider.is_some())
            || provider.is_some() && settings.provider.is_some() && provider != settings.provider;
        let stored = if elsewhere { &ModelSettings::default() } else { settings };
        let preset = pick("CAIRN_PROVIDER", &stored.provider).map(preset).transpose()?;
        let address = pick("CAIRN_BASE_URL", &stored.base_url);
        let name = pick("CAIRN_MODEL", &settings.name);
        let (name, base_url) = match (name, address.as_deref().or(preset.map(|preset| preset.base_url))) {
            (Some(name), Some(base_url)) => (name, base_url),
            (Some(name), None) => return Err(ConfigError::NoAddress(name)),
            (None, Some(_)) => return Err(ConfigError::NoName),
            (None, None) => return Err(ConfigError::NotSet),
        };
        let format = preset.map_or(WireFormat::OpenAi, |preset| preset.format);
        let usual = preset.map_or(&[][..], |preset| preset.key_variables);
        let key = pick("CAIRN_API_KEY", &stored.api_key).or_else(|| usual.iter().find_map(|name| filled(env(name))));
        if let (None, None, Some(variable)) = (&key, &address, usual.first()) {
            return Err(ConfigError::NoKey(variable));
        }
        let base_url = directory_url(base_url, format)?;
        Ok(Self {
            format,
            settings: settings.clone(),
            network: NetworkConfig::read(&base_url, &env),
            base_url,
            name,
            explore_name: pick("CAIRN_EXPLORE_MODEL", &stored.explore_name),
            key,
        })
    }

    pub fn name(&self, tier: Tier) -> &str {
        self.explore_name.as_deref().filter(|_| tier == Tier::Explore).unwrap_or(&self.name)
    }

    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The base URL without any password or query, fit to show.
    pub fn address(&self) -> String {
        format!("{}{}", self.base_url.origin().ascii_serialization(), self.base_url.path().trim_end_matches('/'))
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let host = self.base_url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
    }
}

/// Whether a key is read from this variable.
pub fn is_key_variable(name: &str) -> bool {
    cairn_workspace::is_provider_key_variable(name)
}

fn preset(name: String) -> Result<&'static Preset, ConfigError> {
    PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(&name)).ok_or(ConfigError::UnknownProvider(name))
}

fn provider_names() -> String {
    PRESETS.map(|preset| preset.name).join(", ")
}

/// The address as people paste it: with or without a final slash, the version or the endpoint's own path.
fn directory_url(text: &str, format: WireFormat) -> Result<Url, ConfigError> {
    let mut url =
        Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(ConfigError::BadAddress)?;
    let path = url.path().trim_end_matches('/');
    let path = match format {
        WireFormat::OpenAi => path.trim_end_matches("/chat/completions").to_owned(),
        WireFormat::Anthropic => format!("{}/v1", path.trim_end_matches("/messages").trim_end_matches("/v1")),
        WireFormat::Gemini if path.is_empty() => "/v1beta".to_owned(),
        WireFormat::Gemini => path.to_owned(),
    };
    url.set_path(&format!("{path}/"));
    Ok(url)
}

impl fmt::Display for WireFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::OpenAi => "OpenAI-compatible",
            Self::Anthropic => "Anthropic",
            Self::Gemini => "Gemini",
        })
    }
}
