//! Moves the files of child modules along, and finds the modules whose `mod` lines no longer lead to their files.

use std::collections::BTreeSet;

use cairn_language_api::refactor::text::{get_line_number, get_relative_path};
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{Database, FileId, RelPath, SymbolId};

use super::module_macros::is_declared_by_macro;
use super::path_strings::{Base, update_includes, update_path_string};
use super::tokens::{get_header, is_rust, list_inline_modules, with_tokens};
use crate::resolve::{Modules, directory_for_children};
use crate::syntax::Tokens;

/// Cargo takes each file directly in one of these for the root of a crate.
const TARGET_DIRECTORIES: [&str; 4] = ["src/bin", "tests", "examples", "benches"];

/// A module whose file goes where its `mod` line does not look.
pub(super) struct MisplacedModule {
    pub declaration: SymbolId,
    pub file: FileId,
}

pub(super) fn update_module_files(rewrite: &mut Rewrite) -> Result<Vec<MisplacedModule>, RefactorError> {
    let database = rewrite.database;
    let modules = Modules::of(database);
    if rewrite.moves.is_empty() {
        return Ok(Vec::new());
    }
    let mut pending: Vec<FileId> = rewrite.moves.keys().filter_map(|path| database.id_of(path)).collect();
    pending.iter().for_each(|&file| check_cargo_paths(rewrite, file));
    pending.retain(|&file| is_rust(&database.file(file).path));
    pending.iter().try_for_each(|&file| check_undeclared_file(rewrite, file))?;

    let mut declaring_files = BTreeSet::new();
    while let Some(file) = pending.pop() {
        let module = modules.file(file);
        let new_directory = get_new_child_directory(rewrite, file);
        declaring_files.insert(file);
        with_tokens(rewrite, file, |rewrite, tokens| {
            for &(line, child) in module.children.iter().filter(|_| new_directory != module.directory) {
                let path = &database.file(child).path;
                if !rewrite.moves.contains_key(path) && list_path_attributes(tokens, database, line).is_empty() {
                    let destination = new_directory.join(&get_relative_path(&module.directory, path));
                    rewrite.moves.extend(destination.map(|destination| (path.clone(), destination)));
                    pending.push(child);
                }
            }
        })?;
    }
    // A file can be declared more than once, by several targets or under several names.
    let packages: BTreeSet<&[FileId]> = declaring_files.iter().map(|&file| modules.package_files(file)).collect();
    let declares_moved_file =
        |&file: &FileId| modules.file(file).children.iter().any(|&(_, child)| rewrite.is_moved(child));
    declaring_files.extend(packages.into_iter().flatten().copied().filter(declares_moved_file));

    let mut misplaced_modules = Vec::new();
    for file in declaring_files {
        misplaced_modules
            .extend(with_tokens(rewrite, file, |rewrite, tokens| update_declarations(rewrite, tokens, file))?);
    }
    update_includes(rewrite)?;
    Ok(misplaced_modules)
}

/// Manifests are not rewritten, so what Cargo finds by its path has to stay, and a module must not become a target.
fn check_cargo_paths(rewrite: &mut Rewrite, file: FileId) {
    let database = rewrite.database;
    let path = &database.file(file).path;
    let mut manifests =
        std::iter::successors(path.parent(), RelPath::parent).filter_map(|directory| directory.join("Cargo.toml").ok());
    if path.file_name() == "Cargo.toml" {
        if database.files().any(|(id, other)| other.path.file_name() == "Cargo.toml" && !rewrite.is_moved(id)) {
            rewrite.add_obstacle(file, 1, "other manifests may name this package by its path");
        }
        return;
    } else if !is_rust(path) || manifests.clone().any(|manifest| rewrite.moves.contains_key(&manifest)) {
        return;
    }
    let package = manifests.find(|manifest| database.id_of(manifest).is_some()).and_then(|manifest| manifest.parent());
    let is_target = |path: &RelPath| {
        let relative_path = package.as_ref().map(|package| get_relative_path(package, path)).unwrap_or_default();
        let directory =
            relative_path.trim_end_matches("/main.rs").rsplit_once('/').map_or("", |(directory, _)| directory);
        TARGET_DIRECTORIES.contains(&directory)
            || matches!(relative_path.as_str(), "src/main.rs" | "src/lib.rs" | "build.rs")
    };
    if Modules::of(database).is_named_target(file) {
        rewrite.add_obstacle(file, 1, "Cargo looks for this crate's root at this very path");
    } else if is_target(rewrite.get_destination(file))
        && !is_target(path)
        && Modules::of(database).file(file).declaration.is_some()
    {
        rewrite.add_obstacle(file, 1, "Cargo would take this module for the root of a crate");
    }
}

