//! Applies a diff by its content. Hunk headers only separate hunks: their numbers go stale, so they decide nothing.

use cairn_workspace::BOM;

use super::lines::{Line, nearest_miss};
use super::{EditError, LISTED};

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Keep,
    Remove,
    Add,
}

/// A line of a hunk: its text without the mark, and the line as written.
#[derive(Clone, Copy)]
struct Row<'a> {
    mark: Mark,
    text: &'a str,
    written: &'a str,
}

#[derive(Default)]
struct Diff<'a> {
    hunks: Vec<Vec<Row<'a>>>,
    /// Set if the diff says, by `\ No newline at end of file` on one side, what the file ends with.
    final_newline: Option<bool>,
}

/// Applies a unified diff, with or without headers. Each hunk must match exactly one place.
pub fn patch(text: &str, diff: &str) -> Result<String, EditError> {
    let diff = parse(diff)?;
    match find_exact_lines(text, &diff) {
        Some(range) => {
            Ok([&text[..range.start], &apply_diff(&text[range.clone()], diff)?, &text[range.end..]].concat())
        }
        None => apply_diff(text, diff),
    }
}

/// Returns the lines that a diff of one hunk quotes byte for byte, so that a large `text` need not be split into lines.
fn find_exact_lines(text: &str, diff: &Diff) -> Option<std::ops::Range<usize>> {
    let [hunk] = diff.hunks.as_slice() else { return None };
    if diff.final_newline.is_some()
        || !text.ends_with('\n')
        || text.starts_with(BOM)
        || memchr::memchr(b'\r', text.as_bytes()).is_some()
    {
        return None;
    }
    let old_lines = hunk.iter().filter(|row| row.mark != Mark::Add).flat_map(|row| [row.text, "\n"]);
    let needle: String = std::iter::once("\n").chain(old_lines).collect();
    let finder = memchr::memmem::Finder::new(&needle);
    let start = if text.starts_with(&needle[1..]) { 0 } else { finder.find(text.as_bytes())? + 1 };
    let is_unique = finder.find(&text.as_bytes()[start..]).is_none();
    (is_unique && needle.len() > 1).then(|| start..start + needle.len() - 1)
}

fn apply_diff(text: &str, diff: Diff) -> Result<String, EditError> {
    let body = text.trim_start_matches(BOM);
    let lines = Line::split(body);
    let mut placed = diff.hunks.into_iter().map(|hunk| place(&lines, hunk)).collect::<Result<Vec<_>, _>>()?;
    placed.sort_by_key(|(start, _)| *start);

    let mut result: Vec<Line> = Vec::new();
    let mut copied = 0;
    for (mut position, hunk) in placed {
        for row in hunk {
            if row.mark != Mark::Keep {
                let overlap = EditError::Malformed("two hunks change the same lines; join them into one");
                result.extend(lines.get(copied..position).ok_or(overlap)?);
                copied = position + usize::from(row.mark == Mark::Remove);
            }
            match row.mark {
                Mark::Add => result.push(Line { text: row.text, end: Line::end_near(&lines, position.max(1) - 1) }),
                _ => position += 1,
            }
        }
    }
    result.extend(&lines[copied..]);

    let final_newline = diff.final_newline.unwrap_or(body.is_empty() || body.ends_with('\n'));
    let mut patched = text[..text.len() - body.len()].to_owned();
    for (position, line) in result.iter().enumerate() {
        patched += line.text;
        if final_newline || position + 1 < result.len() {
            patched += if line.end.is_empty() { Line::end_near(&lines, lines.len()) } else { line.end };
        }
    }
    Ok(patched)
}

