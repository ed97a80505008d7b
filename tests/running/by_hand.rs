//! Flexible steps with no model.

use crate::*;

fn flexible(number: u32, keys: &str) -> String {
    format!("### {number}. Improve b\n- files: b.txt\n{keys}\nMake it better.\n\n")
}

#[test]
fn a_missing_model_is_reported_before_any_write_and_the_step_can_then_be_done_by_hand() {
    let project = abc();
    project
        .run(&(edit(1, "a.txt", "a", "A", "") + &flexible(2, "- check: grep better b.txt\n")))
        .assert_exit_code(1)
        .assert_output_contains("no model");
    assert_eq!(project.letters(), "abc");

    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("Make it better.");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("nothing in the step's scope has changed");
    project.kill_daemon();
    project.write("b.txt", "better\n");
    project.write("c.txt", "mine\n");
    project.cairn(&["resume"]).success().assert_output_contains("stray: modified c.txt");
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.letters(), "abmine");
}

#[test]
fn a_first_step_can_be_done_by_hand_straight_after_the_report() {
    let project = abc();
    project.run(&flexible(1, "")).assert_exit_code(1);
    project.write("b.txt", "better\n");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("by hand");
    project.cairn(&["resume"]).success();
    project.cairn(&["diff"]).success().assert_output_contains("+better");
}

#[test]
fn reverting_an_earlier_step_is_not_taken_for_work_by_hand() {
    let project = abc();
    let plan = project.plan(&(edit(1, "b.txt", "b", "B", "") + &flexible(2, "")));
    project.cairn(&["run", &plan, "--yes", "--by-hand"]).assert_exit_code(3);
    project.cairn(&["revert", "1"]).success();
    project.cairn(&["resume"]).assert_exit_code(3);
    assert_eq!((project.letters(), project.states()), ("aBc".into(), "done paused".into()));
}

#[test]
fn whatever_is_changed_by_hand_can_be_taken_back() {
    let project = abc();
    project.cairn(&["run", &project.plan(&flexible(1, "")), "--yes", "--by-hand"]).assert_exit_code(3);
    project.cairn(&["scope", "add", "1", "c.txt"]).success();
    project.write("b.txt", "better\n");
    project.write("c.txt", "better\n");
    fs::remove_file(project.path("a.txt")).unwrap();
    project.cairn(&["resume"]).success().assert_output_contains("stray: deleted a.txt");
    project.cairn(&["revert", "--strays"]).success();
    assert_eq!(project.letters(), "abc");
}

#[test]
fn keeps_work_that_was_never_submitted() {
    for request in [&["skip"][..], &["cancel"], &["revert", "--all"], &["retry"]] {
        let project = abc();
        project.cairn(&["run", &project.plan(&flexible(1, "")), "--yes", "--by-hand"]).assert_exit_code(3);
        project.write("b.txt", "mine\n");
        project.cairn(request);
        project.cairn(&["revert", "--all", "--strays"]);
        assert_eq!(project.letters(), "aminec", "{request:?}");
    }
}

#[test]
fn does_not_submit_work_from_before_a_revert() {
    let project = abc();
    project.cairn(&["run", &project.plan(&flexible(1, "")), "--yes", "--by-hand"]).assert_exit_code(3);
    project.write("b.txt", "mine\n");
    project.cairn(&["revert", "--all"]).success();
    project.cairn(&["resume"]).assert_exit_code(3);
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("nothing in the step's scope has changed");
}

#[test]
fn corrected_check_runs_on_the_submitted_work() {
    let project = abc();
    project.cairn(&["run", &project.plan(&flexible(1, "- check: flase\n")), "--yes", "--by-hand"]).assert_exit_code(3);
    project.write("b.txt", "better\n");
    project.cairn(&["resume"]).assert_exit_code(1);
    project.plan(&flexible(1, "- check: grep better b.txt\n"));
    project.cairn(&["resume", "--yes"]).success();
    assert_eq!(project.letters(), "abetterc");
}

#[test]
fn submits_a_modified_buffer_only_once_it_is_saved() {
    let project = abc();
    let editor = project.editor(cairn_test_support::EditorKind::Plugin);
    editor.open("b.txt");
    project.cairn(&["run", &project.plan(&flexible(1, "")), "--yes", "--by-hand"]).assert_exit_code(3);
    editor.replace("b.txt", "b", "better");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("saved b.txt");
    assert_eq!(project.letters(), "abc");
    project.cairn(&["resume", "--save"]).success();
    project.cairn(&["diff"]).success().assert_output_contains("+better");
}

#[test]
fn staged_edits_of_an_external_agent_survive_the_daemon() {
    let project = abc();
    let plan = project.plan("### 1. Improve\n- files: a.txt, b.txt, c.txt\n\nMake it better.\n");
    project.cairn(&["run", &plan, "--yes", "--by-hand"]).assert_exit_code(3);
    let agent = project.editor(cairn_test_support::EditorKind::Plugin);
    let stage = |path: &str| {
        agent.request("cairn/stageWrite", serde_json::json!({"step": "1", "path": path, "content": "X\n"}))
    };
    stage("a.txt");
    project.kill_daemon();
    agent.sync();
    stage("b.txt");
    project.write("c.txt", "mine\n");
    agent.request("cairn/finishStep", serde_json::json!({"step": "1", "summary": "done"}));
    assert_eq!(project.letters(), "XXmine");
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "abmine");
}
