//! Reverts and redos of steps whose buffers were discarded, saved in between, or never reloaded.

use cairn_test_support::{Editor, EditorKind};

use crate::*;

const ORIGINAL_TEXT: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";
const OVERWRITE: &str = "echo new > a.txt";

fn create_project() -> (Project, Editor) {
    let project = Project::new(&[("a.txt", ORIGINAL_TEXT), ("b.txt", "b\n")]);
    let editor = project.editor(EditorKind::Helix);
    (project, editor)
}

fn format_edit(number: u32, line: &str) -> String {
    edit(number, "a.txt", line, &line.to_uppercase(), "")
}

#[test]
fn revert_writes_the_disk_under_a_clean_buffer_that_already_shows_the_result() {
    let (project, editor) = create_project();
    editor.open("a.txt");
    project.run(&command(1, OVERWRITE, "")).success();
    project.cairn(&["revert"]).success();
    assert_eq!([project.read("a.txt"), editor.text("a.txt")], [ORIGINAL_TEXT; 2]);
}

#[test]
fn revert_after_a_discarded_revert_and_its_redo_does_not_succeed_with_the_step_on_disk() {
    let (project, editor) = create_project();
    project.run(&command(1, OVERWRITE, "")).success();
    editor.open("a.txt");
    project.cairn(&["revert"]).assert_exit_code(3);
    editor.close("a.txt");
    project.cairn(&["redo"]).success();
    project.write("a.txt", "mine\nnew\n");
    assert_eq!(project.states(), "done");
    project.cairn(&["revert"]).assert_exit_code(1).assert_output_contains("conflict");
    project.write("a.txt", "new\n");
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("a.txt"), ORIGINAL_TEXT);
}

#[test]
fn revert_after_a_discarded_revert_and_redo_restores_the_disk() {
    let (project, editor) = create_project();
    project.run(&format_edit(1, "one")).success();
    editor.open("a.txt");
    editor.replace("a.txt", "six", "typed");
    project.cairn(&["revert"]).assert_exit_code(3);
    project.cairn(&["redo"]).success();
    editor.close("a.txt");
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("a.txt"), ORIGINAL_TEXT);
}

#[test]
fn revert_waits_for_a_save_if_the_disk_has_a_version_from_between_two_edits() {
    let (project, editor) = create_project();
    editor.open("a.txt");
    project.run(&(format_edit(1, "one") + &format_edit(2, "four"))).assert_exit_code(3);
    editor.replace("a.txt", "FOUR", "four");
    editor.save("a.txt");
    assert_eq!(project.states(), "done discarded");
    project.cairn(&["revert", "2"]).success();
    project.cairn(&["revert", "1"]).assert_exit_code(3).assert_output_contains("a.txt");
    editor.save("a.txt");
    assert_eq!((project.read("a.txt"), project.states()), (ORIGINAL_TEXT.into(), "reverted reverted".into()));
}

#[test]
fn revert_removes_the_saved_part_of_a_discarded_edit() {
    let (project, editor) = create_project();
    editor.open("a.txt");
    project.run(&(format_edit(1, "one") + "- edit: a.txt\n\n```diff\n-four\n+FOUR\n```\n")).assert_exit_code(3);
    editor.replace("a.txt", "FOUR", "four");
    editor.save("a.txt");
    editor.close("a.txt");
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("a.txt"), ORIGINAL_TEXT);
}

#[test]
fn redo_of_a_discarded_step_is_not_done_until_its_edit_is_reapplied() {
    let (project, editor) = create_project();
    editor.open("a.txt");
    project.run(&(format_edit(1, "one") + "- edit: b.txt\n\n```diff\n-b\n+B\n```\n")).assert_exit_code(3);
    editor.close("a.txt");
    project.cairn(&["revert"]).success();
    project.cairn(&["redo"]);
    assert_eq!(project.states(), "discarded");
    project.cairn(&["resume"]).success();
    assert_eq!(project.read("a.txt") + &project.read("b.txt"), ORIGINAL_TEXT.replace("one", "ONE") + "B\n");
}

#[test]
fn crash_during_the_revert_of_an_unsaved_step_does_not_write_the_step_to_disk() {
    let (project, editor) = create_project();
    editor.open("a.txt");
    editor.replace("a.txt", "six", "typed");
    project.run(&format_edit(1, "one")).assert_exit_code(3);
    editor.on_next_edit(cairn_test_support::EditBehaviour::Hold);
    let mut revert = project.command(&["revert"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    editor.wait_for_held_edit();
    project.kill_daemon();
    revert.wait().unwrap();
    drop(editor);
    assert_eq!((project.states(), project.read("a.txt")), ("discarded".into(), ORIGINAL_TEXT.into()));
}
