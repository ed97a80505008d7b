//! What members a type has.

use cairn_language_api::{FileId, Name};

use rustc_hash::FxHashSet;

use super::names::{Named, Space};
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::resolve::builtins;
use crate::syntax::{EntityKind, Literal, Meaning, Modifiers, Module, Shape, ShapeId, TableId};

const FUNCTION: Name = Name::of("Function");
const PROTOTYPE: Name = Name::of("prototype");
pub(super) const ON_EVERY_OBJECT: [Name; 7] = [
    Name::of("constructor"),
    Name::of("toString"),
    Name::of("toLocaleString"),
    Name::of("valueOf"),
    Name::of("hasOwnProperty"),
    Name::of("isPrototypeOf"),
    Name::of("propertyIsEnumerable"),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// `None` if it has no declaration that cairn can see.
    pub decl: Option<Decl>,
    /// With `decl`, gives the type, unless that is `known`.
    pub env: Env,
    pub known: Option<Ty>,
    pub optional: bool,
    /// The type may not have it at all: an opaque type is taken to have every member.
    pub is_assumed: bool,
}

impl Member {
    pub fn external(ty: Ty) -> Self {
        Self { decl: None, env: Env::default(), known: Some(ty), optional: false, is_assumed: false }
    }

    fn assumed(ty: Ty) -> Self {
        Self { is_assumed: true, ..Self::external(ty) }
    }
}

