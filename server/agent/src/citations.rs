//! Checks the `file:line` citations in a model's text against the files.

use std::collections::HashMap;
use std::sync::LazyLock;

pub use cairn_protocol::agent::Citation;
use regex::Regex;

use crate::Job;

/// How far from a cited line the name beside the citation may be.
const MAX_LINE_DISTANCE: usize = 3;

/// A path with a line or a range, and the backticked name that follows it, if one does.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<url>\w+://)?(?<file>(?:[\w@.+-]+/)*[\w@.+-]*\.[A-Za-z]\w*):(?<line>\d+)(?:-(?<end>\d+))?`?(?: `(?:\w+(?:::|\.))*(?<name>\w+)(?:\(\))?`)?")
        .unwrap()
});

#[derive(Default)]
pub(crate) struct Verified {
    /// The text, with a mark after each citation that is invalid.
    pub marked: String,
    pub valid: Vec<Citation>,
    pub invalid: Vec<String>,
}

pub(crate) async fn verify_citations(job: &Job, text: &str) -> Verified {
    let mut verified = Verified::default();
    let mut files = HashMap::new();
    let mut copied_bytes = 0;
    for captures in CITATION.captures_iter(text).filter(|captures| captures.name("url").is_none()).collect::<Vec<_>>() {
        let mut file = captures.name("file").map_or("", |file| file.as_str());
        // Chinese puts no space between a word and a path.
        if !file.is_ascii() && job.read_file(file).await.is_err() {
            file = file.trim_start_matches(|letter: char| !letter.is_ascii());
        }
        if !files.contains_key(file) {
            files.insert(file, job.read_file(file).await.ok());
        }
        let number = |group| captures.name(group).and_then(|digits| digits.as_str().parse::<usize>().ok());
        let line = number("line").unwrap_or(0);
        match check_citation(
            files[file].as_deref(),
            line,
            number("end").unwrap_or(line),
            captures.name("name").map(|name| name.as_str()),
        ) {
            Ok(name) => {
                let citation = Citation { file: file.to_owned(), line, name };
                if !verified.valid.contains(&citation) {
                    verified.valid.push(citation);
                }
            }
            Err(reason) => {
                let end = captures.get_match().end();
                verified.marked += &format!("{} [unverified: {reason}]", &text[copied_bytes..end]);
                verified.invalid.push(format!("{file}:{line} ({reason})"));
                copied_bytes = end;
            }
        }
    }
    verified.marked += &text[copied_bytes..];
    verified
}

fn check_citation(text: Option<&str>, line: usize, end: usize, name: Option<&str>) -> Result<String, String> {
    let lines: Vec<_> = text.ok_or("no such file")?.lines().collect();
    if line == 0 || line.max(end) > lines.len() {
        return Err(format!("the file has {} lines", lines.len()));
    }
    let near =
        &lines[(line - 1).saturating_sub(MAX_LINE_DISTANCE)..(line.max(end) + MAX_LINE_DISTANCE).min(lines.len())];
    match name {
        Some(name) if near.iter().any(|line| line.contains(name)) => Ok(name.to_owned()),
        Some(name) => Err(format!("`{name}` is not there")),
        None => Ok(lines[line - 1].trim().chars().take(80).collect()),
    }
}
