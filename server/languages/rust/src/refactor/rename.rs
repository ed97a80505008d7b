//! Rust's corrections to a proposed rename.

use std::collections::BTreeSet;

use cairn_language_api::refactor::{RefactorError, Rename, Rewrite};
use cairn_language_api::{SymbolId, SymbolKind};

use super::attribute_sites::{resolve_attribute_site, update_display_docs};
use super::attributes::{Attributes, find_enclosing_attribute};
use super::collisions::check_collisions;
use super::derived_names::keep_derived_names;
use super::fixed_names::check_fixed_name;
use super::hidden_uses::add_hidden_uses;
use super::pasted_names::{report_pasted_names, report_stringified_names};
use super::tokens::{expand_shorthand, get_header, with_tokens};
use super::unresolved::remove_unrelated_sites;
use super::{docs, module_files};
use crate::resolve::Modules;
use crate::syntax::{TokenKind, Tokens};

pub(super) fn adjust_rename(rename: &mut Rename) -> Result<(), RefactorError> {
    check_collisions(rename)?;
    let mut symbols = rename.symbols.clone();
    symbols.sort();
    for symbols in symbols.chunk_by(|left, right| left.file == right.file) {
        let text = rename.rewrite.read_text(symbols[0].file)?;
        let tokens = Tokens::new(&text);
        symbols.iter().try_for_each(|&symbol| adjust_declaration(rename, &text, &tokens, symbol))?;
    }
    report_shadowed_macros(rename)?;
    add_hidden_uses(rename);
    report_pasted_names(rename);
    report_stringified_names(rename);
    docs::update_for_rename(&mut rename.rewrite, &rename.symbols, rename.new);
    resolve_attribute_sites(rename)?;
    remove_unrelated_sites(&mut rename.rewrite, &rename.symbols, &mut rename.unresolved_sites)?;
    expand_shorthands(rename)?;
    // The `mod` lines that would miss their files are those that get the new name.
    module_files::update_module_files(&mut rename.rewrite).map(drop)
}

fn adjust_declaration(rename: &mut Rename, text: &str, tokens: &Tokens, symbol: SymbolId) -> Result<(), RefactorError> {
    let kind = rename.rewrite.database.symbol(symbol).kind;
    if kind == SymbolKind::Module {
        return move_module_files(&mut rename.rewrite, symbol, rename.new);
    }
    check_fixed_name(rename, text, tokens, symbol);
    if kind == SymbolKind::Field {
        update_display_docs(rename, text, tokens, symbol);
    }
    if matches!(kind, SymbolKind::Field | SymbolKind::Variant) && keep_derived_names(rename, text, tokens, symbol) {
        rename.unresolved_sites.retain(|site| {
            let index = tokens.at(site.reference.span.start as usize);
            site.file != symbol.file
                || tokens.kind(index) != TokenKind::Quoted
                || find_enclosing_attribute(tokens, index).is_none()
        });
    }
    Ok(())
}

/// A later `macro_rules!` of the same name shadows an earlier one, but a call is resolved to both.
fn report_shadowed_macros(rename: &mut Rename) -> Result<(), RefactorError> {
    let database = rename.rewrite.database;
    let requested = rename.symbols[0];
    let is_sibling_macro = |&&other: &&SymbolId| {
        other.file == requested.file
            && database.symbol(other).kind == SymbolKind::Macro
            && database.parent_of(other) == database.parent_of(requested)
    };
    for &other in rename.symbols[1..].iter().filter(is_sibling_macro) {
        with_tokens(&mut rename.rewrite, other.file, |rewrite, tokens| {
            if !Attributes::of_symbol(tokens, database.symbol(other)).has("cfg") {
                rewrite.add_ambiguous_declaration(other, "this macro has the same name, and would be renamed too");
            }
        })?;
    }
    Ok(())
}

fn resolve_attribute_sites(rename: &mut Rename) -> Result<(), RefactorError> {
    let Rename { new, symbols, unresolved_sites, rewrite, .. } = rename;
    for file in unresolved_sites.iter().map(|site| site.file).collect::<BTreeSet<_>>() {
        with_tokens(rewrite, file, |rewrite, tokens| {
            unresolved_sites.retain(|site| {
                let is_use = (site.file == file)
                    .then(|| resolve_attribute_site(rewrite.database, tokens, site, symbols))
                    .flatten();
                if is_use == Some(true) {
                    rewrite.replace(file, site.reference.span, *new);
                }
                is_use.is_none()
            });
        })?;
    }
    Ok(())
}

fn expand_shorthands(rename: &mut Rename) -> Result<(), RefactorError> {
    let reason = rename.describe_unresolved_site();
    let Rename { new, sites, unresolved_sites, rewrite, .. } = rename;
    let certain_sites = sites.iter().copied().filter(|site| site.reference.shorthand).map(|site| (site, true));
    let ambiguous_sites = unresolved_sites.extract_if(.., |site| site.reference.shorthand).map(|site| (site, false));
    let shorthands: Vec<_> = certain_sites.chain(ambiguous_sites).collect();
    for shorthands in shorthands.chunk_by(|left, right| left.0.file == right.0.file) {
        with_tokens(rewrite, shorthands[0].0.file, |rewrite, tokens| {
            for (site, is_certain) in shorthands {
                match expand_shorthand(tokens, site, new) {
                    (span, text) if *is_certain => rewrite.replace(site.file, span, text),
                    edit => rewrite.add_ambiguous_edit(site.file, site.reference.line, &reason, edit),
                }
            }
        })?;
    }
    Ok(())
}

/// A module's file and its children's directory are named after it.
fn move_module_files(rewrite: &mut Rewrite, module: SymbolId, new: &str) -> Result<(), RefactorError> {
    let database = rewrite.database;
    if with_tokens(rewrite, module.file, |_, tokens| get_header(tokens, database, module).has("path"))? {
        return Ok(());
    }
    let old = database.name_of(module);
    let declaring_file = Modules::of(database).file(module.file);
    let parent = module_files::get_declaration_directory(database, module, &declaring_file.directory);
    let (Ok(directory), Ok(file)) = (parent.join(old), parent.join(&format!("{old}.rs"))) else { return Ok(()) };
    let is_inside = |line: SymbolId| database.symbol(module).span.contains(database.symbol(line).name_span.start);
    let children = declaring_file.children.iter().filter(|&&(line, _)| is_inside(line));
    let paths = children.map(|&(_, child)| &database.file(child).path);
    for path in paths.filter(|&path| *path == file || path.is_within(&directory)) {
        let destination = parent.join(&[new.trim_start_matches("r#"), &path[directory.len()..]].concat());
        rewrite.moves.extend(destination.map(|destination| (path.clone(), destination)));
    }
    Ok(())
}
