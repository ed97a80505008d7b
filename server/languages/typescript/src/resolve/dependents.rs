//! From a path to the files whose specifiers lead to it, or would if a file were there.
//!
//! The map only grows, and a snapshot shares it with its successors and their forks. An entry that is true only of
//! another snapshot costs a needless resolution and no wrong answer.

use cairn_language_api::{FileId, Name, RelPath, Sources};
use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::project::{Project, get_listing_key, get_path_key};
use super::specifiers;

#[derive(Default)]
pub(super) struct Dependents {
    /// Sorted, by the key of a path.
    by_key: DashMap<Name, SmallVec<FileId, 4>, FxBuildHasher>,
}

impl Dependents {
    pub fn collect(project: &Project, sources: &Sources) -> Self {
        let dependents = Self::default();
        let files = (0..sources.id_limit() as u32).into_par_iter().map(FileId);
        files.for_each(|file| dependents.add_file(project, sources, file));
        dependents
    }

    pub fn add_file(&self, project: &Project, sources: &Sources, file: FileId) {
        for specifier in sources.facts(file).map_or(&[][..], specifiers) {
            for key in project.list_probes(sources, &sources.file(file).path, specifier) {
                let mut files = self.by_key.entry(key).or_default();
                if let Err(index) = files.binary_search(&file) {
                    files.insert(index, file);
                }
            }
        }
    }

    /// Returns the files that may import the one at `path`.
    pub fn list_importers(&self, path: &RelPath) -> Vec<FileId> {
        self.list_by_key(get_path_key(path))
    }

    /// Returns the files whose specifiers may lead elsewhere once a file appears at `path` or leaves it.
    pub fn list_rerouted(&self, path: &RelPath) -> Vec<FileId> {
        let listings = path.match_indices('/').map(|(slash, _)| get_listing_key(&path[..slash]));
        listings.chain([get_path_key(path)]).flat_map(|key| self.list_by_key(key)).collect()
    }

    fn list_by_key(&self, key: Name) -> Vec<FileId> {
        self.by_key.get(&key).map(|files| files.to_vec()).unwrap_or_default()
    }
}
