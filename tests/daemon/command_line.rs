use std::fs;
use std::process::Stdio;

use cairn_test_support::{CommandOutput, Project};
use serde_json::Value;

use crate::{MANIFEST, library};

fn status_from(project: &Project, directory: &str) -> Value {
    let output = project.command(&["--json", "status"]).current_dir(project.path(directory)).output().unwrap();
    CommandOutput::from(output).success().json()
}

#[test]
fn a_missing_directory_is_named_with_the_next_step() {
    let project = library();
    project
        .cairn(&["-C", "nowhere", "index"])
        .assert_exit_code(1)
        .assert_output_contains("no directory nowhere")
        .assert_output_contains("check the path");
    let error = project.cairn(&["--json", "-C", "src/lib.rs", "index"]).assert_exit_code(1).json();
    assert!(error["error"]["message"].as_str().unwrap().contains("no directory src/lib.rs"));
    assert!(!project.home().exists());
}

#[test]
fn wrong_usage_exits_with_two_and_is_json_on_request() {
    let project = library();
    project.cairn(&["indx"]).assert_exit_code(2).assert_output_contains("index");
    assert_eq!(project.cairn(&["index", "--json", "--fast"]).assert_exit_code(2).json()["error"]["kind"], "usage");
}

#[test]
fn a_home_that_cannot_be_written_is_named() {
    let mut project = library();
    project.set_env("CAIRN_HOME", project.path("Cargo.toml/home"));
    project
        .cairn(&["index"])
        .assert_exit_code(1)
        .assert_output_contains("cannot create")
        .assert_output_contains("Cargo.toml/home");
}

#[test]
fn commands_in_a_subdirectory_use_the_projects_daemon() {
    let project = library();
    project.write("member/Cargo.toml", MANIFEST);
    assert_eq!(status_from(&project, "src")["root"], project.root().to_str().unwrap());
    project.commit_all();
    assert_eq!(status_from(&project, "member")["pid"], project.daemon_pid());
}

#[test]
fn doctor_names_a_bad_config_file_while_queries_still_work() {
    let project = library();
    assert_eq!(project.json(&["doctor"])["ok"], true);
    project.cairn(&["stop"]).success();
    fs::write(project.home().join("config.toml"), "[daemon]\nidle_secnods = 5\n").unwrap();
    project
        .cairn(&["doctor"])
        .assert_exit_code(1)
        .assert_output_contains("config.toml")
        .assert_output_contains("idle_secnods");
    project.cairn(&["index"]).success().assert_output_contains("1 file, 2 symbols, 1 call");
}

#[test]
#[cfg(unix)]
fn escapes_in_what_is_printed_never_reach_the_terminal() {
    let project = library();
    project.write("src/\u{1b}]0;title\u{7}\u{9b}2J\u{202e}.rs", "x".repeat(5 << 20));
    for arguments in [&["index"][..], &["--json", "index"], &["-C", "\u{1b}[2J", "index"]] {
        let CommandOutput { stdout, stderr, .. } = project.cairn(arguments);
        let printed = stdout + &stderr;
        assert!(printed.contains("2J"), "{printed}");
        assert!(!printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{printed:?}");
    }
    assert_eq!(project.json(&["index"])["skipped"][0]["file"], "src/\u{1b}]0;title\u{7}\u{9b}2J\u{202e}.rs");
}

#[test]
fn status_lists_the_files_that_were_skipped() {
    let project = library();
    project.write("src/huge.rs", "x".repeat(5 << 20));
    project.cairn(&["index"]).success();
    assert_eq!(project.json(&["status"])["index"]["skipped"][0]["file"], "src/huge.rs");
    assert!(project.cairn(&["status"]).success().stdout.contains("huge.rs"));
}

#[test]
fn colour_is_for_terminals_unless_forced_and_no_color_wins() {
    let mut project = library();
    let is_coloured = |project: &Project| project.cairn(&["status"]).success().stdout.contains('\u{1b}');
    assert!(!is_coloured(&project));
    assert!(is_coloured(project.set_env("CLICOLOR_FORCE", "1")));
    assert!(!is_coloured(project.set_env("NO_COLOR", "1")));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = library();
    for arguments in [&["completions", "bash"][..], &["status"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(CommandOutput::from(output).success().stderr, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let project = library();
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    CommandOutput::from(project.command(&["status"]).stdout(full).output().unwrap())
        .assert_exit_code(1)
        .assert_output_contains("cannot write");
}

#[test]
fn completions_manual_pages_and_the_schema_need_no_daemon() {
    let project = library();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project.cairn(&["completions", shell]).success().assert_output_contains("rebuild");
    }
    project.cairn(&["man"]).success().assert_output_contains(".TH cairn 1");
    project.cairn(&["man", "pages"]).success();
    assert!(project.read("pages/cairn-index.1").contains("rebuild"));
    assert!(project.json(&["schema"])["properties"]["daemon"].is_object());
    assert!(!project.home().exists());
}

#[test]
#[cfg(unix)]
fn the_examples_for_ci_work() {
    let page = fs::read_to_string(Project::repository().join("docs/ci.md")).unwrap();
    let scripts: Vec<&str> = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let mut project = library();
    let path = format!("{}:{}", Project::binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let temporary = project.scratch("user");
    project
        .set_env("PATH", path)
        .set_env("BASE", "HEAD~")
        .set_env("PLAN", "plans/a.md")
        .set_env("RUNNER_TEMP", &temporary);
    let run = |script: &str| CommandOutput::from(project.program("sh").args(["-ec", script]).output().unwrap());

    project.commit_all();
    project.write("plans/a.md", crate::plans::PLAN.replace("::greet", "::gone"));
    project.commit_all();
    run(scripts[0]).assert_exit_code(1).assert_output_contains("unknown-symbol");
    project.write("plans/a.md", crate::plans::PLAN);
    run(scripts[0]).success();
    run(scripts[1]).success();
    assert!(fs::read_to_string(temporary.join("plan.diff")).unwrap().contains("+pub fn welcome"));
}
