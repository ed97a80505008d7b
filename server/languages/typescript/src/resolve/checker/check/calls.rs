//! Calls, `new`, `super(…)` and JSX elements whose arguments do not fit any signature of the callee.

use cairn_language_api::{Certainty, Code, Flags, Name, Span, SymbolId};

use super::literals::{CHILDREN, is_reserved_attribute};
use super::messages::describe_count;
use super::mismatch::{Mismatch, Problem};
use super::values::{Expectation, Problems, add_imprecision};
use super::{FileCheck, Measured, get_certainty};
use crate::resolve::builtins;
use crate::resolve::checker::calls::Call;
use crate::resolve::checker::names::Named;
use crate::resolve::checker::signatures::Sig;
use crate::resolve::checker::types::{Env, Kind};
use crate::resolve::checker::{Decl, Few, Imprecision, Ty};
use crate::syntax::{CallKind, EntityKind, Expr, Meaning, Modifiers, Primitive, Site};

/// A call that is being checked.
#[derive(Clone, Copy)]
struct CallSite<'a> {
    call: Call<'a>,
    callee: Measured,
    span: Span,
    /// The method's name or the tag, or else the whole call.
    name_span: Span,
}

/// How many arguments a signature takes.
#[derive(Clone, Copy)]
struct Arity {
    minimum: usize,
    maximum: Option<usize>,
}

impl<'a> FileCheck<'a> {
    pub(super) fn check_calls(&mut self) {
        for (id, _) in self.list_exprs() {
            let (Some(call), Some(span)) = (self.call(self.file, id), self.details.get_span(id)) else { continue };
            // The parameters of an immediately invoked function are optional.
            // The grammar reads `new Socket!(url)` as a call of `new Socket`.
            let is_misread = call.kind == CallKind::New && self.text[span.end as usize..].starts_with("!(");
            if is_misread || matches!(self.module[call.callee], Expr::Function(_)) {
                continue;
            }
            self.begin_question();
            let name_span = self.site_spans.get(&Site::Expr(call.callee)).filter(|_| call.kind != CallKind::New);
            let name_span = name_span.copied().unwrap_or(span);
            let callee = self.measure_callee(call);
            self.check_call(CallSite { call, callee, span, name_span });
        }
    }

    fn measure_callee(&mut self, call: Call<'a>) -> Measured {
        let callee = match self.module[call.callee] {
            Expr::Super { class, .. } => self.module[class].superclass.unwrap_or(call.callee),
            _ => call.callee,
        };
        let callee = self.measure_expr(callee);
        self.derive_type(callee, |checker| checker.without_nothing(callee.ty))
    }

    fn check_call(&mut self, site: CallSite<'a>) {
        let CallSite { call, callee, .. } = site;
        let (signatures, imprecision) = self.measure(|checker| {
            if checker.has_only_known_signatures(callee.ty) {
                checker.candidates(call, callee.ty)
            } else {
                Default::default()
            }
        });
        let callee = Measured { imprecision: imprecision | callee.imprecision, ..callee };
        let site = CallSite { callee, ..site };
        if signatures.is_empty() || callee.imprecision.has(Imprecision::UNRELIABLE) || self.has_unseen_overloads(call) {
            return;
        }
        if call.kind == CallKind::New && self.checks_types {
            self.check_constructor_access(site);
        }
        let fitting: Few<Sig> = signatures.iter().copied().filter(|&sig| self.accepts_count(call, sig)).collect();
        if fitting.is_empty() {
            return self.report_argument_count(site, &signatures);
        } else if !self.checks_types {
            return;
        }
        if let ([sig], [argument]) = (&fitting[..], call.arguments) {
            let target = self.measure_parameter(site, *sig, 0);
            if let Some(span) = self.details.get_span(*argument).filter(|_| target.ty == Ty::NEVER) {
                return self.check_never(*argument, Expectation::new(target, span));
            }
        }
        // If every overload fails, the compiler reports the problems of the last.
        let (mut problems, mut imprecision) = (Problems::new(), Imprecision::NONE);
        for &sig in &fitting {
            imprecision = problems.iter().fold(imprecision, |all, (problem, _)| all | problem.imprecision);
            problems = match call.kind {
                CallKind::Jsx => self.find_attribute_problems(site, sig),
                _ => self.find_argument_problems(site, sig),
            };
            if problems.is_empty() {
                return;
            }
        }
        let mut problems = add_imprecision(problems, imprecision);
        if call.kind == CallKind::Jsx
            && let [(problem @ Problem { mismatch: Mismatch::Missing { .. }, .. }, span)] = &problems[..]
            && *span == site.name_span
        {
            let problem = problem.clone();
            self.report_missing_props(problem, site.name_span, site.span);
            problems.clear();
        }
        self.report_problems(problems, Some(site.span));
    }

