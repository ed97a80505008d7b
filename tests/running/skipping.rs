//! What leaving a step out does to its phase, and what brings it back.

use crate::*;

/// A phase of three steps, the last of which is a gate.
fn phase(keys: &str, third: &str) -> String {
    let steps = edit("1.1", "a.txt", "a", "A", "") + &edit("1.2", "b.txt", "b", "B", "- confirm: yes\n");
    format!("### 1. Phase\n{keys}\n{}", (steps + &edit("1.3", "c.txt", "c", "C", third)).replace("### ", "#### "))
}

#[test]
fn a_phase_is_checked_although_its_last_steps_are_left_out() {
    let project = abc();
    let keys = "- check: echo ran >> ../count; grep fixed a.txt\n- manual: Is the phase right?\n";
    project.run(&phase(keys, "- after: 1.2\n")).assert_exit_code(3);
    project.cairn(&["skip"]).assert_exit_code(1).assert_output_contains("step 1.1 failed: the check");
    project.write("a.txt", "A fixed\n");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("Is the phase right?");
    project.cairn(&["resume"]).success();
    assert_eq!(project.states(), "done skipped skipped");
    assert_eq!(fs::read_to_string(project.scratch("count")).unwrap(), "ran\nran\n");
}

#[test]
fn a_phase_is_checked_once_if_its_last_step_runs() {
    let project = abc();
    project.run(&phase("- check: echo ran >> ../count\n", "")).assert_exit_code(3);
    project.cairn(&["skip"]).success();
    assert_eq!(
        (project.letters(), fs::read_to_string(project.scratch("count")).unwrap()),
        ("AbC".into(), "ran\n".into())
    );
}

#[test]
fn a_check_that_cannot_be_undone_is_skipped_with_its_gate() {
    let project = abc();
    project.run(&phase("- check: true && sh -c 'touch ../ran' deploy\n", "")).assert_exit_code(3);
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("cannot be undone");
    project.cairn(&["skip"]).success();
    assert!(!project.scratch("ran").exists());
}

#[test]
fn a_phases_edited_check_needs_approval_and_brings_no_skipped_step_back() {
    for edited_first in [true, false] {
        let project = abc();
        let steps = |check: &str| {
            phase(&format!("- check: {check}\n"), "- confirm: yes\n") + &command(2, "true", "- confirm: yes\n")
        };
        let plan = project.plan(&steps("test -e ../ran"));
        project
            .cairn(&["run", &plan, "--yes", "--pass-gate", "1.2"])
            .assert_exit_code(3)
            .assert_output_contains("step 1.3 is a gate");
        if !edited_first {
            project.cairn(&["skip"]).assert_exit_code(1);
        }
        project.plan(&steps("touch ../ran"));
        project
            .cairn(&[if edited_first { "skip" } else { "resume" }])
            .assert_exit_code(3)
            .assert_output_contains("$ touch ../ran");
        assert!(!project.scratch("ran").exists());
        project.cairn(&["resume", "--yes", "--pass-gates"]).success();
        assert_eq!((project.letters(), project.scratch("ran").exists()), ("ABc".into(), true));
    }
}

#[test]
fn a_skipped_step_that_is_edited_is_checked_approved_and_run() {
    let project = abc();
    let steps = three_steps(["- confirm: yes\n", "", "- confirm: yes\n"]);
    project.run(&steps).assert_exit_code(3);
    project.cairn(&["skip"]).assert_exit_code(3);
    project.plan(&steps.replace("-a\n", "-wrong\n"));
    project.cairn(&["resume", "--yes"]).assert_exit_code(1).assert_output_contains("patch-mismatch");
    project.plan(&steps.replace("+A", "+Z"));
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("need approval again: 1");
    project.cairn(&["resume", "--yes", "--pass-gates"]).success();
    assert_eq!(project.letters(), "ZBC");
}

#[test]
fn a_new_scope_brings_no_skipped_step_back() {
    let project = abc();
    let steps = three_steps(["- confirm: yes\n", "", "- confirm: yes\n"]);
    project.run(&steps).assert_exit_code(3);
    project.cairn(&["skip"]).assert_exit_code(3);
    project.plan(&(steps + "## Scope\n- out: d.txt\n"));
    project.cairn(&["resume", "--yes", "--pass-gates"]).success();
    assert_eq!(project.letters(), "aBC");
}

#[test]
fn a_reverted_step_that_is_edited_runs_again_under_later_ones() {
    let project = abc();
    let steps = three_steps(["", "", ""]);
    project.run(&steps).success();
    project.cairn(&["revert", "1"]).success();
    project.plan(&steps.replace("+A", "+Z"));
    project.cairn(&["resume", "--yes"]).success();
    assert_eq!(project.letters(), "ZBC");
}
