use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use cairn_language_api::{Facts, Lifespan};
use cairn_workspace::{Change, RelPath, Subscription, Workspace};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Record};
use crate::snapshot::HEAVY_AFTER_FILES;
use crate::{Error, File, MAX_FILE_BYTES, SearchDataBuilder, Skipped, Snapshot, Totals, install, memory};

/// Follows a workspace and hands out snapshots of it. Its methods block.
pub struct Index {
    workspace: Arc<Workspace>,
    search_data_builder: Option<SearchDataBuilder>,
    state: Mutex<State>,
    cache: Mutex<Cache>,
    /// What the cache does not hold yet.
    unstored: Mutex<BTreeMap<RelPath, Option<Record>>>,
    meter: Meter,
    last_asked: Mutex<Instant>,
}

struct State {
    changes: Subscription,
    /// `None` until the first is asked for.
    current: Option<Snapshot>,
    /// The files as they were last read from the disk.
    records: FxHashMap<RelPath, Record>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Idle,
    Parsing,
    Resolving,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Progress {
    pub phase: Phase,
    pub done: usize,
    pub total: usize,
}

#[derive(Default)]
struct Meter {
    phase: AtomicU8,
    done: AtomicUsize,
    total: AtomicUsize,
    read: AtomicUsize,
}

impl Index {
    /// Returns at once; the first snapshot does the work. A thread of its own keeps the index warm and the cache
    /// written while nothing else happens.
    pub fn open(workspace: Arc<Workspace>, search_data_builder: Option<SearchDataBuilder>) -> Arc<Self> {
        let index = Arc::new(Self {
            state: Mutex::new(State::new(&workspace)),
            cache: Mutex::new(Cache::new(&workspace.directories().cache_of(workspace.root()))),
            unstored: Mutex::default(),
            meter: Meter::default(),
            last_asked: Mutex::new(Instant::now()),
            workspace,
            search_data_builder,
        });
        let weak = Arc::downgrade(&index);
        std::thread::spawn(move || crate::idle::tend(&weak));
        index
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.workspace
    }

    /// The workspace with every write made before this call, on disk or in a buffer.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        *self.last_asked.lock() = Instant::now();
        self.catch_up()
    }

    pub(crate) fn last_asked(&self) -> Instant {
        *self.last_asked.lock()
    }

    pub(crate) fn catch_up(&self) -> Result<Snapshot, Error> {
        let mut state = self.state.lock();
        let changes = match state.current {
            Some(_) => state.changes.take()?,
            None => self.load(&mut state)?,
        };
        let before = state
            .current
            .clone()
            .unwrap_or_else(|| Snapshot::empty(Some(self.workspace.clone()), self.search_data_builder));
        let after = if changes.is_empty() { before } else { self.apply(&mut state.records, &before, changes) };
        Ok(state.current.insert(after).clone())
    }

    /// The latest snapshot, without catching up or waiting; `None` while one is being made.
    pub fn peek(&self) -> Option<Snapshot> {
        self.state.try_lock()?.current.clone()
    }

    /// A snapshot with every file resolved.
    pub fn complete(&self) -> Result<(Snapshot, Totals), Error> {
        let mut snapshot = self.snapshot()?;
        let mut files = snapshot.source_files();
        files.retain(|&file| !snapshot.is_resolved(file));
        let resolve = |snapshot, batch| {
            let snapshot = self.lighten_if_heavy(snapshot);
            snapshot.resolve_reporting(batch, &|| self.meter.tick());
            snapshot
        };
        let batches = files.chunks(HEAVY_AFTER_FILES);
        snapshot = self.meter.run(Phase::Resolving, files.len(), || batches.fold(snapshot, resolve));
        let totals = snapshot.totals();
        Ok((snapshot, totals))
    }

    /// Forgets everything, the cache too, so that the next snapshot reads every file.
    pub fn reset(&self) {
        let mut state = self.state.lock();
        *state = State::new(&self.workspace);
        let mut cache = self.cache.lock();
        self.unstored.lock().clear();
        cache.clear();
    }

    pub fn progress(&self) -> Progress {
        let phase = [Phase::Idle, Phase::Parsing, Phase::Resolving][usize::from(self.meter.phase.load(Relaxed))];
        Progress { phase, done: self.meter.done.load(Relaxed), total: self.meter.total.load(Relaxed) }
    }

    /// How many files this process has parsed or scanned, as opposed to taking them from the cache.
    pub fn files_read(&self) -> usize {
        self.meter.read.load(Relaxed)
    }

    /// Writes what the cache lacks. Call it before the process ends.
    pub fn flush(&self) {
        let mut cache = self.cache.lock();
        let unstored = std::mem::take(&mut *self.unstored.lock());
        if !unstored.is_empty() {
            cache.save(unstored);
        }
        cache.close_if_bulky();
    }

    pub(crate) fn lighten_if_heavy(&self, snapshot: Snapshot) -> Snapshot {
        if snapshot.is_heavy() { self.swap(snapshot, Snapshot::without_caches) } else { snapshot }
    }

