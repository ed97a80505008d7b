//! A file's IR with source locations. A check computes it on demand, and the index never stores it.

use cairn_language_api::{Reference, Span};

use super::{Bodies, Builds, Declarations, Expr};

/// Items and references have the same indexes as in the file's facts.
pub struct LocatedFile {
    pub declarations: Declarations,
    /// Each expression is wrapped in [`Expr::Located`].
    pub bodies: Bodies,
    pub references: Vec<Reference>,
    /// By item index.
    pub item_locations: Vec<ItemLocation>,
}

#[derive(Default)]
pub struct ItemLocation {
    /// From the visibility or the keyword to the end of the item. Empty for the field of a tuple struct.
    pub span: Span,
    pub parameters: Box<[Span]>,
    pub result: Option<Span>,
}

pub struct Located {
    /// Unique in the file.
    pub index: u32,
    pub span: Span,
    /// What the `cfg` attributes on this expression, or on its match arm or field initializer, allow.
    pub builds: Builds,
    /// `false` for a call, tuple or array whose operands may differ from the IR's, for a `match` that stands for `matches!`, and for
    /// a `let` whose pattern may be refutable.
    pub is_exact: bool,
    pub expr: Expr,
}
