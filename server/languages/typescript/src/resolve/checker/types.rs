//! Types as small numbers: equal types get the same one.

use std::hash::Hash;

use cairn_language_api::{FileId, Name};

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Space;
use super::{Checker, Decl, Few};
use crate::syntax::{Literal, Origin, Primitive, ShapeId, SignatureId, TypeId};

/// A union wider than this is of literals, whose exact values seldom matter.
const MAX_UNION: usize = 200;
const MAX_SEARCHED_PARTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::resolve) struct Ty(u32);

impl Ty {
    pub const ANY: Self = Self::of(Primitive::Any);
    pub const UNKNOWN: Self = Self::of(Primitive::Unknown);
    pub const NEVER: Self = Self::of(Primitive::Never);
    pub const NOTHING: Self = Self::of(Primitive::Nothing);
    pub const STRING: Self = Self::of(Primitive::String);
    pub const NUMBER: Self = Self::of(Primitive::Number);
    pub const BOOLEAN: Self = Self::of(Primitive::Boolean);
    pub const OBJECT: Self = Self::of(Primitive::Object);
    pub const EXTERNAL: Self = Self(PRIMITIVES.len() as u32);

    pub const fn of(primitive: Primitive) -> Self {
        Self(primitive as u32)
    }
}

const PRIMITIVES: [Primitive; 9] = {
    use Primitive::*;
    [Any, Unknown, Never, Nothing, String, Number, Boolean, Symbol, Object]
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Run<const KIND: u8> {
    start: u32,
    length: u32,
}

pub(super) type Tys = Run<0>;
/// What type parameters stand for.
pub(super) type Env = Run<1>;

/// A type that is written in a file keeps an [`Env`] with every type parameter in scope there, and is looked into
/// only when a member is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Primitive(Primitive),
    Literal(Literal),
    /// Declared outside the workspace, with those of the workspace's types that it was given.
    External(Tys),
    /// Handed back by code outside the workspace, which was given these types: it may be one of them.
    Returned(Tys),
    Parameter(Decl),
    /// An instance of a class or an interface.
    Nominal(Decl, Tys),
    /// An enum, or one of its members.
    Enum(Decl),
    /// A class, a namespace or an enum as a value, or the properties of a function.
    Statics(Decl),
    Module(Space),
    Shape(FileId, ShapeId, Env),
    Function(FileId, SignatureId, Env),
    Constructor(FileId, SignatureId, Env),
    Tuple(Tys),
    /// `...T` in a tuple.
    Rest(Ty),
    Union(Tys),
    /// Also a set of overloads.
    Intersection(Tys),
    Mapped(FileId, TypeId, Env),
    /// The members that a framework derives from a type, such as a component's from its options.
    Projected(crate::syntax::Projection, Ty),
    // These three wait for type parameters to be filled in.
    Conditional(FileId, TypeId, Env),
    KeyOf(Ty),
    Index(Ty, Ty),
}

struct Runs<T, const KIND: u8> {
    items: Vec<T>,
    known: FxHashMap<Few<T>, Run<KIND>>,
}

impl<T: Copy + Eq + Hash, const KIND: u8> Runs<T, KIND> {
    fn new() -> Self {
        Self { items: Vec::new(), known: FxHashMap::default() }
    }

    fn intern(&mut self, items: &[T]) -> Run<KIND> {
        if items.is_empty() {
            return Run::default();
        }
        self.known.get(items).copied().unwrap_or_else(|| {
            let run = Run { start: self.items.len() as u32, length: items.len() as u32 };
            self.items.extend_from_slice(items);
            self.known.insert(Few::from(items), run);
            run
        })
    }

    #[inline]
    fn get(&self, run: Run<KIND>) -> &[T] {
        &self.items[run.start as usize..][..run.length as usize]
    }
}

pub(super) struct Types {
    /// With whether a type parameter occurs in it.
    kinds: Vec<(Kind, bool)>,
    known: FxHashMap<Kind, Ty>,
    lists: Runs<Ty, 0>,
    envs: Runs<(Decl, Ty), 1>,
}

