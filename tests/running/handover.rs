//! Which of the user's changes a step by hand submits after it has started again.

use crate::*;

fn format_step(prose: &str) -> String {
    format!("### 1. Improve\n- files: a.txt, b.txt\n\n{prose}\n\n")
}

fn start_step() -> Project {
    let project = abc();
    project.cairn(&["run", &project.plan(&format_step("Make it better.")), "--yes", "--by-hand"]).assert_exit_code(3);
    project
}

/// Submits a change to b.txt, and asserts that the earlier one to a.txt is no part of the step.
fn assert_submits_only_later_work(project: &Project) {
    project.write("b.txt", "better\n");
    project.cairn(&["resume"]).success();
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "minebc");
}

#[test]
fn does_not_submit_work_from_before_a_retry() {
    let project = start_step();
    project.write("a.txt", "mine\n");
    project.cairn(&["retry"]).assert_exit_code(3);
    assert_submits_only_later_work(&project);
}

#[test]
fn does_not_submit_work_from_before_the_approval_of_new_prose() {
    let project = start_step();
    project.plan(&format_step("Make it faster."));
    project.cairn(&["retry"]).assert_exit_code(3).assert_output_contains("approval");
    project.write("a.txt", "mine\n");
    project.cairn(&["resume", "--yes"]).assert_exit_code(3);
    assert_submits_only_later_work(&project);
}

#[test]
fn does_not_submit_work_from_between_a_revert_and_its_redo() {
    let project = start_step();
    project.cairn(&["revert", "1"]).success();
    project.write("a.txt", "mine\n");
    project.cairn(&["redo"]).success();
    project.cairn(&["resume"]).assert_exit_code(3);
    assert_submits_only_later_work(&project);
}

#[test]
fn does_not_submit_work_from_an_attempt_that_a_redo_replaced() {
    let project = start_step();
    project.write("b.txt", "first\n");
    project.cairn(&["resume"]).success();
    project.cairn(&["retry"]).assert_exit_code(3);
    project.write("a.txt", "mine\n");
    project.cairn(&["redo"]).success();
    project.cairn(&["retry"]).assert_exit_code(3);
    assert_submits_only_later_work(&project);
}

#[test]
fn submits_work_from_before_an_edit_to_the_check() {
    let project = start_step();
    project.write("b.txt", "better\n");
    project.plan(&format_step("Make it better.").replace("- files", "- check: grep better b.txt\n- files"));
    project.cairn(&["resume", "--yes"]).success();
    project.cairn(&["diff"]).success().assert_output_contains("+better");
}