    /// Gives back all that can be unpacked or worked out again, if that is much.
    pub(crate) fn repack(&self, snapshot: Snapshot) -> Snapshot {
        let unpacked = snapshot.files().filter(|(_, file)| file.facts.as_ref().is_some_and(Facts::is_unpacked));
        if unpacked.count() < HEAVY_AFTER_FILES {
            return snapshot;
        }
        // Repacking holds every file twice for a moment, so the tables go first.
        let light = self.swap(snapshot, Snapshot::without_caches);
        memory::release_memory();
        let packed = self.swap(light, Snapshot::repacked);
        memory::release_memory();
        packed
    }

    /// Swaps `heavy`, if it is still the latest snapshot, for an equal one that takes less memory.
    fn swap(&self, heavy: Snapshot, how: fn(&Snapshot) -> Snapshot) -> Snapshot {
        let light = how(&heavy);
        let state = &mut *self.state.lock();
        if let Some(current) = state.current.as_mut().filter(|current| current.is_same(&heavy)) {
            *current = light.clone();
            for (path, record) in &mut state.records {
                let shown = light.id_of(path).and_then(|id| light.get(id));
                if let Some(file) = shown.filter(|file| file.is_same_version(&record.file)) {
                    record.file = file.clone();
                }
            }
            for (path, record) in self.unstored.lock().iter_mut() {
                *record = state.records.get(path).cloned();
            }
        }
        light
    }

    /// The first look at the files, while the cache is read beside it.
    fn load(&self, state: &mut State) -> Result<Vec<Change>, Error> {
        let (records, changes) = std::thread::scope(|scope| {
            let walk = scope.spawn(|| state.changes.take());
            (self.cache.lock().load(), walk.join().expect("the walk does not panic"))
        });
        let changes = changes?;
        let gone = records.keys().filter(|&path| changes.binary_search_by(|change| change.path.cmp(path)).is_err());
        let gone: Vec<Change> = gone.map(|path| Change { path: path.clone(), disk: None, unsaved: None }).collect();
        state.records = records;
        Ok(changes.into_iter().chain(gone).collect())
    }

    fn apply(&self, records: &mut FxHashMap<RelPath, Record>, before: &Snapshot, changes: Vec<Change>) -> Snapshot {
        let read = |change: &Change| {
            let known = records.get(&change.path);
            let shown = before.id_of(&change.path).and_then(|id| before.get(id));
            let reuse_or_parse = |content: &[u8]| {
                let hash = File::hash_of(content);
                let same = [shown, known.map(|it| &it.file)].into_iter().flatten().find(|file| file.hash == hash);
                same.cloned().unwrap_or_else(|| {
                    self.meter.read.fetch_add(1, Relaxed);
                    File::new(&change.path, content, self.search_data_builder)
                })
            };
            let record = self.read_record(change, known, reuse_or_parse);
            let unsaved = change.unsaved.as_ref().map(|text| reuse_or_parse(text.as_bytes()));
            self.meter.tick();
            (unsaved.or_else(|| record.as_ref().map(|record| record.file.clone())), record)
        };
        let read: Vec<_> = self
            .meter
            .run(Phase::Parsing, changes.len(), || install(|| changes.par_iter().with_max_len(8).map(read).collect()));

        let mut overlay = before.overlay().clone();
        let mut unstored = self.unstored.lock();
        let mut updates = Vec::with_capacity(changes.len());
        for (Change { path, unsaved, .. }, (file, record)) in changes.into_iter().zip(read) {
            match unsaved {
                Some(text) => overlay.insert(path.clone(), Some(text)),
                None => overlay.remove(&path),
            };
            let old = match &record {
                Some(record) => records.insert(path.clone(), record.clone()),
                None => records.remove(&path),
            };
            let version = |record: &Record| (record.stamp, record.file.hash);
            if old.as_ref().map(version) != record.as_ref().map(version) {
                unstored.insert(path.clone(), record);
            }
            updates.push((path, file));
        }
        drop(unstored);
        before.advance(updates, overlay, Lifespan::Workspace)
    }

    /// A symlink has no record: its target is indexed under its own path.
    fn read_record(
        &self,
        change: &Change,
        known: Option<&Record>,
        parse: impl Fn(&[u8]) -> Arc<File>,
    ) -> Option<Record> {
        let entry = change.disk.filter(|entry| entry.is_indexed && !entry.is_symlink)?;
        if let Some(known) = known.filter(|known| known.stamp.is_some() && known.stamp == entry.stamp) {
            return Some(known.clone());
        }
        let skip = |reason| Arc::new(File::skipped(&change.path, reason));
        let file = if entry.size > MAX_FILE_BYTES {
            skip(Skipped::TooLarge)
        } else {
            match self.workspace.read_disk(&change.path) {
                Ok(content) => parse(&content?),
                Err(error) => skip(Skipped::Unreadable(error.to_string())),
            }
        };
        Some(Record { stamp: entry.stamp, file })
    }
}

impl State {
    fn new(workspace: &Arc<Workspace>) -> Self {
        Self { changes: workspace.subscribe(), current: None, records: FxHashMap::default() }
    }
}

impl Meter {
    fn run<T>(&self, phase: Phase, total: usize, work: impl FnOnce() -> T) -> T {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
        self.phase.store(phase as u8, Relaxed);
        let result = work();
        self.phase.store(Phase::Idle as u8, Relaxed);
        result
    }

    fn tick(&self) {
        self.done.fetch_add(1, Relaxed);
    }
}
