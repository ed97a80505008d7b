//! From a name to the files that may mention it, without a look at every file.

use std::sync::Arc;

use rayon::prelude::*;

use crate::sources::Lifespan;
use crate::{FileChange, FileId, Name, Sources};

/// A row holds a file's id in these bits, and the rest of a name's hash above them.
const ID_MASK: u64 = (1 << 24) - 1;
/// The table is made again when more files than this, and than one in [`STALE_SHARE`], have changed since.
const MIN_STALE_FILES: usize = 256;
const STALE_SHARE: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct Mentions {
    /// Sorted.
    rows: Arc<Vec<u64>>,
    /// The files that changed since `rows` was made, sorted.
    stale: Vec<FileId>,
}

impl Mentions {
    /// Those of `sources`, which differ from the sources of `self` by `changes`.
    pub fn after(&self, changes: &[FileChange], sources: &Sources, lifespan: Lifespan) -> Self {
        let mut stale: Vec<FileId> = self.stale.iter().copied().chain(changes.iter().map(|it| it.file)).collect();
        stale.sort();
        stale.dedup();
        // Or else, while the workspace is just short of a new table, each of its forks would make one and drop it.
        let threshold_factor = if lifespan == Lifespan::Fork { 2 } else { 1 };
        if stale.len() <= threshold_factor * MIN_STALE_FILES.max(sources.id_limit() / STALE_SHARE) {
            return Self { rows: self.rows.clone(), stale };
        }
        let names = || sources.files().filter_map(|(id, file)| Some((id, file.facts.as_ref()?.mentioned())));
        let mut rows = Vec::with_capacity(names().map(|(_, names)| names.len()).sum());
        names().for_each(|(id, names)| rows.extend(names.iter().map(|&name| key(name) | u64::from(id.0))));
        crate::install(|| rows.par_sort_unstable());
        Self { rows: Arc::new(rows), stale: Vec::new() }
    }

    /// Every file that mentions `name`, among a few that do not, in no order and with repeats.
    pub fn candidates(&self, name: Name) -> impl Iterator<Item = FileId> {
        let from = &self.rows[self.rows.partition_point(|&row| row < key(name))..];
        let listed = from.iter().take_while(move |&&row| row & !ID_MASK == key(name));
        listed.map(|row| FileId((row & ID_MASK) as u32)).chain(self.stale.iter().copied())
    }
}

fn key(name: Name) -> u64 {
    name.bits() & !ID_MASK
}
