//! Decides the unresolved names in attributes, whose scope is that of the item that has the attribute.

use cairn_language_api::refactor::Rename;
use cairn_language_api::{Database, Name, Site, Span, SymbolId, SymbolKind};

use super::attributes::{Attributes, find_enclosing_attribute};
use super::tokens::{find_path_start, list_inline_modules};
use crate::resolve::Modules;
use crate::syntax::{TokenKind, Tokens};

/// Attributes whose arguments are a list of options.
const OPTION_ATTRIBUTES: [&str; 11] =
    ["serde", "arg", "clap", "command", "value", "group", "strum", "sqlx", "schemars", "ts", "pyo3"];
/// Options whose string is a path.
const PATH_OPTIONS: [&str; 11] = [
    "default",
    "with",
    "serialize_with",
    "deserialize_with",
    "skip_serializing_if",
    "schema_with",
    "getter",
    "from",
    "into",
    "try_from",
    "remote",
];

/// Returns whether `site` refers to one of `symbols`, or `None` if it is in no attribute or cannot be decided.
pub(super) fn resolve_attribute_site(
    database: &dyn Database,
    tokens: &Tokens,
    site: &Site,
    symbols: &[SymbolId],
) -> Option<bool> {
    let index = tokens.at(site.reference.span.start as usize);
    let attribute = find_enclosing_attribute(tokens, index)?;
    if site.container().is_some_and(|container| database.symbol(container).kind == SymbolKind::Macro) {
        return None;
    }
    let list = tokens.enclosing(index)?;
    let is_string = tokens.kind(index) == TokenKind::Quoted;
    let has_options = OPTION_ATTRIBUTES.contains(&tokens.previous(list));
    if has_options && !is_string && matches!(tokens.previous(index), "(" | ",") && tokens.text(index + 1) != "::" {
        return Some(false);
    }
    let is_derivable = matches!(
        database.symbol(symbols[0]).kind,
        SymbolKind::Trait | SymbolKind::Macro | SymbolKind::Module | SymbolKind::Function
    );
    if tokens.previous(list) == "derive" && !is_derivable {
        return Some(false);
    }
    let is_field = database.symbol(symbols[0]).kind == SymbolKind::Field;
    if matches!(tokens.text(attribute + 1), "error" | "display") && (is_string || is_leading_field(tokens, index)) {
        let is_label =
            |other: usize| Name::new(tokens.text(other)) == site.reference.name && tokens.text(other + 1) == "=";
        let is_own_attribute = |&field: &SymbolId| {
            let owner =
                database.parent_of(field).filter(|owner| owner.file == site.file).map(|owner| database.symbol(owner));
            owner.is_some_and(|owner| (owner.span.start..owner.name_span.start).contains(&site.reference.span.start))
        };
        return is_field
            .then(|| symbols.iter().any(is_own_attribute) && !(is_string && tokens.inside(list).any(is_label)));
    }
    let segments: Vec<&str> = if is_string && tokens.previous(list) == "!" {
        // A capture of a format string.
        let start = site.reference.span.start as usize - tokens.range(index).start;
        vec![tokens.text(index).get(start..start + site.reference.span.range().len())?]
    } else if is_string {
        let key = tokens.text(index.checked_sub(2)?);
        if !has_options || !PATH_OPTIONS.contains(&key) {
            // The other options of serde are labels in data.
            return (tokens.previous(list) == "serde" && key != "bound").then_some(false);
        }
        let length = site.reference.span.end as usize - tokens.range(index).start;
        tokens.text(index).get(1..length)?.split("::").collect()
    } else {
        let start = find_path_start(tokens, index);
        let is_path = start < index
            || matches!(tokens.text(index + 1), "(" | "::")
            || tokens.previous(index) == "=" && has_options;
        let is_item = is_path || tokens.text(index).starts_with(char::is_uppercase);
        if !is_item || matches!(tokens.previous(start), "." | ">") || tokens.text(start) == "::" {
            return None;
        }
        (start..=index).step_by(2).map(|segment| tokens.name(segment)).collect()
    };
    if is_field {
        return Some(false);
    }
    let module = list_inline_modules(database, site.file, site.reference.span.start).pop();
    let targets =
        Modules::of(database).linked(site.file, module, &segments.into_iter().map(Name::new).collect::<Vec<_>>());
    let match_count = targets.iter().filter(|target| symbols.contains(target)).count();
    (!targets.is_empty() && (match_count == 0 || match_count == targets.len())).then_some(match_count > 0)
}

/// `.name` with no receiver, which thiserror reads as a field.
fn is_leading_field(tokens: &Tokens, index: usize) -> bool {
    tokens.previous(index) == "." && matches!(tokens.previous(index - 1), "," | "=" | "(" | "&")
}

/// displaydoc reads the doc comment of a struct or a variant as a format string.
pub(super) fn update_display_docs(rename: &mut Rename, text: &str, tokens: &Tokens, field: SymbolId) {
    let database = rename.rewrite.database;
    let Some(owner) = database.parent_of(field) else { return };
    let derives_display =
        |symbol| Attributes::of_symbol(tokens, database.symbol(symbol)).find_derive(&["Display"]).is_some();
    if !derives_display(owner) && !database.parent_of(owner).is_some_and(derives_display) {
        return;
    }
    let header = Span { start: database.symbol(owner).span.start, end: database.symbol(owner).signature.start };
    for (offset, opening) in header.of(text).match_indices(&format!("{{{}", rename.old)) {
        let end = header.start as usize + offset + opening.len();
        if text[end..].starts_with(['}', ':']) && !header.of(text)[..offset].ends_with('{') {
            rename.rewrite.replace(field.file, (end - rename.old.len()..end).into(), rename.new);
        }
    }
}
