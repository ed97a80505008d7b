pub use cairn_protocol::explore::Confidence;

use crate::{Reference, ReferenceIndex, SymbolId, SymbolIndex};

/// What a reference stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    Symbol(SymbolId, Confidence),
    /// Known to be no symbol of the workspace: it is in the standard library or a dependency, or is a local
    /// variable, a type parameter or a whole file.
    External,
    /// It might be any symbol of that name.
    #[default]
    Unresolved,
}

impl Target {
    pub fn certain(symbol: SymbolId) -> Self {
        Self::Symbol(symbol, Confidence::Certain)
    }

    pub fn symbol(self) -> Option<SymbolId> {
        match self {
            Self::Symbol(symbol, _) => Some(symbol),
            Self::External | Self::Unresolved => None,
        }
    }
}

/// `from` implements, overrides or extends `to`: member to member, or type to type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation {
    pub from: SymbolId,
    pub to: Target,
}

/// One file, resolved.
#[derive(Clone, Debug, Default)]
pub struct Resolution {
    /// For each of the file's references, the one target that a compiler would name.
    pub targets: Box<[Target]>,
    /// Further symbols that a reference stands for: the same member of a union's other types, or the same item under
    /// another `cfg`.
    pub also: Vec<(ReferenceIndex, SymbolId)>,
    /// The relations that this file states. A member's relations are stated by the file that declares it.
    pub relations: Vec<Relation>,
    /// Calls that do not spell the callee's name, such as an operator or a call inside an expanded macro. The span is
    /// the code that causes the call, which a rename must not change.
    pub implicit_calls: Vec<(Reference, Target)>,
    /// The symbols that macros declare in this file's [slots](crate::Facts::slots).
    pub generated: Vec<SymbolIndex>,
}
