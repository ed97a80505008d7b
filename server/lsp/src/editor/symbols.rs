//! Workspace symbols, by fuzzy name.

use std::collections::HashMap;

use cairn_index::{Snapshot, SymbolId};
use cairn_workspace::Positions;
use tower_lsp::lsp_types::{Location, SymbolInformation};

use super::convert;
use crate::Context;

/// Editors ask again as the user types, so a screenful or two is enough.
const MAX_RESULTS: usize = 128;
const MAX_QUERY_BYTES: usize = 256;

pub(super) fn search(context: &Context, snapshot: &Snapshot, query: &str) -> Vec<SymbolInformation> {
    if query.len() > MAX_QUERY_BYTES {
        return Vec::new();
    }
    let found = cairn_explore::fuzzy_symbols(snapshot, query.trim(), MAX_RESULTS);
    let mut texts = HashMap::new();
    for id in &found {
        texts.entry(id.file).or_insert_with(|| snapshot.text(id.file));
    }
    let positions: HashMap<_, _> = texts.iter().map(|(file, text)| (file, Positions::new(text))).collect();
    let describe = |&id: &SymbolId| {
        let symbol = snapshot.symbol(id);
        let uri = context.uri_of_source(&snapshot.file(id.file).path);
        #[expect(deprecated, reason = "the struct cannot be built without the field")]
        SymbolInformation {
            name: snapshot.name_of(id).to_owned(),
            kind: convert::symbol_kind(symbol.kind),
            location: Location::new(uri, convert::range(&positions[&id.file], symbol.name_span.range())),
            container_name: snapshot.parent_of(id).map(|parent| snapshot.name_of(parent).to_owned()),
            tags: None,
            deprecated: None,
        }
    };
    found.iter().map(describe).collect()
}
