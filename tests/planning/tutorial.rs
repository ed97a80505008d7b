//! Does what docs/tutorial.md tells the reader to do, and expects what it says they will see.

use std::{env, fs};

use cairn_test_support::{CommandOutput, Project};
use regex::Regex;

#[test]
fn the_tutorial_works_as_written() {
    let page = fs::read_to_string(Project::repository().join("docs/tutorial.md")).unwrap();
    let mut project = Project::fixture("orders-rs");
    let (binary, path) = (Project::binary(), env::var_os("PATH").unwrap());
    let directories = binary.parent().map(Into::into).into_iter().chain(env::split_paths(&path));
    project.set_env("PATH", env::join_paths(directories).unwrap());

    let instruction = Regex::new(r"(?s)`([^`\s]+)`:\n\n````markdown\n(.*?)````|```console\n(.*?)```").unwrap();
    let mut commands = 0;
    for found in instruction.captures_iter(&page) {
        let Some(session) = found.get(3) else {
            let earlier = fs::read_to_string(project.path(&found[1])).map_or_else(|_| String::new(), |it| it + "\n");
            project.write(&found[1], earlier + &found[2]);
            continue;
        };
        for exchange in format!("\n{}", session.as_str()).split("\n$ ").skip(1) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let outcome = CommandOutput::from(project.program("sh").args(["-c", command]).output().unwrap());
            let line = |line: &str| format!("^{}$", regex::escape(line).replace(r"\.\.\.", ".*"));
            let lines = shown.lines().map(line).collect::<Vec<_>>().join("(?s:.*)");
            assert!(Regex::new(&format!("(?m){lines}")).unwrap().is_match(&outcome.stdout), "$ {command}\n{outcome:?}");
            let status = [("error[", 1), ("Paused:", 3)].into_iter().find(|(sign, _)| shown.contains(sign));
            outcome.assert_exit_code(status.map_or(0, |(_, status)| status));
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
}

#[test]
fn the_rust_fixtures_plan_runs_without_a_pause_and_reverts_to_the_byte() {
    let mut project = Project::fixture("orders-rs");
    project.set_env("CARGO_TARGET_DIR", project.scratch("target"));
    let before = project.tree();
    project.cairn(&["run", "plans/bulk-discount.md", "--yes"]).success().assert_output_contains("4 passed");
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(project.tree(), before);
}
