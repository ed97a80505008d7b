//! The constructs that a [`FileSyntax`](super::FileSyntax) lists.

use cairn_protocol::explore::RiskKind;

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StringLiteral {
    pub span: Span,
    /// Between the quotes, with escapes as written.
    pub content: Span,
}

#[derive(Clone, Debug)]
pub struct Import {
    /// The whole statement, with its attributes.
    pub span: Span,
    pub kind: ImportKind,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportKind {
    /// Binds names in this file alone.
    Private,
    /// Makes names available to other files: a re-export or an export list.
    Export,
    /// Loads a module for its side effects. Its one binding is the module.
    SideEffect,
}

/// One name of an [`Import`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The imported name before any alias; `*` for a glob or a whole module.
    pub name: String,
    /// The alias, or else `name`.
    pub local_name: String,
    /// The source, name, alias and conditions, in a form that does not depend on how imports are grouped or ordered.
    pub canonical_text: String,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub span: Span,
    /// The last segment of its path.
    pub name: Span,
    /// For `name = value`, the value.
    pub arguments: Vec<Span>,
    pub kind: AttributeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// Affects only lints, documentation or optimization.
    Hint,
    /// Each argument adds an implementation.
    Derive,
    /// Decides whether the declaration exists or how it can be used, as a build condition does.
    Interface,
    Other,
}

/// Ordered from the narrowest to the widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    Private,
    /// Visible to subclasses.
    Protected,
    /// Visible in an enclosing module or package.
    Restricted,
    Public,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// The last name of the called expression: `get` in `app.get(…)`.
    pub callee: Span,
    /// With its brackets.
    pub argument_list: Span,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub span: Span,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Positional,
    /// Stands for any number of arguments.
    Spread,
    /// With the span of the parameter's name.
    Keyword(Span),
}

#[derive(Clone, Copy, Debug)]
pub struct Statement {
    pub span: Span,
    /// Whether it runs when the module is loaded, or configures the whole module. Otherwise it only declares.
    pub has_effect: bool,
}

/// An assertion that an optional or fallible value is present.
#[derive(Clone, Copy, Debug)]
pub struct Assertion {
    /// The name of the field, variable or function that yields the value.
    pub operand_name: Span,
    pub kind: RiskKind,
}

/// A `match` or a `switch`.
#[derive(Clone, Debug)]
pub struct Match {
    /// From its keyword.
    pub span: Span,
    pub subject: Span,
    /// The pattern or value of each arm, without its guard.
    pub patterns: Vec<Span>,
    pub has_catch_all: bool,
}
