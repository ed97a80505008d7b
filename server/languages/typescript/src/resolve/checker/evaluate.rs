//! From a type as it is written to the type, and from a generic type to an instance of it.

use cairn_language_api::{FileId, Name};

use super::names::Named;
use super::types::{Env, Kind, Tys};
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityId, EntityKind, List, Meaning, Owner, Shape, Type, TypeId};

/// How deeply aliases and conditional types may expand within each other.
const MAX_EXPANSIONS: usize = 48;

pub(super) const ARRAY: Name = Name::of("Array");
pub(super) const PROMISE: Name = Name::of("Promise");
pub(super) const PROMISE_LIKE: Name = Name::of("PromiseLike");

impl<'a> Checker<'a> {
    pub(super) fn evaluate(&mut self, file: FileId, ty: TypeId, env: Env) -> Ty {
        self.step(Ty::ANY, |this| this.evaluate_now(file, ty, env))
    }

    fn evaluate_now(&mut self, file: FileId, ty: TypeId, env: Env) -> Ty {
        let module = self.module(file);
        let kind = match module[ty] {
            Type::Primitive(primitive) => return Ty::of(primitive),
            Type::Void => return Ty::NOTHING,
            Type::Literal(literal) => Kind::Literal(literal),
            Type::Named { arguments, .. } | Type::Qualified { arguments, .. } => {
                let named = self.dotted_type(file, ty, Meaning::Type);
                let arguments = self.evaluate_all(file, arguments, env);
                return self.named_type(named, &arguments, env);
            }
            Type::Import(_) => return Ty::ANY,
            Type::Query(expr) => {
                let (ty, imprecision) = self.measure(|this| this.type_of_expr(file, expr));
                let is_constant = imprecision.has(Imprecision::TOO_NARROW)
                    && matches!(self.dotted_expr(file, expr, Meaning::Value), Named::Decl(decl) if self.is_literal_constant(decl));
                self.imprecision |= imprecision.without(Imprecision::TOO_NARROW.when(is_constant));
                return self.substitute(ty, env);
            }
            Type::Array(element) => {
                let element = self.evaluate(file, element, env);
                return self.builtin(ARRAY, &[element]);
            }
            Type::Tuple(parts) | Type::Union(parts) | Type::Intersection(parts) => {
                self.grant_steps_for_union(module[parts].len());
                let parts = self.evaluate_all(file, parts, env);
                return match module[ty] {
                    Type::Tuple(_) => self.tuple(&parts),
                    Type::Union(_) => self.union(&parts),
                    _ => self.intersection(&parts),
                };
            }
            Type::Rest(inner) => Kind::Rest(self.evaluate(file, inner, env)),
            Type::Object(shape) => Kind::Shape(file, shape, self.capture(file, module[shape].outer, env)),
            Type::Function(id) => Kind::Function(file, id, self.capture(file, module[id].outer, env)),
            Type::Constructor(id) => Kind::Constructor(file, id, self.capture(file, module[id].outer, env)),
            Type::KeyOf(inner) => {
                let inner = self.evaluate(file, inner, env);
                return self.key_of(inner);
            }
            Type::Index(object, index) => {
                let (object, index) = (self.evaluate(file, object, env), self.evaluate(file, index, env));
                return self.index(object, index);
            }
            Type::Conditional { outer, .. } => {
                let env = self.capture(file, outer, env);
                return self.conditional(file, ty, env);
            }
            Type::Mapped { key, .. } => {
                let env = self.capture(file, module.type_parameters_in_scope(Some(key)).nth(1), env);
                return self.mapped(file, ty, env);
            }
        };
        self.intern(kind)
    }

    pub(super) fn evaluate_all(&mut self, file: FileId, types: List<TypeId>, env: Env) -> Few<Ty> {
        self.module(file)[types].iter().map(|&ty| self.evaluate(file, ty, env)).collect()
    }

