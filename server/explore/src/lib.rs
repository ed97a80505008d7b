//! Questions about a snapshot: search, callers, call paths, impact, the module map and cited briefs.
//!
//! Everything here blocks, and nothing here writes.

mod brief;
mod error;
mod git;
mod graph;
mod impact;
mod location;
mod map;
mod names;
mod report;
mod role;
mod search;
mod show;
mod source;

pub use brief::{Brief, Commit, Question};
pub use error::Error;
pub use graph::{
    Call, Certainty, Edge, EntryKind, EntryPoint, Hop, Link, Links, Paths, UnresolvedReason, UnresolvedSite, callees,
    callers, calls_in, edges_from, edges_to, paths, refs,
};
pub use impact::{Impact, Risk, RiskKind, Subject, impact};
pub use location::{Location, SymbolLocation};
pub use map::{Dependency, Layer, Map, Module, map, render_mermaid};
pub use names::{find, fuzzy_symbols};
pub use report::{Piece, Report, ToReport};
pub use search::{Explorer, Found, Hit, RankingFeature, Search, Signal, Snippet, build_search_data, programming_words};
pub use show::{Detail, show};
