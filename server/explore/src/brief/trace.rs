//! One call path to each of a brief's best results, found upwards and checked downwards.

use cairn_index::{Snapshot, SymbolId};
use rayon::prelude::*;

use crate::graph::{self, Edge, EdgeFinder, Follow, Start, Unresolved};
use crate::location::LocationBuilder;
use crate::role::Role;
use crate::{Certainty, Hop, edges_from};

/// The callers of a name that more files than this mention are too many to say anything, and slow to find.
const MAX_MENTIONS: usize = 40;
const MAX_CALLEES: usize = 8;

pub(super) struct Trace {
    pub hops: Vec<Hop>,
    /// Whether callers further up were not followed.
    pub is_cut: bool,
    /// How many other functions call the end of the path.
    pub other_callers: usize,
    /// What the end of the path calls.
    pub callees: Vec<SymbolId>,
}

pub(super) fn trace(locations: &LocationBuilder, ends: &[SymbolId], depth: u32) -> Vec<Trace> {
    let snapshot = locations.snapshot;
    let ends = if depth == 0 { &[] } else { ends };
    let traces: Vec<Trace> =
        cairn_index::install(|| ends.par_iter().map(|&end| trace_callers(snapshot, end, depth)).collect());
    let lies_on = |trace: &Trace, other: &Trace| {
        let end = trace.hops.last().map(|hop| &hop.location);
        other.hops.iter().rev().skip(1).any(|hop| Some(&hop.location) == end)
    };
    let mut kept: Vec<Trace> = Vec::new();
    for trace in traces.into_iter().filter(|trace| trace.hops.len() > 1 || !trace.callees.is_empty()) {
        if !kept.iter().any(|other| lies_on(&trace, other)) {
            kept.retain(|other| !lies_on(other, &trace));
            kept.push(trace);
        }
    }
    kept
}

/// Returns the mentions of `function` that might be calls, and that no path can show.
pub(super) fn find_unresolved(locations: &LocationBuilder, function: SymbolId) -> Unresolved {
    let snapshot = locations.snapshot;
    if snapshot.files_mentioning(snapshot.symbol(function).name).nth(MAX_MENTIONS).is_some() {
        return Unresolved::default();
    }
    let (edges, references) = EdgeFinder::new(snapshot).find_incoming(&[function], Follow::DeclaredFlow);
    Unresolved::collect(locations, &references, &[function], &edges.iter().map(|edge| edge.target).collect())
}

fn trace_callers(snapshot: &Snapshot, end: SymbolId, depth: u32) -> Trace {
    let locations = LocationBuilder::new(snapshot);
    let finder = EdgeFinder::new(snapshot);
    let mut route: Vec<Edge> = Vec::new();
    let mut top = end;
    let mut other_callers = 0;
    let start: Option<Start>;
    let mut is_cut = false;
    loop {
        if route.len() == depth as usize
            || snapshot.files_mentioning(snapshot.symbol(top).name).nth(MAX_MENTIONS).is_some()
        {
            start = graph::find_declared_entry(&locations, top);
            is_cut = start.is_none();
            break;
        }
        let mut edges = finder.find_incoming(&[top], Follow::DeclaredFlow).0;
        let entry = graph::find_starts(&locations, &[top], &edges).into_iter().min_by_key(|start| start.kind);
        edges.retain(|edge| {
            let is_new = |user| user != top && route.iter().all(|known| known.target != user);
            !edge.is_import() && !graph::is_in_test(snapshot, edge) && edge.user.is_some_and(is_new)
        });
        edges.dedup_by_key(|edge| edge.user);
        if route.is_empty() {
            other_callers = edges.len().saturating_sub(1);
        }
        // The surest edge outside the examples, and of those one that leaves the file, since that tells more.
        let is_example = |edge: &Edge| Role::of(&snapshot.file(edge.site.file).path) == Role::Example;
        edges.sort_by_key(|edge| (is_example(edge), std::cmp::Reverse(edge.certainty), edge.site.file == top.file));
        let next = edges.into_iter().find(|edge| edge.certainty > Certainty::Guess && holds_downwards(snapshot, edge));
        match next.and_then(|edge| Some((edge, edge.user?))) {
            Some((edge, user)) if entry.as_ref().is_none_or(|entry| entry.kind >= graph::EntryKind::Script) => {
                route.push(edge);
                top = user;
            }
            _ => {
                start = entry;
                break;
            }
        }
    }
    route.reverse();
    let mut callees: Vec<SymbolId> = Vec::new();
    for edge in edges_from(snapshot, end).into_iter().filter(|edge| edge.certainty > Certainty::Guess) {
        if callees.len() < MAX_CALLEES
            && !callees.contains(&edge.target)
            && snapshot.symbol(edge.target).kind.is_callable()
        {
            callees.push(edge.target);
        }
    }
    Trace { hops: graph::create_hops(&locations, top, start.as_ref(), &route), is_cut, other_callers, callees }
}

/// Whether reading the caller's own body leads to the symbol that the search for callers started from. That fails
/// where a site stands for several symbols, of which a compiler would name another.
fn holds_downwards(snapshot: &Snapshot, edge: &Edge) -> bool {
    let named = edge.through.unwrap_or(edge.target);
    let leads_there = |target: SymbolId| target == named || snapshot.parent_of(target) == Some(named);
    let mut sites = edge.user.into_iter().flat_map(|user| graph::sites_of(snapshot, user));
    sites.any(|site| site.reference == edge.site.reference && site.target.symbol().is_some_and(leads_there))
}