    /// `env`, cut down and filled up to just the type parameters in scope at some place.
    pub(super) fn capture(&mut self, file: FileId, innermost: Option<EntityId>, env: Env) -> Env {
        let in_scope = self.module(file).type_parameters_in_scope(innermost).map(|entity| Decl { file, entity });
        let bindings: Few<_> = in_scope.map(|decl| (decl, self.parameter_in(env, decl))).collect();
        self.env(&bindings)
    }

    pub(super) fn parameter_in(&mut self, env: Env, parameter: Decl) -> Ty {
        self.bound(env, parameter).unwrap_or_else(|| self.intern(Kind::Parameter(parameter)))
    }

    fn named_type(&mut self, named: Named, arguments: &[Ty], env: Env) -> Ty {
        let decl = match named {
            Named::Decl(decl) => decl,
            Named::External => return self.external(arguments),
            Named::Space(_) | Named::Unknown => return Ty::ANY,
        };
        match self.entity(decl).kind {
            EntityKind::TypeParameter { .. } | EntityKind::This { .. } => self.parameter_in(env, decl),
            EntityKind::Class(_) | EntityKind::Interface(_) => self.nominal(decl, arguments),
            EntityKind::Enum(_) | EntityKind::EnumMember => self.intern(Kind::Enum(decl)),
            EntityKind::TypeAlias { parameters, body } => {
                let key = (decl, self.list(arguments));
                self.cached(
                    |this| &mut this.aliases,
                    key,
                    Ty::ANY,
                    |this| {
                        let bindings = this.bind(decl.file, parameters, arguments);
                        let env = this.env(&bindings);
                        this.expand(|this| this.evaluate(decl.file, body, env))
                    },
                )
            }
            _ => Ty::ANY,
        }
    }

    pub(super) fn external(&mut self, arguments: &[Ty]) -> Ty {
        let carried = self.carried(arguments);
        self.intern(Kind::External(carried))
    }

    pub(super) fn expand(&mut self, expand: impl FnOnce(&mut Self) -> Ty) -> Ty {
        self.expansions += 1;
        let ty =
            if self.expansions > MAX_EXPANSIONS { self.flag(Imprecision::UNRELIABLE, Ty::ANY) } else { expand(self) };
        self.expansions -= 1;
        ty
    }

    /// Pairs type parameters with arguments, or with their defaults.
    pub(super) fn bind(&mut self, file: FileId, parameters: List<EntityId>, arguments: &[Ty]) -> Few<(Decl, Ty)> {
        let module = self.module(file);
        let mut bindings = Few::new();
        for (place, &entity) in module[parameters].iter().enumerate() {
            let ty = arguments.get(place).copied().unwrap_or_else(|| match module[entity].kind {
                EntityKind::TypeParameter { default: Some(default), .. } => {
                    let env = self.env(&bindings);
                    self.expand(|this| this.evaluate(file, default, env))
                }
                _ => Ty::ANY,
            });
            bindings.push((Decl { file, entity }, ty));
        }
        bindings
    }

