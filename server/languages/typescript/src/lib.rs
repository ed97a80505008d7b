//! TypeScript and JavaScript for cairn: `syntax` reads one file, and `resolve` connects the files.

mod conventions;
mod refactor;
pub mod resolve;
pub mod syntax;

use std::sync::Arc;

use cairn_language_api::refactor::Refactorings;
use cairn_language_api::{Conventions, Facts, FileSyntax, Language, LanguageId, Rejected, RelPath, Resolver, Spec};

pub const ID: LanguageId = LanguageId::new("typescript");

pub struct TypeScript;

impl Language for TypeScript {
    fn spec(&self) -> &'static Spec {
        &Spec {
            id: ID,
            name: "TypeScript",
            extensions: &["ts", "mts", "cts", "tsx", "js", "jsx", "mjs", "cjs", "vue", "svelte", "astro"],
            separator: ".",
            fence: "ts",
            dialect_names: &["JavaScript"],
            has_structural_types: true,
        }
    }

    fn extract(&self, path: &str, text: &str) -> Result<Facts, Rejected> {
        syntax::extract(path, text)
    }

    fn recognizes(&self, path: &RelPath, text: &str) -> bool {
        const INTERPRETERS: [&str; 5] = ["node", "bun", "deno", "tsx", "ts-node"];
        let get_shebang = || text.strip_prefix("#!")?.lines().next();
        match path.extension() {
            Some("html") => syntax::has_embedded_code(text),
            Some(_) => false,
            None => get_shebang().is_some_and(|line| line.split(['/', ' ']).any(|word| INTERPRETERS.contains(&word))),
        }
    }

    fn parse_syntax(&self, path: &str, text: &str) -> Result<FileSyntax, Rejected> {
        syntax::parse_syntax(path, text)
    }

    fn conventions(&self) -> &'static dyn Conventions {
        &conventions::TypeScriptConventions
    }

    fn is_manifest(&self, path: &RelPath, text: &str) -> bool {
        let name = path.file_name();
        let configures_compiler =
            || name.starts_with("tsconfig") || name.starts_with("jsconfig") || text.contains("\"compilerOptions\"");
        matches!(name, "package.json" | "pnpm-workspace.yaml" | "jest.config.json")
            || resolve::is_tool_config(name)
            || path.extension() == Some("json") && configures_compiler()
    }

    fn refactorings(&self) -> &'static dyn Refactorings {
        &refactor::TypeScriptRefactorings
    }

    fn create_resolver(&self) -> Arc<dyn Resolver> {
        Arc::new(resolve::TypeScriptResolver::default())
    }
}
