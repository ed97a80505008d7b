//! Turns each word of a query into the words of the workspace that could stand for it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::catalog::Scope;
use super::lexicon::{ExpansionKind, QueryExpansion};
use super::meaning::Meanings;
use super::query::{Query, Term};
use super::vocabulary::{Vocabulary, WordId};
use super::{Signal, Signals, lexicon, words};

const MIN_PREFIX_BYTES: usize = 4;
const MAX_LONGER_STEMS: usize = 30;
const MAX_NEIGHBOURS: usize = 8;
const MIN_COSINE: f32 = 0.3;
/// A word that the workspace lacks is taken to be this rare.
const PASSAGES_PER_TYPICAL_WORD: usize = 500;

// How close each kind of stand-in is, at best, to the query's own word.
const JOINED: f32 = 0.9;
const OTHER_TRANSLATION: f32 = 0.8;
const NEIGHBOUR: f32 = 0.85;
const SYNONYM: f32 = 0.75;
const JARGON: f32 = 0.7;
const PREFIX: f32 = 0.7;
const RESPELLING: f32 = 0.5;
const LONE_CHARACTER_NEIGHBOUR: f32 = 0.4;
/// A translation's expansions are two steps from the word.
const TRANSLATED_KIN: f32 = 0.75;
/// What a further stand-in counts for in a text that has a better one.
const FURTHER_STAND_IN: f32 = 0.5;

/// One stem's part in one concept.
#[derive(Clone, Copy)]
pub(super) struct Sense {
    pub concept: usize,
    /// 1 for the query's own word.
    pub closeness: f32,
    /// Closeness times idf.
    pub weight: f32,
}

/// A query in the workspace's words. A concept is a distinct word of the query with its stand-ins.
pub(super) struct Concepts {
    /// For each word of the vocabulary, one more than its stem's position in `senses`; 0 if it plays no part.
    slots: Vec<u16>,
    pub senses: Vec<SmallVec<Sense, 2>>,
    /// For each concept, the most that it can add to a score.
    pub weights: Vec<f32>,
    /// For each term of the query, its concept.
    pub order: Vec<usize>,
    /// Whether the workspace lacks one of the query's own words.
    pub lacks_word: bool,
    /// The meaning of the whole query; empty without a model.
    pub query_embedding: Vec<f32>,
}

impl Concepts {
    /// The score of a text that has every concept in full.
    pub fn total_weight(&self) -> f32 {
        self.weights.iter().sum::<f32>().max(f32::MIN_POSITIVE)
    }

    /// BM25 in which each concept counts once, mostly by its best stand-in. `best` is zeroed scratch space, and is
    /// left so.
    pub fn score(&self, frequencies: impl IntoIterator<Item = (usize, f32)>, half: f32, best: &mut [f32]) -> f32 {
        for (slot, frequency) in frequencies {
            for sense in &self.senses[slot] {
                let (known, new) = (best[sense.concept], sense.weight * frequency / (frequency + half));
                let unexplained = 1.0 - known.max(new) / self.weights[sense.concept];
                best[sense.concept] = known.max(new) + FURTHER_STAND_IN * known.min(new) * unexplained;
            }
        }
        best.iter_mut().map(std::mem::take).sum()
    }

    #[inline]
    pub fn slot(&self, word: WordId) -> Option<usize> {
        usize::from(self.slots[word as usize]).checked_sub(1)
    }
}

pub(super) struct Expander<'a> {
    pub vocabulary: &'a Vocabulary,
    pub scope: &'a Scope,
    pub meanings: Option<&'a Meanings>,
    pub signals: Signals,
}

/// Stems, with their closeness to a query's word.
#[derive(Default)]
struct StandIns(BTreeMap<String, f32>);

