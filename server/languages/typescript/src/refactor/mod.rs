//! Renaming and moving in TypeScript and JavaScript.

mod collisions;
mod companions;
mod component_tags;
mod computed_paths;
mod file_references;
mod fixed_names;
mod manifests;
mod path_expressions;
mod paths;
mod relocate;
mod rename;
mod spellings;
mod test_doubles;
mod unparsed_code;

use cairn_language_api::refactor::{PathImport, RefactorError, Refactorings, Rename, Rewrite};
use cairn_language_api::{Database, FileId, LanguageId, RelPath, SymbolId};

use crate::resolve::{TypeScriptResolver, is_relative, specifiers};
use crate::syntax::is_identifier;

pub(crate) struct TypeScriptRefactorings;

impl Refactorings for TypeScriptRefactorings {
    fn adjust_rename(&self, rename: &mut Rename) -> Result<(), RefactorError> {
        rename::adjust_rename(rename)
    }

    fn adjust_moves(&self, rewrite: &mut Rewrite) -> Result<(), RefactorError> {
        let is_other_language =
            |path: &RelPath| LanguageId::of_path(path).is_some_and(|language| language != crate::ID);
        if rewrite.moves.keys().all(is_other_language) {
            return Ok(());
        }
        companions::add_companion_moves(rewrite);
        relocate::update_specifiers(rewrite);
        component_tags::update_component_tags(rewrite)?;
        computed_paths::update_computed_paths(rewrite)
    }

    fn is_valid_name(&self, name: &str) -> bool {
        is_identifier(name.strip_prefix('#').unwrap_or(name))
    }

    fn find_linked_symbols(&self, database: &dyn Database, symbol: SymbolId) -> Vec<SymbolId> {
        let mut symbols = TypeScriptResolver::of(database).bound_to(database, symbol);
        symbols.extend(test_doubles::find_manual_mock_exports(database, symbol));
        symbols
    }

    fn links_guessed_relations(&self) -> bool {
        true
    }

    fn may_embed_reference(&self, database: &dyn Database, path: &RelPath, text: &str, symbol: SymbolId) -> bool {
        unparsed_code::may_embed_reference(database, path, text, symbol)
    }

    fn is_self_contained(&self, database: &dyn Database, path: &RelPath, text: &str) -> bool {
        !unparsed_code::imports_workspace_code(database, path, text)
    }

    fn list_path_imports(&self, database: &dyn Database, file: FileId) -> Vec<PathImport> {
        let resolver = TypeScriptResolver::of(database);
        let (Some(facts), Some(module)) = (database.facts(file), resolver.module(database, file)) else {
            return Vec::new();
        };
        let imports =
            (0..).zip(specifiers(facts)).zip(&module.specifier_spans).filter_map(|((index, specifier), &span)| {
                let target = resolver.imported_file(database, file, index);
                (target.is_some() || is_relative(specifier)).then_some(PathImport { span, target })
            });
        imports.collect()
    }

    fn rebase_import(&self, import: &str, from: &RelPath, to: &RelPath) -> Option<String> {
        is_relative(import).then(|| paths::rebase_specifier(import, from, to))
    }

    fn locate_module(&self, database: &dyn Database, path: &RelPath) -> Option<FileId> {
        TypeScriptResolver::of(database).locate(database, path, &format!("./{}", path.file_name()))
    }

    fn get_module_name<'a>(&self, path: &'a RelPath) -> Option<&'a str> {
        Some(paths::get_module_name(path))
    }

    fn affects_other_moves(&self, path: &RelPath) -> bool {
        path.extension() == Some("json")
    }
}
