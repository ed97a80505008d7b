//! A unit's impls, filed by what they are for.

use cairn_language_api::Name;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::context::{Context, ItemId};
use super::ty::{Head, Ty};
use super::unit::Unit;
use crate::syntax::ItemKind;

type Items = SmallVec<ItemId, 2>;

#[derive(Clone, Copy)]
pub(super) struct TraitImpl {
    pub id: ItemId,
    /// The type that is the trait's first argument. It tells apart the many `From` impls that one type can have.
    pub argument: Option<ItemId>,
}

#[derive(Default)]
pub(super) struct Impls {
    /// The members of impls without a trait, by self type and name.
    pub inherent: FxHashMap<(Head, Name), Items>,
    /// The members of impls of dependencies' traits, which declare nothing that could be looked up.
    pub of_unknown_traits: FxHashMap<(Head, Name), Items>,
    /// Impls by trait and self type; `None` for those that are for any type.
    pub of_traits: FxHashMap<(Head, Option<Head>), SmallVec<TraitImpl, 1>>,
    /// By trait, its impls for types from outside the workspace, other than those that only pass it on, as for `&T`.
    pub extensions: FxHashMap<Head, Items>,
    /// The dependencies' types that those impls are for.
    pub extended_types: FxHashSet<Name>,
    /// The variants that a derived `From` may construct, by their enum and the type of their only field.
    pub converting_variants: FxHashMap<(ItemId, Head), Items>,
    /// The methods that impls without a trait, and traits, declare.
    pub methods: FxHashMap<Name, Items>,
}

impl<'a> Context<'a> {
    pub fn impls(self, unit: &'a Unit) -> &'a Impls {
        unit.impls.get_or_init(|| {
            let mut impls = Impls::default();
            for &file in &unit.order {
                for (index, item) in (0..).zip(&self.declarations(file).items) {
                    match item.kind {
                        _ if item.in_template => {}
                        ItemKind::Impl { .. } => self.file_impl(ItemId { file, index }, &mut impls),
                        ItemKind::Trait => self.file_methods(ItemId { file, index }, &mut impls),
                        ItemKind::Enum { .. } => self.index_converting_variants(ItemId { file, index }, &mut impls),
                        _ => {}
                    }
                }
            }
            impls
        })
    }

    fn file_impl(self, id: ItemId, impls: &mut Impls) {
        let signature = self.signature(id);
        let head = signature.ty.head();
        let by_name = match signature.implemented.as_ref().map(|bound| bound.head) {
            // An impl for a type that cannot be found must not pass for one that is for every type.
            _ if head.is_none() && !matches!(signature.ty, Ty::Parameter(_)) => return,
            Some(implemented) => {
                let argument = signature.implemented.as_ref().and_then(|bound| bound.arguments.first()?.item());
                impls.of_traits.entry((implemented, head)).or_default().push(TraitImpl { id, argument });
                let passes_on = signature.predicates.iter().any(|(_, bound)| bound.head == implemented);
                if implemented.is_own() && !signature.ty.is_own() && !passes_on {
                    impls.extensions.entry(implemented).or_default().push(id);
                    if let Some(Head::Extern(name)) = head {
                        impls.extended_types.insert(name);
                    }
                }
                if !matches!(implemented, Head::Extern(_)) {
                    return;
                }
                &mut impls.of_unknown_traits
            }
            None => {
                self.file_methods(id, impls);
                &mut impls.inherent
            }
        };
        for ((member, item), head) in self.members(id).filter_map(|member| Some((member, head?))) {
            by_name.entry((head, item.name)).or_default().push(member);
        }
    }

    fn index_converting_variants(self, id: ItemId, impls: &mut Impls) {
        for (variant, _) in self.derives_conversions(id).then(|| self.members(id)).into_iter().flatten() {
            if let Some(head) = self.get_only_field(variant).and_then(|field| self.signature(field).ty.head()) {
                impls.converting_variants.entry((id, head)).or_default().push(variant);
            }
        }
    }

    fn file_methods(self, owner: ItemId, impls: &mut Impls) {
        for (id, item) in
            self.members(owner).filter(|(_, it)| matches!(it.kind, ItemKind::Function { has_self: true, .. }))
        {
            impls.methods.entry(item.name).or_default().push(id);
        }
    }
}
