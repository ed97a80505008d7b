//! What cairn knows of words without a model: stems, filler, a programmers' thesaurus and a Chinese glossary.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) const MAX_GLOSSARY_CHARS: usize = 5;
pub(super) const MAX_PHRASE_WORDS: usize = 3;

const SYNONYMS: &str = include_str!("synonyms.txt");
const RELATED: &str = include_str!("related.txt");
const EVERYDAY: &str = include_str!("everyday.txt");
const CHINESE: &str = include_str!("chinese.txt");

/// Which list of the thesaurus a word is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExpansionKind {
    Synonym,
    /// Too loose to stand for the word, but a guide to its sense in code.
    Related,
    /// What code says for an everyday word or phrase.
    Jargon,
}

/// A word that may stand for another.
#[derive(Clone)]
pub(super) struct QueryExpansion {
    pub word: &'static str,
    pub stem: String,
    pub kind: ExpansionKind,
}

/// By stem. A phrase's key is its stems, joined by hyphens.
static THESAURUS: LazyLock<FxHashMap<String, Vec<QueryExpansion>>> = LazyLock::new(|| {
    let groups = |list, kind| entries(list).map(move |group| (group, group, kind));
    let everyday = pairs(EVERYDAY).map(|(said, meant)| (said, meant, ExpansionKind::Jargon));
    let mut thesaurus: FxHashMap<String, Vec<QueryExpansion>> = FxHashMap::default();
    for (said, meant, kind) in
        groups(SYNONYMS, ExpansionKind::Synonym).chain(groups(RELATED, ExpansionKind::Related)).chain(everyday)
    {
        let expansions: Vec<QueryExpansion> =
            meant.split_whitespace().map(|word| QueryExpansion { word, stem: stem(word), kind }).collect();
        for phrase in said.split_whitespace() {
            let key = phrase.split('-').map(stem).collect::<Vec<_>>().join("-");
            thesaurus.entry(key.clone()).or_default().extend(expansions.iter().filter(|it| it.stem != key).cloned());
        }
    }
    thesaurus
});

static GLOSSARY: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let words =
        |(chinese, english): (&'static str, &'static str)| chinese.split_whitespace().map(|it| (it, english.trim()));
    pairs(CHINESE).flat_map(words).collect()
});

fn entries(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.starts_with('#'))
}

fn pairs(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    entries(list).filter_map(|entry| entry.split_once('='))
}

/// Reads the lists, so that the first search need not.
pub(super) fn prepare() {
    LazyLock::force(&THESAURUS);
    LazyLock::force(&GLOSSARY);
}

/// The English words of the built-in lists, sorted. A general model lacks many of them.
pub fn programming_words() -> Vec<&'static str> {
    let lines = [SYNONYMS, RELATED, EVERYDAY, CHINESE].into_iter().flat_map(entries);
    let words = lines.flat_map(|line| line.split(|it: char| !it.is_ascii_alphabetic()));
    words.filter(|word| word.len() > 1).collect::<BTreeSet<_>>().into_iter().collect()
}

pub(crate) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The shortest listed word with this stem.
pub(super) fn listed_form(word_stem: &str) -> Option<&'static str> {
    static FORMS: LazyLock<FxHashMap<String, &str>> = LazyLock::new(|| {
        let mut words = programming_words();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        words.into_iter().map(|word| (stem(word), word)).collect()
    });
    FORMS.get(word_stem).copied()
}

/// Whether the word says nothing about what a sentence is about.
pub(crate) fn is_filler(word: &str) -> bool {
    static FILLER: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| include_str!("filler.txt").split_whitespace().collect());
    FILLER.contains(word)
}

/// What programmers write in place of the word or phrase with these stems, which hyphens join.
pub(super) fn find_expansions(stems: &str) -> &'static [QueryExpansion] {
    THESAURUS.get(stems).map_or(&[], Vec::as_slice)
}

/// The English for a Chinese word, likeliest first and separated by spaces; empty for filler.
pub(super) fn translate(word: &str) -> Option<&'static str> {
    GLOSSARY.get(word).copied()
}
