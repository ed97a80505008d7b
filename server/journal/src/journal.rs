//! The run logs and the content store of one workspace.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_workspace::{Directories, RelPath};
use parking_lot::Mutex;
use serde_json::Value;

use crate::counters::Counters;
use crate::log::{Log, Record};
use crate::store::Store;
use crate::{Content, Delta, Disk, Edit, Error, History, Result, RunId, Version};

/// Each run's notes, oldest first.
pub type Notes = BTreeMap<RunId, Vec<Value>>;

pub struct Journal {
    pub(crate) directory: PathBuf,
    pub(crate) store: Store,
    pub(crate) logs: Mutex<BTreeMap<RunId, Log>>,
    /// The runs whose logs could not be read, with the reason.
    pub(crate) unreadable: BTreeMap<RunId, String>,
    /// Held from a change's first record to its last. Readers of the logs do not wait for it.
    pub(crate) changing: Mutex<()>,
    /// Keeps a sweep from deleting the contents of a backup that is being written. Locked after `changing`.
    pub(crate) backup_lock: Mutex<()>,
}

impl Journal {
    /// Reads the logs, and commits or rolls back a change that a crash interrupted.
    pub fn open(directory: &Path, disk: &Disk) -> Result<(Self, Notes)> {
        let runs = directory.join("runs");
        Directories::create_private(&runs)?;
        let (mut logs, mut unreadable) = (BTreeMap::new(), BTreeMap::new());
        for entry in fs::read_dir(&runs).map_err(Error::io("read", &runs))?.flatten() {
            let name = entry.file_name();
            let Some(run) = name.to_str().and_then(|name| name.strip_suffix(".jsonl")?.parse().ok()) else { continue };
            match Log::read(entry.path()) {
                Ok(log) => drop(logs.insert(run, log)),
                Err(error) => drop(unreadable.insert(run, error.to_string())),
            }
        }
        let store = Store::open(directory.join("objects"))?;
        let journal = Self {
            directory: directory.to_owned(),
            store,
            logs: Mutex::new(logs),
            unreadable,
            changing: Mutex::default(),
            backup_lock: Mutex::default(),
        };
        // If this fails, so will the next change, which retries and reports the error. Reading must still work.
        let _ = journal.recover_from_crash(disk);
        let notes = journal.logs.lock().iter_mut().map(|(&run, log)| (run, std::mem::take(&mut log.notes))).collect();
        Ok((journal, notes))
    }

    /// The runs whose logs could not be read, with the reason.
    pub fn unreadable(&self) -> &BTreeMap<RunId, String> {
        &self.unreadable
    }

    pub fn start_run(&self, notes: Vec<Value>) -> Result<RunId> {
        let mut logs = self.logs.lock();
        let last_run = logs.keys().next_back().max(self.unreadable.keys().next_back()).copied().unwrap_or(0);
        let run = last_run.max(Counters::read(&self.directory)?.last_run) + 1;
        let mut log = Log::new(self.get_log_file(run));
        log.append(Record::Notes(notes), false)?;
        log.notes.clear();
        logs.insert(run, log);
        Ok(run)
    }

    /// Appends `notes` atomically. With `durable` they survive a power failure, and not only a crash of the process.
    pub fn note(&self, run: RunId, notes: Vec<Value>, durable: bool) -> Result<()> {
        self.append(run, Record::Notes(notes), durable)
    }

    pub fn has_run(&self, run: RunId) -> bool {
        self.logs.lock().contains_key(&run)
    }

    pub fn history(&self, run: RunId) -> Arc<History> {
        self.logs.lock().get(&run).map(|log| log.history.clone()).unwrap_or_default()
    }

    /// Loads the content that `path` had at `version`, and verifies its hash.
    pub fn content(&self, path: &RelPath, version: &Version) -> Result<Content> {
        self.store.get(path.as_ref(), version)
    }

    /// Stores the old and the new content of `edit`.
    pub fn keep(&self, edit: &Edit) -> Result<Delta> {
        let put = |content: &Option<Content>| content.as_ref().map(|content| self.store.put(content)).transpose();
        let (path, moved_from) = (edit.path.clone(), edit.moved_from.clone());
        Ok(Delta {
            path,
            before: put(&edit.before)?,
            after: put(&edit.after)?,
            moved_from,
            new_directories: 0,
            in_editor: false,
            disk: None,
        })
    }

    /// Replaces the notes of a run that an earlier format stored. If they cannot be written now, they are written
    /// before the run's next record.
    pub fn migrate(&self, run: RunId, notes: Vec<Value>) -> Result<()> {
        self.logs.lock().get_mut(&run).ok_or(Error::NoSuchRun(run))?.migrate(notes)
    }

    /// The format of a run's notes.
    pub fn get_format(&self, run: RunId) -> u32 {
        self.logs.lock().get(&run).map_or(crate::FORMAT, |log| log.format)
    }

    pub(crate) fn get_log_file(&self, run: RunId) -> PathBuf {
        self.directory.join("runs").join(format!("{run}.jsonl"))
    }

    pub(crate) fn append(&self, run: RunId, record: Record, durable: bool) -> Result<()> {
        let mut logs = self.logs.lock();
        let log = logs.get_mut(&run).ok_or(Error::NoSuchRun(run))?;
        log.append(record, durable)?;
        // The caller knows the notes that it has just given.
        log.notes.clear();
        Ok(())
    }
}
