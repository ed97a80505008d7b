//! What widely used derives give a type. Their code is not run: the model lists their members in `mod derives`.

use cairn_language_api::{Confidence, Name};

use super::Inference;
use super::members::Pick;
use crate::resolve::context::{Context, ItemId};
use crate::resolve::names::{Def, Namespace, best};
use crate::resolve::standard::STANDARD;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{Builds, Expr, ItemKind, Word};

impl<'a> Context<'a> {
    fn list_derives(self, id: ItemId) -> &'a [Name] {
        match &self.item(id).kind {
            ItemKind::Struct { derives, .. } | ItemKind::Enum { derives } => derives,
            _ => &[],
        }
    }

    /// Returns `true` if thiserror or derive_more may implement `From` for the type `id`.
    pub fn derives_conversions(self, id: ItemId) -> bool {
        self.list_derives(id).iter().any(|derive| [Name::of("Error"), Name::of("From")].contains(derive))
    }

    pub fn get_only_field(self, owner: ItemId) -> Option<ItemId> {
        let mut fields = self.members(owner).map(|(field, _)| field);
        fields.next().filter(|_| fields.next().is_none())
    }
}

impl Inference<'_, '_> {
    /// Returns the associated item `word` that one of the derives on `ty` supplies.
    pub(super) fn find_derived_member(&self, ty: &Ty, word: Word) -> Option<Pick> {
        let context = self.context;
        let find_member =
            |&derive: &Name| match best(&context.lookup(STANDARD.derives, derive, Namespace::Type), Builds::ALL)? {
                Def::Item(id) => context.member(id, self.output.name(word)),
                _ => None,
            };
        let member = context.list_derives(ty.item()?).iter().find_map(find_member)?;
        Some(Pick { member, subject: ty.clone(), confidence: Confidence::Certain })
    }

    /// Returns the `Target` of a derived `Deref`, which is the type of the only field.
    pub(super) fn get_derived_target(&mut self, subject: &Ty) -> Option<Ty> {
        let Ty::Applied(Head::Item(id), arguments) = self.table.shallow(subject).clone() else { return None };
        let field = self.context.get_only_field(id)?;
        Some(self.instantiate(&self.context.signature(field).ty, Some(&arguments)))
    }

    /// Returns the variant of `target` in which a derived `From` wraps a value of type `source`.
    pub(super) fn find_converting_variant(&mut self, target: &Ty, source: &Ty) -> Option<ItemId> {
        let context = self.context;
        let id = target.item()?;
        let candidates =
            context.impls(context.unit(id.file)).converting_variants.get(&(id, self.table.shallow(source).head()?))?;
        let mut variants = candidates.iter().copied().filter(|&variant| {
            let field_type = context.get_only_field(variant).map(|field| context.signature(field).ty.substitute(&[]));
            field_type.is_some_and(|ty| self.probe(|this| this.table.unify(&ty, source)))
        });
        variants.next().filter(|_| variants.next().is_none())
    }

    /// If `receiver` is a derived builder, resolves `word` to the field that it sets and returns the builder.
    pub(super) fn call_setter(&mut self, receiver: &Ty, word: Word, arguments: &[Expr]) -> Option<Ty> {
        (receiver.item() == Some(STANDARD.derived_builder)).then_some(())?;
        let owner = self.known(&receiver.argument(0)).item()?;
        if let Some(field) = self.context.member(owner, self.output.name(word)) {
            self.output.item(word, field);
        }
        arguments.iter().for_each(|argument| _ = self.expr(argument, &Ty::Unknown));
        Some(receiver.clone())
    }
}
