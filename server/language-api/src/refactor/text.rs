//! Lines, words and paths as they are written in source.

use crate::Span;

/// Returns `span` with the rest of its lines, if those hold nothing else.
pub fn extend_to_lines(text: &str, span: Span) -> Span {
    let before = &text[..span.start as usize];
    let start = before.trim_end_matches([' ', '\t']).len();
    let rest = text[span.end as usize..].split_inclusive('\n').next().unwrap_or_default();
    let is_alone = rest.trim().is_empty() && (start == 0 || before[..start].ends_with('\n'));
    if is_alone { (start..span.end as usize + rest.len()).into() } else { span }
}

/// Returns `path` relative to `directory`, with no leading `./`.
pub fn get_relative_path(directory: &str, path: &str) -> String {
    let split = |path| str::split(path, '/').filter(|component| !component.is_empty());
    let common_count = split(directory).zip(split(path)).take_while(|(left, right)| left == right).count();
    let parents = split(directory).skip(common_count).map(|_| "..");
    parents.chain(split(path).skip(common_count)).collect::<Vec<_>>().join("/")
}

/// Returns the white space before `offset`, if nothing else precedes it on its line.
pub fn get_indentation(text: &str, offset: usize) -> &str {
    text[..offset].rsplit('\n').next().filter(|before| before.trim().is_empty()).unwrap_or_default()
}

/// Returns the line on which `span` starts, from 1.
pub fn get_line_number(text: &str, span: Span) -> u32 {
    let before = text.as_bytes().get(..span.start as usize).unwrap_or(text.as_bytes());
    memchr::memchr_iter(b'\n', before).count() as u32 + 1
}

/// Maps many offsets of one text to lines.
pub struct LineIndex(Vec<u32>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset as u32).collect())
    }

    /// From 1.
    pub fn get_line_number(&self, offset: u32) -> u32 {
        self.0.partition_point(|&newline| newline < offset) as u32 + 1
    }

    /// Returns `line` of `text` without its `\n`, or `None` if there is no such line.
    pub fn get_line_span(&self, text: &str, line: u32) -> Option<Span> {
        let index = line.checked_sub(1)? as usize;
        let start = if index == 0 { 0 } else { self.0.get(index - 1)? + 1 };
        Some(Span { start, end: self.0.get(index).copied().unwrap_or(text.len() as u32) })
    }
}

/// Returns the spans at which `name` is a whole word of `text`.
pub fn find_words(text: &str, name: &str) -> impl Iterator<Item = Span> {
    let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
    let ranges = text.match_indices(name).map(|(start, _)| start..start + name.len());
    ranges
        .filter(move |range| {
            !text[..range.start].ends_with(is_word_character) && !text[range.end..].starts_with(is_word_character)
        })
        .map(Span::from)
}

pub fn has_word(text: &str, name: &str) -> bool {
    find_words(text, name).next().is_some()
}
