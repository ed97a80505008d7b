//! The edges into a set of symbols, with calls through traits, interfaces and base classes.

use std::hash::Hash;
use std::sync::Arc;

use cairn_index::{FileId, Site, Snapshot, SymbolId, Target, UseCache};
use cairn_language_api::{Flags, Name, ReferenceKind, SymbolKind};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edge::{compute_closure, list_implementations};
use super::{Certainty, Edge, Follow};

/// How a site that names one symbol reaches another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Direct,
    Base,
    Implementation,
    /// The site constructs the class that has the symbol as a field.
    Initializer,
}

/// Keeps per-file tables between calls, so that a deep traversal of one large file takes linear time.
pub(crate) struct EdgeFinder<'a> {
    snapshot: &'a Snapshot,
    use_cache: UseCache,
    tables: Mutex<FxHashMap<FileId, Arc<MemberTable>>>,
    declared_bases: Mutex<FxHashMap<FileId, Arc<AdjacencyList>>>,
    /// Declared and structural. Every implementer of an interface member asks for that member's bases.
    all_bases: Mutex<FxHashMap<SymbolId, Arc<Vec<SymbolId>>>>,
}

type AdjacencyList = FxHashMap<SymbolId, Vec<SymbolId>>;

#[derive(Default)]
struct MemberTable {
    /// The names of the members of types that a class can implement without declaring it.
    interface_members: FxHashSet<Name>,
    /// By class.
    constructors: FxHashMap<SymbolId, Vec<SymbolId>>,
}

