//! What speaks for or against a file, and how much.
//!
//! A score is in log-odds. `tests/bench/fit.py` fits the weights, except those of names and roles, which state what the
//! ranking promises.

use serde::Serialize;

use super::Signal;
use super::candidates::Candidate;
use super::meaning::{centre, cosine};
use super::passages::Fit;
use super::rank::Ranker;

/// One measure of a file. Its score is the sum of its features, each times its weight.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RankingFeature {
    pub signal: Signal,
    pub name: &'static str,
    pub weight: f32,
    pub value: f32,
}

impl Candidate {
    pub(super) fn score(&self) -> f32 {
        self.features.iter().map(|feature| feature.weight * feature.value).sum()
    }

    fn best(&self, measure: impl Fn(&Fit) -> f32) -> f32 {
        self.reading.fits.iter().map(measure).fold(0.0, f32::max)
    }

    /// Between the best passage and the sum of all: several good passages beat one, and many poor ones do not.
    fn strength(&self) -> f32 {
        self.reading.fits.iter().map(|fit| fit.text.powi(3)).sum::<f32>().cbrt()
    }
}

impl Ranker<'_> {
    /// Gives each candidate the features that lie in its own file.
    pub(super) fn weigh(&self, candidates: &mut [Candidate]) {
        let (scope, total) = (self.reader.scope, self.reader.concepts.total_weight());
        let compute_pair_idf = |pair: usize| {
            let holders = candidates.iter().filter(|it| it.reading.pairs[pair] > 0.0).count();
            (1.0 + scope.files.len() as f32 / holders.max(1) as f32).ln()
        };
        let pair_idfs: Vec<f32> = (0..self.reader.concepts.order.len()).map(compute_pair_idf).collect();
        let strongest = candidates.iter().map(Candidate::strength).fold(f32::MIN_POSITIVE, f32::max);
        // A file that is about a little of everything lies near to every query.
        let commonplace = centre(candidates.iter().map(|it| it.meaning.as_slice()));
        for it in candidates {
            let entry = self.catalog.entry(it.file);
            let best_text = |counts: &dyn Fn(&Fit) -> bool| it.best(|fit| if counts(fit) { fit.text } else { 0.0 });
            let pairs: f32 = it.reading.pairs.iter().zip(&pair_idfs).map(|(pair, idf)| pair * idf).sum();
            let named = it.namesakes.iter().map(|it| it.1).fold(self.path_bonus(it.file), f32::max);
            let features = [
                (Signal::Words, "whole file", 3.6, it.words),
                (Signal::Words, "path", 1.0, best_text(&|fit| fit.passage == 0) / total),
                (Signal::Passages, "all passages", 2.8, it.strength() / strongest),
                (Signal::Passages, "best function", 3.9, best_text(&|fit| fit.is_function) / total),
                (Signal::Proximity, "window", 3.4, it.best(|fit| fit.proximity) / total),
                (Signal::Proximity, "pairs", 2.3, pairs / total),
                (Signal::Proximity, "quote", 3.0, it.reading.quote / total),
                (Signal::Names, "likeness", self.name_weight(), it.best(|fit| fit.name)),
                (Signal::Names, "namesake", 1.0, named),
                (Signal::Meaning, "gist", 7.0, cosine(&it.meaning, &self.reader.concepts.query_embedding)),
                (Signal::Meaning, "commonplace", -5.0, cosine(&it.meaning, &commonplace)),
                (Signal::Role, "role", 1.0, self.role_bonus(entry.role)),
                (Signal::Shape, "length", -2.3, (entry.length / scope.mean_length + 0.02).ln()),
                (Signal::Shape, "variety", 1.25, (entry.words.len() as f32).ln_1p()),
                (Signal::Shape, "code", 0.42, (entry.code_length / scope.mean_length + 0.002).ln()),
                (Signal::Shape, "remarks", 0.29, entry.remarks_length.ln_1p()),
            ];
            self.note(it, features);
        }
    }

    /// Adds the features that other files give.
    pub(super) fn weigh_neighbours(&self, candidate: &mut Candidate, called: f32, beside: f32) {
        self.note(candidate, [(Signal::Graph, "called", 2.6, called), (Signal::Graph, "beside", 2.4, beside)]);
    }

    /// A likeness of names decides a query that is only a name, and is one hint among others in a question.
    pub(super) fn name_weight(&self) -> f32 {
        if self.reader.query.mentions.iter().any(|mention| mention.is_whole) { 6.0 } else { 1.5 }
    }

    fn note(&self, candidate: &mut Candidate, features: impl IntoIterator<Item = (Signal, &'static str, f32, f32)>) {
        let features =
            features.into_iter().map(|(signal, name, weight, value)| RankingFeature { signal, name, weight, value });
        candidate.features.extend(features.filter(|feature| self.signals.has(feature.signal)));
    }
}
