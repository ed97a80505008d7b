//! Edits of one file's text. Each keeps the byte-order mark, the line ends of untouched lines and the final newline.

mod lines;
mod patch;

use std::collections::HashSet;
use std::sync::Arc;

use cairn_workspace::{BOM, RelPath, mask_private_keys};

use self::lines::{Line, nearest_miss, restyle};
pub use self::patch::patch;

/// Why an edit does not apply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the text to change is not in the file; read the file again and quote it exactly")]
    NotFound,
    #[error("line {line} reads {found:?}, not {expected:?}; quote the file exactly, tabs and spaces included")]
    Differs { line: usize, found: String, expected: String },
    #[error("the text to change is at lines {}; add lines around it so that it matches one place", list(.lines))]
    Ambiguous { lines: Vec<usize> },
    #[error("the file is indented with tabs, as in line {line}: {found:?}; keep them")]
    TabsLost { line: usize, found: String },
    #[error("{0}")]
    Malformed(&'static str),
}

impl EditError {
    /// Models read these errors, so a line of a secret file or of a private key is not quoted.
    pub(crate) fn without_secrets(mut self, path: &RelPath, text: &Arc<str>) -> Self {
        if let Self::Differs { line, found, .. } | Self::TabsLost { line, found } = &mut self {
            let masked = mask_private_keys(text.clone());
            if path.is_secret() || masked.lines().nth(*line - 1) != text.lines().nth(*line - 1) {
                "[a secret]".clone_into(found);
            }
        }
        self
    }
}

/// How many places an ambiguous match lists.
const LISTED: usize = 10;

fn list(lines: &[usize]) -> String {
    let numbers: Vec<_> = lines.iter().take(LISTED).map(usize::to_string).collect();
    match numbers.split_last() {
        Some((last, others)) if lines.len() <= LISTED => format!("{} and {last}", others.join(", ")),
        _ => format!("{} and more", numbers.join(", ")),
    }
}

/// Replaces the one occurrence of `old`. Line ends need not match; all else must.
pub fn replace(text: &str, old: &str, new: &str) -> Result<String, EditError> {
    let body = text.trim_start_matches(BOM);
    let (plain, old) = (body.replace("\r\n", "\n"), old.trim_start_matches(BOM).replace("\r\n", "\n"));
    if old.is_empty() && !plain.is_empty() {
        return Err(EditError::Malformed("the text to replace is empty; quote the lines around the place"));
    }
    // Occurrences may overlap, so each search starts one character on.
    let after = |&start: &usize| {
        let from = start + plain[start..].chars().next()?.len_utf8();
        plain[from..].find(&old).map(|found| from + found)
    };
    let starts: Vec<_> = std::iter::successors(plain.find(&old), after).take(LISTED + 1).collect();
    let line_of = |offset: usize| plain[..offset].matches('\n').count();
    let lines = Line::split(body);
    let start = match starts[..] {
        [] => return Err(nearest_miss(&lines, &old.lines().collect::<Vec<_>>())),
        [start] => start,
        _ => return Err(EditError::Ambiguous { lines: starts.iter().map(|&start| line_of(start) + 1).collect() }),
    };
    let real = |offset: usize| {
        let returns = lines.iter().take(line_of(offset)).filter(|line| line.end == "\r\n").count();
        text.len() - body.len() + offset + returns
    };
    let span = real(start)..real(start + old.len());
    let new = restyle(&text[span.clone()], new.trim_start_matches(BOM), Line::end_near(&lines, line_of(start)));
    Ok([&text[..span.start], &new, &text[span.end..]].concat())
}

/// Gives `new` the byte-order mark, line ends and final newline of `text`, which it replaces whole.
pub fn rewrite(text: &str, new: &str) -> Result<String, EditError> {
    let (body, new) = (text.trim_start_matches(BOM), new.trim_start_matches(BOM));
    let lines = Line::split(body);
    if !new.lines().any(|line| line.starts_with('\t')) {
        let spaced: HashSet<_> = new.lines().filter(|line| line.starts_with(' ')).map(str::trim).collect();
        if let Some(at) = lines.iter().position(|line| line.text.starts_with('\t') && spaced.contains(line.text.trim()))
        {
            return Err(EditError::TabsLost { line: at + 1, found: lines[at].text.to_owned() });
        }
    }
    let new = match new.strip_suffix('\n') {
        _ if body.is_empty() || new.is_empty() => new.to_owned(),
        None if body.ends_with('\n') => format!("{new}\n"),
        Some(open) if !body.ends_with('\n') => open.trim_end_matches('\r').to_owned(),
        _ => new.to_owned(),
    };
    let new = if body.is_empty() { new } else { restyle(body, &new, Line::end_near(&lines, 0)) };
    Ok([&text[..text.len() - body.len()], &new].concat())
}
