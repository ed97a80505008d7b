//! What git ignores stays out of the index, and a failure to ask git is reported.

use std::fs;

use cairn_test_support::Project;

const DECLARATION: &str = "export function load() {}\n";

#[test]
fn negation_does_not_index_what_git_ignores() {
    for ignore_file in [".ignore", ".cairnignore"] {
        let project = Project::new(&[
            (".gitignore", "private/\nlocal.ts\n"),
            (ignore_file, "*.ts\n!private/\n!private/*.ts\n!local.ts\n!a.ts\n"),
            ("private/b.ts", DECLARATION),
            ("local.ts", DECLARATION),
            ("a.ts", DECLARATION),
        ]);
        project.commit_all();
        let output = project.cairn(&["search", "load"]).success().stdout.clone();
        assert!(output.contains("a.ts") && !output.contains("b.ts") && !output.contains("local.ts"), "{output}");
    }
}

fn create_project_with_tracked_ignored_caller() -> Project {
    let project = Project::new(&[("a.ts", DECLARATION), ("build/b.ts", "import { load } from '../a';\nload();\n")]);
    project.commit_all();
    project.write(".gitignore", "build\n");
    fs::write(project.scratch("plan.md"), "# Plan\n\n## Steps\n\n### 1. Rename\n- rename: load -> read\n").unwrap();
    project
}

#[track_caller]
fn assert_git_warning(project: &Project, is_expected: bool) {
    let report = project.json(&["plan", "check", project.scratch("plan.md").to_str().unwrap()]);
    let status = project.json(&["status"]);
    for warnings in [&report["diagnostics"], &status["index"]["warnings"]] {
        assert_eq!(warnings.to_string().contains("`git ls-files` failed"), is_expected, "{warnings}");
    }
}

#[test]
fn warns_if_git_is_missing() {
    let mut project = create_project_with_tracked_ignored_caller();
    project.set_env("PATH", project.scratch("empty"));
    assert_git_warning(&project, true);
}

#[test]
fn warns_until_git_accepts_the_repository() {
    let project = create_project_with_tracked_ignored_caller();
    let git_index = fs::read(project.path(".git/index")).unwrap();
    project.write(".git/index", "truncated");
    assert_git_warning(&project, true);
    project.write(".git/index", git_index);
    assert_git_warning(&project, false);
}
