use std::sync::Arc;

use cairn_index::{FileId, SymbolId};
use cairn_language_api::{Code, Name, Span};
use cairn_protocol::check::Severity;

/// One site of a diagnostic, in the current snapshot.
pub(crate) struct Problem {
    pub file: FileId,
    pub span: Span,
    /// Of the text at `span`.
    pub name: Name,
    pub line: u32,
    pub code: Code,
    pub severity: Severity,
    pub cause: Option<CauseSymbol>,
    pub message: Arc<str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum CauseSymbol {
    /// In the current snapshot.
    Declared(SymbolId),
    /// In the base snapshot.
    Removed(SymbolId),
}
