//! Reverts and external agents neither expose ignored files nor leave them changed without a warning.

use cairn_test_support::EditorKind;
use serde_json::json;

use crate::*;

fn create_project() -> Project {
    Project::new(&[
        (".gitignore", "/private\n.env\n"),
        ("private/notes.txt", "confidential\n"),
        ("public/a.txt", "a\n"),
        ("b.txt", "b\n"),
    ])
}

#[test]
fn refuses_a_revert_that_exposes_an_ignored_file_unless_it_moves_the_file_back() {
    let project = create_project();
    let before = project.tree();
    let steps =
        command(1, "echo /keys >> .gitignore", "") + "### 2. Move\n- move: private/notes.txt -> keys/notes.txt\n";
    project.run(&steps).success();
    let after = project.tree();
    project
        .cairn(&["revert", "1"])
        .assert_exit_code(1)
        .assert_output_contains("visible to git")
        .assert_output_contains("keys/notes.txt");
    assert_eq!(project.tree(), after);
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.tree(), before);
}

#[test]
fn refuses_a_revert_that_exposes_a_directory_that_the_user_moved() {
    let project = create_project();
    project.run(&command(1, "echo /keys >> .gitignore", "")).success();
    fs::rename(project.path("private"), project.path("keys")).unwrap();
    project.cairn(&["revert"]).assert_exit_code(1).assert_output_contains("keys/notes.txt");
    fs::remove_dir_all(project.path("keys")).unwrap();
    project.cairn(&["revert"]).success();
}

#[test]
#[cfg(target_os = "linux")]
fn revert_names_the_ignored_files_that_a_command_created_or_moved() {
    let project = create_project();
    project.run(&command(1, "mv public private; echo NEW=1 > .env", "")).success();
    project.kill_daemon();
    assert_eq!(project.json(&["revert"])["ignored_kept"], json!([".env", "private/public/a.txt"]));
    assert_eq!(project.read("public/a.txt"), "a\n");
}

#[test]
fn backs_up_and_names_the_ignored_file_of_a_step_by_hand() {
    let project = create_project();
    project.write(".env", "A=1\n");
    let plan = project.plan("### 1. Update\n- files: .env, private/notes.txt, b.txt\n\nUpdate them.\n");
    project.cairn(&["run", &plan, "--yes", "--by-hand"]).assert_exit_code(3);
    project.write(".env", "A=2\n");
    project.write("b.txt", "B\n");
    project.cairn(&["resume"]).success();
    project.kill_daemon();
    assert_eq!(project.json(&["revert"])["ignored_kept"], json!([".env"]));
    project.cairn(&["recover", ".env", "--print"]).success().assert_output_contains("A=1");
}

#[test]
fn current_step_omits_the_diffs_of_ignored_files() {
    let steps = edit(1, "private/notes.txt", "confidential", "confidential 1", "")
        + &edit(
            2,
            "private/notes.txt",
            "confidential 1",
            "confidential 2",
            "- type: flexible\n- files: private, b.txt\n",
        )
        + "Capitalize b.txt.\n";
    for plan in ["../plan.md", "plan.md"] {
        let project = create_project();
        project.write(plan, format!("# A plan\n\n## Steps\n\n{steps}"));
        project.cairn(&["run", plan, "--yes", "--by-hand"]).assert_exit_code(3);
        let agent = project.editor(EditorKind::Plugin);
        agent.notify("cairn/externalAgent", json!({}));
        let assignment = agent.request("cairn/currentStep", json!({})).to_string();
        assert!(assignment.contains("Capitalize b.txt") && !assignment.contains("confidential"), "{assignment}");
    }
}