    /// Returns `true` if the callee has overloads in several declarations, of which the checker sees the first.
    fn has_unseen_overloads(&mut self, call: Call<'a>) -> bool {
        let Some(decl) = self.find_callee(call).filter(|decl| decl.file != builtins::FILE) else { return false };
        let name = self.entity(decl).name;
        match self.owner_type(decl).map(|(owner, _)| self.kind(owner)) {
            Some(Kind::Nominal(owner, _)) => {
                let parts = self.parts_of(owner);
                let declaring =
                    parts.iter().filter(|(part, shape)| self.module(part.file).find(shape.members, name).is_some());
                declaring.count() > 1 || !self.is_closed(owner)
            }
            _ => self.merged(decl).iter().any(|part| part.file != decl.file) || !self.is_closed(decl),
        }
    }

    fn find_callee(&mut self, call: Call<'a>) -> Option<Decl> {
        let (file, module) = (self.file, self.module);
        let named = match module[call.callee] {
            Expr::Member { object, name, .. } => {
                let owner = self.type_of_expr(file, object);
                return self.find_known_member(owner, name)?.decl;
            }
            Expr::Super { class, .. } => self.dotted_expr(file, module[class].superclass?, Meaning::Value),
            _ => self.dotted_expr(file, call.callee, Meaning::Value),
        };
        if let Named::Decl(decl) = named { Some(decl) } else { None }
    }

    fn check_constructor_access(&mut self, site: CallSite<'a>) {
        let Kind::Statics(class) = self.kind(site.callee.ty) else { return };
        let (Some(shape), Some(certainty)) = (self.shape_of(class), get_certainty(site.callee.imprecision)) else {
            return;
        };
        let Some(class_symbol) = self.symbol(class) else { return };
        let constructor = shape.constructor_symbol.map(|index| SymbolId { file: class.file, index });
        let name = self.sources.name_of(class_symbol);
        if constructor.is_some_and(|symbol| !self.sources.symbol(symbol).flags.has(Flags::PUBLIC))
            && !self.can_access(class, false, site.span)
        {
            let message = format!("the constructor of `{name}` is not public");
            self.report(Code::PrivateAccess, site.span, certainty, constructor, message);
        } else if self.entity(class).modifiers.has(Modifiers::ABSTRACT) {
            let message = format!("`{name}` is abstract and cannot be instantiated");
            self.report(Code::TypeMismatch, site.span, certainty, Some(class_symbol), message);
        }
    }

    fn get_arity(&mut self, sig: Sig) -> Arity {
        let module = self.module(sig.file);
        // The model of the standard library omits parameters that do not affect types.
        if sig.file == builtins::FILE {
            return Arity { minimum: 0, maximum: None };
        }
        let reads_arguments = module.is_javascript
            && module
                .entities
                .iter()
                .any(|entity| entity.name == Name::of("arguments") && matches!(entity.kind, EntityKind::Global));
        let is_variadic = reads_arguments || self.rest_parameter(sig).is_some();
        let minimum = if self.checks_types { self.get_minimum_argument_count(sig) } else { self.required_count(sig) };
        Arity { minimum, maximum: (!is_variadic).then(|| self.parameters(sig).len()) }
    }