impl Expander<'_> {
    pub fn expand(&self, query: &Query) -> Concepts {
        let mut distinct: Vec<(String, &Term)> = Vec::new();
        let mut order = Vec::new();
        for term in &query.terms {
            let key = if term.english.is_empty() { lexicon::stem(&term.word) } else { term.english.to_owned() };
            let known = distinct.iter().position(|(other, _)| *other == key);
            order.push(known.unwrap_or(distinct.len()));
            distinct.extend(known.is_none().then_some((key, term)));
        }
        let terms: Vec<&Term> = distinct.into_iter().map(|(_, term)| term).collect();
        let mut stand_ins: Vec<StandIns> =
            cairn_index::install(|| terms.par_iter().map(|it| self.stand_ins(it)).collect());
        // "file name" is also `filename`.
        for (pair, concepts) in query.terms.windows(2).zip(order.windows(2)) {
            let joined = lexicon::stem(&[primary(&pair[0]), primary(&pair[1])].concat());
            concepts.iter().for_each(|&concept| self.add(&mut stand_ins[concept], &joined, JOINED));
        }

        let weighted = terms.iter().map(|term| (primary(term), self.compute_term_idf(term)));
        let mut concepts = Concepts {
            slots: vec![0; self.vocabulary.len()],
            senses: Vec::new(),
            weights: vec![0.0; terms.len()],
            order,
            lacks_word: terms.iter().any(|it| it.jargon.is_empty() && self.spread(&lexicon::stem(&it.word)) == 0),
            query_embedding: self.meanings.map(|meanings| meanings.embed_query(weighted)).unwrap_or_default(),
        };
        let mut by_stem: BTreeMap<&str, SmallVec<Sense, 2>> = BTreeMap::new();
        for (concept, (term, stand_ins)) in terms.iter().zip(&stand_ins).enumerate() {
            // A rare synonym of a common word is no better evidence than the word.
            let ceiling = self.compute_term_idf(term);
            for (stem, &closeness) in &stand_ins.0 {
                let weight = closeness * self.scope.compute_idf(self.spread(stem)).min(ceiling);
                by_stem.entry(stem).or_default().push(Sense { concept, closeness, weight });
                concepts.weights[concept] = concepts.weights[concept].max(weight);
            }
        }
        for (stem, senses) in by_stem {
            concepts.senses.push(senses);
            let slot = concepts.senses.len() as u16;
            self.vocabulary.with_stem(stem).iter().for_each(|&word| concepts.slots[word as usize] = slot);
        }
        concepts
    }

    fn compute_term_idf(&self, term: &Term) -> f32 {
        let spread = self.spread(&lexicon::stem(primary(term)));
        let typical = (self.scope.passages / PASSAGES_PER_TYPICAL_WORD).max(1) as u32;
        self.scope.compute_idf(if spread > 0 { spread } else { typical })
    }

    fn spread(&self, stem: &str) -> u32 {
        self.vocabulary.with_stem(stem).iter().map(|&word| self.scope.spread[word as usize]).sum()
    }

    fn add(&self, stand_ins: &mut StandIns, stem: &str, closeness: f32) {
        if self.spread(stem) > 0 {
            let known = stand_ins.0.entry(stem.to_owned()).or_default();
            *known = known.max(closeness);
        }
    }

    fn stand_ins(&self, term: &Term) -> StandIns {
        let mut found = StandIns::default();
        let own_stem = lexicon::stem(&term.word);
        if term.word.starts_with(words::is_unspaced) {
            words::for_each(&term.word, |pair| self.add(&mut found, pair, 1.0));
        } else {
            self.add_family(&mut found, &own_stem, 1.0);
            self.add_expansions(
                &mut found,
                lexicon::find_expansions(&own_stem).iter().chain(term.jargon.iter().copied()),
                1.0,
            );
        }
        for (at, english) in term.english.split_whitespace().enumerate() {
            let (stem, closeness) = (lexicon::stem(english), if at == 0 { 1.0 } else { OTHER_TRANSLATION });
            self.add_family(&mut found, &stem, closeness);
            self.add_expansions(&mut found, lexicon::find_expansions(&stem), closeness * TRANSLATED_KIN);
        }
        if self.signals.has(Signal::Spelling)
            && term.word.is_ascii()
            && term.jargon.is_empty()
            && self.spread(&own_stem) == 0
        {
            self.add_respellings(&mut found, &term.word);
        }
        if let Some(meanings) = self.meanings {
            self.add_neighbours(&mut found, meanings, primary(term));
        }
        found
    }

    fn add_expansions(
        &self,
        found: &mut StandIns,
        expansions: impl IntoIterator<Item = &'static QueryExpansion>,
        closeness: f32,
    ) {
        for other in expansions {
            let (signal, share) = match other.kind {
                ExpansionKind::Synonym => (Signal::Synonyms, SYNONYM),
                ExpansionKind::Related => continue,
                ExpansionKind::Jargon => (Signal::Jargon, JARGON),
            };
            if self.signals.has(signal) {
                self.add(found, &other.stem, closeness * share);
            }
        }
    }

    /// The stem itself, and the stems that abbreviate or extend it.
    fn add_family(&self, found: &mut StandIns, stem: &str, closeness: f32) {
        self.add(found, stem, closeness);
        if self.signals.has(Signal::Spelling) && stem.len() >= MIN_PREFIX_BYTES {
            let shorter = (MIN_PREFIX_BYTES..stem.len()).filter_map(|length| stem.get(..length));
            let longer = self.vocabulary.longer_stems(stem).filter(|it| self.spread(it) > 0).take(MAX_LONGER_STEMS);
            for other in shorter.chain(longer) {
                let overlap = other.len().min(stem.len()) as f32 / other.len().max(stem.len()) as f32;
                self.add(found, other, closeness * overlap * PREFIX);
            }
        }
    }

    /// For a word that the workspace lacks: what it may be a typo of, or be run together from.
    fn add_respellings(&self, found: &mut StandIns, word: &str) {
        let allowed = [5, 11].iter().filter(|&&length| word.len() >= length).count();
        if allowed == 0 || !lexicon::find_expansions(&lexicon::stem(word)).is_empty() {
            return;
        }
        let is_near = |&(id, other): &(WordId, &str)| {
            other.len().abs_diff(word.len()) <= allowed
                && other.as_bytes()[0] == word.as_bytes()[0]
                && self.scope.spread[id as usize] > 0
                && strsim::osa_distance(word, other) <= allowed
        };
        for (_, other) in self.vocabulary.words().filter(is_near) {
            self.add(found, &lexicon::stem(other), RESPELLING);
        }
        let halves = (3..word.len() - 2).map(|at| [&word[..at], &word[at..]].map(lexicon::stem));
        for half in halves.filter(|halves| halves.iter().all(|half| self.spread(half) > 0)).flatten() {
            self.add(found, &half, RESPELLING);
        }
    }

    fn add_neighbours(&self, found: &mut StandIns, meanings: &Meanings, word: &str) {
        // One character of Chinese is seldom a word.
        let trust = if word.chars().count() > 1 { NEIGHBOUR } else { LONE_CHARACTER_NEIGHBOUR };
        let near = meanings.near(word, &self.scope.written, MIN_COSINE);
        let mut near: Vec<_> = near.into_iter().map(|(id, cosine)| (self.vocabulary.word(id), cosine)).collect();
        near.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(other.0)));
        let mut stems: Vec<String> = Vec::new();
        for (other, cosine) in near {
            if stems.len() == MAX_NEIGHBOURS {
                break;
            }
            let stem = lexicon::stem(other);
            if !stems.contains(&stem) && !lexicon::is_filler(other) {
                self.add(found, &stem, trust * (cosine - MIN_COSINE) / (1.0 - MIN_COSINE));
                stems.push(stem);
            }
        }
    }
}

/// The word itself, or its likeliest translation.
fn primary(term: &Term) -> &str {
    term.english.split_whitespace().next().unwrap_or(&term.word)
}
