//! JSON Schema, as Markdown.

use serde_json::Value;

use super::{cell, table};

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The name of the definition that `schema` refers to.
pub fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

pub fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    list(&schema["oneOf"]).chain(list(&schema["anyOf"]))
}

/// The type in a few words, linking to its definition.
pub fn type_of(schema: &Value) -> String {
    if let Some(name) = reference(schema) {
        return format!("[{name}](#{})", name.to_lowercase());
    }
    let of_kind = |kind: &Value| match kind.as_str().unwrap_or("any") {
        "array" => format!("list of {}", type_of(&schema["items"])),
        "object" if schema["additionalProperties"].is_object() => {
            format!("map to {}", type_of(&schema["additionalProperties"]))
        }
        kind => kind.to_owned(),
    };
    let mut choices: Vec<_> =
        schema.get("const").into_iter().chain(list(&schema["enum"])).map(|it| format!("`{it}`")).collect();
    choices.extend(alternatives(schema).map(type_of));
    if choices.is_empty() {
        choices.extend(list(&schema["type"]).map(of_kind));
    }
    if choices.is_empty() { of_kind(&schema["type"]) } else { choices.join(" or ") }
}

fn field_name(schema: &Value, name: &str) -> String {
    format!("`{name}{}`", if list(&schema["required"]).any(|required| required == name) { "" } else { "?" })
}

/// A variant's fields, tag first.
fn variant(schema: &Value) -> String {
    let field = |(name, field): (&String, &Value)| format!("{}: {}", field_name(schema, name), type_of(field));
    let (tags, others): (Vec<_>, Vec<_>) = properties(schema).partition(|(_, field)| field.get("const").is_some());
    let mut parts: Vec<_> = tags.into_iter().chain(others).map(field).collect();
    if parts.is_empty() {
        return type_of(schema);
    }
    parts.extend(reference(schema).map(|_| format!("the fields of {}", type_of(schema))));
    let nested: Vec<_> = alternatives(schema).map(|nested| format!("({})", variant(nested))).collect();
    parts.extend((!nested.is_empty()).then(|| format!("one of {}", nested.join(", "))));
    parts.join(", ")
}

pub fn definition(name: &str, schema: &Value) -> String {
    let field =
        |(name, field): (&String, &Value)| vec![field_name(schema, name), type_of(field), description(field).into()];
    let fields = table(&["field", "type", "meaning"], &properties(schema).map(field).collect::<Vec<_>>());
    let variants: Vec<_> = alternatives(schema).map(|it| vec![variant(it), description(it).to_owned()]).collect();
    let body = match fields + &table(&["one of", "meaning"], &variants) {
        body if !body.is_empty() => body,
        _ if type_of(schema) == "object" => "No fields.\n\n".to_owned(),
        _ => format!("{}\n\n", type_of(schema)),
    };
    let about = Some(cell(description(schema))).filter(|about| !about.is_empty()).map(|about| about + "\n\n");
    format!("### {name}\n\n{}{body}", about.unwrap_or_default())
}