    fn accepts_count(&mut self, call: Call<'a>, sig: Sig) -> bool {
        let fixed_count = self.count_fixed_arguments(call);
        let arity = self.get_arity(sig);
        call.kind == CallKind::Jsx
            || (fixed_count >= arity.minimum || fixed_count < call.arguments.len())
                && arity.maximum.is_none_or(|maximum| fixed_count <= maximum)
    }

    /// Counts the arguments that are not spreads.
    fn count_fixed_arguments(&self, call: Call<'a>) -> usize {
        call.arguments.iter().filter(|&&argument| !matches!(self.module[argument], Expr::Spread(_))).count()
    }

    fn report_argument_count(&mut self, site: CallSite<'a>, signatures: &[Sig]) {
        let arities: Few<Arity> = signatures.iter().map(|&sig| self.get_arity(sig)).collect();
        let minimum = arities.iter().map(|arity| arity.minimum).min().unwrap_or_default();
        let maximum = arities.iter().try_fold(0, |largest, arity| Some(arity.maximum?.max(largest)));
        let count = self.count_fixed_arguments(site.call);
        let first_excess = maximum.filter(|&maximum| count > maximum).map(|maximum| site.call.arguments[maximum]);
        let span = first_excess.and_then(|argument| self.details.get_span(argument)).unwrap_or(site.name_span);

        let callee = self.find_callee(site.call);
        let declaring_symbol = self.find_signature_symbol(signatures[0]);
        let cause = declaring_symbol.or(callee.and_then(|decl| self.symbol(decl)));
        let name = match callee.and_then(|decl| self.symbol(decl)).or(cause) {
            Some(symbol) => format!("`{}`", self.sources.qualified_name_of(symbol)),
            None => "the function".to_owned(),
        };
        let message = if count < minimum || first_excess.is_some() {
            format!("{name} takes {}, but the call passes {count}", describe_count(minimum, maximum, "argument"))
        } else {
            format!("no overload of {name} takes {}", describe_count(count, Some(count), "argument"))
        };
        let certainty =
            if self.checks_types { get_certainty(site.callee.imprecision) } else { Some(Certainty::Possible) };
        if let Some(certainty) = certainty {
            let certainty = self.limit_certainty(certainty, Some(site.span));
            self.report(Code::ArgumentMismatch, span, certainty, cause, message);
        }
    }

    /// Returns the type that every instantiation of `sig` requires of the argument at `index`.
    fn measure_parameter(&mut self, site: CallSite<'a>, sig: Sig, index: usize) -> Measured {
        let call = site.call;
        self.derive_type(site.callee, |checker| {
            let mut env = checker.erase_to_any(sig);
            if !call.types.is_empty() {
                let explicit = checker.evaluate_all(call.file, call.types, Env::default());
                env = checker.explicit_env(sig, &explicit);
            } else if let Some(generic) = checker.props_or_parameter(call, sig, index, Env::default())
                && let Kind::Parameter(parameter) = checker.kind(generic)
                && checker.bound(env, parameter).is_some()
            {
                let env = checker.extend(sig.env, &checker.bindings(env));
                return checker.constraint_of(parameter, env);
            }
            checker.props_or_parameter(call, sig, index, env).unwrap_or(Ty::ANY)
        })
    }

    /// Returns `true` if the parameter's type is inferred from the argument, which then has no excess property.
    fn is_inferred_parameter(&mut self, call: Call<'a>, sig: Sig, index: usize) -> bool {
        let generic = self.props_or_parameter(call, sig, index, Env::default()).unwrap_or(Ty::ANY);
        call.types.is_empty() && matches!(self.kind(generic), Kind::Parameter(_))
    }

