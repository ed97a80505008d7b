//! Finds which of a buffer's versions a text derives from.
//!
//! The user can save at any moment, and type before and after each edit. So the versions are rebuilt around the latest
//! text, to differ only by the edits, and a text is at the latest version whose every difference from an earlier
//! version it has:
//!
//! ```text
//! edits        versions      text    is at
//! a → b        0 a   1 b     a       0
//! b → a        2 b   3 a     a       3, since it has both b → a and a → a
//!                            b       2, which is also version 1
//! ```

use cairn_journal::contains_change;
use cairn_workspace::merge;

/// A buffer's text before and after each of a series of edits: edit `n` leads from version `2n` to version `2n + 1`.
pub struct Versions(Vec<String>);

impl Versions {
    /// `edits` has each edit's old and new text, oldest first.
    pub fn new(edits: Vec<(String, String)>) -> Self {
        let mut texts: Vec<String> = Vec::with_capacity(2 * edits.len());
        for (old_text, new_text) in edits.into_iter().rev() {
            // The next edit found the buffer without this one if it was discarded in between.
            let after = texts.last().and_then(|next| merge(&old_text, next, &new_text).ok());
            let after = after.unwrap_or_else(|| new_text.clone());
            let before = merge(&new_text, &after, &old_text).unwrap_or(old_text);
            texts.extend([after, before]);
        }
        texts.reverse();
        Self(texts)
    }

    pub fn get_latest_index(&self) -> usize {
        self.0.len() - 1
    }

    /// Returns the index of the version of `text`. Where `text` has other changes on the lines of an edit, the nearer
    /// version decides, but only in favor of an index that satisfies `is_plausible`.
    pub fn locate(&self, text: &str, is_plausible: impl Fn(usize) -> bool) -> usize {
        let has_reached = |&index: &usize| {
            let version = &self.0[index];
            self.0[..index].iter().all(|earlier| match is_plausible(index) {
                true => contains_change(text, earlier, version),
                false => merge(earlier, text, version).is_ok_and(|merged| merged == text),
            })
        };
        (0..self.0.len()).rfind(has_reached).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::Versions;

    /// Each word of `text` is a line.
    fn split_lines(text: &str) -> String {
        text.split(' ').map(|word| format!("{word}\n")).collect()
    }

    #[test]
    fn locates_a_text_among_the_versions() {
        let undone = [("a - z", "b - z"), ("b - z", "a - z")];
        let chained = [("a - z", "b - z"), ("b - typed", "c - typed")];
        let discarded = [("a - z", "b - z"), ("a - z", "a - y")];
        let cases = [
            (undone, "a - z", 3),
            (undone, "b - mine", 2),
            (chained, "a - z", 0),
            (chained, "b - z", 2),
            (chained, "c - z", 3),
            (discarded, "a - z", 2),
            (discarded, "b - z", 1),
            (discarded, "a - y", 3),
        ];
        for (edits, text, expected) in cases {
            let versions = Versions::new(edits.map(|(old, new)| (split_lines(old), split_lines(new))).into());
            assert_eq!(versions.locate(&split_lines(text), |_| false), expected, "{text} after {edits:?}");
        }
    }

    #[test]
    fn overlapping_change_counts_only_where_plausible() {
        let versions = Versions::new(vec![("let a = 1\n".into(), "let total = 1\n".into())]);
        assert_eq!(versions.locate("let total = 1;\n", |_| true), 1);
        assert_eq!(versions.locate("let total = 1;\n", |_| false), 0);
        assert_eq!(versions.locate("let a = 1;\n", |_| true), 0);
    }
}
