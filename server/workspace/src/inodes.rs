//! Watches on the inodes of files, for the writes that a watch on their directory does not report.
//!
//! A write through a hard link is reported only to the link's own directory and to the inode. A write through a memory
//! map is not reported at all, so a file counts as changed for as long as a process holds it open or mapped.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::{fs, io};

use inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};

use crate::RelPath;

/// Reading each watched file once queues two events for it, and the kernel's queue holds 16,384.
const MAX_WATCHED_FILES: usize = 8_000;
/// All of a user's programs share `max_user_watches`; files take at most this fraction of it.
const WATCH_LIMIT_DIVISOR: usize = 16;
/// The kernel merges identical consecutive events, so open counts can drift. They are reset above this many files.
const MAX_OPEN_FILES: usize = 64;

pub(crate) struct InodeWatcher {
    root: PathBuf,
    inotify: Inotify,
    capacity: usize,
    descriptors: HashMap<RelPath, WatchDescriptor>,
    paths: HashMap<WatchDescriptor, RelPath>,
    open_counts: HashMap<RelPath, usize>,
    /// Files that were opened for writing before they were watched.
    writable_files: HashSet<RelPath>,
    /// Runs in the background, because its result is not needed before the second query.
    mapped_file_search: Option<JoinHandle<Vec<RelPath>>>,
}

impl InodeWatcher {
    pub fn new(root: &Path) -> io::Result<Self> {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").unwrap_or_default();
        let search_root = root.to_owned();
        Ok(Self {
            root: root.to_owned(),
            inotify: Inotify::init()?,
            capacity: (limit.trim().parse().unwrap_or(0) / WATCH_LIMIT_DIVISOR).min(MAX_WATCHED_FILES),
            descriptors: HashMap::new(),
            paths: HashMap::new(),
            open_counts: HashMap::new(),
            writable_files: HashSet::new(),
            mapped_file_search: Some(std::thread::Builder::new().spawn(move || find_mapped_files(&search_root))?),
        })
    }

    /// Watches the inode that is at `path` now, if there is capacity for it.
    pub fn watch_file(&mut self, path: &RelPath) {
        if self.descriptors.len() >= self.capacity && !self.descriptors.contains_key(path) {
            return;
        }
        let mask = WatchMask::MODIFY | WatchMask::ATTRIB | WatchMask::OPEN | WatchMask::CLOSE | WatchMask::DONT_FOLLOW;
        let descriptor = self.inotify.watches().add(self.root.join(path), mask).ok();
        if self.descriptors.get(path) == descriptor.as_ref() {
            return;
        }
        self.remove_watch(path);
        if let Some(descriptor) = descriptor {
            // An inode has one watch, which follows it to its new path.
            if let Some(old_path) = self.paths.insert(descriptor.clone(), path.clone()) {
                self.descriptors.remove(&old_path);
                self.open_counts.remove(&old_path);
            }
            self.descriptors.insert(path.clone(), descriptor);
        }
    }

    pub fn unwatch_file(&mut self, path: &RelPath) {
        self.remove_watch(path);
        self.writable_files.remove(path);
    }

    pub fn is_watched(&self, path: &RelPath) -> bool {
        self.descriptors.contains_key(path)
    }

    /// Records that a process holds `path` open for writing, or has closed it.
    pub fn set_writable(&mut self, path: RelPath, is_writable: bool) {
        if is_writable {
            self.writable_files.insert(path);
        } else {
            self.writable_files.remove(&path);
        }
    }

    /// Adds to `modified` the files with events since the last call, and to `open_files` those whose content may have
    /// changed with no change of timestamp. Returns `false` if events were lost.
    pub fn poll_events(&mut self, modified: &mut BTreeSet<RelPath>, open_files: &mut BTreeSet<RelPath>) -> bool {
        if let Some(search) = self.mapped_file_search.take() {
            self.writable_files.extend(search.join().expect("the search does not panic"));
        }
        let mut is_complete = true;
        let mut buffer = [0; 16 << 10];
        while let Ok(events) = self.inotify.read_events(&mut buffer) {
            for event in events {
                is_complete &= !event.mask.contains(EventMask::Q_OVERFLOW);
                let Some(path) = self.paths.get(&event.wd) else { continue };
                if event.mask.contains(EventMask::OPEN) {
                    *self.open_counts.entry(path.clone()).or_default() += 1;
                } else if !event.mask.contains(EventMask::CLOSE_NOWRITE) {
                    modified.insert(path.clone());
                }
                if event.mask.contains(EventMask::CLOSE_WRITE) {
                    open_files.insert(path.clone());
                }
                if event.mask.intersects(EventMask::CLOSE_WRITE | EventMask::CLOSE_NOWRITE) {
                    self.open_counts.entry(path.clone()).and_modify(|count| *count = count.saturating_sub(1));
                }
            }
        }
        self.open_counts.retain(|_, count| *count > 0);
        open_files.extend(self.open_counts.keys().chain(&self.writable_files).cloned());
        if !is_complete || self.open_counts.len() + self.writable_files.len() > MAX_OPEN_FILES {
            self.open_counts.clear();
            self.writable_files = find_mapped_files(&self.root).into_iter().collect();
            open_files.extend(self.writable_files.iter().cloned());
        }
        is_complete
    }

    /// Forgets the writable files that `is_listed` rejects, such as a database in an ignored directory.
    pub fn retain_writable(&mut self, is_listed: impl Fn(&RelPath) -> bool) {
        self.writable_files.retain(is_listed);
    }

    fn remove_watch(&mut self, path: &RelPath) {
        self.open_counts.remove(path);
        if let Some(descriptor) = self.descriptors.remove(path) {
            self.paths.remove(&descriptor);
            // The kernel has already removed the watch of a deleted file.
            let _ = self.inotify.watches().remove(descriptor);
        }
    }
}

/// Lists the files below `root` that a process of this user has mapped as shared and writable.
fn find_mapped_files(root: &Path) -> Vec<RelPath> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let tables = processes.filter_map(|process| fs::read(process.path().join("maps")).ok());
    let mut files = Vec::new();
    for table in tables {
        let table = String::from_utf8_lossy(&table);
        let paths = table.lines().filter_map(|line| {
            let (_, fields) = line.split_once(" rw-s ")?;
            RelPath::from_absolute(root, Path::new(&fields[fields.find('/')?..]))
        });
        files.extend(paths);
    }
    files
}