    /// Returns the problems of the first argument that has any, as the compiler does.
    fn find_argument_problems(&mut self, site: CallSite<'a>, sig: Sig) -> Problems {
        let module = self.module;
        let is_fixed = |argument: &&_| !matches!(module[**argument], Expr::Spread(_));
        for (index, &argument) in site.call.arguments.iter().take_while(is_fixed).enumerate() {
            let Some(span) = self.details.get_span(argument) else { continue };
            // The model of the standard library omits `null` from its types.
            if sig.file == builtins::FILE && matches!(module[argument], Expr::Primitive(Primitive::Nothing)) {
                continue;
            }
            self.begin_question();
            let target = self.measure_parameter(site, sig, index);
            let is_fresh = !self.is_inferred_parameter(site.call, sig, index);
            let problems = self.find_problems(argument, Expectation { is_fresh, ..Expectation::new(target, span) });
            if !problems.is_empty() {
                return problems;
            }
        }
        Problems::new()
    }

    fn find_attribute_problems(&mut self, site: CallSite<'a>, sig: Sig) -> Problems {
        let CallSite { call, callee, name_span, .. } = site;
        let (&[attributes], false) = (call.arguments, self.module(sig.file).is_javascript) else {
            return Problems::new();
        };
        let Expr::Object(shape) = self.module[attributes] else { return Problems::new() };
        let mut literal = self.read_literal(attributes, shape, name_span);
        literal.is_jsx = true;
        let has_children = self.details.parent_elements.contains(&call.id);
        literal.implied_names.extend(has_children.then_some(CHILDREN));
        if let Some(defaults) = self.measure_member(callee, Name::of("defaultProps")) {
            if !self.is_complete(defaults.ty) {
                return Problems::new();
            }
            literal.implied_names.extend(self.member_names(defaults.ty));
        }
        // Another JSX runtime may add attributes to every component, as Emotion adds `css`.
        let excess_imprecision = Imprecision::APPROXIMATE.when(self.options.has_custom_jsx);
        if sig.class.is_none() && self.parameters(sig).is_empty() {
            let attributes = literal.properties.iter().filter_map(|property| Some((property.name?, property.span)));
            let mut attributes = attributes.filter(|&(name, span)| !is_reserved_attribute(name, span.of(self.text)));
            let excess = attributes.next().or(has_children.then_some((CHILDREN, name_span)));
            return Vec::from_iter(excess.filter(|_| literal.spreads.is_empty()).map(|(name, span)| {
                let mismatch = Mismatch::Excess { target: callee.ty, name };
                (Problem { mismatch, imprecision: callee.imprecision | excess_imprecision }, span)
            }));
        }
        let target = self.measure_parameter(site, sig, 0);
        if self.accepts_anything(target.ty) {
            return Problems::new();
        }
        let is_fresh = !self.is_inferred_parameter(call, sig, 0);
        let mut problems =
            self.compare_literal(&literal, Expectation { is_fresh, ..Expectation::new(target, name_span) });
        // Before React 18, `FC` and `Component` added `children` to every component's props.
        if problems.is_empty() && has_children && is_fresh && sig.file != builtins::FILE && sig.class.is_none() {
            let (is_excess, imprecision) = self.measure(|checker| {
                literal.spreads.is_empty()
                    && checker.alternatives(target.ty).into_iter().all(|part| checker.lacks_property(part, CHILDREN))
            });
            let problem = Problem { mismatch: Mismatch::Excess { target: target.ty, name: CHILDREN }, imprecision };
            problems.extend(is_excess.then(|| (problem.with_imprecision(target.imprecision), name_span)));
        }
        let is_excess = problems.iter().any(|(problem, _)| matches!(problem.mismatch, Mismatch::Excess { .. }));
        add_imprecision(problems, excess_imprecision.when(is_excess))
    }
}
