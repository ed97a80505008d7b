//! What a language contributes to `rename` and `move`.
//!
//! An operation proposes a [`Rewrite`], the language's [`Refactorings`] adjust it, and the operation then verifies on a
//! fork that every reference resolves as before. What a language cannot decide it reports in one of two ways: an
//! ambiguous site, which the user can include or exclude, or an obstacle, which refuses the operation.

mod error;
mod refactorings;
mod rename;
mod rewrite;
pub mod text;

pub use error::{Occurrence, RefactorError};
pub use refactorings::{PathImport, Refactorings};
pub use rename::Rename;
pub use rewrite::{AmbiguousSite, FileReader, Rewrite};
