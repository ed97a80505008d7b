//! The terminal and LSP show the engine's actions and warnings.
#![cfg(unix)]

use cairn_test_support::{Editor, EditorKind, Project, wait_until};
use serde_json::{Value, json};

const PLAN_PATH: &str = "plans/plan.md";
const EDIT_STEP: &str = "### 1. Edit\n- edit: a.txt\n\n```diff\n-a\n+A\n```\n";
const STRAY_CHECK: &str = "- check: echo B > b.txt\n";
const STRAY_WARNING: &str = "stray: modified b.txt, outside the scope of step 1";

fn create_project(steps: &str, settings: &str) -> Project {
    let plan = format!("# Plan\n\n## Steps\n\n{steps}");
    let project = Project::new(&[("a.txt", "a\n"), ("b.txt", "b\n"), (PLAN_PATH, &plan)]);
    std::fs::create_dir_all(project.home()).unwrap();
    std::fs::write(project.home().join("config.toml"), settings).unwrap();
    project
}

fn open_plan(project: &Project, kind: EditorKind) -> Editor {
    let editor = project.editor(kind);
    editor.open(PLAN_PATH);
    editor
}

#[track_caller]
fn wait_for_message(editor: &Editor, method: &str, part: &str) -> Value {
    editor.wait_for(method, |params| params["message"].as_str().unwrap().contains(part))
}

fn list_titles(items: &[Value]) -> Vec<&str> {
    items.iter().map(|item| item["title"].as_str().unwrap()).collect()
}

#[test]
fn terminal_lists_actions_with_the_files_that_they_revert() {
    let project = create_project(&format!("{EDIT_STEP}- check: false\n"), "");
    let output = project.cairn(&["run", PLAN_PATH, "--yes"]).assert_exit_code(1).stdout;
    let expected = "  cairn resume        step 1 is fixed, check it again
  cairn retry         retry step 1, reverting its changes to a.txt
  cairn skip          skip step 1, reverting its changes to a.txt
  cairn revert 1      revert the changes of step 1 to a.txt
  cairn diff          show all changes
  cairn revert --all  revert all steps
";
    assert!(output.replace(&format!(" -C {}", project.root().display()), "").ends_with(expected), "{output}");
    project
        .cairn(&["skip"])
        .assert_output_contains("Reverted step 1")
        .assert_output_contains("modified a.txt")
        .assert_output_contains("`cairn recover` has the previous contents");
}

#[test]
fn terminal_reports_strays_the_missing_sandbox_and_unverified_steps() {
    let project =
        create_project(&format!("{EDIT_STEP}{STRAY_CHECK}- manual: Is it right?\n"), "commands.sandbox = false");
    let output = project.cairn(&["run", PLAN_PATH, "--yes", "--pass-gates"]).success();
    output
        .assert_output_contains(STRAY_WARNING)
        .assert_output_contains("there is no sandbox")
        .assert_output_contains("not verified: the manual check of step 1");
    project
        .cairn(&["revert"])
        .success()
        .assert_output_contains("modified a.txt")
        .assert_output_contains("recover")
        .assert_output_contains("left as they are: b.txt");
}

#[test]
fn every_json_event_has_a_text_and_a_severity() {
    let project = create_project(&format!("{EDIT_STEP}- check: echo printed\n"), "");
    let events = project.cairn(&["--json", "run", PLAN_PATH, "--yes"]).success().events();
    assert!(events.iter().all(|event| event["text"].is_string() && event["severity"].is_string()), "{events:?}");
    let output = events.iter().find(|event| event["event"] == "command_output").unwrap();
    assert_eq!([&output["text"], &output["severity"]], ["printed\n", "output"]);
}

#[test]
fn only_the_latest_run_can_be_resumed() {
    let project = create_project(&format!("{EDIT_STEP}- check: false\n"), "");
    project.cairn(&["run", PLAN_PATH, "--yes"]).assert_exit_code(1);
    project.write("plans/other.md", "# Other\n\n## Steps\n\n### 1. Fail\n- run: false\n");
    project.cairn(&["run", "plans/other.md", "--yes"]).assert_exit_code(1);
    let runs = project.json(&["log", "--all"])["runs"].clone();
    let list_ids = |index: usize| -> Vec<Value> {
        runs[index]["actions"].as_array().unwrap().iter().map(|action| action["id"].clone()).collect()
    };
    assert_eq!(list_ids(0), ["resume", "retry", "skip"]);
    assert_eq!(list_ids(1), ["show_diff", "revert_all"]);
}

#[test]
fn editor_without_prompts_gets_warnings_in_the_last_message_and_as_diagnostics() {
    let project = create_project(&format!("{EDIT_STEP}{STRAY_CHECK}"), "commands.sandbox = false");
    let editor = open_plan(&project, EditorKind::Helix);
    editor.choose(PLAN_PATH, "# Plan", "Approve and run (no sandbox)");
    let message = wait_for_message(&editor, "window/showMessage", "the run is done")["message"].to_string();
    assert!(message.contains("no sandbox") && message.contains(STRAY_WARNING), "{message}");
    editor.wait_for_diagnostics(PLAN_PATH, |diagnostics| diagnostics.iter().any(|item| item["code"] == "stray"));
}

