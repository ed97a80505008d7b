//! Every word that the workspace has held, numbered, with its stem.

use std::collections::BTreeMap;
use std::ops::Bound;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexicon;

/// The order of ids is an accident of history, so no answer may depend on it.
pub(super) type WordId = u32;

#[derive(Default)]
pub(super) struct Vocabulary {
    words: Vec<Box<str>>,
    ids: FxHashMap<Box<str>, WordId>,
    by_stem: BTreeMap<Box<str>, SmallVec<WordId, 4>>,
}

impl Vocabulary {
    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn add(&mut self, word: &str) -> WordId {
        if let Some(&id) = self.ids.get(word) {
            return id;
        }
        let id = self.words.len() as WordId;
        self.words.push(word.into());
        self.ids.insert(word.into(), id);
        self.by_stem.entry(lexicon::stem(word).into()).or_default().push(id);
        id
    }

    pub fn id_of(&self, word: &str) -> Option<WordId> {
        self.ids.get(word).copied()
    }

    pub fn word(&self, id: WordId) -> &str {
        &self.words[id as usize]
    }

    pub fn words(&self) -> impl Iterator<Item = (WordId, &str)> {
        (0..).zip(self.words.iter().map(AsRef::as_ref))
    }

    pub fn with_stem(&self, stem: &str) -> &[WordId] {
        self.by_stem.get(stem).map_or(&[], SmallVec::as_slice)
    }

    /// The stems that start with `stem` and are longer.
    pub fn longer_stems<'a>(&'a self, stem: &'a str) -> impl Iterator<Item = &'a str> {
        let after = self.by_stem.range::<str, _>((Bound::Excluded(stem), Bound::Unbounded));
        after.map(|(longer, _)| &**longer).take_while(move |longer| longer.starts_with(stem))
    }
}
