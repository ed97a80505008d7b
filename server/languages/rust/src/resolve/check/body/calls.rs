//! Checks paths that are used as values, and the arguments of calls.

use cairn_language_api::{Code, Confidence, Name, Span};

use super::BodyChecker;
use super::values::{Expectation, Value};
use crate::resolve::check::paths::PathEnd;
use crate::resolve::check::{Problem, format_count};
use crate::resolve::context::ItemId;
use crate::resolve::lower::Reached;
use crate::resolve::names::{Def, Namespace};
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{Builds, Expr, ItemFlags, ItemKind, Path, RangeKind, Root, Segment, Shape, Word};

/// The item that a path or a method call names.
pub(super) struct Callee {
    pub id: ItemId,
    pub span: Span,
    /// Whether it is certainly this item.
    pub is_exact: bool,
    /// Whether a declaration of the same name, which may be in the same build, can be meant instead.
    pub is_ambiguous: bool,
}

impl Callee {
    pub fn new(id: ItemId, span: Span) -> Self {
        Callee { id, span, is_exact: true, is_ambiguous: false }
    }
}

fn has_default_number(ty: &Ty) -> bool {
    ty.item().is_some_and(|id| id == STANDARD.integers[0] || id == STANDARD.floats[0])
        || ty.any(&mut has_default_number)
}

