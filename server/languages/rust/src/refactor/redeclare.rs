//! The `mod` lines that lead to a module under its new parent.

use std::collections::BTreeSet;

use cairn_language_api::refactor::text::{extend_to_lines, get_indentation};
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{FileId, RelPath, Span, SymbolId};

use super::module_files::get_new_child_directory;
use super::module_macros::{Extractions, find_module_expansion, is_declared_by_macro};
use super::module_tree::{ModuleMove, ModuleTree, NewParent};
use super::tokens::{find_visibility, get_header, with_tokens};
use crate::resolve::Modules;
use crate::syntax::{Header, Tokens};

/// A `mod` line that has been taken out of its parent.
struct OldDeclaration {
    /// Its docs and attributes.
    attributes: String,
    is_public: bool,
    is_private: bool,
    /// For `#[macro_use]`, the lines that it stood on, since its order in the text matters.
    macro_use_lines: Option<Span>,
}

/// Takes the `mod` line out of the old parent and writes it into the new one, which is created if need be.
/// `declared` has the directories of the modules that earlier calls have declared.
pub(super) fn redeclare_module(
    rewrite: &mut Rewrite,
    tree: &ModuleTree,
    (moved, parent): (&ModuleMove, &NewParent),
    declared: &mut BTreeSet<RelPath>,
    extractions: &mut Extractions,
) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let line = moved.declaration;
    let old = if is_declared_by_macro(database, line) {
        let Some(expansion) = find_module_expansion(database, line) else {
            let reason = "a macro declares this module, and does more with its name than declare and import it";
            rewrite.add_obstacle(line.file, database.symbol(line).line, reason);
            return Ok(());
        };
        let path = format!("crate::{}", tree.get_new_path(&tree.get_chain(moved.file)).join("::"));
        extractions.add(database, line, expansion.format_import(&path));
        OldDeclaration {
            is_private: !expansion.is_public,
            is_public: expansion.is_public,
            attributes: expansion.attributes,
            macro_use_lines: None,
        }
    } else {
        remove_declaration(rewrite, line)?
    };
    if old.macro_use_lines.is_some() && (parent.host != line.file || database.symbol(line).parent.is_some()) {
        let reason = "the order of this line in the text decides where the module's macros can be used";
        rewrite.add_obstacle(line.file, database.symbol(line).line, reason);
    }

    let uses_mod_files = Modules::of(database)
        .package_files(moved.file)
        .iter()
        .any(|&file| database.file(file).path.file_name() == "mod.rs");
    // A crate that documents its public modules may deny `missing_docs`, which new ones must then pass too.
    let moved_text = rewrite.read_text(moved.file)?;
    let is_documented = ["//!", "/*!", "#![doc"].iter().any(|marker| moved_text.contains(marker))
        || ["///", "/**", "#[doc"].iter().any(|marker| old.attributes.contains(marker));
    let docs = if old.is_public && is_documented { format!("/// Holds `{}`.\n", moved.name) } else { String::new() };
    let parent_attributes = docs + if old.macro_use_lines.is_some() { "#[macro_use]\n" } else { "" };

    let mut directory = get_new_child_directory(rewrite, parent.host);
    let mut created_parent = None;
    for (name, attributes) in
        parent.missing.iter().map(|name| (name, &parent_attributes)).chain([(&moved.name, &old.attributes)])
    {
        let is_in_root = created_parent.is_none() && tree.get_chain(parent.host).is_empty();
        let visibility = match old.is_public {
            true => "pub ",
            false if is_in_root && old.is_private => "",
            false => "pub(crate) ",
        };
        let declaration = format!("{attributes}{visibility}mod {name};\n");
        let name = name.trim_start_matches("r#");
        let create_error = |_| RefactorError::Refused(format!("`{name}` cannot be the name of a module"));
        let file =
            directory.join(&[name, if uses_mod_files { "/mod.rs" } else { ".rs" }].concat()).map_err(create_error)?;
        directory = directory.join(name).map_err(create_error)?;
        match (created_parent.replace(file), old.macro_use_lines) {
            _ if !declared.insert(directory.clone()) => {}
            (Some(path), _) => rewrite.creations.entry(path).or_default().push_str(&declaration.replace("\r\n", "\n")),
            (None, Some(lines)) => rewrite.replace(line.file, lines, declaration),
            (None, None) => add_declaration(rewrite, tree, parent.host, &declaration)?,
        }
    }
    Ok(())
}

fn remove_declaration(rewrite: &mut Rewrite, line: SymbolId) -> Result<OldDeclaration, RefactorError> {
    let database = rewrite.database;
    let symbol = database.symbol(line);
    let text = rewrite.read_text(line.file)?;
    let tokens = Tokens::new(&text);
    let visibility = find_visibility(&tokens, database, line);
    let newline = format!("\n{}", get_indentation(&text, symbol.span.start as usize));
    let lines = extend_to_lines(&text, symbol.span);
    rewrite.replace(line.file, lines, "");
    Ok(OldDeclaration {
        attributes: text[symbol.span.start as usize..symbol.signature.start as usize].replace(&newline, "\n"),
        is_public: visibility.len() == 1,
        is_private: visibility.is_empty(),
        macro_use_lines: get_header(&tokens, database, line).has("macro_use").then_some(lines),
    })
}

/// Writes `declaration` after the file's last `mod` line that stays, or else before its first item.
fn add_declaration(
    rewrite: &mut Rewrite,
    tree: &ModuleTree,
    host: FileId,
    declaration: &str,
) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let text = rewrite.read_text(host)?;
    let children = Modules::of(database).file(host).children;
    with_tokens(rewrite, host, |rewrite, tokens| {
        let is_leaving =
            |line: SymbolId| tree.moves.iter().any(|moved| moved.declaration == line && moved.parent.is_some());
        let is_top_level = |line: SymbolId| {
            line.file == host && tokens.enclosing(tokens.at(database.symbol(line).name_span.start as usize)).is_none()
        };
        let last_line = children.iter().map(|&(line, _)| line).rfind(|&line| !is_leaving(line) && is_top_level(line));
        let first_item = Header::inner(tokens, 0).attributes.end;
        let (offset, insertion) = match last_line.map(|line| database.symbol(line).span.end as usize) {
            Some(end) => {
                let comment =
                    text[end..].lines().next().filter(|rest| rest.trim().is_empty() || rest.trim().starts_with("//"));
                (end + comment.map_or(0, str::len), format!("\n{}", declaration.trim_end()))
            }
            None if first_item == tokens.count() => (text.len(), format!("\n{declaration}")),
            None => (Header::before(tokens, first_item).first_byte(), format!("{declaration}\n")),
        };
        rewrite.insert(host, offset, insertion);
    })
}
