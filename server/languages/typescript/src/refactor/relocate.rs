//! Specifiers that follow moved files. Each new one is in the style of the old, and is tried on the moved files.

use std::collections::HashSet;
use std::sync::Arc;

use cairn_language_api::refactor::{Rewrite, text};
use cairn_language_api::{Database, FileId, RelPath};

use super::manifests;
use super::paths::{get_module_name, get_relative_specifier, rebase_specifier, split_extension};
use crate::resolve::{TypeScriptResolver, is_relative, specifiers};

pub(super) fn update_specifiers(rewrite: &mut Rewrite) {
    let database = rewrite.database;
    // Where specifiers lead depends only on paths and manifests, so the moved sources need no text.
    let get_manifest = |path: &RelPath| database.file(database.id_of(path)?).manifest.as_deref();
    let destinations =
        rewrite.moves.iter().map(|(from, to)| (to.clone(), Some(Arc::from(get_manifest(from).unwrap_or_default()))));
    let layout: Vec<_> = rewrite.moves.keys().map(|from| (from.clone(), None)).chain(destinations).collect();
    let after = database.create_fork(layout.into_iter().chain(manifests::update_manifests(rewrite)).collect());
    let destinations: HashSet<String> = rewrite.moves.values().map(|to| get_module_name(to).to_owned()).collect();

    for (file, _) in database.files().filter(|(_, file)| file.facts.is_some()) {
        let from = &database.file(file).path;
        let importer = rewrite.get_destination(file).clone();
        for (index, specifier) in (0..).zip(database.facts(file).map_or(&[][..], specifiers)) {
            let new = match TypeScriptResolver::of(database).imported_file(database, file, index) {
                Some(target) => {
                    let old_target = &database.file(target).path;
                    let new_target = rewrite.get_destination(target);
                    let may_be_shadowed = destinations.contains(get_module_name(specifier));
                    let import = Import { after: &*after, importer: &importer, target: new_target };
                    if *from == importer && old_target == new_target && !may_be_shadowed
                        || import.is_resolved_by(specifier)
                    {
                        continue;
                    }
                    import.respell(specifier, old_target)
                }
                // It may name a generated file, or one outside the workspace.
                None if *from != importer && is_relative(specifier) => {
                    Some(rebase_specifier(specifier, from, &importer))
                }
                None => continue,
            };
            replace(rewrite, file, index as usize, new);
        }
    }
}

fn replace(rewrite: &mut Rewrite, file: FileId, index: usize, specifier: Option<String>) {
    let database = rewrite.database;
    let Some(span) =
        TypeScriptResolver::of(database).module(database, file).map(|module| module.specifier_spans[index])
    else {
        return;
    };
    match specifier.filter(|specifier| !specifier.contains(['"', '\'', '`', '\\', '\n'])) {
        Some(specifier) => rewrite.replace(file, span, specifier),
        None => {
            let line = text::get_line_number(&database.unmasked_text(file), span);
            rewrite.add_obstacle(file, line, "no import written here would lead to the moved file");
        }
    }
}

/// One file's import of another, once both have moved.
struct Import<'a> {
    after: &'a dyn Database,
    importer: &'a RelPath,
    target: &'a RelPath,
}

impl Import<'_> {
    fn is_resolved_by(&self, specifier: &str) -> bool {
        let file = TypeScriptResolver::of(self.after).locate(self.after, self.importer, specifier);
        file.is_some_and(|file| self.after.file(file).path == *self.target)
    }

    fn respell(&self, old: &str, old_target: &RelPath) -> Option<String> {
        let (old, query) = old.split_at(old.find('?').unwrap_or(old.len()));
        let mut paths = Vec::new();
        if !is_relative(old) {
            paths = TypeScriptResolver::of(self.after).aliases_for(self.after, self.importer, self.target);
            let shared = |path: &String| path.split('/').zip(old.split('/')).take_while(|(a, b)| a == b).count();
            paths.sort_by_key(|path| (std::cmp::Reverse(shared(path)), path.len()));
        }
        paths.push(get_relative_specifier(&self.importer.parent()?, self.target));
        let spellings = paths.iter().flat_map(|path| list_spellings(path, old, old_target));
        spellings.into_iter().find(|spelling| self.is_resolved_by(spelling)).map(|specifier| specifier + query)
    }
}

/// The ways to write a path that ends in a file's name, starting with the way that `old` was written.
fn list_spellings(path: &str, old: &str, old_target: &RelPath) -> Vec<String> {
    let (stem, extension) = split_extension(path);
    let built = match extension {
        ".mts" | ".d.mts" | ".mjs" => ".mjs",
        ".cts" | ".d.cts" | ".cjs" => ".cjs",
        _ if old.ends_with(".jsx") => ".jsx",
        _ => ".js",
    };
    let mut spellings = Vec::new();
    match split_extension(old) {
        (_, "") if let Some(component) = path.strip_suffix(".vue").filter(|_| !old.ends_with(".vue")) => {
            spellings.extend(component.strip_suffix("/index").filter(|_| !old.ends_with("/index")).map(String::from));
            spellings.push(component.to_owned());
        }
        (_, "") if old.ends_with("/index") => {}
        (_, "") => spellings.extend(stem.strip_suffix("/index").map(String::from)),
        (_, written) if old_target.ends_with(written) && !written.ends_with("js") => spellings.push(path.to_owned()),
        _ => spellings.push(format!("{stem}{built}")),
    }
    spellings.extend([stem.to_owned(), format!("{stem}{built}"), path.to_owned()]);
    spellings
}
