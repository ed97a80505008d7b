//! The list of the workspace's files, kept current by scanning only the paths that may have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::watch;

use crate::git::Repository;
use crate::inodes::InodeWatcher;
use crate::mounts::{Mount, list_mounts};
use crate::rules::{CACHE_TAG, GIT_IGNORE_FILE, Rules};
use crate::stamp::{get_file_id, get_link_count};
use crate::watcher::{Events, Watcher};
use crate::{Directories, Error, MAX_FILES, RelPath, Stamp, Visibility};

/// How many files each query considers for a metadata check, which those without an inode watch then get.
const SWEEP_FILE_COUNT: usize = 128;

/// How changes on disk are noticed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "mode", rename_all = "snake_case")]
pub enum WatchState {
    Watching {
        directories: usize,
    },
    /// Answers are as fresh, but each query first looks at every file's metadata.
    Rescanning {
        reason: String,
    },
}

/// A file or a symlink on disk that is not ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub size: u64,
    pub is_symlink: bool,
    /// `false` for [`Visibility::Unindexed`].
    pub is_indexed: bool,
    /// Two equal stamps mean equal content; `None` guarantees nothing.
    pub stamp: Option<Stamp>,
}

pub(crate) struct Tree {
    root: PathBuf,
    /// cairn's own directories, in case the workspace contains them.
    own_directories: [PathBuf; 2],
    cache_directory: PathBuf,
    activity: watch::Sender<u64>,
    /// `None` until the first scan, and after one that failed.
    watcher: Option<Result<Watcher, String>>,
    /// `None` without a `watcher`, or if the system has no inotify instance left.
    inode_watcher: Option<InodeWatcher>,
    /// What the watches were placed on. No event reports that an ancestor was replaced or a file system mounted.
    root_id: Option<(u64, u64)>,
    mounts: Vec<Mount>,
    /// Files that have a second path, as a hard link or a bind mount. Every query checks their metadata.
    aliased_files: BTreeSet<RelPath>,
    sweep_cursor: RelPath,
    directories: BTreeMap<RelPath, Arc<Rules>>,
    pub repositories: BTreeMap<RelPath, Arc<Repository>>,
    pub files: BTreeMap<RelPath, Entry>,
    pub unindexed_files: BTreeSet<RelPath>,
}

/// The state of one scan.
#[derive(Default)]
struct Scan {
    /// Each with the rules of its parent.
    pending_directories: Vec<(RelPath, Arc<Rules>)>,
    files: Vec<(RelPath, Entry)>,
}

impl Tree {
    pub fn new(root: &Path, directories: &Directories, activity: watch::Sender<u64>) -> Self {
        Self {
            root: root.to_owned(),
            own_directories: [&directories.home, &directories.cache]
                .map(|directory| directory.canonicalize().unwrap_or_else(|_| directory.clone())),
            cache_directory: directories.cache_of(root),
            activity,
            watcher: None,
            inode_watcher: None,
            root_id: None,
            mounts: Vec::new(),
            aliased_files: BTreeSet::new(),
            sweep_cursor: RelPath::root(),
            directories: BTreeMap::new(),
            repositories: BTreeMap::new(),
            files: BTreeMap::new(),
            unindexed_files: BTreeSet::new(),
        }
    }

    pub fn get_watch_state(&self) -> WatchState {
        match &self.watcher {
            Some(Err(reason)) => WatchState::Rescanning { reason: reason.clone() },
            _ => WatchState::Watching { directories: self.directories.len() },
        }
    }

