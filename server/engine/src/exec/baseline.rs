//! The code as it would be without some checkpoints, for telling what they broke.
//!
//! It is derived from the present code, so whatever the user has changed meanwhile is in both and breaks nothing anew.
//! Unlike a revert it cannot fail: where the user has rewritten a line of a step, the line from before the step wins.
//!
//! ```text
//! before     after the step    now        baseline
//! f(1)       g(1)              g(2)       f(1)
//!                              // mine    // mine
//! ```

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use cairn_index::Snapshot;
use cairn_journal::{Checkpoint, Delta, Version};
use cairn_protocol::check::DiagnosticSite;
use cairn_workspace::RelPath;
use similar::{DiffTag, TextDiff};

use super::user_moves::UserMoves;
use crate::core::Core;

/// `None` is an absent file.
type FileText = Option<Arc<str>>;

pub struct Baseline {
    pub snapshot: Snapshot,
    /// What the user has added to files that the checkpoints created, and that `snapshot` therefore lacks.
    user_lines: HashSet<String>,
}

impl Baseline {
    /// Returns `true` if `site`, which is in `current`, is on a line that the user added to a new file.
    pub fn is_user_addition(&self, current: &Snapshot, site: &DiagnosticSite) -> bool {
        if self.user_lines.is_empty() || self.snapshot.id_of(&site.file).is_some() {
            return false;
        }
        let text = current.read(&site.file).ok().flatten().unwrap_or_default();
        text.lines().nth(site.line as usize - 1).is_some_and(|line| self.user_lines.contains(line))
    }
}

/// Takes checkpoints out of the present code, newest first.
pub struct BaselineBuilder<'a> {
    core: &'a Core,
    current: &'a Snapshot,
    moves: UserMoves,
    texts: BTreeMap<RelPath, FileText>,
    baseline: Baseline,
}

impl<'a> BaselineBuilder<'a> {
    pub fn new(core: &'a Core, current: &'a Snapshot, moves: UserMoves) -> Self {
        let baseline = Baseline { snapshot: current.clone(), user_lines: HashSet::new() };
        Self { core, current, moves, texts: BTreeMap::new(), baseline }
    }

    /// Also takes out `checkpoints`, which are oldest first and precede those of earlier calls.
    pub fn undo_checkpoints(&mut self, checkpoints: &[Arc<Checkpoint>]) -> &Baseline {
        let changed_paths: BTreeSet<RelPath> =
            checkpoints.iter().rev().flat_map(|checkpoint| self.undo_checkpoint(checkpoint)).collect();
        let visible_paths = changed_paths.into_iter().filter(|path| !self.core.workspace.was_ignored(path));
        let texts = visible_paths.map(|path| (path.clone(), self.texts[&path].clone()));
        self.baseline.snapshot = self.baseline.snapshot.fork(texts);
        &self.baseline
    }

    /// Returns the paths whose texts it has set.
    fn undo_checkpoint(&mut self, checkpoint: &Checkpoint) -> Vec<RelPath> {
        let changes: Vec<_> =
            checkpoint.files.iter().filter_map(|delta| Some((delta, read_texts(self.core, delta)?))).collect();
        let old_texts: BTreeMap<_, _> = changes.iter().map(|(delta, (before, _))| (&delta.path, before)).collect();
        let mut moved_back = Vec::new();
        let mut paths = Vec::new();
        for (delta, (before, after)) in changes.iter().rev() {
            let path = self.moves.translate_path(&delta.path);
            let now = self.texts.remove(&path).unwrap_or_else(|| self.current.read(&path).unwrap_or(after.clone()));
            let source = delta.moved_from.as_ref().and_then(|source| Some((source, *old_texts.get(source)?)));
            let text = match source {
                Some((source, original)) => {
                    moved_back.push((self.moves.translate_path(source), undo_change(original, after, now)));
                    before.clone()
                }
                None if before.is_none() => {
                    let additions = undo_change(before, after, now).unwrap_or_default();
                    self.baseline.user_lines.extend(additions.lines().map(str::to_owned));
                    None
                }
                None => undo_change(before, after, now),
            };
            self.texts.insert(path.clone(), text);
            paths.push(path);
        }
        self.texts.extend(moved_back);
        paths
    }
}

/// Returns the texts before and after `delta`, unless either is not text or is not stored.
fn read_texts(core: &Core, delta: &Delta) -> Option<(FileText, FileText)> {
    let read_text = |version: Option<Version>| match version {
        None => Some(None),
        Some(version) => Some(Some(core.journal.content(&delta.path, &version).ok()?.text()?.into())),
    };
    read_text(delta.before).zip(read_text(delta.after))
}

fn undo_change(before: &FileText, after: &FileText, now: FileText) -> FileText {
    match (after, now) {
        (Some(after), Some(now)) if *after != now => {
            Some(undo_lines(before.as_deref().unwrap_or_default(), after, &now).into())
        }
        // The user has deleted or created the file.
        (Some(_), None) => None,
        (None, Some(now)) => Some(now),
        _ => before.clone(),
    }
}

/// Applies to `after` the differences of both other texts. Of two that replace the same line, that of `before` is kept.
fn undo_lines(before: &str, after: &str, now: &str) -> String {
    let lines = split_lines(after);
    let mut hunks = list_hunks(&lines, before);
    let mut is_undone = vec![false; lines.len()];
    for (range, _) in &hunks {
        is_undone[range.clone()].fill(true);
    }
    let mut user_hunks = list_hunks(&lines, now);
    // A change can be undone twice, as when a stray was adopted, and its deleted lines must come back only once.
    let undone_hunks: HashSet<_> = hunks.iter().collect();
    user_hunks.retain(|hunk| !is_undone[hunk.0.clone()].contains(&true) && !undone_hunks.contains(hunk));
    hunks.extend(user_hunks);
    hunks.sort_by_key(|(range, _)| (range.start, range.end));

    let mut text = String::new();
    let mut next_index = 0;
    for (range, replacement) in hunks {
        text += &lines[next_index..range.start.max(next_index)].concat();
        text += &replacement;
        next_index = next_index.max(range.end);
    }
    text + &lines[next_index..].concat()
}

/// The ranges of `lines` that differ in `other_text`, each with its replacement.
fn list_hunks(lines: &[&str], other_text: &str) -> Vec<(Range<usize>, String)> {
    let other_lines = split_lines(other_text);
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(lines, &other_lines);
    let changed = diff.ops().iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changed.map(|operation| (operation.old_range(), other_lines[operation.new_range()].concat())).collect()
}

fn split_lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

#[cfg(test)]
mod tests {
    use super::undo_lines;

    #[test]
    fn keeps_the_changes_that_replace_no_line_of_the_step() {
        let cases = [
            ("a b c", "a B c", "a B c mine", "a b c mine"),
            ("a b c", "a B c", "mine B c", "mine b c"),
            ("a b c", "a B c", "a mine c", "a b c"),
            ("a b c", "a c", "a mine c", "a b mine c"),
            ("a b c", "a c", "a b c mine", "a b c mine"),
            ("a b", "A B", "A mine B", "a b mine"),
            ("a b c", "a c", "mine", "mine b"),
        ];
        let to_lines = |text: &str| text.replace(' ', "\n") + "\n";
        for (before, after, now, expected) in cases {
            assert_eq!(undo_lines(&to_lines(before), &to_lines(after), &to_lines(now)), to_lines(expected), "{now}");
        }
    }
}
