//! A run that leaves the code newly broken is not done.

use cairn_test_support::EditorKind;
use serde_json::json;

use crate::*;

const LIBRARY: &str = "export function total() {}\n";
const MAIN: &str = "import { total } from \"./library\";\ntotal();\n";
const BREAK_LIBRARY: &str = "echo 'export function sum() {}' > library.ts";
const FIX_MAIN: &str = "sed s/total/sum/ main.ts > ../main && cp ../main main.ts";

fn create_project() -> Project {
    Project::new(&[("library.ts", LIBRARY), ("main.ts", MAIN), ("other.ts", "export {};\n")])
}

fn create_crate() -> Project {
    let manifest = "[package]\nname = \"sample\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", "mod other;\n"), ("src/other.rs", "")])
}

fn pause_at_errors() -> Project {
    let project = create_project();
    project.run(&command(1, BREAK_LIBRARY, "")).assert_exit_code(3);
    project
}

fn read_events(project: &Project, steps: &str) -> Vec<Value> {
    project.cairn(&["--json", "run", &project.plan(steps), "--yes", "--pass-gates"]).events()
}

#[test]
fn last_event_names_the_errors_that_a_command_left() {
    let project = create_project();
    let events = read_events(&project, &command(1, BREAK_LIBRARY, ""));
    let last_event = events.last().unwrap();
    assert_eq!((&last_event["event"], &last_event["reason"]), (&json!("paused"), &json!("new_errors")));
    let error = &last_event["diagnostics"][0];
    assert_eq!(
        (&error["file"], &error["line"], &error["code"]),
        (&json!("main.ts"), &json!(1), &json!("undefined-name"))
    );
    assert_eq!((project.latest()["status"].clone(), project.states()), (json!("paused"), "done".into()));
}

#[test]
fn pauses_at_errors_of_a_fixed_step_that_a_later_command_did_not_fix() {
    let project = create_project();
    let steps = edit(1, "library.ts", LIBRARY.trim(), "export {};", "") + &command(2, "true", "");
    project.run(&steps).assert_exit_code(3).assert_output_contains("not done").assert_output_contains("main.ts:1");
}

#[test]
fn pauses_at_errors_of_a_step_by_hand() {
    let project = create_project();
    let plan = project.plan("### 1. Tidy\n- files: *.ts\n\nRemove what is unused.\n");
    project.cairn(&["run", &plan, "--yes", "--by-hand"]).assert_exit_code(3);
    project.write("library.ts", "export {};\n");
    project
        .cairn(&["resume"])
        .assert_exit_code(3)
        .assert_output_contains("not done")
        .assert_output_contains("main.ts:1");
}

#[test]
fn reports_an_error_that_a_later_step_fixes_and_finishes() {
    let project = create_project();
    let events = read_events(&project, &(command(1, BREAK_LIBRARY, "") + &command(2, FIX_MAIN, "")));
    let reports: Vec<_> = events.iter().filter(|event| event["event"] == "new_diagnostics").collect();
    assert_eq!(Vec::from_iter(reports.iter().map(|event| &event["step"])), [&json!("1")]);
    assert_eq!(events.last().unwrap()["status"], "done");
}

#[test]
fn only_an_explicit_acceptance_finishes_and_it_survives_the_daemon() {
    let project = pause_at_errors();
    project.cairn(&["resume", "--yes", "--pass-gates"]).assert_exit_code(3);
    project.run(&command(1, BREAK_LIBRARY, "")).assert_exit_code(3);
    project.kill_daemon();
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("main.ts:1");
    project.cairn(&["resume", "--accept-errors"]).success().assert_output_contains("you accepted");
    project.kill_daemon();
    assert_eq!(project.latest()["status"], "done");
    project.cairn(&["log"]).success().assert_output_contains("accepted");
}

#[test]
fn acceptance_covers_only_the_errors_that_were_shown() {
    let project = pause_at_errors();
    project.write("other.ts", MAIN);
    project.cairn(&["resume", "--accept-errors"]).assert_exit_code(3).assert_output_contains("other.ts:1");
    assert_eq!(project.latest()["pause"]["diagnostics"][0]["file"], "other.ts");
}

#[test]
fn refuses_an_acceptance_in_advance() {
    let project = create_project();
    project.run(&command(1, BREAK_LIBRARY, "- confirm: yes\n")).assert_exit_code(3);
    project.cairn(&["resume", "--accept-errors"]).assert_exit_code(1).assert_output_contains("none to accept");
    assert_eq!(project.read("library.ts"), LIBRARY);
}

#[test]
fn refuses_an_acceptance_from_an_external_agent() {
    let project = pause_at_errors();
    let agent = project.editor(EditorKind::Plugin);
    agent.notify("cairn/externalAgent", json!({}));
    let refusal = agent.try_request("cairn/resume", json!({"accept_errors": true})).unwrap_err();
    assert!(refusal["message"].as_str().unwrap().contains("only the user"), "{refusal}");
    assert_eq!(project.latest()["status"], "paused");
}

#[test]
fn finishes_once_the_fix_is_saved() {
    let project = pause_at_errors();
    let editor = project.editor(EditorKind::Helix);
    editor.open("main.ts");
    editor.replace("main.ts", MAIN, &MAIN.replace("total", "sum"));
    project.cairn(&["resume"]).assert_exit_code(3);
    editor.save("main.ts");
    project.cairn(&["resume"]).success();
    assert_eq!(project.latest()["accepted_errors"], 0);
}

#[test]
fn pauses_at_errors_once_the_last_buffer_is_saved() {
    let project = create_project();
    let editor = project.editor(EditorKind::Helix);
    editor.open("other.ts");
    let steps = command(1, BREAK_LIBRARY, "") + &edit(2, "other.ts", "export {};", "export const limit = 1;", "");
    project.run(&steps).assert_exit_code(3).assert_output_contains("saved other.ts");
    editor.save("other.ts");
    editor.wait_for("window/showMessage", |params| params["message"].as_str().unwrap().contains("not done"));
    assert_eq!(project.latest()["pause"]["diagnostics"][0]["file"], "main.ts");
}

#[test]
fn ignores_errors_from_before_the_run_and_those_of_the_user() {
    let project = create_crate();
    project.write("src/other.rs", "fn old() { absent(); }\n");
    let create_module = "echo 'fn new() {}' > src/new.rs; echo 'mod new;' >> src/lib.rs";
    let steps = command(1, create_module, "")
        + "### 2. Move\n- move: src/other.rs -> src/moved.rs\n\n"
        + &command(3, "true", "- confirm: yes\n");
    project.run(&steps).assert_exit_code(3).assert_output_contains("gate");
    for module in ["lib", "new", "moved"] {
        let file = format!("src/{module}.rs");
        project.write(&file, project.read(&file) + &format!("fn mine() {{ unfinished_{module}(); }}\n"));
    }
    project.cairn(&["resume"]).success();
}

#[test]
fn counts_an_error_in_a_line_of_the_step_that_the_user_rewrote() {
    let project = create_crate();
    project
        .run(&command(1, "echo 'fn sum() { absent(); }' >> src/lib.rs", ""))
        .assert_exit_code(3)
        .assert_output_contains("absent");
    project.write("src/lib.rs", project.read("src/lib.rs").replace("absent", "misspelled"));
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("misspelled");
}

#[test]
fn run_with_a_failed_step_reports_its_errors_and_fails() {
    let project = create_project();
    let steps = command(1, BREAK_LIBRARY, "") + &command(2, "false", "- on-failure: skip\n");
    project.run(&steps).assert_exit_code(1).assert_output_contains("new after the run");
}
