//! The searchable files with their words numbered alike, kept in step with whichever snapshot is searched.
//!
//! There is no inverted index: a query runs through every file's list of words, which takes a few milliseconds for
//! ten thousand files, costs the same however many synonyms it has, and leaves nothing to update but changed files.

use std::sync::Arc;

use cairn_index::{File, FileId, Snapshot};
use cairn_workspace::RelPath;
use rayon::prelude::*;

use super::file_data::{Field, FileSearchData};
use super::vocabulary::{Vocabulary, WordId};
use crate::Error;
use crate::names::files_within;
use crate::role::Role;

const FILES_PER_BATCH: usize = 512;
/// Of a frequency that is stored in a byte.
const STEPS_PER_UNIT: f32 = 4.0;
/// The first words of a doc comment say what its symbol is for.
const SUMMARY_WORDS: usize = 10;
const SUMMARY_FACTOR: f32 = 2.0;
const PATH_FACTOR: f32 = 3.0;
/// How much the tests inside a source file say about that file.
const INLINE_TEST_SHARE: f32 = 0.1;
/// Below 1, so that the one odd word of a question does not outweigh all the others.
const IDF_EXPONENT: f32 = 0.7;

impl Field {
    /// How much one occurrence counts.
    pub(super) fn weight(self) -> f32 {
        match self {
            Self::Code => 0.5,
            Self::Comment | Self::String => 1.0,
            Self::Name => 1.5,
        }
    }
}

/// How one word occurs in one file.
#[derive(Clone, Copy)]
pub(super) struct Count {
    frequency: u8,
    passages: u8,
}

impl Count {
    /// Weighted by field.
    pub fn frequency(self) -> f32 {
        f32::from(self.frequency) / STEPS_PER_UNIT
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    /// The path and the hash of the content.
    version: (RelPath, u64),
    pub role: Role,
    /// In the search data's order.
    pub words: Box<[WordId]>,
    pub counts: Box<[Count]>,
    /// The weight of all its words, of those in its code, and of those in comments inside code, as opposed to docs.
    pub length: f32,
    pub code_length: f32,
    pub remarks_length: f32,
    passages: usize,
}

/// The files that a search covers, and how their words are spread.
pub(super) struct Scope {
    within: RelPath,
    /// In path order.
    pub files: Vec<FileId>,
    /// For each word, the number of passages that hold it.
    pub spread: Vec<u32>,
    /// The words of text that people wrote, as opposed to those of data.
    pub written: Vec<WordId>,
    pub passages: usize,
    pub mean_length: f32,
    pub mean_passage_length: f32,
}

impl Scope {
    /// Inverse document frequency, over passages.
    pub fn compute_idf(&self, spread: u32) -> f32 {
        (1.0 + (self.passages as f32 + 1.0) / (spread as f32 + 1.0)).ln().powf(IDF_EXPONENT)
    }
}

#[derive(Default)]
pub(super) struct Catalog {
    pub vocabulary: Vocabulary,
    entries: Vec<Option<Entry>>,
    /// That of the last search, while no file changes.
    scope: Option<Arc<Scope>>,
}

impl Catalog {
    pub fn entry(&self, file: FileId) -> &Entry {
        self.entries[file.0 as usize].as_ref().expect("the catalog has followed the snapshot")
    }

    pub fn follow(&mut self, snapshot: &Snapshot) {
        self.entries.resize_with(self.entries.len().max(snapshot.id_limit()), || None);
        let current = (0..).map(FileId).zip(&self.entries);
        let stale = current.filter(|(id, entry)| {
            entry.as_ref().map(|it| (&it.version.0, it.version.1)) != snapshot.get(*id).map(|it| (&it.path, it.hash))
        });
        let stale: Vec<FileId> = stale.map(|(id, _)| id).collect();
        for batch in stale.chunks(FILES_PER_BATCH) {
            self.scope = None;
            let read = |&id: &FileId| snapshot.get(id).map(|file| Entry::new(file, &self.vocabulary));
            let fresh: Vec<_> = cairn_index::install(|| batch.par_iter().map(read).collect());
            for (id, fresh) in batch.iter().zip(fresh) {
                self.entries[id.0 as usize] = fresh.map(|(mut entry, unknown)| {
                    unknown.into_iter().for_each(|(at, word)| entry.words[at] = self.vocabulary.add(word));
                    // Copied, since what a pool thread allocated would pin the pages of its scratch data.
                    entry.clone()
                });
            }
        }
    }

