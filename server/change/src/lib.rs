//! Change sets computed from a snapshot, and the scope guard. Nothing here writes a file.

mod answers;
pub mod edit;
mod error;
mod guard;
mod ignored;
mod outline;
mod refactor;
mod set;
mod staging;
mod versions;

pub use answers::{SiteAnswers, SiteLocation};
pub use cairn_language_api::refactor::Occurrence;
pub use error::{ChangeError, format_occurrences};
pub use guard::{Bounds, Guard, Patterns, Violation};
pub use outline::{SignatureChange, signature_changes};
pub use refactor::{MoveBatch, find_override_group};
pub use set::{ChangeSet, ChangeSetCompactor, Content, FileChange};
pub use staging::Staging;
pub use versions::find_differing_ranges;
