//! Values that do not fit the type that is expected of them.
//!
//! As the compiler does, the check descends into literals and reports the innermost part that does not fit: for
//! `const page: Page = { items: [{ size: "large" }] }`, the key `size`.

use cairn_language_api::Span;

use super::mismatch::{Mismatch, Problem};
use super::{FileCheck, Measured};
use crate::resolve::checker::evaluate::{ARRAY, PROMISE, PROMISE_LIKE};
use crate::resolve::checker::signatures::Sig;
use crate::resolve::checker::types::{Env, Kind};
use crate::resolve::checker::{Few, Imprecision, Ty};
use crate::syntax::{AssignmentTarget, EntityId, EntityKind, Expr, ExprId, PATTERN, Primitive, SignatureId};

pub(super) type Problems = Vec<(Problem, Span)>;

/// What is expected of one expression.
#[derive(Clone, Copy)]
pub(super) struct Expectation {
    pub target: Measured,
    /// Where a mismatch of the whole value is reported.
    pub span: Span,
    /// `false` where an object literal may have excess properties, as in an inferred return type.
    pub is_fresh: bool,
    /// Whether each branch of `?:` is reported at its own span, as in a `return`.
    pub splits_branches: bool,
}

impl Expectation {
    pub fn new(target: Measured, span: Span) -> Self {
        Self { target, span, is_fresh: true, splits_branches: false }
    }

    /// Returns the expectation for a part of the value.
    pub fn for_part(self, target: Measured, span: Span) -> Self {
        Self { target, span, splits_branches: false, ..self }
    }
}

