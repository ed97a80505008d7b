//! Buffers, workspace symbols and the call hierarchy.

use cairn_test_support::{Editor, EditorKind, Project};
use serde_json::{Value, json};

use crate::{MANIFEST, library};

fn names(editor: &Editor, query: &str) -> Vec<String> {
    let symbols = editor.request("workspace/symbol", json!({"query": query}));
    symbols.as_array().unwrap().iter().map(|symbol| symbol["name"].as_str().unwrap().to_owned()).collect()
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

fn change(editor: &Editor, version: u32, range: Value, text: &str) {
    let document = json!({"uri": editor.uri("src/lib.rs"), "version": version});
    let params = json!({"textDocument": document, "contentChanges": [{"range": range, "text": text}]});
    editor.notify("textDocument/didChange", params);
}

#[test]
fn nothing_that_a_languages_own_server_offers_is_doubled() {
    let project = library();
    let editor = project.editor(EditorKind::Plugin);
    for provider in ["rename", "definition", "references", "documentFormatting", "documentSymbol"] {
        assert_eq!(editor.initialized["capabilities"][format!("{provider}Provider")], Value::Null);
    }
    editor.open("src/lib.rs");
    editor.replace("src/lib.rs", "greet() + 1", "greet(( + 1");
    for method in ["hover", "completion", "codeLens", "documentLink"] {
        assert_eq!(editor.request(&format!("textDocument/{method}"), editor.at("src/lib.rs", "greet")), Value::Null);
    }
    assert_eq!(editor.code_actions("src/lib.rs", "greet"), [] as [Value; 0]);
    assert_eq!(editor.received("textDocument/publishDiagnostics"), [] as [Value; 0]);
}

#[test]
fn symbols_match_loosely_with_the_exact_name_first() {
    let source = "fn load_all_rows() {}\nfn load() {}\nstruct Table;\nimpl Table { fn reload(&self) {} }\n";
    let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", source)]);
    let editor = project.editor(EditorKind::Helix);
    assert_eq!(names(&editor, "load"), ["load", "load_all_rows", "reload"]);
    assert_eq!(names(&editor, "lar"), ["load_all_rows"]);
    assert_eq!(names(&editor, "Table::rel"), ["reload"]);
    assert_eq!(names(&editor, "").len(), 4);
}

#[test]
fn changes_sent_in_a_burst_apply_in_order_before_the_next_request() {
    let project = library();
    let editor = project.editor(EditorKind::Helix);
    editor.open("src/lib.rs");
    let typed: String = ('a'..='z').cycle().take(200).collect();
    for (at, letter) in (0..).zip(typed.chars()) {
        change(&editor, at + 2, range(0, 12 + at, 12 + at), &letter.to_string());
    }
    assert_eq!(names(&editor, "greet"), [format!("greet{typed}")]);
    editor.close("src/lib.rs");
    assert_eq!(names(&editor, "greet"), ["greet"]);
}

#[test]
fn the_call_hierarchy_counts_columns_in_utf16_whatever_the_file_looks_like() {
    let plain = "fn go() {}\nfn start() { let s = \"🦀é\"; go(); go(); }\n";
    for source in [plain.to_owned(), format!("\u{feff}{}", plain.replace('\n', "\r\n"))] {
        let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", &source)]);
        let editor = project.editor(EditorKind::Plugin);
        editor.open("src/lib.rs");
        editor.replace("src/lib.rs", "\"; go", "\";  go");

        let item = editor.request("textDocument/prepareCallHierarchy", editor.at("src/lib.rs", "go();"))[0].take();
        assert_eq!(item["selectionRange"], range(0, 3, 5));
        let incoming = editor.request("callHierarchy/incomingCalls", json!({"item": item}));
        assert_eq!(incoming.as_array().unwrap().len(), 1);
        assert_eq!(incoming[0]["from"]["name"], "start");
        assert_eq!(incoming[0]["fromRanges"], json!([range(1, 29, 31), range(1, 35, 37)]));

        editor.replace("src/lib.rs", "fn go", "\n\nfn go");
        let outgoing = editor.request("callHierarchy/outgoingCalls", json!({"item": incoming[0]["from"]}));
        assert_eq!(outgoing[0]["to"]["selectionRange"], range(2, 3, 5));
    }
}

#[test]
fn positions_inside_a_character_or_past_the_end_do_no_harm() {
    let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", "// 🦀é\nfn go() {}\n")]);
    let editor = project.editor(EditorKind::Helix);
    editor.open("src/lib.rs");
    change(&editor, 2, range(0, 4, 4), "x");
    change(&editor, 3, range(0, 900, 5), "");
    change(&editor, 4, range(4_000_000_000, 7, 4_000_000_000), "fn gone() {}");
    assert_eq!(names(&editor, "go"), ["go", "gone"]);
}

#[test]
fn editors_hear_when_the_index_changes() {
    let project = library();
    let editor = project.editor(EditorKind::Plugin);
    editor.wait_for("cairn/statusChanged", |status| status["index"]["symbols"] == 2);
    project.write("src/more.rs", "fn more() {}\n");
    editor.wait_for("cairn/statusChanged", |status| status["index"]["files"] == 2);
}

#[test]
fn an_editor_in_a_subdirectory_joins_the_project_and_a_stray_file_starts_nothing() {
    let project = library();
    let open = |path: &std::path::Path| Editor::start(project.command(&["lsp", "--stdio"]), path, EditorKind::Zed);
    std::fs::write(project.scratch("user/notes.md"), "# Notes\n").unwrap();
    for stray in ["user/notes.md", "user"] {
        let editor = open(&project.scratch(stray));
        assert_eq!(editor.initialized["capabilities"], json!({}));
        assert_eq!(editor.quit(), Some(0));
    }
    assert!(!project.home().exists());
    assert_eq!(open(&project.path("src")).request("cairn/status", json!({}))["pid"], project.daemon_pid());
}