    /// Catches up with every write made before the call, and adds the paths that may have changed to `changed`.
    pub fn sync(&mut self, changed: &mut BTreeSet<RelPath>) -> Result<(), Error> {
        self.discard_outdated_watcher();
        let reclassified: Vec<RelPath> =
            self.repositories.values().flat_map(|repository| repository.refresh()).collect();
        let events = match &mut self.watcher {
            Some(Ok(watcher)) if self.directories.contains_key("") => watcher.drain_events(),
            _ => None,
        };
        let mut open_files = BTreeSet::new();
        let mut modified = match events {
            Some(events) => self.collect_modified_paths(events, &mut open_files),
            None => self.restart_watcher(),
        };
        changed.extend(modified.iter().filter(|path| self.files.contains_key(*path)).cloned());
        modified.extend(reclassified.into_iter().map(|path| self.find_scannable_ancestor(path)));
        // An ignore file that is merely open does not justify a scan of its directory.
        let open_paths = open_files.iter().filter(|path| self.files.contains_key(*path)).cloned();
        let scan_roots = find_outermost_paths(modified.iter().map(widen_to_affected_path).chain(open_paths).collect());

        // Old watches go first: a renamed directory keeps its inode, and so would share its watch with its old name.
        let mut old_entries = BTreeMap::new();
        scan_roots.iter().for_each(|path| self.remove_subtree(path, &mut old_entries));
        let mut scan = Scan::default();
        let result = scan_roots.iter().try_for_each(|path| self.scan_subtree(path, &mut scan));
        for (path, mut entry) in scan.files {
            let old_entry = old_entries.remove(&path);
            // Only the first write to a mapped page updates the timestamp, so only a new stamp identifies the content.
            let may_repeat_stamp = old_entry.is_some_and(|old| old.stamp.is_none() || old.stamp == entry.stamp);
            if open_files.contains(&path) && may_repeat_stamp {
                entry.stamp = None;
            }
            if old_entry != Some(entry) || entry.stamp.is_none() {
                changed.insert(path.clone());
            }
            match &mut self.inode_watcher {
                Some(watcher) if entry.is_symlink => watcher.unwatch_file(&path),
                Some(watcher) => watcher.watch_file(&path),
                None => {}
            }
            self.files.insert(path, entry);
        }
        if let Some(watcher) = &mut self.inode_watcher {
            old_entries.keys().for_each(|path| watcher.unwatch_file(path));
            watcher.retain_writable(|path| self.files.contains_key(path));
        }
        changed.extend(old_entries.into_keys());
        self.repositories.retain(|directory, _| self.directories.contains_key(directory));
        if result.is_err() {
            self.watcher = None;
        }
        result
    }

    /// Returns `true` if `path`, which need not exist, is left out of the index.
    pub fn ignores(&self, path: &RelPath) -> bool {
        let mut lineage: Vec<RelPath> = std::iter::successors(Some(path.clone()), RelPath::parent).collect();
        lineage.pop();
        let Some(mut rules) = self.directories.get("").cloned() else { return true };
        for ancestor in lineage.iter().skip(1).rev() {
            if self.classify_entry(&rules, ancestor, true) == Visibility::Ignored {
                return true;
            }
            let scanned_rules = self.directories.get(ancestor).cloned();
            rules = scanned_rules.unwrap_or_else(|| rules.enter_directory(ancestor, None, false, |_| None));
        }
        !path.is_empty() && self.classify_entry(&rules, path, self.root.join(path).is_dir()) != Visibility::Indexed
    }

    fn discard_outdated_watcher(&mut self) {
        let root_id = fs::metadata(&self.root).ok().as_ref().and_then(get_file_id);
        let mounts = list_mounts(&self.root);
        if root_id != self.root_id || mounts != self.mounts {
            self.root_id = root_id;
            self.mounts = mounts;
            self.watcher = None;
        }
    }

    /// Returns the paths to scan, which is the root.
    fn restart_watcher(&mut self) -> BTreeSet<RelPath> {
        if !matches!(self.watcher, Some(Err(_))) {
            // The old watches are released first, since they count against the same limit.
            self.watcher = None;
            self.inode_watcher = None;
            let watcher = Watcher::new(&self.cache_directory, self.activity.clone());
            self.inode_watcher = watcher.as_ref().ok().and_then(|_| InodeWatcher::new(&self.root).ok());
            self.watcher = Some(watcher);
        }
        self.directories.clear();
        BTreeSet::from([RelPath::root()])
    }

