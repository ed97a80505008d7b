use crate::{Confidence, FileId, Reference, SymbolId, Target};

/// A reference together with what it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub file: FileId,
    pub reference: Reference,
    pub target: Target,
}

impl Site {
    /// The innermost symbol around the site.
    pub fn container(&self) -> Option<SymbolId> {
        self.reference.container.map(|index| SymbolId { file: self.file, index })
    }

    /// `None` unless it leads to a symbol.
    pub fn confidence(&self) -> Option<Confidence> {
        match self.target {
            Target::Symbol(_, confidence) => Some(confidence),
            Target::External | Target::Unresolved => None,
        }
    }
}

/// All lists are in the order of path and position.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// References to the symbols asked for; each site's target is one of those.
    pub sites: Vec<Site>,
    /// References by one of their names that could not be resolved, and so might be users.
    pub unresolved: Vec<Site>,
    /// Calls of the symbols that do not spell their names. See [`Resolution::implicit_calls`](crate::Resolution).
    pub implicit: Vec<Site>,
}

impl Uses {
    pub fn extend(&mut self, other: Self) {
        self.sites.extend(other.sites);
        self.unresolved.extend(other.unresolved);
        self.implicit.extend(other.implicit);
    }
}
