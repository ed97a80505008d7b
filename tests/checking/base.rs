use cairn_test_support::Project;

use crate::{LIBRARY, MAIN, add_parameter, create_project, list_diagnostics};

const MISSED_CALL: [&str; 1] = ["src/main.ts:2 argument-mismatch"];
const NONE: [&str; 0] = [];

#[test]
fn follows_edits_and_commits() {
    let project = create_project();
    assert_eq!(list_diagnostics(&project, &[]), NONE);
    add_parameter(&project);
    assert_eq!(list_diagnostics(&project, &[]), MISSED_CALL);
    project.write("src/lib.ts", LIBRARY);
    assert_eq!(project.json(&["check"])["changed_file_count"], 0);
    add_parameter(&project);
    project.git(&["add", "-A"]);
    assert_eq!(list_diagnostics(&project, &[]), MISSED_CALL);
    project.commit_all();
    assert_eq!(list_diagnostics(&project, &[]), NONE);
    assert_eq!(list_diagnostics(&project, &["--base", "HEAD~1"]), MISSED_CALL);
}

#[test]
fn compares_with_merge_base() {
    let project = create_project();
    project.git(&["checkout", "-qb", "target"]);
    add_parameter(&project);
    project.commit_all();
    project.git(&["checkout", "-qb", "topic", "HEAD~1"]);
    add_parameter(&project);
    project.write("notes.txt", "topic");
    project.commit_all();
    assert_eq!(list_diagnostics(&project, &["--base", "target"]), MISSED_CALL);
}

#[test]
fn reports_deleted_and_untracked_files() {
    let project = create_project();
    project.write("src/new.ts", "import { subtract } from './lib';\nsubtract();\n");
    assert_eq!(list_diagnostics(&project, &[]), ["src/new.ts:1 undefined-name"]);
    std::fs::remove_file(project.path("src/new.ts")).unwrap();
    std::fs::remove_file(project.path("src/lib.ts")).unwrap();
    assert_eq!(list_diagnostics(&project, &["src/lib.ts"]), ["src/main.ts:1 undefined-name"]);
}

#[test]
fn selects_by_site_or_by_changed_file() {
    let project = create_project();
    add_parameter(&project);
    assert_eq!(list_diagnostics(&project, &["src/main.ts"]), MISSED_CALL);
    assert_eq!(list_diagnostics(&project, &["src/lib.ts"]), MISSED_CALL);
    assert_eq!(list_diagnostics(&project, &["package.json"]), NONE);
    project.cairn(&["check", "main"]).assert_exit_code(1).assert_output_contains("a revision goes after `--base`");
}

#[test]
fn checks_everything_before_first_commit() {
    let project = Project::new(&[("src/main.ts", MAIN)]);
    project.git(&["init", "-q"]);
    assert_eq!(list_diagnostics(&project, &[]), ["src/main.ts:1 undefined-name"]);
}

#[test]
fn checks_project_in_subdirectory_of_repository() {
    let project = Project::new(&[("web/src/lib.ts", LIBRARY), ("web/src/main.ts", MAIN)]);
    project.commit_all();
    project.write("web/src/lib.ts", LIBRARY.replace("a: number", ""));
    let directory = project.path("web");
    let output = project.cairn(&["-C", directory.to_str().unwrap(), "check"]);
    project.cairn(&["-C", directory.to_str().unwrap(), "stop"]).success();
    output.assert_exit_code(1).assert_output_contains("src/main.ts:2: error[argument-mismatch]");
}

#[test]
fn ignores_files_outside_sparse_checkout() {
    let project = create_project();
    project.git(&["sparse-checkout", "set", "--no-cone", "/src/main.ts"]);
    assert!(!project.exists("src/lib.ts"));
    assert_eq!(list_diagnostics(&project, &[]), NONE);
}

#[test]
fn names_next_step_for_missing_repository_revision_or_history() {
    Project::new(&[("a.ts", "")])
        .cairn(&["check"])
        .assert_exit_code(1)
        .assert_output_contains("not a git repository")
        .assert_output_contains("git init");
    let project = create_project();
    project
        .cairn(&["check", "--base", "nowhere"])
        .assert_exit_code(1)
        .assert_output_contains("`nowhere` is not a commit")
        .assert_output_contains("git branch --all");
    project.cairn(&["check", "--base=--all"]).assert_exit_code(1).assert_output_contains("`--all` is not a commit");
    add_parameter(&project);
    project.commit_all();
    project.write(".git/shallow", project.git(&["rev-parse", "HEAD"]).trim().to_owned() + "\n");
    project.cairn(&["check", "--base", "HEAD~1"]).assert_exit_code(1).assert_output_contains("git fetch --unshallow");
}

#[test]
fn lists_minified_file_that_mentions_changed_export() {
    let project = create_project();
    project.write("src/bundle.js", format!("import {{ add }} from './lib';{}\n", "add(1);".repeat(10_000)));
    project.commit_all();
    add_parameter(&project);
    project
        .cairn(&["check"])
        .assert_exit_code(1)
        .assert_output_contains("src/bundle.js: not checked: minified, and mentions `add`");
}
