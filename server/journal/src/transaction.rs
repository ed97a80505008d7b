//! Applies a list of edits so that a failure at any point, a full disk included, can be rolled back.
//!
//! 1. Stage every file that goes to the disk (see `staging`). A full disk fails here, with nothing changed.
//! 2. Remove files, then directories. They go first because a name may be reused by a directory, by a file, or in
//!    another letter case.
//! 3. Create directories, edit buffers, and rename the staged files.
//! 4. Flush each changed directory once.
//!
//! [`Transaction::roll_back`] undoes the disk's part in reverse order. Buffers, and a transaction that a crash
//! interrupted, are rolled back from the write-ahead log.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use cairn_workspace::{Attributes, RelPath, platform, write};
use parking_lot::Mutex;

use crate::files::list_ancestors;
use crate::flush::for_each_concurrently;
use crate::staging::{FileSource, StagedFile};
use crate::write_plan::WritePlan;
use crate::{Disk, DiskMetadata, Edit, Error, Files, Result};

/// Dropping it deletes the temporary files, after which it cannot be rolled back.
pub(crate) struct Transaction<'a> {
    files: &'a dyn Files,
    plan: &'a WritePlan,
    removals: Vec<&'a Edit>,
    buffer_writes: Vec<&'a Edit>,
    disk_writes: Vec<&'a Edit>,
    /// Applied one at a time, since two of them can share an inode.
    in_place_writes: Vec<&'a Edit>,
    directory_changes: Vec<DirectoryChange>,
    /// What `apply_deferred_attributes` has overwritten.
    earlier_attributes: Vec<(PathBuf, Attributes)>,
}

enum DirectoryChange {
    Removed(PathBuf, Attributes),
    Created(PathBuf),
    Renamed { from: PathBuf, to: PathBuf },
}

/// Applies `edits` with no log record. If one fails, those on the disk are rolled back.
pub(crate) fn write_all(edits: &[Edit], saved: &DiskMetadata, files: &dyn Files) -> Result<()> {
    let plan = WritePlan::new(files.disk(), edits, saved)?;
    let mut transaction = Transaction::new(edits, &plan, files);
    transaction.apply().inspect_err(|_| transaction.roll_back())
}

impl<'a> Transaction<'a> {
    pub fn new(edits: &'a [Edit], plan: &'a WritePlan, files: &'a dyn Files) -> Self {
        let (removals, writes): (Vec<&Edit>, Vec<&Edit>) = edits.iter().partition(|edit| edit.after.is_none());
        let (buffer_writes, writes): (Vec<&Edit>, Vec<&Edit>) =
            writes.into_iter().partition(|edit| files.is_in_editor(edit));
        let (in_place_writes, disk_writes) =
            writes.into_iter().partition(|edit| plan.metadata.written_in_place.contains(&edit.path));
        Self {
            files,
            plan,
            removals,
            buffer_writes,
            disk_writes,
            in_place_writes,
            directory_changes: Vec::new(),
            earlier_attributes: Vec::new(),
        }
    }

    pub fn apply(&mut self) -> Result<()> {
        let files = self.files;
        self.stage_files()?;
        for_each_concurrently(&self.removals, |edit| files.write(edit))?;
        self.remove_directories()?;
        self.create_directories()?;
        self.buffer_writes.iter().try_for_each(|edit| files.write(edit))?;
        for_each_concurrently(&self.disk_writes, |edit| files.write(edit))?;
        self.in_place_writes.iter().try_for_each(|edit| files.write(edit))?;
        self.apply_deferred_attributes()?;
        write::fault_point().map_err(Error::io("write", self.get_disk().root()))?;
        self.sync_directories()
    }

    /// Best effort: the caller compares the files with the log afterwards, and reports what is still changed.
    pub fn roll_back(&mut self) {
        // These come first, because the files in a read-only directory cannot be rolled back.
        for (path, attributes) in self.earlier_attributes.drain(..).rev() {
            let _ = attributes.apply(&path);
        }
        let staged_files = self.get_disk().staged_files.lock().clone();
        let roll_back_file = |edit: &&Edit| {
            if let Some(staged_file) = staged_files.get(&edit.path) {
                let _ = staged_file.lock().roll_back();
            }
        };
        self.disk_writes.iter().chain(&self.in_place_writes).rev().for_each(roll_back_file);
        for change in self.directory_changes.drain(..).rev() {
            let _ = match change {
                DirectoryChange::Removed(path, attributes) => {
                    fs::create_dir(&path).and_then(|()| attributes.apply(&path))
                }
                DirectoryChange::Created(path) => fs::remove_dir(path),
                DirectoryChange::Renamed { from, to } => fs::rename(to, from),
            };
        }
        self.removals.iter().for_each(roll_back_file);
        let _ = self.sync_directories();
    }

