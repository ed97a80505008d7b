//! The types that operators give.

use super::{Inference, future_of, standard};
use crate::resolve::context::ItemId;
use crate::resolve::standard::{STANDARD, name};
use crate::resolve::ty::{Bound, Head, Ty};
use crate::syntax::{Binary, Expr, Unary};

impl Inference<'_, '_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &Expr, expected: &Ty) -> Ty {
        let site = self.operator.take();
        match operator {
            Unary::Ref | Unary::RefMut => {
                let hint = Some(self.table.shallow(expected)).filter(|it| it.is_reference()).map(|it| it.argument(0));
                // A borrow may be coerced, so only a literal takes the hint.
                let hint = hint.filter(|_| {
                    matches!(operand.without_location(), Expr::Closure(_) | Expr::Array(_) | Expr::Tuple(_))
                });
                let head = if operator == Unary::Ref { Head::Ref } else { Head::RefMut };
                Ty::new(head, [self.operand(operand, &hint.unwrap_or_default())])
            }
            Unary::Deref => match self.value(operand) {
                pointer @ Ty::Applied(Head::Pointer, _) => pointer.argument(0),
                borrow if borrow.is_reference() => borrow.argument(0),
                ty => {
                    self.note_operator(site, &ty, None);
                    self.dereferenced(&ty).unwrap_or_else(|| self.derived_from(&ty))
                }
            },
            Unary::Negate | Unary::Not => {
                let ty = self.value(operand);
                self.note_operator(site, &ty, None);
                let implemented = if operator == Unary::Not { STANDARD.not } else { STANDARD.neg };
                self.overloaded(&ty, implemented, None).unwrap_or(ty)
            }
            Unary::Try => {
                let ty = self.value(operand);
                self.note_error_conversion(site, &ty);
                self.unwrapped(&ty)
            }
            Unary::Await => {
                let ty = self.value(operand);
                self.note_operator(site, &ty, None);
                self.awaited(&ty)
            }
            Unary::Async => {
                let output = self.table.fresh();
                if let Ty::Bounded(_) = self.table.shallow(expected) {
                    self.table.unify(&future_of(output.clone()), expected);
                }
                self.returning(&output, operand);
                future_of(output)
            }
            Unary::Loop => self.looping(operand).unwrap_or_else(Ty::never),
            Unary::Return => {
                self.check(operand, &self.returned.clone());
                Ty::never()
            }
            Unary::Break => {
                let mut result = self.loops.last().cloned().flatten();
                self.branch(operand, &Ty::Unknown, &mut result);
                self.loops.last_mut().into_iter().for_each(|innermost| innermost.clone_from(&result));
                Ty::never()
            }
            Unary::Continue => Ty::never(),
        }
    }

    /// The type of an expression, as far as it is known by now.
    pub(super) fn value(&mut self, expr: &Expr) -> Ty {
        let ty = self.expr(expr, &Ty::Unknown);
        self.known(&ty)
    }

    /// What `?` leaves.
    pub(super) fn unwrapped(&mut self, ty: &Ty) -> Ty {
        match ty.head() {
            Some(Head::Item(id)) if id == STANDARD.option || id == STANDARD.result => ty.argument(0),
            Some(Head::Item(id)) if id == STANDARD.control_flow => ty.argument(1),
            Some(Head::Item(id)) if id == STANDARD.poll => {
                let inner = self.known(&ty.argument(0));
                let is_optional = inner.head() == Some(Head::Item(STANDARD.option));
                let innermost = self.known(&inner.argument(0));
                standard(id, [if is_optional { standard(STANDARD.option, [innermost.argument(0)]) } else { innermost }])
            }
            // A dependency's alias of `Result`.
            Some(Head::Extern(_)) if ty.argument(0) != Ty::Unknown => ty.argument(0),
            _ => self.derived_from(ty),
        }
    }

    pub(super) fn awaited(&mut self, ty: &Ty) -> Ty {
        if self.table.origin(ty).is_some() {
            return self.derived_from(ty);
        }
        let output = self.try_project(ty, Bound::new(STANDARD.future, []), name::OUTPUT);
        output.unwrap_or_else(|| self.project(ty, Bound::new(STANDARD.into_future, []), name::OUTPUT))
    }

    /// The result of an operator that the workspace may have implemented.
    fn overloaded(&mut self, left: &Ty, implemented: ItemId, right: Option<&Ty>) -> Option<Ty> {
        let is_custom = |ty: &Ty| {
            let inner = if ty.is_reference() { self.table.shallow(&ty.argument(0)).clone() } else { ty.clone() };
            inner.is_own() || matches!(inner, Ty::Parameter(_) | Ty::Associated(_))
        };
        if !is_custom(left) && !right.is_some_and(is_custom) {
            return None;
        }
        self.try_project(left, Bound::new(implemented, right.cloned()), name::OUTPUT).filter(|ty| {
            // With no impl in sight, as when a macro makes it, the result is most likely of the operand's type.
            !matches!(self.table.shallow(ty), Ty::Variable(_))
        })
    }

    pub(super) fn binary(&mut self, operator: Binary, [left, right]: &[Expr; 2]) -> Ty {
        let site = self.operator.take();
        let left = self.value(left);
        let implemented = match operator {
            Binary::Assign => {
                self.check(right, &left);
                return Ty::unit();
            }
            Binary::Update => {
                let right = self.expr(right, &Ty::Unknown);
                self.note_operator(site, &left, Some(&right));
                return Ty::unit();
            }
            Binary::Compare | Binary::Logical => {
                let right = self.expr(right, &Ty::Unknown);
                if operator == Binary::Compare && left.is_own() && self.table.origin(&right).is_none() {
                    self.table.unify(&left, &right);
                }
                self.note_comparison(site, &left, &right);
                return standard(STANDARD.boolean, []);
            }
            Binary::Add => STANDARD.add,
            Binary::Sub => STANDARD.sub,
            Binary::Mul => STANDARD.mul,
            Binary::Div => STANDARD.div,
            Binary::Rem => STANDARD.rem,
            Binary::BitAnd => STANDARD.bit_and,
            Binary::BitOr => STANDARD.bit_or,
            Binary::BitXor => STANDARD.bit_xor,
            Binary::Shl => STANDARD.shl,
            Binary::Shr => STANDARD.shr,
        };
        let right = self.value(right);
        self.note_operator(site, &left, Some(&right));
        self.overloaded(&left, implemented, Some(&right)).unwrap_or_else(|| {
            let is_literal = matches!(self.table.state(&left), Some(super::State::Integer | super::State::Float));
            if is_literal && !matches!(operator, Binary::Shl | Binary::Shr) && !matches!(right, Ty::Variable(_)) {
                self.table.unify(&left, &right);
            }
            if left.is_reference() { left.argument(0) } else { left }
        })
    }

    pub(super) fn index(&mut self, [base, index]: &[Expr; 2]) -> Ty {
        let site = self.operator.take();
        let base = self.value(base);
        let index = self.value(index);
        let is_range = matches!(index.head(), Some(Head::Item(id)) if STANDARD.ranges.contains(&id));
        let steps = self.autoderef(&base);
        for step in &steps {
            let is_builtin = step.head() == Some(Head::Slice) || step.head() == Some(Head::Item(STANDARD.text));
            let is_indexable = !step.is_reference() && !matches!(step, Ty::Variable(_));
            match is_indexable
                .then(|| self.try_project(step, Bound::new(STANDARD.index, [index.clone()]), name::OUTPUT))
            {
                Some(Some(output)) => {
                    self.note_operator(site, step, Some(&index));
                    return output;
                }
                _ if is_builtin => return if is_range { step.clone() } else { step.argument(0) },
                _ => {}
            }
        }
        self.derived_from(steps.last().unwrap_or(&base))
    }
}
