//! A run is done only if its result holds for the files as they are at its end.

use crate::*;

const LIBRARY: &str = "export function total() {}\n";
const MAIN: &str = "import { total } from \"./library\";\ntotal();\n";
const BREAK_LIBRARY: &str = "echo 'export function sum() {}' > src/library.ts";
const GATE: &str = "- confirm: yes\n";

fn create_project() -> Project {
    Project::new(&[("src/library.ts", LIBRARY), ("src/main.ts", MAIN), ("a.txt", "a\n")])
}

fn create_verification(command: &str) -> String {
    format!("## Verification\n- run: {command}\n")
}

#[test]
fn pauses_if_a_step_removes_a_file_that_the_user_imported_during_a_pause() {
    let project = create_project();
    let steps = command(1, "echo 'export function helper() {}' > src/helper.ts", "")
        + &command(2, "rm src/helper.ts", GATE)
        + &command(3, "echo A > a.txt", GATE);
    project.run(&steps).assert_exit_code(3);
    project.write("src/user.ts", "import { helper } from \"./helper\";\nhelper();\n");
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("gate");
    project.kill_daemon();
    project
        .cairn(&["resume"])
        .assert_exit_code(3)
        .assert_output_contains("not done")
        .assert_output_contains("src/user.ts:1");
    project.write("src/user.ts", "export {};\n");
    project.cairn(&["resume"]).success();
}

#[test]
fn pauses_if_a_step_breaks_a_caller_that_the_user_fixed() {
    let project = create_project();
    let steps = command(1, BREAK_LIBRARY, "") + &command(2, &BREAK_LIBRARY.replace("sum", "add"), GATE);
    project.run(&steps).assert_exit_code(3);
    project.write("src/main.ts", MAIN.replace("total", "sum"));
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("not done").assert_output_contains("`sum`");
    project.cairn(&["resume", "--accept-errors"]).success();
}

#[test]
fn keeps_the_errors_after_the_user_moves_their_directory() {
    for script in [BREAK_LIBRARY, "rm src/library.ts"] {
        let project = create_project();
        project.run(&command(1, script, "")).assert_exit_code(3);
        fs::rename(project.path("src"), project.path("moved")).unwrap();
        project
            .cairn(&["resume"])
            .assert_exit_code(3)
            .assert_output_contains("not done")
            .assert_output_contains("moved/main.ts:1");
        project.write("moved/main.ts", "export {};\n");
        project.cairn(&["resume"]).success();
    }
}

#[test]
fn keeps_the_errors_after_the_user_renames_and_edits_the_changed_file() {
    let project = create_project();
    project.run(&command(1, BREAK_LIBRARY, "")).assert_exit_code(3);
    project.write("src/sums.ts", project.read("src/library.ts") + "// Sums.\n");
    fs::remove_file(project.path("src/library.ts")).unwrap();
    project.write("src/main.ts", MAIN.replace("library", "sums"));
    project
        .cairn(&["resume"])
        .assert_exit_code(3)
        .assert_output_contains("not done")
        .assert_output_contains("src/main.ts:1");
}

#[test]
#[cfg(target_os = "linux")]
fn pauses_at_errors_from_the_strays_of_a_check_or_of_verification() {
    let with_check = command(1, "echo A > a.txt", &format!("- check: {BREAK_LIBRARY}\n"));
    let with_verification = command(1, "echo A > a.txt", "") + &create_verification(BREAK_LIBRARY);
    for steps in [with_check, with_verification] {
        create_project()
            .run(&steps)
            .assert_exit_code(3)
            .assert_output_contains("not done")
            .assert_output_contains("src/main.ts:1");
    }
}

#[test]
fn ignores_errors_from_the_strays_of_a_step_by_hand() {
    let project = create_project();
    let plan = project.plan("### 1. Capitalize\n- files: a.txt\n\nCapitalize it.\n");
    project.cairn(&["run", &plan, "--yes", "--by-hand"]).assert_exit_code(3);
    project.write("a.txt", "A\n");
    project.write("src/library.ts", "export {};\n");
    project.cairn(&["resume"]).success();
}

#[test]
fn repeats_verification_only_after_a_file_changes() {
    let project = create_project();
    let verification = create_verification("echo ran >> ../log; grep -q import src/main.ts");
    let count_executions = || fs::read_to_string(project.scratch("log")).unwrap().lines().count();
    project.run(&(command(1, BREAK_LIBRARY, "") + &verification)).assert_exit_code(3);
    project.cairn(&["resume"]).assert_exit_code(3);
    assert_eq!(count_executions(), 1);
    project.write("src/main.ts", "export {};\n");
    project.cairn(&["resume"]).assert_exit_code(1).assert_output_contains("runs again");
    project.write("src/main.ts", MAIN.replace("total", "sum"));
    project.cairn(&["resume"]).success();
    assert_eq!(count_executions(), 3);
}

#[test]
fn offers_no_resume_after_the_failed_step_is_skipped() {
    let project = abc();
    let offers_resume =
        || project.latest()["actions"].as_array().unwrap().iter().any(|action| action["id"] == "resume");
    project.run(&three_steps(["- check: false\n", "", ""])).assert_exit_code(1);
    assert!(offers_resume());
    project.cairn(&["skip"]).assert_exit_code(1);
    assert!(!offers_resume());
}