impl FileCheck<'_> {
    pub(super) fn check_assignments(&mut self) {
        for assignment in &self.details.assignments {
            self.begin_question();
            let Some(target) = self.measure_assignment_target(assignment.target) else { continue };
            let splits_branches = matches!(assignment.target, AssignmentTarget::Return(_));
            let expectation = Expectation { splits_branches, ..Expectation::new(target, assignment.span) };
            self.check_value(assignment.value, expectation);
        }
        // The default in `({ size = "small" }: Props) => …`.
        for (expr, kind) in self.list_exprs() {
            if let Expr::Or(given, default) = kind
                && let Expr::Member { object, .. } = self.module[given]
                && let Expr::Name { entity, .. } = self.module[object]
                && let EntityKind::Value { annotation: Some(_), .. } = self.module[entity].kind
                && self.module[entity].name == PATTERN
                && let (None, Some(span)) = (self.details.get_span(expr), self.details.get_span(default))
            {
                self.begin_question();
                let target = self.measure_expr(given);
                self.check_value(default, Expectation::new(target, span));
            }
        }
    }

    /// Reports a cast of an object literal to a type if each has a required property that the other lacks.
    pub(super) fn check_casts(&mut self) {
        let file = self.file;
        for &(value, ty, span) in &self.details.casts {
            if !matches!(self.module[value], Expr::Object(shape) if self.module[shape].spreads.is_empty()) {
                continue;
            }
            self.begin_question();
            let source = self.measure_expr(value);
            let target = self.measure_type(|checker| checker.evaluate(file, ty, Env::default()));
            if !matches!(self.kind(target.ty), Kind::Nominal(..) | Kind::Shape(..)) {
                continue;
            }
            let (keys, imprecision) = self.measure(|checker| {
                let has_missing = !checker.list_missing_keys(source.ty, target.ty).is_empty();
                if has_missing { checker.list_missing_keys(target.ty, source.ty) } else { Vec::new() }
            });
            if let Some(name) = keys.first().and_then(|&key| self.get_string_literal(key)) {
                let mismatch = Mismatch::Excess { target: target.ty, name };
                self.report_problem(Problem { mismatch, imprecision: imprecision | target.imprecision }, span);
            }
        }
    }

    fn measure_assignment_target(&mut self, target: AssignmentTarget) -> Option<Measured> {
        let (file, module) = (self.file, self.module);
        match target {
            AssignmentTarget::Type(ty) => Some(self.measure_type(|checker| checker.evaluate(file, ty, Env::default()))),
            AssignmentTarget::Expr(expr) => {
                if let Expr::Member { object, name, .. } = module[expr] {
                    // A setter may accept more than its getter returns.
                    let owner = self.type_of_expr(file, object);
                    let decl = self.find_known_member(owner, name).and_then(|member| member.decl);
                    if decl.is_some_and(|decl| self.entity(decl).kind.is_accessor() || self.is_open(decl)) {
                        return None;
                    }
                }
                Some(self.measure_expr(expr))
            }
            AssignmentTarget::Return(id) => {
                let annotation = module[id].returns.filter(|_| !module[id].is_generator)?;
                let declared = self.measure_type(|checker| checker.evaluate(file, annotation, Env::default()));
                Some(self.get_returned_value_target(id, declared))
            }
        }
    }

    /// Returns what a `return` in `function` must fit if the function's return type is `declared`.
    fn get_returned_value_target(&mut self, function: SignatureId, declared: Measured) -> Measured {
        if !self.module[function].is_async {
            return declared;
        }
        self.derive_type(declared, |checker| {
            let value = checker.awaited(declared.ty);
            let promise = checker.builtin(PROMISE_LIKE, &[value]);
            if checker.accepts_anything(value) { Ty::ANY } else { checker.union(&[value, promise]) }
        })
    }

    fn check_value(&mut self, value: ExprId, expectation: Expectation) {
        if expectation.target.ty == Ty::NEVER {
            return self.check_never(value, expectation);
        }
        let problems = self.find_problems(value, expectation);
        self.report_problems(problems, self.details.get_span(value));
    }

    pub(super) fn find_problems(&mut self, value: ExprId, expectation: Expectation) -> Problems {
        let target = expectation.target;
        if self.accepts_anything(target.ty) || target.imprecision.has(Imprecision::UNRELIABLE) {
            return Problems::new();
        }
        let module = self.module;
        match module[value] {
            Expr::AsConst(inner) => self.find_problems(inner, expectation),
            Expr::Either(one, other) => {
                // One branch of type `any` makes the whole expression `any`.
                let whole = self.measure_expr(value);
                if !expectation.splits_branches && !self.is_known_source(whole.ty) {
                    return Problems::new();
                }
                [one, other].into_iter().flat_map(|branch| self.find_branch_problems(branch, expectation)).collect()
            }
            Expr::Object(shape) => self.find_literal_problems(value, shape, expectation),
            Expr::Array(elements) if let Some(problems) = self.find_array_problems(&module[elements], expectation) => {
                problems
            }
            Expr::Function(id) if let Some(problems) = self.find_function_problems(value, id, expectation) => problems,
            Expr::Primitive(Primitive::Nothing) => {
                let is_rejected = self.options.checks_null
                    && !self.alternatives(target.ty).contains(&Ty::NOTHING)
                    && self.details.get_span(value).is_some_and(|span| span.of(self.text) == "null")
                    && !target.imprecision.has(Imprecision::TOO_NARROW);
                let problem = Problem::of_types(Measured { ty: Ty::NOTHING, imprecision: Imprecision::NONE }, target);
                // `null` and `undefined` are one type here, and the model of the standard library omits both.
                let problem = problem.with_imprecision(Imprecision::APPROXIMATE);
                Vec::from_iter(is_rejected.then_some((problem, expectation.span)))
            }
            _ => {
                let source = self.measure_expr(value);
                let problem = self.find_mismatch(source, target).or_else(|| self.find_partial_mismatch(source, target));
                match (problem, module[value]) {
                    (Some(problem), _) => vec![(problem, expectation.span)],
                    (None, Expr::Or(_, default)) if self.is_known_source(source.ty) && self.is_nonempty(default) => {
                        self.find_branch_problems(default, Expectation { splits_branches: false, ..expectation })
                    }
                    (None, _) => Problems::new(),
                }
            }
        }
    }

    /// The compiler merges the `{}` of `options || {}` into the other operand's type.
    fn is_nonempty(&self, expr: ExprId) -> bool {
        !matches!(self.module[expr], Expr::Object(shape) if self.module[self.module[shape].members].entries.is_empty())
    }

    fn find_branch_problems(&mut self, branch: ExprId, expectation: Expectation) -> Problems {
        match self.details.get_span(branch).filter(|_| expectation.splits_branches) {
            Some(span) => self.find_problems(branch, Expectation { span, ..expectation }),
            None => relocate_problems(self.find_problems(branch, expectation), expectation.span),
        }
    }

    /// Returns a problem if some part of the union `source` does not fit `target`, as after a variant was added.
    fn find_partial_mismatch(&mut self, source: Measured, target: Measured) -> Option<Problem> {
        let is_exact =
            !source.imprecision.has(Imprecision::TOO_NARROW | Imprecision::TOO_WIDE | Imprecision::APPROXIMATE);
        if !is_exact || !matches!(self.kind(source.ty), Kind::Union(_)) || !self.is_known_source(source.ty) {
            return None;
        }
        // Narrowing does not follow comparisons with `true` or with a unique symbol.
        let is_followed = |part: &Ty| ![Ty::BOOLEAN, Ty::of(Primitive::Symbol)].contains(part);
        let mut parts = self.alternatives(source.ty).into_iter().filter(is_followed);
        let problem = parts.find_map(|part| self.find_mismatch(source.with_type(part), target))?;
        // Narrowing that is not followed here may have excluded that part.
        Some(problem.with_imprecision(Imprecision::APPROXIMATE))
    }

    /// Returns `None` unless exactly one part of the target is an array or a tuple.
    fn find_array_problems(&mut self, elements: &[ExprId], expectation: Expectation) -> Option<Problems> {
        let target = expectation.target;
        let objects = self.filter_union(target.ty, |checker, part| {
            !checker.is_primitive(part) && checker.as_builtin(part, PROMISE_LIKE).is_none()
        });
        let positions = match self.kind(objects) {
            Kind::Tuple(positions) if !target.imprecision.has(Imprecision::TOO_NARROW) => self.items(positions),
            Kind::Tuple(_) => Few::new(),
            Kind::Nominal(decl, _) if Some(decl) == self.builtin_decl(ARRAY) => Few::new(),
            _ => return None,
        };
        let is_positional = !elements.iter().any(|&element| matches!(self.module[element], Expr::Spread(_)))
            && positions.len() == elements.len()
            && !positions.iter().any(|&position| matches!(self.kind(position), Kind::Rest(_)));
        let any_element = self.derive_type(target, |checker| checker.get_element_union(objects));
        // One element of type `any` makes the literal an `any[]`.
        let is_any = |&element: &ExprId| {
            let inner = if let Expr::Spread(inner) = self.module[element] { inner } else { element };
            let ty = self.measure_expr(inner).ty;
            self.is_opaque(ty)
        };
        let may_be_any = !is_positional && elements.iter().any(is_any);
        let mut problems = Problems::new();
        for (index, &element) in elements.iter().enumerate() {
            self.begin_question();
            let span = self.details.get_span(element).unwrap_or(expectation.span);
            if let Expr::Spread(inner) = self.module[element] {
                let list = self.measure_expr(inner);
                let source = self.derive_type(list, |checker| checker.element_of(list.ty));
                problems.extend(self.find_mismatch(source, any_element).map(|problem| (problem, span)));
            } else {
                let target = if is_positional { target.with_type(positions[index]) } else { any_element };
                problems.extend(self.find_problems(element, expectation.for_part(target, span)));
            }
        }
        Some(add_imprecision(problems, Imprecision::APPROXIMATE.when(may_be_any)))
    }

    /// Returns `None` unless the target is one signature and the function's return type is inferred.
    fn find_function_problems(&mut self, value: ExprId, id: SignatureId, expectation: Expectation) -> Option<Problems> {
        let (module, target) = (self.module, expectation.target);
        let function_type = self.without_nothing(target.ty);
        let is_inferred = module[id].returns.is_none() && !module[id].is_generator;
        let [expected] = self.call_signatures(function_type)[..] else { return None };
        if !is_inferred || !matches!(self.kind(function_type), Kind::Function(..)) {
            return None;
        }
        let source = self.measure_expr(value);
        let given = Sig { file: self.file, id: Some(id), env: Env::default(), class: None };
        if let Some(problem) = self.compare_parameters((source, given), (target, expected), 0) {
            return Some(vec![(problem, expectation.span)]);
        }
        let declared = self.derive_type(target, |checker| checker.get_erased_return_type(expected));
        if module[id].is_async {
            let promise = self.builtin(PROMISE, &[Ty::ANY]);
            if let Some(problem) = self.find_mismatch(source.with_type(promise), declared) {
                return Some(vec![(problem, expectation.span)]);
            }
        }
        let results = &module[module[id].results];
        // One result of type `any` makes the inferred return type `any`.
        let is_any = |&result: &ExprId| {
            let ty = self.measure_expr(result).ty;
            self.is_opaque(ty)
        };
        if results.iter().any(is_any) {
            return Some(Problems::new());
        }
        let target = self.get_returned_value_target(id, declared);
        let is_unannotated =
            |&parameter: &EntityId| matches!(module[parameter].kind, EntityKind::Value { annotation: None, .. });
        let has_no_annotation = module[module[id].parameters].iter().all(is_unannotated);
        let function_end = self.details.get_span(value)?.end;
        let find_in_result = |&result: &ExprId| {
            // The compiler descends only into the expression body of an arrow function without annotations.
            let is_body = |span: &Span| !Span { start: span.end, end: function_end }.of(self.text).contains('}');
            let body_span = self.details.get_span(result).filter(|span| has_no_annotation && is_body(span));
            let span = body_span.unwrap_or(expectation.span);
            let problems =
                self.find_problems(result, Expectation { is_fresh: false, ..Expectation::new(target, span) });
            if body_span.is_some() { problems } else { relocate_problems(problems, span) }
        };
        Some(results.iter().flat_map(find_in_result).collect())
    }
}

/// Moves the problems to `span`. The compiler reports an excess property at its key wherever it stands.
fn relocate_problems(mut problems: Problems, span: Span) -> Problems {
    for (_, own_span) in problems.iter_mut().filter(|(problem, _)| !matches!(problem.mismatch, Mismatch::Excess { .. }))
    {
        *own_span = span;
    }
    problems
}

pub(super) fn add_imprecision(problems: Problems, imprecision: Imprecision) -> Problems {
    problems.into_iter().map(|(problem, span)| (problem.with_imprecision(imprecision), span)).collect()
}
