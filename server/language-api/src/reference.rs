pub use cairn_protocol::explore::ReferenceKind;

use crate::{Name, Span, SymbolIndex};

/// A reference's place in its file's list, which is in the order of extraction and not quite that of the text.
pub type ReferenceIndex = u32;

/// One use of a name. Names known from the file alone to be local variables are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub name: Name,
    pub kind: ReferenceKind,
    /// The name alone.
    pub span: Span,
    /// From 1.
    pub line: u32,
    /// The innermost symbol around it.
    pub container: Option<SymbolIndex>,
    /// Written once for a member and for a value of the same name, as `x` in `Point { x }`.
    pub shorthand: bool,
}

impl Reference {
    /// An entry of [`Resolution::implicit_calls`](crate::Resolution::implicit_calls). `name` is the callee's.
    pub fn implicit_call(name: Name, span: Span, line: u32, container: Option<SymbolIndex>) -> Self {
        Reference { name, kind: ReferenceKind::Call, span, line, container, shorthand: false }
    }
}
