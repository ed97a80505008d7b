//! Call paths, found by a traversal from their end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cairn_index::{Snapshot, SymbolId};
pub use cairn_protocol::explore::{Hop, Paths};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    CallerTraversal, Certainty, Edge, EntryKind, Follow, Start, Unresolved, create_entry_point, find_starts, is_in_test,
};
use crate::location::LocationBuilder;
use crate::role::{self, Role};

const MAX_PATHS: usize = 10;
/// How much longer than the shortest path another may be.
const MAX_DETOUR: usize = 2;
/// A search from the entry points that has found some stops after visiting this many functions.
const MAX_VISITED_SYMBOLS: usize = 500;
/// How many prefixes a search for routes may extend, beyond those of the routes that it returns.
const MAX_EXTRA_PREFIXES: usize = 20_000;

/// The part of the graph that leads to a target.
#[derive(Default)]
struct Subgraph {
    distance: FxHashMap<SymbolId, usize>,
    /// For each user, its most certain edge to each symbol, the symbols nearest to the target first.
    outgoing: FxHashMap<SymbolId, Vec<Edge>>,
    /// The index in `outgoing` of the edge from a user to a symbol.
    edge_indexes: FxHashMap<(SymbolId, SymbolId), usize>,
}

/// The start of a route, as a node of a tree in which routes share their prefixes.
#[derive(Clone, Copy)]
struct Prefix<'a> {
    end: SymbolId,
    length: usize,
    /// The last edge, and the index of the prefix that it extends.
    last_step: Option<(&'a Edge, usize)>,
}

/// Paths from `from` to `to`; without `from`, the shortest path from each entry point.
pub fn paths(snapshot: &Snapshot, from: Option<SymbolId>, to: SymbolId) -> Paths {
    let locations = LocationBuilder::new(snapshot);
    let mut traversal = CallerTraversal::new(snapshot, [to], Follow::Flow);
    let mut subgraph = Subgraph::default();
    subgraph.distance.insert(to, 0);
    let mut entries: Vec<Start> = Vec::new();
    let mut direct_unresolved_count = None;
    for level in 1.. {
        let symbols = traversal.frontier.clone();
        let is_done = match from {
            Some(from) => subgraph.distance.get(&from).is_some_and(|shortest| level > shortest + MAX_DETOUR),
            None => !entries.is_empty() && traversal.visited_count() > MAX_VISITED_SYMBOLS,
        };
        let Some(mut edges) = (!is_done).then(|| traversal.step()).flatten() else { break };
        direct_unresolved_count.get_or_insert(traversal.unresolved.len());
        if from.is_none_or(|from| !role::is_test(snapshot, from)) {
            edges.retain(|edge| !is_in_test(snapshot, edge));
            traversal.frontier.retain(|&user| !role::is_test(snapshot, user));
        }
        if from.is_none() {
            entries.extend(find_starts(&locations, &symbols, &edges));
        }
        edges.into_iter().filter(|edge| !edge.is_import()).for_each(|edge| subgraph.add_edge(edge, level));
    }
    let mut paths: Vec<Vec<Hop>> = match from {
        Some(from) => subgraph
            .find_routes(from, MAX_PATHS + 1)
            .iter()
            .map(|route| create_hops(&locations, from, None, route))
            .collect(),
        None => list_entry_paths(&locations, &subgraph, &mut entries),
    };
    let truncated = paths.len() > MAX_PATHS || from.is_none() && !traversal.frontier.is_empty();
    paths.truncate(MAX_PATHS);
    let Unresolved { sites: unresolved, notes } = if paths.is_empty() {
        Unresolved::from_traversal(&locations, &traversal)
    } else {
        // A mention of a handler shows what triggers it from outside the index.
        let is_handler = |start: &&Start| {
            start.call.is_none() && matches!(start.kind, EntryKind::Route | EntryKind::Command | EntryKind::Job)
        };
        let handlers = entries.iter().filter(is_handler).take(MAX_PATHS).map(|start| start.symbol);
        let symbols: Vec<SymbolId> = std::iter::once(to).chain(handlers).collect();
        let references = &traversal.unresolved[..direct_unresolved_count.unwrap_or_default()];
        Unresolved::collect(&locations, references, &symbols, &traversal.used)
    };
    Paths { target: locations.locate_declaration(to), paths, truncated, unresolved, notes }
}

