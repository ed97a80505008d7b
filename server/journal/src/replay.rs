//! Works out, without writing, how files as they are now would look with checkpoints taken out or put back.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use cairn_workspace::{RelPath, merge};
use similar::{DiffTag, TextDiff};

use crate::{Checkpoint, Content, Delta, Edit, Error, Files, Journal, Kind, Result, Version};

pub struct Replay<'a> {
    journal: &'a Journal,
    files: &'a dyn Files,
    /// For each file met so far: `before` is what it holds, `after` what it would hold.
    edits: BTreeMap<RelPath, Edit>,
    conflicts: Vec<Conflict>,
    left_out: Vec<RelPath>,
}

/// What a [`Replay`] came to. With any conflict, the edits are only part of what was asked.
pub struct Replayed {
    pub edits: Vec<Edit>,
    pub conflicts: Vec<Conflict>,
    /// Files whose content is not in the store.
    pub left_out: Vec<RelPath>,
}

/// A file that has changed since in a way that cannot be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub path: RelPath,
    pub reason: String,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.reason)
    }
}

impl<'a> Replay<'a> {
    pub fn new(journal: &'a Journal, files: &'a dyn Files) -> Self {
        Self { journal, files, edits: BTreeMap::new(), conflicts: Vec::new(), left_out: Vec::new() }
    }

    /// Takes a checkpoint out. Give several newest first.
    pub fn undo(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let by_path: BTreeMap<&RelPath, &Delta> = checkpoint.files.iter().map(|delta| (&delta.path, delta)).collect();
        let mut moved_back = BTreeSet::new();
        for arrival in &checkpoint.files {
            if let Some(&departure) = arrival.moved_from.as_ref().and_then(|from| by_path.get(from))
                && !moved_back.contains(&departure.path)
                && self.move_back(arrival, departure)?
            {
                moved_back.extend([&arrival.path, &departure.path]);
            }
        }
        // A command's checkpoint can have several deltas for one file, oldest first.
        let mut remaining = checkpoint.files.iter().rev().filter(|delta| !moved_back.contains(&delta.path));
        remaining.try_for_each(|delta| self.undo_file(delta))
    }

    /// Puts one file's change in, unless it is there.
    pub fn reapply_file(&mut self, delta: &Delta) -> Result<()> {
        self.carry_over(delta, delta.before.as_ref(), delta.after.as_ref())
    }

    pub fn finish(self) -> Replayed {
        let edits = self.edits.into_values().filter(|edit| edit.before != edit.after).collect();
        Replayed { edits, conflicts: self.conflicts, left_out: self.left_out }
    }

    pub fn undo_file(&mut self, delta: &Delta) -> Result<()> {
        self.carry_over(delta, delta.after.as_ref(), delta.before.as_ref())?;
        if let Some(edit) = self.edits.get_mut(&delta.path) {
            edit.prune = edit.prune.max(delta.new_directories);
        }
        Ok(())
    }

    /// Whether the file has these bytes, or is absent for `None`.
    pub fn is_at(&mut self, path: &RelPath, version: Option<&Version>) -> Result<bool> {
        let essence = |version: &Version| (version.hash, version.kind == Kind::Symlink);
        Ok(self.now(path)?.map(|content| essence(&content.version())) == version.map(essence))
    }

    /// Whether the file has this change in it, with or without others.
    pub(crate) fn holds(&mut self, delta: &Delta) -> Result<bool> {
        let path = &delta.path;
        if self.is_at(path, delta.after.as_ref())? {
            return Ok(true);
        }
        if self.is_at(path, delta.before.as_ref())? {
            return Ok(false);
        }
        let (Some(now), Some(before), Some(after)) = (self.now(path)?, &delta.before, &delta.after) else {
            return Ok(false);
        };
        match self.merged(path, before, &now, after) {
            // A power cut came before the contents were on the disk, and so before any file was written.
            Err(Error::Damaged { .. }) => Ok(false),
            merged => Ok(merged?.is_ok_and(|merged| merged.bytes == now.bytes)),
        }
    }

    /// Whether taking this modification out of the file has no conflict.
    pub fn can_undo(&mut self, delta: &Delta) -> Result<bool> {
        let (Some(now), Some(before), Some(after)) = (self.now(&delta.path)?, &delta.before, &delta.after) else {
            return Ok(false);
        };
        Ok(self.merged(&delta.path, after, &now, before)?.is_ok())
    }

    /// Whether the file has no part of this change, with or without other changes.
    pub fn lacks(&mut self, delta: &Delta) -> Result<bool> {
        let is_change = delta.before.map(|version| version.hash) != delta.after.map(|version| version.hash);
        Ok(is_change && self.holds(&Delta { before: delta.after, after: delta.before, ..delta.clone() })?)
    }

