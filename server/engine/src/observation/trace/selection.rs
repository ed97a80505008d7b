//! Selects the workspace files that an operation is about to change.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_workspace::{RelPath, VERSION_CONTROL_DIRECTORIES, is_cache_directory};

use super::resolution::Operation;
use crate::observation::workspace_state::WorkspaceState;

pub(super) struct Selector {
    state: Arc<WorkspaceState>,
    /// The cache directories seen so far. `rm -r` can remove a tag before the other files.
    cache_directories: HashSet<PathBuf>,
    /// The files selected so far, by absolute path.
    selected: BTreeMap<PathBuf, RelPath>,
}

impl Selector {
    pub fn new(state: Arc<WorkspaceState>) -> Self {
        Self { state, cache_directories: HashSet::new(), selected: BTreeMap::new() }
    }

    pub fn select_paths(&mut self, operation: &Operation) -> Vec<RelPath> {
        let mut paths = Vec::new();
        match operation {
            Operation::Write(path) | Operation::Chmod(path) => paths.extend(self.select_file(path)),
            Operation::Rename { source, destination, is_exchange } => {
                self.select_renamed(source, destination, &mut paths);
                if *is_exchange {
                    self.select_renamed(destination, source, &mut paths);
                }
            }
        }
        paths
    }

    /// Adds the old and the new path of `source` or, if it is a directory, of each file in it.
    fn select_renamed(&mut self, source: &Path, destination: &Path, paths: &mut Vec<RelPath>) {
        let mut pending = vec![(source.to_owned(), destination.to_owned())];
        while let Some((source, destination)) = pending.pop() {
            let Ok(metadata) = source.symlink_metadata() else { continue };
            if !metadata.is_dir() {
                paths.extend(self.select_file(&source));
                paths.extend(self.select_file(&destination));
            } else if (self.is_traced(&source) || self.is_traced(&destination)) && !self.is_cache(&source) {
                let entries = fs::read_dir(&source).into_iter().flatten().flatten();
                pending.extend(entries.map(|entry| (entry.path(), destination.join(entry.file_name()))));
            } else {
                // Cargo tags a temporary directory and renames it to `target`. The tag was written while it was traced.
                let inside = self.selected.range(source.clone()..).take_while(|(file, _)| file.starts_with(&source));
                paths.extend(inside.map(|(_, path)| path.clone()));
            }
        }
    }

    fn select_file(&mut self, absolute: &Path) -> Option<RelPath> {
        let path = RelPath::from_absolute(self.state.workspace.root(), absolute)?;
        if !self.is_traced(absolute) && self.state.lock_tracker().get_state(&path).is_none() {
            return None;
        }
        self.selected.insert(absolute.to_owned(), path.clone());
        Some(path)
    }

    /// Returns `true` if `absolute` is in the workspace, and neither in its version control data nor in a cache.
    fn is_traced(&mut self, absolute: &Path) -> bool {
        let root = self.state.workspace.root();
        let Ok(relative) = absolute.strip_prefix(root) else { return false };
        let mut directories =
            absolute.ancestors().skip(1).take_while(|directory| *directory != root && directory.starts_with(root));
        if VERSION_CONTROL_DIRECTORIES.iter().any(|name| relative.starts_with(name))
            || directories.clone().any(|directory| self.cache_directories.contains(directory))
        {
            return false;
        }
        let cache = directories.find(|directory| self.is_cache(directory));
        self.cache_directories.extend(cache.map(Path::to_owned));
        cache.is_none()
    }

    /// The command may have removed the manifest before its dependencies.
    fn is_cache(&self, directory: &Path) -> bool {
        let was_tracked = |file: &Path| {
            let path = RelPath::from_absolute(self.state.workspace.root(), file);
            path.is_some_and(|path| self.state.lock_tracker().get_state(&path).is_some())
        };
        is_cache_directory(directory, |manifest| manifest.exists() || was_tracked(manifest))
    }
}
