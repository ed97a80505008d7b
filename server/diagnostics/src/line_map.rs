//! Lines of a text, and the lines that two versions of a text share.

use cairn_language_api::Span;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// The offsets at which the lines of a text start.
pub(crate) struct LineStarts(Vec<u32>);

impl LineStarts {
    pub fn new(text: &str) -> Self {
        let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline as u32 + 1);
        Self([0].into_iter().chain(after_newlines).chain([text.len() as u32 + 1]).collect())
    }

    /// Lines are numbered from 1.
    pub fn get_line(&self, offset: u32) -> u32 {
        self.0.partition_point(|&start| start <= offset).min(self.0.len() - 1) as u32
    }

    /// Without its line feed.
    pub fn get_span(&self, line: u32) -> Span {
        Span { start: self.0[line as usize - 1], end: self.0[line as usize] - 1 }
    }
}

/// For each line of the new text, the line of the old text that it repeats. Indentation is ignored.
pub(crate) struct LineMap(Vec<Option<u32>>);

impl LineMap {
    pub fn new(old_text: &str, new_text: &str) -> Self {
        let [old_lines, new_lines] = [old_text, new_text].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
        let mut old_line_numbers = vec![None; new_lines.len()];
        for operation in capture_diff_slices(Algorithm::Histogram, &old_lines, &new_lines) {
            if let DiffOp::Equal { old_index, new_index, len } = operation {
                (0..len)
                    .for_each(|offset| old_line_numbers[new_index + offset] = Some((old_index + offset + 1) as u32));
            }
        }
        Self(old_line_numbers)
    }

    pub fn get_old_line(&self, new_line: u32) -> Option<u32> {
        *self.0.get(new_line as usize - 1)?
    }
}
