//! Gates, failures, and going on.

use cairn_test_support::Project;
use serde_json::json;

use crate::*;

#[test]
fn a_run_reads_as_each_steps_diff_and_how_to_revert_it() {
    let project = abc();
    let steps = edit(1, "a.txt", "a", "A", "- check: echo fine\n") + "## Verification\n- run: cat a.txt\n";
    let expected = "\
A plan (1 step)

[1/1] Step 1: Change a.txt
  modified a.txt (+1 -1)
    @@ -1 +1 @@
    -a
    +A
  $ echo fine
    fine
  ✓ step 1 done; `cairn revert 1` takes it back

Verification
  $ cat a.txt
    A
  ✓ verification done

Run done: 1 of 1 step done.
  cairn diff          show all changes
  cairn revert --all  revert all steps
";
    let printed = project.run(&steps).success().stdout;
    assert_eq!(
        printed
            .strip_prefix("note: there is no sandbox here: commands can write wherever you can\n")
            .unwrap_or(&printed),
        expected
    );
}

#[test]
fn events_come_one_a_line_and_are_all_documented() {
    let project = abc();
    let plan = project.plan(&edit(1, "a.txt", "a", "A", "- check: echo fine\n"));
    let mut events = project.cairn(&["--json", "run", &plan, "--yes"]).success().events();
    events.retain(|event| event["event"] != "notice");
    let line =
        |event: &Value| format!("{} {}", event["event"].as_str().unwrap(), event["step"].as_str().unwrap_or("-"));
    assert_eq!(
        events.iter().map(line).collect::<Vec<_>>().join(", "),
        "plan_approved -, plan_started -, step_started 1, files_changed 1, command_started 1, command_output 1, \
         command_finished 1, step_completed 1, plan_finished -"
    );

    let page = fs::read_to_string(Project::repository().join("docs/events.md")).unwrap();
    let schema = json!(schemars::schema_for!(cairn_protocol::run::EventKind));
    for kind in schema["oneOf"].as_array().unwrap() {
        let name = kind["properties"]["event"]["const"].as_str().unwrap();
        assert!(page.contains(&format!("| `{name}` |")), "docs/events.md lacks {name}");
    }
}

#[test]
fn progress_survives_a_restart_and_no_step_is_repeated() {
    let project = abc();
    let steps =
        command(1, "echo ran >> ../count", "") + &edit(2, "b.txt", "b", "B", "") + &edit(3, "c.txt", "c", "C", "");
    let plan = project.plan(&steps);
    project
        .cairn(&["run", &plan, "--yes", "--step"])
        .assert_exit_code(3)
        .assert_output_contains("step 2 is next")
        .assert_output_contains("+B");
    project.kill_daemon();
    fs::remove_file(plan).unwrap();
    project.cairn(&["resume"]).assert_exit_code(3);
    assert_eq!((project.letters(), project.states()), ("aBc".into(), "done done pending".into()));
    project.cairn(&["resume"]).success();
    assert_eq!(
        (project.letters(), fs::read_to_string(project.scratch("count")).unwrap()),
        ("aBC".into(), "ran\n".into())
    );
}

#[test]
fn an_irreversible_command_in_verification_is_a_gate() {
    let project = abc();
    let steps = edit(1, "a.txt", "a", "A", "") + "## Verification\n- run: true deploy\n";
    project.run(&steps).assert_exit_code(3).assert_output_contains("cannot be undone");
    project.cairn(&["resume"]).success();
}

#[test]
fn gates_pause_despite_yes_and_are_passed_one_by_one_or_all_at_once() {
    let project = abc();
    let plan =
        project.plan(&(three_steps(["- confirm: yes\n", "- risk: high\n", ""]) + "### 4. Drop\n- delete: c.txt\n"));
    project.cairn(&["run", &plan, "--yes", "--pass-gate", "9"]).assert_exit_code(1).assert_output_contains("no step 9");
    project
        .cairn(&["run", &plan, "--yes", "--pass-gate", "1"])
        .assert_exit_code(3)
        .assert_output_contains("step 2 is a gate");
    project.cairn(&["run", &plan, "--yes"]).assert_exit_code(3);
    assert_eq!(project.letters(), "Abc");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("step 4 is a gate");
    project.cairn(&["revert", "--all"]).success();
    project.cairn(&["run", &plan, "--yes", "--pass-gates"]).success();
    assert!(!project.exists("c.txt"));
}

