use cairn_protocol::editor::EditorOptions;
use cairn_protocol::{AREAS, Description, Direction, Error};
use cairn_test_support::{EditorKind, Project};
use schemars::SchemaGenerator;
use serde_json::json;

use super::schema::{definition, type_of};
use super::{check_page, table};

fn row(message: &Description, types: &mut SchemaGenerator) -> Vec<String> {
    let kind = format!("{:?}", message.direction).to_lowercase();
    let params = type_of((message.params)(types).as_value());
    let result = message.result.map(|result| type_of(result(types).as_value())).unwrap_or_default();
    vec![format!("`{}`", message.method), kind, params, result, message.doc.to_owned()]
}

#[test]
fn the_protocol_page_is_current() {
    let mut types = SchemaGenerator::default();
    types.subschema_for::<Error>();
    types.subschema_for::<EditorOptions>();
    let mut page = String::new();
    for (title, messages) in AREAS {
        let rows: Vec<_> = messages.iter().map(|message| row(message, &mut types)).collect();
        page += &format!("## {title}\n\n{}", table(&["method", "kind", "parameters", "result", "meaning"], &rows));
    }
    let mut definitions: Vec<_> = types.definitions().iter().collect();
    definitions.sort_by_key(|(name, _)| *name);
    page += "## Types\n\nA field marked `?` may be left out.\n\n";
    page.extend(definitions.into_iter().map(|(name, schema)| definition(name, schema)));
    check_page("protocol.md", &page);
}

#[test]
fn every_documented_request_has_a_handler() {
    let project = crate::library();
    let editor = project.editor(EditorKind::Helix);
    let messages = AREAS.iter().flat_map(|(_, messages)| *messages);
    for message in messages.filter(|message| message.direction == Direction::Request) {
        let error = editor.try_request(message.method, json!("no request takes a string")).unwrap_err();
        assert!(error["message"].as_str().unwrap().starts_with("the parameters of"), "{}: {error}", message.method);
    }
}

#[test]
fn every_editor_command_is_documented() {
    let page = std::fs::read_to_string(Project::repository().join("docs/protocol.md")).unwrap();
    let mut documented: Vec<_> = page.split('`').filter(|code| code.starts_with("cairn.")).collect();
    let project = crate::library();
    let editor = project.editor(EditorKind::Helix);
    let offered = editor.initialized["capabilities"]["executeCommandProvider"]["commands"].as_array().unwrap();
    let mut offered: Vec<_> = offered.iter().map(|name| name.as_str().unwrap()).collect();
    documented.sort();
    offered.sort();
    assert_eq!(documented, offered);
}
