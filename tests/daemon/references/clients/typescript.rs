//! JSON Schema, as TypeScript.

use cairn_protocol::Direction;
use serde_json::Value;

use super::super::schema::{alternatives, properties, reference};
use super::{HEADER, Protocol, get_summary, is_required, list_literals, list_type_names};

pub(super) fn generate(protocol: &Protocol) -> String {
    let mut source = format!("// {HEADER}\n");
    for (interface, direction) in [
        ("Requests", Direction::Request),
        ("Notifications", Direction::Notification),
        ("Questions", Direction::Question),
    ] {
        source += &format!("\nexport interface {interface} {{\n");
        for method in protocol.methods.iter().filter(|method| method.direction == direction) {
            let result = method.result.as_ref().map(|result| format!("; result: {}", format_type(result, "")));
            let params = format_type(&method.params, "");
            source += &format!("  \"{}\": {{ params: {params}{} }};\n", method.name, result.unwrap_or_default());
        }
        source += "}\n";
    }
    for (name, schema) in &protocol.definitions {
        source += &format!("\n{}export type {name} = {};\n", format_comment(schema, ""), format_type(schema, ""));
    }
    source
}

fn format_comment(schema: &Value, indent: &str) -> String {
    match get_summary(schema).replace("*/", "*\\/") {
        summary if summary.is_empty() => summary,
        summary => format!("{indent}/** {summary} */\n"),
    }
}

/// A struct with a flattened field has both properties and a reference or alternatives, which makes an intersection.
fn format_type(schema: &Value, indent: &str) -> String {
    let mut parts: Vec<String> = reference(schema).map(str::to_owned).into_iter().collect();
    if properties(schema).next().is_some() {
        parts.push(format_fields(schema, indent));
    }
    let mut variants = list_literals(schema);
    variants.extend(alternatives(schema).map(|variant| format_type(variant, indent)));
    if parts.is_empty() && variants.is_empty() {
        variants.extend(list_type_names(schema).into_iter().map(|name| format_builtin(name, schema, indent)));
    }
    if !variants.is_empty() {
        let union = variants.join(" | ");
        parts.push(if parts.is_empty() { union } else { format!("({union})") });
    }
    if parts.is_empty() { "unknown".to_owned() } else { parts.join(" & ") }
}

fn format_fields(schema: &Value, indent: &str) -> String {
    let field_indent = format!("{indent}  ");
    let format_field = |(name, field): (&String, &Value)| {
        let comment = format_comment(field, &field_indent);
        let optional = if is_required(schema, name) { "" } else { "?" };
        format!("{comment}{field_indent}{name}{optional}: {};\n", format_type(field, &field_indent))
    };
    format!("{{\n{}{indent}}}", properties(schema).map(format_field).collect::<String>())
}

fn format_builtin(type_name: &str, schema: &Value, indent: &str) -> String {
    match type_name {
        "integer" => "number".to_owned(),
        "array" => format!("Array<{}>", format_type(&schema["items"], indent)),
        "object" => format!("{{ [key: string]: {} }}", format_type(&schema["additionalProperties"], indent)),
        _ => type_name.to_owned(),
    }
}
