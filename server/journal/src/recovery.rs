//! The file versions that cairn or its commands removed or overwrote, and their restoration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_workspace::RelPath;
use jiff::{SignedDuration, Timestamp};

use crate::transaction::write_all;
use crate::{
    BackupId, Cause, Checkpoint, Content, Disk, DiskMetadata, Edit, Error, Files, Journal, Kind, Result, RunId, Version,
};

/// How long a removed or overwritten version stays recoverable, unless the user runs `cairn gc`.
pub const RETENTION_PERIOD: SignedDuration = SignedDuration::from_hours(30 * 24);

/// File versions that were removed or overwritten together.
pub struct RecoveryEntry {
    pub source: RecoverySource,
    pub time: Timestamp,
    /// The key is relative to the root for a file of the workspace, and absolute otherwise.
    pub files: BTreeMap<PathBuf, Version>,
}

pub enum RecoverySource {
    /// A command can overwrite one file several times. Part `n` has the versions that were overwritten after `n` others.
    Checkpoint {
        run: RunId,
        checkpoint: Arc<Checkpoint>,
        part: usize,
    },
    Backup {
        id: BackupId,
        reason: String,
    },
}

/// A request to write the version that `entry` has of `path` to `destination`.
pub struct Restoration<'a> {
    pub entry: &'a RecoveryEntry,
    pub path: &'a Path,
    /// An absolute path.
    pub destination: PathBuf,
}

impl Journal {
    /// Lists the old versions in every checkpoint and backup, newest first.
    pub fn list_recovery_entries(&self) -> Vec<RecoveryEntry> {
        let histories: Vec<_> = self.logs.lock().iter().map(|(&run, log)| (run, log.history.clone())).collect();
        let mut entries = Vec::new();
        for (run, history) in histories {
            for checkpoint in history.all().iter().filter(|checkpoint| !matches!(checkpoint.cause, Cause::External(_)))
            {
                entries.extend(list_old_versions(checkpoint).into_iter().enumerate().map(|(part, files)| {
                    RecoveryEntry {
                        source: RecoverySource::Checkpoint { run, checkpoint: checkpoint.clone(), part },
                        time: checkpoint.time,
                        files,
                    }
                }));
            }
        }
        for (id, backup) in self.read_backups() {
            // A damaged backup must not hide the others. A sweep reports it.
            let Ok(backup) = backup else { continue };
            let source = RecoverySource::Backup { id, reason: backup.reason };
            entries.push(RecoveryEntry { source, time: backup.time, files: backup.files });
        }
        entries.retain(|entry| !entry.files.is_empty());
        entries.sort_by_key(|entry| entry.time);
        entries.reverse();
        entries
    }

    /// Loads the version that `entry` has of `path`, which must be one of its files.
    pub fn load_recovery_file(&self, entry: &RecoveryEntry, path: &Path) -> Result<Content> {
        self.store.get(path, &entry.files[path])
    }

    /// Backs up the destinations under `reason` and then overwrites them. Returns the backup, if there was anything to
    /// overwrite. Destinations in the workspace are written atomically, through `files`.
    pub fn restore(&self, restorations: &[Restoration], reason: &str, files: &dyn Files) -> Result<Option<BackupId>> {
        let _change_guard = self.changing.lock();
        self.abort_pending(files)?;
        let root = files.disk().root();
        let mut saved = DiskMetadata::default();
        let mut overwritten_files = Vec::new();
        let mut workspace_edits = Vec::new();
        let mut outside_edits = Vec::new();
        for Restoration { entry, path, destination } in restorations {
            let content = self.load_recovery_file(entry, path)?;
            let (outside_disk, edit_path) = match RelPath::from_absolute(root, destination) {
                Some(edit_path) => (None, edit_path),
                None => open_outside_disk(destination).map(|(disk, edit_path)| (Some(disk), edit_path))?,
            };
            let before = outside_disk.as_ref().map_or_else(|| files.read(&edit_path), |disk| disk.read(&edit_path))?;
            if before.as_ref() == Some(&content)
                || (content.kind == Kind::File { mode: None } && Content::same(before.as_ref(), Some(&content)))
            {
                continue;
            }
            overwritten_files.extend(
                before.clone().map(|before| (destination.strip_prefix(root).unwrap_or(destination).to_owned(), before)),
            );
            if let RecoverySource::Checkpoint { checkpoint, .. } = &entry.source
                && before.is_none()
                && *destination == root.join(path)
            {
                saved.copy_attributes_of(&edit_path, &checkpoint.metadata);
            }
            let edit = Edit { path: edit_path, before, after: Some(content), moved_from: None, prune: 0 };
            match outside_disk {
                Some(disk) => outside_edits.push((disk, edit)),
                None => workspace_edits.push(edit),
            }
        }
        let backup = (!overwritten_files.is_empty()).then(|| self.back_up(reason, &overwritten_files)).transpose()?;
        write_all(&workspace_edits, &saved, files)?;
        outside_edits.iter().try_for_each(|(disk, edit)| disk.write(edit))?;
        Ok(backup)
    }
}

/// Groups the stored old versions in `checkpoint` so that no group has two of one file. Earlier groups have older ones.
fn list_old_versions(checkpoint: &Checkpoint) -> Vec<BTreeMap<PathBuf, Version>> {
    let mut parts: Vec<BTreeMap<PathBuf, Version>> = Vec::new();
    for delta in &checkpoint.files {
        let Some(version) = delta.before.filter(|version| version.hash.is_some()) else { continue };
        let path = PathBuf::from(delta.path.as_str());
        let index = parts.partition_point(|part| part.contains_key(&path));
        if index == parts.len() {
            parts.push(BTreeMap::new());
        }
        parts[index].insert(path, version);
    }
    parts
}

/// Splits the absolute `path` into a [`Disk`] at its innermost existing directory and the path below that.
fn open_outside_disk(path: &Path) -> Result<(Disk, RelPath)> {
    let directory = path.ancestors().skip(1).find(|ancestor| ancestor.is_dir()).unwrap_or(path);
    let relative_path = RelPath::from_absolute(directory, path)
        .ok_or_else(|| Error::io("write", path)(std::io::ErrorKind::InvalidFilename.into()))?;
    Ok((Disk::new(&directory.canonicalize().map_err(Error::io("write", path))?), relative_path))
}
