//! The workspace at a snapshot and now.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use cairn_workspace::{RelPath, Stamp};

use super::pin::TraceRecord;
use super::state::{FileState, FileStates};

/// For each path that was updated after a snapshot, its state in that snapshot.
pub(super) type EarlierStates = BTreeMap<RelPath, Option<FileState>>;

/// Both sides list only files that were not ignored at the time.
pub struct Comparison<'a> {
    pub taken: SystemTime,
    pub trace: Vec<TraceRecord>,
    pub(super) root: &'a Path,
    pub(super) earlier: &'a EarlierStates,
    pub(super) current: &'a FileStates,
    /// Memoizes [`Self::had_directory`].
    pub(super) directories: RefCell<HashMap<RelPath, bool>>,
}

impl Comparison<'_> {
    pub fn get_before(&self, path: &RelPath) -> Option<FileState> {
        self.earlier.get(path).copied().unwrap_or_else(|| self.get_after(path))
    }

    pub fn get_after(&self, path: &RelPath) -> Option<FileState> {
        self.current.get(path).copied()
    }

    /// Returns the paths whose state differs, without those that a change to the ignore rules only hid or revealed.
    pub fn list_changed_paths(&self) -> Vec<RelPath> {
        let changed = self.earlier.iter().filter(|(path, before)| {
            !FileState::is_same(before.as_ref(), self.current.get(*path)) && !self.is_hidden(path)
        });
        let mut paths: Vec<RelPath> = changed.map(|(path, _)| path.clone()).collect();
        if paths.iter().any(|path| path.file_name().ends_with("ignore")) {
            paths.retain(|path| !self.is_revealed(path));
        } else if paths.iter().any(|path| self.is_revealed(path)) {
            // `git add --force` reveals a file too. A moved directory also brings old files to new paths.
            let earlier_stamps: HashSet<_> = self.earlier.values().filter_map(|state| state.as_ref()?.stamp).collect();
            let is_unmoved = |path: &RelPath| {
                self.get_after(path).and_then(|state| state.stamp).is_some_and(|stamp| !earlier_stamps.contains(&stamp))
                    && list_parents(path)
                        .all(|directory| self.had_directory(&directory) || self.is_unchanged(&directory))
            };
            paths.retain(|path| !(self.is_revealed(path) && is_unmoved(path)));
        }
        paths
    }

    /// Returns `true` if `path` is on disk but ignored now.
    pub fn is_hidden(&self, path: &RelPath) -> bool {
        let get_type = |path: &RelPath| self.root.join(path).symlink_metadata().map(|metadata| metadata.file_type());
        !self.current.contains_key(path)
            && get_type(path).is_ok_and(|file_type| file_type.is_file() || file_type.is_symlink())
            && list_parents(path).all(|directory| get_type(&directory).is_ok_and(|file_type| file_type.is_dir()))
    }

    /// Returns how many of the directories around `path` contained no file at the snapshot.
    pub fn count_new_directories(&self, path: &RelPath) -> usize {
        list_parents(path).take_while(|directory| !self.had_directory(directory)).count()
    }

    fn is_revealed(&self, path: &RelPath) -> bool {
        let stamp = self.get_after(path).and_then(|state| state.stamp);
        self.get_before(path).is_none() && stamp.is_some_and(|stamp| stamp.is_older_than(self.taken))
    }

    fn is_unchanged(&self, directory: &RelPath) -> bool {
        let stamp = self.root.join(directory).symlink_metadata().ok().as_ref().and_then(Stamp::of);
        stamp.is_some_and(|stamp| stamp.is_older_than(self.taken))
    }

    fn had_directory(&self, directory: &RelPath) -> bool {
        *self.directories.borrow_mut().entry(directory.clone()).or_insert_with(|| {
            RelPath::below(self.current, directory).any(|(path, _)| !self.earlier.contains_key(path))
                || RelPath::below(self.earlier, directory).any(|(_, state)| state.is_some())
        })
    }
}

/// Innermost first, without the root.
fn list_parents(path: &RelPath) -> impl Iterator<Item = RelPath> {
    std::iter::successors(path.parent(), RelPath::parent).filter(|directory| !directory.is_empty())
}
