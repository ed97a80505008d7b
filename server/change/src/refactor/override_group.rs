//! The declarations that must keep one name: overrides, implementations, overloads and merged declarations.

use std::collections::BTreeSet;

use cairn_index::Snapshot;
use cairn_language_api::refactor::Refactorings;
use cairn_language_api::{Confidence, Flags, SymbolId, SymbolKind, Target, Uses};

#[derive(Default)]
pub(super) struct OverrideGroup {
    pub members: Vec<SymbolId>,
    member_set: BTreeSet<SymbolId>,
    /// Members whose base is external, unresolved or only guessed.
    pub uncertain_bases: Vec<(SymbolId, Target)>,
}

/// Returns `symbol`, all that it implements or overrides, and all that implements or overrides any of those.
pub fn find_override_group(snapshot: &Snapshot, symbol: SymbolId) -> Vec<SymbolId> {
    OverrideGroup::new(snapshot, symbol).members
}

pub(super) fn get_refactorings(snapshot: &Snapshot, symbol: SymbolId) -> &'static dyn Refactorings {
    snapshot.facts(symbol.file).expect("a symbol's file has facts").language.refactorings()
}

impl OverrideGroup {
    pub fn new(snapshot: &Snapshot, symbol: SymbolId) -> Self {
        let mut group = Self::default();
        group.add_members(snapshot, vec![symbol]);
        group
    }

    fn add_members(&mut self, snapshot: &Snapshot, mut pending: Vec<SymbolId>) {
        while let Some(id) = pending.pop() {
            if !self.member_set.insert(id) {
                continue;
            }
            self.members.push(id);
            let symbol = snapshot.symbol(id);
            let language = get_refactorings(snapshot, id);
            let overloads = snapshot.symbols_in(id.file).filter(|(_, other)| {
                (other.name, other.parent) == (symbol.name, symbol.parent)
                    && (other.flags | symbol.flags).has(Flags::SECONDARY)
                    && other.flags.has(Flags::STATIC) == symbol.flags.has(Flags::STATIC)
            });
            pending.extend(overloads.map(|(other, _)| other));
            pending.extend(language.find_linked_symbols(snapshot, id));
            let is_member = symbol.parent.is_some() || symbol.flags.has(Flags::LOCAL);
            // Types are related too, but each has a name of its own. An associated type is a member.
            if !is_member || (symbol.kind.is_type() && symbol.kind != SymbolKind::TypeAlias) {
                continue;
            }
            for relation in snapshot.relations_of(id) {
                match relation.to {
                    Target::Symbol(base, _) if snapshot.symbol(base).name != snapshot.symbol(relation.from).name => {}
                    Target::Symbol(base, Confidence::Certain) => pending.extend([base, relation.from]),
                    Target::Symbol(..) if language.links_guessed_relations() => {}
                    base => self.uncertain_bases.push((relation.from, base)),
                }
            }
        }
    }

    /// Returns the uses of the group, which grows by the symbols that share a reference with it.
    pub fn find_uses(&mut self, snapshot: &Snapshot) -> Uses {
        loop {
            let uses = snapshot.uses_of(&self.members);
            let name = snapshot.symbol(self.members[0]).name;
            let mut shared_targets = Vec::new();
            for file in uses.sites.iter().map(|site| site.file).collect::<BTreeSet<_>>() {
                let resolution = snapshot.resolution(file);
                for &(reference, other) in &resolution.also {
                    let pair = resolution.targets[reference as usize].symbol().map(|first| [first, other]);
                    let pair = pair.filter(|pair| pair.iter().any(|symbol| self.member_set.contains(symbol)));
                    let targets = pair.into_iter().flatten();
                    shared_targets.extend(targets);
                }
            }
            // In `getter!(port)`, one name can refer to a field and declare a method.
            let uses_by_span = uses.sites.iter().map(|site| (site.file, site.reference.span));
            let declarations = self.members.iter().map(|&member| (member.file, snapshot.symbol(member).name_span));
            let spans: BTreeSet<_> = uses_by_span.chain(declarations).collect();
            for file in spans.iter().map(|&(file, _)| file).collect::<BTreeSet<_>>() {
                let generated = snapshot.resolution(file).generated.iter().map(|&index| SymbolId { file, index });
                let mut has_shared_name = false;
                for symbol in generated.filter(|&symbol| spans.contains(&(file, snapshot.symbol(symbol).name_span))) {
                    shared_targets.push(symbol);
                    has_shared_name = true;
                }
                if has_shared_name {
                    let sites =
                        snapshot.sites_in(file).into_iter().filter(|site| spans.contains(&(file, site.reference.span)));
                    shared_targets.extend(
                        sites.filter(|site| site.reference.name == name).filter_map(|site| site.target.symbol()),
                    );
                }
            }
            shared_targets.retain(|&target| snapshot.symbol(target).name == name);
            let member_count = self.members.len();
            self.add_members(snapshot, shared_targets);
            if self.members.len() == member_count {
                return uses;
            }
        }
    }
}
