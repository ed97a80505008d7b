//! The type that is expected of an expression, which gives callbacks their parameters and keys their meaning.

use cairn_language_api::FileId;

use super::evaluate::PROMISE;
use super::signatures::Sig;
use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{Context, EntityKind, Expr, ExprId, Modifiers, Origin, Owner, SignatureId};

impl Checker<'_> {
    pub(super) fn expected_type(&mut self, file: FileId, expr: ExprId) -> Option<Ty> {
        let context = self.module(file).context(expr)?;
        self.cached(
            |this| &mut this.contexts,
            (file, expr),
            None,
            |this| {
                let expected = this.expected_in(file, context)?;
                Some(this.discriminated(file, expr, expected))
            },
        )
    }

    pub(super) fn expected_in(&mut self, file: FileId, context: Context) -> Option<Ty> {
        match context {
            Context::Type(ty) => Some(self.evaluate(file, ty, Env::default())),
            Context::Like(other) => Some(self.type_of_expr(file, other)),
            Context::Argument { call, index } => self.expected_argument(self.call(file, call)?, index as usize),
            Context::Within(outer) => self.expected_type(file, outer),
            Context::Property(entity) => {
                let property = Decl { file, entity };
                let object = self.expected_of_owner(property)?;
                let name = self.entity(property).name;
                self.in_each(object, |this, part| match this.member(part, name) {
                    Some(member) if !member.is_assumed => Some(this.type_of_member(member)),
                    member => this.indexed_value(part).or(member.map(|it| this.type_of_member(it))),
                })
            }
            Context::Element { array, index } => {
                let array = self.expected_type(file, array)?;
                self.in_each(array, |this, part| this.element_at(part, index as usize))
            }
            Context::Result(id) => self.expected_result(file, id),
        }
    }

    /// What is expected of the object literal that has this property.
    pub(super) fn expected_of_owner(&mut self, property: Decl) -> Option<Ty> {
        let module = self.module(property.file);
        let Owner::Members(shape) = module[module[property.entity].table?].owner else { return None };
        let Origin::Literal(object) = module[shape].origin else { return None };
        self.expected_type(property.file, object)
    }

    fn in_each(&mut self, ty: Ty, mut find: impl FnMut(&mut Self, Ty) -> Option<Ty>) -> Option<Ty> {
        let found =
            self.map_union(
                ty,
                |this, part| {
                    if this.is_primitive(part) { Ty::NEVER } else { find(this, part).unwrap_or(Ty::NEVER) }
                },
            );
        (found != Ty::NEVER).then_some(found)
    }

    fn expected_result(&mut self, file: FileId, id: SignatureId) -> Option<Ty> {
        let signature = &self.module(file)[id];
        let declared = match signature.returns {
            Some(annotation) => self.evaluate(file, annotation, Env::default()),
            None => {
                let expected = self.contextual_signature(file, id)?;
                expected.map_or_else(|opaque| opaque, |sig| self.return_type(sig))
            }
        };
        Some(match (signature.is_generator, signature.is_async) {
            (true, _) => self.element_of(declared),
            (false, true) => {
                let value = self.awaited(declared);
                let promise = self.builtin(PROMISE, &[value]);
                self.union(&[value, promise])
            }
            (false, false) => declared,
        })
    }

    /// The signature that a function literal is to have, or the opaque type that is expected of it.
    fn contextual_signature(&mut self, file: FileId, id: SignatureId) -> Option<Result<Sig, Ty>> {
        let expected = self.expected_type(file, self.module(file)[id].expr?)?;
        let count = self.required_count(Sig { file, id: Some(id), env: Env::default(), class: None });
        let all = self.call_signatures(expected);
        self.imprecision |= Imprecision::APPROXIMATE.when(all.len() > 1);
        let roomy = all.iter().find(|&&sig| self.parameters(sig).len() >= count);
        let opaque = || self.alternatives(expected).into_iter().find(|&part| self.is_opaque(part));
        roomy.or(all.first()).map(|&sig| Ok(sig)).or_else(|| opaque().map(Err))
    }

    pub(super) fn contextual_this(&mut self, file: FileId, function: SignatureId, object: Option<ExprId>) -> Ty {
        if let Some(Ok(sig)) = self.contextual_signature(file, function)
            && let Some(this) = self.signature(sig).and_then(|signature| signature.this)
        {
            return self.evaluate(sig.file, this, sig.env);
        }
        let Some(object) = object else { return Ty::ANY };
        // `ThisType<T>` in the expected type may replace it.
        self.imprecision |= Imprecision::UNRELIABLE;
        if let Some(instance) = self.find_options_this(file, object) {
            return instance;
        }
        let own = self.type_of_expr(file, object);
        let expected = self.expected_type(file, object).filter(|&it| !self.is_opaque(it));
        let expected = expected.map_or(Ty::UNKNOWN, |expected| self.without_nothing(expected));
        self.intersection(&[expected, own])
    }

    pub(super) fn contextual_parameter(&mut self, file: FileId, id: SignatureId, place: usize) -> Ty {
        let module = self.module(file);
        let is_rest =
            module[module[id].parameters].get(place).is_some_and(|&it| module[it].modifiers.has(Modifiers::REST));
        match self.contextual_signature(file, id) {
            Some(Ok(sig)) if is_rest => self.parameters_from(sig, place),
            Some(Ok(sig)) => self.parameter_type(sig, place).unwrap_or(Ty::ANY),
            Some(Err(opaque)) => self.returned_by(opaque, &[]),
            None => Ty::ANY,
        }
    }

    /// Of a union that is expected of an object literal, the parts that agree with its literal values.
    fn discriminated(&mut self, file: FileId, expr: ExprId, expected: Ty) -> Ty {
        let module = self.module(file);
        let (Expr::Object(shape), Kind::Union(_)) = (module[expr], self.kind(expected)) else { return expected };
        let mut remaining = expected;
        for &property in &module[module[module[shape].members].entries] {
            let EntityKind::Value { value: Some(value), .. } = module[property].kind else { continue };
            if matches!(module[value], Expr::Literal(_) | Expr::Member { .. }) {
                let value = self.keep_literals(|this| this.type_of_expr(file, value));
                let narrowed = self.by_discriminant(remaining, module[property].name, value, true);
                remaining = if narrowed == Ty::NEVER { remaining } else { narrowed };
            }
        }
        remaining
    }

    /// The declarations that a member's name stands for in each part of a union or an intersection.
    pub(super) fn declarations_of(&mut self, ty: Ty, name: cairn_language_api::Name, found: &mut Few<Decl>) {
        let ty = self.apparent(ty);
        if let Kind::Union(parts) | Kind::Intersection(parts) = self.kind(ty) {
            for part in self.items(parts) {
                self.step((), |this| this.declarations_of(part, name, found));
            }
        } else if let Some(decl) = self.member(ty, name).filter(|member| !member.is_assumed).and_then(|it| it.decl)
            && found.last() != Some(&decl)
        {
            found.push(decl);
        }
    }
}
