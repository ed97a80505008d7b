//! From a symbol as people write it to the symbol: `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.

use cairn_language_api::{Flags, LanguageId, Name, Symbol, SymbolKind, list_conventions};
use rayon::prelude::*;

use crate::{FileId, Snapshot, SymbolId};

const MAX_SUGGESTIONS: usize = 5;
const MIN_SIMILARITY: f64 = 0.6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LookupError {
    /// The query names a file that is not there.
    UnknownFile(String),
    /// With the symbols of the most similar names, best first.
    Unknown(Vec<SymbolId>),
    /// With the candidates, in path order; [`Snapshot::address_of`] tells them apart.
    Ambiguous(Vec<SymbolId>),
}

struct Query<'a> {
    file: Option<&'a str>,
    /// Owners or modules, outermost first.
    qualifiers: Vec<&'a str>,
    name: &'a str,
}

impl Snapshot {
    pub fn lookup(&self, query: &str) -> Result<SymbolId, LookupError> {
        match self.lookup_all(query)? {
            found if found.len() == 1 => Ok(found[0]),
            found if found.is_empty() => Err(LookupError::Unknown(self.near(&Query::parse(query)))),
            found => Err(LookupError::Ambiguous(found)),
        }
    }

    /// Every symbol that `query` could mean, in path order. Cheaper than [`Snapshot::lookup`] when there is none.
    pub fn lookup_all(&self, query: &str) -> Result<Vec<SymbolId>, LookupError> {
        if let Some((file, line)) = query.trim().rsplit_once(':').and_then(|(file, n)| Some((file, n.parse().ok()?))) {
            return Ok(self.files_called(file)?.into_iter().filter_map(|file| self.symbol_on(file, line)).collect());
        }
        let query = Query::parse(query);
        let name = Name::new(query.name);
        let files = match query.file {
            Some(file) => self.files_called(file)?,
            None => self.files_mentioning(name).collect(),
        };
        let symbols = files
            .into_iter()
            .flat_map(|file| self.symbols_in(file).chain(self.find_generated(file, move |slot| slot.name == name)));
        let mut found: Vec<SymbolId> = symbols
            .filter(|(id, symbol)| symbol.name == name && is_nameable(symbol) && self.lies_in(*id, &query.qualifiers))
            .map(|(id, _)| id)
            .collect();
        // What a reader would take the name for wins over its incidental namesakes.
        let owner = query.qualifiers.last().copied();
        prefer(&mut found, |id| owner.is_some() && self.parent_of(id).map(|parent| self.name_of(parent)) == owner);
        // A method in an object that a top-level constant is built from, such as a router's, is reached by its name.
        let is_handler = |id: SymbolId| {
            let owner = self.parent_of(id).map(|parent| self.symbol(parent));
            self.symbol(id).kind == SymbolKind::Method
                && self.symbol(id).flags.has(Flags::PUBLIC)
                && owner.is_some_and(|owner| owner.kind == SymbolKind::Constant && owner.parent.is_none())
        };
        prefer(&mut found, |id| !self.symbol(id).flags.has(Flags::LOCAL) || is_handler(id));
        prefer(&mut found, |id| self.symbol(id).kind != SymbolKind::Module);
        prefer(&mut found, |id| self.symbol(id).kind != SymbolKind::Field);
        prefer(&mut found, |id| query.file.is_some() && owner.is_none() && self.parent_of(id).is_none());
        Ok(found)
    }

    /// The shortest query, of those that survive a move within the file, that means just this symbol.
    pub fn address_of(&self, symbol: SymbolId) -> String {
        let path = &self.file(symbol.file).path;
        let by_name = format!("{path}::{}", self.qualified_name_of(symbol));
        if self.lookup_all(&by_name) == Ok(vec![symbol]) {
            by_name
        } else {
            format!("{path}:{}", self.symbol(symbol).line)
        }
    }

