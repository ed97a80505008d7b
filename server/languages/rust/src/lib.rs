//! Rust for cairn: `syntax` reads one file, and `resolve` connects the files.

mod conventions;
mod refactor;
pub mod resolve;
pub mod syntax;

use std::sync::Arc;

use cairn_language_api::refactor::Refactorings;
use cairn_language_api::{Conventions, Facts, FileSyntax, Language, LanguageId, Rejected, RelPath, Resolver, Spec};

pub const ID: LanguageId = LanguageId::new("rust");

pub struct Rust;

impl Language for Rust {
    fn spec(&self) -> &'static Spec {
        &Spec {
            id: ID,
            name: "Rust",
            extensions: &["rs"],
            separator: "::",
            fence: "rust",
            dialect_names: &[],
            has_structural_types: false,
        }
    }

    fn extract(&self, _path: &str, text: &str) -> Result<Facts, Rejected> {
        syntax::extract(text)
    }

    fn parse_syntax(&self, _path: &str, text: &str) -> Result<FileSyntax, Rejected> {
        syntax::parse_syntax(text)
    }

    fn conventions(&self) -> &'static dyn Conventions {
        &conventions::RustConventions
    }

    fn is_manifest(&self, path: &RelPath, _text: &str) -> bool {
        path.file_name() == "Cargo.toml"
    }

    fn refactorings(&self) -> &'static dyn Refactorings {
        &refactor::RustRefactorings
    }

    fn create_resolver(&self) -> Arc<dyn Resolver> {
        Arc::new(resolve::RustResolver::default())
    }
}
