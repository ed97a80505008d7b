//! Derives from a list of file edits what must happen to inodes and directories. It only reads the disk.
//!
//! Edits name files only, so a directory's move is inferred from the moves of its files. Given the tree
//!
//! ```text
//! private/          mode 700
//! private/key.txt
//! private/empty/
//! ```
//!
//! and the move `private/key.txt -> hidden/key.txt`, the common suffix `key.txt` pairs `private` with the new directory
//! `hidden`, which therefore gets mode 700. No file remains in `private`, so it is removed, and `empty` moves too.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use cairn_workspace::platform::{self, FileId};
use cairn_workspace::{Attributes, RelPath};

use crate::files::list_ancestors;
use crate::staging::{FileSource, is_up_to_date, requires_write_in_place};
use crate::{Content, Disk, DiskMetadata, Edit, Error, Files, Result};

#[derive(Default)]
pub(crate) struct WritePlan {
    pub metadata: DiskMetadata,
    /// Has an entry for each file that is written.
    pub file_sources: HashMap<RelPath, FileSource>,
    /// For a created directory, the directory that is moved there.
    pub directory_sources: HashMap<RelPath, RelPath>,
    /// The attributes for created directories. One that has none gets the defaults.
    pub directory_attributes: HashMap<RelPath, Attributes>,
    /// The attributes to set after the files are written: those of replaced directories, and of read-only created ones.
    pub deferred_attributes: BTreeMap<RelPath, Attributes>,
    /// The inodes that are written in place and have other hard links.
    shared_inodes: HashSet<FileId>,
}

impl WritePlan {
    /// `saved` has the attributes of the files and directories that `edits` bring back, if they undo a change.
    pub fn new(disk: &Disk, edits: &[Edit], saved: &DiskMetadata) -> Result<Self> {
        let mut plan = Self::default();
        plan.plan_files(disk, edits, saved)?;
        plan.restore_hard_links(disk, edits);
        plan.plan_created_directories(disk, edits);
        plan.plan_removed_directories(disk, edits);
        for directory in &plan.metadata.created_directories {
            let read_source = || Attributes::read(&disk.absolute(plan.directory_sources.get(directory)?)).ok();
            if let Some(attributes) = saved.removed_directories.get(directory).cloned().or_else(read_source) {
                if attributes.is_read_only() {
                    plan.deferred_attributes.insert(directory.clone(), attributes);
                } else {
                    plan.directory_attributes.insert(directory.clone(), attributes);
                }
            }
        }
        let written_files = edits.iter().filter(|edit| edit.after.is_some());
        let written_directories: HashSet<RelPath> = written_files.flat_map(|edit| list_ancestors(&edit.path)).collect();
        for (directory, replacement) in &saved.replaced_directories {
            // Attributes that have changed again since the command are the user's.
            if written_directories.contains(directory)
                && Attributes::read(&disk.absolute(directory)).is_ok_and(|current| current == *replacement)
                && let Some(original) = saved.removed_directories.get(directory)
            {
                plan.deferred_attributes.insert(directory.clone(), original.clone());
            }
        }
        Ok(plan)
    }

    fn plan_files(&mut self, disk: &Disk, edits: &[Edit], saved: &DiskMetadata) -> Result<()> {
        let read_attributes = |path: &RelPath| Attributes::read(&disk.absolute(path)).ok();
        let move_sources: HashSet<&RelPath> = edits.iter().filter_map(|edit| edit.moved_from.as_ref()).collect();
        // The files whose inodes leave their paths. Each inode can go to one destination.
        let mut detached_files = HashSet::new();
        for edit in edits.iter().filter(|edit| edit.after.is_none() || move_sources.contains(&edit.path)) {
            detached_files.insert(&edit.path);
            self.metadata
                .removed_files
                .extend(read_attributes(&edit.path).map(|attributes| (edit.path.clone(), attributes)));
        }
        let mut inode_writers: HashMap<FileId, &Edit> = HashMap::new();
        for edit in edits {
            let Some(content) = &edit.after else { continue };
            let (attributes, inode_source) = match &edit.moved_from {
                Some(source) => (read_attributes(source), detached_files.remove(source).then_some(source)),
                None => {
                    let existing = (edit.before.is_some() && !move_sources.contains(&edit.path)).then_some(&edit.path);
                    (saved.removed_files.get(&edit.path).cloned().or_else(|| read_attributes(existing?)), existing)
                }
            };
            let mut inode_path = None;
            if let Some(source) = inode_source {
                let absolute = disk.absolute(source);
                if edit.moved_from.is_some()
                    && disk.read(source)?.is_some_and(|current| is_up_to_date(&current, content))
                {
                    inode_path = Some(absolute);
                } else if requires_write_in_place(&absolute, Some(content)) {
                    if let Some(inode) = read_attributes(source).and_then(|attributes| attributes.linked_inode) {
                        let other = *inode_writers.entry(inode).or_insert(edit);
                        if !Content::same(other.after.as_ref(), Some(content)) {
                            return Err(Error::HardLinkConflict(other.path.clone(), edit.path.clone()));
                        }
                    }
                    self.metadata.written_in_place.insert(edit.path.clone());
                    inode_path = Some(absolute);
                }
            }
            self.file_sources.insert(edit.path.clone(), FileSource { inode_path, attributes });
        }
        self.shared_inodes = inode_writers.into_keys().collect();
        Ok(())
    }