#[test]
fn editor_is_warned_about_a_run_from_the_terminal() {
    let project = create_project(&format!("{EDIT_STEP}{STRAY_CHECK}- manual: Is it right?\n"), "");
    let editor = open_plan(&project, EditorKind::Plugin);
    editor.sync();
    project.cairn(&["run", PLAN_PATH, "--yes", "--pass-gates"]).success();
    assert_eq!(wait_for_message(&editor, "window/showMessage", STRAY_WARNING)["type"], 2);
    wait_for_message(&editor, "window/showMessage", "not verified");
}

#[test]
fn editor_reports_files_that_a_revert_did_not_restore() {
    let steps = format!("{EDIT_STEP}\n### 2. Replace\n- files: data.bin\n\nReplace it.\n");
    let project = create_project(&steps, "checkpoints.max_file_bytes = 1000");
    project.write("data.bin", [b'x'; 2000]);
    project.cairn(&["run", PLAN_PATH, "--yes", "--by-hand"]).assert_exit_code(3);
    project.write("data.bin", [b'y'; 3000]);
    project.cairn(&["resume"]).success();
    let editor = open_plan(&project, EditorKind::Helix);
    editor.choose(PLAN_PATH, "# Plan", "Revert all steps");
    let message = wait_for_message(&editor, "window/showMessage", "not restored: data.bin; modified a.txt");
    assert_eq!(message["type"], 1);
}

#[test]
fn editor_saves_typed_text_only_by_the_button_that_says_so() {
    let project = create_project(EDIT_STEP, "");
    project.write("a.txt", "a\n1\n2\n3\n");
    let editor = open_plan(&project, EditorKind::Plugin);
    editor.open("a.txt");
    editor.replace("a.txt", "3", "typed");
    editor.choose(PLAN_PATH, "# Plan", "Approve and run");
    let prompt = wait_for_message(&editor, "window/showMessageRequest", "once you have saved a.txt");
    assert_eq!(list_titles(prompt["actions"].as_array().unwrap()), ["Save and continue"]);
    assert_eq!(project.read("a.txt"), "a\n1\n2\n3\n");

    editor.choose(PLAN_PATH, "# Plan", "Resume: save a.txt and continue");
    wait_for_message(&editor, "window/showMessage", "the run is done");
    assert_eq!(project.read("a.txt"), "A\n1\n2\ntyped\n");
}

#[test]
fn editor_is_told_when_a_save_ends_the_run() {
    let project = create_project(EDIT_STEP, "");
    let editor = open_plan(&project, EditorKind::Helix);
    editor.open("a.txt");
    editor.choose(PLAN_PATH, "# Plan", "Approve and run");
    wait_for_message(&editor, "window/showMessage", "once you have saved a.txt");
    assert_eq!(list_titles(&editor.code_actions(PLAN_PATH, "# Plan"))[0], "Resume: the files are saved");
    editor.save("a.txt");
    editor.wait_for("window/showMessage", |params| params["message"] == "cairn: the run is done");
}

#[test]
fn editor_submits_a_by_hand_step_by_saving() {
    let project = create_project("### 1. Reword\n- files: a.txt\n- check: grep -q typed a.txt\n\nReword it.\n", "");
    let editor = open_plan(&project, EditorKind::Plugin);
    editor.open("a.txt");
    editor.choose(PLAN_PATH, "# Plan", "leaving flexible steps");
    let prompt = wait_for_message(&editor, "window/showMessageRequest", "by hand");
    assert_eq!(list_titles(prompt["actions"].as_array().unwrap()), ["Save and submit", "Skip"]);
    editor.replace("a.txt", "a", "typed");
    editor.choose(PLAN_PATH, "# Plan", "Resume: step 1 is done, save");
    wait_for_message(&editor, "window/showMessage", "the run is done");
    assert_eq!(project.read("a.txt"), "typed\n");
}

#[test]
fn editor_names_the_files_to_revert_before_it_approves_an_edited_step() {
    let failed_step = format!("{EDIT_STEP}- check: grep -q B a.txt\n");
    let finished_step = format!("{EDIT_STEP}\n### 2. Check\n- confirm: yes\n- run: true\n");
    for (steps, command) in [(failed_step, "cairn.approve"), (finished_step, "cairn.resume")] {
        let project = create_project(&steps, "");
        project.cairn(&["run", PLAN_PATH, "--yes"]);
        let editor = open_plan(&project, EditorKind::Helix);
        editor.replace(PLAN_PATH, "+A", "+B");
        editor.request("workspace/executeCommand", json!({"command": command, "arguments": []}));
        wait_for_message(&editor, "window/showMessage", "reverted first: a.txt");
        assert_eq!(project.read("a.txt"), "A\n");

        editor.choose(PLAN_PATH, "# Plan", "Approve and run (reverts a.txt");
        wait_until("the step has run again", || project.read("a.txt") == "B\n");
    }
}

#[test]
fn a_button_for_a_gate_does_not_confirm_the_same_step() {
    let project = create_project(&format!("{EDIT_STEP}- confirm: yes\n- manual: Is it right?\n"), "");
    project.cairn(&["run", PLAN_PATH, "--yes"]).assert_exit_code(3);
    let editor = open_plan(&project, EditorKind::Helix);
    let pass_gate = editor.code_actions(PLAN_PATH, "# Plan").remove(0);
    assert_eq!(pass_gate["title"], "Resume: pass the gate of step 1");
    project.cairn(&["resume"]).assert_exit_code(3);
    editor.request("workspace/executeCommand", pass_gate["command"].clone());
    wait_for_message(&editor, "window/showMessage", "has moved on");
    assert_eq!(project.json(&["log"])["runs"][0]["pause"]["reason"], json!("manual"));
}