    pub(super) fn shape_of(&self, decl: Decl) -> Option<&'a Shape> {
        match self.entity(decl).kind {
            EntityKind::Class(shape) | EntityKind::Interface(shape) => Some(&self.module(decl.file)[shape]),
            _ => None,
        }
    }

    /// The class and the interfaces that make up one type; the class comes first.
    pub(super) fn parts_of(&mut self, decl: Decl) -> Few<(Decl, &'a Shape)> {
        let mut parts: Few<_> = self.merged(decl).into_iter().filter_map(|it| Some((it, self.shape_of(it)?))).collect();
        parts.sort_by_key(|(_, shape)| shape.statics.is_none());
        parts
    }

    pub(super) fn nominal(&mut self, decl: Decl, arguments: &[Ty]) -> Ty {
        let Some(&(decl, shape)) = self.parts_of(decl).first() else { return Ty::ANY };
        let arguments: Few<Ty> = self.bind(decl.file, shape.type_parameters, arguments).iter().map(|it| it.1).collect();
        let arguments = self.list(&arguments);
        self.intern(Kind::Nominal(decl, arguments))
    }

    /// A class or an interface as it is seen from inside.
    pub(super) fn own_type(&mut self, decl: Decl) -> Ty {
        let Some(shape) = self.shape_of(decl) else { return Ty::ANY };
        let parameters = self.module(decl.file)[shape.type_parameters].iter();
        let arguments: Few<Ty> = parameters.map(|&it| self.intern(Kind::Parameter(decl.beside(it)))).collect();
        self.nominal(decl, &arguments)
    }

    pub(super) fn builtin_decl(&mut self, name: Name) -> Option<Decl> {
        match self.global(name, Meaning::Type) {
            Named::Decl(decl) => Some(decl),
            _ => None,
        }
    }

    pub(super) fn builtin(&mut self, name: Name, arguments: &[Ty]) -> Ty {
        let (decl, arguments) = (self.builtin_decl(name), self.list(arguments));
        decl.map_or(Ty::ANY, |decl| self.intern(Kind::Nominal(decl, arguments)))
    }

    /// The arguments with which `ty` is, or inherits from, this built-in type.
    pub(super) fn as_builtin(&mut self, ty: Ty, name: Name) -> Option<Few<Ty>> {
        let decl = self.builtin_decl(name)?;
        self.as_instance_of(ty, decl)
    }

    pub(super) fn tuple(&mut self, elements: &[Ty]) -> Ty {
        let mut flat = Few::new();
        for &element in elements {
            match self.kind(element) {
                Kind::Rest(inner) if let Kind::Tuple(inner) = self.kind(inner) => flat.extend(self.items(inner)),
                _ => flat.push(element),
            }
        }
        if let [only] = flat[..]
            && let Kind::Rest(array) = self.kind(only)
        {
            return array;
        }
        let flat = self.list(&flat);
        self.intern(Kind::Tuple(flat))
    }

    pub(super) fn enum_of(&self, member: Decl) -> Decl {
        let module = self.module(member.file);
        match (module[member.entity].kind, module[member.entity].table.map(|table| module[table].owner)) {
            (EntityKind::EnumMember, Some(Owner::Namespace(owner))) => member.beside(owner),
            _ => member,
        }
    }

    pub(super) fn substitute(&mut self, ty: Ty, env: Env) -> Ty {
        if !self.has_parameters(ty) || env == Env::default() {
            return ty;
        }
        self.step(Ty::ANY, |this| this.substitute_now(ty, env))
    }

    fn substitute_now(&mut self, ty: Ty, env: Env) -> Ty {
        let kind = self.kind(ty);
        if let Kind::Parameter(parameter) = kind {
            return self.bound(env, parameter).unwrap_or(ty);
        }
        let before = self.inner_types(kind);
        let inner: Few<Ty> = before.iter().map(|&inner| self.substitute(inner, env)).collect();
        if inner == before {
            return ty;
        }
        let rebound = |this: &mut Self, own: Env| {
            let bindings: Few<_> = this.bindings(own).iter().map(|it| it.0).zip(inner.iter().copied()).collect();
            this.env(&bindings)
        };
        let kind = match kind {
            Kind::External(_) => return self.external(&inner),
            Kind::Returned(_) => return self.returned_by(Ty::EXTERNAL, &inner),
            Kind::Tuple(_) => return self.tuple(&inner),
            Kind::Union(_) => return self.union(&inner),
            Kind::Intersection(_) => return self.intersection(&inner),
            Kind::KeyOf(_) => return self.key_of(inner[0]),
            Kind::Index(..) => return self.index(inner[0], inner[1]),
            Kind::Conditional(file, node, own) => {
                let env = rebound(self, own);
                return self.conditional(file, node, env);
            }
            Kind::Mapped(file, node, own) => {
                let env = rebound(self, own);
                return self.mapped(file, node, env);
            }
            Kind::Nominal(decl, _) => Kind::Nominal(decl, self.list(&inner)),
            Kind::Shape(file, shape, own) => Kind::Shape(file, shape, rebound(self, own)),
            Kind::Function(file, id, own) => Kind::Function(file, id, rebound(self, own)),
            Kind::Constructor(file, id, own) => Kind::Constructor(file, id, rebound(self, own)),
            Kind::Rest(_) => Kind::Rest(inner[0]),
            same => same,
        };
        self.intern(kind)
    }

    pub(super) fn constraint_of(&mut self, parameter: Decl, env: Env) -> Ty {
        match self.entity(parameter).kind {
            EntityKind::TypeParameter { constraint: Some(bound), .. } => self.evaluate(parameter.file, bound, env),
            EntityKind::This { owner, .. } => self.own_type(parameter.beside(owner)),
            _ => Ty::UNKNOWN,
        }
    }

    /// The type whose members a value has: for a type parameter, its constraint.
    pub(super) fn apparent(&mut self, ty: Ty) -> Ty {
        let bound = match self.kind(ty) {
            Kind::Parameter(parameter) => self.constraint_of(parameter, Env::default()),
            Kind::KeyOf(_) => Ty::STRING,
            Kind::Index(object, index) => self.expand(|this| {
                this.imprecision |= Imprecision::APPROXIMATE;
                let (object, index) = (this.apparent(object), this.key_bound(index));
                this.index_now(object, index)
            }),
            Kind::Conditional(file, node, env) => self.conditional_bound(file, node, env),
            _ => return ty,
        };
        self.expand(|this| this.step(Ty::ANY, |this| this.apparent(bound)))
    }

    /// What a class or an interface extends.
    pub(super) fn supertypes(&mut self, ty: Ty) -> Few<Ty> {
        let Kind::Nominal(decl, arguments) = self.kind(ty) else { return Few::new() };
        let list = self.cached(
            |this| &mut this.supertypes,
            ty,
            Tys::default(),
            |this| {
                let mut supertypes = Few::new();
                for (part, shape) in this.parts_of(decl) {
                    let bindings = this.bind(part.file, shape.type_parameters, &this.items(arguments));
                    let env = this.env(&bindings);
                    if shape.statics.is_none() {
                        supertypes.extend(this.evaluate_all(part.file, shape.supertypes, env));
                    } else if let Some(base) = this.superclass(part.file, shape) {
                        supertypes.push(this.substitute(base, env));
                    }
                }
                this.list(&supertypes)
            },
        );
        self.items(list)
    }

    /// The type of the instances of the class that `shape` extends.
    pub(super) fn superclass(&mut self, file: FileId, shape: &Shape) -> Option<Ty> {
        let constructor = self.type_of_expr(file, shape.superclass?);
        let arguments = self.evaluate_all(file, shape.superclass_arguments, Env::default());
        Some(self.instance_type(constructor, &arguments))
    }

    /// The arguments with which `ty` is, or inherits from, `decl`.
    pub(super) fn as_instance_of(&mut self, ty: Ty, decl: Decl) -> Option<Few<Ty>> {
        let above = match self.kind(ty) {
            Kind::Nominal(own, arguments) if own == decl => return Some(self.items(arguments)),
            Kind::Nominal(..) => self.supertypes(ty),
            Kind::Intersection(parts) => self.items(parts),
            Kind::Tuple(_) => Few::from([self.tuple_as_array(ty)]),
            Kind::Parameter(_) | Kind::Index(..) | Kind::Conditional(..) => Few::from([self.apparent(ty)]),
            _ => return None,
        };
        above.into_iter().find_map(|above| self.step(None, |this| this.as_instance_of(above, decl)))
    }

    pub(super) fn tuple_as_array(&mut self, tuple: Ty) -> Ty {
        let element = self.element_of(tuple);
        self.builtin(ARRAY, &[element])
    }

    /// Whether `ty` is `base`, or extends it by name.
    pub(super) fn derives(&mut self, ty: Ty, base: Ty) -> bool {
        let Kind::Nominal(decl, _) = self.kind(base) else { return false };
        self.as_instance_of(ty, decl).is_some()
    }
}
