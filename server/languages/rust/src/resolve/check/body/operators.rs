//! Checks the operands of `?`, `.await`, `return`, `for` and the other operators.

use cairn_language_api::{Code, Span};

use super::BodyChecker;
use super::values::{Expectation, Value};
use crate::resolve::check::Problem;
use crate::resolve::check::types::{generalize_type, get_future_output, is_number, strip_references};
use crate::resolve::context::ItemId;
use crate::resolve::standard::STANDARD;
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{Binary, Expr, Unary};

fn is_option_or_result(ty: &Ty) -> bool {
    ty.item().is_some_and(|id| id == STANDARD.option || id == STANDARD.result)
}

/// Returns the span of the operator that ends the expression at `span`.
fn get_last_byte(span: Span) -> Span {
    Span { start: span.end.saturating_sub(1), ..span }
}

impl BodyChecker<'_, '_, '_> {
    pub(super) fn check_unary(&mut self, operator: Unary, operand: &Expr, value: Value) -> Value {
        if operator == Unary::Async {
            self.check_nested_function(operand);
            return value;
        }
        let expectation = self.function.result.clone().filter(|_| operator == Unary::Return);
        if let (Some(expectation), Expr::Tuple(_)) = (&expectation, operand) {
            self.check_coercion(&Value { ty: Ty::unit(), is_exact: true, ..value.clone() }, expectation);
        }
        let operand = self.check_expr(operand, expectation.as_ref());
        match operator {
            Unary::Try => self.check_try(&operand, value.span),
            Unary::Await => self.check_await(&operand, get_last_byte(value.span)),
            Unary::Not | Unary::Negate
                if get_future_output(&operand.ty).is_some() || is_option_or_result(&operand.ty) =>
            {
                self.report_mismatch(&operand, None, "the operator needs a number or a `bool`");
                return Value { ty: Ty::Unknown, is_exact: false, ..value };
            }
            Unary::Not | Unary::Negate if operand.ty.is_reference() => {
                return Value { ty: Ty::Unknown, is_exact: false, ..value };
            }
            Unary::Loop => return Value { is_exact: false, ..value },
            _ => {}
        }
        value.derive_from(&operand)
    }

    fn check_try(&mut self, operand: &Value, span: Span) {
        let context = self.context;
        let is_not_try = |ty: &Ty| context.is_exact_type(ty) && !is_option_or_result(ty);
        if is_not_try(&operand.ty) || get_future_output(&operand.ty).is_some() {
            return self.report_mismatch(operand, None, "`?` needs a `Result` or an `Option`");
        }
        let Some(result) = self.function.result.clone() else { return };
        let Some(function) = result.cause else { return };
        let requirement = format!(
            "`?` returns from `{}`, whose result is `{}`",
            context.format_item(function),
            context.format_type(&result.ty)
        );
        let span = get_last_byte(span);
        if is_not_try(&result.ty) && !self.is_in_template() {
            self.report(Problem::new(Code::TypeMismatch, span, requirement).caused_by(function));
        } else if is_option_or_result(&result.ty)
            && is_option_or_result(&operand.ty)
            && result.ty.head() != operand.ty.head()
        {
            self.report_mismatch(&Value { span, ..operand.clone() }, Some(&result), &requirement);
        }
    }

    fn check_await(&mut self, operand: &Value, span: Span) {
        if self.context.is_never_future(&operand.ty) || self.lacks_trait(&operand.ty, STANDARD.into_future) {
            self.report_mismatch(&Value { span, ..operand.clone() }, None, "`.await` needs a future");
        }
        if let Some(function) = self.function.synchronous.filter(|_| !self.is_in_template()) {
            let message = format!("`.await` is used in `{}`, which is not `async`", self.context.format_item(function));
            self.report(Problem::new(Code::TypeMismatch, span, message).caused_by(function));
        }
    }

    pub(super) fn check_iterable(&mut self, value: &Value) {
        let is_scalar = is_number(&value.ty) || value.ty.head() == Some(Head::Tuple);
        if is_scalar || get_future_output(&value.ty).is_some() || self.lacks_trait(&value.ty, STANDARD.into_iterator) {
            self.report_mismatch(value, None, "`for` needs an iterator");
        }
    }

    /// Returns `true` if `ty` is declared in the workspace and certainly does not implement the standard trait.
    fn lacks_trait(&mut self, ty: &Ty, trait_id: ItemId) -> bool {
        let Some(id) = ty.item().filter(|id| !id.is_standard()) else { return false };
        let context = self.context;
        let supplying_traits = [STANDARD.future, STANDARD.into_future, STANDARD.iterator, STANDARD.into_iterator];
        let impls = &context.impls(context.unit(id.file)).of_traits;
        // A dependency may re-export the trait, which resolution then takes for another.
        let may_supply = |head: Head| match head {
            Head::Item(implemented) => supplying_traits.contains(&implemented),
            _ => true,
        };
        !self.types.has_impl(ty, trait_id)
            && !impls.keys().any(|&(implemented, subject)| subject == ty.head() && may_supply(implemented))
            && context.is_exact_type(ty)
            && context.are_impls_indexed(id)
    }

    pub(super) fn check_binary(&mut self, operator: Binary, [left, right]: &[Expr; 2], value: Value) -> Value {
        if operator == Binary::Logical {
            self.check_condition(left);
            self.check_condition(right);
            return value;
        }
        // The grammar reads `return a = b` as `(return a) = b`, and in a macro's input `=` may bind a pattern.
        if operator == Binary::Assign
            && (self.site.is_in_macro || matches!(left.without_location(), Expr::Unary(Unary::Return, _)))
        {
            self.check_nested_function(left);
            self.check_expr(right, None);
            return Value::default();
        }
        let left = self.check_expr(left, None);
        let expectation = Expectation { ty: left.ty.clone(), cause: left.origin, is_exact: left.is_exact };
        let right = self.check_expr(right, (operator == Binary::Assign).then_some(&expectation));
        if !matches!(operator, Binary::Assign | Binary::Shl | Binary::Shr)
            && self.are_operands_incompatible(operator, &left, &right)
        {
            let requirement = format!("the left operand is `{}`", self.context.format_type(&left.ty));
            self.report_mismatch(&right, Some(&expectation), &requirement);
        }
        match operator {
            Binary::Compare => value,
            _ => Value { origin: left.origin.or(right.origin), is_exact: false, ..value },
        }
    }

    /// A number, a `bool`, an `Option` and a `Result` are combined only with their own type.
    fn are_operands_incompatible(&self, operator: Binary, left: &Value, right: &Value) -> bool {
        let context = self.context;
        let [left, right] = [left, right].map(|operand| {
            if left.is_exact && right.is_exact {
                strip_references(operand.ty.clone())
            } else {
                generalize_type(&operand.ty)
            }
        });
        let is_strict = |ty: &Ty| is_number(ty) || is_option_or_result(ty) || ty.item() == Some(STANDARD.boolean);
        // `<<=` and `>>=` take any two integer types.
        let may_be_shift = operator == Binary::Update && is_number(&left) && is_number(&right);
        get_future_output(&left).or(get_future_output(&right)).is_some()
            || (is_strict(&left) || is_strict(&right))
                && !left.is_own()
                && !right.is_own()
                && !may_be_shift
                && context.are_types_different(&left, &right)
    }
}
