//! The state of one file at one moment, and how it is read from the disk.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use cairn_workspace::{RelPath, Stamp, platform};
use serde::{Deserialize, Serialize};

use crate::{Content, Error, Journal, Kind, Result, Version};

pub(super) type FileStates = BTreeMap<RelPath, FileState>;

/// The field order is part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileState {
    pub version: Version,
    pub stamp: Option<Stamp>,
    pub modified: Option<SystemTime>,
}

impl FileState {
    /// Compares by content and mode if both states are stored, and otherwise by metadata. `None` is an absent file.
    pub fn is_same(left: Option<&Self>, right: Option<&Self>) -> bool {
        match (left, right) {
            (Some(left), Some(right)) if left.is_stored() && right.is_stored() => left.version == right.version,
            (Some(left), Some(right)) => {
                left.version.size == right.version.size
                    && left.modified == right.modified
                    && left.stamp.zip(right.stamp).is_none_or(|(left, right)| left == right)
            }
            _ => left.is_none() && right.is_none(),
        }
    }

    pub fn is_stored(&self) -> bool {
        self.version.hash.is_some()
    }
}

impl Journal {
    /// Returns the state of the file or symlink at the absolute `path`, or `None` if there is neither.
    ///
    /// With `store_content`, the content is streamed into the store whatever its size. The state of a file that cannot
    /// be opened for reading has no hash.
    pub fn capture_file(&self, path: &Path, store_content: bool) -> Result<Option<FileState>> {
        let Ok(metadata) = path.symlink_metadata() else { return Ok(None) };
        // Taken before the read, so that a write during the read changes the stamp.
        let stamp = Stamp::of(&metadata);
        let kind = match metadata.file_type() {
            file_type if file_type.is_symlink() => Kind::Symlink,
            file_type if file_type.is_file() => Kind::File { mode: Some(platform::mode(&metadata)) },
            _ => return Ok(None),
        };
        let mut version = Version { hash: None, size: metadata.len(), kind };
        if store_content && kind == Kind::Symlink {
            if let Ok(target) = fs::read_link(path) {
                let bytes = target.into_os_string().into_encoded_bytes().into();
                version = self.store.put(&Content { bytes, kind })?;
            }
        } else if store_content && let Ok(mut file) = File::open(path) {
            let (hash, size) = self.store.put_stream(&mut file).map_err(Error::io("store a copy of", path))?;
            version = Version { hash: Some(hash), size, kind };
        }
        Ok(Some(FileState { version, stamp, modified: metadata.modified().ok() }))
    }
}
