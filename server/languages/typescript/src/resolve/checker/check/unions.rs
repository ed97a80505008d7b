//! Code that tests for a variant that a union or an enum does not have, or fails to handle one that it has.

use cairn_language_api::{Code, FileId, Span};

use super::mismatch::Problem;
use super::values::Expectation;
use super::{FileCheck, Measured, get_certainty};
use crate::resolve::checker::names::Named;
use crate::resolve::checker::types::{Env, Kind};
use crate::resolve::checker::{Checker, Decl, Few, Imprecision, Ty};
use crate::syntax::{Comparison, Expr, ExprId, Meaning, Switch};

impl FileCheck<'_> {
    pub(super) fn check_comparisons(&mut self) {
        for &Comparison { left, right, is_strict } in &self.details.comparisons {
            if let Some(span) = self.details.get_span(left) {
                self.check_comparison(left, right, span, is_strict);
            }
        }
    }

    pub(super) fn check_switches(&mut self) {
        for switch in &self.details.switches {
            for &case in &switch.cases {
                if let Some(span) = self.details.get_span(case) {
                    self.check_comparison(switch.subject, case, span, true);
                }
            }
            self.begin_question();
            self.check_final_switch(switch);
        }
    }

    fn check_comparison(&mut self, left: ExprId, right: ExprId, span: Span, is_strict: bool) {
        self.begin_question();
        let (left, right) = (self.measure_operand(left), self.measure_operand(right));
        let imprecision = left.imprecision | right.imprecision;
        if imprecision.has(Imprecision::TOO_NARROW) || !self.is_known_source(left.ty) || !self.is_known_source(right.ty)
        {
            return;
        }
        let list_values =
            |ty: Ty| self.alternatives(ty).into_iter().filter(|&part| part != Ty::NOTHING).collect::<Few<Ty>>();
        let (left_parts, right_parts) = (list_values(left.ty), list_values(right.ty));
        let may_be_equal = |one: Ty, other: Ty| {
            let is_converted = !is_strict && self.widened_literal(one) != self.widened_literal(other);
            !self.is_primitive(one) || !self.is_primitive(other) || is_converted || self.overlaps(one, other)
        };
        let has_overlap = left_parts.iter().any(|&one| right_parts.iter().any(|&other| may_be_equal(one, other)));
        let (source, target) = if left_parts.len() < right_parts.len() { (left, right) } else { (right, left) };
        let is_promise = |this: &mut Self, promise: Measured, other: Measured| {
            this.is_builtin(promise.ty) && this.is_complete(promise.ty) && this.is_primitive(other.ty)
        };
        if !has_overlap || is_promise(self, left, right) || is_promise(self, right, left) {
            self.report_problem(Problem::of_types(source, target), span);
        }
    }

    /// Returns the operand's type before narrowing, which is not undone here in loops and closures.
    fn measure_operand(&mut self, expr: ExprId) -> Measured {
        let file = self.file;
        let mut operand = self.measure_type(|checker| checker.get_declared_type(file, expr));
        let is_constant = match self.module[expr] {
            Expr::Literal(_) => true,
            Expr::Name { .. } | Expr::Member { .. } => match self.dotted_expr(file, expr, Meaning::Value) {
                Named::Decl(decl) => self.is_literal_constant(decl),
                _ => false,
            },
            _ => false,
        };
        if is_constant {
            operand.imprecision = operand.imprecision.without(Imprecision::TOO_NARROW);
        }
        operand
    }

    /// Reports a switch without a default that lets a function end although it must return a value.
    fn check_final_switch(&mut self, switch: &Switch) {
        let (file, module) = (self.file, self.module);
        let Some((function, return_type_span)) = switch.ended_function else { return };
        let signature = &module[function];
        let must_return = match signature.returns {
            _ if signature.is_generator => false,
            Some(annotation) => {
                let declared = self.evaluate(file, annotation, Env::default());
                let value = if signature.is_async { self.awaited(declared) } else { declared };
                let parts = self.alternatives(value);
                let is_external = matches!(self.kind(value), Kind::External(_));
                let is_asserted = signature.predicate.is_some_and(|predicate| predicate.asserts);
                let accepts_undefined = parts.contains(&Ty::NOTHING) || [Ty::ANY, Ty::UNKNOWN].contains(&value);
                (self.options.checks_null || self.options.forbids_implicit_returns)
                    && !accepts_undefined
                    && !is_asserted
                    && (!is_external || self.options.forbids_implicit_returns)
            }
            None => {
                self.options.forbids_implicit_returns && !signature.results.is_empty() && {
                    let result = self.result_of(file, function);
                    let value = self.awaited(result);
                    self.is_known_source(value) && !self.alternatives(value).contains(&Ty::NOTHING)
                }
            }
        };
        if !must_return {
            return;
        }
        let subject = self.measure_expr(switch.subject);
        let cases: Few<Measured> = switch.cases.iter().map(|&case| self.measure_expr(case)).collect();
        let is_unit = |ty: Ty| matches!(self.kind(ty), Kind::Literal(_) | Kind::Enum(_));
        if !cases.iter().all(|case| case.ty == Ty::NOTHING || is_unit(case.ty)) {
            return;
        }
        let unhandled = self.derive_type(subject, |checker| {
            let variants = checker.expand_enums(subject.ty);
            checker.filter_union(variants, |checker, variant| {
                !cases.iter().any(|case| checker.is_same_unit(case.ty, variant))
            })
        });
        self.report_unhandled(switch.subject, unhandled, return_type_span);
    }

    /// Checks a value that is assigned to `never` to prove that every variant was handled before.
    pub(super) fn check_never(&mut self, value: ExprId, expectation: Expectation) {
        let file = self.file;
        let unhandled = self.measure_expr(value);
        let declared = self.get_declared_type(file, value);
        // If nothing was narrowed away, the tests have a form that is not followed here.
        let count_variants = |this: &mut Self, ty: Ty| {
            let variants = this.expand_enums(ty);
            this.alternatives(variants).len()
        };
        if count_variants(self, unhandled.ty) < count_variants(self, declared)
            && expectation.target.imprecision == Imprecision::NONE
        {
            self.report_unhandled(value, unhandled, expectation.span);
        }
    }

    fn report_unhandled(&mut self, subject: ExprId, unhandled: Measured, span: Span) {
        let variants = self.filter_union(unhandled.ty, |_, part| part != Ty::NOTHING);
        let is_variant = |part: Ty| match self.kind(part) {
            Kind::Literal(_) | Kind::Enum(_) => true,
            _ => !self.is_primitive(part) && self.is_known_source(part) && !self.has_parameters(part),
        };
        let parts = self.alternatives(variants);
        let Some(certainty) = get_certainty(unhandled.imprecision) else { return };
        if parts.is_empty() || !parts.iter().all(|&part| is_variant(part)) {
            return;
        }
        let file = self.file;
        let declared = self.get_declared_type(file, subject);
        let cause = self.find_type_symbol(declared).or_else(|| self.find_type_symbol(parts[0]));
        let names: Vec<String> = parts.iter().map(|&part| self.describe_variant(part)).collect();
        let message = format!("not every variant is handled: {}", names.join(", "));
        self.report(Code::NonExhaustive, span, certainty, cause, message);
    }
}

impl Checker<'_> {
    /// Returns the type of `expr` without narrowing, unless only a narrowed object has the member that it reads.
    fn get_declared_type(&mut self, file: FileId, expr: ExprId) -> Ty {
        match self.module(file)[expr] {
            Expr::Name { entity, .. } => {
                let named = self.follow(Decl { file, entity }, Meaning::Value);
                self.type_of_named(named)
            }
            Expr::Member { object, name, .. } => {
                let declared_owner = self.get_declared_type(file, object);
                let parts = self.alternatives(declared_owner);
                let is_common =
                    parts.into_iter().all(|part| part == Ty::NOTHING || self.find_known_member(part, name).is_some());
                let owner = if is_common { declared_owner } else { self.type_of_expr(file, object) };
                self.property(owner, name).map_or(Ty::ANY, |member| self.type_of_member(member))
            }
            Expr::NonNull(inner) => self.get_declared_type(file, inner),
            _ => self.type_of_expr(file, expr),
        }
    }
}
