//! A change as a value: what each file holds before and after.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cairn_workspace::RelPath;

use crate::versions::TextVersion;

/// A smaller text is not worth storing as a difference.
const MIN_COMPACTED_BYTES: usize = 4 << 10;

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Absent,
    /// The whole file, with its byte-order mark and line ends.
    Text(Arc<str>),
    /// A symlink, or a file that is not UTF-8 or too large to read. It can be deleted and moved, never edited.
    Opaque,
}

impl Content {
    pub fn text(&self) -> Option<&Arc<str>> {
        match self {
            Self::Text(text) => Some(text),
            Self::Absent | Self::Opaque => None,
        }
    }

    pub fn exists(&self) -> bool {
        *self != Self::Absent
    }
}

impl From<Option<Arc<str>>> for Content {
    fn from(text: Option<Arc<str>>) -> Self {
        text.map_or(Self::Absent, Self::Text)
    }
}

/// What happens at one path. A move is two of these: one path is emptied, and another names it in `moved_from`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub before: Content,
    pub after: Content,
    /// Where the file was before the change set. Its mode comes from there, and so do its bytes if `after` is opaque.
    pub moved_from: Option<RelPath>,
}

/// Changes that land together or not at all. Paths are real ones: symlinks have been followed.
#[derive(Clone, Debug, Default)]
pub struct ChangeSet {
    /// Every change, except those in `compacted_edits`.
    files: BTreeMap<RelPath, FileChange>,
    /// The old and new text of the files that a [`ChangeSetCompactor`] stores as differences.
    compacted_edits: Vec<(RelPath, [Arc<TextVersion>; 2])>,
    /// `files` with `compacted_edits` restored, once something has read them.
    restored_files: OnceLock<BTreeMap<RelPath, FileChange>>,
}

/// Shrinks a sequence of change sets that edit the same files. Reading one restores its texts until it is dropped.
#[derive(Default)]
pub struct ChangeSetCompactor {
    latest_versions: HashMap<RelPath, (Arc<str>, Arc<TextVersion>)>,
}

impl ChangeSetCompactor {
    /// `changes` follow those of the previous call.
    pub fn compact_changes(&mut self, mut changes: ChangeSet) -> ChangeSet {
        let mut compacted_edits = Vec::new();
        changes.get_files_mut().retain(|path, change| {
            let latest = self.latest_versions.remove(path);
            let Some(new_text) = change.after.text().filter(|text| text.len() >= MIN_COMPACTED_BYTES) else {
                return true;
            };
            let is_continued = |(text, _): &(Arc<str>, _)| {
                change.moved_from.is_none() && change.before.text().is_some_and(|old_text| Arc::ptr_eq(old_text, text))
            };
            let base = latest.filter(is_continued);
            let version = Arc::new(match &base {
                Some((old_text, base)) => TextVersion::after(base, old_text, new_text),
                None => TextVersion::Whole(new_text.clone()),
            });
            self.latest_versions.insert(path.clone(), (new_text.clone(), version.clone()));
            compacted_edits.extend(base.as_ref().map(|(_, base)| (path.clone(), [base.clone(), version])));
            base.is_none()
        });
        ChangeSet { compacted_edits, ..changes }
    }
}

impl PartialEq for ChangeSet {
    fn eq(&self, other: &Self) -> bool {
        self.get_files() == other.get_files()
    }
}

impl Eq for ChangeSet {}

impl ChangeSet {
    fn get_files(&self) -> &BTreeMap<RelPath, FileChange> {
        if self.compacted_edits.is_empty() {
            return &self.files;
        }
        self.restored_files.get_or_init(|| {
            let restored_edits = self.compacted_edits.iter().map(|(path, versions)| {
                let [before, after] = versions.each_ref().map(|version| Content::Text(version.restore_text().into()));
                (path.clone(), FileChange { before, after, moved_from: None })
            });
            self.files.clone().into_iter().chain(restored_edits).collect()
        })
    }

    fn get_files_mut(&mut self) -> &mut BTreeMap<RelPath, FileChange> {
        if !self.compacted_edits.is_empty() {
            *self = Self { files: self.get_files().clone(), ..Self::default() };
        }
        &mut self.files
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.compacted_edits.is_empty()
    }

