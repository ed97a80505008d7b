//! Lists by file id that snapshots share, so that making one costs what changed and not the workspace's size.

use std::sync::{Arc, OnceLock};

use crate::FileId;

const CHUNK: usize = 128;

/// Its clones share every chunk that they do not change.
#[derive(Clone, Default)]
pub(crate) struct ByFile<T>(Vec<Arc<[T; CHUNK]>>);

impl<T: Clone + Default> ByFile<T> {
    #[inline]
    pub fn get(&self, file: FileId) -> Option<&T> {
        Some(&self.0.get(file.0 as usize / CHUNK)?[file.0 as usize % CHUNK])
    }

    pub fn set(&mut self, file: FileId, value: T) {
        let at = file.0 as usize;
        self.reach(at + 1);
        Arc::make_mut(&mut self.0[at / CHUNK])[at % CHUNK] = value;
    }

    /// Returns the ids of all chunks that `other` does not share.
    pub fn list_unshared_ids(&self, other: &Self) -> impl Iterator<Item = FileId> {
        let is_unshared = |&chunk: &usize| {
            self.0.get(chunk).zip(other.0.get(chunk)).is_none_or(|(one, other)| !Arc::ptr_eq(one, other))
        };
        let chunks = (0..self.0.len().max(other.0.len())).filter(is_unshared);
        chunks.flat_map(|chunk| chunk * CHUNK..(chunk + 1) * CHUNK).map(|id| FileId(id as u32))
    }

    pub fn map(&self, convert: impl Fn(&T) -> T) -> Self {
        Self(self.0.iter().map(|chunk| Arc::new(chunk.each_ref().map(&convert))).collect())
    }

    fn reach(&mut self, id_limit: usize) {
        let chunks = id_limit.div_ceil(CHUNK).max(self.0.len());
        self.0.resize_with(chunks, || Arc::new(std::array::from_fn(|_| T::default())));
    }
}

/// Something worked out for each file on first use. Snapshots share a slot for as long as they would fill it alike.
pub struct Slots<T>(ByFile<Arc<OnceLock<T>>>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(ByFile::default())
    }
}

impl<T> Clone for Slots<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Slots<T> {
    #[inline]
    pub fn of(&self, file: FileId) -> &OnceLock<T> {
        self.0.get(file).expect("`renew` made a slot for every file")
    }

    /// Makes a slot for every id below the limit, and gives `files` empty ones of their own.
    pub fn renew(&mut self, id_limit: usize, files: impl IntoIterator<Item = FileId>) {
        self.0.reach(id_limit);
        files.into_iter().for_each(|file| self.0.set(file, Arc::default()));
    }

    pub fn emptied(&self) -> Self {
        Self(self.0.map(|_| Arc::default()))
    }

    /// The same slots, with what they hold allocated anew. Empty ones are still shared.
    pub fn copied(&self) -> Self
    where
        T: Clone,
    {
        Self(self.0.map(|slot| slot.get().map_or_else(|| slot.clone(), |value| Arc::new(value.clone().into()))))
    }
}
