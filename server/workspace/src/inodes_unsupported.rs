//! The inode watcher on systems without inotify, where every query scans metadata and none can be constructed.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use crate::RelPath;

pub(crate) enum InodeWatcher {}

impl InodeWatcher {
    pub fn new(_root: &Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn watch_file(&mut self, _path: &RelPath) {
        match *self {}
    }

    pub fn unwatch_file(&mut self, _path: &RelPath) {
        match *self {}
    }

    pub fn is_watched(&self, _path: &RelPath) -> bool {
        match *self {}
    }

    pub fn set_writable(&mut self, _path: RelPath, _is_writable: bool) {
        match *self {}
    }

    pub fn poll_events(&mut self, _modified: &mut BTreeSet<RelPath>, _open_files: &mut BTreeSet<RelPath>) -> bool {
        match *self {}
    }

    pub fn retain_writable(&mut self, _is_listed: impl Fn(&RelPath) -> bool) {
        match *self {}
    }
}