#[test]
fn a_phases_gate_is_passed_once() {
    let project = abc();
    let inner = edit("1.1", "a.txt", "a", "A", "") + &edit("1.2", "b.txt", "b", "B", "");
    project.run(&format!("### 1. Phase\n- confirm: yes\n\n{}", inner.replace("### ", "#### "))).assert_exit_code(3);
    project.cairn(&["resume"]).success();
    assert_eq!(project.letters(), "ABc");
}

#[test]
fn a_manual_step_waits_for_the_users_verdict() {
    let project = abc();
    project
        .run(&three_steps(["- manual: Does it look right?\n", "", ""]))
        .assert_exit_code(3)
        .assert_output_contains("Does it look right?");
    assert_eq!(project.letters(), "Abc");
    project.cairn(&["resume"]).success();
    assert_eq!(project.letters(), "ABC");
}

#[test]
fn a_failed_check_keeps_the_edits_for_a_fix_by_hand() {
    let project = abc();
    project
        .run(&three_steps(["- check: grep fixed a.txt\n", "", ""]))
        .assert_exit_code(1)
        .assert_output_contains("exited with status 1");
    assert_eq!((project.letters(), project.states()), ("Abc".into(), "failed pending pending".into()));
    project.cairn(&["resume"]).assert_exit_code(1);
    project.write("a.txt", "A fixed\n");
    project.cairn(&["resume"]).success();
    assert_eq!(project.letters(), "A fixedBC");
}

#[test]
fn retry_undoes_the_step_before_it_does_it_again() {
    let project = abc();
    project.run(&command(1, "echo again >> a.txt", "- check: test -e ../fixed\n")).assert_exit_code(1);
    fs::write(project.scratch("fixed"), "").unwrap();
    project.cairn(&["retry"]).success();
    assert_eq!((project.read("a.txt"), project.states()), ("a\nagain\n".into(), "done".into()));
}

#[test]
fn a_failed_step_that_is_corrected_in_the_plan_is_done_afresh() {
    let project = abc();
    let first = command(1, "echo ran >> ../count", "");
    project.run(&(first.clone() + &edit(2, "b.txt", "b", "wrong", "- check: grep B b.txt\n"))).assert_exit_code(1);
    project.run(&(first + &edit(2, "b.txt", "b", "B", "- check: grep B b.txt\n"))).success();
    assert_eq!(
        (project.letters(), fs::read_to_string(project.scratch("count")).unwrap()),
        ("aBc".into(), "ran\n".into())
    );
}

#[test]
fn a_plan_starts_afresh_when_its_earlier_work_was_thrown_away() {
    let project = abc();
    let steps = three_steps(["", "- check: test -e ../fixed\n", ""]);
    project.run(&steps).assert_exit_code(1);
    project.write("a.txt", "a\n");
    project.write("b.txt", "b\n");
    fs::write(project.scratch("fixed"), "").unwrap();
    project.run(&steps).success();
    assert_eq!((project.letters(), &project.latest()["run"]), ("ABC".into(), &json!(2)));
}

#[test]
fn skip_leaves_out_the_step_and_those_that_depend_on_it() {
    let project = abc();
    project.run(&three_steps(["- check: false\n", "- after: 1\n", ""])).assert_exit_code(1);
    project.cairn(&["skip"]).assert_exit_code(1).assert_output_contains("it comes after step 1");
    assert_eq!((project.letters(), project.states()), ("abC".into(), "skipped skipped done".into()));
}

#[test]
fn redo_after_skip_puts_the_step_back_as_it_stood() {
    let project = abc();
    project.run(&three_steps(["- check: false\n", "", ""])).assert_exit_code(1);
    project.cairn(&["skip"]).assert_exit_code(1);
    project.cairn(&["redo"]).success();
    assert_eq!((project.letters(), project.states()), ("ABC".into(), "failed done done".into()));
}

#[test]
fn another_plan_in_the_same_file_leaves_a_failed_steps_edits_alone() {
    let project = abc();
    project.run(&edit(1, "a.txt", "a", "A", "- check: false\n")).assert_exit_code(1);
    project.run(&edit(1, "b.txt", "b", "B", "")).success();
    assert_eq!(project.letters(), "ABc");
}

#[test]
fn skipping_a_gate_is_no_failure() {
    let project = abc();
    project.run(&three_steps(["", "- confirm: yes\n", ""])).assert_exit_code(3);
    project.cairn(&["skip"]).success();
    assert_eq!(project.letters(), "AbC");
}

