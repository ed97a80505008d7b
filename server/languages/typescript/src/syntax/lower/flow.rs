//! The tests and assignments that narrow a name's type. Loops are read once, with no edge back.

use std::hash::BuildHasher;

use cairn_language_api::Name;
use rustc_hash::FxBuildHasher;

use super::Lowering;
use crate::syntax::{CallKind, EntityId, Expr, ExprId, Flow, FlowId};

/// How many `&&`, `||` and `!` deep a condition is looked into.
const MAX_CONDITION_DEPTH: usize = 24;
/// What a constant counts for in that depth. Constants can share their parts, so few are followed in a row.
const STORED_TEST_DEPTH: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Point {
    Reached(Option<FlowId>),
    Unreachable,
}

/// The state before a branch.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub point: Point,
    effects: usize,
}

fn path_of(name: Name) -> u64 {
    FxBuildHasher.hash_one(name) | 1
}

impl Lowering<'_> {
    pub(super) fn flow(&self) -> Option<FlowId> {
        match self.point {
            Point::Reached(flow) => flow,
            Point::Unreachable => None,
        }
    }

    #[inline]
    pub(super) fn expr(&mut self, expr: Expr) -> ExprId {
        self.paths.push(0);
        self.module.add(expr)
    }

    pub(super) fn name_expr(&mut self, entity: EntityId, name: Name) -> ExprId {
        self.paths.push(path_of(name));
        self.module.add(Expr::Name { entity, flow: self.flow() })
    }

    pub(super) fn member_expr(&mut self, object: ExprId, name: Name) -> ExprId {
        let path = self.paths[self.without_non_null(object).index()];
        self.paths.push(if path == 0 { 0 } else { FxBuildHasher.hash_one((path, name)) | 1 });
        self.module.add(Expr::Member { object, name, flow: self.flow() })
    }

    pub(super) fn without_non_null(&self, expr: ExprId) -> ExprId {
        match self.module[expr] {
            Expr::NonNull(inner) => inner,
            _ => expr,
        }
    }

    pub(super) fn fork(&self) -> Fork {
        Fork { point: self.point, effects: self.effects }
    }

    /// Goes on from `point` in the knowledge that `condition` holds, or that it does not.
    pub(super) fn assume(&mut self, point: Point, condition: ExprId, holds: bool) {
        self.point = match point {
            Point::Reached(before) if self.note_narrowed(condition, 0) => {
                Point::Reached(Some(self.module.add(Flow::Test { condition, holds, before })))
            }
            same => same,
        };
    }

    pub(super) fn join(&mut self, one: Point, other: Point) -> Point {
        match (one, other) {
            (Point::Reached(one), Point::Reached(other)) if one != other => {
                Point::Reached(Some(self.module.add(Flow::Join(one, other))))
            }
            (Point::Unreachable, only) | (only, _) => only,
        }
    }

    /// Joins the current branch and `other`, both of which started at `fork`.
    pub(super) fn merge(&mut self, fork: Fork, other: Point) {
        let both_go_on = self.point != Point::Unreachable && other != Point::Unreachable;
        self.point = if both_go_on && fork.effects == self.effects { fork.point } else { self.join(self.point, other) };
    }

    pub(super) fn note_assignment(&mut self, target: ExprId, value: ExprId) {
        if !matches!(self.module[target], Expr::Index { .. }) && self.note_path(target) {
            self.note_effect(Flow::Assign { target, value, before: self.flow() });
        }
    }

    /// After `const isDoor = x instanceof Door`, a test of `isDoor` is one of `x`. Few calls are guards, so those count
    /// only if the constant is named like a test.
    pub(super) fn note_constant(&mut self, declarator: &str, name: Name, value: ExprId) {
        let is_test = matches!(
            self.module[value],
            Expr::InstanceOf(..) | Expr::Equals(..) | Expr::Has { .. } | Expr::Not(_) | Expr::And(..)
        );
        let may_be_test = self.details.is_some()
            && matches!(self.module[value], Expr::Call { .. } | Expr::Or(..) | Expr::Member { .. });
        if is_test || may_be_test || declarator.starts_with("is") {
            self.stored_tests.insert(path_of(name), value);
        }
    }

    pub(super) fn note_assertion(&mut self, call: ExprId, is_named: bool) {
        let Expr::Call { arguments, .. } = self.module[call] else { return };
        let first = self.module[arguments].first().copied();
        let may_narrow = first.is_some_and(|first| self.note_narrowed(first, 0)) | self.note_narrowed(call, 0);
        // For `check`, any call matters, because it may never return.
        if may_narrow || self.details.is_some() {
            self.note_effect(Flow::Assert { call, is_named, before: self.flow() });
        }
    }

    fn note_effect(&mut self, flow: Flow) {
        if self.point != Point::Unreachable {
            self.point = Point::Reached(Some(self.module.add(flow)));
            self.effects += 1;
        }
    }

    /// Notes the names that `condition` may narrow, and tells whether there are any.
    fn note_narrowed(&mut self, condition: ExprId, depth: usize) -> bool {
        match self.module[condition] {
            _ if depth > MAX_CONDITION_DEPTH => false,
            Expr::Not(inner) => self.note_narrowed(inner, depth + 1),
            Expr::And(left, right) | Expr::Or(left, right) => {
                self.note_narrowed(left, depth + 1) | self.note_narrowed(right, depth + 1)
            }
            Expr::Name { .. } if let Some(&stored) = self.stored_tests.get(&self.paths[condition.index()]) => {
                self.note_narrowed(stored, depth + STORED_TEST_DEPTH) | self.note_operand(condition)
            }
            Expr::Equals(left, right) => self.note_operand(left) | self.note_operand(right),
            Expr::InstanceOf(object, _) | Expr::Has { object, .. } => self.note_path(object),
            Expr::Call { kind: CallKind::Plain, callee, arguments, .. } => {
                let mut any = self.note_object(callee);
                for place in 0..self.module[arguments].len().min(3) {
                    any |= self.note_path(self.module[arguments][place]);
                }
                any
            }
            _ => self.note_operand(condition),
        }
    }

    fn note_operand(&mut self, operand: ExprId) -> bool {
        match self.module[operand] {
            Expr::TypeOf(inner) => self.note_path(inner),
            Expr::Name { .. }
                if self.details.is_some()
                    && let Some(&stored) = self.stored_tests.get(&self.paths[operand.index()]) =>
            {
                self.note_object(stored) | self.note_path(operand)
            }
            _ => self.note_object(operand) | (self.details.is_some() && self.note_path(operand)),
        }
    }

    /// A member can tell which of a union's types its object has.
    fn note_object(&mut self, member: ExprId) -> bool {
        let Expr::Member { object, .. } = self.module[member] else { return false };
        self.note_path(object)
    }

    fn note_path(&mut self, expr: ExprId) -> bool {
        let expr = self.without_non_null(expr);
        self.record_tested_element(expr);
        let path = self.paths[expr.index()];
        if path != 0 {
            self.narrowed_paths.insert(path);
        }
        path != 0
    }
}
