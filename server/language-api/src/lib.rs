//! What a language implements, and what it builds on.
//!
//! A [`Language`] turns one file's text into [`Facts`], with no look at another file. Its [`Resolver`] then reads the
//! facts of all files through [`Sources`], resolves each reference, and reports [`Finding`]s.

mod builder;
mod by_file;
mod conventions;
mod database;
mod facts;
mod file;
mod file_syntax;
mod finding;
mod language;
mod memo;
mod mentions;
mod name;
mod packed;
mod parse;
mod pool;
pub mod refactor;
mod reference;
mod region;
mod resolution;
mod resolver;
mod site;
mod sources;
mod symbol;

pub use builder::Builder;
pub use by_file::Slots;
pub use cairn_protocol::RelPath;
pub use cairn_protocol::explore::{EntryKind, RiskKind};
pub use conventions::{Conventions, find_conventions, list_conventions};
pub use database::Database;
pub use facts::Facts;
pub use file::{File, MAX_FILE_BYTES, SearchDataBuilder, Skipped};
pub use file_syntax::*;
pub use finding::{Certainty, Code, Finding};
pub use language::{Language, LanguageId, Spec, describe_languages, list_languages, register_languages};
pub use memo::Memo;
pub use name::Name;
pub use parse::{MAX_DEPTH, Rejected, STACK_BYTES, parse};
pub use pool::install;
pub use reference::{Reference, ReferenceIndex, ReferenceKind};
pub use region::{Region, RegionKind};
pub use resolution::{Confidence, Relation, Resolution, Target};
pub use resolver::{Affected, ChangeKind, FileChange, Resolver, list_module_names};
pub use site::{Site, Uses};
pub use sources::{FileId, Lifespan, Sources, SymbolId};
pub use symbol::{Flags, Span, Symbol, SymbolIndex, SymbolKind};
