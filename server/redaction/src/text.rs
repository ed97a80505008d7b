//! Text in which secrets have been replaced.

use std::ops::{Deref, Range};

/// The replacement for a secret.
pub const MASK: &str = "[masked by cairn]";

/// Text that may be sent to a model or an MCP client.
#[derive(Clone, Debug)]
pub struct RedactedText(String);

impl RedactedText {
    /// Replaces `spans`, which [`normalize_spans`] returned, with [`MASK`].
    pub(crate) fn mask_spans(text: &str, spans: &[Range<usize>]) -> Self {
        let mut masked = String::with_capacity(text.len());
        let mut offset = 0;
        for span in spans {
            masked.extend([&text[offset..span.start], MASK]);
            offset = span.end;
        }
        Self(masked + &text[offset..])
    }

    /// If the text is longer than `max_bytes`, replaces its middle with a note. Truncating before redaction could cut
    /// a secret, whose remainder would then not be recognized.
    #[must_use]
    pub fn truncate_middle(self, max_bytes: usize) -> Self {
        if self.len() <= max_bytes {
            return self;
        }
        let head_end = self.floor_char_boundary(max_bytes / 2);
        let tail_start = self.ceil_char_boundary(self.len() - max_bytes / 2);
        let note = format!("\n[output truncated: {} bytes were left out here]\n", tail_start - head_end);
        Self([&self[..head_end], &note, &self[tail_start..]].concat())
    }

    /// Appends a constant, which cannot contain a secret.
    pub fn push_literal(&mut self, literal: &'static str) {
        self.0 += literal;
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl Deref for RedactedText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Sorts and merges `spans`, aligns them to characters, and splits them at line ends so that line numbers stay valid.
pub(crate) fn normalize_spans(text: &str, mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    for span in &mut spans {
        *span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, merged| {
        let overlaps = next.start <= merged.end;
        if overlaps {
            merged.end = merged.end.max(next.end);
        }
        overlaps
    });
    let mut line_spans = Vec::new();
    for span in spans {
        let mut offset = span.start;
        for line in text[span].split_inclusive('\n') {
            let length = line.trim_end_matches(['\r', '\n']).len();
            line_spans.extend((length > 0).then_some(offset..offset + length));
            offset += line.len();
        }
    }
    line_spans
}
