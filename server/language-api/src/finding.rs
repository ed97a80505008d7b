pub use cairn_protocol::check::Code;

use crate::{Span, SymbolId};

/// Something wrong in one file of one snapshot. It becomes a diagnostic if the base snapshot does not have it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub code: Code,
    /// Starts on the line that the compiler reports.
    pub span: Span,
    pub certainty: Certainty,
    /// The declaration that the code does not fit: the callee, the struct, the trait, the enum or the private item.
    pub cause: Option<SymbolId>,
    /// Holds no position and is equal for all sites of one cause, because findings are matched and grouped by it.
    pub message: String,
}

/// What it takes for a new finding to be reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    /// The compiler rejects the code: always an error.
    Certain,
    /// It depends on an approximated type: an error on a line that the base snapshot has, and otherwise a warning.
    Likely,
    /// An error if `cause` differs from the base snapshot or, with no cause, if the reference at `span` resolved there.
    IfChanged,
    /// A warning under the same condition.
    Possible,
}
