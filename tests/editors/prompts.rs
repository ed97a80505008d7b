//! cairn's questions in editors that have no plugin, with the scripted editor. The real ones answer them too.

use cairn_test_support::model::{ScriptedModel, Turn, Wire};
use cairn_test_support::{Editor, EditorKind, Project};
use serde_json::{Value, json};

use crate::{use_model, wait_for_run};

const PLAN: &str = "plan.md";

/// Starts a step whose model wants to run a command that leaves the file `ran`.
fn asking(kind: EditorKind, button: Value) -> (Project, Editor, ScriptedModel) {
    let mut project = Project::new(&[(PLAN, "# Look\n\n## Steps\n\n### 1. Look\n- files: ran\n\nLook around.\n")]);
    let turns = [Turn::call("run_command", json!({"command": "true\ntouch ran"})), Turn::text("Done.")];
    let model = ScriptedModel::start(Wire::OpenAi, turns);
    use_model(&mut project, &model);
    let editor = project.editor(kind);
    editor.answer("window/showMessageRequest", button);
    editor.open(PLAN);
    editor.choose(PLAN, "#", "Approve and run");
    (project, editor, model)
}

fn open_question(editor: &Editor) -> String {
    editor.choose(PLAN, "#", "Read and answer");
    let page = editor.wait_for("window/showDocument", |_| true)["uri"].as_str().unwrap().to_owned();
    editor.open(&page);
    page
}

fn is_refused(editor: &Editor, command: Value) {
    editor.request("workspace/executeCommand", command);
    editor.wait_for("window/showMessage", |shown| shown["message"].as_str().unwrap().contains("no such question"));
}

#[test]
fn buttons_show_the_whole_command_and_dismissing_them_refuses_it() {
    let (project, editor, model) = asking(EditorKind::Zed, Value::Null);
    let asked = editor.wait_for("window/showMessageRequest", |_| true);
    assert!(asked["message"].as_str().unwrap().ends_with("```\ntrue\ntouch ran\n```"));
    model.wait_for_requests(2);
    assert!(!project.exists("ran"));
}

#[test]
fn only_the_questions_own_page_can_allow_a_command() {
    let (project, editor, model) = asking(EditorKind::Helix, Value::Null);
    editor
        .wait_for_diagnostics(PLAN, |found| found.iter().any(|it| it.to_string().contains("waiting for your answer")));
    assert!(editor.code_actions(PLAN, "#").iter().all(|action| action["title"] != "Allow"));
    is_refused(&editor, json!({"command": "cairn.answer", "arguments": ["Allow"]}));

    let page = open_question(&editor);
    assert!(editor.text(&page).contains("true\ntouch ran"));
    editor.choose(&page, "true", "Refuse");
    model.wait_for_requests(2);
    assert!(!project.exists("ran"));
}

#[test]
fn stopping_the_run_takes_its_question_back() {
    let (project, editor, _model) = asking(EditorKind::Helix, Value::Null);
    let page = open_question(&editor);
    let allow = editor.code_actions(&page, "true").pop().unwrap();
    assert_eq!(allow["title"], "Allow");
    editor.choose(PLAN, "#", "Stop the run");
    wait_for_run(&project, "cancelled");
    assert!(editor.code_actions(&page, "true").is_empty());
    is_refused(&editor, allow["command"].clone());
    assert!(!project.exists("ran"));
}
