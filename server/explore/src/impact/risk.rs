//! Uses that a change is likely to break.

use cairn_index::SymbolId;
use cairn_language_api::{Match, Span, SymbolKind};
pub use cairn_protocol::explore::{Risk, RiskKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{list_with_parts, text};
use crate::graph::{self, Edge, EdgeFinder, Follow};
use crate::location::LocationBuilder;
use crate::{SymbolLocation, source};

/// A name that is quoted more often than this is a common word, not a key.
const MAX_QUOTATIONS: usize = 20;

/// `edges` are the direct uses of `symbols` and of their fields and variants.
pub(super) fn find_risks(locations: &LocationBuilder, symbols: &[SymbolId], edges: &[Edge]) -> Vec<Risk> {
    let snapshot = locations.snapshot;
    let mut results_by_user = FxHashMap::default();
    let mut is_candidate = |edge: &&Edge| {
        !edge.is_import()
            && *results_by_user.entry((edge.site.file, edge.user)).or_insert_with(|| may_contain_risk(locations, edge))
    };
    let mut risks = Vec::new();
    for edge in edges.iter().filter(|edge| !graph::is_in_test(snapshot, edge)).filter(&mut is_candidate) {
        if let Some(assertion) = locations.get_syntax(edge.site.file).find_assertion(edge.site.reference.span) {
            risks.push(Risk { location: locations.locate_site(&edge.site, edge.user), risk: assertion.kind });
        }
    }
    let mut listed_matches = FxHashSet::default();
    let variants = list_sibling_variants(locations, symbols);
    let variant_uses = EdgeFinder::new(snapshot).find_incoming(&variants, Follow::References).0;
    let is_part_use =
        |edge: &&Edge| matches!(snapshot.symbol(edge.target).kind, SymbolKind::Variant | SymbolKind::Field);
    for edge in edges.iter().chain(&variant_uses).filter(is_part_use).filter(&mut is_candidate) {
        let file = edge.site.file;
        if let Some(start) =
            find_exhaustive_match(locations, edge).filter(|&start| listed_matches.insert((file, start)))
        {
            let (line, _) = source::number_lines(locations.get_text(file).as_bytes(), [start as usize])[0];
            risks.push(Risk {
                location: locations.locate_offset(file, line, start, edge.user),
                risk: RiskKind::ExhaustiveMatch,
            });
        }
    }
    let serialized = find_serialized_names(locations, symbols).into_iter();
    risks.extend(serialized.map(|location| Risk { location, risk: RiskKind::SerializedName }));
    risks
}

/// Returns `false` if the code around `edge` shows that its file need not be parsed.
fn may_contain_risk(locations: &LocationBuilder, edge: &Edge) -> bool {
    let text = locations.get_text(edge.site.file);
    // The span of an overloaded function's first declaration does not contain its body.
    let user_span = edge.user.map(|user| locations.snapshot.symbol(user).span);
    let code =
        user_span.filter(|span| span.contains(edge.site.reference.span.start)).map_or(&*text, |span| span.of(&text));
    locations.get_conventions(edge.site.file).is_some_and(|conventions| conventions.may_contain_risk(code))
}

/// Returns the variants of the enums that `symbols` are variants of: a match on any of them depends on all.
fn list_sibling_variants(locations: &LocationBuilder, symbols: &[SymbolId]) -> Vec<SymbolId> {
    let snapshot = locations.snapshot;
    let variants = symbols.iter().filter(|&&symbol| snapshot.symbol(symbol).kind == SymbolKind::Variant);
    variants
        .filter_map(|&variant| snapshot.parent_of(variant))
        .flat_map(|owner| list_with_parts(snapshot, owner))
        .collect()
}

/// Returns the start of the match without a catch-all that has the site in a pattern, or as a field in its subject.
fn find_exhaustive_match(locations: &LocationBuilder, edge: &Edge) -> Option<u32> {
    let offset = edge.site.reference.span.start;
    let is_variant = locations.snapshot.symbol(edge.target).kind == SymbolKind::Variant;
    let contains_site = |expression: &&Match| match is_variant {
        true => expression.patterns.iter().any(|pattern| pattern.contains(offset)),
        false => expression.subject.contains(offset),
    };
    let syntax = locations.get_syntax(edge.site.file);
    let innermost =
        syntax.matches.iter().rev().filter(|expression| expression.span.contains(offset)).find(contains_site)?;
    let Match { span: Span { start, .. }, has_catch_all, .. } = *innermost;
    (!has_catch_all).then_some(start)
}

/// Returns the symbols whose names are written to data, and the strings that spell a field's name.
fn find_serialized_names(locations: &LocationBuilder, symbols: &[SymbolId]) -> Vec<SymbolLocation> {
    let snapshot = locations.snapshot;
    let mut serialized = Vec::new();
    let mut quoted_names = Vec::new();
    for &id in symbols {
        let symbol = snapshot.symbol(id);
        let is_part = matches!(symbol.kind, SymbolKind::Field | SymbolKind::Variant);
        let owner = if is_part { snapshot.parent_of(id) } else { symbol.kind.is_type().then_some(id) };
        let Some((owner, conventions)) = owner.zip(locations.get_conventions(id.file)) else { continue };
        let text = locations.get_text(id.file);
        let syntax = locations.get_syntax(id.file);
        if conventions.is_serialized(&syntax, &text, snapshot.symbol(owner)) {
            serialized.push(locations.locate_declaration(id));
        }
        if symbol.kind == SymbolKind::Field {
            let name = conventions.find_serialized_name(&syntax, &text, symbol).unwrap_or(snapshot.name_of(id));
            quoted_names.extend(['"', '\''].map(|quote| format!("{quote}{name}{quote}")));
        }
    }
    if !quoted_names.is_empty() {
        let occurrences = text::find_occurrences(locations, &quoted_names);
        if occurrences.len() <= MAX_QUOTATIONS * symbols.len() {
            serialized.extend(occurrences.into_iter().map(|occurrence| occurrence.link.location));
        }
    }
    serialized
}
