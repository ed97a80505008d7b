//! Whether a value can be coerced to the type that its context expects.

use cairn_language_api::{Code, Span};

use super::BodyChecker;
use crate::resolve::check::Problem;
use crate::resolve::check::types::{generalize_type, get_future_output};
use crate::resolve::context::ItemId;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::ItemFlags;

#[derive(Clone, Default)]
pub(super) struct Value {
    pub ty: Ty,
    pub span: Span,
    /// The declaration in the workspace that the type comes from: a callee, a field, a constant or a parameter's function.
    pub origin: Option<ItemId>,
    /// Whether the type follows from declarations alone, and not from a convention or from how the value is used.
    pub is_exact: bool,
}

impl Value {
    /// Returns this value with the origin of the `operand` whose type decides its own.
    pub fn derive_from(self, operand: &Value) -> Value {
        Value { origin: operand.origin, is_exact: self.is_exact && operand.is_exact, ..self }
    }
}

#[derive(Clone)]
pub(super) struct Expectation {
    pub ty: Ty,
    /// The declaration that has the type.
    pub cause: Option<ItemId>,
    pub is_exact: bool,
}

impl Expectation {
    pub fn declared_by(cause: ItemId, ty: Ty) -> Self {
        Expectation { ty, cause: Some(cause), is_exact: true }
    }

    pub fn select_argument(&self, index: usize) -> Self {
        Expectation { ty: self.ty.argument(index), ..*self }
    }
}

impl BodyChecker<'_, '_, '_> {
    pub(super) fn check_coercion(&mut self, value: &Value, expectation: &Expectation) {
        let is_impossible = match (value.is_exact && expectation.is_exact, expectation.ty.is_reference()) {
            (true, _) => self.is_coercion_impossible(&value.ty, &expectation.ty),
            (false, true) => {
                let reference = Ty::new(Head::RefMut, [generalize_type(&value.ty)]);
                self.is_coercion_impossible(&reference, &Ty::new(Head::Ref, [generalize_type(&expectation.ty)]))
            }
            (false, false) => {
                self.is_coercion_impossible(&generalize_type(&value.ty), &generalize_type(&expectation.ty))
            }
        };
        if is_impossible {
            let expected = self.context.format_type(&expectation.ty);
            let requirement = match expectation.cause {
                Some(cause) => format!("`{}` expects `{expected}`", self.context.format_item(cause)),
                None => format!("`{expected}` is expected"),
            };
            self.report_mismatch(value, Some(expectation), &requirement);
        }
    }

    /// Reports that `value` does not meet `requirement`. Either side may be the declaration that changed, so a
    /// mismatch that is not certain has a finding for each.
    pub(super) fn report_mismatch(&mut self, value: &Value, expectation: Option<&Expectation>, requirement: &str) {
        let context = self.context;
        let mut causes: Vec<ItemId> =
            expectation.and_then(|expectation| expectation.cause).into_iter().chain(value.origin).collect();
        if self.is_in_template() || causes.iter().any(|&cause| !context.is_built_with(cause, self.site)) {
            return;
        }
        // An attribute macro may give a parameter another type.
        if value.origin.is_some_and(|origin| {
            Some(origin) == self.site.item && context.has_flag(origin, ItemFlags::MACRO_ATTRIBUTE)
        }) {
            return;
        }
        let actual = context.format_type(&value.ty);
        let message = match value.origin.filter(|&origin| Some(origin) != self.site.item) {
            Some(origin) => {
                format!("{requirement}, but the value from `{}` is `{actual}`", context.format_item(origin))
            }
            None => format!("{requirement}, but the value is `{actual}`"),
        };
        let is_certain = value.is_exact
            && expectation.is_none_or(|expectation| expectation.is_exact)
            && self.checker.can_be_certain(self.site)
            && !causes.iter().any(|&cause| context.may_be_rewritten(cause) || context.is_conditional(cause));
        if is_certain {
            let cause = if get_future_output(&value.ty).is_some() { causes.pop() } else { causes.first().copied() };
            return self.report(Problem { cause, ..Problem::new(Code::TypeMismatch, value.span, message) });
        }
        for cause in causes {
            self.report(
                Problem::new(Code::TypeMismatch, value.span, message.clone()).caused_by(cause).certain_if(false),
            );
        }
    }

    fn is_coercion_impossible(&mut self, actual: &Ty, expected: &Ty) -> bool {
        let context = self.context;
        match (actual.head(), expected.head()) {
            // `async_trait` makes the result of an async method a `Pin`, which is not an exact type.
            _ if get_future_output(actual).is_some() => context.is_exact_type(expected),
            (Some(Head::Function), _) => context.is_exact_type(expected),
            (Some(Head::Ref), Some(Head::RefMut)) => true,
            (Some(Head::Ref | Head::RefMut), Some(Head::Ref | Head::RefMut)) => {
                let target = expected.argument(0);
                let steps = self.types.list_deref_steps(&actual.argument(0));
                let has_unknown_deref =
                    |step: &Ty| step.is_own() && step.item().is_none_or(|id| !context.are_impls_indexed(id));
                steps.iter().all(|step| self.is_different_value(step, &target))
                    && !steps.last().is_some_and(has_unknown_deref)
            }
            _ => context.are_types_different(actual, expected),
        }
    }

    fn is_different_value(&self, actual: &Ty, expected: &Ty) -> bool {
        self.context.are_types_different(actual, expected)
            || get_future_output(actual).is_some() && self.context.is_exact_type(expected)
    }
}
