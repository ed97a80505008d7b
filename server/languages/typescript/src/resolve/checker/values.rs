//! The types of declared values, and of what comes out of promises and iterators.

use cairn_language_api::{FileId, Name};

use super::evaluate::{ARRAY, PROMISE, PROMISE_LIKE};
use super::names::Named;
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityKind, Expr, ExprId, Modifiers, SignatureId};

const PUSH: Name = Name::of("push");
const ITERATOR_RESULT: Name = Name::of("IteratorResult");
const ITERATORS: [Name; 2] = [Name::of("[Symbol.iterator]"), Name::of("[Symbol.asyncIterator]")];

impl Checker<'_> {
    pub(super) fn type_of_named(&mut self, named: Named) -> Ty {
        match named {
            Named::Decl(decl) => self.type_of(decl),
            Named::Space(space) => self.intern(Kind::Module(space)),
            Named::External => Ty::EXTERNAL,
            Named::Unknown => Ty::ANY,
        }
    }

    /// In terms of the type parameters in scope at the declaration.
    pub(super) fn type_of(&mut self, decl: Decl) -> Ty {
        self.cached(|this| &mut this.values, decl, Ty::ANY, |this| this.type_of_now(decl))
    }

    fn type_of_now(&mut self, decl: Decl) -> Ty {
        let (file, module) = (decl.file, self.module(decl.file));
        let entity = &module[decl.entity];
        let kinds = module.namesakes(decl.entity).map(|it| module[it].kind);
        let own = match entity.kind {
            EntityKind::Value { annotation: Some(annotation), value } => {
                let is_seen_through = self.sees_through_any && entity.modifiers.has(Modifiers::CONSTANT);
                match (self.evaluate(file, annotation, Env::default()), value) {
                    (Ty::ANY, Some(value)) if is_seen_through => self.type_of_expr(file, value),
                    (declared, _) => declared,
                }
            }
            EntityKind::Value { value: Some(value), .. } if matches!(module[value], Expr::Array(it) if it.is_empty()) =>
            {
                self.imprecision |= Imprecision::UNRELIABLE;
                self.evolved_array(decl, value)
            }
            EntityKind::Value { value: Some(value), .. } => {
                let ty = match entity.modifiers.has(Modifiers::CONSTANT) && self.is_literal_key(decl) {
                    true => self.keep_literals(|this| this.type_of_expr(file, value)),
                    false => self.type_of_expr(file, value),
                };
                let is_field = entity.table.is_some() && !self.is_literal_key(decl) && ty != Ty::NOTHING;
                let is_fixed = entity.modifiers.has(Modifiers::CONSTANT) || matches!(module[value], Expr::AsConst(_));
                let is_mutable = (is_field || entity.modifiers.has(Modifiers::VARIABLE)) && !is_fixed;
                match self.kind(ty) {
                    _ if is_mutable && ty == Ty::NOTHING => Ty::ANY,
                    Kind::Enum(member) if is_mutable => self.intern(Kind::Enum(self.enum_of(member))),
                    _ if is_mutable => self.widened_literal(ty),
                    _ => ty,
                }
            }
            EntityKind::Function(_) => {
                let all =
                    kinds.clone().filter_map(|kind| if let EntityKind::Function(id) = kind { Some(id) } else { None });
                let overloads: Few<Ty> =
                    self.visible_overloads(file, all).into_iter().map(|id| self.function_type(file, id)).collect();
                self.intersection(&overloads)
            }
            EntityKind::Getter(_) | EntityKind::Setter(_) => return self.accessor_type(file, kinds),
            EntityKind::Class(_) | EntityKind::Enum(_) | EntityKind::Namespace(_) => {
                return self.intern(Kind::Statics(decl));
            }
            EntityKind::EnumMember => {
                self.imprecision |= Imprecision::TOO_NARROW;
                return self.intern(Kind::Enum(decl));
            }
            _ => Ty::ANY,
        };
        let is_function = matches!(entity.kind, EntityKind::Function(_));
        let has_namespace = is_function && kinds.into_iter().any(|kind| matches!(kind, EntityKind::Namespace(_)));
        if has_namespace || module.expandos.iter().any(|it| it.owner == decl.entity) {
            let statics = self.intern(Kind::Statics(decl));
            return self.intersection(&[own, statics]);
        }
        own
    }

    /// Returns `true` for an enum member and for `const size = "small"`, whose literal types the compiler keeps.
    pub(super) fn is_literal_constant(&self, decl: Decl) -> bool {
        let (module, entity) = (self.module(decl.file), self.entity(decl));
        match entity.kind {
            EntityKind::Value { annotation: None, value: Some(value) } => {
                entity.modifiers.has(Modifiers::CONSTANT) && matches!(module[value], Expr::Literal(_))
            }
            kind => matches!(kind, EntityKind::EnumMember),
        }
    }

    /// `const list = []` is an array of what is pushed onto it in the code that follows.
    fn evolved_array(&mut self, variable: Decl, literal: ExprId) -> Ty {
        const REACH: usize = 1_000;
        let module = self.module(variable.file);
        let pushed = module.exprs[literal.index()..].iter().take(REACH).filter_map(|&expr| {
            let Expr::Call { callee, arguments, .. } = expr else { return None };
            let Expr::Member { object, name: PUSH, .. } = module[callee] else { return None };
            matches!(module[object], Expr::Name { entity, .. } if entity == variable.entity).then(|| &module[arguments])
        });
        let elements: Few<Ty> = pushed.flatten().map(|&it| self.type_of_expr(variable.file, it)).collect();
        let elements = self.list(&elements);
        let tuple = self.intern(Kind::Tuple(elements));
        self.tuple_as_array(tuple)
    }

    /// Overloads hide the signature that implements them.
    pub(super) fn visible_overloads(&self, file: FileId, all: impl Iterator<Item = SignatureId>) -> Few<SignatureId> {
        let (module, mut all) = (self.module(file), all.collect::<Few<_>>());
        if all.iter().any(|&id| !module[id].has_body) {
            all.retain(|id| !module[*id].has_body);
        }
        all
    }

    pub(super) fn function_type(&mut self, file: FileId, id: SignatureId) -> Ty {
        let env = self.capture(file, self.module(file)[id].outer, Env::default());
        self.intern(Kind::Function(file, id, env))
    }

    fn accessor_type(&mut self, file: FileId, accessors: impl Iterator<Item = EntityKind>) -> Ty {
        let module = self.module(file);
        let mut ty = Ty::ANY;
        for accessor in accessors {
            match accessor {
                EntityKind::Getter(getter) => return self.result_of(file, getter),
                EntityKind::Setter(setter) if let [entity] = module[module[setter].parameters] => {
                    ty = self.type_of(Decl { file, entity });
                }
                _ => {}
            }
        }
        ty
    }

    /// What a function returns, as it is annotated or as its body shows.
    pub(super) fn result_of(&mut self, file: FileId, id: SignatureId) -> Ty {
        let (module, signature) = (self.module(file), &self.module(file)[id]);
        // A function that returns what it calls itself for adds nothing to its own result.
        self.cached(
            |this| &mut this.results,
            (file, id),
            Ty::NEVER,
            |this| {
                if let Some(annotation) = signature.returns {
                    return this.evaluate(file, annotation, Env::default());
                }
                // The indexed module has no flow for the tests that narrow primitives.
                this.imprecision |= Imprecision::TOO_WIDE;
                let results: Few<Ty> =
                    module[signature.results].iter().map(|&it| this.type_of_expr(file, it)).collect();
                let result = match results[..] {
                    [] if signature.has_body => Ty::NOTHING,
                    [] => Ty::ANY,
                    _ => this.common_type(&results),
                };
                match (signature.is_async, signature.is_generator) {
                    (false, false) => result,
                    (true, false) => {
                        let value = this.awaited(result);
                        this.builtin(PROMISE, &[value])
                    }
                    (false, true) => this.builtin(Name::of("Generator"), &[result, Ty::ANY]),
                    (true, true) => this.builtin(Name::of("AsyncGenerator"), &[result, Ty::ANY]),
                }
            },
        )
    }

    /// A union without the classes and interfaces that extend another of its parts.
    pub(super) fn common_type(&mut self, types: &[Ty]) -> Ty {
        const MAX_COMPARED: usize = 12;
        let union = self.union(types);
        let parts = self.alternatives(union);
        // The compiler gives each object literal in a union the others' properties, as optional ones.
        let literal_count = parts.iter().filter(|&&part| self.is_object_literal(part)).count();
        self.imprecision |= Imprecision::APPROXIMATE.when(literal_count > 1);
        if !(2..=MAX_COMPARED).contains(&parts.len()) {
            return union;
        }
        let is_covered = |this: &mut Self, part: Ty, other: Ty| match (this.kind(part), this.kind(other)) {
            (Kind::Nominal(one, _), Kind::Nominal(two, _)) if one == two => false,
            (Kind::Nominal(..) | Kind::Shape(..) | Kind::Parameter(_), Kind::Nominal(..)) => {
                this.derives(part, other) || this.is_assignable(part, other) && !this.is_assignable(other, part)
            }
            _ => false,
        };
        match self.filter_union(union, |this, part| !parts.iter().any(|&other| is_covered(this, part, other))) {
            Ty::NEVER => union,
            reduced => self.flag(Imprecision::APPROXIMATE.when(reduced != union), reduced),
        }
    }

    pub(super) fn awaited(&mut self, ty: Ty) -> Ty {
        self.map_union(ty, |this, part| match this.promised(part) {
            Some(value) => this.expand(|this| this.awaited(value)),
            None if this.is_opaque(part) => this.returned_by(part, &[]),
            None => part,
        })
    }

    fn promised(&mut self, ty: Ty) -> Option<Ty> {
        if let Some(arguments) = self.as_builtin(ty, PROMISE_LIKE) {
            return arguments.first().copied();
        }
        let then = self.member(ty, Name::of("then")).filter(|member| !member.is_assumed)?;
        let mut taken = self.type_of_member(then);
        for _callback_and_its_value in 0..2 {
            let signature = *self.call_signatures(taken).first()?;
            taken = self.parameter_type(signature, 0)?;
        }
        Some(taken)
    }

    /// What iterating over the type gives.
    pub(super) fn element_of(&mut self, ty: Ty) -> Ty {
        self.map_union(ty, |this, part| match this.kind(part) {
            _ if part == Ty::NOTHING => Ty::NEVER,
            _ if this.is_opaque(part) => this.returned_by(part, &[]),
            _ if this.widened_literal(part) == Ty::STRING => Ty::STRING,
            Kind::Tuple(elements) => {
                let element = |this: &mut Self, element| match this.kind(element) {
                    Kind::Rest(rest) => this.expand(|this| this.element_of(rest)),
                    _ => element,
                };
                let elements: Few<Ty> = this.items(elements).into_iter().map(|it| element(this, it)).collect();
                this.common_type(&elements)
            }
            _ => this.as_builtin(part, ARRAY).or_else(|| this.iteration(part)).map_or(Ty::ANY, |types| types[0]),
        })
    }

    /// What an iterable yields, and what it returns at its end.
    pub(super) fn iteration(&mut self, ty: Ty) -> Option<Few<Ty>> {
        let iterator = ITERATORS.into_iter().find_map(|name| self.result_of_method(ty, name))?;
        let step = self.result_of_method(iterator, Name::of("next"))?;
        let step = self.awaited(step);
        self.as_builtin(step, ITERATOR_RESULT)
    }

    fn result_of_method(&mut self, ty: Ty, name: Name) -> Option<Ty> {
        let member = self.member(ty, name).filter(|member| !member.is_assumed)?;
        let method = self.type_of_member(member);
        let signature = *self.call_signatures(method).first()?;
        Some(self.return_type(signature))
    }
}
