//! `cairn recover`.

use std::os::unix::fs::PermissionsExt;

use cairn_test_support::EditorKind;
use serde_json::json;

use crate::*;

fn list_entries(project: &Project) -> Vec<Value> {
    project.json(&["recover"])["entries"].as_array().unwrap().clone()
}

#[test]
fn lists_overwritten_versions_newest_first() {
    let project = abc();
    project.cairn(&["recover"]).success().assert_output_contains("Nothing was removed or overwritten");
    project.run(&(edit(1, "a.txt", "a", "AAA", "") + &create(2, "d.txt", "d", ""))).success();
    project.cairn(&["revert", "--all"]).success();

    let summaries: Value =
        list_entries(&project).iter().map(|entry| json!([entry["reason"], entry["run"], entry["files"]])).collect();
    let expected = json!([
        ["run 1, revert", 1, [{"path": "a.txt", "size": 4}, {"path": "d.txt", "size": 2}]],
        ["run 1, step 1 (Change a.txt)", 1, [{"path": "a.txt", "size": 2}]],
    ]);
    assert_eq!(summaries, expected);
}

#[test]
fn default_listing_fits_one_screen() {
    let project = Project::new(&[("a.txt", "0\n")]);
    let steps = (1..=30).map(|number| edit(number, "a.txt", &(number - 1).to_string(), &number.to_string(), ""));
    project.run(&steps.collect::<String>()).success();
    let listing = project.cairn(&["recover"]).success().assert_output_contains("lists 20 more");
    assert!(listing.stdout.lines().count() <= 24, "{listing:?}");
    project.cairn(&["recover", "--all"]).success().assert_output_contains("step 1 (");
    assert_eq!(list_entries(&project).len(), 30);
}

#[test]
fn restore_backs_up_overwritten_file_across_restart_and_gc() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    project.write("a.txt", "written by the user\n");
    project.cairn(&["recover", "a.txt"]).success().assert_output_contains("cairn recover b1");
    assert_eq!(project.read("a.txt"), "a\n");

    project.cairn(&["gc"]).success();
    project.cairn(&["stop"]).success();
    project.cairn(&["recover", "b1"]).success();
    assert_eq!(project.read("a.txt"), "written by the user\n");
}

#[test]
fn restores_selected_paths_of_deleted_directory_with_modes() {
    let project = Project::new(&[("private/a.txt", "a\n"), ("private/deep/b.txt", "b\n"), ("private.txt", "c\n")]);
    fs::set_permissions(project.path("private"), fs::Permissions::from_mode(0o700)).unwrap();
    project
        .cairn(&[
            "run",
            &project.plan("### 1. Delete\n- delete: private\n- delete: private.txt\n"),
            "--yes",
            "--pass-gates",
        ])
        .success();

    project.cairn(&["recover", "r1-0", "private/deep/"]).success();
    assert_eq!(project.tree().into_keys().collect::<Vec<_>>(), ["private/deep/b.txt"]);
    assert_eq!(project.path("private").metadata().unwrap().permissions().mode() & 0o777, 0o700);

    let mut from_subdirectory = project.command(&["-C", project.root().to_str().unwrap(), "recover", "../a.txt"]);
    assert!(from_subdirectory.current_dir(project.path("private/deep")).output().unwrap().status.success());
    assert_eq!(project.tree().into_keys().collect::<Vec<_>>(), ["private/a.txt", "private/deep/b.txt"]);
}

#[test]
fn print_and_to_return_exact_bytes_and_leave_workspace_unchanged() {
    let bytes = b"\xff\x00\x1b[0m\r\n";
    let project = abc();
    project.write("data/a.bin", bytes);
    project.cairn(&["run", &project.plan("### 1. Delete\n- delete: data/a.bin\n"), "--yes", "--pass-gates"]).success();

    assert_eq!(project.command(&["recover", "data/a.bin", "--print"]).output().unwrap().stdout, bytes);
    project.cairn(&["recover", "r1-0", "--to", "../copies"]).success();
    assert_eq!(fs::read(project.scratch("copies/data/a.bin")).unwrap(), bytes);
    assert!(!project.exists("data"));

    fs::write(project.scratch("copies/data/a.bin"), "edited copy").unwrap();
    project.cairn(&["recover", "r1-0", "--to", "../copies"]).success();
    project.cairn(&["recover", "b1"]).success();
    assert_eq!(fs::read_to_string(project.scratch("copies/data/a.bin")).unwrap(), "edited copy");
}

#[test]
fn rejects_unknown_entry_and_path_without_writing() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    project
        .cairn(&["recover", "r9-0"])
        .assert_exit_code(1)
        .assert_output_contains("there is no recoverable entry r9-0");
    project
        .cairn(&["recover", "r1-0", "a.txt", "b.txt"])
        .assert_exit_code(1)
        .assert_output_contains("entry r1-0 has no version of b.txt");
    project.cairn(&["recover", "--print"]).assert_exit_code(2);
    assert_eq!(project.letters(), "Abc");
}

#[test]
fn restore_into_unsaved_buffer_exits_3_and_backs_up_typed_text() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    let editor = project.editor(EditorKind::Plugin);
    editor.open("a.txt");
    editor.replace("a.txt", "A", "typed");
    editor.sync();

    project.cairn(&["recover", "a.txt"]).assert_exit_code(3).assert_output_contains("Not on disk until you save");
    assert_eq!(editor.text("a.txt"), "a\n");
    assert_eq!(project.read("a.txt"), "A\n");
    assert_eq!(project.cairn(&["recover", "b1", "--print"]).success().stdout, "typed\n");
}

#[test]
fn lists_versions_from_format_1_log() {
    let project = Project::new(&[("a.txt", "A\n")]);
    project.cairn(&["log"]).success();
    project.cairn(&["stop"]).success();
    let sample = Project::repository().join("tests/running/stores/format-1/finished/data/journal");
    for file in files_in(&sample) {
        let target = project.journal().join(file.strip_prefix(&sample).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(&file, target).unwrap();
    }
    project.cairn(&["recover", "--all"]).success().assert_output_contains("run 2, step 1");
    project.cairn(&["recover", "a.txt"]).success();
    assert_eq!(project.read("a.txt"), "a\n");
}