fn parse(diff: &str) -> Result<Diff<'_>, EditError> {
    let mut lines: Vec<_> = diff.lines().collect();
    let is_preamble = |line: &&&str| ["diff ", "index "].iter().any(|start| line.starts_with(start)) || line.is_empty();
    let preamble = lines.iter().take_while(is_preamble).count();
    if matches!(lines[preamble..], [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ ")) {
        lines.drain(..preamble + 2);
    }
    let mut parsed = Diff::default();
    for hunk in lines.split(|line| line.starts_with("@@") || matches!(line.trim_end(), "..." | "…")) {
        let mut rows: Vec<Row> = Vec::new();
        for &written in hunk {
            if written.starts_with("\\ ") {
                parsed.final_newline = Some(rows.last().is_some_and(|row| row.mark == Mark::Remove));
                continue;
            }
            let (mark, text) = match written.split_at_checked(1) {
                Some(("-", text)) => (Mark::Remove, text),
                Some(("+", text)) => (Mark::Add, text),
                Some((" ", text)) => (Mark::Keep, text),
                _ => (Mark::Keep, written),
            };
            rows.push(Row { mark, text: text.trim_start_matches(BOM), written });
        }
        // Empty lines around a hunk are layout.
        let first = rows.iter().position(|row| !row.written.is_empty()).unwrap_or(0);
        let last = rows.iter().rposition(|row| !row.written.is_empty()).map_or(0, |last| last + 1);
        if rows.iter().any(|row| row.mark != Mark::Keep) {
            parsed.hunks.push(rows[first..last].to_vec());
        }
    }
    if parsed.hunks.is_empty() {
        return Err(EditError::Malformed("the diff changes nothing; start lines with `-` to remove and `+` to add"));
    }
    Ok(parsed)
}

/// Whether a row stands for a line of the file.
type Fit = fn(&Row, &str) -> bool;

/// Finds the hunk's one place. If it is nowhere as written, it is read in the ways people type diffs.
fn place<'a>(lines: &[Line], hunk: Vec<Row<'a>>) -> Result<(usize, Vec<Row<'a>>), EditError> {
    if hunk.iter().all(|row| row.mark == Mark::Add) && !lines.is_empty() {
        return Err(EditError::Malformed("the diff does not say where to add; put an unchanged line before or after"));
    }
    let exact = |row: &Row, line: &str| row.text == line;
    // Editors strip trailing blanks, and people leave out the space that marks an unchanged line.
    let typed = |row: &Row, line: &str| {
        row.text.trim_end() == line.trim_end() || (row.mark == Mark::Keep && row.written.trim_end() == line.trim_end())
    };
    let readings: [(_, Fit); 3] =
        [(Some(hunk.clone()), exact), (Some(hunk.clone()), typed), (without_gap(&hunk), typed)];
    for (rows, fits) in readings {
        let Some(rows) = rows else { continue };
        let old: Vec<_> = rows.iter().filter(|row| row.mark != Mark::Add).collect();
        let fits_at = |&start: &usize| old.iter().zip(&lines[start..]).all(|(row, line)| fits(row, line.text));
        let starts: Vec<_> =
            (0..(lines.len() + 1).saturating_sub(old.len())).filter(fits_at).take(LISTED + 1).collect();
        match starts[..] {
            [] => {}
            [start] => {
                // Blanks that trail the quoted lines but not the file's are not meant for the new lines either.
                let is_padded = |(row, line): (&&Row, &Line)| row.text.ends_with(' ') && !line.text.ends_with(' ');
                let padded = old.iter().zip(&lines[start..]).any(is_padded);
                let trim = |row: &Row<'a>| Row { text: if padded { row.text.trim_end() } else { row.text }, ..*row };
                return Ok((start, rows.iter().map(trim).collect()));
            }
            _ => return Err(EditError::Ambiguous { lines: starts.iter().map(|start| start + 1).collect() }),
        }
    }
    let old: Vec<_> = hunk.iter().filter(|row| row.mark != Mark::Add).map(|row| row.text).collect();
    Err(nearest_miss(lines, &old))
}

/// The hunk read as `- old` and `+ new`, with a space after each mark, if every line has one.
fn without_gap<'a>(hunk: &[Row<'a>]) -> Option<Vec<Row<'a>>> {
    let close = |row: &Row<'a>| {
        let text = if row.text.is_empty() { row.text } else { row.text.strip_prefix(' ')? };
        Some(Row { text, written: text, ..*row })
    };
    hunk.iter().map(close).collect()
}
