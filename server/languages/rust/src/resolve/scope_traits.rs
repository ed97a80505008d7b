//! The traits whose methods can be called in a scope.

use std::sync::Arc;

use cairn_language_api::Name;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::context::{Context, ItemId, ScopeId};
use super::names::{Def, Namespace};
use super::ty::Head;
use crate::syntax::{Binds, ItemKind, Visibility};

#[derive(Default)]
pub(super) struct TraitMembers {
    pub by_name: FxHashMap<Name, SmallVec<ItemId, 2>>,
    /// What is imported from dependencies, any of which may be a trait.
    pub external: FxHashSet<Name>,
}

impl Context<'_> {
    /// For this scope and its globs, without the scopes around it.
    pub fn trait_members(self, scope: ScopeId) -> Arc<TraitMembers> {
        let collect = || {
            let mut traits = self.own_traits(scope).to_vec();
            for glob in self.reach(scope).iter() {
                if let Def::Module(module) = glob.source {
                    let all = self.own_traits(module);
                    traits.extend(all.iter().filter(|(_, visibility)| self.is_visible(*visibility, module, scope)));
                }
            }
            let (mut members, mut seen) = (TraitMembers::default(), FxHashSet::default());
            for (head, _) in traits.into_iter().filter(|&(head, _)| seen.insert(head)) {
                match head {
                    Head::Item(id) => {
                        self.members(id)
                            .for_each(|(member, item)| members.by_name.entry(item.name).or_default().push(member));
                    }
                    Head::Extern(name) => _ = members.external.insert(name),
                    _ => {}
                }
            }
            Arc::new(members)
        };
        self.unit(scope.file).trait_members.get(scope, collect).unwrap_or_default()
    }

    fn own_traits(self, scope: ScopeId) -> Arc<[(Head, Visibility)]> {
        let collect = || {
            let (file, declarations) = (scope.file, self.declarations(scope.file));
            let items = (0..).zip(&declarations.items).filter(|(_, item)| item.scope == scope.index);
            let declared = items.map(|(index, item)| (Def::Item(ItemId { file, index }), item.visibility));
            let imports =
                (0..).zip(&declarations.imports).filter(|(_, it)| it.scope == scope.index && it.binds != Binds::Glob);
            let imported = imports.flat_map(|(index, import)| {
                self.imported(file, index, Namespace::Type).into_iter().map(|binding| (binding.def, import.visibility))
            });
            let as_trait = |(def, visibility)| match def {
                Def::Item(id) if self.item(id).kind == ItemKind::Trait => Some((Head::Item(id), visibility)),
                Def::External(name) => Some((Head::Extern(name), visibility)),
                _ => None,
            };
            declared.chain(imported).filter_map(as_trait).collect()
        };
        self.unit(scope.file).own_traits.get(scope, collect).unwrap_or_default()
    }
}
