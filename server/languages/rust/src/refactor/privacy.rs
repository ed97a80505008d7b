//! Keeps a module's access to what it could use only as a descendant of its old parents.

use std::collections::{BTreeMap, BTreeSet};

use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{Database, FileId, ReferenceKind, Site, SymbolId, SymbolKind};

use super::module_macros::{Extractions, find_module_expansion, is_declared_by_macro};
use super::module_tree::{ModuleMove, ModuleTree, NewParent};
use super::paths::find_escaping_supers;
use super::private_imports::{Demand, list_demands, widen_private_imports};
use super::tokens::{find_visibility, get_span, with_tokens};
use crate::resolve::Modules;
use crate::syntax::{Tokens, visibility_end};

/// Adds to `inaccessible` what has to become visible in the whole crate, and reports what cannot.
pub(super) fn find_inaccessible_symbols(
    rewrite: &mut Rewrite,
    tree: &ModuleTree,
    (moved, parent): (&ModuleMove, &NewParent),
    inaccessible: &mut BTreeSet<SymbolId>,
) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let modules = Modules::of(database);
    let files = tree.list_subtree(moved.file);
    let old_chain = tree.get_enclosing_chain(moved.declaration);
    let new_chain = tree.get_chain(parent.host);
    let root = modules.file(moved.file).root;
    // Its users now pass through the new parents, and it passes through the old ones.
    inaccessible.extend(new_chain.iter().chain(&old_chain).filter(|&&line| !modules.is_visible(line, root)));

    let mut demands: BTreeMap<SymbolId, Vec<Demand>> = BTreeMap::new();
    for &file in &files {
        let sites = database.sites_in(file);
        for site in &sites {
            let is_outside = |target: &SymbolId| !files.contains(&target.file) && *target != moved.declaration;
            let Some(target) = site.target.symbol().filter(is_outside) else { continue };
            let is_same_crate = || modules.file(target.file).root == root;
            if database.symbol(target).kind == SymbolKind::Macro {
                let is_path =
                    |other: &Site| other.target == site.target && other.reference.kind == ReferenceKind::Import;
                let is_qualified = || {
                    database
                        .unmasked_text(file)
                        .get(..site.reference.span.start as usize)
                        .is_some_and(|before| before.ends_with("::"))
                };
                if !sites.iter().any(is_path)
                    && is_same_crate()
                    && is_defined_later(tree, target, &new_chain)
                    && !is_qualified()
                {
                    rewrite.add_obstacle(
                        file,
                        site.reference.line,
                        "this macro would not be defined yet in the new parent",
                    );
                }
                continue;
            }
            if modules.hides_fields(target, parent.host) && !modules.hides_fields(target, file) {
                widen_tuple_fields(rewrite, target)?;
            }
            let owner = get_visibility_owner(database, target);
            if !modules.is_visible(owner, parent.host) && is_same_crate() {
                inaccessible.insert(owner);
            }
        }
        with_tokens(rewrite, file, |_, tokens| {
            let named_modules = sites
                .iter()
                .filter_map(|site| Some((tokens.at(site.reference.span.start as usize), site.target.symbol()?)));
            let supers = find_escaping_supers(tree, moved, file, tokens).into_iter();
            let super_modules = supers.filter_map(|(run, chain)| Some((run.end - 1, *chain.last()?)));
            for (index, module) in named_modules.chain(super_modules) {
                if old_chain.contains(&module) && !new_chain.contains(&module) {
                    demands.entry(module).or_default().extend(list_demands(tokens, file, index));
                }
            }
        })?;
    }
    demands.retain(|_, demands| !demands.is_empty());
    demands
        .iter()
        .try_for_each(|(&module, demands)| widen_private_imports(rewrite, tree, module, demands, inaccessible))
}

/// The members of a trait or an enum have the visibility of their owner.
fn get_visibility_owner(database: &dyn Database, symbol: SymbolId) -> SymbolId {
    let shares_visibility = |&owner: &SymbolId| {
        matches!(database.symbol(owner).kind, SymbolKind::Trait | SymbolKind::Enum | SymbolKind::Variant)
    };
    std::iter::successors(Some(symbol), |&inner| database.parent_of(inner).filter(shares_visibility))
        .last()
        .unwrap_or(symbol)
}

/// Whether a macro is defined after the end of the module that `chain` leads to, in the order of the crate's text.
fn is_defined_later(tree: &ModuleTree, definition: SymbolId, chain: &[SymbolId]) -> bool {
    let list_offsets =
        |chain: &[SymbolId]| chain.iter().map(|&line| tree.database.symbol(line).span.start).collect::<Vec<_>>();
    let mut definition_chain = tree.get_enclosing_chain(definition);
    definition_chain.push(definition);
    // In the new parent itself, the `mod` line comes after other modules and before macros.
    list_offsets(&definition_chain) > list_offsets(chain)
        && !(definition_chain.starts_with(chain) && definition_chain.len() > chain.len() + 1)
}

