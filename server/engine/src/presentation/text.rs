//! Phrases that several messages share.

use cairn_protocol::format_list;
use cairn_protocol::run::{FileDiff, step_name};

/// Returns `text` with its first letter in upper case.
pub fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// Returns a line such as `moved a.rs -> b.rs (+1 -0)`.
pub fn describe_file(file: &FileDiff) -> String {
    let old_path = file.old_path.as_ref().map(|path| format!("{path} -> ")).unwrap_or_default();
    let detail = file.note.clone().unwrap_or_else(|| format!("+{} -{}", file.added, file.removed));
    format!("{} {old_path}{} ({detail})", file.action, file.path)
}

/// Returns `1 step` or `1,000 steps`.
pub(super) fn format_count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", format_number(count), if count == 1 { "" } else { "s" })
}

pub(super) fn format_number(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", format_number(thousands), number % 1000),
    }
}

/// Returns `step 1.2`, `verification`, or `the run` if there is no `step_id`.
pub(super) fn format_subject(step_id: Option<&str>) -> String {
    step_id.map_or_else(|| "the run".to_owned(), step_name)
}

/// Returns `step 1` or `steps 1, 2`.
pub(super) fn format_steps(step_ids: &[String]) -> String {
    match step_ids {
        [step_id] => step_name(step_id),
        _ => format!("steps {}", format_list(step_ids)),
    }
}
