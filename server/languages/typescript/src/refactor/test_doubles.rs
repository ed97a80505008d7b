//! Mocks of a module, which repeat the names of its exports with no reference to them.

use cairn_language_api::refactor::Rename;
use cairn_language_api::{Database, FileId, Language, Name, Span, Symbol, SymbolId, SymbolKind};

use super::file_references::FileReferences;
use super::paths::split_extension;
use crate::resolve::{EXTENSIONS, TypeScriptResolver};
use crate::syntax::Site;

/// Returns the export of the same name in the module's manual mock, or in the module that a manual mock replaces.
pub(super) fn find_manual_mock_exports(database: &dyn Database, symbol: SymbolId) -> Vec<SymbolId> {
    let path = &database.file(symbol.file).path;
    let directory = &path[..path.len() - path.file_name().len()];
    let other_directory =
        directory.strip_suffix("__mocks__/").map_or_else(|| format!("{directory}__mocks__/"), String::from);
    let stem = split_extension(path.file_name()).0;
    let files =
        EXTENSIONS.iter().filter_map(|extension| database.id_of(&format!("{other_directory}{stem}{extension}")));
    let symbols = files.flat_map(|file| database.symbols_in(file)).map(|(other, _)| other);
    symbols.filter(|&other| database.qualified_name_of(other) == database.qualified_name_of(symbol)).collect()
}

/// Renames the keys in `mock("./module", () => ({ name: … }))`, where the module exports the renamed symbol.
pub(super) fn update_mock_factories(rename: &mut Rename) {
    let database = rename.rewrite.database;
    let old_name = Name::new(rename.old);
    let has_mocks = |&file: &FileId| {
        let mock_names = ["mock", "doMock", "unstable_mockModule"].map(Name::new);
        database.facts(file).is_some_and(|facts| facts.language == crate::ID && facts.mentions_any(&mock_names))
    };
    for file in database.files_mentioning(old_name).filter(has_mocks) {
        let Some(references) = FileReferences::new(database, file) else { continue };
        for factory in find_factories(rename, file) {
            let is_key = |site: &cairn_language_api::Site| {
                site.reference.name == old_name
                    && factory.contains(site.reference.span.start)
                    && matches!(references.get_site(site), Site::Key(_))
            };
            let keys: Vec<_> = database.sites_in(file).into_iter().filter(is_key).collect();
            for key in &keys {
                rename.unresolved_sites.retain(|site| site != key);
            }
            // The keys of a literal in a top-level call are symbols.
            let is_key_symbol = |symbol: &&Symbol| {
                symbol.name == old_name
                    && factory.contains(symbol.name_span.start)
                    && matches!(symbol.kind, SymbolKind::Field | SymbolKind::Method)
            };
            let key_symbols: Vec<&Symbol> =
                database.symbols_in(file).map(|(_, symbol)| symbol).filter(is_key_symbol).collect();
            for symbol in &key_symbols {
                let is_shorthand = references
                    .references
                    .iter()
                    .any(|(reference, _)| reference.shorthand && reference.span == symbol.name_span);
                let text = if is_shorthand { format!("{}: {}", rename.new, rename.old) } else { rename.new.to_owned() };
                if key_symbols.len() + keys.len() == 1 && !is_shorthand {
                    rename.rewrite.replace(file, symbol.name_span, text);
                } else {
                    rename.rewrite.add_ambiguous_edit(
                        file,
                        symbol.line,
                        "this may be the mock of the export",
                        (symbol.name_span, text),
                    );
                }
            }
            match keys[..] {
                [key] if key_symbols.is_empty() => {
                    rename.rewrite.replace(file, key.reference.span, rename.new);
                    rename.sites.push(key);
                }
                // At most one of them is at the top level of the mock.
                _ => rename.unresolved_sites.extend(keys),
            }
        }
    }
}

/// Returns the factory argument of each mock of a module that exports the renamed symbol.
fn find_factories(rename: &Rename, file: FileId) -> Vec<Span> {
    let database = rename.rewrite.database;
    let resolver = TypeScriptResolver::of(database);
    let text = database.unmasked_text(file);
    let path = &database.file(file).path;
    let Ok(syntax) = crate::TypeScript.parse_syntax(path, &text) else { return Vec::new() };
    let mocks =
        syntax.calls.iter().filter(|call| matches!(call.callee.of(&text), "mock" | "doMock" | "unstable_mockModule"));
    let factories = mocks.filter_map(|call| {
        // Vitest also accepts `mock(import("./module"), …)`.
        let specifier = syntax.get_strings(call.arguments.first()?.span).first()?.content.of(&text);
        let export =
            resolver.find_export(database, resolver.locate(database, path, specifier)?, Name::new(rename.old))?;
        rename.symbols.contains(&export).then_some(call.arguments.get(1)?.span)
    });
    factories.collect()
}
