//! Items that the linker, a macro or another language looks up by name.

use cairn_language_api::refactor::Rename;
use cairn_language_api::refactor::text::{LineIndex, find_words};
use cairn_language_api::{Name, SymbolId, SymbolKind};

use super::attributes::{Attribute, Attributes};
use super::tokens::get_header;
use crate::resolve::Modules;
use crate::syntax::{TokenKind, Tokens};

/// Attributes that export an item under its own name, each with the option that overrides the name.
const EXPORT_ATTRIBUTES: [(&str, &str); 12] = [
    ("wasm_bindgen", "js_name"),
    ("napi", "js_name"),
    ("pyfunction", "name"),
    ("pyclass", "name"),
    ("pymethods", "name"),
    ("pymodule", "name"),
    ("export", "name"),
    ("server", "endpoint"),
    ("Object", "name"),
    ("graphql_object", "name"),
    ("tool", "name"),
    ("interface", "name"),
];

pub(super) fn check_fixed_name(rename: &mut Rename, text: &str, tokens: &Tokens, symbol: SymbolId) {
    let database = rename.rewrite.database;
    let attributes = Attributes::of_symbol(tokens, database.symbol(symbol));
    let is_command = |attribute: &Attribute| {
        attribute.name == "command"
            && (tokens.text(attribute.path.start) == "tauri" || attribute.path.len() == 1 && text.contains("tauri"))
    };
    let kind = database.symbol(symbol).kind;
    if kind == SymbolKind::Function
        && attributes.list.iter().any(is_command)
        && !attributes.has_option(&["command"], &["rename"])
    {
        return report_command_strings(rename, symbol);
    }
    let owner_attributes =
        database.parent_of(symbol).map(|owner| Attributes::of_symbol(tokens, database.symbol(owner)));
    let find_export = |&(name, option): &(&str, &str)| {
        let is_exported = attributes.has(name)
            || kind != SymbolKind::Function && owner_attributes.as_ref().is_some_and(|owner| owner.has(name));
        is_exported && !attributes.has_option(&[name, "pyo3", "graphql"], &[option, "skip"])
    };
    let reason = if let Some((attribute, option)) = EXPORT_ATTRIBUTES.into_iter().find(find_export) {
        format!("`#[{attribute}]` exports this under its name; first set `{option}` to the exported name")
    } else if matches!(kind, SymbolKind::Function | SymbolKind::Constant) && is_linked_by_name(rename, tokens, symbol) {
        "the compiler or the linker looks for this by its name".to_owned()
    } else if kind.is_type()
        && attributes.has_option(&["serde"], &["tag"])
        && kind != SymbolKind::Enum
        && !attributes.has_option(&["serde"], &["rename"])
    {
        "`#[serde(tag)]` writes this name to data; first add `#[serde(rename)]`".to_owned()
    } else {
        return report_serde_with(rename, symbol);
    };
    rename.rewrite.add_ambiguous_declaration(symbol, reason);
}

fn is_linked_by_name(rename: &Rename, tokens: &Tokens, symbol: SymbolId) -> bool {
    let database = rename.rewrite.database;
    let declaration = database.symbol(symbol);
    let header = get_header(tokens, database, symbol);
    let is_in_extern_block = tokens.enclosing(tokens.at(declaration.name_span.start as usize)).is_some_and(|brace| {
        tokens.previous(brace) == "extern" || tokens.kind(brace.wrapping_sub(1)) == TokenKind::Quoted
    });
    let is_exported = header
        .attributes
        .clone()
        .any(|index| matches!(tokens.text(index), "no_mangle" | "proc_macro" | "proc_macro_attribute"));
    let is_entry_point = rename.old == "main"
        && declaration.parent.is_none()
        && Modules::of(database).file(symbol.file).declaration.is_none();
    is_entry_point || is_exported || is_in_extern_block && !header.has("link_name")
}

/// A Tauri command is invoked by a string: `invoke("name")`, or `invoke("plugin:store|name")`.
fn report_command_strings(rename: &mut Rename, symbol: SymbolId) {
    let site_count = rename.rewrite.ambiguous_sites.len();
    for (file, text) in rename.rewrite.reader.search_source_files(&[rename.old]) {
        let lines = LineIndex::new(&text);
        for span in find_words(&text, rename.old) {
            if text[..span.start as usize].ends_with(['"', '\'', '`', '|'])
                && text[span.end as usize..].starts_with(['"', '\'', '`'])
            {
                rename.add_ambiguous_name(
                    file,
                    lines.get_line_number(span.start),
                    span,
                    "this string may name the command",
                );
            }
        }
    }
    if rename.rewrite.ambiguous_sites.len() == site_count {
        rename.rewrite.add_ambiguous_declaration(symbol, "a command is invoked by a string with its name");
    }
}

/// `#[serde(with = "path")]` calls `path::serialize` and `path::deserialize`.
fn report_serde_with(rename: &mut Rename, symbol: SymbolId) {
    let database = rename.rewrite.database;
    if !matches!(rename.old, "serialize" | "deserialize") || !database.symbol(symbol).kind.is_callable() {
        return;
    }
    let Some(owner) = database.parent_of(symbol).or_else(|| Modules::of(database).file(symbol.file).declaration) else {
        return;
    };
    let owner_name = database.name_of(owner);
    for (file, text) in rename.rewrite.reader.search_source_files(&[&format!("{owner_name}\"")]) {
        let tokens = Tokens::new(&text);
        let lines = LineIndex::new(&text);
        for index in (2..tokens.count()).filter(|&index| tokens.text(index - 2) == "with") {
            if tokens.string(index).and_then(|path| path.rsplit("::").next()).map(Name::new)
                == Some(database.symbol(owner).name)
            {
                let reason = format!("`with` calls `{owner_name}::{}` by its name", rename.old);
                rename.rewrite.add_ambiguous_site(
                    file,
                    lines.get_line_number(tokens.range(index).start as u32),
                    reason,
                );
            }
        }
    }
}
