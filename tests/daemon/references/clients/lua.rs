//! JSON Schema, as LuaCATS annotations.
//!
//! LuaCATS has no tagged unions, so an enum of structs becomes one class. A field is optional unless every variant
//! requires it. The plugin turns JSON's null into `nil`.

use serde_json::Value;

use super::super::schema::{alternatives, properties, reference};
use super::{HEADER, Protocol, get_summary, is_required, list_literals, list_type_names};

struct Field {
    name: String,
    types: Vec<String>,
    is_required: bool,
    summary: String,
}

pub(super) fn generate(protocol: &Protocol) -> String {
    let mut source = format!("---@meta\n-- {HEADER}\n");
    for (name, schema) in &protocol.definitions {
        let summary = get_summary(schema);
        source += &if summary.is_empty() { "\n".to_owned() } else { format!("\n--- {summary}\n") };
        let fields = collect_fields(schema, protocol);
        if fields.is_empty() {
            source += &format!("---@alias cairn.{name} {}\n", list_types(schema).join("|"));
            continue;
        }
        source += &format!("---@class cairn.{name}\n");
        for Field { name, mut types, is_required, summary } in fields {
            let is_nullable = types.extract_if(.., |type_name| type_name == "nil").count() > 0;
            let optional = if is_required && !is_nullable { "" } else { "?" };
            let comment = if summary.is_empty() { summary } else { format!(" # {summary}") };
            // A leading `public` or `private` would be read as the field's visibility.
            let visibility =
                if matches!(&*name, "public" | "protected" | "private" | "package") { "public " } else { "" };
            source += &format!("---@field {visibility}{name}{optional} {}{comment}\n", types.join("|"));
        }
    }
    source
}

fn collect_fields(schema: &Value, protocol: &Protocol) -> Vec<Field> {
    let mut fields =
        reference(schema).map(|name| collect_fields(&protocol.definitions[name], protocol)).unwrap_or_default();
    fields.extend(properties(schema).map(|(name, field)| Field {
        name: name.clone(),
        types: list_types(field),
        is_required: is_required(schema, name),
        summary: get_summary(field),
    }));
    let variants: Vec<_> = alternatives(schema).map(|variant| collect_fields(variant, protocol)).collect();
    for field in variants.iter().flatten() {
        if let Some(merged) = fields.iter_mut().find(|merged| merged.name == field.name) {
            let new_types: Vec<_> = field.types.iter().filter(|name| !merged.types.contains(name)).cloned().collect();
            merged.types.extend(new_types);
            continue;
        }
        let requires_field =
            |variant: &Vec<Field>| variant.iter().any(|other| other.name == field.name && other.is_required);
        let is_required = variants.iter().all(requires_field);
        fields.push(Field {
            name: field.name.clone(),
            types: field.types.clone(),
            is_required,
            summary: String::new(),
        });
    }
    fields
}

/// Returns the members of the union that `schema` describes.
fn list_types(schema: &Value) -> Vec<String> {
    let mut types = list_literals(schema);
    types.extend(reference(schema).map(|name| format!("cairn.{name}")));
    types.extend(alternatives(schema).flat_map(list_types));
    if types.is_empty() {
        types.extend(list_type_names(schema).into_iter().map(|type_name| match type_name {
            "null" => "nil".to_owned(),
            "array" => match &list_types(&schema["items"])[..] {
                [item] => format!("{item}[]"),
                items => format!("({})[]", items.join("|")),
            },
            "object" => format!("table<string, {}>", list_types(&schema["additionalProperties"]).join("|")),
            _ => type_name.to_owned(),
        }));
    }
    if types.is_empty() { vec!["any".to_owned()] } else { types }
}
