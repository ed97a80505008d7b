//! The first round of ranking: every file by its words alone, to choose the few that are worth reading.

use cairn_index::{FileId, SymbolId};
use cairn_language_api::{Flags, SymbolKind};
use rayon::prelude::*;

use super::Signal;
use super::catalog::Entry;
use super::features::RankingFeature;
use super::passages::{Reader, Reading};
use super::query::Mention;
use super::rank::Ranker;
use crate::role::Role;

const MAX_NAMESAKES: usize = 200;
/// BM25's `k1` and `b` for a file.
const BM25_K1: f32 = 6.0;
const LENGTH_DAMPING: f32 = 0.6;
/// Keeps a file's meaning from being that of its commonest word.
const FREQUENCY_EXPONENT: f32 = 0.75;
/// Brings a role's bonus to the scale of this round.
const ROLE_SHARE: f32 = 0.04;
/// For declaring a name that the query spells out, and for being a file that it names.
const NAME_BONUS: f32 = 2.0;
const PATH_BONUS: f32 = 15.0;

pub(super) struct Candidate {
    pub file: FileId,
    /// BM25 of the whole file, as a share of the best.
    pub words: f32,
    /// Of all its words; empty without a model.
    pub meaning: Vec<f32>,
    pub reading: Reading,
    /// Its symbols that the query names, each with a bonus.
    pub namesakes: Vec<(SymbolId, f32)>,
    pub features: Vec<RankingFeature>,
}

impl Ranker<'_> {
    /// The `count` most promising files, and those that the query names.
    pub(super) fn candidates(&self, count: usize) -> Vec<Candidate> {
        let Reader { concepts, scope, query } = self.reader;
        let scratch = || (vec![0.0; concepts.senses.len()], Vec::new(), vec![0.0; concepts.weights.len()]);
        let by_words = |(frequencies, touched, best): &mut (Vec<f32>, Vec<usize>, Vec<f32>), &file: &FileId| {
            let entry = self.catalog.entry(file);
            for (&word, count) in entry.words.iter().zip(&entry.counts) {
                if let Some(slot) = concepts.slot(word) {
                    touched.push(slot);
                    frequencies[slot] += count.frequency();
                }
            }
            let damping = 1.0 - LENGTH_DAMPING + LENGTH_DAMPING * entry.length / scope.mean_length;
            let found = touched.drain(..).map(|slot| (slot, std::mem::take(&mut frequencies[slot]) / damping));
            (file, concepts.score(found, BM25_K1, best))
        };
        let mut scored: Vec<(FileId, f32)> = scope.files.par_iter().map_init(scratch, by_words).collect();
        // A name too short to be a word matches no concept.
        scored.retain(|&(_, score)| score > 0.0 || concepts.order.is_empty());
        let top = scored.iter().map(|&(_, score)| score).fold(f32::MIN_POSITIVE, f32::max);
        let promise =
            |&(file, score): &(FileId, f32)| score / top + ROLE_SHARE * self.role_bonus(self.catalog.entry(file).role);
        scored.sort_by_cached_key(|it| std::cmp::Reverse((promise(it) * 1e6) as i64));

        let namesakes: Vec<_> = scored.par_iter().map(|&(file, _)| self.namesakes(file)).collect();
        let mut named = 0;
        let mut chosen: Vec<_> = scored.into_iter().zip(namesakes).enumerate().collect();
        chosen.retain(|(at, ((file, score), namesakes))| {
            let is_named = !namesakes.is_empty() || self.path_bonus(*file) > 0.0;
            named += usize::from(is_named);
            *at < count && *score > 0.0 || is_named && named <= MAX_NAMESAKES.max(count)
        });
        let read = |(_, ((file, words), namesakes)): (usize, ((FileId, f32), _))| {
            let entry = self.catalog.entry(file);
            let with_tests = entry.role == Role::Test || query.wanted.contains(&Role::Test);
            let reading = self.reader.read(entry, self.search_data(file), with_tests);
            Candidate {
                file,
                words: words / top,
                reading,
                meaning: self.meaning(entry),
                namesakes,
                features: Vec::new(),
            }
        };
        chosen.into_par_iter().map(read).collect()
    }

    /// The file's symbols that the query spells out, in any naming convention.
    fn namesakes(&self, file: FileId) -> Vec<(SymbolId, f32)> {
        let mut found = Vec::new();
        let Some(facts) = self.snapshot.facts(file).filter(|_| self.signals.has(Signal::Names)) else { return found };
        for mention in self.reader.query.mentions.iter().filter(|it| facts.mentions_any(&it.spellings)) {
            let symbols = self.snapshot.symbols_in(file).filter(|(_, it)| {
                mention.spellings.contains(&it.name) && it.kind != SymbolKind::Impl && !it.flags.has(Flags::SECONDARY)
            });
            found.extend(symbols.map(|(id, _)| (id, self.namesake_bonus(id, mention))));
        }
        found
    }

    fn namesake_bonus(&self, id: SymbolId, mention: &Mention) -> f32 {
        let symbol = self.snapshot.symbol(id);
        let owner = self.snapshot.parent_of(id).map(|parent| self.snapshot.name_of(parent));
        let is_incidental =
            symbol.flags.has(Flags::LOCAL) && !symbol.kind.is_callable() || symbol.kind == SymbolKind::Module;
        let factors = [
            (mention.is_whole, 8.0),
            (symbol.name != mention.spellings[0], 0.7),
            (mention.owner.is_some() && mention.owner.as_deref() != owner, 0.2),
            (is_incidental, 0.3),
            (matches!(symbol.kind, SymbolKind::Field | SymbolKind::Variant), 0.7),
            (symbol.flags.has(Flags::TEST) && !self.wants(Role::Test), 0.8),
        ];
        factors.into_iter().filter_map(|(applies, factor)| applies.then_some(factor)).product::<f32>() * NAME_BONUS
    }

    pub(super) fn path_bonus(&self, file: FileId) -> f32 {
        let is_named = |mention: &Mention| {
            mention.text.contains('.')
                && self
                    .snapshot
                    .file(file)
                    .path
                    .strip_suffix(&mention.text)
                    .is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        if self.reader.query.mentions.iter().any(is_named) { PATH_BONUS } else { 0.0 }
    }

    fn meaning(&self, entry: &Entry) -> Vec<f32> {
        let scope = self.reader.scope;
        let weighted = entry.words.iter().zip(&entry.counts).map(|(&word, count)| {
            (word, count.frequency().powf(FREQUENCY_EXPONENT) * scope.compute_idf(scope.spread[word as usize]))
        });
        self.meanings.map(|meanings| meanings.of_text(weighted)).unwrap_or_default()
    }
}
