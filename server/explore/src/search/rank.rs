//! The second round of ranking: the candidates by their passages and their neighbours.

use cairn_index::{FileId, Snapshot, SymbolId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::Candidate;
use super::catalog::Catalog;
use super::file_data::FileSearchData;
use super::meaning::Meanings;
use super::passages::{Fit, Reader};
use super::{Signal, Signals};
use crate::role::Role;

const MIN_CANDIDATES: usize = 80;
/// How many of the best files pass some of their score to the files that they call.
const RECOMMENDERS: usize = 5;
/// Below 1, it spreads that influence over more files.
const SHARPNESS: f32 = 0.6;

/// A symbol or a passage, with its score.
pub(super) struct Ranked {
    pub file: FileId,
    pub symbol: Option<SymbolId>,
    /// The passage's location in the text; `None` where only the name or the path matches.
    pub span: Option<std::ops::Range<usize>>,
    pub score: f32,
}

pub(super) struct Ranker<'a> {
    pub snapshot: &'a Snapshot,
    pub catalog: &'a Catalog,
    pub meanings: Option<&'a Meanings>,
    pub reader: Reader<'a>,
    pub signals: Signals,
}

impl Ranker<'_> {
    /// Best first. Each further result from one file loses `crowding`, unless the query names it.
    pub fn rank(&self, limit: usize, crowding: f32) -> Vec<Ranked> {
        let candidates = self.files(limit);
        let mut ranked: Vec<Ranked> = candidates.iter().flat_map(|it| self.results(it, limit, crowding)).collect();
        ranked.sort_by(|one, other| other.score.total_cmp(&one.score));
        ranked.truncate(limit);
        ranked
    }

    /// The files from which `limit` results are chosen, with all their features.
    pub fn files(&self, limit: usize) -> Vec<Candidate> {
        let mut candidates = cairn_index::install(|| self.candidates(limit.max(MIN_CANDIDATES)));
        self.weigh(&mut candidates);
        self.recommend(&mut candidates);
        candidates
    }

    pub(super) fn search_data(&self, file: FileId) -> FileSearchData<'_> {
        FileSearchData::read(&self.snapshot.file(file).search_data).expect("a file in scope has an search_data")
    }

    pub(super) fn wants(&self, role: Role) -> bool {
        self.reader.query.wanted.contains(&role)
    }

    pub(super) fn role_bonus(&self, role: Role) -> f32 {
        match role {
            _ if !self.signals.has(Signal::Role) => 0.0,
            Role::Source => 0.0,
            _ if self.wants(role) => 2.0,
            Role::Test | Role::Example | Role::Generated => -5.0,
            Role::Prose | Role::Data => -3.0,
        }
    }

    /// A passage's score on the scale of a file's.
    fn worth(&self, fit: &Fit) -> f32 {
        (6.0 * fit.text + 3.0 * fit.proximity) / self.reader.concepts.total_weight()
            + 2.0 * self.name_weight() * fit.name
    }

    /// A file that documents a feature often matches better than the one that does the work, which it calls or
    /// stands beside.
    fn recommend(&self, candidates: &mut [Candidate]) {
        let snapshot = self.snapshot;
        candidates.sort_by(|one, other| other.score().total_cmp(&one.score()));
        let top = candidates.first().map_or(0.0, Candidate::score);
        let odds: Vec<f32> = candidates.iter().map(|it| ((it.score() - top) * SHARPNESS).exp()).collect();
        let sum: f32 = odds.iter().sum();
        let beliefs: Vec<f32> = odds.iter().map(|odds| odds / sum).collect();

        let leaders: Vec<FileId> = candidates.iter().take(RECOMMENDERS).map(|it| it.file).collect();
        snapshot.resolve(&leaders);
        let mut called: FxHashMap<FileId, f32> = FxHashMap::default();
        for (&leader, belief) in leaders.iter().zip(&beliefs) {
            let targets = snapshot.resolution(leader).targets.iter().filter_map(|target| target.symbol());
            let functions = targets.filter(|&id| id.file != leader && snapshot.symbol(id).kind.is_callable());
            let files: FxHashSet<FileId> = functions.map(|id| id.file).collect();
            let share = belief / (1.0 + files.len() as f32).sqrt();
            files.into_iter().for_each(|file| *called.entry(file).or_default() += share);
        }
        let directory = |file: FileId| snapshot.file(file).path.rsplit_once('/').map_or("", |(directory, _)| directory);
        let mut directories: FxHashMap<&str, (f32, f32)> = FxHashMap::default();
        for (candidate, belief) in candidates.iter().zip(&beliefs) {
            let (shared, files) = directories.entry(directory(candidate.file)).or_default();
            *shared += belief;
            *files += 1.0;
        }
        for (candidate, belief) in candidates.iter_mut().zip(&beliefs) {
            let (shared, files) = directories[directory(candidate.file)];
            let beside = ((shared - belief).max(0.0) / files.sqrt()).sqrt();
            let called = called.get(&candidate.file).map_or(0.0, |share| share.sqrt());
            self.weigh_neighbours(candidate, called, beside);
        }
    }

    /// The file's best symbol or passage, with the file's score, and its others with less.
    fn results(&self, candidate: &Candidate, limit: usize, crowding: f32) -> Vec<Ranked> {
        let (file, search_data) = (candidate.file, self.search_data(candidate.file));
        let bonus =
            |symbol| candidate.namesakes.iter().filter(|it| Some(it.0) == symbol).map(|it| it.1).fold(0.0, f32::max);
        let from_fit = |fit: &Fit| {
            let passage = search_data.passage(fit.passage)?;
            let symbol = passage.symbol.map(|index| SymbolId { file, index });
            let end = search_data.passage(fit.passage + 1).map_or(usize::MAX, |next| next.offset as usize);
            let span = (fit.passage > 0).then_some(passage.offset as usize..end);
            // People look for functions and types more than for their parts, or for the text between them.
            let kind = symbol.map(|id| self.snapshot.symbol(id).kind);
            let share = if kind.is_some_and(|it| it.is_callable() || it.is_type()) { 1.0 } else { 0.8 };
            Some(Ranked { file, symbol, span, score: share * self.worth(fit) + bonus(symbol) })
        };
        let named = candidate.namesakes.iter().map(|&(id, score)| Ranked { file, symbol: Some(id), span: None, score });
        let mut results: Vec<Ranked> = candidate.reading.fits.iter().filter_map(from_fit).chain(named).collect();
        results.sort_by(|one, other| other.score.total_cmp(&one.score));
        let mut seen = FxHashSet::default();
        let top = results.first().map_or(0.0, |it| it.score);
        // The path is a result only where nothing in the file is.
        let is_alone = results.len() == 1;
        results.retain(|it| it.symbol.map_or(it.span.is_some() || is_alone, |symbol| seen.insert(symbol)));
        results.truncate(limit);
        for (at, result) in results.iter_mut().enumerate() {
            let crowded = if bonus(result.symbol) > 0.0 { 0.0 } else { crowding * (at as f32).sqrt() };
            result.score = candidate.score() - if at == 0 { 0.0 } else { top - result.score + crowded };
        }
        results
    }
}
