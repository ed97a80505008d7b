//! A manifest: the states of all files, stored as batches of updates.

use std::fs;
use std::path::{Path, PathBuf};

use cairn_workspace::RelPath;
use serde::{Deserialize, Serialize};

use super::records::RecordReader;
use super::state::{FileState, FileStates};
use crate::Journal;

const FILE_PREFIX: &str = "manifest-";

/// `None` removes the path.
pub(super) type Batch = Vec<(RelPath, Option<FileState>)>;

/// The prefix of a manifest that describes the workspace at one moment.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct ManifestPosition {
    pub generation: u64,
    pub length: u64,
}

pub(super) struct Manifest {
    pub files: FileStates,
    pub position: ManifestPosition,
    /// Includes the superseded updates.
    pub update_count: usize,
}

impl Journal {
    pub(crate) fn get_snapshot_directory(&self) -> PathBuf {
        self.directory.join("snapshots")
    }

    pub(super) fn get_manifest_path(&self, generation: u64) -> PathBuf {
        self.get_snapshot_directory().join(format!("{FILE_PREFIX}{generation}"))
    }

    pub(super) fn list_snapshot_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.get_snapshot_directory()).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    }

    pub(super) fn find_latest_generation(&self) -> Option<u64> {
        self.list_snapshot_files().iter().filter_map(|path| parse_generation(path)).max()
    }

    /// Applies the batches of manifest `generation` that end within `max_length` bytes.
    pub(super) fn read_manifest(&self, generation: u64, max_length: u64) -> Option<Manifest> {
        let mut bytes = fs::read(self.get_manifest_path(generation)).ok()?;
        bytes.truncate(max_length.try_into().unwrap_or(usize::MAX));
        let mut reader = RecordReader::new(&bytes)?;
        let mut files = FileStates::new();
        let mut update_count = 0;
        while let Some(batch) = reader.read_record::<Batch>() {
            update_count += batch.len();
            for (path, state) in batch {
                match state {
                    Some(state) => files.insert(path, state),
                    None => files.remove(&path),
                };
            }
        }
        Some(Manifest { files, position: ManifestPosition { generation, length: reader.offset as u64 }, update_count })
    }
}

/// Returns `None` if `path` is not a manifest.
pub(super) fn parse_generation(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_prefix(FILE_PREFIX)?.parse().ok()
}
