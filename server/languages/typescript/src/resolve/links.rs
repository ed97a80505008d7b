//! Members of one name that have to keep the same name, because somewhere a value of the one's type is used as the
//! other's. Only a rename asks, so this is no part of resolving a file.

use std::sync::Arc;

use cairn_language_api::{Facts, FileId, Name, ReferenceKind, Sources, Symbol, SymbolIndex, SymbolKind};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::{Checker, Decl};
use super::{TypeScriptResolver, builtins};
use crate::syntax::Site;

/// How many types in a row may stand between a type and the code that uses it.
const MAX_HOPS: usize = 4;

#[derive(Default)]
pub(super) struct Links(FxHashMap<Decl, Vec<Decl>>);

impl Links {
    /// All that is linked to `decl`, directly or not.
    pub fn group_of(&self, decl: Decl) -> Vec<Decl> {
        let (mut group, mut seen, mut next) = (vec![decl], FxHashSet::from_iter([decl]), 0);
        while let Some(member) = group.get(next) {
            // Members that match the same foreign one have nothing to do with each other.
            let linked = self.0.get(member).filter(|_| member.file != builtins::FILE);
            group.extend(linked.into_iter().flatten().filter(|&&other| seen.insert(other)));
            next += 1;
        }
        group
    }
}

impl TypeScriptResolver {
    pub(super) fn links(&self, sources: &Sources, name: Name) -> Arc<Links> {
        let work_out = || cairn_language_api::install(|| Arc::new(self.find_links(sources, name)));
        self.links.get(name, work_out).unwrap_or_default()
    }

    fn find_links(&self, sources: &Sources, name: Name) -> Links {
        let mut checker = Checker::new(self, sources);
        let mut groups = checker.member_groups(name);
        // A link joins two groups, so the users of one need no search, unless foreign values may stand in for it.
        groups.sort_by_key(Vec::len);
        if let Some(largest) = groups.iter().rposition(|group| !group.iter().any(|&it| checker.is_contract_method(it)))
        {
            groups.remove(largest);
        }
        if groups.is_empty() {
            return Links::default();
        }
        let files = self.files_near(sources, &groups.concat());
        let found: Vec<_> = files.par_iter().map(|&file| Checker::new(self, sources).links_in(file, name)).collect();
        let mut links = Links::default();
        for (one, other) in found.into_iter().flatten() {
            links.0.entry(one).or_default().push(other);
            links.0.entry(other).or_default().push(one);
        }
        links
    }

    /// The files that can have a value of these members' types: those that name a type, or something declared with it.
    pub(super) fn files_near(&self, sources: &Sources, members: &[Decl]) -> Vec<FileId> {
        let mut names: FxHashSet<Name> = FxHashSet::default();
        let mut fresh = Vec::new();
        for &member in members {
            let (module, facts) = (self.module(sources, member.file), sources.facts(member.file));
            let (Some(module), Some(facts)) = (module, facts) else { continue };
            let of_key = || {
                let place = module.sites.iter().position(|&it| it == Site::Key(member.entity))?;
                facts.references()[place].container
            };
            let owner = module[member.entity].symbol.map_or_else(of_key, |symbol| facts.symbol(symbol).parent);
            fresh.extend(around(facts, owner).map(|it| it.name).filter(|&name| names.insert(name)));
        }
        let typescript = |file| sources.facts(file).filter(|it| it.language == crate::ID);
        let mut followed: FxHashSet<Name> = names.clone();
        for _ in 0..MAX_HOPS {
            let wanted: FxHashSet<Name> = fresh.iter().copied().collect();
            let users = sources.files_mentioning_any(&fresh).into_par_iter().filter_map(typescript);
            let found: Vec<(Name, bool)> = users.flat_map_iter(|facts| declared_with(facts, &wanted)).collect();
            names.extend(found.iter().map(|&(name, _)| name));
            fresh =
                found.into_iter().filter(|&(name, goes_on)| goes_on && followed.insert(name)).map(|it| it.0).collect();
        }
        let mut files = sources.files_mentioning_any(&names.into_iter().collect::<Vec<_>>());
        files.extend(members.iter().map(|member| member.file));
        files.retain(|&file| typescript(file).is_some());
        files.sort_by_key(|&file| &sources.file(file).path);
        files.dedup();
        files
    }
}

/// A symbol and those that hold it.
fn around(facts: &Facts, innermost: Option<SymbolIndex>) -> impl Iterator<Item = &Symbol> {
    std::iter::successors(innermost.map(|it| facts.symbol(it)), |symbol| symbol.parent.map(|it| facts.symbol(it)))
}

/// The names of what refers to one of `wanted`, each with whether it may be just another name for the same type.
fn declared_with(facts: &Facts, wanted: &FxHashSet<Name>) -> Vec<(Name, bool)> {
    let references = facts.references();
    let mut names = Vec::new();
    for (place, reference) in references.iter().enumerate().filter(|(_, it)| wanted.contains(&it.name)) {
        let neighbours = &references[place.saturating_sub(1)..references.len().min(place + 2)];
        let aliases = neighbours.iter().filter(|it| it.kind == ReferenceKind::Alias && it.line == reference.line);
        names.extend(aliases.map(|alias| (alias.name, true)));
        for (depth, symbol) in around(facts, reference.container).enumerate() {
            names.push((symbol.name, depth == 0 && !symbol.kind.is_callable() && symbol.kind != SymbolKind::Field));
        }
    }
    names
}
