//! No edit crashes or drops a byte-order mark, and an edit to the same text changes no byte.
//! The input is a file, a diff or a part of the file, and a new text, with a NUL between them.

#![no_main]

use cairn_change::edit::{patch, replace, rewrite};
use cairn_workspace::BOM;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut parts = input.split('\0');
    let [text, old, new] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    for edited in [patch(text, old), replace(text, old, new), rewrite(text, new)].into_iter().flatten() {
        assert!(edited.starts_with(BOM) || !text.starts_with(BOM));
    }
    assert_eq!(rewrite(text, text).as_deref().unwrap_or(text), text);
    if !old.contains(['\r', '\u{feff}']) {
        assert_eq!(replace(text, old, old).as_deref().unwrap_or(text), text);
    }
});
