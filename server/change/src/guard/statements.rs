//! What `symbols:` allows for the code outside any declaration.
//!
//! An existing statement stays, and those with effects keep their order. A statement can be added only if it merely
//! declares, as a macro that defines items does, or if it is test code. Those two kinds can also be extended, as a
//! `describe` block is by a new test.

use std::collections::{HashMap, HashSet};

use crate::outline::{LooseStatement, Outline};

/// Describes the first statement that the edit from `before` to `after` removes, adds or moves against these rules.
/// `original` is the file before the step, and `is_free` accepts the statements that the step may change.
pub(super) fn find_statement_changes(
    original: &Outline,
    before: &Outline,
    after: &Outline,
    is_free: impl Fn(&LooseStatement) -> bool,
) -> Option<String> {
    let original_hashes: HashSet<u64> = original.statements.iter().map(|statement| statement.hash).collect();
    let is_extensible =
        |statement: &LooseStatement| !statement.has_effect || original.has_tests || statement.contains_test;
    let added = subtract_statements(after, before);
    let is_extended =
        |old: &LooseStatement| is_extensible(old) && added.iter().any(|new| is_subsequence(&old.tokens, &new.tokens));
    let mut removed = subtract_statements(before, after).into_iter();
    if let Some(old) = removed.find(|old| original_hashes.contains(&old.hash) && !is_free(old) && !is_extended(old)) {
        return Some(format!("the line `{}`", old.first_line));
    }
    if let Some(new) = added.iter().find(|new| !is_extensible(new) && !is_free(new)) {
        return Some(format!("the new top-level statement `{}`", new.first_line));
    }
    let is_ordered = |statement: &&LooseStatement| !is_extensible(statement) && !is_free(statement);
    let mut pairs = before.statements.iter().filter(is_ordered).zip(after.statements.iter().filter(is_ordered));
    pairs.find(|(old, new)| old.hash != new.hash).map(|(old, _)| format!("the position of `{}`", old.first_line))
}

/// Returns the statements that occur more often in `left` than in `right`.
fn subtract_statements<'a>(left: &'a Outline, right: &Outline) -> Vec<&'a LooseStatement> {
    let mut counts: HashMap<u64, isize> = HashMap::new();
    for statement in &right.statements {
        *counts.entry(statement.hash).or_default() += 1;
    }
    let is_surplus = |statement: &&LooseStatement| {
        let count = counts.entry(statement.hash).or_default();
        *count -= 1;
        *count < 0
    };
    left.statements.iter().filter(is_surplus).collect()
}

fn is_subsequence<T: PartialEq>(needle: &[T], haystack: &[T]) -> bool {
    let mut rest = haystack.iter();
    needle.iter().all(|expected| rest.any(|element| element == expected))
}