impl Types {
    pub fn new() -> Self {
        let fixed = PRIMITIVES.map(Kind::Primitive).into_iter().chain([Kind::External(Tys::default())]);
        let mut known = FxHashMap::with_capacity_and_hasher(128, Default::default());
        known.extend(fixed.clone().zip((0..).map(Ty)));
        Self { kinds: fixed.map(|kind| (kind, false)).collect(), known, lists: Runs::new(), envs: Runs::new() }
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn kind(&self, ty: Ty) -> Kind {
        self.types.kinds[ty.0 as usize].0
    }

    #[inline]
    pub(super) fn has_parameters(&self, ty: Ty) -> bool {
        self.types.kinds[ty.0 as usize].1
    }

    pub(super) fn intern(&mut self, kind: Kind) -> Ty {
        if let Some(&known) = self.types.known.get(&kind) {
            return known;
        }
        let has_parameters = match kind {
            Kind::Parameter(_) => true,
            _ => self.inner_types(kind).iter().any(|&inner| self.has_parameters(inner)),
        };
        let ty = Ty(self.types.kinds.len() as u32);
        self.types.kinds.push((kind, has_parameters));
        self.types.known.insert(kind, ty);
        ty
    }

    /// The types that a type is made from.
    pub(super) fn inner_types(&self, kind: Kind) -> Few<Ty> {
        match kind {
            Kind::External(list)
            | Kind::Returned(list)
            | Kind::Nominal(_, list)
            | Kind::Tuple(list)
            | Kind::Union(list)
            | Kind::Intersection(list) => self.items(list),
            Kind::Shape(.., env)
            | Kind::Function(.., env)
            | Kind::Constructor(.., env)
            | Kind::Mapped(.., env)
            | Kind::Conditional(.., env) => self.types.envs.get(env).iter().map(|&(_, ty)| ty).collect(),
            Kind::Rest(inner) | Kind::KeyOf(inner) => Few::from([inner]),
            Kind::Index(object, index) => Few::from([object, index]),
            _ => Few::new(),
        }
    }

    pub(super) fn list(&mut self, items: &[Ty]) -> Tys {
        self.types.lists.intern(items)
    }

    #[inline]
    pub(super) fn items(&self, list: Tys) -> Few<Ty> {
        Few::from(self.types.lists.get(list))
    }

    pub(super) fn env(&mut self, bindings: &[(Decl, Ty)]) -> Env {
        self.types.envs.intern(bindings)
    }

    pub(super) fn bindings(&self, env: Env) -> Few<(Decl, Ty)> {
        Few::from(self.types.envs.get(env))
    }

    pub(super) fn bound(&self, env: Env, parameter: Decl) -> Option<Ty> {
        self.types.envs.get(env).iter().find(|(decl, _)| *decl == parameter).map(|&(_, ty)| ty)
    }

    pub(super) fn extend(&mut self, env: Env, more: &[(Decl, Ty)]) -> Env {
        let mut bindings = Few::from(more);
        bindings
            .extend(self.types.envs.get(env).iter().copied().filter(|(decl, _)| more.iter().all(|it| it.0 != *decl)));
        self.env(&bindings)
    }

    /// A union's parts, or the type itself.
    pub(super) fn alternatives(&self, ty: Ty) -> Few<Ty> {
        match self.kind(ty) {
            Kind::Union(parts) => self.items(parts),
            _ if ty == Ty::NEVER => Few::new(),
            _ => Few::from([ty]),
        }
    }

    pub(super) fn count_alternatives(&self, ty: Ty) -> usize {
        if let Kind::Union(parts) = self.kind(ty) { parts.length as usize } else { usize::from(ty != Ty::NEVER) }
    }

    pub(super) fn union(&mut self, types: &[Ty]) -> Ty {
        if let [only] = types {
            return *only;
        }
        let mut parts = Few::new();
        let mut later_parts = FxHashSet::default();
        for mut part in types.iter().flat_map(|&ty| self.alternatives(ty)) {
            if parts.len() >= MAX_UNION {
                part = self.widened_literal(part);
            }
            // The first parts are searched and the later ones hashed, so that a narrow union allocates nothing.
            let searched = &parts[..parts.len().min(MAX_SEARCHED_PARTS)];
            if !searched.contains(&part) && (parts.len() < MAX_SEARCHED_PARTS || later_parts.insert(part)) {
                parts.push(part);
            }
        }
        match parts[..] {
            [] => Ty::NEVER,
            [only] => only,
            _ if parts.contains(&Ty::ANY) => Ty::ANY,
            _ => {
                let parts = self.list(&parts);
                self.intern(Kind::Union(parts))
            }
        }
    }

    pub(super) fn map_union(&mut self, ty: Ty, mut change: impl FnMut(&mut Self, Ty) -> Ty) -> Ty {
        let parts: Few<Ty> = self.alternatives(ty).into_iter().map(|part| change(self, part)).collect();
        self.union(&parts)
    }

    pub(super) fn filter_union(&mut self, ty: Ty, mut keep: impl FnMut(&mut Self, Ty) -> bool) -> Ty {
        self.map_union(ty, |this, part| if keep(this, part) { part } else { Ty::NEVER })
    }

    pub(super) fn without_nothing(&mut self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::Union(_) => self.filter_union(ty, |_, part| part != Ty::NOTHING),
            _ => ty,
        }
    }

