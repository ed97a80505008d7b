//! Compares and merges texts as editors show them.

use diffy::{ConflictStyle, MergeOptions};

use crate::BOM;

/// Returns `true` if two texts differ at most in their byte-order mark and line endings.
pub fn same_text(left: &str, right: &str) -> bool {
    left == right || plain(left) == plain(right)
}

/// Returns `true` if an editor that has loaded `file_text` may report it as `buffer_text`.
/// Editors may supply a final newline that the file lacks.
pub fn shows_text(buffer_text: &str, file_text: &str) -> bool {
    same_text(buffer_text, file_text)
        || (!file_text.ends_with('\n') && same_text(buffer_text, &format!("{file_text}\n")))
}

/// Returns `text` without its byte-order mark and with `\n` for every line ending.
pub fn plain(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n")
}

/// Applies the change from `base` to `target` to `current`. The error is the line of the first conflict.
pub fn merge(base: &str, current: &str, target: &str) -> Result<String, usize> {
    const MARKER_LENGTH: usize = 61;
    if base == current || current == target {
        return Ok(target.to_owned());
    } else if base == target {
        return Ok(current.to_owned());
    }
    let mut options = MergeOptions::new();
    options.set_conflict_marker_length(MARKER_LENGTH).set_conflict_style(ConflictStyle::Merge);
    let marker = "<".repeat(MARKER_LENGTH);
    let find_conflict = |marked: String| marked.lines().take_while(|line| !line.contains(&marker)).count() + 1;
    options.merge(base, current, target).map_err(find_conflict)
}
