//! What a checkpoint records besides file contents. This is a stored format: a field may be added only with a default.

use std::collections::{BTreeMap, BTreeSet};

use cairn_workspace::{Attributes, RelPath};
use serde::{Deserialize, Serialize};

/// The effects of a change on inodes and directories. In the sets and maps, a directory precedes its subdirectories.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DiskMetadata {
    /// The attributes of each file that is removed or moved away, or whose attributes a command replaced.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) removed_files: BTreeMap<RelPath, Attributes>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) removed_directories: BTreeMap<RelPath, Attributes>,
    /// Those of `removed_directories` that exist after a command, with the attributes that it left.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) replaced_directories: BTreeMap<RelPath, Attributes>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) created_directories: BTreeSet<RelPath>,
    /// The files that are written in place, which a crash can leave torn.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) written_in_place: BTreeSet<RelPath>,
}

impl DiskMetadata {
    /// Collects the saved attributes of several changes. For a path in more than one, the last in `changes` counts,
    /// except in `replaced_directories`, where the first does.
    pub(crate) fn merge_attributes<'a>(changes: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut merged = Self::default();
        for change in changes {
            merged.removed_files.extend(change.removed_files.clone());
            merged.removed_directories.extend(change.removed_directories.clone());
            for (directory, attributes) in &change.replaced_directories {
                merged.replaced_directories.entry(directory.clone()).or_insert_with(|| attributes.clone());
            }
        }
        merged
    }

    /// Copies from `change` the saved attributes of the file at `path` and of its ancestor directories.
    pub(crate) fn copy_attributes_of(&mut self, path: &RelPath, change: &Self) {
        let clone_entry = |(path, attributes): (&RelPath, &Attributes)| (path.clone(), attributes.clone());
        self.removed_files.extend(change.removed_files.get_key_value(path).map(clone_entry));
        for directory in std::iter::successors(path.parent(), RelPath::parent) {
            self.removed_directories.extend(change.removed_directories.get_key_value(&directory).map(clone_entry));
        }
    }
}
