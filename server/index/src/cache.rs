//! Files' facts in sled, so that a restart parses only what changed. Any fault here just means parsing again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cairn_workspace::{Directories, RelPath, Stamp};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::File;

const PAGE_CACHE_BYTES: u64 = 1 << 20;
/// sled evicts pages only after many thousands of accesses, whatever its capacity. Closing it is what frees them.
const RECORDS_BEFORE_CLOSING: usize = 1_000;
/// A database that was just closed keeps its lock until sled's own threads let go of it.
const LOCK_WAIT: Duration = Duration::from_secs(1);

/// A file as it was read from the disk.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Record {
    pub stamp: Option<Stamp>,
    pub file: Arc<File>,
}

pub(crate) struct Cache {
    directory: PathBuf,
    db: Option<sled::Db>,
    /// Read or written since the database was opened.
    records_touched: usize,
    /// Seeds each record's checksum, so that one written by another build of cairn counts as damaged.
    build: u64,
}

impl Cache {
    pub fn new(directory: &Path) -> Self {
        let program = std::env::current_exe().and_then(std::fs::metadata).map(|it| (it.len(), it.modified().ok()));
        let build = xxh3_64(format!("{:?}", program.ok()).as_bytes());
        Self { directory: directory.join("facts"), db: None, records_touched: 0, build }
    }

    pub fn load(&mut self) -> FxHashMap<RelPath, Record> {
        if !self.directory.exists() {
            return FxHashMap::default();
        }
        let build = self.build;
        let loaded = self.open().ok().and_then(|db| {
            let decode = |value: sled::Result<sled::IVec>| {
                let value = value.ok()?;
                let (bytes, checksum) = value.split_last_chunk()?;
                (xxh3_64_with_seed(bytes, build).to_le_bytes() == *checksum).then_some(())?;
                let record: Record = postcard::from_bytes(bytes).ok()?;
                Some((record.file.path.clone(), record))
            };
            crate::install(|| db.iter().values().par_bridge().map(decode).collect())
        });
        let loaded = loaded.unwrap_or_else(|| {
            self.clear();
            FxHashMap::default()
        });
        self.records_touched += loaded.len();
        loaded
    }

    /// Stores the records, and removes the paths that have none.
    pub fn save(&mut self, updates: BTreeMap<RelPath, Option<Record>>) {
        self.records_touched += updates.len();
        let build = self.build;
        let saved = self.open().and_then(|db| {
            for (path, record) in updates {
                let Some(record) = record else {
                    db.remove(path.as_bytes())?;
                    continue;
                };
                let mut bytes = postcard::to_vec(&record).expect("records are plain data");
                bytes.extend(xxh3_64_with_seed(&bytes, build).to_le_bytes());
                db.insert(path.as_bytes(), bytes)?;
            }
            db.flush()
        });
        if let Err(error) = saved {
            tracing::warn!("the index cache could not be written, so the next start will parse again: {error}");
            self.clear();
        }
    }

    pub fn close_if_bulky(&mut self) {
        if self.records_touched > RECORDS_BEFORE_CLOSING {
            (self.db, self.records_touched) = (None, 0);
        }
    }

    pub fn clear(&mut self) {
        self.db = None;
        let _ = std::fs::remove_dir_all(&self.directory).or_else(|_| std::fs::remove_file(&self.directory));
    }

    fn open(&mut self) -> sled::Result<&sled::Db> {
        if let Some(db) = self.db.take() {
            return Ok(self.db.insert(db));
        }
        Directories::create_private(&self.directory).map_err(std::io::Error::other)?;
        let config = sled::Config::new().path(&self.directory).cache_capacity(PAGE_CACHE_BYTES).flush_every_ms(None);
        let deadline = Instant::now() + LOCK_WAIT;
        loop {
            // sled panics on some kinds of damage.
            let opened = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| config.open()));
            match opened.map_err(|_| std::io::Error::other("the cache is damaged"))? {
                Err(sled::Error::Io(_)) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
                opened => return Ok(self.db.insert(opened?)),
            }
        }
    }
}
