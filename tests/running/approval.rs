//! Nothing unapproved is written.

use cairn_test_support::{EditorKind, Project};
use serde_json::json;

use crate::*;

#[test]
fn without_approval_the_plan_is_shown_and_nothing_is_written() {
    let project = abc();
    let plan = project.plan(&three_steps(["- check: touch checked\n", "", ""]));
    let before = project.tree();
    project
        .cairn(&["run", &plan, "--dry-run"])
        .success()
        .assert_output_contains("+A")
        .assert_output_contains("+C")
        .assert_output_contains("$ touch checked");
    assert_eq!(project.json(&["log"])["runs"], json!([]));
    project
        .cairn(&["run", &plan])
        .assert_exit_code(3)
        .assert_output_contains("+B")
        .assert_output_contains("cairn resume --yes");
    project.cairn(&["resume"]).assert_exit_code(3);
    project.cairn(&["skip"]).assert_exit_code(3);
    assert_eq!(project.tree(), before);

    project.cairn(&["resume", "--yes"]).success();
    assert_eq!(project.letters(), "aBC");
    assert!(project.latest()["approved_by"].as_str().unwrap().starts_with("the command line (process "));
}

#[test]
fn a_plan_with_errors_writes_nothing() {
    let project = abc();
    let plan = project.plan(&(edit(1, "a.txt", "a", "A", "") + &edit(2, "b.txt", "x", "X", "")));
    let events = project.cairn(&["--json", "run", &plan, "--yes"]).assert_exit_code(1).events();
    assert_eq!(
        (&events[0]["event"], &events[0]["diagnostics"][0]["code"]),
        (&json!("error"), &json!("patch-mismatch"))
    );
    assert_eq!(project.letters(), "abc");
}

#[test]
fn the_unsaved_text_that_the_user_sees_is_what_runs() {
    let project = abc();
    project.write("plan.md", format!("# A plan\n\n## Steps\n\n{}", three_steps([""; 3])));
    let editor = project.editor(EditorKind::Plugin);
    editor.open("plan.md");
    editor.replace("plan.md", &edit(2, "b.txt", "b", "B", ""), "");
    assert_eq!(editor.request("cairn/run", json!({"plan": editor.uri("plan.md"), "yes": true}))["status"], "done");
    assert_eq!(project.letters(), "AbC");
}

#[test]
fn only_the_steps_edited_since_approval_need_it_again() {
    let project = abc();
    project.run(&three_steps(["", "- confirm: yes\n", ""])).assert_exit_code(3);
    project.plan(&three_steps(["", "- confirm: yes\n", "- check: touch ../checked\n"]));
    let events = project.cairn(&["--json", "resume"]).assert_exit_code(3).events();
    let paused = events.last().unwrap();
    assert_eq!((&paused["reason"], &paused["approval"]["revised"]), (&json!("approval"), &json!(true)));
    assert_eq!(
        paused["approval"]["steps"].as_array().unwrap().iter().map(|step| &step["id"]).collect::<Vec<_>>(),
        ["3"]
    );
    assert_eq!(project.letters(), "Abc");

    project.cairn(&["resume", "--yes"]).success();
    assert!(project.letters() == "ABC" && project.scratch("checked").exists());
}

#[test]
fn an_answer_to_a_gate_does_not_hold_for_a_step_edited_since() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "- confirm: yes\n")).assert_exit_code(3);
    project.plan(&edit(1, "a.txt", "a", "other", "- confirm: yes\n"));
    project.cairn(&["resume", "--yes"]).assert_exit_code(3).assert_output_contains("+other");
    assert_eq!(project.letters(), "abc");
}

#[test]
fn approval_of_a_hash_does_not_cover_another_text() {
    let project = abc();
    let editor = project.editor(EditorKind::Plugin);
    let shown = editor.request("cairn/run", json!({"plan": project.plan(&edit(1, "a.txt", "a", "A", ""))}));
    project.plan(&edit(1, "a.txt", "a", "swapped", ""));
    let outcome = editor.request("cairn/resume", json!({"approve": shown["pause"]["approval"]["hash"]}));
    assert_eq!((&outcome["pause"]["reason"], project.letters()), (&json!("approval"), "abc".into()));
}

#[test]
fn a_command_that_edits_a_later_step_withdraws_its_approval() {
    let project = abc();
    let rewrite = "sed 's/^+B$/+X/' ../plan.md > ../new.md && mv ../new.md ../plan.md";
    project
        .run(&(command(1, rewrite, "") + &edit(2, "b.txt", "b", "B", "")))
        .assert_exit_code(3)
        .assert_output_contains("need approval again: 2");
    assert_eq!(project.letters(), "abc");
}

#[test]
fn a_steps_own_command_cannot_approve() {
    let project = abc();
    let cairn = Project::binary().display().to_string();
    let attempts = format!("{cairn} resume --yes --pass-gates; env -u CAIRN_STEP {cairn} scope add 2 c.txt; true");
    let outcome =
        project.run(&(command(1, &attempts, "") + &edit(2, "b.txt", "b", "B", "- confirm: yes\n"))).assert_exit_code(3);
    let expected = if cfg!(target_os = "linux") { 2 } else { 1 };
    assert_eq!(outcome.stdout.matches("comes from a step's own command").count(), expected, "{outcome:?}");
    assert_eq!(project.letters(), "abc");
}