    /// In path order.
    pub fn iter(&self) -> impl Iterator<Item = (&RelPath, &FileChange)> {
        self.get_files().iter()
    }

    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.get_files().keys()
    }

    pub fn list_paths_below<'a>(&'a self, directory: &str) -> impl Iterator<Item = &'a RelPath> + use<'a> {
        RelPath::below(self.get_files(), directory).map(|(path, _)| path)
    }

    /// Unlike [`Self::get`], this restores no text.
    pub fn contains_path(&self, path: &RelPath) -> bool {
        self.files.contains_key(path) || self.compacted_edits.iter().any(|(edited_path, _)| edited_path == path)
    }

    pub fn get(&self, path: &str) -> Option<&FileChange> {
        self.get_files().get(path)
    }

    /// Notes a change that follows those already here. A path that ends as it began drops out.
    pub fn record(&mut self, path: RelPath, before: Content, after: Content) {
        let earlier = self.get_files_mut().remove(&path);
        let (before, moved_from) = earlier.map_or((before, None), |earlier| (earlier.before, earlier.moved_from));
        self.put(path, FileChange { before, moved_from: moved_from.filter(|_| after.exists()), after });
    }

    /// Notes that `content` goes from one path to another, where nothing is.
    pub(crate) fn record_move(&mut self, from: RelPath, to: RelPath, content: Content) {
        let origin = match self.get_files().get(&from) {
            Some(earlier) => earlier.moved_from.clone().or_else(|| earlier.before.exists().then(|| from.clone())),
            None => Some(from.clone()),
        };
        self.record(from, content.clone(), Content::Absent);
        let before = self.get_files_mut().remove(&to).map_or(Content::Absent, |earlier| earlier.before);
        let moved_from = origin.filter(|origin| *origin != to);
        self.put(to, FileChange { before, after: content, moved_from });
    }

    /// Adds changes that follow these.
    pub fn append(&mut self, mut later: Self) {
        let origin = |from: RelPath| match self.get_files().get(&from) {
            Some(earlier) if earlier.moved_from.is_some() || !earlier.before.exists() => earlier.moved_from.clone(),
            _ => Some(from),
        };
        let merge = |(path, change): (RelPath, FileChange)| {
            let earlier = self.get_files().get(&path);
            let kept = earlier.filter(|_| change.after.exists()).and_then(|earlier| earlier.moved_from.clone());
            let moved_from = change.moved_from.map_or(kept, origin).filter(|origin| *origin != path);
            let before = earlier.map_or(change.before, |earlier| earlier.before.clone());
            (path, FileChange { before, after: change.after, moved_from })
        };
        for (path, change) in std::mem::take(later.get_files_mut()).into_iter().map(merge).collect::<Vec<_>>() {
            self.put(path, change);
        }
    }

    fn put(&mut self, path: RelPath, change: FileChange) {
        if change.before != change.after || change.moved_from.is_some() {
            self.get_files_mut().insert(path, change);
        } else {
            self.get_files_mut().remove(&path);
        }
    }

    /// What to give `Snapshot::fork` to see the workspace after these changes.
    pub fn texts_after(&self) -> impl Iterator<Item = (RelPath, Option<Arc<str>>)> {
        self.iter().map(|(path, change)| (path.clone(), for_index(&change.after)))
    }

    /// As a person reads them: a move is one entry, with the path and content that it started from.
    pub fn by_file(&self) -> impl Iterator<Item = (&RelPath, &Content, &RelPath, &Content)> {
        let origins: std::collections::BTreeSet<_> =
            self.iter().filter_map(|(_, change)| change.moved_from.as_ref()).collect();
        let shown = self.iter().filter(move |(path, change)| change.after.exists() || !origins.contains(path));
        shown.map(|(path, change)| {
            match change.moved_from.as_ref().and_then(|from| self.get_files().get_key_value(from)) {
                Some((from, origin)) => (from, &origin.before, path, &change.after),
                None => (path, &change.before, path, &change.after),
            }
        })
    }

    /// A unified diff with git's headers.
    pub fn diff(&self) -> String {
        let mut diff = String::new();
        for (from, before, to, after) in self.by_file() {
            diff += &format!("diff --git a/{from} b/{to}\n");
            if from != to {
                diff += &format!("rename from {from}\nrename to {to}\n");
            }
            let name = |side, path, content: &Content| match content {
                Content::Absent => "/dev/null".to_owned(),
                _ => format!("{side}/{path}"),
            };
            let (old, new) = (name("a", from, before), name("b", to, after));
            if before == after {
                continue;
            } else if [before, after].contains(&&Content::Opaque) {
                diff += &format!("Binary files {old} and {new} differ\n");
            } else {
                let [before, after] = [before, after].map(|content| content.text().map_or("", |text| &**text));
                let lines = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(before, after);
                diff += &format!("--- {old}\n+++ {new}\n{}", lines.unified_diff());
            }
        }
        diff
    }
}

/// The index lists a file that starts with a NUL without reading it, which is all an opaque one needs.
pub(crate) fn for_index(content: &Content) -> Option<Arc<str>> {
    match content {
        Content::Opaque => Some("\0".into()),
        other => other.text().cloned(),
    }
}
