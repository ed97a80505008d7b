//! Recognizes a workspace's root directory independently of its path.

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::platform::{self, FileId};

/// Unchanged by a rename within one file system, and different for a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RootIdentity {
    file_id: Option<FileId>,
    /// Since the Unix epoch. `None` where the file system records none.
    birth_time: Option<Duration>,
}

impl RootIdentity {
    /// Returns `None` if `root` cannot be read.
    pub fn read(root: &Path) -> Option<Self> {
        let metadata = root.metadata().ok()?;
        let birth_time = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(Self { file_id: platform::get_file_id(&metadata), birth_time: birth_time.filter(|time| !time.is_zero()) })
    }

    /// Whether the canonical path `root` no longer names this directory. An I/O error is no evidence of that.
    pub fn has_left(&self, root: &Path) -> bool {
        is_missing(root) || Self::read(root).is_some_and(|current| current != *self)
    }

    /// Whether both are certainly one directory. An inode number alone is no proof, because it is reused.
    pub(crate) fn is_same_directory(&self, other: &Self) -> bool {
        self == other && self.file_id.is_some() && self.birth_time.is_some()
    }

    /// Whether they are certainly two directories. Device and inode numbers are no proof, because they can change
    /// when a file system is mounted again.
    pub(crate) fn is_other_directory(&self, other: &Self) -> bool {
        self.birth_time.zip(other.birth_time).is_some_and(|(own, other)| own != other)
    }
}

/// Whether `root`, once a canonical path, does not exist or now leads through a symlink.
pub(crate) fn is_missing(root: &Path) -> bool {
    match root.canonicalize() {
        Ok(canonical) => canonical != root,
        Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    }
}
