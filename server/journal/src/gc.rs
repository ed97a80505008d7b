//! Measures the store, and deletes runs, backups and unreferenced objects (mark and sweep).
//!
//! Objects are shared, so an item's size depends on which other items are kept. Protected items are marked first, then
//! the droppable ones from newest to oldest until one does not fit. With `max_bytes` 100, a protected run that refers
//! to {A: 40}, and droppable runs that refer to {A, B: 50} and, earlier, {C: 20}, the first adds only 50 and is kept,
//! and the second is dropped.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use blake3::Hash;
use cairn_workspace::write;
use jiff::Timestamp;

use crate::backups::read_backup;
use crate::counters::Counters;
use crate::log::Log;
use crate::{BackupId, Error, Journal, Result, RunId};

/// Size limits of the store.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For the whole store.
    pub max_bytes: u64,
    /// A larger file is left out of workspace snapshots.
    pub max_file_bytes: u64,
}

/// A unit that is kept or dropped as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoreItem {
    Run(RunId),
    Backup(BackupId),
}

/// What [`Journal::sweep`] may delete. An item that it does not name is protected.
#[derive(Debug, Default, PartialEq)]
pub struct SweepPlan {
    /// Dropped regardless of size.
    pub dropped: BTreeSet<StoreItem>,
    /// Dropped in this order until the store fits in `max_bytes`.
    pub droppable: Vec<StoreItem>,
    pub max_bytes: u64,
    /// The names of the snapshots that each run needs for as long as it is kept.
    pub pinned_snapshots: BTreeMap<RunId, Vec<String>>,
    pub latest_snapshot: SnapshotPolicy,
}

/// What happens to the latest snapshot, which only saves the next command from copying the workspace again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SnapshotPolicy {
    Drop,
    #[default]
    KeepIfItFits,
    /// Also keeps it if the store exceeds `max_bytes` without it.
    KeepUnlessDroppingSuffices,
}

/// What [`Journal::sweep`] did.
pub struct Swept {
    pub dropped: BTreeSet<StoreItem>,
    pub bytes_before: u64,
    pub bytes_after: u64,
}

impl Journal {
    /// Whether the store is larger than `max_bytes`. Only the first call after a sweep lists the objects.
    pub fn exceeds(&self, max_bytes: u64) -> bool {
        let object_bytes = *self.store.bytes.lock().get_or_insert_with(|| measure_directory(&self.store.directory));
        object_bytes + self.measure_records() > max_bytes
    }

    /// The time at which each run and each backup was last written.
    pub fn list_last_activity(&self) -> BTreeMap<StoreItem, Timestamp> {
        let get_last_activity = |log: &Log| {
            let modified = log.file.metadata().and_then(|metadata| metadata.modified()).ok();
            let modified = modified.and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_else(Timestamp::now);
            log.history.all().last().map_or(modified, |checkpoint| checkpoint.time.max(modified))
        };
        let mut times: BTreeMap<_, _> =
            self.logs.lock().iter().map(|(&run, log)| (StoreItem::Run(run), get_last_activity(log))).collect();
        times.extend(
            self.read_backups().into_iter().filter_map(|(id, backup)| Some((StoreItem::Backup(id), backup.ok()?.time))),
        );
        times
    }

    /// Drops what `plan` allows, and then every object and snapshot that nothing refers to.
    ///
    /// No [`Tracker`](crate::Tracker) may outlive this call, because objects that it knows of may be deleted.
    pub fn sweep(&self, plan: &SweepPlan) -> Result<Swept> {
        if let Some(reason) = self.unreadable.values().next() {
            return Err(Error::Unreadable(format!("nothing is dropped while a run cannot be read: {reason}")));
        }
        let _change_guard = self.changing.lock();
        let _backup_guard = self.backup_lock.lock();
        *self.store.bytes.lock() = None;
        let objects = list_files(&self.store.directory);
        let bytes_before = objects.iter().map(|(_, size)| size).sum::<u64>() + self.measure_records();
        let object_sizes = objects.iter().filter_map(|(object, size)| Some((parse_hash(object)?, *size))).collect();
        let mut marked = MarkedObjects { object_sizes, ..MarkedObjects::default() };
        let dropped = self.mark_items(plan, &mut marked)?;

        // References are deleted before their objects, so that a crash leaves no dangling reference.
        self.delete_items(&dropped)?;
        let kept_pins = plan.pinned_snapshots.iter().filter(|(run, _)| !dropped.contains(&StoreItem::Run(**run)));
        let pinned_names: Vec<String> = kept_pins.flat_map(|(_, names)| names.clone()).collect();
        self.prune_snapshots(&pinned_names, |hashes, record_bytes| {
            let max_bytes = match plan.latest_snapshot {
                SnapshotPolicy::Drop => return false,
                SnapshotPolicy::KeepUnlessDroppingSuffices if marked.bytes > plan.max_bytes => u64::MAX,
                _ => plan.max_bytes,
            };
            marked.try_mark(&References { hashes, record_bytes }, max_bytes)
        })?;
        for (object, _) in objects {
            if !parse_hash(&object).is_some_and(|hash| marked.hashes.contains(&hash)) {
                write::fault_point().and_then(|()| fs::remove_file(&object)).map_err(Error::io("remove", &object))?;
            }
        }
        let bytes_after = measure_directory(&self.store.directory) + self.measure_records();
        Ok(Swept { dropped, bytes_before, bytes_after })
    }

