//! The metadata that must be copied when a file or a directory is replaced by a new inode.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::platform::{self, FileId};

/// Mode, owner and extended attributes. Run logs store it: a field may be added only with a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attributes {
    /// `None` for a symlink.
    mode: Option<u32>,
    owner: Option<(u32, u32)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    extended: Vec<(OsString, Vec<u8>)>,
    /// The inode of a file that has other hard links.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub linked_inode: Option<FileId>,
}

impl Attributes {
    /// Does not follow a symlink.
    pub fn read(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        Ok(Self {
            mode: (!metadata.is_symlink()).then(|| platform::mode(&metadata)),
            owner: platform::get_owner(&metadata),
            extended: platform::read_extended_attributes(path),
            linked_inode: platform::get_file_id(&metadata).filter(|_| platform::is_hard_linked(&metadata)),
        })
    }

    pub fn is_symlink(&self) -> bool {
        self.mode.is_none()
    }

    /// Returns `true` if the owner could not create an entry in a directory with these attributes.
    pub fn is_read_only(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o300 != 0o300)
    }

    /// Sets the attributes on `path`, as far as this process is permitted to.
    pub fn apply(&self, path: &Path) -> io::Result<()> {
        // A new file mostly has them already, and each call that sets one is a write to the file system's journal.
        let current =
            Self::read(path).ok().filter(|current| current.owner == self.owner && current.extended == self.extended);
        if current.is_none() {
            // Changing the owner clears the setuid bit and file capabilities, so it comes first.
            if let Some(owner) = self.owner {
                platform::set_owner(path, owner);
            }
            platform::write_extended_attributes(path, &self.extended)?;
        }
        let new_mode = self.mode.filter(|_| current.is_none_or(|current| current.mode != self.mode));
        new_mode.map_or(Ok(()), |mode| platform::set_mode(path, mode))
    }
}
