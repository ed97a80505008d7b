//! A descendant can use what a module imports privately, as in `use super::*`. When the descendant moves away, those
//! imports become `pub(crate)`.

use std::collections::BTreeSet;

use cairn_language_api::refactor::text::get_line_number;
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{Database, FileId, Name, Site, SymbolId, SymbolKind, Target};

use super::module_macros::{find_module_expansion, is_declared_by_macro};
use super::module_tree::ModuleTree;
use super::tokens::{get_span, with_tokens};
use crate::resolve::Modules;
use crate::syntax::{Header, TokenKind, Tokens, Visibility};

const GLOB_REASON: &str = "this glob would also import the module's private imports, which become `pub(crate)`";

/// What a moved file takes from a former ancestor.
pub(super) enum Demand {
    Name(Name),
    /// A glob import by this file.
    Glob(FileId),
}

/// Returns what follows the module at the token `index` of `file`: `a` and `b` in `module::{a, b::c}`.
pub(super) fn list_demands(tokens: &Tokens, file: FileId, index: usize) -> Vec<Demand> {
    if tokens.text(index + 1) != "::" {
        return Vec::new();
    }
    let entries = if tokens.text(index + 2) == "{" { tokens.inside(index + 2) } else { index + 2..index + 3 };
    let starts = tokens.level(entries.clone()).filter(|&entry| entry == entries.start || tokens.previous(entry) == ",");
    let create_demand = |entry| {
        if tokens.text(entry) == "*" { Demand::Glob(file) } else { Demand::Name(Name::new(tokens.name(entry))) }
    };
    starts.filter(|&entry| tokens.kind(entry) != TokenKind::Keyword).map(create_demand).collect()
}

/// Widens the imports of `module` that may supply one of `demands`, and adds their targets to `inaccessible`.
pub(super) fn widen_private_imports(
    rewrite: &mut Rewrite,
    tree: &ModuleTree,
    module: SymbolId,
    demands: &[Demand],
    inaccessible: &mut BTreeSet<SymbolId>,
) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let modules = Modules::of(database);
    let Some((_, file)) = modules.file(module.file).children.into_iter().find(|&(line, _)| line == module) else {
        let reason = "a module that leaves this inline module may use its private imports";
        rewrite.add_ambiguous_declaration(module, reason);
        return Ok(());
    };
    let sites = database.sites_in(file);
    let root = modules.file(file).root;
    with_tokens(rewrite, file, |rewrite, tokens| {
        let mut widened_names = Vec::new();
        for keyword in tokens.level(0..tokens.count()).filter(|&index| tokens.text(index) == "use") {
            let header = Header::before(tokens, keyword);
            let end = tokens.find(keyword..tokens.count(), ";").unwrap_or(tokens.count());
            let span = get_span(tokens, keyword..end);
            let import_sites: Vec<&Site> =
                sites.iter().filter(|site| span.contains(site.reference.span.start)).collect();
            let is_leaf = |site: &&Site| {
                let index = tokens.at(site.reference.span.start as usize);
                tokens.text(index + 1) != "::"
                    || tokens.text(index + 2) == "{" && tokens.find(tokens.inside(index + 2), "self").is_some()
            };
            let leaves: Vec<&Site> = import_sites.iter().copied().filter(is_leaf).collect();
            let has_glob = (keyword..end).any(|index| tokens.text(index) == "*");
            let is_demanded = |demand: &Demand| match *demand {
                Demand::Name(name) => {
                    leaves.iter().any(|site| site.reference.name == name)
                        || has_glob && !is_declared_or_imported(database, file, name)
                }
                Demand::Glob(user) => {
                    has_glob
                        || leaves.iter().any(|site| {
                            may_be_trait(database, tokens, site)
                                || database.facts(user).is_some_and(|facts| facts.mentions(site.reference.name))
                        })
                }
            };
            if !matches!(header.visibility(), Visibility::Private | Visibility::Super)
                || !demands.iter().any(is_demanded)
            {
                continue;
            }
            let imports_parent_glob = tokens.text(keyword + 1) == "super" && has_glob && tree.get_chain(file).len() > 1;
            if imports_parent_glob {
                let line = get_line_number(&database.unmasked_text(file), span);
                rewrite.add_obstacle(
                    file,
                    line,
                    "the moved module may rely on this glob for its grandparent's private names",
                );
            }
            let targets = leaves.iter().filter_map(|site| site.target.symbol());
            inaccessible.extend(targets.filter(|&target| {
                !modules.is_visible(target, root) && database.symbol(target).kind != SymbolKind::Macro
            }));
            widened_names.extend(leaves.iter().map(|site| site.reference.name));
            let qualifiers = tokens.range(header.qualifiers.start).start..span.start as usize + "use".len();
            rewrite.replace(file, qualifiers.into(), "pub(crate) use");
        }
        report_glob_importers(rewrite, tree, (module, file), &widened_names);
    })
}

fn is_declared_or_imported(database: &dyn Database, file: FileId, name: Name) -> bool {
    database.symbols_in(file).any(|(_, symbol)| symbol.name == name && symbol.parent.is_none())
        || Modules::of(database).private_imports(file).any(|import| import == Some(name))
        || Modules::of(database).file(file).children.iter().any(|&(line, _)| database.symbol(line).name == name)
}

/// A trait in scope is used without its name.
fn may_be_trait(database: &dyn Database, tokens: &Tokens, site: &Site) -> bool {
    match site.target {
        Target::Symbol(target, _) => database.symbol(target).kind == SymbolKind::Trait,
        _ => tokens.text(tokens.at(site.reference.span.start as usize)).starts_with(char::is_uppercase),
    }
}

/// A glob import of the module from outside it now brings `names` too, and they could shadow the prelude's.
fn report_glob_importers(
    rewrite: &mut Rewrite,
    tree: &ModuleTree,
    (module, module_file): (SymbolId, FileId),
    names: &[Name],
) {
    const PRELUDE_NAMES: [&str; 8] = ["Result", "Option", "Box", "Vec", "String", "Error", "Ok", "format"];
    let database = rewrite.database;
    if !PRELUDE_NAMES.iter().any(|&name| names.contains(&Name::new(name))) {
        return;
    }
    let descendants = tree.list_subtree(module_file);
    let is_flattened = is_declared_by_macro(database, module);
    if is_flattened && find_module_expansion(database, module).is_none_or(|expansion| expansion.glob_import.is_some()) {
        rewrite.add_ambiguous_declaration(module, GLOB_REASON);
    }
    for site in database.uses_of(&[module]).sites.iter().filter(|site| !descendants.contains(&site.file)) {
        let text = database.unmasked_text(site.file);
        let tokens = Tokens::new(&text);
        let index = tokens.at(site.reference.span.start as usize);
        let is_moved = rewrite.is_moved(site.file);
        if !is_moved && list_demands(&tokens, site.file, index).iter().any(|demand| matches!(demand, Demand::Glob(_))) {
            rewrite.add_ambiguous_site(site.file, site.reference.line, GLOB_REASON);
        }
    }
}
