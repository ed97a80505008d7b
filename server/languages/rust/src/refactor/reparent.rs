//! Gives a module whose file has moved its new name and parent.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{FileId, Name, RelPath, Symbol, SymbolId, SymbolKind};

use super::module_files::{MisplacedModule, get_declaration_directory, get_new_child_directory};
use super::module_macros::Extractions;
use super::module_tree::{ModuleMove, ModuleTree, NewParent};
use super::redeclare::redeclare_module;
use super::tokens::is_valid_name;
use super::{docs, paths, privacy};
use crate::resolve::{Modules, directory_for_children};

pub(super) fn reparent_modules(
    rewrite: &mut Rewrite,
    misplaced_modules: &[MisplacedModule],
) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let mut tree = ModuleTree { database, moves: Vec::new() };
    for module in misplaced_modules {
        match plan_module_move(rewrite, module) {
            Ok(module_move) => tree.moves.push(module_move),
            Err(reason) => {
                rewrite.add_obstacle(module.declaration.file, database.symbol(module.declaration).line, reason)
            }
        }
    }
    if !rewrite.obstacles.is_empty() {
        return Ok(());
    }
    let mut inaccessible = BTreeSet::new();
    for moved in &tree.moves {
        if let Some(parent) = &moved.parent {
            paths::make_supers_absolute(rewrite, &tree, moved)?;
            privacy::find_inaccessible_symbols(rewrite, &tree, (moved, parent), &mut inaccessible)?;
        }
    }
    let mut extractions = Extractions::default();
    privacy::widen_symbols(rewrite, &tree, inaccessible, &mut extractions)?;
    let mut declared = BTreeSet::new();
    for moved in &tree.moves {
        paths::update_uses(rewrite, &tree, moved)?;
        docs::update_for_move(rewrite, moved.declaration, &tree.get_new_path(&tree.get_chain(moved.file)));
        match &moved.parent {
            None => rewrite.replace(moved.declaration.file, database.symbol(moved.declaration).name_span, &moved.name),
            Some(parent) => redeclare_module(rewrite, &tree, (moved, parent), &mut declared, &mut extractions)?,
        }
    }
    extractions.apply(rewrite)
}

/// The error is the reason that the module cannot go there.
fn plan_module_move(
    rewrite: &Rewrite,
    &MisplacedModule { declaration, file }: &MisplacedModule,
) -> Result<ModuleMove, String> {
    let database = rewrite.database;
    let destination = rewrite.get_destination(file);
    let child_directory = directory_for_children(destination);
    let directory =
        child_directory.parent().ok_or(format!("{destination} cannot be a module, as it does not end in `.rs`"))?;
    let name = escape_module_name(child_directory.file_name())?;
    let keeps_parent = directory
        == get_declaration_directory(database, declaration, &get_new_child_directory(rewrite, declaration.file));
    let parent = if keeps_parent { None } else { Some(find_new_parent(rewrite, declaration, file, &directory)?) };

    let host = parent.as_ref().map_or(declaration.file, |parent| parent.host);
    let declared_name = parent.as_ref().and_then(|parent| parent.missing.first()).unwrap_or(&name);
    let is_collision = |(id, symbol): (SymbolId, &Symbol)| {
        id != declaration
            && (symbol.kind.is_type() || symbol.kind == SymbolKind::Module)
            && symbol.parent.is_none()
            && symbol.name == Name::new(declared_name.trim_start_matches("r#"))
    };
    if database.symbols_in(host).any(is_collision) {
        return Err(format!("{} declares `{declared_name}` already", database.file(host).path));
    }
    Ok(ModuleMove { declaration, file, name, parent })
}

/// Returns the nearest module of the same crate whose children are in or above `directory`.
fn find_new_parent(
    rewrite: &Rewrite,
    declaration: SymbolId,
    file: FileId,
    directory: &RelPath,
) -> Result<NewParent, String> {
    let database = rewrite.database;
    let modules = Modules::of(database);
    let old_parent = modules.file(declaration.file);
    let is_in_crate = |&other: &FileId| {
        let module = modules.file(other);
        other != file && module.root == old_parent.root && (module.declaration.is_some() || other == module.root)
    };
    let hosts = modules.package_files(file).iter().copied().filter(is_in_crate);
    let nearest_host = hosts
        .map(|host| (get_new_child_directory(rewrite, host), host))
        .filter(|(host_directory, _)| directory.is_within(host_directory))
        .min_by_key(|(host_directory, host)| {
            (Reverse(host_directory.len()), modules.file(*host).declaration.is_some())
        });
    let outside_reason =
        format!("{} is outside this module's crate, and its users would lose it", rewrite.get_destination(file));
    let (host_directory, host) = nearest_host.ok_or(&outside_reason)?;
    let is_package =
        |directory: RelPath| directory.join("Cargo.toml").is_ok_and(|path| database.id_of(&path).is_some());
    let mut new_directories =
        std::iter::successors(Some(directory.clone()), RelPath::parent).take_while(|inner| *inner != host_directory);
    if new_directories.any(is_package) {
        return Err(outside_reason);
    } else if modules.file(host).builds != old_parent.builds {
        return Err(format!("{} is compiled under another `cfg`", database.file(host).path));
    }
    let names = directory[host_directory.len()..].split('/').filter(|name| !name.is_empty());
    Ok(NewParent { host, missing: names.map(escape_module_name).collect::<Result<_, _>>()? })
}

fn escape_module_name(name: &str) -> Result<String, String> {
    let escaped = [name.to_owned(), format!("r#{name}")].into_iter().find(|name| is_valid_name(name));
    escaped.ok_or(format!("`{name}` cannot be the name of a module"))
}
