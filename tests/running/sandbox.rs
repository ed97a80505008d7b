//! What the sandbox denies, and the ordinary tools that it must allow.
#![cfg(target_os = "linux")]

use tempfile::TempDir;

use crate::*;

/// Temporary directories are always writable, so these tests need a directory elsewhere.
fn create_protected_directory() -> TempDir {
    let parents = [PathBuf::from(env!("CARGO_TARGET_TMPDIR")), std::env::home_dir().unwrap()];
    tempfile::tempdir_in(parents.iter().find(|parent| !parent.starts_with("/tmp")).unwrap()).unwrap()
}

/// Moves the project's git directory to a protected directory, and returns the repository there.
fn clone_to_protected_directory(project: &Project) -> TempDir {
    project.commit_all();
    let repository = create_protected_directory();
    project.git(&["clone", "--quiet", ".", repository.path().to_str().unwrap()]);
    repository
}

fn run_in(project: &Project, root: &Path, script: &str) -> CommandOutput {
    let root = root.to_str().unwrap();
    let outcome = project.cairn(&["-C", root, "run", &project.plan(&command(1, script, "")), "--yes"]);
    project.cairn(&["-C", root, "stop"]).success();
    outcome
}

#[test]
fn denies_write_outside_workspace_and_names_the_setting() {
    let project = abc();
    let directory = create_protected_directory();
    let target = directory.path().join("written");
    let plan = project.plan(&command(1, &format!("echo new > a.txt && touch {}", target.display()), ""));
    assert_eq!(project.json(&["run", &plan, "--dry-run"])["approval"]["sandboxed"], true);
    project
        .cairn(&["run", &plan, "--yes"])
        .assert_exit_code(1)
        .assert_output_contains("the sandbox may have denied")
        .assert_output_contains("commands.writable");
    assert!(!target.exists());
    assert_eq!(project.letters(), "newbc");

    project.configure(&format!("commands.writable = [{:?}]", directory.path()));
    project.cairn(&["retry"]).success();
    assert!(target.exists());
    project.configure("commands.sandbox = false");
    project.cairn(&["run", &plan, "--dry-run"]).success().assert_output_contains("There is no sandbox");
}

#[test]
fn allows_missing_caches_and_leaves_no_unused_ones() {
    let mut project = abc();
    let home = create_protected_directory();
    project.set_env("HOME", home.path()).set_env("CARGO_TARGET_DIR", home.path().join("build/target"));
    project
        .run(&command(1, "mkdir -p ~/.npm/_cacache ~/.local/share/pnpm/store $CARGO_TARGET_DIR/debug", ""))
        .success();
    let mut names: Vec<_> = fs::read_dir(home.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, [".local", ".npm", "build"]);
    project.run(&command(1, "touch ~/.profile", "")).assert_exit_code(1);
}

#[test]
fn allows_git_in_linked_worktree_and_submodule() {
    let project = abc();
    let repository = clone_to_protected_directory(&project);
    let run_git = |arguments: &[&str]| project.git(&[&["-C", repository.path().to_str().unwrap()], arguments].concat());
    let worktree = project.scratch("linked");
    run_git(&["worktree", "add", "--quiet", worktree.to_str().unwrap()]);
    run_git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        project.root().to_str().unwrap(),
        "sub",
    ]);
    for root in [worktree, repository.path().join("sub")] {
        run_in(&project, &root, "git mv a.txt moved.txt && git commit -qm move")
            .success()
            .assert_output_contains("git's own data changed");
    }
}

#[test]
fn denies_repository_that_does_not_refer_back_to_workspace() {
    let project = abc();
    let repository = clone_to_protected_directory(&project);
    fs::remove_dir_all(project.path(".git")).unwrap();
    project.write(".git", format!("gitdir: {}/.git\n", repository.path().display()));
    project.run(&command(1, "git branch more", "")).assert_exit_code(1).assert_output_contains("commands.writable");
}

#[test]
fn reports_new_reference_in_reftable_repository() {
    let project = abc();
    project.git(&["init", "--quiet", "--ref-format=reftable"]);
    project.git(&["commit", "--quiet", "--allow-empty", "-m", "first"]);
    project.run(&command(1, "git branch more", "")).success().assert_output_contains(".git/reftable/tables.list");
}

#[test]
fn exempts_git_settings_only_when_command_runs_git() {
    let project = abc();
    project.commit_all();
    project.run(&command(1, "true;NAME=value env git config a.b 'c; d'", "")).success();
    project
        .run(&command(1, "echo git >> .git/hooks/pre-commit", ""))
        .assert_exit_code(1)
        .assert_output_contains(".git/hooks/pre-commit");
}
