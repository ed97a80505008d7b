//! Keeps the store and the manifest up to date with the workspace.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::SystemTime;

use cairn_workspace::{Directories, Entry, RelPath, Subscription, Workspace};
use rayon::prelude::*;

use super::comparison::{Comparison, EarlierStates};
use super::manifest::{Batch, ManifestPosition};
use super::pin::{INLINE_LATEST, Pin};
use super::records::RecordWriter;
use super::state::{FileState, FileStates};
use crate::{Error, Journal, Limits, Result};

/// A manifest is rewritten when its updates exceed twice the file count by this number.
const COMPACTION_SLACK: usize = 1024;

/// Takes snapshots and compares the workspace with them. It must be dropped when the store is swept.
pub struct Tracker {
    journal: Arc<Journal>,
    workspace: Arc<Workspace>,
    changes: Subscription,
    files: FileStates,
    /// The total size of the stored states in `files`.
    stored_bytes: u64,
    /// What the workspace has reported and `files` does not show yet.
    unread: BTreeMap<RelPath, Option<Entry>>,
    /// The paths whose state in `files` is not in the manifest yet.
    unwritten: BTreeSet<RelPath>,
    position: Option<ManifestPosition>,
    manifest_update_count: usize,
    /// The pinned snapshots that this tracker has taken or loaded, by name.
    snapshots: HashMap<String, EarlierStates>,
}

impl Tracker {
    pub fn new(journal: Arc<Journal>, workspace: Arc<Workspace>) -> Self {
        let manifest = journal.find_latest_generation().and_then(|latest| journal.read_manifest(latest, u64::MAX));
        let position = manifest.as_ref().map(|manifest| manifest.position);
        let manifest_update_count = manifest.as_ref().map_or(0, |manifest| manifest.update_count);
        let files = manifest.map(|manifest| manifest.files).unwrap_or_else(|| {
            let latest = Pin::read(&journal.get_pin_path(INLINE_LATEST));
            let mut files = latest.and_then(|pin| pin.load_files(&journal)).unwrap_or_default();
            files.retain(|path, _| !path.is_secret());
            files
        });
        Self {
            changes: workspace.subscribe(),
            stored_bytes: files.values().map(get_stored_size).sum(),
            // The subscription's first batch names the files that still exist.
            unread: files.keys().map(|path| (path.clone(), None)).collect(),
            unwritten: BTreeSet::new(),
            snapshots: HashMap::new(),
            journal,
            workspace,
            files,
            position,
            manifest_update_count,
        }
    }

    /// Takes a snapshot that lasts, also over a crash, until it is released under `name`.
    pub fn pin_snapshot(&mut self, name: &str, limits: &Limits) -> Result<()> {
        self.update_files(limits)?;
        let taken = SystemTime::now();
        // The objects must be durable before a manifest refers to them.
        self.journal.store.sync(&[])?;
        Directories::create_private(&self.journal.get_snapshot_directory())?;
        let previous_generation = self.position.map(|position| position.generation);
        let position = self.write_manifest()?;
        let path = self.journal.get_pin_path(name);
        Pin::create(&path, taken, position)?;
        self.journal.store.sync(&[self.journal.get_manifest_path(position.generation), path])?;
        if previous_generation != Some(position.generation) {
            self.journal.remove_superseded_manifests(position.generation);
        }
        self.snapshots.insert(name.to_owned(), EarlierStates::new());
        Ok(())
    }

