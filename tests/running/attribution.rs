//! Whose a change is, and whether a run's result is really in the files.

use crate::*;

const WAIT_FOR_USER: &str = "touch ../ready; until test -e ../go; do sleep 0.01; done";

/// Runs `steps`, and saves two files from an editor that is not connected while their command waits.
fn save_during_command(project: &Project, steps: &str) -> CommandOutput {
    let run = project.run_until_ready(&format!("{steps}\n## Scope\n- in: **\n"));
    project.write("b.txt", "mine\n");
    project.write("new.txt", "mine\n");
    fs::write(project.scratch("go"), "").unwrap();
    CommandOutput::from(run.wait_with_output().unwrap())
}

#[test]
fn keeps_what_the_user_saved_during_a_check() {
    let in_step = edit(1, "a.txt", "a", "A", &format!("- check: {WAIT_FOR_USER}; false\n"));
    let in_verification = edit(1, "a.txt", "a", "A", "") + &format!("## Verification\n- run: {WAIT_FOR_USER}; false\n");
    for steps in [in_step, in_verification] {
        for request in [&["retry"][..], &["skip"], &["revert", "--all", "--strays"]] {
            let project = abc();
            save_during_command(&project, &steps).assert_exit_code(1).assert_output_contains("they are yours");
            project.cairn(request);
            assert_eq!([project.read("b.txt"), project.read("new.txt")], ["mine\n", "mine\n"], "{request:?}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn scope_add_adopts_a_change_of_unknown_origin() {
    let project = abc();
    save_during_command(&project, &command(1, &format!("echo A > a.txt; {WAIT_FOR_USER}"), "")).success();
    project.cairn(&["scope", "add", "1", "new.txt"]).success();
    project.cairn(&["revert"]).success();
    assert_eq!((project.letters(), project.exists("new.txt")), ("aminec".into(), false));
}

#[test]
fn write_to_a_parallel_siblings_file_is_a_stray() {
    let project = abc();
    let steps = command(1, "echo A > a.txt; echo X > b.txt", "- files: a.txt\n").replace("### 1.", "#### 1.1")
        + &edit("1.2", "c.txt", "c", "C", "- files: b.txt, c.txt\n").replace("### ", "#### ");
    project
        .run(&format!("### 1. Phase\n- parallel: yes\n\n{steps}"))
        .assert_exit_code(1)
        .assert_output_contains("stray: modified b.txt");
    project.cairn(&["revert", "--all", "--strays"]).success();
    assert_eq!(project.letters(), "abc");
}

#[test]
#[cfg(target_os = "linux")]
fn revert_restores_an_ignored_file_that_a_command_moved() {
    let project = Project::new(&[(".gitignore", "local.cfg\n"), ("local.cfg", "precious\n")]);
    let before = project.tree();
    project.run(&command(1, "mv local.cfg app.cfg", "")).success().assert_output_contains("ignored files");
    project.cairn(&["revert"]).success();
    assert_eq!(project.tree(), before);
}

#[test]
fn refuses_to_revert_changes_that_are_stashed() {
    let project = abc();
    project.commit_all();
    project.run(&three_steps([""; 3])).success();
    project.git(&["stash"]);
    project.cairn(&["revert", "--all"]).assert_exit_code(1).assert_output_contains("are not in the files");
    project.git(&["stash", "pop"]);
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.letters(), "abc");
}

#[test]
fn completes_a_revert_that_found_part_of_the_changes_stashed() {
    let project = abc();
    project.commit_all();
    project.run(&(edit(1, "a.txt", "a", "A", "") + &create(2, "d.txt", "d", ""))).success();
    project.git(&["stash"]);
    project.cairn(&["revert", "--all"]).success();
    project.git(&["stash", "pop"]);
    project.cairn(&["revert", "--all"]).success();
    assert_eq!((project.letters(), project.exists("d.txt")), ("abc".into(), false));
}

#[test]
fn pauses_when_a_finished_step_has_left_the_files() {
    let project = abc();
    project.commit_all();
    project.run(&three_steps(["", "- confirm: yes\n", ""])).assert_exit_code(3);
    project.git(&["checkout", "."]);
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("a.txt");
    assert_eq!((project.letters(), project.states()), ("abc".into(), "discarded pending pending".into()));
    project.cairn(&["resume"]).success();
    assert_eq!(project.letters(), "ABC");
}

#[test]
fn pauses_when_a_finished_step_has_left_a_file_that_the_user_then_edited() {
    let project = abc();
    project.write("a.txt", "a\n1\n2\n3\n4\n");
    project.commit_all();
    project
        .run(&(edit(1, "a.txt", "a", "A", "") + &edit(2, "b.txt", "b", "B", "- confirm: yes\n")))
        .assert_exit_code(3);
    project.git(&["stash"]);
    project.write("a.txt", "a\n1\n2\n3\n4\nmine\n");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("a.txt");
    project.cairn(&["resume"]).success();
    assert_eq!((project.read("a.txt"), project.read("b.txt")), ("A\n1\n2\n3\n4\nmine\n".into(), "B\n".into()));
}

#[test]
fn finishes_when_steps_cancel_each_other_and_the_user_undoes_an_edit_between_them() {
    let project = abc();
    project.write("a.txt", "a\n1\n2\n3\n4\n");
    let gate = "- confirm: yes\n";
    let steps = edit(1, "a.txt", "a", "A", "") + &edit(2, "a.txt", "A", "a", gate) + &edit(3, "b.txt", "b", "B", gate);
    project.run(&steps).assert_exit_code(3);
    project.write("a.txt", "A\n1\n2\n3\n4\nmine\n");
    project.cairn(&["resume"]).assert_exit_code(3);
    project.write("a.txt", "a\n1\n2\n3\n4\n");
    project.cairn(&["resume"]).success();
}

#[test]
fn pauses_when_a_moved_file_is_back_at_its_source() {
    let project = abc();
    project.commit_all();
    project
        .run(&format!("### 1. Move\n- move: a.txt -> d.txt\n\n{}", edit(2, "b.txt", "b", "B", "- confirm: yes\n")))
        .assert_exit_code(3);
    project.git(&["stash"]);
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("a.txt were discarded");
    project.cairn(&["resume"]).success();
    assert_eq!((project.exists("a.txt"), project.read("d.txt")), (false, "a\n".into()));
}

#[test]
fn fails_again_until_a_stray_is_adopted_or_undone() {
    let project = abc();
    project.run(&command(1, "echo new | tee a.txt b.txt c.txt", "- files: a.txt\n")).assert_exit_code(1);
    project.cairn(&["resume"]).assert_exit_code(1).assert_output_contains("ran: b.txt, c.txt");
    project.write("b.txt", "b\n");
    project.cairn(&["resume"]).assert_exit_code(1).assert_output_contains("ran: c.txt");
    project.cairn(&["scope", "add", "1", "c.txt"]).success();
    project.cairn(&["resume"]).success();
}

#[test]
fn repeats_a_gate_when_its_step_would_delete_more_files() {
    let project = Project::new(&[("old/a.txt", "a\n")]);
    project.run("### 1. Delete\n- confirm: yes\n- delete: old\n").assert_exit_code(3);
    project.write("old/mine.txt", "mine\n");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("old/mine.txt");
    assert!(project.exists("old/mine.txt"));
    project.cairn(&["resume"]).success();
    assert!(!project.exists("old"));
}

#[test]
fn names_a_file_that_both_the_user_and_a_command_wrote() {
    let project = abc();
    let run = project.run_until_ready(&command(1, &format!("{WAIT_FOR_USER}; echo generated > a.txt"), ""));
    project.write("a.txt", "mine\n");
    fs::write(project.scratch("go"), "").unwrap();
    CommandOutput::from(run.wait_with_output().unwrap())
        .success()
        .assert_output_contains("also changed while it ran: a.txt");
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("a.txt"), "mine\n");
}

#[test]
fn names_an_ignored_file_that_a_revert_leaves_as_it_is() {
    let project = abc();
    project.write(".gitignore", "*.log\n");
    project.write("x.log", "original\n");
    project.run(&command(1, "echo generated > x.log", "")).success();
    project.write("x.log", "mine\n");
    project.cairn(&["revert"]).success().assert_output_contains("only in `cairn recover`: x.log");
    assert_eq!(project.read("x.log"), "mine\n");
    project.cairn(&["recover", "x.log", "--print"]).success().assert_output_contains("original");
}

#[test]
fn refuses_a_request_while_steps_execute_and_queues_short_ones() {
    let project = abc();
    let run = project.run_until_ready(&(three_steps([""; 3]) + &command(4, WAIT_FOR_USER, "")));
    project.cairn(&["resume"]).assert_exit_code(1).assert_output_contains("a run is under way");
    fs::write(project.scratch("go"), "").unwrap();
    CommandOutput::from(run.wait_with_output().unwrap()).success();
    std::thread::scope(|scope| {
        for step in ["1", "2", "3"] {
            scope.spawn(|| project.cairn(&["revert", step]).success());
        }
    });
    assert_eq!(project.letters(), "abc");
}
