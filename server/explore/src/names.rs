//! From what people type to symbols and files.

use std::cmp::Reverse;

use crate::location::LocationBuilder;
use cairn_index::{FileId, LookupError, Snapshot, SymbolId};
use cairn_language_api::{Flags, Symbol, SymbolKind};
use cairn_workspace::RelPath;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use rayon::prelude::*;

use crate::{Error, SymbolLocation};

const MAX_CANDIDATES: usize = 30;

/// The one symbol that `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE` means.
pub fn find(snapshot: &Snapshot, query: &str) -> Result<SymbolId, Error> {
    let describe = |symbols: &[SymbolId]| {
        let one = |&id: &SymbolId| SymbolLocation {
            symbol: Some(snapshot.address_of(id)),
            ..LocationBuilder::new(snapshot).locate_declaration(id)
        };
        symbols.iter().take(MAX_CANDIDATES).map(one).collect()
    };
    snapshot.lookup(query).map_err(|error| match error {
        LookupError::UnknownFile(path) => Error::UnknownPath(path),
        LookupError::Unknown(near) => Error::UnknownSymbol { query: query.to_owned(), near: describe(&near) },
        LookupError::Ambiguous(all) => {
            Error::AmbiguousSymbol { query: query.to_owned(), count: all.len(), candidates: describe(&all) }
        }
    })
}

/// The symbols whose names hold the letters of `query` in order, best first, as a symbol picker wants them.
pub fn fuzzy_symbols(snapshot: &Snapshot, query: &str, limit: usize) -> Vec<SymbolId> {
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let qualified = query.contains([':', '.']);
    let in_file = |(matcher, buffer): &mut (Matcher, Vec<char>), &file: &FileId| {
        let mut scored = Vec::new();
        for (id, symbol) in snapshot.symbols_in(file) {
            let long_name = qualified.then(|| snapshot.qualified_name_of(id));
            let name = long_name.as_deref().unwrap_or(snapshot.name_of(id));
            if symbol.kind != SymbolKind::Impl
                && !symbol.flags.has(Flags::SECONDARY)
                && let Some(score) = pattern.score(Utf32Str::new(name, buffer), matcher)
            {
                let is_minor = symbol.flags.has(Flags::LOCAL) || symbol.flags.has(Flags::TEST);
                scored.push(((name != query, Reverse(score), name.len(), is_minor), id));
            }
        }
        scored
    };
    let files = snapshot.source_files();
    let mut scored: Vec<_> =
        cairn_index::install(|| files.par_iter().map_init(Default::default, in_file).flatten_iter().collect());
    scored.sort_by_key(|&(rank, _)| rank);
    scored.into_iter().take(limit).map(|(_, id)| id).collect()
}

/// The file at `path` or the files below it, in path order. Only the root may be empty.
pub(crate) fn files_within(snapshot: &Snapshot, path: &RelPath) -> Result<Vec<FileId>, Error> {
    let files: Vec<FileId> =
        snapshot.id_of(path).into_iter().chain(snapshot.files_below(path).map(|(id, _)| id)).collect();
    if files.is_empty() && !path.is_empty() { Err(Error::UnknownPath(path.to_string())) } else { Ok(files) }
}

/// The declarations of one symbol: itself, its overloads, and its setter or getter.
pub(crate) fn declarations(snapshot: &Snapshot, id: SymbolId) -> impl Iterator<Item = SymbolId> {
    let symbol = snapshot.symbol(id);
    let repeats = move |&(other_id, other): &(SymbolId, &Symbol)| {
        let is_twin = (other.name, other.parent) == (symbol.name, symbol.parent);
        other_id == id || is_twin && (other.flags | symbol.flags).has(Flags::SECONDARY)
    };
    snapshot.symbols_in(id.file).filter(repeats).map(|(id, _)| id)
}

/// The declaration that references to this symbol lead to.
pub(crate) fn primary(snapshot: &Snapshot, id: SymbolId) -> SymbolId {
    let is_primary = |&id: &SymbolId| !snapshot.symbol(id).flags.has(Flags::SECONDARY);
    if is_primary(&id) { id } else { declarations(snapshot, id).find(is_primary).unwrap_or(id) }
}