    fn get_disk(&self) -> &'a Disk {
        self.files.disk()
    }

    fn list_disk_edits(&self) -> Vec<&'a Edit> {
        [&self.removals[..], &self.disk_writes, &self.in_place_writes].concat()
    }

    fn stage_files(&self) -> Result<()> {
        let (disk, metadata) = (self.get_disk(), &self.plan.metadata);
        // Temporary files go to the innermost directory that exists throughout, in any letter case.
        let changed_directories = metadata.removed_directories.keys().chain(&metadata.created_directories);
        let changed_directories: HashSet<String> =
            changed_directories.map(|directory| directory.to_lowercase()).collect();
        let no_source = FileSource::default();
        for_each_concurrently(&self.list_disk_edits(), |edit| {
            disk.refuse_symlinked_ancestors(&edit.path)?;
            let directory =
                list_ancestors(&edit.path).find(|directory| !changed_directories.contains(&directory.to_lowercase()));
            let source = self.plan.file_sources.get(&edit.path).unwrap_or(&no_source);
            let target = disk.absolute(&edit.path);
            let staged_file = StagedFile::prepare(
                &target,
                edit.after.clone(),
                source,
                &disk.absolute(&directory.unwrap_or_default()),
            )
            .map_err(Error::io("write", &target))?;
            disk.staged_files.lock().insert(edit.path.clone(), Arc::new(Mutex::new(staged_file)));
            Ok(())
        })
    }

    /// A directory in which a file has appeared since the plan was made stays.
    fn remove_directories(&mut self) -> Result<()> {
        for (directory, attributes) in self.plan.metadata.removed_directories.iter().rev() {
            let path = self.get_disk().absolute(directory);
            write::fault_point().map_err(Error::io("remove", &path))?;
            if fs::remove_dir(&path).is_ok() {
                self.directory_changes.push(DirectoryChange::Removed(path, attributes.clone()));
            }
        }
        Ok(())
    }

    fn apply_deferred_attributes(&mut self) -> Result<()> {
        for (directory, attributes) in self.plan.deferred_attributes.iter().rev() {
            let path = self.get_disk().absolute(directory);
            self.earlier_attributes.push((path.clone(), Attributes::read(&path).map_err(Error::io("read", &path))?));
            attributes.apply(&path).map_err(Error::io("set the attributes of", &path))?;
        }
        Ok(())
    }

    fn create_directories(&mut self) -> Result<()> {
        for directory in &self.plan.metadata.created_directories {
            self.create_directory(directory).map_err(Error::io("create", &self.get_disk().absolute(directory)))?;
        }
        Ok(())
    }

    fn create_directory(&mut self, directory: &RelPath) -> io::Result<()> {
        let disk = self.get_disk();
        let path = disk.absolute(directory);
        write::fault_point()?;
        match fs::create_dir(&path) {
            Ok(()) => {
                self.directory_changes.push(DirectoryChange::Created(path.clone()));
                self.plan.directory_attributes.get(directory).map_or(Ok(()), |attributes| attributes.apply(&path))
            }
            Err(error) if error.kind() != ErrorKind::AlreadyExists || path.is_symlink() || !path.is_dir() => Err(error),
            Err(_) if !disk.differs_in_case(directory) => Ok(()),
            // The source of a move that changes only letter case still has ignored files in it.
            Err(error) => {
                let source = self.plan.directory_sources.get(directory);
                let from = disk
                    .absolute(source.filter(|source| source.to_lowercase() == directory.to_lowercase()).ok_or(error)?);
                fs::rename(&from, &path)?;
                self.directory_changes.push(DirectoryChange::Renamed { from, to: path });
                Ok(())
            }
        }
    }

    fn sync_directories(&self) -> Result<()> {
        let metadata = &self.plan.metadata;
        let changed_files = self.list_disk_edits().into_iter().map(|edit| &edit.path);
        let changed_entries =
            changed_files.chain(metadata.removed_directories.keys()).chain(&metadata.created_directories);
        let parents: BTreeSet<RelPath> = changed_entries.filter_map(RelPath::parent).collect();
        let parents: Vec<PathBuf> =
            parents.iter().map(|parent| self.get_disk().absolute(parent)).filter(|parent| parent.is_dir()).collect();
        for_each_concurrently(&parents, |parent| platform::sync_directory(parent).map_err(Error::io("write", parent)))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.get_disk().staged_files.lock().clear();
    }
}
