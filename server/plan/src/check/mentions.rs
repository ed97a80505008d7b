//! Finds the files and symbols that prose speaks of.

use std::sync::LazyLock;

use cairn_language_api::LanguageId;
use regex::Regex;

use crate::Located;

const EXTENSIONS: [&str; 14] =
    ["toml", "json", "md", "yaml", "yml", "txt", "lock", "css", "html", "sh", "sql", "py", "go", "csv"];

/// The identifiers in a text.
pub(crate) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// What stands in backticks on a line that is quoted from the plan.
pub(crate) fn code_spans(line: &Located) -> impl Iterator<Item = Located> {
    static SPAN: LazyLock<Regex> = LazyLock::new(|| Regex::new("`+([^`]+)`+").expect("the pattern is valid"));
    SPAN.captures_iter(line).filter_map(|found| found.get(1)).map(|code| Located {
        value: code.as_str().to_owned(),
        line: line.line,
        span: line.span.start + code.start()..line.span.start + code.end(),
    })
}

/// The file that a bullet of Critical Files is about: the first thing in it that looks like one.
pub(crate) fn critical_file(bullet: &Located) -> Option<Located> {
    let parts = bullet.split(|c: char| c.is_whitespace() || "`*\"'|".contains(c));
    let mut parts = parts.map(|part| {
        let label = part.split("](").next().unwrap_or(part);
        let is_bracket_unmatched = label.matches('[').count() > label.matches(']').count();
        label.strip_prefix('[').filter(|_| is_bracket_unmatched).unwrap_or(label).trim_start_matches("./")
    });
    let file = parts.find(|part| looks_like_path(part.trim_end_matches([':', '：', ',', '.'])))?;
    let file = file.trim_end_matches([':', '：', ',', '.']);
    let start = bullet.span.start + (file.as_ptr() as usize - bullet.as_ptr() as usize);
    Some(Located { value: file.replace('\\', "/"), line: bullet.line, span: start..start + file.len() })
}

/// `FILE` in `FILE::name` or `FILE:LINE`.
pub(crate) fn file_part(symbol: &str) -> Option<&str> {
    symbol.split_once(':').map(|(file, _)| file).filter(|file| looks_like_path(file))
}

/// `FILE` and `LINE` in `FILE:LINE`, `FILE:LINE-LINE`, `FILE:LINE:COLUMN` or `FILE#L12`.
pub(crate) fn file_and_line(text: &str) -> (&str, Option<u32>) {
    let Some((file, rest)) = text.split_once([':', '#']) else { return (text, None) };
    (file, rest.trim_start_matches('L').split(|c: char| !c.is_ascii_digit()).next().and_then(|line| line.parse().ok()))
}

/// Whether it starts with a file's name. `and/or`, `/users/:id` and `row.amount` do not.
pub(crate) fn looks_like_path(text: &str) -> bool {
    let (file, _) = file_and_line(text);
    let has_extension = |(stem, extension): (&str, &str)| !stem.is_empty() && EXTENSIONS.contains(&extension);
    let is_file = LanguageId::of_path(file).is_some() || file.rsplit_once('.').is_some_and(has_extension);
    // A route group, as in `app/(shop)/page.tsx`, starts its component.
    let has_call = file.split('/').any(|name| name.contains('(') && !(name.starts_with('(') && name.contains(')')));
    is_file && !file.starts_with(['/', '.', '~', '$']) && !file.contains([' ', '*', '<', '{']) && !has_call
}

/// Whether it is a name, qualified or not, and perhaps called with no arguments.
pub(crate) fn looks_like_symbol(text: &str) -> bool {
    static SYMBOL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[\p{L}_]\w*(?:(?:::|\.)[\p{L}_]\w*)*(?:\(\))?$").expect("the pattern is valid"));
    SYMBOL.is_match(text)
}

/// Whether a text says that something new is made.
pub(crate) fn speaks_of_adding(text: &str) -> bool {
    const VERBS: [&str; 14] = [
        "add",
        "adds",
        "adding",
        "create",
        "creates",
        "new",
        "introduce",
        "define",
        "write",
        "extract",
        "named",
        "called",
        "generate",
        "split",
    ];
    words(text).any(|word| VERBS.iter().any(|verb| word.eq_ignore_ascii_case(verb)))
}
