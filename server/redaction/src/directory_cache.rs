//! Lists a workspace's files, including the ignored ones that the index and the watcher leave out.
//!
//! A directory is read again only when its [`Stamp`] changes, so an update costs one `stat` for each directory.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use cairn_index::Snapshot;
use cairn_workspace::{CACHE_TAG, DEPENDENCY_DIRECTORY, RelPath, Stamp};
use rustc_hash::FxHashMap;

/// How many directories of one ignored tree [`ScanDepth::Bounded`] visits.
const MAX_BOUNDED_DIRECTORIES: usize = 256;
/// Files that mark their directory as a tool's cache or a Python environment.
const PACKAGE_MARKERS: [&str; 2] = [CACHE_TAG, "pyvenv.cfg"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ScanDepth {
    /// Skips package directories and the remainder of large ignored trees, and keeps their previous listings.
    Bounded,
    Complete,
}

#[derive(Default)]
pub(crate) struct Listing {
    stamp: Option<Stamp>,
    /// Whether the directory contains installed packages or a tool's cache, or is inside one that does.
    pub is_package: bool,
    subdirectories: Vec<RelPath>,
    pub secret_files: Vec<RelPath>,
    /// Empty in a package directory.
    pub other_files: Vec<RelPath>,
}

#[derive(Default)]
pub(crate) struct DirectoryCache(FxHashMap<RelPath, Listing>);

impl DirectoryCache {
    pub fn get_listings(&self) -> impl Iterator<Item = &Listing> {
        self.0.values()
    }

    pub fn update_listings(&mut self, root: &Path, snapshot: &Snapshot, depth: ScanDepth) {
        let mut indexed_directories = vec![RelPath::root()];
        while let Some(directory) = indexed_directories.pop() {
            for subdirectory in self.update_listing(root, &directory, false).subdirectories.clone() {
                if snapshot.files_below(&subdirectory).next().is_some() {
                    indexed_directories.push(subdirectory);
                } else {
                    self.update_ignored_tree(root, subdirectory, depth);
                }
            }
        }
    }

    fn update_ignored_tree(&mut self, root: &Path, tree: RelPath, depth: ScanDepth) {
        let max_directories = if depth == ScanDepth::Bounded { MAX_BOUNDED_DIRECTORIES } else { usize::MAX };
        let mut queue = VecDeque::from([(tree, false)]);
        for _ in 0..max_directories {
            let Some((directory, is_in_package)) = queue.pop_front() else { return };
            let listing = self.update_listing(root, &directory, is_in_package);
            if depth == ScanDepth::Complete || !listing.is_package {
                let subdirectories = listing.subdirectories.iter().take(max_directories);
                queue.extend(subdirectories.map(|subdirectory| (subdirectory.clone(), listing.is_package)));
            }
        }
    }

    fn update_listing(&mut self, root: &Path, directory: &RelPath, is_in_package: bool) -> &Listing {
        let absolute_path = root.join(directory);
        // The stamp is taken first, so that a change during the read invalidates the listing.
        let stamp = fs::metadata(&absolute_path).ok().and_then(|metadata| Stamp::of(&metadata));
        if stamp.is_none() || self.0.get(directory).is_none_or(|listing| listing.stamp != stamp) {
            let listing = Listing { stamp, ..read_listing(&absolute_path, directory, is_in_package) };
            let old_subdirectories = self.0.remove(directory).unwrap_or_default().subdirectories;
            for removed in old_subdirectories.iter().filter(|path| listing.subdirectories.binary_search(path).is_err())
            {
                self.remove_tree(removed);
            }
            self.0.insert(directory.clone(), listing);
        }
        &self.0[directory]
    }

    fn remove_tree(&mut self, directory: &RelPath) {
        self.0.remove(directory).unwrap_or_default().subdirectories.iter().for_each(|path| self.remove_tree(path));
    }
}

fn read_listing(absolute_path: &Path, directory: &RelPath, is_in_package: bool) -> Listing {
    let mut listing = Listing::default();
    let mut files = Vec::new();
    for entry in fs::read_dir(absolute_path).into_iter().flatten().flatten() {
        let Some(path) = entry.file_name().to_str().and_then(|name| directory.join(name).ok()) else { continue };
        if !entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            files.push(path);
        } else if path.file_name() != ".git" {
            listing.subdirectories.push(path);
        }
    }
    listing.subdirectories.sort();
    listing.is_package = is_in_package
        || directory.file_name() == DEPENDENCY_DIRECTORY
        || !directory.is_empty() && files.iter().any(|path| PACKAGE_MARKERS.contains(&path.file_name()));
    if listing.is_package {
        // Only the file name counts: a Python environment is often in a directory named `.env`.
        files.retain(|path| RelPath::new(path.file_name()).is_ok_and(|name| name.is_secret()));
    }
    (listing.secret_files, listing.other_files) = files.into_iter().partition(RelPath::is_secret);
    listing
}

/// Reads a regular file of at most `max_bytes`, as UTF-8 or as its byte-order mark specifies.
pub(crate) fn read_text_file(file: &Path, max_bytes: u64) -> Option<String> {
    fs::metadata(file).ok().filter(|metadata| metadata.is_file() && metadata.len() <= max_bytes)?;
    Some(encoding_rs::UTF_8.decode(&fs::read(file).ok()?).0.into_owned())
}
