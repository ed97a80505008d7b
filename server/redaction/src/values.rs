//! Extracts secret values from secret files and environment variables.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// An entry by dotenv's rules: a value in single quotes, double quotes or backticks can span lines, and an unquoted
/// value ends at `#`.
static DOTENV_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?mxR) ^[\ \t]* (?:export[\ \t]+)? (?<name>[A-Za-z0-9_.-]+) [\ \t]* [=:] [\ \t]*
           (?s: """(.*?)""" | '''(.*?)''' | "((?:[^"\\]|\\.)*)" | '((?:\\'|[^'])*)' | `((?:\\`|[^`])*)` | ([^\#\r\n]*) )"#,
    )
    .unwrap()
});
/// An assignment anywhere in one line, as in JSON, TOML, `.npmrc` or a comment.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?<name>[A-Za-z0-9_.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`|([^ \t].*?)(?:[ \t]+#.*)?$)"#)
        .unwrap()
});
static SENSITIVE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)key|secret|token|pass|pwd|credential|auth|salt|dsn|private|(\b|_)pin(\b|_)").unwrap()
});
/// Stricter than [`SENSITIVE_NAME`], because most environment variables are not secret.
static SENSITIVE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(token|secret|password|passwd|passphrase|apikey|credentials?|(^|_)(key|pass|pat)|_pwd)(_?\d+)?$|(^|_)secret_").unwrap()
});
/// The password of a URL, a token in place of its user name, or a token in its query.
static URL_CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"://[^/:@\s]*:([^\s/]+)@|://([^/:@\s]{16,})@|[?&][A-Za-z_-]*(?i:token|key|secret|password)=([^&\s'\x22]+)",
    )
    .unwrap()
});
static NETRC_PASSWORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|\s)password\s+([^\s=:]\S*)").unwrap());

#[derive(Default)]
pub(crate) struct SecretValues {
    /// Every value. These are masked in command output.
    pub all: BTreeSet<String>,
    /// The values that cannot be ordinary text, unlike the `production` of `MODE=production`. These are masked everywhere.
    pub credentials: BTreeSet<String>,
}

impl SecretValues {
    /// Adds the values in the text of a secret file.
    pub fn add_file(&mut self, text: &str) {
        DOTENV_ENTRY.captures_iter(text).for_each(|entry| self.add_assignment(&entry));
        for line in text.lines().map(str::trim) {
            ASSIGNMENT.captures_iter(line).for_each(|assignment| self.add_assignment(&assignment));
            for captures in URL_CREDENTIAL.captures_iter(line).chain(NETRC_PASSWORD.captures_iter(line)) {
                self.add_value(get_value(&captures), true);
            }
            // A line of a private key, or a file that contains only a token.
            if !line.starts_with(['#', '-']) && !line.contains(' ') && !line.trim_end_matches(['=', '"']).contains('=')
            {
                self.add_value(line, false);
            }
        }
    }

    /// Adds `value` if `name` denotes a secret, and any credentials of URLs in `value`.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if value.contains("://") {
            URL_CREDENTIAL.captures_iter(value).for_each(|captures| self.add_value(get_value(&captures), true));
        }
        // A placeholder such as `test` would mask that word in all output.
        let is_placeholder = value.len() < 6 && is_lowercase_word(value);
        if SENSITIVE_VARIABLE.is_match(name) && !is_placeholder {
            self.add_lines(value, true);
        }
    }

    fn add_assignment(&mut self, assignment: &Captures<'_>) {
        let is_sensitive = SENSITIVE_NAME.is_match(&assignment["name"]);
        let value = get_value(assignment);
        self.add_lines(value, is_sensitive);
        if value.contains('\\') {
            self.add_lines(&unescape_value(value), is_sensitive);
        }
    }

    /// Adds a value and each of its lines, since a command can print any one of them.
    fn add_lines(&mut self, value: &str, is_sensitive: bool) {
        // The delimiters of a PEM block are public.
        let lines = value.lines().map(str::trim).filter(|line| !line.starts_with("-----"));
        lines.for_each(|line| self.add_value(line, is_sensitive));
        if !value.starts_with("-----") {
            self.add_value(value.trim(), is_sensitive);
        }
    }

    fn add_value(&mut self, value: &str, is_sensitive: bool) {
        let min_length = if is_sensitive { 4 } else { 6 };
        if value.len() < min_length || matches!(value, "true" | "false") {
            return;
        }
        self.all.insert(value.to_owned());
        let looks_random =
            value.len() >= 20 && value.contains(|character: char| character.is_ascii_digit()) && !value.contains("://");
        let min_credential_length = if is_lowercase_word(value) { 12 } else { 8 };
        if looks_random || is_sensitive && value.len() >= min_credential_length {
            self.credentials.insert(value.to_owned());
        }
    }
}

/// Reduces the text of a secret file to the names of its entries, each on its original line.
pub(crate) fn strip_values(text: &str) -> String {
    let mut stripped = String::new();
    let mut offset = 0;
    for entry in DOTENV_ENTRY.captures_iter(text) {
        let name = entry.name("name").expect("the group is not optional");
        // The last line of a base64 block also has the form `NAME=`.
        let has_value = !get_value(&entry).trim_matches('=').is_empty();
        if has_value || !name.as_str().contains(char::is_lowercase) {
            stripped.extend(text[offset..name.start()].matches('\n').chain([name.as_str(), "="]));
            offset = name.end();
        }
    }
    stripped
}

/// Returns the last group that matched, which is the value in each of the patterns above.
fn get_value<'a>(captures: &Captures<'a>) -> &'a str {
    captures.iter().flatten().last().map_or("", |group| group.as_str())
}

fn unescape_value(value: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\\([nrt\\"'`$])"#).unwrap());
    let unescape = |escape: &Captures<'_>| {
        match &escape[1] {
            "n" => "\n",
            "r" => "\r",
            "t" => "\t",
            other => other,
        }
        .to_owned()
    };
    ESCAPE.replace_all(value, unescape).into_owned()
}

fn is_lowercase_word(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_lowercase())
}
