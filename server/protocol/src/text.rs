//! Formatting that the messages of several areas share.

use std::fmt::Display;

/// Joins `items` with commas, and counts those after the twelfth.
pub fn format_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
