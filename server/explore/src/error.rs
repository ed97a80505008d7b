use cairn_protocol::{ErrorDetails, ErrorKind};

use crate::SymbolLocation;

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no symbol is called `{query}`; {}{}", next_step(.near), list(.near))]
    UnknownSymbol { query: String, near: Vec<SymbolLocation> },
    #[error("`{query}` could mean {count} symbols; name one of them:{}", list(.candidates))]
    AmbiguousSymbol { query: String, count: usize, candidates: Vec<SymbolLocation> },
    #[error("the index holds nothing at `{0}`; give a path from the workspace root that is not ignored")]
    UnknownPath(String),
    #[error("there is nothing to look for; give a name or a few words")]
    EmptyQuery,
    #[error("`budget` is {budget} tokens, below the minimum of {min_budget}; increase it")]
    SmallBudget { budget: usize, min_budget: usize },
    #[error("cannot read the uncommitted changes: {0}; name a symbol instead, or work in a git repository")]
    Git(String),
    #[error(transparent)]
    Settings(#[from] cairn_workspace::Error),
}

impl From<Error> for cairn_protocol::Error {
    fn from(error: Error) -> Self {
        use Error::*;
        match &error {
            UnknownSymbol { near, .. } => Self::not_found(&error).with_details(ErrorDetails::Suggestions(near.clone())),
            AmbiguousSymbol { candidates, .. } => {
                Self::new(ErrorKind::Ambiguous, &error).with_details(ErrorDetails::Candidates(candidates.clone()))
            }
            UnknownPath(_) => Self::not_found(error),
            EmptyQuery | SmallBudget { .. } => Self::usage(error),
            Git(_) | Settings(_) => Self::from_failure(&error),
        }
    }
}

fn next_step(near: &[SymbolLocation]) -> &'static str {
    if near.is_empty() { "look for it with `cairn search`" } else { "did you mean one of these?" }
}

fn list(locations: &[SymbolLocation]) -> String {
    let line = |location: &SymbolLocation| {
        let (address, kind) =
            (location.symbol.as_deref().unwrap_or_default(), location.kind.map_or("", |kind| kind.label()));
        format!("\n  {address}  ({kind}, line {})", location.line)
    };
    locations.iter().map(line).collect()
}
