//! Enums as unions of their members.

use super::types::Kind;
use super::{Checker, Decl, Few, Ty};
use crate::syntax::{EntityKind, Literal};

impl Checker<'_> {
    /// Replaces each whole enum in `ty` by its members, in source order.
    pub(super) fn expand_enums(&mut self, ty: Ty) -> Ty {
        self.map_union(ty, |this, part| {
            let Kind::Enum(decl) = this.kind(part) else { return part };
            let EntityKind::Enum(table) = this.entity(decl).kind else { return part };
            let module = this.module(decl.file);
            let mut members = Few::from(&module[module[table].entries]);
            members.retain(|member| matches!(module[*member].kind, EntityKind::EnumMember));
            members.sort_unstable();
            let members: Few<Ty> =
                members.into_iter().map(|member| this.intern(Kind::Enum(decl.beside(member)))).collect();
            if members.is_empty() { part } else { this.union(&members) }
        })
    }

    /// Returns `None` unless the value of `member` is written as a literal.
    pub(super) fn get_enum_value(&self, member: Decl) -> Option<Literal> {
        let values = &self.module(member.file).enum_values;
        values.binary_search_by_key(&member.entity, |&(entity, _)| entity).ok().map(|index| values[index].1)
    }

    /// Returns `true` if both types are literals or enum members with the same value.
    pub(super) fn is_same_unit(&self, one: Ty, other: Ty) -> bool {
        let get_value = |ty: Ty| match self.kind(ty) {
            Kind::Literal(literal) => Some(literal),
            Kind::Enum(member) => self.get_enum_value(member),
            _ => None,
        };
        one == other || get_value(one).is_some_and(|value| Some(value) == get_value(other))
    }
}
