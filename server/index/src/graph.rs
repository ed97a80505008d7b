//! Who refers to what. A symbol's users are looked for only in the files that mention one of its names.

use cairn_language_api::{Database, Name, ReferenceKind, Site, SymbolKind, Uses};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::{FileId, Relation, Snapshot, SymbolId, Target, UseCache};

impl Snapshot {
    /// Every reference in a file, in the order of the text.
    pub fn sites_in(&self, file: FileId) -> Vec<Site> {
        let Some(facts) = self.facts(file) else { return Vec::new() };
        let pairs = facts.references().into_iter().zip(&self.resolution(file).targets);
        let mut sites: Vec<Site> = pairs.map(|(reference, &target)| Site { file, reference, target }).collect();
        sites.sort_by_key(|site| site.reference.span);
        sites
    }

    /// The calls in a file that do not spell their callee's name.
    pub fn list_implicit_calls(&self, file: FileId) -> impl Iterator<Item = Site> {
        self.resolution(file).implicit_calls.iter().map(move |&(reference, target)| Site { file, reference, target })
    }

    /// Every reference to any of `symbols`. Asking for many at once unpacks each file only once.
    pub fn uses_of(&self, symbols: &[SymbolId]) -> Uses {
        self.find_uses(symbols, &UseCache::default())
    }

    /// As [`Snapshot::uses_of`], for a series of calls on this snapshot that share `cache`.
    pub fn find_uses(&self, symbols: &[SymbolId], cache: &UseCache) -> Uses {
        let wanted: FxHashSet<SymbolId> = symbols.iter().copied().collect();
        let mut names: FxHashSet<Name> = symbols.iter().map(|&symbol| self.symbol(symbol).name).collect();
        let mut fresh: Vec<Name> = names.iter().copied().collect();
        let families: FxHashSet<_> = symbols.iter().map(|&symbol| self.facts_of(symbol).language).collect();
        for &symbol in symbols {
            fresh.extend(self.get_resolver(self.facts_of(symbol).language).other_names(self, symbol));
        }
        let mut visited = FxHashSet::default();
        let mut uses = Uses::default();
        while !fresh.is_empty() {
            let mut files = self.files_mentioning_any(&fresh);
            let is_of_family = |file| self.facts(file).is_some_and(|it| families.contains(&it.language));
            files.retain(|&file| is_of_family(file) && visited.insert(file));
            let known = uses.sites.len();
            uses.extend(self.uses_in(&files, &wanted, &names, cache));
            let aliases = uses.sites[known..].iter().filter(|site| site.reference.kind == ReferenceKind::Alias);
            fresh = aliases.map(|site| site.reference.name).filter(|&name| names.insert(name)).collect();
        }
        for sites in [&mut uses.sites, &mut uses.unresolved, &mut uses.implicit] {
            sites.sort_by_key(|site| (&self.file(site.file).path, site.reference.span));
        }
        uses
    }

    /// What `symbol` directly implements, overrides or extends.
    pub fn bases_of(&self, symbol: SymbolId) -> Vec<Target> {
        self.relations_of(symbol).into_iter().filter(|it| it.from == symbol).map(|it| it.to).collect()
    }

    /// What directly implements, overrides or extends `symbol`, in path order.
    pub fn implementations_of(&self, symbol: SymbolId) -> Vec<SymbolId> {
        self.relations_of(symbol).into_iter().filter(|it| it.to.symbol() == Some(symbol)).map(|it| it.from).collect()
    }

    /// The relations that have `symbol` at either end.
    pub fn relations_of(&self, symbol: SymbolId) -> Vec<Relation> {
        let declared = self.symbol(symbol);
        let mut files: Vec<FileId> = if declared.kind.is_type() && !self.is_associated_type(symbol) {
            // A type can be inherited under an alias.
            self.uses_of(&[symbol]).sites.iter().map(|site| site.file).chain([symbol.file]).collect()
        } else {
            let declares = |&file: &FileId| self.symbols_in(file).any(|(_, other)| other.name == declared.name);
            self.files_mentioning(declared.name).filter(declares).collect()
        };
        files.dedup();
        self.resolve(&files);
        let stated = files.iter().flat_map(|&file| self.resolution(file).relations.iter().copied());
        let structural =
            crate::install(|| self.get_resolver(self.facts_of(symbol).language).structural_relations(self, symbol));
        let mut seen = FxHashSet::default();
        let involved = |it: &Relation| (it.from == symbol || it.to.symbol() == Some(symbol)) && seen.insert(*it);
        let mut relations: Vec<Relation> = stated.chain(structural).filter(involved).collect();
        relations.sort_by_key(|it| (&self.file(it.from.file).path, it.from.index));
        relations
    }

    /// Such a type is implemented by name, like any other member.
    fn is_associated_type(&self, symbol: SymbolId) -> bool {
        let has_members = |owner| matches!(self.symbol(owner).kind, SymbolKind::Trait | SymbolKind::Impl);
        self.parent_of(symbol).is_some_and(has_members)
    }

    fn uses_in(
        &self,
        files: &[FileId],
        wanted: &FxHashSet<SymbolId>,
        names: &FxHashSet<Name>,
        cache: &UseCache,
    ) -> Uses {
        let in_file = |&file: &FileId| {
            if let Some(uses) = cache.find_uses(self, file, wanted, names) {
                return uses;
            }
            let mut uses = Uses::default();
            let resolution = self.resolution(file);
            let is_requested = |site: &Site| site.target.symbol().is_some_and(|symbol| wanted.contains(&symbol));
            uses.implicit.extend(self.list_implicit_calls(file).filter(is_requested));
            // Most files that mention a common name mean something else by it, and need no unpacking.
            let named = resolution.targets.iter().filter_map(|target| target.symbol());
            if !named.chain(resolution.also.iter().map(|it| it.1)).any(|symbol| wanted.contains(&symbol))
                && !self.unresolved_names(file).iter().any(|name| names.contains(name))
            {
                return uses;
            }
            let references = self.facts(file).map(|facts| facts.references()).unwrap_or_default();
            for (&reference, &target) in references.iter().zip(&resolution.targets) {
                let site = Site { file, reference, target };
                match target {
                    Target::Symbol(symbol, _) if wanted.contains(&symbol) => uses.sites.push(site),
                    Target::Unresolved if names.contains(&reference.name) => uses.unresolved.push(site),
                    _ => {}
                }
            }
            let mut added_indices = FxHashSet::default();
            for &(index, symbol) in resolution.also.iter().filter(|(_, symbol)| wanted.contains(symbol)) {
                let reference = references[index as usize];
                let is_listed =
                    resolution.targets[index as usize].symbol().is_some_and(|first| wanted.contains(&first));
                if !is_listed && added_indices.insert(index) {
                    uses.sites.push(Site { file, reference, target: Target::certain(symbol) });
                }
            }
            uses
        };
        let found: Vec<Uses> = crate::install(|| files.par_iter().map(in_file).collect());
        let mut all = Uses::default();
        found.into_iter().for_each(|uses| all.extend(uses));
        all
    }
}
