//! One symbol at a chosen size.

use cairn_index::{Snapshot, SymbolId};
use cairn_language_api::SymbolKind;
pub use cairn_protocol::explore::Detail;

use crate::location::LocationBuilder;
use crate::names::declarations;
use crate::{SymbolLocation, source};

/// The symbol's location, with as much `text` as asked for.
pub fn show(snapshot: &Snapshot, symbol: SymbolId, detail: Detail) -> SymbolLocation {
    let locations = LocationBuilder::new(snapshot);
    SymbolLocation { text: text_of(&locations, symbol, detail), ..locations.locate_declaration(symbol) }
}

pub(crate) fn text_of(locations: &LocationBuilder, id: SymbolId, detail: Detail) -> String {
    let symbol = locations.snapshot.symbol(id);
    // The body of an overloaded function is in its last declaration.
    let last = declarations(locations.snapshot, id).map(|id| locations.snapshot.symbol(id).span);
    let end = last.filter(|_| symbol.kind == SymbolKind::Function).fold(symbol.span.end, |end, span| end.max(span.end));
    let range = match detail {
        Detail::Name => return locations.snapshot.qualified_name_of(id),
        Detail::Signature => symbol.signature.range(),
        Detail::Doc => symbol.span.start as usize..symbol.signature.end as usize,
        Detail::Body => symbol.span.start as usize..end as usize,
    };
    source::block(&locations.get_text(id.file), range).trim_end().to_owned()
}
