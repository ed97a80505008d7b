//! File contents, and edits that replace one content with another.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use cairn_workspace::{RelPath, platform};

use crate::{Kind, Version};

/// The bytes and the kind of a file or a symlink.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    pub bytes: Arc<[u8]>,
    pub kind: Kind,
}

/// A change to be made to one file.
#[derive(Clone, Debug)]
pub struct Edit {
    pub path: RelPath,
    /// The expected content. Any other content means a concurrent change, and fails the edit.
    pub before: Option<Content>,
    pub after: Option<Content>,
    pub moved_from: Option<RelPath>,
    /// How many ancestor directories of a removed file are removed too, if they become empty.
    pub prune: usize,
}

impl Content {
    pub fn file(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { bytes: bytes.into(), kind: Kind::File { mode: None } }
    }

    /// Reads a file or a symlink, without following it. Returns `None` if `path` is neither.
    pub(crate) fn read(path: &Path) -> io::Result<Option<Self>> {
        let metadata = match path.symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            metadata => metadata?,
        };
        let (bytes, kind) = if metadata.is_symlink() {
            (fs::read_link(path).map(|target| target.into_os_string().into_encoded_bytes()), Kind::Symlink)
        } else if metadata.is_file() {
            (fs::read(path), Kind::File { mode: Some(platform::mode(&metadata)) })
        } else {
            return Ok(None);
        };
        match bytes {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(Some(Self { bytes: bytes?.into(), kind })),
        }
    }

    /// The text of a plain UTF-8 file.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|_| self.kind != Kind::Symlink)
    }

    pub fn version(&self) -> Version {
        Version { hash: Some(blake3::hash(&self.bytes)), size: self.bytes.len() as u64, kind: self.kind }
    }

    /// Whether both are absent, or have the same bytes. Modes are ignored.
    pub fn same(one: Option<&Self>, other: Option<&Self>) -> bool {
        let to_key = |content: &Self| (content.bytes.clone(), content.kind == Kind::Symlink);
        one.map(to_key) == other.map(to_key)
    }
}