    /// Returns the paths that were written. Adds to `open_files` those whose stamp may hide a write.
    fn collect_modified_paths(&mut self, events: Events, open_files: &mut BTreeSet<RelPath>) -> BTreeSet<RelPath> {
        let to_relative = |path: &Path| RelPath::from_absolute(&self.root, path);
        let mut modified: BTreeSet<RelPath> = events.paths.iter().filter_map(|path| to_relative(path)).collect();
        for (path, is_open) in events.is_open_by_path {
            let Some(path) = to_relative(&path) else { continue };
            if let Some(watcher) = &mut self.inode_watcher {
                watcher.set_writable(path.clone(), is_open);
            }
            open_files.insert(path);
        }
        let is_complete =
            self.inode_watcher.as_mut().is_none_or(|watcher| watcher.poll_events(&mut modified, open_files));

        // A file without an inode watch can gain a hard link unnoticed, so queries take turns to check those files.
        let following_files = self.files.range::<RelPath, _>((Excluded(&self.sweep_cursor), Unbounded));
        let swept_files: Vec<&RelPath> = following_files.take(SWEEP_FILE_COUNT).map(|(path, _)| path).collect();
        self.sweep_cursor = swept_files.get(SWEEP_FILE_COUNT - 1).copied().cloned().unwrap_or_default();
        let is_watched = |path: &&RelPath| self.inode_watcher.as_ref().is_some_and(|watcher| watcher.is_watched(path));
        let mut candidates: Vec<&RelPath> = swept_files.into_iter().filter(|path| !is_watched(path)).collect();
        candidates.extend(&self.aliased_files);
        if !is_complete {
            candidates.extend(self.files.keys().filter(is_watched));
        }
        let has_changed = |path: &&RelPath| {
            let stamp = fs::symlink_metadata(self.root.join(path)).ok().as_ref().and_then(Stamp::of);
            stamp.is_none() || stamp != self.files.get(*path).and_then(|entry| entry.stamp)
        };
        modified.extend(candidates.into_iter().filter(has_changed).cloned());
        modified
    }

    /// Returns `path`, or its outermost ancestor that has not been entered.
    fn find_scannable_ancestor(&self, mut path: RelPath) -> RelPath {
        while let Some(parent) = path.parent().filter(|parent| !self.directories.contains_key(parent)) {
            path = parent;
        }
        path
    }

    fn remove_subtree(&mut self, subtree: &RelPath, old_entries: &mut BTreeMap<RelPath, Entry>) {
        let directories: Vec<RelPath> =
            RelPath::below(&self.directories, subtree).map(|(path, _)| path.clone()).collect();
        for directory in directories.iter().chain([subtree]) {
            if let (Some(_), Some(Ok(watcher))) = (self.directories.remove(directory), &mut self.watcher) {
                watcher.unwatch_directory(&to_absolute(&self.root, directory));
            }
        }
        let files: Vec<RelPath> = RelPath::below(&self.files, subtree).map(|(path, _)| path.clone()).collect();
        for path in files.iter().chain([subtree]) {
            old_entries.extend(self.files.remove_entry(path));
            self.aliased_files.remove(path);
            self.unindexed_files.remove(path);
        }
    }

    fn scan_subtree(&mut self, subtree: &RelPath, scan: &mut Scan) -> Result<(), Error> {
        match subtree.parent() {
            None if !self.root.is_dir() => return Err(Error::NoSuchDirectory(self.root.clone())),
            None => scan.pending_directories.push((RelPath::root(), Arc::default())),
            Some(parent) => {
                let rules = self.directories.get(&parent).cloned();
                if let (Some(rules), Ok(metadata)) = (rules, fs::symlink_metadata(self.root.join(subtree))) {
                    self.add_entry(subtree.clone(), || Some(metadata.clone()), metadata.is_dir(), &rules, scan);
                }
            }
        }
        while let Some((directory, parent_rules)) = scan.pending_directories.pop() {
            self.scan_directory(directory, &parent_rules, scan);
            if self.files.len() + self.directories.len() + scan.files.len() > MAX_FILES + self.unindexed_files.len() {
                return Err(Error::TooManyFiles(self.root.clone()));
            }
        }
        Ok(())
    }