    /// Marks the objects of the items that are kept, and returns the other items.
    fn mark_items(&self, plan: &SweepPlan, marked: &mut MarkedObjects) -> Result<BTreeSet<StoreItem>> {
        let named_items: BTreeSet<StoreItem> = plan.dropped.iter().chain(&plan.droppable).copied().collect();
        let mut candidates = BTreeMap::new();
        let mut add_item = |item: StoreItem, references: References, is_pending: bool| {
            if is_pending || !named_items.contains(&item) {
                marked.try_mark(&references, u64::MAX);
            } else {
                candidates.insert(item, references);
            }
        };
        for (&run, log) in self.logs.lock().iter() {
            let mut hashes = collect_hashes(log);
            hashes.extend(plan.pinned_snapshots.get(&run).into_iter().flat_map(|names| self.get_pinned_hashes(names)));
            add_item(StoreItem::Run(run), References { hashes, record_bytes: log.length }, log.pending.is_some());
        }
        for id in self.list_backup_ids() {
            let file = self.get_backup_file(id);
            let hashes = read_backup(&file)?.files.values().filter_map(|version| version.hash).collect();
            let record_bytes = file.metadata().map_err(Error::io("read", &file))?.len();
            add_item(StoreItem::Backup(id), References { hashes, record_bytes }, false);
        }
        for item in plan.droppable.iter().rev().filter(|item| !plan.dropped.contains(item)) {
            if candidates.get(item).is_some_and(|references| !marked.try_mark(references, plan.max_bytes)) {
                break;
            }
            candidates.remove(item);
        }
        Ok(candidates.into_keys().collect())
    }

    fn delete_items(&self, items: &BTreeSet<StoreItem>) -> Result<()> {
        let mut logs = self.logs.lock();
        let mut counters = Counters::read(&self.directory)?;
        counters.last_run = logs.keys().copied().fold(counters.last_run, u64::max);
        counters.last_backup = self.list_backup_ids().into_iter().fold(counters.last_backup, u64::max);
        for &item in items {
            // Written as late as possible: on a full disk, the deletions before it free the space.
            if item == StoreItem::Run(counters.last_run) || item == StoreItem::Backup(counters.last_backup) {
                counters.write(&self.directory)?;
            }
            match item {
                StoreItem::Run(run) => {
                    write::remove(&self.get_log_file(run))?;
                    logs.remove(&run);
                }
                StoreItem::Backup(id) => write::remove(&self.get_backup_file(id))?,
            }
        }
        Ok(())
    }

    /// The size of the logs, backup records and snapshots, without their objects.
    fn measure_records(&self) -> u64 {
        let log_bytes: u64 = self.logs.lock().values().map(|log| log.length).sum();
        log_bytes + measure_directory(&self.get_snapshot_directory()) + measure_directory(&self.get_backups_directory())
    }
}

/// The objects that one item refers to, and the size of its own file.
struct References {
    hashes: HashSet<Hash>,
    record_bytes: u64,
}

#[derive(Default)]
struct MarkedObjects {
    object_sizes: HashMap<Hash, u64>,
    hashes: HashSet<Hash>,
    /// The size of everything that is kept so far.
    bytes: u64,
}

impl MarkedObjects {
    /// Marks `references` and returns `true`, unless the total size would then exceed `max_bytes`.
    fn try_mark(&mut self, references: &References, max_bytes: u64) -> bool {
        let new_object_sizes =
            references.hashes.difference(&self.hashes).filter_map(|hash| self.object_sizes.get(hash));
        let bytes = self.bytes + references.record_bytes + new_object_sizes.sum::<u64>();
        if bytes <= max_bytes {
            self.hashes.extend(&references.hashes);
            self.bytes = bytes;
        }
        bytes <= max_bytes
    }
}

fn collect_hashes(log: &Log) -> HashSet<Hash> {
    let checkpoints = log.history.all().iter().chain(log.pending.iter().map(|(checkpoint, _)| checkpoint));
    let deltas = checkpoints.flat_map(|checkpoint| &checkpoint.files).chain(&log.pending_rollbacks);
    deltas.flat_map(|delta| delta.versions()).filter_map(|version| version.hash).collect()
}

fn parse_hash(object: &Path) -> Option<Hash> {
    Hash::from_hex(object.file_name()?.as_encoded_bytes()).ok()
}

fn measure_directory(directory: &Path) -> u64 {
    list_files(directory).iter().map(|(_, size)| size).sum()
}

/// The path and the size of each entry of `directory`.
fn list_files(directory: &Path) -> Vec<(PathBuf, u64)> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.len()))).collect()
}
