//! Translates absolute paths that were stored before the workspace's root was renamed.

use std::path::{Path, PathBuf};

use crate::{DataDirectory, Workspace};

/// The earlier locations of a workspace's root and data directory.
pub struct PreviousLocations {
    /// Pairs of an earlier and the current location. A current location is paired with itself.
    mappings: Vec<(PathBuf, PathBuf)>,
}

impl Workspace {
    /// Reads the locations from the data directory.
    pub fn get_previous_locations(&self) -> PreviousLocations {
        let data = DataDirectory::read(&self.data_directory());
        let previous_roots = data.iter().flat_map(DataDirectory::get_previous_roots).map(PathBuf::as_path);
        let workspaces = self.directories().get_workspaces_directory();
        let mut mappings = Vec::new();
        for root in previous_roots.chain([self.root()]) {
            mappings.push((root.to_owned(), self.root().to_owned()));
            // Drafts are stored by their canonical paths.
            for parent in workspaces.canonicalize().iter().chain([&workspaces]) {
                mappings.push((
                    parent.join(crate::Directories::key(root)),
                    parent.join(crate::Directories::key(self.root())),
                ));
            }
        }
        PreviousLocations { mappings }
    }
}

impl PreviousLocations {
    /// Returns the current location of the absolute `path`. One that was never in the workspace is returned unchanged.
    pub fn translate_path(&self, path: &Path) -> PathBuf {
        let matches = self.mappings.iter().filter_map(|(old, new)| Some((new, path.strip_prefix(old).ok()?)));
        let innermost_match = matches.min_by_key(|(_, relative_path)| relative_path.components().count());
        innermost_match.map_or_else(|| path.to_owned(), |(new, relative_path)| new.join(relative_path))
    }
}
