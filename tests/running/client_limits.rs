//! One client's environment and limits do not apply to another.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;

use crate::*;

/// Runs `cairn ARGUMENTS` from a shell. `prefix` sets the limits, and ends with `exec` or a program such as `nice`.
fn run_limited(project: &Project, prefix: &str, arguments: &[&str]) -> CommandOutput {
    let mut shell = project.program("sh");
    shell.arg("-c").arg(format!("{prefix} \"$0\" \"$@\"")).arg(Project::binary()).args(arguments);
    CommandOutput::from(shell.output().unwrap())
}

fn get_mode(project: &Project, path: &str) -> u32 {
    project.path(path).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn commands_and_new_files_follow_requesting_client() {
    let project = abc();
    run_limited(&project, "umask 077; ulimit -Sn 200; exec", &["index"]).success();
    let daemon_pid = project.daemon_pid();
    let base_niceness = rustix::process::getpriority_process(None).unwrap();
    for (umask, open_files, niceness) in [(0o027, 300, 3), (0o002, 500, 0)] {
        let [created, written] = ["created", "written"].map(|stem| format!("{stem}-{open_files}.txt"));
        let steps =
            create(1, &created, "text", "") + &command(2, &format!("echo $(ulimit -Sn) $(nice) > {written}"), "");
        let prefix = format!("umask {umask:o}; ulimit -Sn {open_files}; exec nice -n {niceness}");
        run_limited(&project, &prefix, &["run", &project.plan(&steps), "--yes"]).success();
        assert_eq!(project.read(&written), format!("{open_files} {}\n", (base_niceness + niceness).min(19)));
        assert_eq!([get_mode(&project, &created), get_mode(&project, &written)], [0o666 & !umask; 2]);
    }
    assert_eq!(project.daemon_pid(), daemon_pid);
}

#[test]
fn replaces_daemon_that_has_lower_hard_limit() {
    let project = abc();
    run_limited(&project, "ulimit -n 200; exec", &["index"]).success();
    let plan = project.plan(&command(1, "ulimit -n > limit.txt", ""));
    run_limited(&project, "ulimit -n 400; exec", &["run", &plan, "--yes"]).success();
    assert_eq!(project.read("limit.txt"), "400\n");
}

#[test]
fn recovers_from_daemon_started_without_enough_memory() {
    for limit_mib in [512, 1536, 2048] {
        let project = Project::new(&[("a.ts", "export function foo() {}\n")]);
        run_limited(&project, &format!("ulimit -v {}; exec", limit_mib * 1024), &["callers", "foo"]);
        project.cairn(&["callers", "foo"]).success();
    }
}

#[test]
fn daemon_does_not_keep_environment_of_first_client() {
    let mut project = abc();
    project.set_env("DEPLOY_TOKEN", "first-client").set_env("HTTPS_PROXY", "first-client");
    let environment = fs::read(format!("/proc/{}/environ", project.daemon_pid())).unwrap();
    assert!(!String::from_utf8_lossy(&environment).contains("first-client"));
}
