//! Reading the set-up. Nothing here makes a request.

use cairn_llm::{ConfigError, ModelConfig, Tier, WireFormat};
use cairn_workspace::settings::ModelSettings;

use crate::lookup;

fn resolve(env: &[(&str, &str)]) -> Result<ModelConfig, ConfigError> {
    ModelConfig::resolve(&ModelSettings::default(), lookup(env))
}

#[test]
fn an_incomplete_set_up_says_what_is_missing() {
    let error = |env| resolve(env).err().unwrap();
    assert_eq!(error(&[("ANTHROPIC_API_KEY", "key"), ("CAIRN_MODEL", " ")]), ConfigError::NotSet);
    assert_eq!(error(&[("CAIRN_MODEL", "m")]), ConfigError::NoAddress("m".into()));
    assert_eq!(error(&[("CAIRN_PROVIDER", "gemini")]), ConfigError::NoName);
    assert_eq!(error(&[("CAIRN_PROVIDER", "Gemini"), ("CAIRN_MODEL", "m")]), ConfigError::NoKey("GEMINI_API_KEY"));
    assert_eq!(error(&[("CAIRN_PROVIDER", "acme")]), ConfigError::UnknownProvider("acme".into()));
    assert_eq!(error(&[("CAIRN_BASE_URL", "localhost:80"), ("CAIRN_MODEL", "m")]), ConfigError::BadAddress);
}

#[test]
fn an_address_reads_the_same_however_it_was_pasted() {
    for (provider, paths, expected) in [
        ("", ["/v1", "/v1/\r\n", "/v1/chat/completions"], "/v1"),
        ("anthropic", ["", "/v1/", "/v1/messages"], "/v1"),
        ("gemini", ["", "/", "/v1beta/"], "/v1beta"),
    ] {
        for path in paths {
            let address = format!("http://me:secret@127.0.0.1:9{path}");
            let config = resolve(&[("CAIRN_PROVIDER", provider), ("CAIRN_BASE_URL", &address), ("CAIRN_MODEL", "m")]);
            assert_eq!(config.unwrap().address(), format!("http://127.0.0.1:9{expected}"));
        }
    }
}

#[test]
fn a_key_goes_only_to_the_provider_that_it_is_for() {
    let usual = [("CAIRN_MODEL", "m"), ("OPENAI_API_KEY", "usual")];
    let elsewhere = ("CAIRN_BASE_URL", "http://127.0.0.1:9");
    assert_eq!(resolve(&[usual[0], usual[1], ("CAIRN_PROVIDER", "openai")]).unwrap().key(), Some("usual"));
    assert_eq!(resolve(&[usual[0], usual[1], elsewhere]).unwrap().key(), None);

    let stored = ModelSettings {
        provider: Some("anthropic".into()),
        name: Some("large".into()),
        explore_name: Some("small".into()),
        api_key: Some("stored".into()),
        ..ModelSettings::default()
    };
    let config = ModelConfig::resolve(&stored, lookup(&[("CAIRN_MODEL", "larger")])).unwrap();
    assert_eq!(
        (config.key(), config.name(Tier::Main), config.name(Tier::Explore)),
        (Some("stored"), "larger", "small")
    );
    let config = ModelConfig::resolve(&stored, lookup(&[elsewhere])).unwrap();
    assert_eq!((config.key(), config.format, config.name(Tier::Explore)), (None, WireFormat::OpenAi, "large"));
}
