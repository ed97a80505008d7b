//! Recognises `- key: value` lines, however they are formatted.

use std::sync::LazyLock;

use regex::Regex;

/// The keys of a step, with what each is for.
pub(crate) const STEP_KEYS: [(&str, &str); 20] = [
    ("rename", "`SYMBOL -> NAME`: renames a symbol and every reference to it"),
    ("move", "`PATH -> PATH`: moves a file or directory; imports and module declarations follow"),
    ("create", "`PATH`, then a fenced block: creates a file"),
    ("edit", "`PATH`, then a fenced diff that matches exactly one place"),
    ("delete", "`PATH`: deletes a file or directory; always high risk"),
    ("run", "`COMMAND`: runs through the shell at the workspace root"),
    ("check", "`COMMAND`: must succeed once the step is done"),
    ("files", "Paths or patterns the step may change, or `none`"),
    ("symbols", "The existing declarations the step may alter"),
    ("creates", "Names and files that the prose will add"),
    ("changes", "Symbols whose signature the step will change"),
    ("after", "Numbers of the steps this one depends on"),
    ("type", "`fixed` or `flexible`; inferred when left out"),
    ("risk", "`low`, `med` or `high`; high is always a gate"),
    ("confirm", "`yes` pauses before the step"),
    ("manual", "`TEXT`: waits for the user's verdict"),
    ("parallel", "`yes` lets a phase's children run together"),
    ("on-failure", "`stop`, or `skip` to go on without the steps that depend on this one"),
    ("include-sites", "`FILE:LINE`, under a `rename` or `move`: ambiguous sites that it changes too"),
    ("exclude-sites", "`FILE:LINE`, under a `rename`, `move` or `delete`: ambiguous sites that it leaves unchanged"),
];

/// The keys that belong to the operation above them.
pub(crate) const OPTION_KEYS: [&str; 2] = ["include-sites", "exclude-sites"];

/// The keys of the Scope section, with what each is for.
pub(crate) const SCOPE_KEYS: [(&str, &str); 5] = [
    ("in", "Paths or patterns the plan may change"),
    ("out", "Paths or patterns the plan must not change"),
    ("keep", "`signatures` forbids changing or removing an existing signature"),
    ("generated", "Paths or patterns that commands may write"),
    ("setup", "`COMMAND`: prepares a fresh worktree"),
];

/// A line of the form `name: value`, whatever the name.
pub(crate) struct Labelled<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub is_bullet: bool,
}

impl<'a> Labelled<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^([*_`]*)([A-Za-z]+(?:[-_ ][A-Za-z]+){0,2})([*_`]*)\s*[:：]").expect("the pattern is valid")
        });
        let bullet = bullet_text(line);
        let is_icon = |c: char| c == ' ' || !(c.is_ascii() || c.is_alphanumeric() || "“‘「".contains(c));
        let text = bullet.map_or(line, |text| text.trim_start_matches(is_icon)).trim();
        let found = LABEL.captures(text)?;
        let mut value = &text[found[0].len()..];
        if value.starts_with(':') {
            return None;
        }
        // `**key:** value` and `**key: value**`
        if found[3].is_empty() && !found[1].is_empty() {
            value = value.strip_prefix(&found[1]).or_else(|| value.strip_suffix(&found[1])).unwrap_or(value);
        }
        Some(Self { name: found.get(2)?.as_str(), value: value.trim(), is_bullet: bullet.is_some() })
    }

    pub fn key(&self) -> String {
        self.name.to_ascii_lowercase().replace([' ', '_'], "-")
    }
}

/// What follows a bullet and its tick box, if the line has one.
pub(crate) fn bullet_text(line: &str) -> Option<&str> {
    static BULLET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(?:(?:\\?[-*+]|[0-9]+[.)])\s+|[-•◦‣▪·–—−－]\s*)(?:\[[ xX]?\]\s+)?")
            .expect("the pattern is valid")
    });
    BULLET.find(line).map(|bullet| line[bullet.end()..].trim_end())
}

/// Whether `word` is a slip of the fingers for `known`.
pub(crate) fn is_near_miss(word: &str, known: &str) -> bool {
    let allowed = if known.len() >= 7 { 2 } else { 1 };
    word != known && word.len().abs_diff(known.len()) <= allowed && strsim::osa_distance(word, known) <= allowed
}
