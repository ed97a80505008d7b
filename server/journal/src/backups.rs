//! Backups: copies of files that cairn overwrites or removes outside a run, such as a replaced plan.
//!
//! Each backup is one file, `backups/N.json`, whose contents are in the store. It is durable before
//! [`Journal::back_up`] returns, so the caller may then destroy the originals.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cairn_workspace::{Directories, write};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::counters::Counters;
use crate::{Content, Error, Journal, Result, Version};

/// Backups are numbered from 1 in each workspace.
pub type BackupId = u64;

/// Files that were saved together. This is a stored format: a field may be added only with a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Backup {
    pub time: Timestamp,
    pub reason: String,
    /// The key is relative to the root for a file of the workspace, and absolute otherwise.
    pub files: BTreeMap<PathBuf, Version>,
}

impl Journal {
    /// Durably stores `files`. It does not wait for a change that is being applied.
    pub fn back_up(&self, reason: &str, files: &[(PathBuf, Content)]) -> Result<BackupId> {
        let _backup_guard = self.backup_lock.lock();
        let versions = files.iter().map(|(path, content)| Ok((path.clone(), self.store.put(content)?)));
        let backup =
            Backup { time: Timestamp::now(), reason: reason.to_owned(), files: versions.collect::<Result<_>>()? };
        self.store.sync(&[])?;
        let last_id = self.list_backup_ids().into_iter().fold(Counters::read(&self.directory)?.last_backup, u64::max);
        let file = self.get_backup_file(last_id + 1);
        let json = serde_json::to_vec(&backup).map_err(|error| Error::io("write", &file)(error.into()))?;
        Directories::create_private(&self.get_backups_directory())?;
        write::replace(&file, &json, None)?;
        Ok(last_id + 1)
    }

    /// Reads every backup. A damaged one is an `Err` that names its file.
    pub fn read_backups(&self) -> BTreeMap<BackupId, Result<Backup>> {
        let _backup_guard = self.backup_lock.lock();
        self.list_backup_ids().into_iter().map(|id| (id, read_backup(&self.get_backup_file(id)))).collect()
    }

    pub(crate) fn list_backup_ids(&self) -> Vec<BackupId> {
        let entries = fs::read_dir(self.get_backups_directory()).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok()).collect()
    }

    pub(crate) fn get_backups_directory(&self) -> PathBuf {
        self.directory.join("backups")
    }

    pub(crate) fn get_backup_file(&self, id: BackupId) -> PathBuf {
        self.get_backups_directory().join(format!("{id}.json"))
    }
}

pub(crate) fn read_backup(file: &Path) -> Result<Backup> {
    let json = fs::read(file).map_err(Error::io("read", file))?;
    serde_json::from_slice(&json).map_err(|_| Error::BadBackup(file.to_owned()))
}
