//! Successive versions of a large text, stored as differences so that many edits of one file take little memory.

use std::ops::Range;
use std::sync::Arc;

/// The most differences that restoring a version has to apply.
const MAX_CHAIN_LENGTH: usize = 64;
/// Texts are compared in blocks of this many bytes.
const BLOCK_BYTES: usize = 256;

#[derive(Debug)]
pub(crate) enum TextVersion {
    Whole(Arc<str>),
    Difference { base: Arc<Self>, chain_length: usize, range: Range<usize>, replacement: Box<str> },
}

impl TextVersion {
    /// Returns the version that follows `base`, whose text is `old_text`.
    pub fn after(base: &Arc<Self>, old_text: &str, new_text: &Arc<str>) -> Self {
        let chain_length = match **base {
            Self::Whole(_) => 1,
            Self::Difference { chain_length, .. } => chain_length + 1,
        };
        if chain_length > MAX_CHAIN_LENGTH {
            return Self::Whole(new_text.clone());
        }
        let (range, added) = find_differing_ranges(old_text, new_text);
        Self::Difference { base: base.clone(), chain_length, range, replacement: new_text[added].into() }
    }

    pub fn restore_text(&self) -> String {
        match self {
            Self::Whole(text) => text.to_string(),
            Self::Difference { base, range, replacement, .. } => {
                let mut text = base.restore_text();
                text.replace_range(range.clone(), replacement);
                text
            }
        }
    }
}

/// Returns the byte ranges of `old_text` and `new_text` that remain without their common prefix and suffix.
pub fn find_differing_ranges(old_text: &str, new_text: &str) -> (Range<usize>, Range<usize>) {
    let [old, new] = [old_text, new_text].map(str::as_bytes);
    let mut start =
        count_equal(old.as_chunks::<BLOCK_BYTES>().0.iter(), new.as_chunks::<BLOCK_BYTES>().0.iter()) * BLOCK_BYTES;
    start = old_text.floor_char_boundary(start + count_equal(old[start..].iter(), new[start..].iter()));

    let [old_rest, new_rest] = [old, new].map(|bytes| &bytes[start..]);
    let block_count = count_equal(old_rest.rchunks_exact(BLOCK_BYTES), new_rest.rchunks_exact(BLOCK_BYTES));
    let [old_middle, new_middle] = [old_rest, new_rest].map(|bytes| &bytes[..bytes.len() - block_count * BLOCK_BYTES]);
    let byte_count = count_equal(old_middle.iter().rev(), new_middle.iter().rev());
    let old_end = old_text.ceil_char_boundary(start + old_middle.len() - byte_count);
    (start..old_end, start..new.len() - (old.len() - old_end))
}

fn count_equal<T: PartialEq>(left: impl Iterator<Item = T>, right: impl Iterator<Item = T>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).count()
}
