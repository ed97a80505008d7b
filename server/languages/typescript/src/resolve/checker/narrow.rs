//! What tests and assignments tell about the type of a variable or a property.

use cairn_language_api::{FileId, Name};

use rustc_hash::FxHashMap;

use super::discriminants::Selection;
use super::signatures::Sig;
use super::types::Kind;
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{EntityKind, Expr, ExprId, Flow, FlowId, Literal, Modifiers, Module, Primitive, Type};

/// Tests and assignments further back than this along one path are not looked for.
const MAX_FLOW_LENGTH: usize = 2_000;

/// The variable or property whose type is asked for.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub file: FileId,
    pub module: &'a Module,
    expr: ExprId,
    pub declared: Ty,
}

impl Subject<'_> {
    fn is(&self, other: ExprId) -> bool {
        same_path(self.module, self.expr, other)
    }

    /// The name, if `other` is one of its members.
    pub fn member_in(&self, other: ExprId) -> Option<Name> {
        match self.module[other] {
            Expr::Member { object, name, .. } if self.is(object) => Some(name),
            _ => None,
        }
    }

    /// Whether it is `other` or lies within it.
    fn starts_with(&self, other: ExprId) -> bool {
        let outer = |&expr: &ExprId| match self.module[expr] {
            Expr::Member { object, .. } | Expr::NonNull(object) => Some(object),
            _ => None,
        };
        std::iter::successors(Some(self.expr), outer).any(|prefix| same_path(self.module, prefix, other))
    }
}