    pub(super) fn intersection(&mut self, types: &[Ty]) -> Ty {
        let mut parts = Few::new();
        for &ty in types {
            let inner = if let Kind::Intersection(inner) = self.kind(ty) { self.items(inner) } else { Few::from([ty]) };
            for part in inner {
                if part != Ty::UNKNOWN && !parts.contains(&part) {
                    parts.push(part);
                }
            }
        }
        let widths = parts.iter().map(|&part| self.alternatives(part).len());
        let width = widths.fold(1_usize, usize::saturating_mul);
        let union = parts.iter().position(|&part| matches!(self.kind(part), Kind::Union(_)));
        match (&parts[..], union) {
            ([], _) => Ty::UNKNOWN,
            (&[only], _) => only,
            _ if width == 0 => Ty::NEVER,
            (_, Some(place)) if width <= MAX_UNION => self.map_union(parts[place], |this, alternative| {
                parts[place] = alternative;
                this.intersection(&parts)
            }),
            _ => self.simple_intersection(&parts).unwrap_or_else(|| {
                let parts = self.list(&parts);
                self.intern(Kind::Intersection(parts))
            }),
        }
    }

    /// `"a" & string` is `"a"`, and `"a" & "b"` and `undefined & {}` are `never`.
    fn simple_intersection(&self, parts: &[Ty]) -> Option<Ty> {
        let is_simple =
            |ty: Ty| matches!(self.kind(ty), Kind::Literal(_)) || (Ty::NOTHING.0..Ty::OBJECT.0).contains(&ty.0);
        match *parts {
            _ if parts.contains(&Ty::NOTHING) => Some(Ty::NEVER),
            [one, other] if is_simple(one) && is_simple(other) => Some(match () {
                _ if self.widened_literal(one) == other => one,
                _ if self.widened_literal(other) == one => other,
                _ => Ty::NEVER,
            }),
            _ => None,
        }
    }

    pub(super) fn widened_literal(&self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::Literal(Literal::String(_)) => Ty::STRING,
            Kind::Literal(Literal::Number(_)) => Ty::NUMBER,
            Kind::Literal(Literal::Boolean(_)) => Ty::BOOLEAN,
            _ => ty,
        }
    }

    pub(super) fn get_string_literal(&self, ty: Ty) -> Option<Name> {
        if let Kind::Literal(Literal::String(name)) = self.kind(ty) { Some(name) } else { None }
    }

    pub(super) fn is_object_literal(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Shape(file, shape, _) if matches!(self.module(file)[shape].origin, Origin::Literal(_)))
    }

    /// Whether nothing is known of the type's members.
    pub(super) fn is_opaque(&self, ty: Ty) -> bool {
        ty == Ty::ANY || matches!(self.kind(ty), Kind::External(_) | Kind::Returned(_))
    }

    /// What an opaque type gives when it is called, indexed or iterated, having also been given `more`.
    pub(super) fn returned_by(&mut self, opaque: Ty, more: &[Ty]) -> Ty {
        match (opaque, self.carried(&[&[opaque], more].concat())) {
            (Ty::ANY, _) => Ty::ANY,
            (_, carried) if carried == Tys::default() => Ty::EXTERNAL,
            (_, carried) => self.intern(Kind::Returned(carried)),
        }
    }

    /// Those of `types` that could bring one of the workspace's members with them.
    pub(super) fn carried(&mut self, types: &[Ty]) -> Tys {
        const MAX_CARRIED: usize = 6;
        let (mut carried, mut pending) = (Few::new(), Few::from(types));
        for _ in 0..MAX_UNION {
            let Some(ty) = pending.pop().filter(|_| carried.len() < MAX_CARRIED) else { break };
            match self.kind(ty) {
                Kind::Primitive(_) | Kind::Literal(_) | Kind::Enum(_) | Kind::Function(..) => {}
                kind @ Kind::Nominal(decl, _) if decl.file == super::builtins::FILE => {
                    pending.extend(self.inner_types(kind));
                }
                kind @ (Kind::External(_) | Kind::Returned(_) | Kind::Union(_) | Kind::Tuple(_) | Kind::Rest(_)) => {
                    pending.extend(self.inner_types(kind));
                }
                _ if carried.contains(&ty) => {}
                _ => carried.push(ty),
            }
        }
        self.list(&carried)
    }
}
