//! Whether all of a type's members are known, so that a failed lookup proves that a member is absent.

use cairn_language_api::{FileId, Name};

use crate::resolve::builtins;
use crate::resolve::checker::evaluate::PROMISE;
use crate::resolve::checker::members::{Member, ON_EVERY_OBJECT};
use crate::resolve::checker::types::Kind;
use crate::resolve::checker::{Checker, Decl, Imprecision, Ty};
use crate::syntax::{EntityKind, Modifiers, Origin, Owner, Shape, TableId, Type};

const LISTED_BASES: [Name; 5] = [
    Name::of("Component"),
    Name::of("Error"),
    Name::of("EventEmitter"),
    Name::of("EventTarget"),
    Name::of("PureComponent"),
];
const ON_EVERY_FUNCTION: [Name; 5] =
    [Name::of("arguments"), Name::of("caller"), Name::of("length"), Name::of("name"), Name::of("prototype")];

impl Checker<'_> {
    /// Returns the member that `ty` declares or inherits, as opposed to one that an opaque type may have.
    pub(super) fn find_known_member(&mut self, ty: Ty, name: Name) -> Option<Member> {
        self.member(ty, name).filter(|member| !member.is_assumed)
    }

    /// Returns `true` if a value of `ty`, which is not a union, has no property `name`.
    pub(super) fn lacks_property(&mut self, ty: Ty, name: Name) -> bool {
        if ON_EVERY_OBJECT.contains(&name) || ON_EVERY_FUNCTION.contains(&name) && self.is_callable(ty) {
            return false;
        }
        // A modelled type is assumed to have any member, even where the model lists them all.
        self.property(ty, name).is_none_or(|member| member.is_assumed) && self.is_complete(ty)
    }

    /// Returns `true` for a private or protected member. A getter may be public beside a private setter.
    pub(super) fn is_hidden(&self, member: Decl) -> bool {
        let module = self.module(member.file);
        module.namesakes(member.entity).all(|entity| module[entity].modifiers.has(Modifiers::HIDDEN))
    }

    pub(in crate::resolve::checker) fn is_complete(&mut self, ty: Ty) -> bool {
        self.step(false, |this| this.is_complete_now(ty))
    }

    fn is_complete_now(&mut self, ty: Ty) -> bool {
        match self.kind(ty) {
            Kind::Nominal(decl, _) if decl.file == builtins::FILE => Some(decl) == self.builtin_decl(PROMISE),
            Kind::Nominal(decl, _) => {
                let parts = self.parts_of(decl);
                parts.into_iter().all(|(part, shape)| self.is_closed(part) && self.is_complete_shape(part.file, shape))
                    && self
                        .supertypes(ty)
                        .into_iter()
                        .all(|supertype| self.is_listed_base(supertype) || self.is_complete(supertype))
            }
            Kind::Shape(file, shape, env) => {
                self.is_complete_shape(file, &self.module(file)[shape])
                    && self.spreads(file, shape, env).into_iter().all(|spread| self.is_complete_spread(spread))
            }
            Kind::Statics(decl) => {
                if !self.is_closed(decl) || self.module(decl.file).is_javascript {
                    return false;
                }
                let Some(&(class, shape)) = self.parts_of(decl).first() else { return true };
                shape.statics.is_none_or(|statics| !self.has_computed_key(class.file, statics))
                    && shape.superclass.is_none_or(|superclass| {
                        let base = self.type_of_expr(class.file, superclass);
                        self.is_complete(base)
                    })
            }
            Kind::Union(parts) | Kind::Intersection(parts) => {
                self.items(parts).into_iter().all(|part| part == Ty::NOTHING || self.is_complete(part))
            }
            Kind::Mapped(file, node, env) => {
                let Some(mapping) = self.mapping(file, node) else { return false };
                // Of the types that remap their keys, only `Omit` is known to add none.
                if mapping.renamed.is_some() && file != builtins::FILE {
                    return false;
                }
                if let Type::KeyOf(source) = self.module(file)[mapping.keys] {
                    let source = self.evaluate(file, source, env);
                    return !matches!(self.kind(source), Kind::Parameter(_)) && self.is_complete(source);
                }
                let keys = self.evaluate(file, mapping.keys, env);
                self.alternatives(keys).into_iter().all(|key| self.get_string_literal(key).is_some())
            }
            // An assignment anywhere in the function's scope can add a property.
            Kind::Function(file, ..) | Kind::Constructor(file, ..) => {
                self.flag(Imprecision::APPROXIMATE, file != builtins::FILE && !self.module(file).is_javascript)
            }
            Kind::Parameter(_) => {
                let constraint = self.apparent(ty);
                self.is_complete(constraint)
            }
            _ => false,
        }
    }

    /// Returns `true` for a modelled base class with all of its public members, as far as its versions agree.
    fn is_listed_base(&mut self, ty: Ty) -> bool {
        let Kind::Nominal(decl, _) = self.kind(ty) else { return false };
        let is_listed = decl.file == builtins::FILE && LISTED_BASES.contains(&self.entity(decl).name);
        self.flag(Imprecision::APPROXIMATE.when(is_listed), is_listed)
    }

    /// Spreading a primitive, as in `...(isOpen && { size })`, adds no property.
    pub(super) fn is_complete_spread(&mut self, spread: Ty) -> bool {
        self.alternatives(spread).into_iter().all(|part| self.is_primitive(part) || self.is_complete(part))
    }

    fn is_complete_shape(&self, file: FileId, shape: &Shape) -> bool {
        // In JavaScript, an assignment anywhere can add a property to an object or an instance.
        let is_extensible = self.module(file).is_javascript && shape.origin != Origin::Type;
        shape.index.is_none()
            && !is_extensible
            && self.sources.facts(file).is_some_and(|facts| !facts.has_errors)
            && !self.has_computed_key(file, shape.members)
    }

    fn has_computed_key(&self, file: FileId, table: TableId) -> bool {
        let module = self.module(file);
        module[module[table].entries].iter().any(|&entity| module[entity].modifiers.has(Modifiers::COMPUTED))
    }

    /// Returns `false` if declarations outside the workspace, or unparsed ones, merge with `decl`.
    pub(super) fn is_closed(&mut self, decl: Decl) -> bool {
        if self.is_open(decl) || self.sources.facts(decl.file).is_none_or(|facts| facts.has_errors) {
            return false;
        }
        let entity = self.entity(decl);
        match entity.table.map(|table| self.module(decl.file)[table].owner) {
            Some(Owner::Global) => {
                let can_merge = matches!(entity.kind, EntityKind::Interface(_) | EntityKind::Namespace(_));
                self.flag(Imprecision::APPROXIMATE.when(can_merge), !builtins::is_standard_global(entity.name))
            }
            Some(Owner::Namespace(namespace)) => self.is_closed(decl.beside(namespace)),
            _ => true,
        }
    }

    /// Returns the members that a value of `ty` must have. The model of the standard library requires none.
    pub(super) fn list_required_members(&mut self, ty: Ty) -> Vec<(Name, Member)> {
        let names = self.member_names(ty);
        let required = |name: Name| {
            let member = self.find_known_member(ty, name).filter(|member| !member.optional)?;
            let is_exempt = member.decl.is_some_and(|decl| {
                let modifiers = self.entity(decl).modifiers;
                modifiers.has(Modifiers::HIDDEN)
                    || modifiers.has(Modifiers::COMPUTED)
                    || decl.file == builtins::FILE && !matches!(self.kind(ty), Kind::Shape(..))
            });
            (!is_exempt).then_some((name, member))
        };
        names.into_iter().filter_map(required).collect()
    }
}