impl Checker<'_> {
    pub(super) fn type_of_member(&mut self, member: Member) -> Ty {
        member.known.unwrap_or_else(|| {
            let ty = member.decl.map_or(Ty::ANY, |decl| self.type_of(decl));
            self.substitute(ty, member.env)
        })
    }

    /// A member that is read or written: one that the type has by name, or by an index signature, or as every object.
    pub(super) fn property(&mut self, ty: Ty, name: Name) -> Option<Member> {
        self.member(ty, name).or_else(|| {
            if ON_EVERY_OBJECT.contains(&name) && ty != Ty::ANY {
                return Some(Member::external(Ty::EXTERNAL));
            }
            if !self.call_signatures(ty).is_empty() || !self.construct_signatures(ty).is_empty() {
                let function = self.builtin(FUNCTION, &[]);
                let member = self.member(function, name)?;
                let is_common = [Name::of("name"), Name::of("length"), PROTOTYPE].contains(&name);
                return (!member.is_assumed || is_common).then_some(member);
            }
            self.indexed_value(ty).map(Member::external)
        })
    }

    pub(super) fn member(&mut self, ty: Ty, name: Name) -> Option<Member> {
        self.cached(|this| &mut this.members, (ty, name), None, |this| this.member_for(ty, name, ty))
    }

    /// `this` is the type of the value that the member is read from.
    pub(super) fn member_for(&mut self, ty: Ty, name: Name, this: Ty) -> Option<Member> {
        self.step(None, |checker| checker.member_now(ty, name, this))
    }

    fn member_now(&mut self, ty: Ty, name: Name, this: Ty) -> Option<Member> {
        match self.kind(ty) {
            _ if [Ty::ANY, Ty::UNKNOWN, Ty::NEVER, Ty::NOTHING, Ty::OBJECT].contains(&ty) => None,
            Kind::Primitive(_) | Kind::Literal(_) | Kind::Enum(_) => Some(Member::assumed(Ty::EXTERNAL)),
            Kind::External(_) => Some(Member::assumed(self.returned_by(ty, &[]))),
            Kind::Returned(carried) => {
                let found = self.items(carried).into_iter().find_map(|carried| {
                    let instance = if let Kind::Statics(_) = self.kind(carried) {
                        self.instance_type(carried, &[])
                    } else {
                        carried
                    };
                    self.member(instance, name).filter(|member| member.decl.is_some_and(|it| it.file != builtins::FILE))
                });
                let Some(found) = found else { return Some(Member::assumed(ty)) };
                let guessed = self.type_of_member(found);
                let guessed = if self.is_callable(guessed) { self.list(&[guessed]) } else { self.carried(&[guessed]) };
                self.imprecision |= Imprecision::UNRELIABLE;
                Some(Member { is_assumed: true, known: Some(self.intern(Kind::Returned(guessed))), ..found })
            }
            Kind::Nominal(decl, arguments) => {
                for (part, shape) in self.parts_of(decl) {
                    let module = self.module(part.file);
                    let own = module.find(shape.members, name).map(|entity| part.beside(entity));
                    if let Some(own) = own.or_else(|| self.expando(part, name, true)) {
                        let env = self.instance_env(part, shape, &self.items(arguments), this);
                        return Some(self.declared(own, env));
                    }
                }
                if let Some(ancestor) = self.skip_to_declarer(ty, Some(name)) {
                    return self.member_for(ancestor, name, this);
                }
                let supertypes = self.supertypes(ty);
                let inherited = self.best_member(&supertypes, name, this);
                inherited.or_else(|| self.is_open(decl).then(|| Member::assumed(self.returned_by(Ty::EXTERNAL, &[]))))
            }
            Kind::Shape(file, shape, env) => self.shape_member(file, shape, env, name),
            Kind::Projected(projection, operand) => self.find_projected_member(projection, operand, name),
            Kind::Statics(decl) => self.static_member(decl, name),
            Kind::Module(space) => {
                let named = self.export(space, name, Meaning::Value);
                self.named_member(named)
            }
            Kind::Tuple(_) => {
                let array = self.tuple_as_array(ty);
                self.member(array, name)
            }
            Kind::Union(parts) => self.union_member(&self.items(parts), name),
            Kind::Intersection(parts) => self.intersection_member(&self.items(parts), name, this),
            Kind::Mapped(file, node, env) => self.mapped_member(self.mapping(file, node)?, env, name),
            Kind::Parameter(_) | Kind::KeyOf(_) | Kind::Index(..) | Kind::Conditional(..) => {
                let bound = self.apparent(ty);
                self.member_for(bound, name, this)
            }
            Kind::Function(..) | Kind::Constructor(..) | Kind::Rest(_) => None,
        }
    }

    pub(super) fn instance_env(&mut self, part: Decl, shape: &Shape, arguments: &[Ty], this: Ty) -> Env {
        let mut bindings = self.bind(part.file, shape.type_parameters, arguments);
        bindings.extend(shape.this_type.map(|this_type| (part.beside(this_type), this)));
        self.env(&bindings)
    }

    fn declared(&self, decl: Decl, env: Env) -> Member {
        let optional = self.entity(decl).modifiers.has(Modifiers::OPTIONAL);
        Member { decl: Some(decl), env, known: None, optional, is_assumed: false }
    }

    fn named_member(&mut self, named: Named) -> Option<Member> {
        match named {
            Named::Decl(decl) => Some(self.declared(decl, Env::default())),
            Named::Space(_) => Some(Member::external(self.type_of_named(named))),
            Named::External => Some(Member::assumed(Ty::EXTERNAL)),
            Named::Unknown => None,
        }
    }

    /// The first that is declared, or else the first that is assumed. A type that is not known may have it too.
    fn best_member(&mut self, types: &[Ty], name: Name, this: Ty) -> Option<Member> {
        let mut assumed = None;
        for &ty in types {
            match self.member_for(ty, name, this) {
                Some(member) if !member.is_assumed => return Some(member),
                member => assumed = assumed.or(member),
            }
        }
        assumed.filter(|_| !types.contains(&Ty::ANY))
    }

    /// A later spread overrides an earlier one. A literal's own properties are taken to come last.
    fn shape_member(&mut self, file: FileId, shape: ShapeId, env: Env, name: Name) -> Option<Member> {
        let module = self.module(file);
        if let Some(entity) = module.find(module[shape].members, name) {
            return Some(self.declared(Decl { file, entity }, env));
        }
        let spreads = self.spreads(file, shape, env);
        // The compiler unites an optional member with the one that it may override.
        self.imprecision |= Imprecision::TOO_NARROW.when(spreads.len() > 1);
        self.best_member(&spreads, name, Ty::ANY)
    }

    pub(super) fn spreads(&mut self, file: FileId, shape: ShapeId, env: Env) -> Few<Ty> {
        let module = self.module(file);
        let spread = |&expr: &_| {
            let ty = self.type_of_expr(file, expr);
            let ty =
                self.filter_union(ty, |this, part| !matches!(this.widened_literal(part), Ty::BOOLEAN | Ty::STRING));
            self.substitute(ty, env)
        };
        module[module[shape].spreads].iter().rev().map(spread).collect()
    }

    fn expando(&self, owner: Decl, name: Name, on_prototype: bool) -> Option<Decl> {
        let module = self.module(owner.file);
        let mut own = module.expandos.iter().filter(|it| (it.owner, it.on_prototype) == (owner.entity, on_prototype));
        own.find(|it| module[it.property].name == name).map(|it| owner.beside(it.property))
    }

    fn static_member(&mut self, decl: Decl, name: Name) -> Option<Member> {
        let class = self.parts_of(decl).into_iter().next().filter(|(_, shape)| shape.statics.is_some());
        let own =
            class.and_then(|(class, shape)| Some(class.beside(self.module(class.file).find(shape.statics?, name)?)));
        // A function's instances have what its prototype was given, and share this type with it.
        let added =
            || self.expando(decl, name, false).or_else(|| self.expando(decl, name, true).filter(|_| class.is_none()));
        if let Some(own) = own.or_else(added) {
            return Some(self.declared(own, Env::default()));
        }
        if let Some(named) = self.in_namespace(decl, name, Meaning::Value) {
            return self.named_member(named);
        }
        let Some((class, shape)) = class else { return self.is_open(decl).then_some(Member::assumed(Ty::EXTERNAL)) };
        if name == PROTOTYPE {
            return Some(Member::external(self.nominal(class, &[])));
        }
        let base = self.type_of_expr(class.file, shape.superclass?);
        self.member(base, name)
    }

    fn union_member(&mut self, parts: &[Ty], name: Name) -> Option<Member> {
        let found: Few<Member> = parts.iter().filter_map(|&part| self.member(part, name)).collect();
        let rank = |member: &&Member| (member.is_assumed, member.decl.is_none_or(|decl| decl.file == builtins::FILE));
        let best = *found.iter().min_by_key(rank)?;
        let is_partial = found.len() < parts.iter().filter(|&&part| part != Ty::NOTHING).count()
            || found.iter().any(|member| member.is_assumed != best.is_assumed);
        // The compiler narrows the destructured members of a union by each other.
        self.imprecision |= Imprecision::APPROXIMATE.when(is_partial) | Imprecision::TOO_WIDE.when(found.len() > 1);
        if found.len() == 1 {
            return Some(best);
        }
        let real = found.iter().filter(|member| best.is_assumed || !member.is_assumed);
        let types: Few<Ty> = real.map(|&member| self.type_of_member(member)).collect();
        Some(Member { known: Some(self.union(&types)), optional: found.iter().any(|it| it.optional), ..best })
    }

    fn intersection_member(&mut self, parts: &[Ty], name: Name, this: Ty) -> Option<Member> {
        let mut found: Few<Member> = parts.iter().filter_map(|&part| self.member_for(part, name, this)).collect();
        let assumed = found.first().copied().filter(|_| !parts.contains(&Ty::ANY));
        found.retain(|member| !member.is_assumed);
        match found[..] {
            [] => assumed,
            [only] => Some(only),
            [first, ..] => {
                let types: Few<Ty> = found.iter().map(|&member| self.type_of_member(member)).collect();
                let optional = found.iter().all(|member| member.optional);
                Some(Member { known: Some(self.intersection(&types)), optional, ..first })
            }
        }
    }

    /// The types whose members a type has besides those in its own tables.
    fn member_sources(&mut self, ty: Ty) -> Few<Ty> {
        match self.kind(ty) {
            Kind::Nominal(..) => self.supertypes(ty),
            Kind::Shape(file, shape, env) => self.spreads(file, shape, env),
            Kind::Union(parts) | Kind::Intersection(parts) => self.items(parts),
            Kind::Parameter(_) | Kind::Index(..) | Kind::Conditional(..) => Few::from([self.apparent(ty)]),
            _ => Few::new(),
        }
    }

    /// For a union, the names that all of its parts have.
    pub(super) fn member_names(&mut self, ty: Ty) -> Vec<Name> {
        let (mut names, mut seen) = (Vec::new(), FxHashSet::default());
        self.collect_names(ty, &mut names);
        names.retain(|&name| seen.insert(name));
        names
    }

    fn collect_names(&mut self, ty: Ty, names: &mut Vec<Name>) {
        let tables: Few<(FileId, TableId)> = match self.kind(ty) {
            Kind::Nominal(decl, _) => {
                self.parts_of(decl).iter().map(|(part, shape)| (part.file, shape.members)).collect()
            }
            Kind::Shape(file, shape, _) => Few::from([(file, self.module(file)[shape].members)]),
            Kind::Statics(decl) => {
                let statics = self.shape_of(decl).and_then(|shape| Some((decl.file, shape.statics?)));
                self.namespace_tables(decl).into_iter().chain(statics).collect()
            }
            Kind::Module(Space::File(file)) => Few::from([(file, Module::EXPORTS)]),
            Kind::Mapped(file, node, env) => {
                let keys = self.mapping(file, node).map_or(Ty::NEVER, |mapping| self.mapped_keys(mapping, env));
                for key in self.alternatives(keys) {
                    if let Kind::Literal(Literal::String(name)) = self.kind(key) {
                        names.extend(self.member(ty, name).map(|_| name));
                    }
                }
                return;
            }
            Kind::Union(parts) => {
                let parts: Few<Ty> = self.items(parts).into_iter().filter(|&part| part != Ty::NOTHING).collect();
                let all = self.step(Vec::new(), |this| this.member_names(parts[0]));
                return names
                    .extend(all.into_iter().filter(|&it| parts.iter().all(|&part| self.member(part, it).is_some())));
            }
            _ => Few::new(),
        };
        for (file, table) in tables {
            let module = self.module(file);
            let entities = module[module[table].entries].iter().map(|&entity| &module[entity]);
            let is_value = |kind| !matches!(kind, EntityKind::Interface(_) | EntityKind::TypeAlias { .. });
            names.extend(entities.filter(|entity| is_value(entity.kind)).map(|entity| entity.name));
        }
        for source in self.member_sources(ty) {
            self.step((), |this| this.collect_names(source, names));
        }
    }

    /// Whether [`Self::member_names`] leaves some out.
    pub(super) fn has_unlisted_members(&mut self, ty: Ty) -> bool {
        const NO_MEMBER: Name = Name::of("");
        ty == Ty::ANY
            || matches!(self.kind(ty), Kind::Projected(..))
            || self.member(ty, NO_MEMBER).is_some()
            || self.indexed_value(ty).is_some()
    }

    pub(super) fn union_of_members(&mut self, ty: Ty) -> Ty {
        let members: Few<Member> = self.member_names(ty).into_iter().filter_map(|name| self.member(ty, name)).collect();
        let types: Few<Ty> = members.into_iter().map(|member| self.type_of_member(member)).collect();
        self.union(&types)
    }

    /// The type under an index signature.
    pub(super) fn indexed_value(&mut self, ty: Ty) -> Option<Ty> {
        match self.kind(ty) {
            Kind::Tuple(_) => return Some(self.element_of(ty)),
            Kind::Shape(file, shape, env) if let Some(value) = self.module(file)[shape].index => {
                return Some(self.evaluate(file, value, env));
            }
            Kind::Nominal(decl, arguments) => {
                for (part, shape) in self.parts_of(decl) {
                    if let Some(value) = shape.index {
                        let env = self.instance_env(part, shape, &self.items(arguments), ty);
                        return Some(self.evaluate(part.file, value, env));
                    }
                }
            }
            Kind::Mapped(file, node, env) => {
                let mapping = self.mapping(file, node)?;
                let keys = self.mapped_keys(mapping, env);
                let open =
                    self.filter_union(keys, |this, key| !matches!(this.kind(key), Kind::Literal(Literal::String(_))));
                return (open != Ty::NEVER).then(|| self.mapped_value(mapping, open, env));
            }
            _ => {}
        }
        let sources = self.member_sources(ty);
        let values: Few<Ty> =
            sources.into_iter().filter_map(|it| self.step(None, |this| this.indexed_value(it))).collect();
        (!values.is_empty()).then(|| self.union(&values))
    }
}
