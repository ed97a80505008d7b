use cairn_test_support::Project;
use serde_json::Value;

use super::schema::{description, properties, reference, type_of};
use super::{cell, check_page, table};

fn resolve<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    reference(schema).map_or(schema, |name| &root["$defs"][name])
}

fn section(root: &Value, name: &str, field: &Value) -> String {
    let (name, schema) = match &field["additionalProperties"] {
        Value::Object(_) => (format!("{name}.NAME"), resolve(root, &field["additionalProperties"])),
        _ => (name.to_owned(), resolve(root, field)),
    };
    let row = |(key, field): (&String, &Value)| {
        let default = field.get("default").filter(|default| !default.is_null()).map(|default| format!("`{default}`"));
        let kind = type_of(resolve(root, field)).replace(" or null", "");
        vec![format!("`{key}`"), kind, default.unwrap_or_default(), description(field).to_owned()]
    };
    let rows: Vec<_> = properties(schema).map(row).collect();
    assert!(!rows.is_empty(), "{name} is not a section");
    format!("## [{name}]\n\n{}\n\n{}", cell(description(schema)), table(&["key", "type", "default", "meaning"], &rows))
}

#[test]
fn the_settings_page_is_current() {
    let root = Project::new(&[]).json(&["schema"]);
    check_page("settings.md", &properties(&root).map(|(name, field)| section(&root, name, field)).collect::<String>());
}