impl BodyChecker<'_, '_, '_> {
    /// Checks a path in the value namespace. `span` is used if it has no segment.
    pub(super) fn resolve_value_path(&mut self, path: &Path, span: Span) -> Option<Callee> {
        let location = self.site.to_location();
        let Some(last) = path.segments.last() else {
            let Root::Type(ty) = &path.root else { return None };
            return Some(Callee::new(self.types.lower_type(location, ty).item()?, span));
        };
        let span = self.checker.get_span(last.word).unwrap_or(span);
        // `self` is a local variable wherever the function has a receiver.
        if let [Segment { word: Word::Bare(name::SELF), .. }] = &path.segments[..]
            && let Some(function) = self.site.item.filter(|_| !self.site.is_in_macro)
        {
            let message = format!("`self` is not defined in `{}`", self.context.format_item(function));
            self.report(Problem::new(Code::UndefinedName, span, message).caused_by(function));
            return None;
        }
        let reached = self.types.follow_path(location, path, Namespace::Value);
        if matches!(reached, Reached::Nothing) {
            if path.segments.len() == 1 && self.capitalized_locals.contains(&self.checker.get_name(last.word)) {
                return None;
            }
            // A macro may take a type or a module. Elsewhere, a struct with named fields gets a finding about its shape.
            match self.types.follow_path(location, path, Namespace::Type) {
                Reached::Def(..) if self.site.is_in_macro => return None,
                Reached::Def(Def::Item(id), _)
                    if self.get_shape(id) == Some(Shape::Named) && path.segments.len() > 1 =>
                {
                    return Some(Callee::new(id, span));
                }
                _ => {}
            }
        }
        if matches!(self.checker.check_path(self.site, path, &[Namespace::Value]), PathEnd::Failed) {
            return None;
        }
        let mut callee = match reached {
            Reached::Def(Def::Item(id), _) => Callee::new(id, span),
            // A dependency's module is taken for a type, whose `to_string` would be that of `ToString`.
            Reached::Member(Ty::Applied(Head::Extern(_), _), _) => return None,
            Reached::Member(ty, _) => self.check_associated_item(&ty, last.word, span)?,
            Reached::TraitMember(_, bound, _) => {
                self.checker.check_trait_member(self.site, &[bound.head], last.word);
                Callee::new(self.types.get_member(last.word)?.member, span)
            }
            _ => return None,
        };
        self.mark_alternatives(&mut callee, last.word);
        self.check_turbofish(&callee, last);
        Some(callee)
    }

    /// Lowers the certainty of `callee` if `word` also stands for other declarations.
    pub(super) fn mark_alternatives(&self, callee: &mut Callee, word: Word) {
        let context = self.context;
        for symbol in
            self.types.list_alternatives(word).into_iter().filter(|&symbol| Some(symbol) != context.symbol(callee.id))
        {
            let alternative = context.find_item(symbol);
            let builds = context.item_builds(callee.id) & self.site.builds;
            callee.is_exact = false;
            callee.is_ambiguous |= alternative.is_some_and(|id| builds & !context.item_builds(id) == Builds::NONE);
        }
    }

    /// Parameters written as `impl Trait` are numbered like the others, so only an excess of arguments is reported.
    fn check_turbofish(&mut self, callee: &Callee, segment: &Segment) {
        let item = self.context.item(callee.id);
        if matches!(item.kind, ItemKind::Function { .. }) && callee.is_exact && !callee.id.is_standard() {
            let max_count = usize::from(item.generics.count - item.generics.inherited);
            self.checker.check_generic_argument_count(self.site, callee.id, segment, 0..=max_count);
        }
    }

    pub(super) fn check_path_value(&mut self, path: &Path, value: Value) -> Value {
        let Some(callee) = self.resolve_value_path(path, value.span) else { return Value { is_exact: false, ..value } };
        // A macro may take the name of a struct as a type.
        if self.site.is_in_macro && matches!(self.context.item(callee.id).kind, ItemKind::Struct { .. }) {
            return Value::default();
        }
        if self.get_shape(callee.id) == Some(Shape::Named) {
            self.report_shape(&callee, Shape::Unit);
            return Value::default();
        }
        self.check_constructor_privacy(&callee);
        self.describe_result(&callee, value)
    }

    /// Returns `value`, which is `callee` or its result, with that origin.
    fn describe_result(&self, callee: &Callee, value: Value) -> Value {
        let is_unreliable = callee.is_ambiguous
            || self.context.item(callee.id).flags.intersects(ItemFlags::BLOCKS_ON_BODY)
            || matches!(self.context.item(callee.id).kind, ItemKind::Constant(_))
                && !self.context.item(callee.id).condition.wrappers.is_empty();
        // Inference gives a number of an open type the default one as soon as a method is called on it.
        let may_be_defaulted = callee.id.is_standard() && has_default_number(&value.ty);
        Value {
            ty: if is_unreliable { Ty::Unknown } else { value.ty },
            origin: Some(callee.id).filter(|id| !id.is_standard()),
            is_exact: value.is_exact
                && callee.is_exact
                && !is_unreliable
                && !may_be_defaulted
                && !self.context.may_be_rewritten(callee.id),
            span: value.span,
        }
    }

    pub(super) fn check_call(
        &mut self,
        callee: &Expr,
        arguments: &[Expr],
        is_exact_syntax: bool,
        value: Value,
        expectation: Option<&Expectation>,
    ) -> Value {
        let callee = match callee.without_location() {
            Expr::Path(path) => self.resolve_value_path(path, value.span),
            _ => {
                self.check_expr(callee, None);
                None
            }
        };
        let Some(mut callee) = callee else {
            self.check_all(arguments);
            return Value { span: value.span, ..Value::default() };
        };
        if let Some(shape) = self.get_shape(callee.id) {
            if shape != Shape::Tuple {
                self.report_shape(&callee, Shape::Tuple);
            }
            self.check_constructor_privacy(&callee);
        }
        // `Some(x)`, `Ok(x)` and `Err(x)` pass the expected type on to `x`, where rustc reports a mismatch.
        if let Some(owner) = self.context.owner(callee.id).filter(|&id| id == STANDARD.option || id == STANDARD.result)
            && let ([argument], Some(Shape::Tuple)) = (arguments, self.get_shape(callee.id))
        {
            let index = usize::from(self.context.item(callee.id).name == Name::of("Err"));
            let expectation = expectation.filter(|expectation| expectation.ty.item() == Some(owner));
            let argument = self.check_expr(argument, expectation.map(|outer| outer.select_argument(index)).as_ref());
            let ty = Ty::new(Head::Item(owner), vec![Ty::Unknown; self.context.item(owner).generics.count.into()]);
            return Value { ty, origin: argument.origin, is_exact: argument.is_exact, span: value.span };
        }
        callee.is_exact &= self.check_arguments(&callee, 0, arguments, is_exact_syntax);
        self.describe_result(&callee, value)
    }

    pub(super) fn check_method_call(
        &mut self,
        receiver: &Expr,
        method: &Segment,
        arguments: &[Expr],
        is_exact_syntax: bool,
        value: Value,
    ) -> Value {
        let receiver = self.check_expr(receiver, None);
        self.checker.check_generic_arguments(self.site, method);
        let span = self.checker.get_span(method.word).unwrap_or(value.span);
        let callee = match self.types.get_member(method.word) {
            Some(member_use) => {
                let is_exact = receiver.is_exact && member_use.confidence == Confidence::Certain;
                self.check_member_use(member_use, method.word, span, is_exact)
            }
            None => self.check_missing_method(&receiver, method.word, span),
        };
        let Some(mut callee) = callee else {
            self.check_all(arguments);
            return Value { is_exact: false, ..value };
        };
        self.mark_alternatives(&mut callee, method.word);
        self.check_turbofish(&callee, method);
        callee.is_exact &= self.check_arguments(&callee, 1, arguments, is_exact_syntax);
        let value = self.describe_result(&callee, value);
        Value { origin: value.origin.or(receiver.origin), ..value }
    }

    /// Returns the declared parameter types of a function or a tuple constructor, unless `cfg` varies their number.
    pub(super) fn list_parameters(&self, id: ItemId) -> Option<Vec<Ty>> {
        let context = self.context;
        match context.item(id).kind {
            ItemKind::Function { .. } if !context.has_flag(id, ItemFlags::VARIABLE_ARITY) => {
                Some(context.signature(id).parameters.to_vec())
            }
            _ if self.get_shape(id) == Some(Shape::Tuple) => {
                let get_type = |(field, _)| {
                    (!context.has_flag(field, ItemFlags::CONDITIONAL)).then(|| context.signature(field).ty.clone())
                };
                context.members(id).map(get_type).collect()
            }
            _ => None,
        }
    }

    /// Checks `arguments` against the parameters of `callee` after the first `receiver_count`. Returns `false` if the
    /// result's type may depend on an argument whose type is not exact.
    fn check_arguments(
        &mut self,
        callee: &Callee,
        receiver_count: usize,
        arguments: &[Expr],
        is_exact_syntax: bool,
    ) -> bool {
        let context = self.context;
        // In a macro's input, `Variant(..)` may be a pattern.
        let is_rest = |argument: &Expr| matches!(argument.without_location(), Expr::Range(RangeKind::Full, _));
        let is_comparable = is_exact_syntax
            && !callee.is_ambiguous
            && context.is_built_with(callee.id, self.site)
            && !(self.site.is_in_macro && arguments.iter().any(is_rest));
        let parameters = self.list_parameters(callee.id).filter(|_| is_comparable);
        let Some(parameters) = parameters.as_ref().and_then(|parameters| parameters.get(receiver_count..)) else {
            self.check_all(arguments);
            return false;
        };
        if parameters.len() != arguments.len() {
            if !callee.id.is_standard() {
                let (name, expected) = (context.format_item(callee.id), format_count(parameters.len(), "argument"));
                let message = format!("`{name}` takes {expected}, but the call passes {}", arguments.len());
                self.report(
                    Problem::new(Code::ArgumentMismatch, callee.span, message)
                        .caused_by(callee.id)
                        .certain_if(callee.is_exact),
                );
            }
            self.check_all(arguments);
            return false;
        }
        let mut are_exact = true;
        for (argument, parameter) in arguments.iter().zip(parameters) {
            let expectation = (!callee.id.is_standard()).then(|| Expectation {
                ty: parameter.substitute(&[]),
                cause: Some(callee.id),
                is_exact: callee.is_exact,
            });
            let value = self.check_expr(argument, expectation.as_ref());
            self.check_callback_arity(callee, parameter, argument, &value);
            are_exact &= value.is_exact;
        }
        are_exact || context.item(callee.id).generics.count == 0 || receiver_count == 1 && arguments.is_empty()
    }

    /// Compares the parameter count of a function or closure `argument` with what `parameter` calls it with.
    fn check_callback_arity(&mut self, callee: &Callee, parameter: &Ty, argument: &Expr, value: &Value) {
        let context = self.context;
        let (cause, count) = match (argument.without_location(), value.origin) {
            (Expr::Closure(closure), _) if !callee.id.is_standard() => (callee.id, closure.parameters.len()),
            (Expr::Path(_), Some(function)) if value.ty.head() == Some(Head::Function) => {
                let Some(parameters) = self.list_parameters(function) else { return };
                (function, parameters.len())
            }
            _ => return,
        };
        let expected_count = match parameter {
            Ty::Applied(Head::Function, types) => types.len().checked_sub(1),
            _ => context.signature(callee.id).predicates.iter().find_map(|(subject, bound)| {
                match bound.arguments.first() {
                    Some(Ty::Applied(Head::Tuple, types))
                        if subject == parameter && bound.head == Head::Item(STANDARD.function) =>
                    {
                        Some(types.len())
                    }
                    _ => None,
                }
            }),
        };
        if let Some(expected_count) = expected_count.filter(|&expected_count| expected_count != count) {
            let (name, expected) = (context.format_item(callee.id), format_count(expected_count, "argument"));
            let message = format!("`{name}` calls its callback with {expected}, but this one takes {count}");
            for cause in [cause, callee.id].into_iter().filter(|id| !id.is_standard()) {
                self.report(
                    Problem::new(Code::ArgumentMismatch, value.span, message.clone())
                        .caused_by(cause)
                        .certain_if(false),
                );
            }
        }
    }
}
