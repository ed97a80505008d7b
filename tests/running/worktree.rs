//! `run --worktree`.

use crate::*;

#[test]
fn a_run_in_a_worktree_leaves_a_branch_and_the_checkout_as_it_was() {
    let project = abc();
    project.commit_all();
    project.write("c.txt", "uncommitted\n");
    let steps = edit(1, "a.txt", "a", "A", "- check: test -e prepared\n") + &create(2, "new/d.txt", "d", "");
    let plan = project.plan(&(steps + "## Scope\n- setup: touch prepared\n"));
    let (tree, index) = (project.tree(), fs::read(project.path(".git/index")).unwrap());

    project.cairn(&["run", &plan, "--worktree"]).assert_exit_code(3).assert_output_contains("$ touch prepared");
    assert_eq!(project.git(&["branch", "--format=%(refname:short)"]), "main\n");
    project
        .cairn(&["run", &plan, "--worktree", "--yes"])
        .success()
        .assert_output_contains("uncommitted changes: c.txt")
        .assert_output_contains("branch cairn/plan");

    assert_eq!(project.git(&["diff", "--name-status", "main", "cairn/plan"]), "M\ta.txt\nA\tnew/d.txt\n");
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    assert!(project.tree() == tree && fs::read(project.path(".git/index")).unwrap() == index);
}

#[test]
fn keeps_the_worktree_when_a_command_left_its_branch() {
    let project = abc();
    project.commit_all();
    let plan = project.plan(&command(1, "git checkout -q --detach; echo B > b.txt", ""));
    let failed = project
        .cairn(&["run", &plan, "--worktree", "--yes"])
        .assert_exit_code(1)
        .assert_output_contains("no longer on the branch cairn/plan");
    assert!(!failed.stdout.contains("committed to"));
    let worktrees = project.git(&["worktree", "list", "--porcelain"]);
    let root = worktrees.lines().filter_map(|line| line.strip_prefix("worktree ")).nth(1).unwrap();
    project.git(&["-C", root, "checkout", "-qB", "cairn/plan"]);
    let resumed = project.cairn(&["-C", root, "resume"]);
    project.cairn(&["-C", root, "stop"]).success();
    resumed.success();
    assert_eq!(project.git(&["show", "cairn/plan:b.txt"]), "B\n");
}

#[test]
fn a_run_that_pauses_in_a_worktree_is_resumed_there() {
    let project = abc();
    project.commit_all();
    let plan = project.plan(&three_steps(["", "- confirm: yes\n", ""]));
    let paused = project.cairn(&["run", &plan, "--worktree", "--yes"]).assert_exit_code(3);
    let root = paused.stdout.split("cairn -C ").last().unwrap().split(' ').next().unwrap();
    let resumed = project.cairn(&["-C", root, "resume"]);
    project.cairn(&["-C", root, "stop"]).success();
    resumed.success();
    assert_eq!((project.git(&["show", "cairn/plan:c.txt"]), project.letters()), ("C\n".into(), "abc".into()));
}

#[test]
fn a_worktree_needs_a_repository() {
    let project = abc();
    project
        .cairn(&["run", &project.plan(&three_steps([""; 3])), "--worktree", "--yes"])
        .assert_exit_code(1)
        .assert_output_contains("needs a git repository");
}