    fn scan_directory(&mut self, directory: RelPath, parent_rules: &Arc<Rules>, scan: &mut Scan) {
        let absolute = to_absolute(&self.root, &directory);
        // Watch, then list: an entry that appears in between is seen twice rather than never.
        self.watch_directory(&directory, &absolute);
        let listing = fs::read_dir(&absolute).into_iter().flatten().flatten().take(MAX_FILES + 1);
        let entries: Vec<_> =
            listing.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry))).collect();
        let find_entry = |expected_name: &str| entries.iter().find(|(name, _)| name == expected_name);
        let repository = if directory.is_empty() || find_entry(".git").is_some() {
            let open_repository = || Arc::new(Repository::open(directory.clone(), absolute.clone()));
            Some(&*self.repositories.entry(directory.clone()).or_insert_with(open_repository))
        } else {
            self.repositories.remove(&directory);
            None
        };
        let read_file = |name: &str| {
            let path = find_entry(name)?.1.path();
            // git does not follow a symlinked `.gitignore`.
            (path.is_file() && !(name == GIT_IGNORE_FILE && path.is_symlink())).then(|| fs::read(path).ok())?
        };
        let rules = parent_rules.enter_directory(&directory, repository, find_entry(CACHE_TAG).is_some(), read_file);
        for (name, entry) in entries {
            if let (Ok(path), Ok(file_type)) = (directory.join(&name), entry.file_type()) {
                self.add_entry(path, || entry.metadata().ok(), file_type.is_dir(), &rules, scan);
            }
        }
        self.directories.insert(directory, rules);
    }

    fn watch_directory(&mut self, directory: &RelPath, absolute: &Path) {
        let Some(Ok(watcher)) = &mut self.watcher else { return };
        let result = match self.mounts.iter().find(|mount| mount.path == *directory && mount.is_remote()) {
            Some(Mount { file_system_type, .. }) => Err(format!(
                "{} is on a {file_system_type} file system, which does not report every write",
                absolute.display()
            )),
            None => watcher.watch_directory(absolute),
        };
        if let Err(reason) = result {
            self.watcher = Some(Err(reason));
            self.inode_watcher = None;
        }
    }

    fn add_entry(
        &mut self,
        path: RelPath,
        read_metadata: impl Fn() -> Option<Metadata>,
        is_directory: bool,
        rules: &Arc<Rules>,
        scan: &mut Scan,
    ) {
        let visibility = self.classify_entry(rules, &path, is_directory);
        if visibility == Visibility::Ignored {
            return;
        }
        if is_directory {
            scan.pending_directories.push((path, rules.clone()));
        } else if let Some(metadata) = read_metadata().filter(|metadata| metadata.is_file() || metadata.is_symlink()) {
            let is_indexed = visibility == Visibility::Indexed;
            if !is_indexed {
                self.unindexed_files.insert(path.clone());
            }
            if get_link_count(&metadata) > 1 || self.mounts.iter().any(|mount| mount.path == path) {
                self.aliased_files.insert(path.clone());
            }
            let stamp = Stamp::of(&metadata);
            scan.files
                .push((path, Entry { size: metadata.len(), is_symlink: metadata.is_symlink(), is_indexed, stamp }));
        }
    }

    fn classify_entry(&self, rules: &Rules, path: &RelPath, is_directory: bool) -> Visibility {
        if is_directory && self.own_directories.contains(&self.root.join(path)) {
            return Visibility::Ignored;
        }
        rules.classify_entry(path, is_directory)
    }
}

/// A changed ignore file affects its whole directory.
fn widen_to_affected_path(path: &RelPath) -> RelPath {
    path.parent().filter(|_| Rules::is_input(path.file_name())).unwrap_or_else(|| path.clone())
}

/// Returns the fewest of `paths` whose subtrees cover all of them.
fn find_outermost_paths(paths: BTreeSet<RelPath>) -> Vec<RelPath> {
    let is_covered = |path: &RelPath| {
        std::iter::successors(path.parent(), RelPath::parent).any(|ancestor| paths.contains(&ancestor))
    };
    paths.iter().filter(|path| !is_covered(path)).cloned().collect()
}

/// Unlike `join`, leaves no trailing slash on the root.
fn to_absolute(root: &Path, path: &RelPath) -> PathBuf {
    if path.is_empty() { root.to_owned() } else { root.join(path) }
}
