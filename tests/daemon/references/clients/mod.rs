//! Generates the editor clients' protocol types from the JSON schemas of the Rust types.

mod lua;
mod typescript;

use std::collections::BTreeMap;

use cairn_protocol::editor::EditorOptions;
use cairn_protocol::{AREAS, Direction, Error};
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::check_file;

const HEADER: &str = "Generated from the Rust types: UPDATE_DOCS=1 cargo test --test daemon references";

struct Protocol {
    methods: Vec<Method>,
    definitions: BTreeMap<String, Value>,
}

struct Method {
    name: &'static str,
    direction: Direction,
    params: Value,
    result: Option<Value>,
}

/// A field with a default is optional in what a client sends, and present in what it receives. A type that travels
/// in both directions gets the optional form.
fn describe_protocol() -> Protocol {
    let mut sent = SchemaSettings::default().for_deserialize().into_generator();
    let mut received = SchemaSettings::default().for_serialize().into_generator();
    sent.subschema_for::<EditorOptions>();
    received.subschema_for::<Error>();
    let mut methods = Vec::new();
    for message in AREAS.iter().flat_map(|(_, messages)| *messages) {
        let (params_types, result_types) = match message.direction {
            Direction::Request => (&mut sent, &mut received),
            Direction::Notification | Direction::Question => (&mut received, &mut sent),
        };
        methods.push(Method {
            name: message.method,
            direction: message.direction,
            params: (message.params)(params_types).into(),
            result: message.result.map(|result| result(result_types).into()),
        });
    }
    let definitions = received.take_definitions(false).into_iter().chain(sent.take_definitions(false)).collect();
    Protocol { methods, definitions }
}

fn is_required(schema: &Value, field_name: &str) -> bool {
    super::schema::list(&schema["required"]).any(|required| required == field_name)
}

/// Returns the JSON literals that `schema` allows, if it is a constant or an enumeration.
fn list_literals(schema: &Value) -> Vec<String> {
    schema.get("const").into_iter().chain(super::schema::list(&schema["enum"])).map(Value::to_string).collect()
}

fn list_type_names(schema: &Value) -> Vec<&str> {
    std::iter::once(&schema["type"]).chain(super::schema::list(&schema["type"])).filter_map(Value::as_str).collect()
}

/// Returns the description of `schema` on one line.
fn get_summary(schema: &Value) -> String {
    super::schema::description(schema).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn typescript_types_are_current() {
    check_file("editor-clients/vscode/src/protocol.ts", &typescript::generate(&describe_protocol()));
}

#[test]
fn lua_types_are_current() {
    check_file("editor-clients/neovim/lua/cairn/protocol.lua", &lua::generate(&describe_protocol()));
}
