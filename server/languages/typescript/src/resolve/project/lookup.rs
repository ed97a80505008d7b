//! Looks for files by path, and can record each path that was tried.

use std::cell::RefCell;
use std::ops::Deref;

use cairn_language_api::{FileId, Name, Sources};

pub(super) struct Lookup<'a> {
    sources: &'a Sources,
    /// The [`get_path_key`] of each path that the answer depends on, whether or not a file is there.
    probes: Option<&'a RefCell<Vec<Name>>>,
}

impl Deref for Lookup<'_> {
    type Target = Sources;

    fn deref(&self) -> &Sources {
        self.sources
    }
}

impl<'a> Lookup<'a> {
    pub fn new(sources: &'a Sources, probes: Option<&'a RefCell<Vec<Name>>>) -> Self {
        Self { sources, probes }
    }

    pub fn find_file(&self, path: &str) -> Option<FileId> {
        self.record_probe(|| get_path_key(path));
        self.sources.id_of(path)
    }

    /// Records that the answer depends on every file below `directory`.
    pub fn record_listing(&self, directory: &str) {
        self.record_probe(|| get_listing_key(directory));
    }

    fn record_probe(&self, get_key: impl FnOnce() -> Name) {
        if let Some(probes) = self.probes {
            let key = get_key();
            let mut probes = probes.borrow_mut();
            if probes.last() != Some(&key) {
                probes.push(key);
            }
        }
    }
}

/// Paths that differ only in their extensions share a key, as one specifier tries them all.
pub fn get_path_key(path: &str) -> Name {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    Name::new(&path[..path[name_start..].find('.').map_or(path.len(), |dot| name_start + dot)])
}

pub fn get_listing_key(directory: &str) -> Name {
    Name::new(&format!("{directory}/**"))
}