/// A file that no `mod` line declares may be declared by a macro that cannot be expanded.
fn check_undeclared_file(rewrite: &mut Rewrite, file: FileId) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let modules = Modules::of(database);
    let module = modules.file(file);
    let own_directory = directory_for_children(&database.file(file).path);
    if module.declaration.is_some() || module.root == file {
        return Ok(());
    }
    let is_parent = |&&other: &&FileId| other != file && Some(modules.file(other).directory) == own_directory.parent();
    for &parent in modules.package_files(file).iter().filter(is_parent) {
        let expected_directory = get_new_child_directory(rewrite, parent).join(own_directory.file_name()).ok();
        if expected_directory == Some(directory_for_children(rewrite.get_destination(file))) {
            continue;
        }
        let text = rewrite.read_text(parent)?;
        let tokens = Tokens::new(&text);
        let is_macro_input = |index: usize| {
            std::iter::successors(tokens.enclosing(index), |&inner| tokens.enclosing(inner))
                .last()
                .is_some_and(|opener| tokens.previous(opener) == "!")
        };
        let is_mention =
            |&index: &usize| tokens.name(index) == own_directory.file_name() || tokens.text(index) == "automod";
        for index in (0..tokens.count())
            .filter(is_mention)
            .filter(|&index| is_macro_input(index) || tokens.text(index) == "automod")
        {
            let reason = format!("this macro may declare {} as a module", database.file(file).path);
            rewrite.add_ambiguous_site(parent, get_line_number(&text, tokens.range(index).into()), reason);
        }
    }
    Ok(())
}

/// Returns the directory in which a file's `mod name;` lines will look.
pub(super) fn get_new_child_directory(rewrite: &Rewrite, file: FileId) -> RelPath {
    let module = Modules::of(rewrite.database).file(file);
    let path = &rewrite.database.file(file).path;
    let destination = rewrite.get_destination(file);
    // Roots, and files named by `#[path]`, have their children beside them.
    let has_sibling_children = module.declaration.is_none() && module.root == file
        || path.file_name() != "mod.rs" && path.parent().as_ref() == Some(&module.directory);
    if has_sibling_children { destination.parent().unwrap_or_default() } else { directory_for_children(destination) }
}

/// Returns the directory in which a `mod` line looks, given that of its file.
pub(super) fn get_declaration_directory(database: &dyn Database, line: SymbolId, directory: &RelPath) -> RelPath {
    let inline_modules = list_inline_modules(database, line.file, database.symbol(line).name_span.start).into_iter();
    inline_modules
        .fold(directory.clone(), |directory, inline| directory.join(database.name_of(inline)).unwrap_or(directory))
}

/// Returns the token of the string of each `#[path]` of a `mod` line.
fn list_path_attributes(tokens: &Tokens, database: &dyn Database, line: SymbolId) -> Vec<usize> {
    if is_declared_by_macro(database, line) {
        return Vec::new();
    }
    get_header(tokens, database, line).named("path").map(|(index, _)| index + 2).collect()
}

/// Updates the `#[path]` attributes in `file`, and returns the other modules that it would no longer find.
fn update_declarations(rewrite: &mut Rewrite, tokens: &Tokens, file: FileId) -> Vec<MisplacedModule> {
    let database = rewrite.database;
    let module = Modules::of(database).file(file);
    let new_directory = get_new_child_directory(rewrite, file);
    let mut misplaced_modules = Vec::new();
    for (line, child) in module.children {
        let old = get_declaration_directory(database, line, &module.directory);
        let new = get_declaration_directory(database, line, &new_directory);
        let is_found =
            new.join(database.name_of(line)).ok() == Some(directory_for_children(rewrite.get_destination(child)));
        let base = if old == module.directory { Base::of_file(rewrite, file) } else { Base { old, new } };
        let names_child = |&index: &usize| {
            tokens.string(index).and_then(|path| base.old.join(path).ok()).as_ref() == Some(&database.file(child).path)
        };
        match list_path_attributes(tokens, database, line).into_iter().find(names_child) {
            Some(string) => update_path_string(rewrite, tokens, file, string, &base, ""),
            None if is_found => {}
            None if line.file != file => {
                let reason = "the macro that declares this module has its name in the template";
                rewrite.add_obstacle(line.file, database.symbol(line).line, reason);
            }
            None => misplaced_modules.push(MisplacedModule { declaration: line, file: child }),
        }
    }
    misplaced_modules
}
