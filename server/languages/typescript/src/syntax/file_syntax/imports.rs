//! Imports, re-exports, export lists and `require` declarations, flattened to one binding per name.

use cairn_language_api::{Binding, Import, ImportKind};
use tree_sitter::Node;

use super::{get_span, list_children};

/// Returns `None` if `statement` declares something of its own.
pub(super) fn parse_import(text: &str, statement: Node) -> Option<Import> {
    let get_text = |node: Node| get_span(node).of(text).trim_matches(['"', '\'']);
    let source = statement.child_by_field_name("source").map(get_text);
    let children = list_children(statement);
    // The imported name and the alias of each binding.
    let mut names: Vec<(&str, &str)> = Vec::new();
    let kind = match statement.kind() {
        "import_statement" if children.first()?.kind() == "string" => ImportKind::SideEffect,
        "import_statement" | "import_alias" => ImportKind::Private,
        "export_statement" if statement.child_by_field_name("declaration").is_some() => return None,
        "export_statement" if source.is_some() || children.first()?.kind() == "export_clause" => ImportKind::Export,
        "export_statement" => {
            names.push((get_text(*children.first().filter(|value| value.kind() == "identifier")?), "default"));
            ImportKind::Export
        }
        _ if children.iter().all(|&declarator| is_require(text, declarator)) => ImportKind::Private,
        _ => return None,
    };
    let expand_clause = |child: Node<'_>| child.kind() == "import_clause";
    let mut parts: Vec<Node> = children.iter().copied().filter(|&child| !expand_clause(child)).collect();
    for part in children.iter().copied().filter(|&child| expand_clause(child)).flat_map(list_children) {
        match part.kind() {
            "identifier" => names.push(("default", get_text(part))),
            _ => parts.push(part),
        }
    }
    for part in parts {
        match part.kind() {
            "named_imports" | "export_clause" => {
                names.extend(list_children(part).into_iter().filter_map(|specifier| {
                    let name = get_text(specifier.child_by_field_name("name")?);
                    Some((name, specifier.child_by_field_name("alias").map_or(name, get_text)))
                }))
            }
            "namespace_import" | "namespace_export" => {
                names.extend(part.named_child(0).map(|alias| ("*", get_text(alias))))
            }
            _ => {}
        }
    }
    let keyword = if kind == ImportKind::Export { "export" } else { "import" };
    let suffix = source.map(|source| format!(" from \"{source}\"")).unwrap_or_default();
    let create_binding = |(name, alias): (&str, &str)| Binding {
        name: name.to_owned(),
        local_name: alias.to_owned(),
        canonical_text: match name {
            _ if kind == ImportKind::SideEffect => format!("import \"{}\"", source.unwrap_or_default()),
            "*" if alias == "*" => format!("{keyword} *{suffix}"),
            "*" => format!("{keyword} * as {alias}{suffix}"),
            _ if name == alias => format!("{keyword} {{ {name} }}{suffix}"),
            _ => format!("{keyword} {{ {name} as {alias} }}{suffix}"),
        },
    };
    if names.is_empty() && source.is_some() {
        names.push(("*", "*"));
    }
    Some(Import { span: get_span(statement), kind, bindings: names.into_iter().map(create_binding).collect() })
}

/// Returns `true` for `name = require("module")`.
fn is_require(text: &str, declarator: Node) -> bool {
    let call = declarator.child_by_field_name("value").filter(|value| value.kind() == "call_expression");
    let get_field = |name| call?.child_by_field_name(name);
    get_field("function").is_some_and(|callee| get_span(callee).of(text) == "require")
        && get_field("arguments")
            .is_some_and(|list| matches!(list_children(list)[..], [module] if module.kind() == "string"))
}