fn same_path(module: &Module, one: ExprId, other: ExprId) -> bool {
    match (module[one], module[other]) {
        (Expr::Name { entity: one, .. }, Expr::Name { entity: other, .. }) => one == other,
        (Expr::Member { object: one, name: a, .. }, Expr::Member { object: other, name: b, .. }) => {
            a == b && same_path(module, one, other)
        }
        (Expr::NonNull(one), _) => same_path(module, one, other),
        (_, Expr::NonNull(other)) => same_path(module, one, other),
        _ => false,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn narrowed(&mut self, file: FileId, expr: ExprId, declared: Ty, flow: Option<FlowId>) -> Ty {
        let subject = Subject { file, module: self.module(file), expr, declared };
        match self.type_at(subject, flow, &mut FxHashMap::default()) {
            Ty::NEVER | Ty::NOTHING => self.flag(Imprecision::UNRELIABLE.when(declared != Ty::NOTHING), declared),
            narrowed => narrowed,
        }
    }

    /// `const x: A | B = new A()` is an `A`.
    pub(super) fn narrowed_by_initialiser(&mut self, decl: Decl, declared: Ty) -> Ty {
        let entity = self.entity(decl);
        match (entity.kind, self.kind(declared)) {
            (EntityKind::Value { annotation: Some(_), value: Some(value) }, Kind::Union(_))
                if entity.modifiers.has(Modifiers::CONSTANT) =>
            {
                self.assigned(decl.file, declared, value)
            }
            _ => declared,
        }
    }

    fn assigned(&mut self, file: FileId, declared: Ty, value: ExprId) -> Ty {
        let present = self.without_nothing(declared);
        if !matches!(self.kind(present), Kind::Union(_)) || self.module(file).waits_for_context(value) {
            return declared;
        }
        // An assignment later in a loop, or a call of a closure, may undo this.
        self.imprecision |= Imprecision::TOO_NARROW;
        let value = self.type_of_expr(file, value);
        let given = self.alternatives(value);
        match self.filter_union(present, |this, part| given.iter().any(|&it| this.is_assignable(it, part))) {
            Ty::NEVER => declared,
            narrowed => narrowed,
        }
    }

    fn type_at(&mut self, subject: Subject<'a>, mut flow: Option<FlowId>, joins: &mut FxHashMap<FlowId, Ty>) -> Ty {
        match self.select_variants(subject, flow) {
            Some(Selection::Only(variant)) => return variant,
            Some(Selection::Except { excluded, before }) => {
                let ty = self.step(subject.declared, |this| this.type_at(subject, before, joins));
                return self.filter_union(ty, |_, part| !excluded.contains(&part));
            }
            None => {}
        }
        let mut passed = Few::new();
        let mut ty = subject.declared;
        for _ in 0..MAX_FLOW_LENGTH {
            let Some(id) = flow else { break };
            match subject.module[id] {
                Flow::Assign { target, value, .. } if subject.starts_with(target) => {
                    ty = if subject.is(target) { self.after_assignment(subject, value) } else { ty };
                    break;
                }
                Flow::Assign { before, .. } => flow = before,
                Flow::Test { before, .. } | Flow::Assert { before, .. } => {
                    passed.push(id);
                    flow = before;
                }
                Flow::Join(one, other) => {
                    ty = joins.get(&id).copied().unwrap_or_else(|| {
                        let branches =
                            [one, other].map(|it| self.step(ty, |this| this.type_after_branch(subject, it, joins)));
                        self.joined(subject, branches)
                    });
                    joins.insert(id, ty);
                    break;
                }
            }
        }
        passed.into_iter().rev().fold(ty, |ty, id| match subject.module[id] {
            _ if ty == Ty::NEVER => ty,
            Flow::Test { condition, holds, .. } => {
                self.keep_literals(|this| this.narrow(subject, ty, condition, holds))
            }
            Flow::Assert { call, is_named: false, .. } if !self.is_declared_assertion(subject, call) => ty,
            Flow::Assert { call, .. } => self.keep_literals(|this| this.by_call(subject, ty, call, None)),
            _ => ty,
        })
    }

    /// Like [`Self::type_at`], but a branch that ends in a call of a `never` function contributes nothing.
    fn type_after_branch(
        &mut self,
        subject: Subject<'a>,
        end: Option<FlowId>,
        joins: &mut FxHashMap<FlowId, Ty>,
    ) -> Ty {
        if self.checked_module.is_some()
            && let Some(Flow::Assert { call, .. }) = end.map(|end| subject.module[end])
            && let Some(call) = self.call(subject.file, call)
        {
            let (callee, _) = self.measure(|this| this.type_of_expr(call.file, call.callee));
            let (signatures, _) = self.measure(|this| this.call_signatures(callee));
            let returns_never = |&sig: &Sig| {
                let annotation = self.signature(sig).and_then(|signature| signature.returns);
                annotation.is_some_and(|ty| matches!(self.module(sig.file)[ty], Type::Primitive(Primitive::Never)))
            };
            if signatures.first().is_some_and(returns_never) {
                return Ty::NEVER;
            }
            // A dependency's function may be one too, as `redirect` and `process.exit` are.
            self.imprecision |= Imprecision::TOO_WIDE.when(self.is_opaque(callee));
        }
        self.type_at(subject, end, joins)
    }

    /// Returns `true` if the call passes the subject to a function that is declared with `asserts`.
    fn is_declared_assertion(&mut self, subject: Subject<'a>, id: ExprId) -> bool {
        let Some(call) = self.call(subject.file, id) else { return false };
        let is_assertion = |this: &Self, sig: Sig| {
            this.signature(sig).and_then(|signature| signature.predicate).is_some_and(|predicate| predicate.asserts)
        };
        call.arguments.iter().any(|&argument| subject.is(argument))
            && self
                .measure(|this| {
                    let callee = this.type_of_expr(call.file, call.callee);
                    this.call_signatures(callee).into_iter().any(|sig| is_assertion(this, sig))
                })
                .0
    }

    fn joined(&mut self, subject: Subject<'a>, branches: [Ty; 2]) -> Ty {
        match branches {
            [one, other] if one == other => one,
            [Ty::ANY, known] | [known, Ty::ANY] if self.is_evolving(subject) => {
                self.flag(Imprecision::UNRELIABLE, known)
            }
            _ if branches.contains(&subject.declared) => subject.declared,
            _ => self.union(&branches),
        }
    }

    /// `let x;` has the type of what was last assigned to it.
    fn is_evolving(&self, subject: Subject<'a>) -> bool {
        let Expr::Name { entity, .. } = subject.module[subject.expr] else { return false };
        let EntityKind::Value { annotation: None, value } = subject.module[entity].kind else { return false };
        let is_unset = value.is_none_or(|it| matches!(subject.module[it], Expr::Primitive(Primitive::Nothing)));
        is_unset && subject.module[entity].modifiers.has(Modifiers::VARIABLE)
    }

    fn after_assignment(&mut self, subject: Subject<'a>, value: ExprId) -> Ty {
        if self.is_evolving(subject) {
            self.imprecision |= Imprecision::TOO_NARROW | Imprecision::APPROXIMATE;
            self.type_of_expr(subject.file, value)
        } else {
            self.assigned(subject.file, subject.declared, value)
        }
    }

    fn narrow(&mut self, subject: Subject<'a>, ty: Ty, condition: ExprId, holds: bool) -> Ty {
        let (file, module) = (subject.file, subject.module);
        match module[condition] {
            Expr::Not(inner) => self.narrow(subject, ty, inner, !holds),
            Expr::And(left, right) | Expr::Or(left, right) => self.step(ty, |this| {
                let goes_on = matches!(module[condition], Expr::And(..));
                let after_left = this.narrow(subject, ty, left, goes_on);
                let after_right = this.narrow(subject, after_left, right, holds);
                if holds == goes_on || after_right == ty {
                    return after_right;
                }
                let stopped = this.narrow(subject, ty, left, holds);
                if stopped == ty { ty } else { this.union(&[stopped, after_right]) }
            }),
            Expr::Equals(left, right) => {
                let ty = self.by_equality(subject, ty, left, right, holds);
                self.by_equality(subject, ty, right, left, holds)
            }
            Expr::InstanceOf(object, class) if subject.is(object) => {
                let class = self.type_of_expr(file, class);
                let instance = self.instance_type(class, &[]);
                self.by_type(ty, instance, holds, Self::derives)
            }
            Expr::Has { object, name } if subject.is(object) => self.by_presence(ty, name, holds),
            Expr::Call { .. } => self.by_call(subject, ty, condition, Some(holds)),
            _ if subject.is(condition) => self.by_own_truth(ty, holds),
            Expr::Name { entity, .. } => match module[entity].kind {
                EntityKind::Value { annotation: None, value: Some(stored) }
                    if module[entity].modifiers.has(Modifiers::CONSTANT) =>
                {
                    self.step(ty, |this| this.narrow(subject, ty, stored, holds))
                }
                _ => ty,
            },
            _ => match subject.member_in(condition) {
                Some(name) => self.by_truth(ty, name, holds),
                None => ty,
            },
        }
    }

    fn by_equality(&mut self, subject: Subject<'a>, ty: Ty, operand: ExprId, other: ExprId, holds: bool) -> Ty {
        match (subject.module[operand], subject.module[other]) {
            (Expr::TypeOf(inner), Expr::Literal(Literal::String(name))) if subject.is(inner) => {
                self.by_typeof(ty, name, holds)
            }
            _ if subject.is(operand) => self.by_value(subject.file, ty, other, holds),
            // After `const kind = shape.kind`, a test of `kind` is one of `shape.kind`.
            (Expr::Name { entity, .. }, _)
                if let EntityKind::Value { annotation: None, value: Some(stored) } = subject.module[entity].kind
                    && subject.module[entity].modifiers.has(Modifiers::CONSTANT)
                    && subject.member_in(stored).is_some() =>
            {
                self.by_equality(subject, ty, stored, other, holds)
            }
            _ => match subject.member_in(operand) {
                // The last variant of a union is no union any more, and is excluded like the others.
                Some(name)
                    if [ty, subject.declared]
                        .map(|ty| self.kind(ty))
                        .iter()
                        .any(|kind| matches!(kind, Kind::Union(_) | Kind::Parameter(_))) =>
                {
                    let (value, whole) = (self.type_of_expr(subject.file, other), self.apparent(ty));
                    Some(self.by_discriminant(whole, name, value, holds)).filter(|&it| it != whole).unwrap_or(ty)
                }
                _ => ty,
            },
        }
    }

    pub(super) fn by_discriminant(&mut self, ty: Ty, name: Name, value: Ty, holds: bool) -> Ty {
        if !matches!(self.kind(value), Kind::Literal(_) | Kind::Enum(_)) {
            // The compiler also narrows by `undefined`, and by a dependency's constant.
            let flags = if value == Ty::NOTHING { Imprecision::TOO_WIDE } else { Imprecision::APPROXIMATE };
            return self.flag(flags, ty);
        }
        self.filter_union(ty, |this, part| match this.member(part, name).map(|member| this.type_of_member(member)) {
            Some(own) if holds => this.is_assignable(value, own) || this.is_assignable(own, value),
            Some(own) => {
                // A switch excludes a variant with several discriminant values once it has a case for each.
                let has_other_values = own != value && !this.is_opaque(own) && this.is_assignable(value, own);
                this.flag(Imprecision::APPROXIMATE.when(has_other_values), own != value)
            }
            None => !holds,
        })
    }

    /// Narrows a union of literals or an enum by comparison with `other`.
    fn by_value(&mut self, file: FileId, ty: Ty, other: ExprId, holds: bool) -> Ty {
        let is_unit = |this: &Self, part: Ty| matches!(this.kind(part), Kind::Literal(_) | Kind::Enum(_));
        if holds && !self.is_opaque(ty) && matches!(self.module(file)[other], Expr::Primitive(Primitive::Nothing)) {
            return Ty::NOTHING;
        } else if !self.alternatives(ty).into_iter().any(|part| is_unit(self, part)) {
            return ty;
        }
        let value = self.type_of_expr(file, other);
        if value == Ty::NOTHING {
            return ty;
        } else if !is_unit(self, value) || self.expand_enums(value) != value {
            let flags = if self.is_known_source(value) { Imprecision::TOO_WIDE } else { Imprecision::UNRELIABLE };
            return self.flag(flags, ty);
        }
        let variants = self.expand_enums(ty);
        self.filter_union(variants, |this, part| match holds {
            true => part != Ty::NOTHING && (this.is_opaque(part) || this.overlaps(part, value)),
            false => !this.is_same_unit(part, value),
        })
    }

    fn by_own_truth(&mut self, ty: Ty, holds: bool) -> Ty {
        let is_falsy = |this: &Self, part: Ty| match this.kind(part) {
            Kind::Literal(literal) => {
                [Literal::Boolean(false), Literal::Number(0), Literal::String(Name::of(""))].contains(&literal)
            }
            _ => false,
        };
        match holds {
            true => self.filter_union(ty, |this, part| !is_falsy(this, part)),
            false => {
                self.imprecision |= Imprecision::TOO_WIDE
                    .when(self.alternatives(ty).iter().any(|&part| part != Ty::NOTHING && self.is_primitive(part)));
                self.filter_union(ty, |this, part| this.may_be_falsy(part))
            }
        }
    }

    fn may_be_falsy(&self, ty: Ty) -> bool {
        let is_object = |part: Ty| {
            matches!(self.kind(part), Kind::Nominal(..) | Kind::Shape(..) | Kind::Function(..) | Kind::Tuple(_))
        };
        !self.alternatives(ty).into_iter().all(is_object) || ty == Ty::NEVER
    }

    fn by_truth(&mut self, ty: Ty, name: Name, holds: bool) -> Ty {
        let Kind::Union(_) = self.kind(ty) else { return ty };
        self.filter_union(ty, |this, part| {
            let member = this.member(part, name);
            let own = member.map_or(Ty::ANY, |member| this.type_of_member(member));
            match this.kind(own) {
                Kind::Literal(Literal::Boolean(value)) => value == holds,
                _ if holds => own != Ty::NOTHING && own != Ty::NEVER,
                _ => this.may_be_falsy(own) || member.is_some_and(|member| member.optional),
            }
        })
    }

    fn by_presence(&mut self, ty: Ty, name: Name, holds: bool) -> Ty {
        let narrowed = self.filter_union(ty, |this, part| match this.member(part, name) {
            Some(member) if member.is_assumed => this.flag(Imprecision::UNRELIABLE.when(holds), true),
            Some(member) => holds || member.optional,
            None => !holds,
        });
        if narrowed == Ty::NEVER { self.flag(Imprecision::UNRELIABLE, ty) } else { narrowed }
    }

    fn by_typeof(&mut self, ty: Ty, name: Name, holds: bool) -> Ty {
        const PRIMITIVES: [(Name, Ty); 4] = [
            (Name::of("string"), Ty::STRING),
            (Name::of("number"), Ty::NUMBER),
            (Name::of("boolean"), Ty::BOOLEAN),
            (Name::of("undefined"), Ty::NOTHING),
        ];
        let primitive = PRIMITIVES.iter().find(|it| it.0 == name).map(|it| it.1);
        // `bigint` and `symbol` are not told apart from other types.
        let is_followed = primitive.is_some() || [Name::of("function"), Name::of("object")].contains(&name);
        self.imprecision |= Imprecision::UNRELIABLE.when(!is_followed);
        let narrowed = self.filter_union(ty, |this, part| {
            let own = this.apparent(part);
            let matches = match primitive {
                _ if this.is_opaque(own) || own == Ty::UNKNOWN || matches!(this.kind(own), Kind::Union(_)) => {
                    return true;
                }
                Some(primitive) => this.is_assignable(own, primitive),
                None if name == Name::of("function") => this.is_callable(own),
                None => name == Name::of("object") && !this.is_primitive(own) && !this.is_callable(own),
            };
            matches == holds
        });
        match primitive.filter(|&it| holds && it != Ty::NOTHING) {
            Some(primitive) if narrowed == Ty::NEVER || !self.is_primitive(narrowed) => primitive,
            _ => narrowed,
        }
    }

    /// Narrows to `wanted`, or away from it.
    fn by_type(&mut self, ty: Ty, wanted: Ty, holds: bool, is_one: fn(&mut Self, Ty, Ty) -> bool) -> Ty {
        let is_known =
            |this: &mut Self, part| !this.is_opaque(part) && !this.is_opaque(wanted) && is_one(this, part, wanted);
        if !holds {
            let rest = self.filter_union(ty, |this, part| !is_known(this, part));
            self.imprecision |= Imprecision::APPROXIMATE.when(self.is_opaque(wanted));
            return if rest == Ty::NEVER { self.flag(Imprecision::UNRELIABLE, ty) } else { rest };
        }
        // The compiler keeps the members of the type that is opaque here.
        let has_opaque_part = self.alternatives(ty).into_iter().any(|part| self.is_opaque(part));
        self.imprecision |= Imprecision::UNRELIABLE.when(has_opaque_part && ty != Ty::ANY)
            | Imprecision::APPROXIMATE.when(has_opaque_part);
        if [Ty::ANY, Ty::UNKNOWN, Ty::OBJECT].contains(&ty) {
            return wanted;
        } else if self.is_opaque(wanted) {
            let outside =
                self.filter_union(ty, |this, part| !this.is_primitive(part) && this.has_unlisted_members(part));
            return if outside == Ty::NEVER { self.intersection(&[ty, wanted]) } else { outside };
        }
        let related = self.map_union(wanted, |this, wanted| {
            this.map_union(ty, |this, part| match (this.derives(part, wanted), this.derives(wanted, part)) {
                (true, _) => part,
                (_, true) => wanted,
                _ if this.is_opaque(part) || this.is_primitive(part) && !this.is_primitive(wanted) => Ty::NEVER,
                _ if is_one(this, part, wanted) => {
                    if this.is_primitive(part) {
                        part
                    } else {
                        this.intersection(&[part, wanted])
                    }
                }
                _ if this.is_assignable(wanted, part) && !matches!(this.kind(part), Kind::Parameter(_)) => wanted,
                _ => Ty::NEVER,
            })
        });
        let objects = self.filter_union(ty, |this, part| !this.is_primitive(part) && !this.is_opaque(part));
        match (related, objects) {
            (Ty::NEVER, Ty::NEVER) => wanted,
            (Ty::NEVER, _) => self.intersection(&[wanted, objects]),
            _ => related,
        }
    }

    /// `holds` is `None` after a call that is a statement, where only an assertion tells anything.
    fn by_call(&mut self, subject: Subject<'a>, ty: Ty, id: ExprId, holds: Option<bool>) -> Ty {
        let Some(call) = self.call(subject.file, id) else { return ty };
        let on_receiver = subject.member_in(call.callee).is_some();
        if holds.is_some() && !on_receiver && !call.arguments.iter().any(|&it| subject.is(it)) {
            return ty;
        }
        let (callee, _) = self.measure(|this| this.type_of_expr(call.file, call.callee));
        let is_argument = call.arguments.iter().any(|&argument| subject.is(argument));
        if self.is_opaque(callee) {
            // A dependency's function may be a type guard, and `assert.ok` an assertion.
            let may_narrow = is_argument
                || holds.is_none()
                    && call.arguments.first().is_some_and(|&first| self.narrow(subject, ty, first, true) != ty);
            self.imprecision |= Imprecision::UNRELIABLE.when(may_narrow);
        }
        if holds.is_none() && self.is_opaque(callee) {
            // An `assert` from a dependency can be nothing else.
            let is_assert = matches!(subject.module[call.callee], Expr::Name { .. });
            return call.arguments.first().filter(|_| is_assert).map_or(ty, |&it| self.narrow(subject, ty, it, true));
        }
        let has_predicate = |this: &Self, sig: Sig| this.signature(sig).is_some_and(|it| it.predicate.is_some());
        let candidates = self.candidates(call, callee);
        // The compiler infers a predicate for a function without a return type.
        let is_inferred = |&sig: &Sig| self.signature(sig).is_some_and(|signature| signature.returns.is_none());
        self.imprecision |=
            Imprecision::APPROXIMATE.when(is_argument && holds.is_some() && candidates.iter().any(is_inferred));
        let may_narrow = candidates.into_iter().any(|sig| has_predicate(self, sig));
        let Some(sig) = may_narrow.then(|| self.chosen(call)).flatten() else { return ty };
        let Some((predicate, wanted)) = self.predicate(sig).filter(|(it, _)| it.asserts == holds.is_none()) else {
            return ty;
        };
        let argument = predicate.parameter.and_then(|place| call.arguments.get(place as usize).copied());
        match (wanted, argument) {
            (None, Some(condition)) => self.narrow(subject, ty, condition, true),
            (Some(wanted), _) if argument.map_or(on_receiver, |it| subject.is(it)) => {
                let env =
                    if self.has_parameters(wanted) { self.instantiate(call, sig, None) } else { Default::default() };
                let wanted = self.substitute(wanted, env);
                self.by_type(ty, wanted, holds.unwrap_or(true), Self::is_assignable)
            }
            _ => ty,
        }
    }

    /// What `x => x instanceof A` or `x => isA(x)` tests its parameter for, though it does not say so.
    pub(super) fn implied_guard(&mut self, sig: Sig) -> Option<Ty> {
        let (module, signature) = (self.module(sig.file), self.signature(sig)?);
        let (&[result], &parameter) = (&module[signature.results], module[signature.parameters].first()?) else {
            return None;
        };
        let is_parameter = |expr: ExprId| matches!(module[expr], Expr::Name { entity, .. } if entity == parameter);
        match module[result] {
            Expr::InstanceOf(object, class) if is_parameter(object) => {
                let class = self.type_of_expr(sig.file, class);
                Some(self.instance_type(class, &[]))
            }
            Expr::Call { callee, arguments, .. } if matches!(module[arguments], [only] if is_parameter(only)) => {
                let root =
                    |&it: &ExprId| if let Expr::Member { object, .. } = module[it] { Some(object) } else { None };
                if std::iter::successors(Some(callee), root).any(is_parameter) {
                    return None;
                }
                let callee = self.type_of_expr(sig.file, callee);
                let guard = *self.call_signatures(callee).first()?;
                self.predicate(guard)?.1.filter(|&ty| !self.has_parameters(ty))
            }
            _ => None,
        }
    }
}
