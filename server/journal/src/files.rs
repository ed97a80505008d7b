//! The interface through which the journal reads and writes a workspace, and its implementation for the disk.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_workspace::{Attributes, RelPath, get_disk_spelling, platform};
use parking_lot::Mutex;

use crate::staging::{FileSource, StagedFile, requires_write_in_place};
use crate::{Content, Edit, Error, Result};

/// A workspace's files as the user sees them.
pub trait Files: Sync {
    /// The [`Disk`] through which [`Files::write`] makes the edits that do not go to an editor.
    fn disk(&self) -> &Disk;

    fn read(&self, path: &RelPath) -> Result<Option<Content>>;

    /// Whether the edit would go to an editor's buffer.
    fn is_in_editor(&self, edit: &Edit) -> bool;

    /// Makes the edit, or fails with [`Error::Changed`] if the file is not as the edit expects.
    fn write(&self, edit: &Edit) -> Result<()>;
}

/// The files under a root, with no editors. It never follows a symlink, and letter case is significant on every file
/// system.
#[derive(Clone, Debug)]
pub struct Disk {
    root: PathBuf,
    /// The files that the current transaction has prepared. Writing one of these paths only commits it.
    pub(crate) staged_files: Arc<Mutex<HashMap<RelPath, Arc<Mutex<StagedFile>>>>>,
}

impl Disk {
    /// `root` must be canonical.
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), staged_files: Arc::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether the current transaction has prepared a write of `path` to the disk.
    pub fn is_staged(&self, path: &RelPath) -> bool {
        self.staged_files.lock().contains_key(path)
    }

    pub(crate) fn absolute(&self, path: &RelPath) -> PathBuf {
        self.root.join(path)
    }

    /// The ancestors of `path` that do not exist as directories, innermost first.
    pub(crate) fn list_missing_directories(&self, path: &RelPath) -> Vec<RelPath> {
        let exists = |directory: &RelPath| self.absolute(directory).is_dir() && !self.differs_in_case(directory);
        list_ancestors(path).take_while(|directory| !exists(directory)).collect()
    }

    /// Removes up to `level_count` ancestors of `path`, stopping at the first that is not empty.
    pub(crate) fn prune(&self, path: &RelPath, level_count: usize) {
        for directory in list_ancestors(path).take(level_count) {
            if fs::remove_dir(self.absolute(&directory))
                .is_err_and(|error| error.kind() != std::io::ErrorKind::NotFound)
            {
                break;
            }
        }
    }

    /// Whether a case-insensitive file system resolves `path` to an entry whose name has another letter case.
    pub(crate) fn differs_in_case(&self, path: &RelPath) -> bool {
        let disk_spelling = get_disk_spelling(&self.root, path);
        disk_spelling != *path && disk_spelling.to_lowercase() == path.to_lowercase()
    }

    pub(crate) fn refuse_symlinked_ancestors(&self, path: &RelPath) -> Result<()> {
        if self.is_behind_symlink(path) { Err(Error::BehindSymlink(path.clone())) } else { Ok(()) }
    }

    /// A directory may have become a symlink since a checkpoint was taken, and point outside the root.
    fn is_behind_symlink(&self, path: &RelPath) -> bool {
        list_ancestors(path).any(|directory| self.absolute(&directory).is_symlink())
    }

    /// Writes an edit that no transaction has prepared.
    fn write_unstaged(&self, edit: &Edit) -> std::io::Result<()> {
        let target = self.absolute(&edit.path);
        let directory = target.parent().unwrap_or(&self.root);
        if edit.after.is_some() {
            fs::create_dir_all(directory)?;
        }
        let source = FileSource {
            attributes: Attributes::read(&target).ok(),
            inode_path: requires_write_in_place(&target, edit.after.as_ref()).then(|| target.clone()),
        };
        StagedFile::prepare(&target, edit.after.clone(), &source, directory)?.commit()?;
        platform::sync_directory(directory)
    }
}

impl Files for Disk {
    fn disk(&self) -> &Disk {
        self
    }

    fn read(&self, path: &RelPath) -> Result<Option<Content>> {
        let absolute = self.absolute(path);
        let content = Content::read(&absolute).map_err(Error::io("read", &absolute))?;
        Ok(content.filter(|_| !self.is_behind_symlink(path) && !self.differs_in_case(path)))
    }

    fn is_in_editor(&self, _: &Edit) -> bool {
        false
    }

    fn write(&self, edit: &Edit) -> Result<()> {
        let (path, absolute) = (&edit.path, self.absolute(&edit.path));
        self.refuse_symlinked_ancestors(path)?;
        let staged_file = self.staged_files.lock().get(path).cloned();
        let staged_file = staged_file.filter(|staged_file| staged_file.lock().is_pending(edit.after.as_ref()));
        let current = self.read(path)?;
        let is_expected = match (&current, &edit.before) {
            (None, None) if edit.after.is_none() => return Ok(()),
            // Neither a special file nor a name in another letter case may be replaced.
            (None, None) if absolute.symlink_metadata().is_ok() => return Err(Error::Obstructed(path.clone())),
            _ if Content::same(current.as_ref(), edit.before.as_ref()) => true,
            // The same edit may have been written through another hard link.
            _ => {
                Content::same(current.as_ref(), edit.after.as_ref())
                    && requires_write_in_place(&absolute, edit.after.as_ref())
            }
        };
        if !is_expected {
            return Err(Error::Changed(path.clone()));
        }
        let result = match staged_file {
            Some(staged_file) => staged_file.lock().commit(),
            None => self.write_unstaged(edit),
        };
        result.map_err(Error::io(if edit.after.is_some() { "write" } else { "remove" }, &absolute))
    }
}

/// The directories that contain `path`, innermost first, without the root.
pub(crate) fn list_ancestors(path: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    std::iter::successors(path.parent(), RelPath::parent).filter(|directory| !directory.is_empty())
}
