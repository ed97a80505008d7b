//! The one list of languages.

use cairn_language_api::Language;

pub static LANGUAGES: &[&dyn Language] = &[&cairn_language_rust::Rust, &cairn_language_typescript::TypeScript];