impl<'a> EdgeFinder<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            use_cache: UseCache::default(),
            tables: Mutex::default(),
            declared_bases: Mutex::default(),
            all_bases: Mutex::default(),
        }
    }

    /// Returns the edges into any of `symbols`, and the unresolved sites that might be more of them.
    pub fn find_incoming(&self, symbols: &[SymbolId], follow: Follow) -> (Vec<Edge>, Vec<Site>) {
        let list_routes = |&symbol: &SymbolId| self.list_routes(symbol, follow != Follow::DeclaredFlow);
        let routes = cairn_index::install(|| symbols.par_iter().map(list_routes).collect());
        self.follow_routes(symbols, routes, follow)
    }

    /// Returns an edge to each instance field among `symbols` from each construction of its class or of a subclass.
    pub fn find_constructions(&self, symbols: &[SymbolId]) -> Vec<Edge> {
        let snapshot = self.snapshot;
        let find_class = |field: SymbolId| {
            let symbol = snapshot.symbol(field);
            let is_instance_field = symbol.kind == SymbolKind::Field && !symbol.flags.has(Flags::STATIC);
            snapshot
                .parent_of(field)
                .filter(|&owner| is_instance_field && snapshot.symbol(owner).kind == SymbolKind::Class)
        };
        let (fields, classes): (Vec<_>, Vec<_>) =
            symbols.iter().filter_map(|&field| Some((field, find_class(field)?))).unzip();
        let subclasses = self.find_subclasses(classes.clone());
        let list_routes = |class: SymbolId| {
            let descendants = compute_closure(class, |base| subclasses[&base].clone());
            let callees = descendants.into_iter().chain([class]).flat_map(|class| self.list_routes(class, false));
            callees.map(|(callee, _)| (callee, Route::Initializer)).collect()
        };
        self.follow_routes(&fields, classes.into_iter().map(list_routes).collect(), Follow::Calls).0
    }

    /// Returns the direct subclasses of `classes` and of their descendants, with one search per generation.
    fn find_subclasses(&self, mut classes: Vec<SymbolId>) -> AdjacencyList {
        let mut subclasses: AdjacencyList = classes.iter().map(|&class| (class, Vec::new())).collect();
        while !classes.is_empty() {
            let sites = self.snapshot.find_uses(&std::mem::take(&mut classes), &self.use_cache).sites;
            for site in sites.iter().filter(|site| site.reference.kind == ReferenceKind::Inherit) {
                let subclass = site.container().filter(|&id| self.snapshot.symbol(id).kind == SymbolKind::Class);
                let Some((base, subclass)) = site.target.symbol().zip(subclass) else { continue };
                subclasses.entry(base).or_default().push(subclass);
                subclasses.entry(subclass).or_insert_with(|| {
                    classes.push(subclass);
                    Vec::new()
                });
            }
        }
        subclasses
    }

    /// `routes` has, for each of `symbols`, the symbols by whose names it is reached.
    fn follow_routes(
        &self,
        symbols: &[SymbolId],
        routes: Vec<Vec<(SymbolId, Route)>>,
        follow: Follow,
    ) -> (Vec<Edge>, Vec<Site>) {
        let snapshot = self.snapshot;
        let mut targets_by_named: FxHashMap<SymbolId, Vec<(SymbolId, Route)>> = FxHashMap::default();
        for (&symbol, routes) in symbols.iter().zip(routes) {
            routes
                .into_iter()
                .for_each(|(named, route)| targets_by_named.entry(named).or_default().push((symbol, route)));
        }
        let mut uses = snapshot.find_uses(&targets_by_named.keys().copied().collect::<Vec<_>>(), &self.use_cache);
        let mut edges = Vec::new();
        for site in uses.sites.into_iter().chain(uses.implicit).filter(|site| follow.accepts_site(snapshot, site)) {
            let Some(named) = site.target.symbol() else { continue };
            for &(target, route) in &targets_by_named[&named] {
                let Some(edge) = Edge::new(snapshot, site, target) else { continue };
                match route {
                    Route::Direct => edges.push(edge),
                    Route::Implementation | Route::Initializer => edges.push(Edge { through: Some(named), ..edge }),
                    // An override that names its base is calling `super`, which never leads back to it.
                    Route::Base if edge.user == Some(target) && !snapshot.symbol(named).flags.has(Flags::ABSTRACT) => {}
                    Route::Base => edges.push(Edge {
                        through: Some(named),
                        certainty: edge.certainty.min(Certainty::Dynamic),
                        ..edge
                    }),
                }
            }
        }
        uses.unresolved.retain(|site| follow.accepts(site.reference.kind));
        (edges, uses.unresolved)
    }

    fn list_routes(&self, id: SymbolId, includes_structural: bool) -> Vec<(SymbolId, Route)> {
        let symbol = self.snapshot.symbol(id);
        let mut routes = vec![(id, Route::Direct)];
        match symbol.kind {
            SymbolKind::Class => {
                let table = self.get_table(id.file);
                routes.extend(table.constructors.get(&id).into_iter().flatten().map(|&callee| (callee, Route::Direct)));
            }
            SymbolKind::Method => {
                let includes_structural = includes_structural && self.may_have_structural_base(id);
                let bases = compute_closure(id, |member| self.list_bases(member, includes_structural));
                routes.extend(bases.into_iter().map(|base| (base, Route::Base)));
                if symbol.flags.has(Flags::ABSTRACT) {
                    let implementations = list_implementations(self.snapshot, id);
                    routes.extend(implementations.into_iter().map(|member| (member, Route::Implementation)));
                }
            }
            _ => {}
        }
        routes
    }

    /// Returns `false` unless an interface has a member with the name of `method`. Comparing types costs far more.
    fn may_have_structural_base(&self, method: SymbolId) -> bool {
        let name = self.snapshot.symbol(method).name;
        self.snapshot.facts(method.file).is_some_and(|facts| facts.language.spec().has_structural_types)
            && self.snapshot.files_mentioning(name).any(|file| self.get_table(file).interface_members.contains(&name))
    }

    fn list_bases(&self, member: SymbolId, includes_structural: bool) -> Vec<SymbolId> {
        if includes_structural {
            let find_bases = || self.snapshot.bases_of(member).into_iter().filter_map(Target::symbol).collect();
            return get_or_create(&self.all_bases, member, find_bases).to_vec();
        }
        let table = get_or_create(&self.declared_bases, member.file, || {
            let mut table = AdjacencyList::default();
            for relation in &self.snapshot.resolution(member.file).relations {
                table.entry(relation.from).or_default().extend(relation.to.symbol());
            }
            table
        });
        table.get(&member).cloned().unwrap_or_default()
    }

    fn get_table(&self, file: FileId) -> Arc<MemberTable> {
        get_or_create(&self.tables, file, || {
            let mut table = MemberTable::default();
            for (id, symbol) in self.snapshot.symbols_in(file) {
                let owner = self.snapshot.parent_of(id);
                let is_in_class = owner.is_some_and(|owner| self.snapshot.symbol(owner).kind == SymbolKind::Class);
                match symbol.kind {
                    SymbolKind::Constructor => {
                        owner.into_iter().for_each(|class| table.constructors.entry(class).or_default().push(id))
                    }
                    SymbolKind::Field | SymbolKind::Method if !is_in_class => {
                        _ = table.interface_members.insert(symbol.name)
                    }
                    _ => {}
                }
            }
            table
        })
    }
}

/// `create` runs without the lock, because it may wait for other threads of the pool.
fn get_or_create<K: Eq + Hash, T>(cache: &Mutex<FxHashMap<K, Arc<T>>>, key: K, create: impl FnOnce() -> T) -> Arc<T> {
    let cached = cache.lock().get(&key).cloned();
    cached.unwrap_or_else(|| {
        let value = Arc::new(create());
        cache.lock().entry(key).or_insert(value).clone()
    })
}
