//! Reads one file's words in order, and measures how well each passage fits a query.

use smallvec::SmallVec;

use super::catalog::{Entry, Scope};
use super::concepts::{Concepts, Sense};
use super::file_data::{Field, FileSearchData};
use super::query::{Mention, Query};

/// A stand-in that is further from its word than this does not make a pair with the next.
const MIN_PAIR_CLOSENESS: f32 = 0.3;
/// What a pair counts for where the file has it the other way round.
const REVERSED_PAIR_SHARE: f32 = 0.65;
const WINDOW_WORDS: usize = 10;
/// BM25's `k1` and `b` for a passage.
const BM25_K1: f32 = 0.6;
const LENGTH_DAMPING: f32 = 0.3;
/// What a test inside a source file keeps of its fit, unless tests are asked for.
const INLINE_TEST_SHARE: f32 = 0.4;

/// How well one passage fits.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub passage: usize,
    pub is_function: bool,
    /// BM25, with the file's name counted in.
    pub text: f32,
    /// The weight of the most concepts that stand within a few words of each other.
    pub proximity: f32,
    /// From 0 to 1: how nearly its symbol's name is one that the query spells out.
    pub name: f32,
}

pub(super) struct Reading {
    /// The passages that hold any concept.
    pub fits: Vec<Fit>,
    /// For each two neighbouring terms of the query, how closely the file has them side by side.
    pub pairs: Vec<f32>,
    /// The weight of the longest stretch of the query that stands in a string, word for word.
    pub quote: f32,
}

/// A word of the passage that stands for a concept.
struct Match {
    position: usize,
    field: Field,
    slot: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub query: &'a Query,
    pub concepts: &'a Concepts,
    pub scope: &'a Scope,
}

impl Reader<'_> {
    pub fn read(&self, entry: &Entry, search_data: FileSearchData, with_tests: bool) -> Reading {
        let slots: Vec<Option<usize>> = entry.words.iter().map(|&word| self.concepts.slot(word)).collect();
        let pairs = vec![0.0; self.concepts.order.len()];
        let mut reading = Reading { fits: Vec::new(), pairs, quote: 0.0 };
        let (mut matches, mut in_file_name) = (Vec::new(), Vec::new());
        let mut scratch = vec![0.0; self.concepts.weights.len()];
        for at in 0..search_data.passage_count() {
            matches.clear();
            let (mut length, mut name_words) = (0.0, 0);
            for (position, token) in search_data.tokens_of(at).enumerate() {
                length += token.field.weight();
                name_words += usize::from(token.field == Field::Name);
                matches.extend(slots[token.word].map(|slot| Match { position, field: token.field, slot }));
            }
            if at == 0 {
                in_file_name.extend(matches.iter().filter(|it| it.field == Field::Name).map(|it| it.slot));
            }
            if matches.is_empty() {
                continue;
            }
            let passage = search_data.passage(at).unwrap_or_default();
            let is_aside = !with_tests && passage.is_test;
            let share = if is_aside { INLINE_TEST_SHARE } else { 1.0 };
            let text = self.text(&matches, if at == 0 { &[] } else { &in_file_name }, length, &mut scratch);
            reading.fits.push(Fit {
                passage: at,
                is_function: passage.is_function,
                text: share * text,
                proximity: share * self.proximity(&matches, &mut scratch),
                name: share * self.name(&matches, name_words),
            });
            if !is_aside {
                self.note_pairs(&matches, &mut reading.pairs);
                reading.quote = reading.quote.max(self.quote(&matches));
            }
        }
        reading
    }

    fn senses(&self, found: &Match) -> &[Sense] {
        &self.concepts.senses[found.slot]
    }

    fn closeness(&self, found: &Match, concept: usize) -> f32 {
        self.senses(found).iter().find(|sense| sense.concept == concept).map_or(0.0, |sense| sense.closeness)
    }

    fn text(&self, matches: &[Match], in_file_name: &[usize], length: f32, best: &mut [f32]) -> f32 {
        let damping = 1.0 - LENGTH_DAMPING + LENGTH_DAMPING * length / self.scope.mean_passage_length;
        let mut frequencies: SmallVec<(usize, f32), 16> = SmallVec::new();
        let own = matches.iter().map(|it| (it.slot, it.field.weight() / damping));
        for (slot, frequency) in own.chain(in_file_name.iter().map(|&slot| (slot, Field::Name.weight()))) {
            match frequencies.iter_mut().find(|(known, _)| *known == slot) {
                Some((_, total)) => *total += frequency,
                None => frequencies.push((slot, frequency)),
            }
        }
        self.concepts.score(frequencies, BM25_K1, best)
    }

    fn proximity(&self, matches: &[Match], best: &mut [f32]) -> f32 {
        let window = |last: usize| {
            let near =
                matches[..=last].iter().rev().take_while(|it| matches[last].position - it.position < WINDOW_WORDS);
            let mut total = 0.0;
            for sense in near.clone().flat_map(|it| self.senses(it)) {
                total += (sense.weight - best[sense.concept]).max(0.0);
                best[sense.concept] = best[sense.concept].max(sense.weight);
            }
            near.flat_map(|it| self.senses(it)).for_each(|sense| best[sense.concept] = 0.0);
            total
        };
        (0..matches.len()).map(window).fold(0.0, f32::max)
    }

    /// The share of a mention's words that are in the name, times the share of the name that they make up.
    fn name(&self, matches: &[Match], name_words: usize) -> f32 {
        let named = || matches.iter().filter(|it| it.field == Field::Name);
        if named().next().is_none() {
            return 0.0;
        }
        let likeness = |mention: &Mention| {
            let concepts = &self.concepts.order[mention.terms.clone()];
            let found = |&concept: &usize| named().map(|it| self.closeness(it, concept)).sum::<f32>().min(1.0);
            let shared: f32 = concepts.iter().map(found).sum();
            let recall = shared / concepts.len().max(1) as f32;
            recall * recall * (named().count() as f32 / name_words as f32)
        };
        self.query.mentions.iter().map(likeness).fold(0.0, f32::max)
    }

    fn note_pairs(&self, matches: &[Match], pairs: &mut [f32]) {
        for two in matches.windows(2).filter(|two| two[0].position + 1 == two[1].position) {
            for (best, wanted) in pairs.iter_mut().zip(self.concepts.order.windows(2)) {
                let ordered = |first, second| self.closeness(&two[0], first) * self.closeness(&two[1], second);
                let closeness = ordered(wanted[0], wanted[1]).max(REVERSED_PAIR_SHARE * ordered(wanted[1], wanted[0]));
                if closeness > MIN_PAIR_CLOSENESS {
                    *best = best.max(closeness);
                }
            }
        }
    }

    fn quote(&self, matches: &[Match]) -> f32 {
        let order = &self.concepts.order;
        let mut best = 0.0_f32;
        for (at, first) in matches.iter().enumerate().filter(|(_, it)| it.field == Field::String) {
            for start in 0..order.len() {
                let same = |(step, (found, concept)): &(usize, (&Match, &usize))| {
                    found.position == first.position + step && self.closeness(found, **concept) == 1.0
                };
                let length = matches[at..].iter().zip(&order[start..]).enumerate().take_while(same).count();
                let is_mention = || self.query.mentions.iter().any(|it| it.terms == (start..start + length));
                if length >= 3 || length == 2 && is_mention() {
                    best = best.max(order[start..start + length].iter().map(|&it| self.concepts.weights[it]).sum());
                }
            }
        }
        best
    }
}
