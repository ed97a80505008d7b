//! Immutable snapshots of a workspace. The index knows no language: each supplies its facts and its resolver.
//!
//! A file's facts are extracted when it changes. Its references are resolved when a query first needs them, and the
//! result is kept for as long as no edit can affect it.

mod cache;
mod error;
mod git_base;
mod graph;
mod idle;
mod index;
mod lookup;
mod memory;
mod snapshot;
mod use_cache;

pub use cairn_language_api::{
    Confidence, File, FileId, MAX_FILE_BYTES, Memo, Relation, Resolution, SearchDataBuilder, Site, Skipped, Slots,
    Sources, SymbolId, Target, Uses, install,
};
pub use error::Error;
pub use git_base::GitBase;
pub use index::{Index, Phase, Progress};
pub use lookup::LookupError;
pub use snapshot::{Snapshot, Totals};
pub use use_cache::UseCache;