fn list_entry_paths(locations: &LocationBuilder, subgraph: &Subgraph, entries: &mut [Start]) -> Vec<Vec<Hop>> {
    let is_example = |start: &Start| {
        let file = start.call.map_or(start.symbol.file, |call| call.site.file);
        Role::of(&locations.snapshot.file(file).path) == Role::Example
    };
    entries.sort_by_cached_key(|start| (is_example(start), start.kind));
    let mut listed = FxHashSet::default();
    let mut paths = Vec::new();
    for start in &*entries {
        // A path is not worth listing when it is the suffix of one that is.
        if paths.len() <= MAX_PATHS
            && (start.kind < EntryKind::Script || !listed.contains(&start.symbol))
            && let Some(route) = subgraph.find_routes(start.symbol, 1).pop()
        {
            listed.extend(route.iter().map(|edge| edge.target).chain([start.symbol]));
            paths.push(create_hops(locations, start.symbol, Some(start), &route));
        }
    }
    paths
}

/// Returns the locations along `route`, which starts at `first`.
pub(crate) fn create_hops(
    locations: &LocationBuilder,
    first: SymbolId,
    start: Option<&Start>,
    route: &[Edge],
) -> Vec<Hop> {
    let origin = Hop {
        location: start
            .map_or_else(|| locations.locate_declaration(first), |start| create_entry_point(locations, start).location),
        confidence: Certainty::Certain,
        site: None,
        through: None,
        entry: start.map(|start| start.kind),
        trigger: start.and_then(|start| start.trigger.clone()),
    };
    let create_hop = |edge: &Edge| Hop {
        location: locations.locate_declaration(edge.target),
        confidence: edge.certainty,
        site: Some(locations.locate_line(&edge.site)),
        through: edge.through.map(|named| locations.snapshot.qualified_name_of(named)),
        entry: None,
        trigger: None,
    };
    let edges = start.and_then(|start| start.call.as_ref()).into_iter().chain(route);
    std::iter::once(origin).chain(edges.map(create_hop)).collect()
}

impl Subgraph {
    fn add_edge(&mut self, edge: Edge, level: usize) {
        let Some(user) = edge.user else { return };
        self.distance.entry(user).or_insert(level);
        let outgoing = self.outgoing.entry(user).or_default();
        let index = *self.edge_indexes.entry((user, edge.target)).or_insert(outgoing.len());
        match outgoing.get_mut(index) {
            Some(existing) if existing.certainty < edge.certainty => *existing = edge,
            Some(_) => {}
            None => outgoing.push(edge),
        }
    }

    /// Returns up to `limit` routes to the target that visit no symbol twice: the shortest first, and among those the
    /// ones with the fewest guesses.
    fn find_routes(&self, from: SymbolId, limit: usize) -> Vec<Vec<Edge>> {
        let Some(&shortest) = self.distance.get(&from) else { return Vec::new() };
        let mut prefixes = vec![Prefix { end: from, length: 0, last_step: None }];
        let mut queue = BinaryHeap::from([Reverse((shortest, 0, shortest, 0))]);
        let mut routes = Vec::new();
        for _ in 0..MAX_EXTRA_PREFIXES + limit * (shortest + MAX_DETOUR) {
            let Some(Reverse((_, guess_count, remaining, index))) = queue.pop().filter(|_| routes.len() < limit) else {
                break;
            };
            let prefix = prefixes[index];
            let ancestors = || std::iter::successors(Some(prefix), |prefix| Some(prefixes[prefix.last_step?.1]));
            if remaining == 0 {
                let mut route: Vec<Edge> = ancestors().filter_map(|prefix| Some(*prefix.last_step?.0)).collect();
                route.reverse();
                routes.push(route);
                continue;
            }
            // A cycle of more than `MAX_DETOUR` edges already makes a route too long.
            let recent: Vec<SymbolId> = ancestors().take(MAX_DETOUR).map(|prefix| prefix.end).collect();
            for edge in &self.outgoing[&prefix.end] {
                let remaining = self.distance[&edge.target];
                let length = prefix.length + 1 + remaining;
                if length <= shortest + MAX_DETOUR && !recent.contains(&edge.target) {
                    let guess_count = guess_count + usize::from(edge.certainty == Certainty::Guess);
                    queue.push(Reverse((length, guess_count, remaining, prefixes.len())));
                    prefixes.push(Prefix {
                        end: edge.target,
                        length: prefix.length + 1,
                        last_step: Some((edge, index)),
                    });
                }
            }
        }
        routes
    }
}