    /// Makes a hard-linked file that is brought back a link again, if its inode still has the content.
    fn restore_hard_links(&mut self, disk: &Disk, edits: &[Edit]) {
        let get_inode = |edit: &Edit| self.file_sources.get(&edit.path)?.attributes.as_ref()?.linked_inode;
        let created_files = edits.iter().filter(|edit| edit.before.is_none() && edit.moved_from.is_none());
        let unlinked_files: Vec<_> = created_files.filter_map(|edit| Some((edit, get_inode(edit)?))).collect();
        let inodes = unlinked_files.iter().map(|(_, inode)| *inode).filter(|inode| !self.shared_inodes.contains(inode));
        let links: HashMap<FileId, PathBuf> = find_hard_links(disk, &inodes.collect()).into_iter().collect();
        for (edit, inode) in unlinked_files {
            if let (Some(link), Some(content), Some(source)) =
                (links.get(&inode), &edit.after, self.file_sources.get_mut(&edit.path))
                && Content::read(link)
                    .is_ok_and(|current| current.is_some_and(|current| is_up_to_date(&current, content)))
            {
                source.inode_path = Some(link.clone());
            }
        }
    }

    fn plan_created_directories(&mut self, disk: &Disk, edits: &[Edit]) {
        let created_files = edits.iter().filter(|edit| edit.before.is_none() && edit.after.is_some());
        let missing_directories = created_files.flat_map(|edit| disk.list_missing_directories(&edit.path));
        self.metadata.created_directories = missing_directories.collect();
        for edit in edits {
            let Some(source) = edit.moved_from.as_ref().filter(|source| source.file_name() == edit.path.file_name())
            else {
                continue;
            };
            for (source, destination) in list_ancestors(source).zip(list_ancestors(&edit.path)) {
                let has_same_name = source.file_name() == destination.file_name();
                if self.metadata.created_directories.contains(&destination) {
                    self.directory_sources.entry(destination).or_insert(source);
                }
                if !has_same_name {
                    break;
                }
            }
        }
    }

    fn plan_removed_directories(&mut self, disk: &Disk, edits: &[Edit]) {
        let (removals, writes): (Vec<&Edit>, Vec<&Edit>) = edits.iter().partition(|edit| edit.after.is_none());
        let removed_files: HashSet<&RelPath> = removals.iter().map(|edit| &edit.path).collect();
        // A directory that receives a file keeps its inode, for the sake of processes that have it open.
        let written_directories: HashSet<RelPath> = writes.iter().flat_map(|edit| list_ancestors(&edit.path)).collect();
        let candidates: BTreeSet<RelPath> =
            removals.iter().flat_map(|edit| list_ancestors(&edit.path).take(edit.prune)).collect();
        let destinations: BTreeMap<RelPath, RelPath> = self
            .metadata
            .created_directories
            .iter()
            .filter_map(|directory| Some((self.directory_sources.get(directory)?.clone(), directory.clone())))
            .collect();
        for directory in candidates.iter().rev().filter(|directory| !written_directories.contains(*directory)) {
            let is_removed =
                |path: &RelPath| removed_files.contains(path) || self.metadata.removed_directories.contains_key(path);
            let Some(empty_directories) = list_empty_subdirectories(disk, directory, &is_removed) else { continue };
            let destination = destinations.get(directory);
            if destination.is_none() && !empty_directories.is_empty() {
                continue;
            }
            for empty_directory in &empty_directories {
                if let Some(Ok(moved)) =
                    destination.map(|destination| destination.join(&empty_directory[directory.len() + 1..]))
                {
                    self.metadata.created_directories.insert(moved.clone());
                    self.directory_sources.entry(moved).or_insert(empty_directory.clone());
                }
            }
            for removed in empty_directories.into_iter().chain([directory.clone()]) {
                if let Ok(attributes) = Attributes::read(&disk.absolute(&removed)) {
                    self.metadata.removed_directories.insert(removed, attributes);
                }
            }
        }
    }
}

/// Lists the subdirectories, at any depth, that remain in `directory`. Returns `None` if a file remains too.
fn list_empty_subdirectories(
    disk: &Disk,
    directory: &RelPath,
    is_removed: &dyn Fn(&RelPath) -> bool,
) -> Option<Vec<RelPath>> {
    let mut subdirectories = Vec::new();
    for entry in fs::read_dir(disk.absolute(directory)).ok()? {
        let entry = entry.ok()?;
        let path = directory.join(entry.file_name().to_str()?).ok()?;
        if is_removed(&path) {
            continue;
        }
        if !entry.file_type().ok()?.is_dir() {
            return None;
        }
        subdirectories.extend(list_empty_subdirectories(disk, &path, is_removed)?);
        subdirectories.push(path);
    }
    Some(subdirectories)
}

/// Finds the files that have one of `inodes`, among those that are not ignored.
fn find_hard_links(disk: &Disk, inodes: &HashSet<FileId>) -> Vec<(FileId, PathBuf)> {
    if inodes.is_empty() {
        return Vec::new();
    }
    let walk = ignore::WalkBuilder::new(disk.root())
        .hidden(false)
        .ignore(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let files =
        walk.flatten().filter_map(|entry| Some((platform::get_file_id(&entry.metadata().ok()?)?, entry.into_path())));
    files.filter(|(inode, _)| inodes.contains(inode)).collect()
}
