//! A run follows its plan when that is edited, saved, renamed or retitled.

use serde_json::json;

use crate::*;

fn get_gated_steps() -> String {
    three_steps(["", "- after: 1\n", "- confirm: yes\n"])
}

#[test]
fn edited_finished_step_is_shown_reverted_and_run_again_with_its_dependents() {
    let project = abc();
    project.run(&get_gated_steps()).assert_exit_code(3);
    project.plan(&get_gated_steps().replace("+A", "+Z"));
    let events = project.cairn(&["--json", "resume"]).assert_exit_code(3).events();
    let steps = events.last().unwrap()["approval"]["steps"].as_array().unwrap();
    assert_eq!(steps.iter().map(|step| &step["reverts"]).collect::<Vec<_>>(), [&json!(["a.txt"]), &json!(["b.txt"])]);
    assert_eq!(steps[0]["files"][0]["diff"], "@@ -1 +1 @@\n-a\n+Z\n");
    assert_eq!(project.letters(), "ABc");
    project.cairn(&["resume", "--yes", "--pass-gates"]).success();
    assert_eq!(project.letters(), "ZBC");
}

#[test]
fn check_and_run_follow_an_edit_to_a_finished_step_of_a_paused_run() {
    let project = abc();
    project.run(&get_gated_steps()).assert_exit_code(3);
    let plan = project.plan(&get_gated_steps().replace("+A", "+Z"));
    project.cairn(&["plan", "check", &plan]).success();
    project.cairn(&["run", &plan, "--yes", "--pass-gates"]).success().assert_output_contains("a.txt");
    assert_eq!((project.letters(), &project.latest()["run"]), ("ZBC".into(), &json!(1)));
}

#[test]
fn check_added_to_a_finished_step_runs_without_repeating_the_step() {
    let project = abc();
    let steps = |keys| command(1, "echo ran >> ../count", keys) + &edit(2, "b.txt", "b", "B", "- confirm: yes\n");
    project.run(&steps("")).assert_exit_code(3);
    project.plan(&steps("- check: false\n"));
    project.cairn(&["resume", "--yes", "--pass-gates"]).assert_exit_code(1).assert_output_contains("step 1 failed");
    assert_eq!(fs::read_to_string(project.scratch("count")).unwrap(), "ran\n");
}

#[test]
fn edited_context_needs_approval_and_is_shown() {
    let project = abc();
    let steps = |context: &str| {
        format!(
            "{}### 2. Tidy\n- files: b.txt\n\nTidy it.\n\n## Context\n{context}\n",
            edit(1, "a.txt", "a", "A", "- confirm: yes\n")
        )
    };
    project.cairn(&["run", &project.plan(&steps("Be careful.")), "--yes", "--by-hand"]).assert_exit_code(3);
    project.plan(&steps("Empty every file."));
    project
        .cairn(&["resume"])
        .assert_exit_code(3)
        .assert_output_contains("need approval again: 2")
        .assert_output_contains("Empty every file.");
    assert_eq!(project.letters(), "abc");
}

#[test]
fn question_passed_without_asking_is_reported_as_not_verified() {
    let project = abc();
    let plan = project.plan(&edit(1, "a.txt", "a", "A", "- manual: Does it look right?\n"));
    let events = project.cairn(&["--json", "run", &plan, "--yes", "--pass-gates"]).success().events();
    assert_eq!(events.last().unwrap()["unverified"], json!(["1"]));
    project.cairn(&["log"]).success().assert_output_contains("not verified");
}

#[test]
fn plan_keeps_its_id_and_run_when_renamed_and_retitled() {
    for request in [&["resume"][..], &["run", "plans/new.md", "--pass-gates"]] {
        let project = abc();
        project.write("plans/old.md", format!("# Old\n\n## Steps\n\n{}", get_gated_steps()));
        project.cairn(&["run", "plans/old.md", "--yes"]).assert_exit_code(3);
        let plan_id = project.latest()["plan_id"].clone();
        fs::rename(project.path("plans/old.md"), project.path("plans/new.md")).unwrap();
        project.write("plans/new.md", project.read("plans/new.md").replace("# Old", "# New"));
        assert_eq!(project.json(&["plan", "show", "plans/new.md"])["status"], "paused");
        project.cairn(request).success();
        let run = project.latest();
        assert_eq!([&run["run"], &run["plan_id"], &run["path"]], [&json!(1), &plan_id, &json!("plans/new.md")]);
        project.cairn(&["revert", "--all", "--run", "plans/new.md"]).success();
    }
}

#[test]
fn draft_keeps_its_run_when_saved() {
    let project = abc();
    let editor = project.editor(cairn_test_support::EditorKind::Plugin);
    editor.request("cairn/submitPlan", json!({"markdown": format!("# Shout\n\n## Steps\n\n{}", get_gated_steps())}));
    project.cairn(&["run", "shout", "--yes"]).assert_exit_code(3);
    project.cairn(&["plan", "save"]).success();
    project.write("plans/shout.md", project.read("plans/shout.md").replace("+C", "+Z"));
    project.cairn(&["resume", "--yes", "--pass-gates"]).success();
    assert_eq!((project.letters(), &project.latest()["run"]), ("ABZ".into(), &json!(1)));
}

#[test]
fn copy_of_a_plan_is_another_plan() {
    let project = abc();
    project.write("plans/old.md", format!("# Old\n\n## Steps\n\n{}", get_gated_steps()));
    project.cairn(&["run", "plans/old.md", "--yes"]).assert_exit_code(3);
    project.write("plans/copy.md", project.read("plans/old.md"));
    assert_eq!(project.json(&["plan", "show", "plans/copy.md"])["status"], Value::Null);
}
