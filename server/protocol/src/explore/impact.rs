//! What a change would affect.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EntryPoint, Link, SymbolLocation, UnresolvedSite};

/// What might change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A function, type, field or any other symbol. A type stands for its fields and variants too.
    Symbol(String),
    /// A config key or other string, wherever it is written.
    Text(String),
    /// Whatever differs from the last commit, unsaved buffers included.
    Diff,
}

/// What a change would reach.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Impact {
    /// The symbols that the walk starts from.
    pub subjects: Vec<SymbolLocation>,
    /// Symbols that the diff removes, at their locations in the last commit.
    pub removed: Vec<SymbolLocation>,
    /// First every direct use; then, in each further layer, one site for each newly reached user.
    pub layers: Vec<Vec<Link>>,
    /// The entry points reached.
    pub entry_points: Vec<EntryPoint>,
    /// The tests reached, nearest first.
    pub tests: Vec<SymbolLocation>,
    /// Locations that are likely to fail.
    pub risks: Vec<Risk>,
    /// Unresolved sites that might be direct users.
    pub unresolved: Vec<UnresolvedSite>,
    /// Whether further layers were omitted.
    pub truncated: bool,
    /// What the reader should know about the answer, such as that unresolved sites were omitted.
    pub notes: Vec<String>,
}

/// Why a location is likely to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RiskKind {
    /// `unwrap` or `expect` on the value.
    Unwrap,
    /// A non-null assertion, `!`, on the value.
    NonNullAssertion,
    /// A `match` or `switch` with no catch-all.
    ExhaustiveMatch,
    /// The name is serialized, or is spelled out in a string.
    SerializedName,
}

impl RiskKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unwrap => "unwraps the value",
            Self::NonNullAssertion => "asserts that the value is there",
            Self::ExhaustiveMatch => "matches with no catch-all",
            Self::SerializedName => "the name appears in data",
        }
    }
}

/// A location that is likely to fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImpactRisk")]
pub struct Risk {
    /// The site.
    #[serde(flatten)]
    pub location: SymbolLocation,
    /// Why.
    pub risk: RiskKind,
}
