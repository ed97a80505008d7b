//! What only `check` needs of a file. The index stores none of it: the file is parsed again on demand.

use cairn_language_api::{Name, Span};

use super::{EntityId, ExprId, ShapeId, SignatureId, SpecifierIndex, TypeId};

/// Refers to the [`Module`](super::Module) of the same pass, which has the indexed module's ids but more flow nodes.
#[derive(Default)]
pub struct Details {
    /// By [`ExprId`].
    pub(super) expr_spans: Vec<Option<Span>>,
    /// The keys of the element accesses that a condition tests.
    pub(super) tested_keys: Vec<Name>,
    /// The declarations of functions and methods that need an implementation, but have no body.
    pub overloads: Vec<SignatureId>,
    pub assignments: Vec<Assignment>,
    /// Each `value as Type`, with the span of the cast.
    pub casts: Vec<(ExprId, TypeId, Span)>,
    pub comparisons: Vec<Comparison>,
    pub switches: Vec<Switch>,
    /// Each class and interface, with the span of its declaration.
    pub classes: Vec<(ShapeId, Span)>,
    /// The properties of object literals that are written `[key]: value`, with the key.
    pub computed_keys: Vec<(EntityId, ExprId)>,
    /// The JSX elements that have children.
    pub parent_elements: Vec<ExprId>,
    /// The specifiers that the compiler does not require to exist: mocks, URLs and `declare module`.
    pub optional_specifiers: Vec<SpecifierIndex>,
    /// The lines that `@ts-ignore` or `@ts-expect-error` applies to, and code that the grammar misreads.
    pub suppressed_spans: Vec<Span>,
    /// `Some(true)` after `@ts-check`, and `Some(false)` after `@ts-nocheck`.
    pub check_directive: Option<bool>,
    /// The file is a component or a page, in which scripts are embedded.
    pub has_markup: bool,
}

impl Details {
    /// Returns `None` for an expression that the source does not spell, such as the member that a pattern reads.
    pub fn get_span(&self, expr: ExprId) -> Option<Span> {
        *self.expr_spans.get(expr.index())?
    }
}

/// A value that must fit a type, other than an argument.
#[derive(Clone, Copy)]
pub struct Assignment {
    pub value: ExprId,
    pub target: AssignmentTarget,
    /// Where the compiler reports a mismatch of the whole value.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum AssignmentTarget {
    /// An annotation, or the type after `satisfies`.
    Type(TypeId),
    /// The left side of `=`.
    Expr(ExprId),
    Return(SignatureId),
}

pub struct Comparison {
    pub left: ExprId,
    pub right: ExprId,
    /// `===` or `!==`, which convert neither operand.
    pub is_strict: bool,
}

pub struct Switch {
    pub subject: ExprId,
    pub cases: Vec<ExprId>,
    /// The function that ends when no case matches, with the span of its return type.
    pub ended_function: Option<(SignatureId, Span)>,
}
