//! Excerpts of source text, for display.

use std::ops::Range;

use cairn_index::{FileId, Snapshot};
use cairn_language_api::{Conventions, FileSyntax, Symbol};
use cairn_workspace::BOM;

const MAX_EXCERPT_CHARS: usize = 200;

/// Parses `text`, the content of `file`. The result is empty if the file has no facts.
pub(crate) fn parse_syntax(snapshot: &Snapshot, file: FileId, text: &str) -> FileSyntax {
    let parse = || snapshot.facts(file)?.language.parse_syntax(&snapshot.file(file).path, text).ok();
    cairn_index::install(parse).unwrap_or_default()
}

pub(crate) fn line_around(text: &str, offset: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[offset..].find('\n').map_or(text.len(), |newline| offset + newline)
}

/// Pairs each of the ascending `offsets` with its line number, and keeps the first offset of each line.
pub(crate) fn number_lines(text: &[u8], offsets: impl IntoIterator<Item = usize>) -> Vec<(u32, u32)> {
    let mut line = 1;
    let mut previous_offset = 0;
    let number_line = |offset: usize| {
        line += memchr::memchr_iter(b'\n', &text[previous_offset..offset]).count() as u32;
        previous_offset = offset;
        (line, offset as u32)
    };
    let mut lines: Vec<(u32, u32)> = offsets.into_iter().map(number_line).collect();
    lines.dedup_by_key(|(line, _)| *line);
    lines
}

/// Returns `true` if no identifier continues across either end of `range`.
pub(crate) fn is_whole_word(text: &[u8], range: Range<usize>) -> bool {
    let is_word_byte =
        |offset: usize| text.get(offset).is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    [range.start, range.end].into_iter().all(|end| end == 0 || !is_word_byte(end - 1) || !is_word_byte(end))
}

/// One short line, with white space collapsed and no control characters.
pub(crate) fn excerpt(text: &str) -> String {
    let words = text.trim_start_matches(BOM).split_whitespace().flat_map(|word| [" ", word]).skip(1);
    let mut characters = words.flat_map(str::chars).filter(|character| !character.is_control());
    let mut line: String = characters.by_ref().take(MAX_EXCERPT_CHARS).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// Whole lines with their common indentation removed and plain line ends.
pub(crate) fn block(text: &str, range: Range<usize>) -> String {
    let before = text.get(line_around(text, range.start).start..range.start).unwrap_or_default();
    let indent = &before[..before.len() - before.trim_start().len()];
    let lines = text.get(range).unwrap_or_default().trim_start_matches(BOM).lines();
    lines.map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

pub(crate) fn is_licence(comment: &str) -> bool {
    ["Copyright", "SPDX-License", "Licensed ", "@license"].iter().any(|mark| comment.contains(mark))
}

/// Returns the first paragraph of the comments in `text`.
pub(crate) fn summarize_comments(conventions: &dyn Conventions, text: &str) -> String {
    // Badges, link targets and HTML.
    let is_markup =
        |line: &str| line.starts_with("[!") || line.starts_with("![") || line.contains("]: ") || line.starts_with('<');
    let comments = text.lines().filter_map(|line| conventions.strip_comment_markers(line));
    let lines = comments.skip_while(|line| line.is_empty() || is_markup(line));
    let paragraph: Vec<&str> = lines.take_while(|line| !line.is_empty() && !line.starts_with('@')).collect();
    excerpt(&paragraph.join(" "))
}

/// Returns the doc comment and the attributes before the signature of `symbol`.
pub(crate) fn get_preamble<'a>(text: &'a str, symbol: &Symbol) -> &'a str {
    text.get(symbol.span.start as usize..symbol.signature.start as usize).unwrap_or_default()
}
