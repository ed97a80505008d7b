//! Callers, callees and references, as trees of locations.

use cairn_index::{Snapshot, SymbolId, Target};
use cairn_language_api::{Flags, ReferenceKind, SymbolKind};
pub use cairn_protocol::explore::{Link, Links};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edge::{calls_within, list_implementations};
use super::{CallerTraversal, Certainty, Edge, Follow, Unresolved, edges_from};
use crate::SymbolLocation;
use crate::location::LocationBuilder;
use crate::names::declarations;

/// Once a traversal has this many results, it starts no further level.
const MAX_LINKS: usize = 20_000;

/// The call sites of `symbol`, then those of its callers, up to `depth` levels.
pub fn callers(snapshot: &Snapshot, symbol: SymbolId, depth: u32) -> Links {
    let mut links = list_users(&LocationBuilder::new(snapshot), symbol, depth, Follow::Calls);
    let kind = snapshot.symbol(symbol).kind;
    if !kind.is_callable() && kind != SymbolKind::Macro {
        let address = snapshot.address_of(symbol);
        links
            .notes
            .push(format!("Only calls are listed; `cairn refs {address}` lists every use of this {}.", kind.label()));
    }
    links
}

/// Every reference to `symbol` and every implementation of it, then the references to its users.
pub fn refs(snapshot: &Snapshot, symbol: SymbolId, depth: u32) -> Links {
    let locations = LocationBuilder::new(snapshot);
    let mut links = list_users(&locations, symbol, depth, Follow::References);
    let direct = links.results.partition_point(|link| link.depth == 1);
    // Parents at the first level keep their positions; deeper ones move back.
    let added: Vec<Link> = implementation_links(&locations, symbol).into_iter().map(|(_, link)| link).collect();
    for parent in links.results.iter_mut().filter_map(|link| link.parent.as_mut()).filter(|parent| **parent >= direct) {
        *parent += added.len();
    }
    links.results.splice(direct..direct, added);
    links
}

/// The members that implement or override `symbol`. No reference marks those, as one does for a type.
pub(crate) fn implementation_links(locations: &LocationBuilder, symbol: SymbolId) -> Vec<(SymbolId, Link)> {
    let link =
        |symbol| (symbol, create_direct_link(locations.locate_declaration(symbol), Some(ReferenceKind::Inherit)));
    list_implementations(locations.snapshot, symbol).into_iter().map(link).collect()
}

fn list_users(locations: &LocationBuilder, symbol: SymbolId, depth: u32, follow: Follow) -> Links {
    let mut traversal = CallerTraversal::new(locations.snapshot, [symbol], follow);
    let mut results = Vec::new();
    let mut first_link: FxHashMap<SymbolId, usize> = FxHashMap::default();
    let mut level = 0;
    while level < depth
        && results.len() < MAX_LINKS
        && let Some(edges) = traversal.step()
    {
        level += 1;
        for edge in edges {
            let parent = first_link.get(&edge.target).copied().filter(|_| level > 1);
            if let Some(user) = edge.user.filter(|_| !edge.is_import()) {
                first_link.entry(user).or_insert(results.len());
            }
            results.push(Link { parent, ..create_edge_link(locations, &edge, level) });
        }
    }
    let Unresolved { sites: unresolved, notes } = Unresolved::from_traversal(locations, &traversal);
    let truncated = level < depth && !traversal.frontier.is_empty();
    Links { symbol: locations.locate_declaration(symbol), results, unresolved, truncated, notes }
}

/// What `symbol` calls, then what those call, up to `depth` levels. A method without a body leads on to its
/// implementations.
pub fn callees(snapshot: &Snapshot, symbol: SymbolId, depth: u32) -> Links {
    let locations = LocationBuilder::new(snapshot);
    let (mut results, mut unresolved) = (Vec::new(), Vec::new());
    let mut seen = FxHashSet::from_iter([symbol]);
    let mut frontier = vec![(symbol, None)];
    let mut level = 0;
    while level < depth && results.len() < MAX_LINKS && !frontier.is_empty() {
        level += 1;
        for (caller, parent) in std::mem::take(&mut frontier) {
            unresolved.extend(calls_within(snapshot, caller).filter(|site| site.target == Target::Unresolved));
            for (callee, link) in called_by(&locations, caller) {
                if seen.insert(callee) {
                    frontier.push((callee, Some(results.len())));
                }
                results.push(Link { depth: level, parent, ..link });
            }
        }
    }
    let truncated = level < depth && !frontier.is_empty();
    let Unresolved { sites: unresolved, notes } = Unresolved::collect(&locations, &unresolved, &[], &seen);
    Links { symbol: locations.locate_declaration(symbol), results, unresolved, truncated, notes }
}

fn called_by(locations: &LocationBuilder, caller: SymbolId) -> Vec<(SymbolId, Link)> {
    let snapshot = locations.snapshot;
    if declarations(snapshot, caller).all(|id| snapshot.symbol(id).flags.has(Flags::ABSTRACT)) {
        let through = Some(snapshot.qualified_name_of(caller));
        let dispatched =
            |(member, link)| (member, Link { confidence: Certainty::Dynamic, through: through.clone(), ..link });
        return implementation_links(locations, caller).into_iter().map(dispatched).collect();
    }
    let mut seen = FxHashSet::default();
    let link = |edge: Edge| {
        let (location, site) = (locations.locate_declaration(edge.target), Some(locations.locate_line(&edge.site)));
        (
            edge.target,
            Link { confidence: edge.certainty, site, ..create_direct_link(location, Some(edge.site.reference.kind)) },
        )
    };
    edges_from(snapshot, caller).into_iter().filter(|edge| seen.insert(edge.target)).map(link).collect()
}

pub(crate) fn create_direct_link(location: SymbolLocation, usage: Option<ReferenceKind>) -> Link {
    Link { location, confidence: Certainty::Certain, usage, through: None, site: None, depth: 1, parent: None }
}

/// The site of `edge`, named after its user.
pub(crate) fn create_edge_link(locations: &LocationBuilder, edge: &Edge, depth: u32) -> Link {
    Link {
        confidence: edge.certainty,
        through: edge.through.map(|symbol| locations.snapshot.qualified_name_of(symbol)),
        depth,
        ..create_direct_link(locations.locate_site(&edge.site, edge.user), Some(edge.site.reference.kind))
    }
}
