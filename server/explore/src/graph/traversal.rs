//! A breadth-first traversal from symbols to their users, one level at a time.

use cairn_index::{Site, Snapshot, SymbolId, Target};
use cairn_language_api::{Flags, Reference, ReferenceKind, SymbolKind};
use rustc_hash::FxHashSet;

use super::{Certainty, Edge, EdgeFinder, Follow, user_around};

pub(crate) struct CallerTraversal<'a> {
    snapshot: &'a Snapshot,
    finder: EdgeFinder<'a>,
    follow: Follow,
    visited: FxHashSet<SymbolId>,
    /// The users that the last step reached through a call. A field among them makes that call in every construction.
    callers: FxHashSet<SymbolId>,
    /// The symbols whose users the next step finds. Remove some to prune the traversal.
    pub frontier: Vec<SymbolId>,
    /// The symbols whose users have been searched for, nearest first.
    pub expanded: Vec<SymbolId>,
    /// Those of `expanded` that have a resolved user.
    pub used: FxHashSet<SymbolId>,
    /// The unresolved references that might use one of `expanded`.
    pub unresolved: Vec<Site>,
}

impl<'a> CallerTraversal<'a> {
    pub fn new(snapshot: &'a Snapshot, symbols: impl IntoIterator<Item = SymbolId>, follow: Follow) -> Self {
        let mut traversal = Self {
            snapshot,
            finder: EdgeFinder::new(snapshot),
            follow,
            visited: FxHashSet::default(),
            callers: FxHashSet::default(),
            frontier: Vec::new(),
            expanded: Vec::new(),
            used: FxHashSet::default(),
            unresolved: Vec::new(),
        };
        symbols.into_iter().for_each(|symbol| traversal.enqueue(symbol));
        traversal
    }

    /// Adds `symbol` to the frontier, unless it has been added before or only contains other symbols.
    pub fn enqueue(&mut self, symbol: SymbolId) {
        let is_container = matches!(self.snapshot.symbol(symbol).kind, SymbolKind::Impl | SymbolKind::Module);
        if (!is_container || self.visited.is_empty()) && self.visited.insert(symbol) {
            self.frontier.push(symbol);
        }
    }

    pub fn visited_count(&self) -> usize {
        self.visited.len()
    }

    /// Returns the edges into the frontier, whose users become the next frontier; `None` once it is empty.
    pub fn step(&mut self) -> Option<Vec<Edge>> {
        let symbols = Some(std::mem::take(&mut self.frontier)).filter(|symbols| !symbols.is_empty())?;
        let (mut edges, unresolved) = self.finder.find_incoming(&symbols, self.follow);
        self.unresolved.extend(unresolved);
        if matches!(self.follow, Follow::Flow | Follow::Everything) {
            let targets: FxHashSet<SymbolId> = edges.iter().map(|edge| edge.target).collect();
            let unreferenced = symbols.iter().filter(|symbol| !targets.contains(symbol));
            edges.extend(unreferenced.filter_map(|&symbol| self.create_callback_edge(symbol)));
        }
        if self.follow != Follow::References {
            let fields: Vec<SymbolId> =
                symbols.iter().copied().filter(|symbol| self.callers.contains(symbol)).collect();
            edges.extend(self.finder.find_constructions(&fields));
        }
        self.callers = edges
            .iter()
            .filter(|edge| Follow::Calls.accepts(edge.site.reference.kind))
            .filter_map(|edge| edge.user)
            .collect();
        self.expanded.extend(symbols);
        for edge in edges.iter().filter(|edge| !edge.is_import()) {
            self.used.insert(edge.target);
            edge.user.into_iter().for_each(|user| self.enqueue(user));
        }
        Some(edges)
    }

    /// A function that is written inline, such as a callback in an object, is passed on by the code around it.
    fn create_callback_edge(&self, id: SymbolId) -> Option<Edge> {
        let symbol = self.snapshot.symbol(id);
        if !symbol.flags.has(Flags::LOCAL) || symbol.flags.has(Flags::TEST) {
            return None;
        }
        let reference = Reference {
            name: symbol.name,
            kind: ReferenceKind::Read,
            span: symbol.name_span,
            line: symbol.line,
            container: symbol.parent,
            shorthand: false,
        };
        Some(Edge {
            user: self.snapshot.parent_of(id).map(|parent| user_around(self.snapshot, parent)),
            site: Site { file: id.file, reference, target: Target::certain(id) },
            target: id,
            through: None,
            certainty: Certainty::Dynamic,
        })
    }
}
