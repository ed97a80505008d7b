//! Questions about the code.

mod graph;
mod impact;
mod map;
mod search;
mod symbol;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::graph::{
    Call, Certainty, EntryKind, EntryPoint, Hop, Link, Links, Paths, UnresolvedReason, UnresolvedSite,
};
pub use self::impact::{Impact, Risk, RiskKind, Subject};
pub use self::map::{Dependency, Layer, Map, Module};
pub use self::search::{Brief, Commit, Found, Hit, Question, Search, Snippet};
pub use self::symbol::{Confidence, Detail, Location, ReferenceKind, SymbolKind, SymbolLocation};
use crate::RelPath;

messages! {
    /// Ranks locations by names, text, meaning and the graph.
    request "cairn/search": Search => Found;
    /// Answers a question with a cited brief. It needs no language model.
    request "cairn/explore": Question => Brief;
    /// Lists the call sites of a symbol, each named after the calling function.
    request "cairn/callers": Callers => Links;
    /// Lists the declarations that a symbol calls.
    request "cairn/callees": Callees => Links;
    /// Lists every reference to a symbol, and its implementations.
    request "cairn/refs": Refs => Links;
    /// Finds call paths to a symbol.
    request "cairn/path": FindPaths => Paths;
    /// Reports what a change would affect.
    request "cairn/impact": FindImpact => Impact;
    /// Describes the modules below a directory.
    request "cairn/map": GetMap => Map;
    /// Returns one symbol's text at a chosen size.
    request "cairn/show": Show => SymbolLocation;
    /// Sends every resolved call, in `cairn/calls` notifications, and answers with their number.
    request "cairn/exportCalls": ExportCalls => usize;
    /// Some of the calls being exported.
    notification "cairn/calls": Calls;
}

/// A symbol, and how far to walk from it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Walk {
    /// `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
    pub symbol: String,
    /// How many levels to follow.
    #[serde(default = "one")]
    pub depth: u32,
}

fn one() -> u32 {
    1
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Callers(pub Walk);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Callees(pub Walk);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refs(pub Walk);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindPaths {
    /// The symbol to start from; without one, the entry points.
    #[serde(default)]
    pub from: Option<String>,
    /// The symbol to reach.
    pub to: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindImpact {
    pub subject: Subject,
    /// The most layers to follow; without it, all.
    #[serde(default)]
    pub depth: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetMap {
    /// The directory to describe; without one, the workspace.
    #[serde(default)]
    pub path: RelPath,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Show {
    /// `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
    pub symbol: String,
    #[serde(default)]
    pub detail: Detail,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExportCalls {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Calls {
    /// In the order of path and position.
    pub calls: Vec<Call>,
}
