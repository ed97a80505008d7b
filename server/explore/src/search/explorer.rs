//! Runs a search from query to cited hits, and keeps what is worth keeping between two.

use std::path::{Path, PathBuf};

use cairn_embed::{MULTILINGUAL_MODEL, Model};
use cairn_index::{Snapshot, SymbolId};
use cairn_workspace::RelPath;
use parking_lot::{Mutex, MutexGuard};

use super::catalog::Catalog;
use super::concepts::{Concepts, Expander};
use super::meaning::Meanings;
use super::passages::Reader;
use super::query::Query;
use super::rank::{Ranked, Ranker};
use super::vocabulary::Vocabulary;
use super::{Found, Hit, RankingFeature, Search, Signal, Signals, Snippet, lexicon, words};
use crate::brief::History;
use crate::location::LocationBuilder;
use crate::names::primary;
use crate::{Error, fuzzy_symbols, source};

/// What a further result from one file loses in a list of results, which should show many files.
const LIST_CROWDING: f32 = 4.0;
/// Only this much of a passage is looked through for its best line.
const MAX_SNIPPET_SEARCH_BYTES: usize = 8 << 10;
const NO_MODEL: &str = "Some of these words are not in the code, and no model is installed to match them by meaning; \
                        `cairn models install` adds one.";

/// Searches snapshots that were built with [`super::build_search_data`]. Keep one for each workspace.
#[derive(Default)]
pub struct Explorer {
    home: Option<PathBuf>,
    signals: Signals,
    state: Mutex<State>,
    pub(crate) history: History,
}

#[derive(Default)]
struct State {
    catalog: Catalog,
    meanings: Option<Meanings>,
    /// The size and time of the model's file when it was last opened.
    model_stamp: Option<(u64, std::time::SystemTime)>,
    model_fault: Option<String>,
}

/// Hits with their symbols.
pub(crate) struct Outcome {
    pub hits: Vec<(Hit, Option<SymbolId>)>,
    pub notes: Vec<String>,
    /// The query's words, in English where the glossary has them.
    pub words: Vec<String>,
}

impl Explorer {
    /// Uses the model under `home`, from whenever one is installed. The default explorer uses none.
    pub fn new(home: &Path) -> Self {
        Self { home: Some(home.to_owned()), ..Self::default() }
    }

    /// Ranks without `signal` from now on, or again with all signals.
    pub fn leave_out(&mut self, signal: Option<Signal>) {
        self.signals.without = signal;
    }

    /// Does ahead of time what the next search of `snapshot` would have to do first.
    pub fn prepare(&self, snapshot: &Snapshot) {
        lexicon::prepare();
        // The root is always a scope.
        let _ = self.state_for(snapshot).catalog.scope(snapshot, &RelPath::root());
    }

    pub fn search(&self, snapshot: &Snapshot, search: &Search) -> Result<Found, Error> {
        let Outcome { hits, notes, .. } = self.run(&LocationBuilder::new(snapshot), search, LIST_CROWDING)?;
        Ok(Found { results: hits.into_iter().map(|(hit, _)| hit).collect(), notes })
    }

    /// The files that a search weighs, each with its features.
    pub fn features(&self, snapshot: &Snapshot, search: &Search) -> Result<Vec<(RelPath, Vec<RankingFeature>)>, Error> {
        self.with_ranker(snapshot, search, |ranker, _| {
            ranker
                .files(search.limit)
                .into_iter()
                .map(|it| (snapshot.file(it.file).path.clone(), it.features))
                .collect()
        })
    }

