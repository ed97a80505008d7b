//! Environment variables that hold credentials.

const PROVIDER_KEY_VARIABLES: [&str; 6] =
    ["ANTHROPIC_API_KEY", "CAIRN_API_KEY", "DEEPSEEK_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY"];
/// A word of a variable's name that ends with one of these marks it as secret, as in `PGPASSWORD`.
const SECRET_SUFFIXES: [&str; 10] = [
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "SECRET",
    "SECRETS",
    "TOKEN",
    "ACCESSKEY",
];
/// These do so only as whole words: `SSH_AUTH_SOCK` and `DB_PASS`, but not `GIT_AUTHOR_NAME` or `GIT_ASKPASS`.
const SECRET_WORDS: [&str; 8] = ["AUTH", "COOKIE", "DSN", "JWT", "KEY", "PASS", "PAT", "WEBHOOK"];

/// Returns `true` if cairn reads a model provider's key from the variable `name`.
pub fn is_provider_key_variable(name: &str) -> bool {
    PROVIDER_KEY_VARIABLES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Returns `true` if `name` suggests a credential, or if `value` has a private key or a URL with a password.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_secret_word =
        |word: &str| SECRET_WORDS.contains(&word) || SECRET_SUFFIXES.iter().any(|suffix| word.ends_with(suffix));
    let has_password = |url: &str| {
        let authority = url.split(['/', ' ']).next().unwrap_or_default();
        authority.rsplit_once('@').is_some_and(|(user_info, _)| user_info.contains(':'))
    };
    // `GIT_CONFIG_KEY_0` names a setting, and git refuses to start if it is missing.
    (!name.starts_with("GIT_CONFIG_KEY_")
        && (name.ends_with("_PWD") || name.split(|letter: char| !letter.is_ascii_alphabetic()).any(is_secret_word)))
        || value.split("://").skip(1).any(has_password)
        || value.contains("PRIVATE KEY-----")
}