/// Makes `symbols` `pub(crate)`, with the private types in their signatures: a value of such a type cannot be used.
pub(super) fn widen_symbols(
    rewrite: &mut Rewrite,
    tree: &ModuleTree,
    symbols: BTreeSet<SymbolId>,
    extractions: &mut Extractions,
) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let modules = Modules::of(database);
    let mut pending = Vec::from_iter(symbols.iter().copied());
    let mut visited = symbols;
    while let Some(symbol) = pending.pop() {
        let declaration = database.symbol(symbol);
        if tree.moves.iter().any(|moved| moved.declaration == symbol && moved.parent.is_some()) {
            continue;
        } else if is_declared_by_macro(database, symbol) {
            match find_module_expansion(database, symbol).filter(|_| declaration.kind == SymbolKind::Module) {
                Some(expansion) => {
                    let name = declaration.name_span.of(&database.unmasked_text(symbol.file)).to_owned();
                    let items =
                        format!("{}pub(crate) mod {name};\n{}", expansion.attributes, expansion.format_import(&name));
                    extractions.add(database, symbol, items);
                }
                None => rewrite.add_obstacle(
                    symbol.file,
                    declaration.line,
                    "this must become `pub(crate)`, but a macro declares it",
                ),
            }
            continue;
        }
        with_tokens(rewrite, symbol.file, |rewrite, tokens| {
            let visibility = find_visibility(tokens, database, symbol);
            match visibility.is_empty() {
                true => rewrite.insert(symbol.file, declaration.signature.start as usize, "pub(crate) "),
                false => rewrite.replace(symbol.file, get_span(tokens, visibility), "pub(crate)"),
            }
        })?;
        let root = modules.file(symbol.file).root;
        let signature_sites = database
            .sites_in(symbol.file)
            .into_iter()
            .filter(|site| declaration.signature.contains(site.reference.span.start));
        let is_private_type = |&target: &SymbolId| {
            database.symbol(target).kind.is_type()
                && modules.file(target.file).root == root
                && !modules.is_visible(target, root)
        };
        let targets = signature_sites.filter_map(|site| Some(get_visibility_owner(database, site.target.symbol()?)));
        pending.extend(targets.filter(is_private_type).filter(|&target| visited.insert(target)));
    }
    Ok(())
}

fn widen_tuple_fields(rewrite: &mut Rewrite, tuple_struct: SymbolId) -> Result<(), RefactorError> {
    let file: FileId = tuple_struct.file;
    let declaration = rewrite.database.symbol(tuple_struct);
    with_tokens(rewrite, file, |rewrite, tokens| {
        let name = tokens.at(declaration.name_span.start as usize);
        let list = list_outside_angles(tokens, name + 1..tokens.count()).find(|&index| tokens.text(index) == "(");
        let Some(list) = list.filter(|_| !is_declared_by_macro(rewrite.database, tuple_struct)) else {
            return rewrite.add_obstacle(
                file,
                declaration.line,
                "the moved module could no longer use this type's fields",
            );
        };
        let commas = list_outside_angles(tokens, tokens.inside(list)).filter(|&index| tokens.text(index) == ",");
        for mut start in
            commas.chain([list]).map(|separator| separator + 1).filter(|&start| start < tokens.partner(list))
        {
            while let Some(attribute) = tokens.attribute(start) {
                start = tokens.after(attribute);
            }
            match tokens.text(start) {
                "pub" if visibility_end(tokens, start) == start + 1 => {}
                "pub" => rewrite.replace(file, get_span(tokens, start..visibility_end(tokens, start)), "pub(crate)"),
                // Several sites can ask for the same insertion.
                _ if rewrite.edits.get(&file).is_some_and(|edits| {
                    edits.contains_key(&(tokens.range(start).start..tokens.range(start).start).into())
                }) => {}
                _ => rewrite.insert(file, tokens.range(start).start, "pub(crate) "),
            }
        }
    })
}

/// The tokens on the level of `range` that are not between `<` and `>`.
fn list_outside_angles<'a>(tokens: &'a Tokens, range: std::ops::Range<usize>) -> impl Iterator<Item = usize> + 'a {
    let mut depth = 0;
    tokens.level(range).filter(move |&index| {
        depth += i32::from(tokens.text(index) == "<") - i32::from(tokens.text(index) == ">");
        depth == 0
    })
}