    /// The symbols that macros declare in those slots of `file` that satisfy `predicate`. Only a file that has such a
    /// slot is resolved.
    fn find_generated(
        &self,
        file: FileId,
        predicate: impl Fn(&Symbol) -> bool,
    ) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        let has_slot = self.facts(file).is_some_and(|facts| facts.slots().iter().any(&predicate));
        let indexes = if has_slot { &self.resolution(file).generated[..] } else { &[] };
        let ids = indexes.iter().map(move |&index| SymbolId { file, index });
        ids.map(|id| (id, self.symbol(id))).filter(move |(_, symbol)| predicate(symbol))
    }

    /// The file at `path`, or else those whose paths end with it.
    fn files_called(&self, path: &str) -> Result<Vec<FileId>, LookupError> {
        let path = path.trim_start_matches("./");
        let ending = format!("/{path}");
        let by_ending = || self.files().filter(|(_, file)| file.path.ends_with(&ending)).map(|(id, _)| id).collect();
        let files: Vec<FileId> = self.id_of(path).map_or_else(by_ending, |id| vec![id]);
        if files.is_empty() { Err(LookupError::UnknownFile(path.to_owned())) } else { Ok(files) }
    }

    /// The symbol whose name is on the line, or else the innermost one around it.
    fn symbol_on(&self, file: FileId, line: u32) -> Option<SymbolId> {
        let symbols = self.symbols_in(file).chain(self.find_generated(file, |slot| slot.line == line));
        let around = symbols.filter(|(_, symbol)| (symbol.first_line..=symbol.last_line).contains(&line));
        let rank = |(id, it): &(SymbolId, &Symbol)| match it.line == line {
            true => (it.kind == SymbolKind::Impl, false, !it.kind.is_callable() && it.parent.is_some(), id.index),
            false => (it.kind == SymbolKind::Impl, true, false, it.span.range().len() as u32),
        };
        let (id, symbol) = around.min_by_key(rank)?;
        let is_primary =
            |other: &Symbol| (other.name, other.parent) == (symbol.name, symbol.parent) && is_nameable(other);
        let primary = self.symbols_in(file).find(|(_, other)| symbol.flags.has(Flags::SECONDARY) && is_primary(other));
        Some(primary.map_or(id, |(id, _)| id))
    }

    /// Whether the qualifiers occur, in order, among the directories, file and symbols around `symbol`.
    fn lies_in(&self, symbol: SymbolId, qualifiers: &[&str]) -> bool {
        let owners = std::iter::successors(self.parent_of(symbol), |&owner| self.parent_of(owner));
        let path = self.file(symbol.file).path.rsplit(['/', '.']).skip(1);
        let mut around = owners.map(|owner| self.name_of(owner)).chain(path);
        let same = |part: &str, wanted: &str| part == wanted || part.replace('-', "_") == wanted;
        qualifiers.iter().rev().all(|wanted| around.any(|part| same(part, wanted)))
    }

    fn near(&self, query: &Query) -> Vec<SymbolId> {
        let in_file = query.file.and_then(|file| self.files_called(file).ok());
        let files = in_file.unwrap_or_else(|| self.files().map(|(id, _)| id).collect());
        let wanted = query.name.to_lowercase();
        let letters = letter_set(&wanted);
        let score = |(id, symbol): (SymbolId, &Symbol)| {
            let name = self.name_of(id);
            let plausible = is_nameable(symbol) && (letter_set(name) ^ letters).count_ones() <= 4;
            let similarity = plausible.then(|| similarity(&name.to_lowercase(), &wanted))?;
            let in_place = if self.lies_in(id, &query.qualifiers) { 0.1 } else { 0.0 };
            (similarity >= MIN_SIMILARITY).then_some((similarity + in_place, id))
        };
        let mut scored: Vec<(f64, SymbolId)> = crate::install(|| {
            files.par_iter().flat_map_iter(|&file| self.symbols_in(file).filter_map(score)).collect()
        });
        scored.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut near: Vec<SymbolId> = scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, id)| id).collect();
        if near.is_empty() && query.file.is_some() {
            near = self.near(&Query { file: None, qualifiers: query.qualifiers.clone(), name: query.name });
        }
        near
    }
}

impl<'a> Query<'a> {
    fn parse(text: &'a str) -> Self {
        let text = text.trim().trim_end_matches("()");
        let (file, rest) = match text.split_once("::") {
            Some((file, rest)) if file.contains('/') || LanguageId::of_path(file).is_some() => (Some(file), rest),
            _ => (None, text),
        };
        let mut qualifiers: Vec<&str> = rest.split([':', '.']).filter(|part| !part.is_empty()).collect();
        let written_name = qualifiers.pop().unwrap_or_default();
        let name = list_conventions().fold(written_name, |name, conventions| conventions.unescape_identifier(name));
        qualifiers.retain(|part| !list_conventions().any(|conventions| conventions.is_path_keyword(part)));
        Self { file, qualifiers, name }
    }
}

fn is_nameable(symbol: &Symbol) -> bool {
    symbol.kind != SymbolKind::Impl && !symbol.flags.has(Flags::SECONDARY)
}

fn prefer(found: &mut Vec<SymbolId>, wanted: impl Fn(SymbolId) -> bool) {
    if found.iter().any(|&id| wanted(id)) {
        found.retain(|&id| wanted(id));
    }
}

/// Rules out most names before the costly comparison.
fn letter_set(name: &str) -> u32 {
    name.bytes().filter(u8::is_ascii_alphabetic).fold(0, |set, letter| set | 1 << (letter.to_ascii_lowercase() - b'a'))
}

/// Edit distance catches typos; Jaro-Winkler catches abbreviations, such as `load_cfg` for `load_config`.
fn similarity(one: &str, other: &str) -> f64 {
    f64::midpoint(strsim::normalized_damerau_levenshtein(one, other), strsim::jaro_winkler(one, other).powi(2))
}