    /// Compares the workspace with snapshot `name`. Returns `None` if that snapshot is missing or damaged.
    pub fn compare_snapshot(&mut self, name: &str, limits: &Limits) -> Result<Option<Comparison<'_>>> {
        let Some(pin) = Pin::read(&self.journal.get_pin_path(name)) else { return Ok(None) };
        if !self.snapshots.contains_key(name) {
            let Some(files) = pin.load_files(&self.journal) else { return Ok(None) };
            let paths = files.keys().chain(self.files.keys()).filter(|path| files.get(*path) != self.files.get(*path));
            let earlier = paths.map(|path| (path.clone(), files.get(path).copied())).collect();
            self.snapshots.insert(name.to_owned(), earlier);
        }
        self.update_files(limits)?;
        Ok(Some(Comparison {
            taken: pin.taken,
            trace: pin.trace,
            root: self.workspace.root(),
            earlier: &self.snapshots[name],
            current: &self.files,
            directories: Default::default(),
        }))
    }

    /// Frees the memory of snapshot `name`. [`Journal::release_snapshot`] removes it from the disk.
    pub fn unload_snapshot(&mut self, name: &str) {
        self.snapshots.remove(name);
    }

    /// Returns the state of `path` at the last snapshot or comparison; `None` if it was absent or ignored.
    pub fn get_state(&self, path: &RelPath) -> Option<FileState> {
        self.files.get(path).copied()
    }

    fn write_manifest(&mut self) -> Result<ManifestPosition> {
        let max_update_count = 2 * self.files.len() + COMPACTION_SLACK;
        let appendable = self.position.filter(|_| self.manifest_update_count <= max_update_count);
        let (generation, batch): (u64, Batch) = match appendable {
            Some(position) if self.unwritten.is_empty() => return Ok(position),
            Some(position) => {
                (position.generation, self.unwritten.iter().map(|path| (path.clone(), self.get_state(path))).collect())
            }
            None => (
                self.journal.find_latest_generation().map_or(1, |latest| latest + 1),
                self.files.iter().map(|(path, state)| (path.clone(), Some(*state))).collect(),
            ),
        };
        let path = self.journal.get_manifest_path(generation);
        let writer = match appendable {
            Some(position) => RecordWriter::open(&path, position.length),
            None => RecordWriter::create(&path),
        };
        let length = writer.and_then(|mut writer| writer.append(&batch).map(|()| writer.length));
        let position = ManifestPosition { generation, length: length.map_err(Error::io("write", &path))? };
        self.manifest_update_count = batch.len() + appendable.map_or(0, |_| self.manifest_update_count);
        self.position = Some(position);
        self.unwritten.clear();
        Ok(position)
    }

    fn update_files(&mut self, limits: &Limits) -> Result<()> {
        self.unread.extend(self.changes.take()?.into_iter().map(|change| (change.path, change.disk)));
        let is_current = |path: &RelPath, entry: &Option<Entry>| match (self.files.get(path), entry) {
            (Some(state), Some(entry)) => state.stamp.is_some() && state.stamp == entry.stamp,
            (state, entry) => state.is_none() && entry.is_none(),
        };
        let mut stale: Vec<_> = self.unread.iter().filter(|(path, entry)| !is_current(path, entry)).collect();
        // If the workspace exceeds `max_bytes`, the largest files are the ones that are not stored.
        stale.sort_by_key(|(_, entry)| entry.map(|entry| entry.size));
        let mut total_bytes = self.stored_bytes;
        let mut should_store = |path: &RelPath, size: u64| {
            if path.is_secret() || size > limits.max_file_bytes {
                return false;
            }
            self.files.get(path).is_some_and(FileState::is_stored) || {
                total_bytes += size;
                total_bytes <= limits.max_bytes
            }
        };
        let captures: Vec<_> =
            stale.into_iter().map(|(path, entry)| (path, entry.map(|entry| should_store(path, entry.size)))).collect();
        let capture = |(path, store_content): (&RelPath, Option<bool>)| match store_content {
            Some(store) => Ok((path.clone(), self.journal.capture_file(&self.workspace.absolute(path), store)?)),
            None => Ok((path.clone(), None)),
        };
        for (path, state) in captures.into_par_iter().map(capture).collect::<Result<Batch>>()? {
            self.set_state(path, state);
        }
        self.unread.clear();
        Ok(())
    }

    fn set_state(&mut self, path: RelPath, state: Option<FileState>) {
        let previous = match state {
            Some(state) => self.files.insert(path.clone(), state),
            None => self.files.remove(&path),
        };
        self.stored_bytes += state.as_ref().map_or(0, get_stored_size);
        self.stored_bytes -= previous.as_ref().map_or(0, get_stored_size);
        for earlier in self.snapshots.values_mut() {
            earlier.entry(path.clone()).or_insert(previous);
        }
        self.unwritten.insert(path);
    }
}

fn get_stored_size(state: &FileState) -> u64 {
    if state.is_stored() { state.version.size } else { 0 }
}