    fn state_for(&self, snapshot: &Snapshot) -> MutexGuard<'_, State> {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        state.catalog.follow(snapshot);
        if let Some(home) = &self.home {
            let stamp = Model::path(home).metadata().ok().and_then(|it| Some((it.len(), it.modified().ok()?)));
            if std::mem::replace(&mut state.model_stamp, stamp) != stamp {
                let opened = Model::open(home);
                state.model_fault = opened.as_ref().err().map(|error| format!("Meaning was left out: {error}."));
                state.meanings = opened.ok().flatten().map(Meanings::new);
            }
        }
        state.meanings.iter_mut().for_each(|meanings| meanings.follow(&state.catalog.vocabulary));
        guard
    }

    /// `work` is also told why the model cannot be used, if it cannot.
    fn with_ranker<T>(
        &self,
        snapshot: &Snapshot,
        search: &Search,
        work: impl FnOnce(&Ranker, Option<String>) -> T,
    ) -> Result<T, Error> {
        if search.query.trim().is_empty() {
            return Err(Error::EmptyQuery);
        }
        let (mut state, signals) = (self.state_for(snapshot), self.signals);
        let scope = &*state.catalog.scope(snapshot, &search.within)?;
        let (catalog, meanings) = (&state.catalog, state.meanings.as_ref().filter(|_| signals.has(Signal::Meaning)));
        let query = &Query::read(&search.query, meanings.map(|it| &it.model), signals.has(Signal::Glossary));
        let concepts = &Expander { vocabulary: &catalog.vocabulary, scope, meanings, signals }.expand(query);
        let ranker = Ranker { snapshot, catalog, meanings, reader: Reader { query, concepts, scope }, signals };
        Ok(work(&ranker, state.model_fault.clone()))
    }

    pub(crate) fn run(&self, locations: &LocationBuilder, search: &Search, crowding: f32) -> Result<Outcome, Error> {
        self.with_ranker(locations.snapshot, search, |ranker, model_fault| {
            let Reader { query, concepts, .. } = ranker.reader;
            let mut ranked = ranker.rank(search.limit, crowding);
            // The model finds neighbours even for a string of consonants, which is far more likely an abbreviation.
            let is_unsayable = concepts.lacks_word && !search.query.to_lowercase().contains(['a', 'e', 'i', 'o', 'u']);
            if (ranked.is_empty() || is_unsayable) && query.mentions.iter().any(|mention| mention.is_whole) {
                ranked =
                    Some(abbreviated(locations.snapshot, search)).filter(|found| !found.is_empty()).unwrap_or(ranked);
            }
            let cite = |ranked: &Ranked| (hit(locations, ranked, concepts, &ranker.catalog.vocabulary), ranked.symbol);
            let english =
                query.terms.iter().flat_map(|term| term.english.split_whitespace().chain([term.word.as_str()]));
            Outcome {
                hits: ranked.iter().map(cite).collect(),
                notes: model_fault.or_else(|| missing_model(ranker, ranked.is_empty())).into_iter().collect(),
                words: english.map(str::to_owned).collect(),
            }
        })
    }
}

/// A note for a query that a model, or one with more languages, would serve better.
fn missing_model(ranker: &Ranker, found_nothing: bool) -> Option<String> {
    let Reader { query, concepts, .. } = ranker.reader;
    if ranker.meanings.is_none() {
        return (concepts.lacks_word || found_nothing).then(|| NO_MODEL.to_owned());
    }
    let is_unread =
        concepts.query_embedding.iter().all(|&value| value == 0.0) && query.terms.iter().any(|it| !it.word.is_ascii());
    (is_unread && concepts.lacks_word).then(|| {
        format!("The installed model does not know this language; `cairn models install {MULTILINGUAL_MODEL}` may.")
    })
}

/// The symbols whose names a word such as `ldcfg` abbreviates.
fn abbreviated(snapshot: &Snapshot, search: &Search) -> Vec<Ranked> {
    let query = search.query.trim();
    let is_likely = |&id: &SymbolId| {
        let (name, path) = (snapshot.name_of(id), &snapshot.file(id.file).path);
        let same_start =
            name.chars().map(|it| it.to_ascii_lowercase()).take(1).eq(query.to_lowercase().chars().take(1));
        same_start && name.len() <= query.len() * 4 && path.is_within(&search.within) && !path.is_secret()
    };
    let symbols = fuzzy_symbols(snapshot, query, usize::MAX).into_iter().filter(is_likely).take(search.limit);
    symbols.map(|id| Ranked { file: id.file, symbol: Some(id), span: None, score: 0.0 }).collect()
}

fn hit(locations: &LocationBuilder, ranked: &Ranked, concepts: &Concepts, vocabulary: &Vocabulary) -> Hit {
    let text = locations.get_text(ranked.file);
    let best = ranked.span.clone().and_then(|span| best_line(&text, span, concepts, vocabulary));
    let line_of = |offset: usize| memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u32 + 1;
    let score = (ranked.score * 100.0).round() / 100.0;
    let Some(symbol) = ranked.symbol.map(|id| primary(locations.snapshot, id)) else {
        let offset = best.unwrap_or(0);
        return Hit {
            location: locations.locate_offset(ranked.file, line_of(offset), offset as u32, None),
            score,
            matched: None,
        };
    };
    let location = locations.locate_declaration(symbol);
    let snippet = |at| Snippet { line: line_of(at), text: source::excerpt(&text[source::line_around(&text, at)]) };
    Hit { matched: best.map(snippet).filter(|it| it.line != location.line), location, score }
}

/// The start of the line in `span` that holds the most of the query.
fn best_line(text: &str, span: std::ops::Range<usize>, concepts: &Concepts, vocabulary: &Vocabulary) -> Option<usize> {
    let end = text.floor_char_boundary(span.end.min(span.start + MAX_SNIPPET_SEARCH_BYTES));
    let mut start = source::line_around(text, span.start).start;
    let mut scratch = vec![0.0; concepts.weights.len()];
    let mut best = (0.0, None);
    for line in text.get(start..end)?.split_inclusive('\n') {
        let mut found = Vec::new();
        words::for_each(line, |word| {
            found.extend(vocabulary.id_of(word).and_then(|id| Some((concepts.slot(id)?, 1.0))))
        });
        let score = concepts.score(found, 0.0, &mut scratch);
        if score > best.0 {
            best = (score, Some(start));
        }
        start += line.len();
    }
    best.1
}
