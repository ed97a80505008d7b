//! Nuxt names a component's tag after its path, so the tag changes when the file moves.

use std::collections::BTreeSet;

use cairn_language_api::refactor::text::find_words;
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{FileId, RelPath, SymbolId};
use heck::ToKebabCase;

use crate::resolve::TypeScriptResolver;
use crate::syntax::get_auto_import_tag;

pub(super) fn update_component_tags(rewrite: &mut Rewrite) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let resolver = TypeScriptResolver::of(database);
    let is_in_nuxt_project = |path: &RelPath| {
        let mut directories = std::iter::successors(path.parent(), RelPath::parent);
        directories.any(|directory| {
            ["ts", "js", "mjs"].iter().any(|extension| {
                directory
                    .join(&format!("nuxt.config.{extension}"))
                    .is_ok_and(|config| database.id_of(&config).is_some())
            })
        })
    };
    let components =
        rewrite.moves.iter().filter(|(source, _)| source.extension() == Some("vue") && is_in_nuxt_project(source));
    let tag_changes = components.filter_map(|(source, destination)| {
        Some((database.id_of(source)?, get_auto_import_tag(source)?, get_auto_import_tag(destination)?))
    });
    for (component, old_tag, new_tag) in
        tag_changes.filter(|(_, old_tag, new_tag)| old_tag != new_tag).collect::<Vec<_>>()
    {
        let symbols: Vec<SymbolId> =
            database.symbols_in(component).filter(|(_, symbol)| symbol.parent.is_none()).map(|(id, _)| id).collect();
        let imports_component = |file: FileId| {
            let specifier_count =
                resolver.module(database, file).map_or(0, |module| module.specifier_spans.len() as u32);
            (0..specifier_count).any(|index| resolver.imported_file(database, file, index) == Some(component))
        };
        let users: BTreeSet<FileId> = database.uses_of(&symbols).sites.iter().map(|site| site.file).collect();
        for file in users.into_iter().filter(|&file| !imports_component(file)) {
            let text = rewrite.read_text(file)?;
            for prefix in ["", "Lazy"] {
                let [old, new] = [&old_tag, &new_tag].map(|tag| format!("{prefix}{tag}"));
                for (old, new) in [(old.to_kebab_case(), new.to_kebab_case()), (old, new)] {
                    for span in find_words(&text, &old) {
                        let is_tag = text[..span.start as usize].trim_end_matches('/').ends_with('<')
                            && !text[span.end as usize..].starts_with('-');
                        if is_tag {
                            rewrite.replace(file, span, new.as_str());
                        }
                    }
                }
            }
        }
    }
    Ok(())
}
