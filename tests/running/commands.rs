//! Commands, and what they change.

use cairn_test_support::{Project, is_running};
use serde_json::json;

use crate::*;

/// Says `so far`, leaves the ids of two lasting processes in `pids`, and waits.
const PIPELINE: &str = "echo so far; sh -c 'echo $$ >> ../pids; exec sleep 300' | sh -c 'echo $$ >> ../pids; \
    until test $(wc -l < ../pids) = 2; do sleep 0.01; done; touch ../ready; exec cat'";

fn wait_until_ended(project: &Project, count: usize) {
    let pids: Vec<u32> =
        fs::read_to_string(project.scratch("pids")).unwrap().lines().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.len(), count);
    wait_until("the command's processes have ended", || !pids.iter().any(|&pid| is_running(pid)));
}

#[test]
fn a_command_returns_without_its_background_children_and_they_are_stopped() {
    let project = abc();
    project
        .run(&command(1, "sleep 300 & echo $! > ../pids; echo ready", ""))
        .success()
        .assert_output_contains("    ready\n");
    wait_until_ended(&project, 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_leaves_the_process_group_is_stopped_too() {
    let project = abc();
    let script = "setsid sh -c 'echo $$ > ../pids; exec sleep 300' & until test -s ../pids; do sleep 0.01; done";
    project.run(&command(1, script, "")).success();
    wait_until_ended(&project, 1);
}

#[test]
fn a_time_limit_ends_every_process_and_reports_the_output_so_far() {
    let project = abc();
    project.configure("commands.timeout_seconds = 2");
    project
        .run(&command(1, PIPELINE, ""))
        .assert_exit_code(1)
        .assert_output_contains("    so far\n")
        .assert_output_contains("time limit of 2 s");
    wait_until_ended(&project, 2);
}

#[test]
fn cancel_and_shutdown_end_every_process_and_report_the_output_so_far() {
    for (request, status) in [("cancel", "cancelled"), ("stop", "interrupted")] {
        let project = abc();
        let run = project.run_until_ready(&command(1, PIPELINE, ""));
        project.cairn(&["revert"]).assert_exit_code(1).assert_output_contains("a run is under way");
        project.cairn(&[request]).success();
        let events = CommandOutput::from(run.wait_with_output().unwrap())
            .assert_exit_code(1)
            .assert_output_contains("so far\\n")
            .assert_output_contains("was cancelled")
            .events();
        assert_eq!(events.last().unwrap()["status"], status);
        wait_until_ended(&project, 2);
    }
}

#[test]
fn ending_the_client_cancels_its_run() {
    let project = abc();
    let mut run = project.run_until_ready(&command(1, PIPELINE, ""));
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until_ended(&project, 2);
    wait_until("the run is cancelled", || project.latest()["status"] == "cancelled");
}

#[test]
fn a_command_dies_with_the_daemon_is_not_rerun_unasked_and_can_be_reverted() {
    let project = abc();
    let script = format!("echo ran >> ../count; echo new > a.txt; test -e ../ready || {{ {PIPELINE}; }}");
    let mut run = project.run_until_ready(&command(1, &script, ""));
    project.kill_daemon();
    run.wait().unwrap();
    wait_until_ended(&project, 2);

    let runs = || fs::read_to_string(project.scratch("count")).unwrap().lines().count();
    assert_eq!(
        (&project.latest()["status"], &project.latest()["steps"][0]["files"]),
        (&json!("interrupted"), &json!(["a.txt"]))
    );
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("was interrupted in");
    project.run(&command(1, &script, "")).assert_exit_code(3);
    assert_eq!(runs(), 1);
    project.cairn(&["resume", "--yes"]).success();
    project.cairn(&["revert"]).success();
    assert_eq!((runs(), project.letters()), (2, "abc".into()));
}

#[test]
fn what_the_user_changes_long_after_a_crash_is_not_the_commands() {
    let project = abc();
    let mut run = project.run_until_ready(&command(1, &format!("echo new > a.txt; {PIPELINE}"), ""));
    project.kill_daemon();
    run.wait().unwrap();
    project.write("b.txt", "mine\n");
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    fs::File::options().write(true).open(project.path("b.txt")).unwrap().set_modified(later).unwrap();
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "aminec");
}

#[test]
fn nothing_waits_for_a_pager_an_editor_or_a_key() {
    let mut project = abc();
    project.commit_all();
    project.set_env("PAGER", "sleep 300").set_env("EDITOR", "sleep 300;").set_env("GIT_EDITOR", "sleep 300;");
    let steps = command(1, "git --paginate log", "")
        + &command(2, "read answer || echo no input", "")
        + &command(3, "git commit --allow-empty", "");
    project
        .cairn(&["run", &project.plan(&steps), "--yes", "--pass-gates"])
        .assert_exit_code(1)
        .assert_output_contains("    no input");
    assert_eq!(project.states(), "done done failed");
}

#[test]
fn a_flood_of_output_is_cut_but_its_end_is_kept() {
    let project = abc();
    let outcome =
        project.run(&command(1, "yes 0123456789é | head -c 20000000; echo; echo the $((1+1))nd end", "")).success();
    assert!(
        outcome.stdout.len() < 1_000_000
            && outcome.stdout.contains("bytes left out")
            && outcome.stdout.contains("the 2nd end")
    );
}

#[test]
fn commands_get_the_clients_environment_less_provider_keys() {
    let mut project = abc();
    project.daemon_pid();
    project
        .set_env("MINE", "from the client")
        .set_env("CAIRN_API_KEY", "secret")
        .set_env("ANTHROPIC_API_KEY", "secret");
    let outcome = project.run(&command(1, "env", "")).success().assert_output_contains("MINE=from the client");
    assert!(!outcome.stdout.contains("secret"));
}

#[test]
fn strays_fail_a_run_and_only_revert_strays_takes_them_back() {
    let project = abc();
    project
        .run(&command(1, "echo new | tee a.txt b.txt", "- files: a.txt\n"))
        .assert_exit_code(1)
        .assert_output_contains("stray: modified b.txt");
    project.cairn(&["revert"]).success().assert_output_contains("Strays were left as they are: b.txt");
    assert_eq!(project.letters(), "anewc");
    project.cairn(&["revert", "--strays"]).success();
    assert_eq!(project.letters(), "abc");
}

#[test]
fn strays_of_a_check_are_only_reported() {
    for keys in ["- files: a.txt\n", ""] {
        let project = abc();
        project
            .run(&edit(1, "a.txt", "a", "A", &format!("{keys}- check: echo new | tee -a a.txt b.txt\n")))
            .success()
            .assert_output_contains("stray");
        project.cairn(&["revert", "--all"]).success();
        assert_eq!(project.letters(), "ab\nnewc");
    }
}

#[test]
fn scope_add_adopts_a_stray_without_running_the_command_again() {
    let project = abc();
    project.run(&command(1, "echo new | tee -a a.txt b.txt", "- files: a.txt\n")).assert_exit_code(1);
    for path in ["../outside", ".git/config"] {
        project.cairn(&["scope", "add", "1", path]).assert_exit_code(1);
    }
    project.cairn(&["scope", "add", "1", "b.txt"]).success();
    project.cairn(&["resume"]).success();
    assert_eq!((project.letters(), &project.latest()["steps"][0]["strays"]), ("a\nnewb\nnewc".into(), &json!([])));
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "abc");
}

