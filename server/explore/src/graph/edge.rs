//! An edge of the graph, and the edges out of a symbol.

use cairn_index::{Site, Snapshot, SymbolId, Target};
use cairn_language_api::{ReferenceKind, SymbolKind};
pub use cairn_protocol::explore::Certainty;
use rustc_hash::FxHashSet;

use super::EdgeFinder;
use crate::names::{declarations, primary};

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The function around the site, or else the innermost symbol; `None` at the top level of a file.
    pub user: Option<SymbolId>,
    pub site: Site,
    pub target: SymbolId,
    /// The symbol that the site names, if that is a base or an implementation of `target`.
    pub through: Option<SymbolId>,
    pub certainty: Certainty,
}

/// Which references count as edges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Follow {
    Calls,
    /// Also every read, functions written inline, and imports.
    Flow,
    /// As `Flow`, but quickly: only through the traits and interfaces that a type says it implements.
    DeclaredFlow,
    References,
    /// References, and the link from a function written inline to the code that passes it on.
    Everything,
}

impl Follow {
    pub(super) fn accepts(self, kind: ReferenceKind) -> bool {
        match kind {
            ReferenceKind::Call | ReferenceKind::Macro => true,
            ReferenceKind::Read | ReferenceKind::Import => self != Self::Calls,
            _ => matches!(self, Self::References | Self::Everything),
        }
    }

    /// As [`Follow::accepts`], but a function that is passed as a value counts as called.
    pub(super) fn accepts_site(self, snapshot: &Snapshot, site: &Site) -> bool {
        let is_function = || site.target.symbol().is_some_and(|symbol| snapshot.symbol(symbol).kind.is_callable());
        self.accepts(site.reference.kind) || site.reference.kind == ReferenceKind::Read && is_function()
    }
}

impl Edge {
    pub(super) fn new(snapshot: &Snapshot, site: Site, target: SymbolId) -> Option<Self> {
        let Target::Symbol(_, confidence) = site.target else { return None };
        Some(Self { user: user_of(snapshot, &site), site, target, through: None, certainty: confidence.into() })
    }

    pub(crate) fn is_import(&self) -> bool {
        matches!(self.site.reference.kind, ReferenceKind::Import | ReferenceKind::Alias)
    }
}

pub(crate) fn user_of(snapshot: &Snapshot, site: &Site) -> Option<SymbolId> {
    site.container().map(|container| user_around(snapshot, container))
}

/// The innermost function that is or holds `symbol`, or else `symbol` itself.
pub(crate) fn user_around(snapshot: &Snapshot, symbol: SymbolId) -> SymbolId {
    let mut around = std::iter::successors(Some(symbol), |&inner| snapshot.parent_of(inner));
    primary(snapshot, around.find(|&id| snapshot.symbol(id).kind.is_callable()).unwrap_or(symbol))
}

/// The calls that may reach `symbol`, in path order.
pub fn edges_to(snapshot: &Snapshot, symbol: SymbolId) -> Vec<Edge> {
    EdgeFinder::new(snapshot).find_incoming(&[symbol], Follow::Calls).0
}

/// The calls that `symbol` makes to symbols of the workspace, in the order of the text.
pub fn edges_from(snapshot: &Snapshot, symbol: SymbolId) -> Vec<Edge> {
    calls_within(snapshot, symbol).filter_map(|site| Edge::new(snapshot, site, site.target.symbol()?)).collect()
}

pub(super) fn calls_within(snapshot: &Snapshot, symbol: SymbolId) -> impl Iterator<Item = Site> {
    sites_of(snapshot, symbol).filter(|site| Follow::Calls.accepts_site(snapshot, site))
}

/// The references inside any of a symbol's declarations.
pub(crate) fn sites_of(snapshot: &Snapshot, symbol: SymbolId) -> impl Iterator<Item = Site> {
    let spans: Vec<_> = declarations(snapshot, symbol).map(|id| snapshot.symbol(id).span).collect();
    let is_inside = move |site: &Site| spans.iter().any(|span| span.contains(site.reference.span.start));
    let sites = snapshot.sites_in(symbol.file).into_iter().chain(snapshot.list_implicit_calls(symbol.file));
    let mut sites: Vec<Site> = sites.filter(is_inside).collect();
    sites.sort_by_key(|site| site.reference.span);
    sites.into_iter()
}

/// What implements, overrides or extends `symbol`, directly or not.
pub(super) fn list_implementations(snapshot: &Snapshot, symbol: SymbolId) -> Vec<SymbolId> {
    match snapshot.symbol(symbol).kind {
        SymbolKind::Method | SymbolKind::Field => compute_closure(symbol, |base| snapshot.implementations_of(base)),
        _ => Vec::new(),
    }
}

/// Everything that repeating `step` leads to from `start`, which is left out.
pub(super) fn compute_closure(start: SymbolId, step: impl Fn(SymbolId) -> Vec<SymbolId>) -> Vec<SymbolId> {
    let mut seen = FxHashSet::from_iter([start]);
    let mut reached = vec![start];
    let mut expanded_count = 0;
    while let Some(&next) = reached.get(expanded_count) {
        reached.extend(step(next).into_iter().filter(|&symbol| seen.insert(symbol)));
        expanded_count += 1;
    }
    reached.split_off(1)
}