    pub fn scope(&mut self, snapshot: &Snapshot, within: &RelPath) -> Result<Arc<Scope>, Error> {
        if let Some(scope) = self.scope.as_ref().filter(|scope| scope.within == *within) {
            return Ok(scope.clone());
        }
        let mut files = files_within(snapshot, within)?;
        files.retain(|&file| !self.entry(file).words.is_empty());
        let mut spread = vec![0; self.vocabulary.len()];
        let mut is_written = vec![false; self.vocabulary.len()];
        let entries = || files.iter().map(|&file| self.entry(file));
        for entry in entries() {
            for (&word, count) in entry.words.iter().zip(&entry.counts) {
                spread[word as usize] += u32::from(count.passages);
                is_written[word as usize] |= !matches!(entry.role, Role::Generated | Role::Data);
            }
        }
        let has_source = entries().any(|entry| entry.role == Role::Source);
        let typical = || entries().filter(|entry| entry.role == Role::Source || !has_source);
        let length = typical().map(|entry| entry.length).sum::<f32>().max(1.0);
        let scope = Scope {
            within: within.clone(),
            written: (0..).zip(is_written).filter_map(|(word, is_written)| is_written.then_some(word)).collect(),
            passages: entries().map(|entry| entry.passages).sum(),
            mean_length: length / typical().count().max(1) as f32,
            mean_passage_length: length / typical().map(|entry| entry.passages).sum::<usize>().max(1) as f32,
            spread,
            files,
        };
        Ok(self.scope.insert(Arc::new(scope)).clone())
    }
}

impl Entry {
    /// With the words that `vocabulary` lacks, which the caller has to number.
    fn new<'a>(file: &'a Arc<File>, vocabulary: &Vocabulary) -> (Self, Vec<(usize, &'a str)>) {
        let mut entry = Self {
            version: (file.path.clone(), file.hash),
            role: Role::of(&file.path),
            words: Box::default(),
            counts: Box::default(),
            length: 0.0,
            code_length: 0.0,
            remarks_length: 0.0,
            passages: 0,
        };
        let mut unknown = Vec::new();
        let Some(search_data) = FileSearchData::read(&file.search_data) else { return (entry, unknown) };
        let number = |(at, word)| {
            vocabulary.id_of(word).unwrap_or_else(|| {
                unknown.push((at, word));
                0
            })
        };
        entry.words = search_data.words().enumerate().map(number).collect();
        entry.passages = search_data.passage_count();
        // For each word: its weight, its passages, and the last of those.
        let mut tally = vec![(0.0_f32, 0_u8, usize::MAX); entry.words.len()];
        for at in 0..entry.passages {
            let is_aside = entry.role != Role::Test && search_data.passage(at).is_some_and(|passage| passage.is_test);
            let share = if is_aside { INLINE_TEST_SHARE } else { 1.0 };
            let mut is_past_docs = false;
            for (position, token) in search_data.tokens_of(at).enumerate() {
                let is_summary = token.field == Field::Comment && position < SUMMARY_WORDS;
                let weight = token.field.weight()
                    * if is_summary { SUMMARY_FACTOR } else { 1.0 }
                    * if at == 0 { PATH_FACTOR } else { share };
                let (total, passages, last) = &mut tally[token.word];
                *total += weight;
                *passages = passages.saturating_add(u8::from(std::mem::replace(last, at) != at));
                entry.length += weight;
                entry.code_length += if token.field == Field::Code { weight } else { 0.0 };
                is_past_docs |= token.field != Field::Comment;
                entry.remarks_length += if is_past_docs && token.field == Field::Comment { weight } else { 0.0 };
            }
        }
        let count =
            |(total, passages, _): (f32, u8, _)| Count { frequency: (total * STEPS_PER_UNIT).ceil() as u8, passages };
        entry.counts = tally.into_iter().map(count).collect();
        (entry, unknown)
    }
}
