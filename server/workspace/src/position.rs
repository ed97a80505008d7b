use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};
use serde::{Deserialize, Serialize};

pub const BOM: &str = "\u{feff}";

/// A place as editors count it: lines from 0, columns in UTF-16 units from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct TextEdit {
    pub start: Position,
    pub end: Position,
    pub text: String,
}

/// Converts between byte offsets and [`Position`]s. A byte-order mark takes no column, as in an editor.
pub struct Positions<'a> {
    text: &'a str,
    mark: usize,
    lines: LineIndex,
}

impl<'a> Positions<'a> {
    pub fn new(whole: &'a str) -> Self {
        let text = whole.strip_prefix(BOM).unwrap_or(whole);
        Self { text, mark: whole.len() - text.len(), lines: LineIndex::new(text) }
    }

    /// An offset past the end, or inside a character, counts as the nearest one before it.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset.saturating_sub(self.mark));
        let place = self.lines.line_col(TextSize::new(offset as u32));
        let character = self.lines.to_wide(WideEncoding::Utf16, place).map_or(place.col, |wide| wide.col);
        Position { line: place.line, character }
    }

    /// A position past the end of its line or of the text, or inside a character, counts as the nearest one before it.
    pub fn offset(&self, position: Position) -> usize {
        let Some(range) = self.lines.line(position.line) else { return self.mark + self.text.len() };
        let line = self.text[range].trim_end_matches('\n').trim_end_matches('\r');
        let wide = WideLineCol { line: position.line, col: position.character.min(line.len() as u32) };
        let column = self.lines.to_utf8(WideEncoding::Utf16, wide).map_or(line.len(), |place| place.col as usize);
        let mut column = line.floor_char_boundary(column);
        // Half of a surrogate pair is counted by the line index as the whole of it.
        while WideEncoding::Utf16.measure(&line[..column]) > wide.col as usize {
            column = line.floor_char_boundary(column - 1);
        }
        self.mark + usize::from(range.start()) + column
    }
}