    /// Makes in the file the change that leads from one version to the other.
    fn carry_over(&mut self, delta: &Delta, from: Option<&Version>, to: Option<&Version>) -> Result<()> {
        let path = &delta.path;
        if !delta.is_restorable() {
            self.left_out.push(path.clone());
            return Ok(());
        }
        let outcome = match (from, self.now(path)?, to) {
            (Some(from), Some(now), Some(to)) => self.merged(path, from, &now, to)?.map(Some),
            (_, now, _) if self.is_at(path, to)? => Ok(now),
            _ if self.is_at(path, from)? => Ok(to.map(|to| self.journal.content(path, to)).transpose()?),
            (_, None, _) => Err("it was deleted or moved since".to_owned()),
            (None, ..) => Err("another file was put there since".to_owned()),
            (Some(_), ..) => Err("it would be deleted, but was changed since".to_owned()),
        };
        match outcome {
            Ok(content) => self.edit(path)?.after = content,
            Err(reason) => self.conflicts.push(Conflict { path: path.clone(), reason }),
        }
        Ok(())
    }

    /// Takes a moved file back with whatever was changed in it since. `false` if it is not as simple as that.
    fn move_back(&mut self, arrival: &Delta, departure: &Delta) -> Result<bool> {
        let (None, Some(moved), Some(original), None) =
            (&arrival.before, &arrival.after, &departure.before, &departure.after)
        else {
            return Ok(false);
        };
        let (Some(now), None) = (self.now(&arrival.path)?, self.now(&departure.path)?) else { return Ok(false) };
        let Ok(merged) = self.merged(&departure.path, moved, &now, original)? else { return Ok(false) };
        let gone = self.edit(&arrival.path)?;
        (gone.after, gone.prune) = (None, arrival.new_directories);
        let from = gone.moved_from.take().unwrap_or(arrival.path.clone());
        let back = self.edit(&departure.path)?;
        (back.after, back.moved_from) = (Some(merged), Some(from).filter(|from| *from != departure.path));
        Ok(true)
    }

    /// The inner error says why the change from `from` to `to` cannot be made in `now`.
    fn merged(&self, path: &RelPath, from: &Version, now: &Content, to: &Version) -> Result<Result<Content, String>> {
        let unchanged_kind =
            from.kind == now.kind || (from.kind == Kind::File { mode: None } && now.kind != Kind::Symlink);
        let kind = if unchanged_kind && from.kind != to.kind { to.kind } else { now.kind };
        let hash = now.version().hash;
        let bytes = if hash == to.hash || from.hash == to.hash {
            now.bytes.clone()
        } else if hash == from.hash && (unchanged_kind || ![now.kind, from.kind, to.kind].contains(&Kind::Symlink)) {
            self.journal.content(path, to)?.bytes
        } else {
            let (from, to) = (self.journal.content(path, from)?, self.journal.content(path, to)?);
            let (Some(from), Some(now), Some(to)) = (from.text(), now.text(), to.text()) else {
                return Ok(Err("it is not text, and was changed since".to_owned()));
            };
            match merge(from, now, to) {
                Ok(text) => text.into_bytes().into(),
                Err(line) => return Ok(Err(format!("the lines at {line} were changed since"))),
            }
        };
        Ok(Ok(Content { bytes, kind }))
    }

    fn now(&mut self, path: &RelPath) -> Result<Option<Content>> {
        Ok(self.edit(path)?.after.clone())
    }

    fn edit(&mut self, path: &RelPath) -> Result<&mut Edit> {
        if !self.edits.contains_key(path) {
            let before = self.files.read(path)?;
            let edit = Edit { path: path.clone(), after: before.clone(), before, moved_from: None, prune: 0 };
            self.edits.insert(path.clone(), edit);
        }
        Ok(self.edits.get_mut(path).expect("it was just added"))
    }
}

/// Counts the words that differ between two texts.
fn count_changed_words(old_text: &str, new_text: &str) -> usize {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_words(old_text, new_text);
    let changed = diff.ops().iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changed.map(|operation| operation.old_range().len() + operation.new_range().len()).sum()
}

/// Returns `true` if `current` has the change from `before` to `after`, with or without other changes.
/// Where those touch the same lines, the nearer of the two versions decides.
pub fn contains_change(current: &str, before: &str, after: &str) -> bool {
    match merge(before, current, after) {
        Ok(merged) => merged == current,
        Err(_) => count_changed_words(after, current) <= count_changed_words(before, current),
    }
}