#[test]
fn lock_files_and_generated_paths_join_the_step_and_ignored_files_do_not_count() {
    let project = Project::new(&[("a.txt", "a\n"), ("Cargo.lock", "old\n"), (".gitignore", "out/\n")]);
    let script = "mkdir gen out; echo new | tee a.txt Cargo.lock gen/code.txt out/built.txt";
    project.run(&(command(1, script, "- files: a.txt\n") + "## Scope\n- generated: gen/**\n")).success();
    assert_eq!(project.latest()["steps"][0]["files"], json!(["Cargo.lock", "a.txt", "gen/code.txt"]));
    project.cairn(&["revert"]).success();
    assert!(project.read("Cargo.lock") == "old\n" && !project.exists("gen") && project.exists("out/built.txt"));
}

#[test]
fn changing_the_ignore_rules_neither_creates_nor_deletes_files() {
    let project = Project::new(&[("hidden.txt", "h\n"), ("shown.txt", "s\n"), (".gitignore", "hidden.txt\n")]);
    let before = project.tree();
    project.run(&(command(1, "sleep 0.1", "") + &command(2, "echo shown.txt > .gitignore", ""))).success();
    assert_eq!(project.latest()["steps"][1]["files"], json!([".gitignore"]));
    project.cairn(&["revert"]).success();
    assert_eq!(project.tree(), before);
}

#[test]
fn changes_to_gits_data_are_reported_and_a_planted_hook_fails_its_run() {
    let project = abc();
    project.commit_all();
    project.write("a.txt", "a\n");
    assert!(!project.run(&command(1, "git status", "")).success().stdout.contains("git's own data"));
    project
        .run(&command(1, "git branch more", ""))
        .success()
        .assert_output_contains("no revert takes that back: .git/refs/heads/more");
    project
        .run(&command(1, "cp .git/refs/heads/more .git/refs/heads/mine", ""))
        .success()
        .assert_output_contains("heads/mine");
    project
        .run(&command(1, "true", "- check: echo >> .git/config\n"))
        .success()
        .assert_output_contains(": .git/config");
    project
        .run(&command(1, "echo >> .git/hooks/pre-commit", ""))
        .assert_exit_code(1)
        .assert_output_contains(": .git/hooks/pre-commit");
    project.cairn(&["resume"]).success();
    assert_eq!(project.read(".git/hooks/pre-commit"), "\n");
}