#[test]
fn on_failure_skip_goes_on_and_the_rest_can_be_made_up_later() {
    let project = abc();
    project
        .run(&three_steps(["- check: test -e ../fixed\n- on-failure: skip\n", "- after: 1\n", ""]))
        .assert_exit_code(1);
    assert_eq!((project.letters(), project.states()), ("AbC".into(), "failed skipped done".into()));
    fs::write(project.scratch("fixed"), "").unwrap();
    project.cairn(&["resume"]).success();
    assert_eq!((project.letters(), project.states()), ("ABC".into(), "done done done".into()));
}

#[test]
fn failed_verification_fails_the_run_and_bare_revert_takes_the_last_real_step() {
    let project = abc();
    project
        .run(&(three_steps([""; 3]) + "## Verification\n- run: false\n"))
        .assert_exit_code(1)
        .assert_output_contains("verification failed");
    project.cairn(&["revert"]).success();
    assert_eq!((project.letters(), project.states()), ("ABc".into(), "done done reverted pending".into()));
}

#[test]
fn each_step_is_checked_again_just_before_it_runs() {
    let project = abc();
    project.run(&three_steps(["", "- confirm: yes\n", ""])).assert_exit_code(3);
    project.write("c.txt", "mine\n");
    project.cairn(&["resume"]).assert_exit_code(1).assert_output_contains("patch-mismatch");
    assert_eq!((project.letters(), project.states()), ("ABmine".into(), "done done failed".into()));
}

#[test]
fn resume_runs_a_reverted_last_step_again_but_not_one_taken_from_under_others() {
    let project = abc();
    project.run(&(three_steps([""; 3]) + &create(4, "d.txt", "d", "- confirm: yes\n"))).assert_exit_code(3);
    project.cairn(&["revert", "1"]).success();
    project.cairn(&["revert", "3"]).success();
    project.cairn(&["resume", "--pass-gates"]).success();
    assert_eq!(project.states(), "reverted done done done");
}

#[test]
fn one_step_can_be_run_alone_and_the_next_previewed() {
    let project = abc();
    let plan = project.plan(&three_steps(["", "", "- after: 1\n"]));
    project
        .cairn(&["run", &plan, "--yes", "--only", "3"])
        .assert_exit_code(1)
        .assert_output_contains("comes after step 1");
    project.cairn(&["run", &plan, "--yes", "--only", "2"]).assert_exit_code(3);
    assert_eq!(project.letters(), "aBc");
    project.cairn(&["diff", "3"]).success().assert_output_contains("not run yet").assert_output_contains("+C");
}

#[test]
fn steps_of_a_parallel_phase_run_together_and_keep_their_own_changes() {
    let project = abc();
    project.configure("commands.timeout_seconds = 100");
    let meet = |own: &str, other: &str| {
        let script = format!("echo new > {own}.txt; touch ../{own}; until test -e ../{other}; do sleep 0.01; done");
        format!("#### 1.{} Side {own}\n- files: {own}.txt\n- run: {script}\n\n", if own == "a" { 1 } else { 2 })
    };
    project.run(&format!("### 1. Both\n- parallel: yes\n\n{}{}", meet("a", "b"), meet("b", "a"))).success();
    project.cairn(&["revert", "1.1"]).success();
    assert_eq!(project.letters(), "anewc");
}

#[test]
fn steps_of_a_parallel_phase_whose_scopes_overlap_take_turns() {
    let project = abc();
    let step = |n: u32, files: &str| {
        format!("#### 1.{n} Part {n}\n- files: {files}\n- run: mkdir ../turn && sleep 0.1 && rmdir ../turn\n\n")
    };
    project.run(&format!("### 1. Both\n- parallel: yes\n\n{}{}", step(1, "*.txt"), step(2, "a.txt"))).success();
}

#[test]
#[ignore = "slow"]
fn a_plan_of_a_thousand_steps_runs_and_is_reverted() {
    let project = Project::new(&[("a.txt", "0\n")]);
    let steps: String = (1..=1000).map(|n| edit(n, "a.txt", &(n - 1).to_string(), &n.to_string(), "")).collect();
    project.run(&steps).success().assert_output_contains("1,000 of 1,000 steps done");
    project.kill_daemon();
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.read("a.txt"), "0\n");
}
