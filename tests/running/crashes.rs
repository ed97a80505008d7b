//! A step lands whole or not at all, whatever goes wrong and when.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::time::Duration;

use cairn_test_support::{Project, is_running};
use rustix::process::{Pid, Signal, kill_process};

use crate::*;

const STEP: &str = "### 1. Several things
- edit: a.txt

```diff
-a
+A
```

- create: new/d.txt

```
d
```

- delete: b.txt
";

type Tree = BTreeMap<String, Vec<u8>>;

fn tree(files: &[(&str, &str)]) -> Tree {
    files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect()
}

/// Makes a request with a fault at each of its write points in turn, until it has none left to fail at.
fn at_every_write(fault: &str, reverting: bool) {
    let (before, after) =
        (tree(&[("a.txt", "a\n"), ("b.txt", "b\n")]), tree(&[("a.txt", "A\n"), ("new/d.txt", "d\n")]));
    let (mut seen_before, mut seen_after) = (0, 0);
    for writes in 0.. {
        let project = Project::new(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
        let run = ["run", &project.plan(STEP), "--yes", "--pass-gates"];
        let request: &[&str] = if reverting { &["revert"] } else { &run };
        if reverting {
            project.cairn(&run).success();
            project.cairn(&["stop"]).success();
        }
        let outcome = CommandOutput::from(
            project.command(request).env("FAILPOINTS", format!("write={writes}*off->{fault}")).output().unwrap(),
        );
        let is_whole = |found: Tree| found == before || found == after;
        assert!(
            !fault.starts_with("1*") || is_whole(project.tree()),
            "write {writes}: {:?}\n{outcome:?}",
            project.tree()
        );
        assert!(
            outcome.code == 0 || fault.contains("abort") || format!("{outcome:?}").contains("free some disk space"),
            "{outcome:?}"
        );

        project.cairn(&["stop"]).success();
        let log = project.json(&["log"]);
        let has_landed = project.tree() == after;
        assert!(
            is_whole(project.tree()) && project.exists("new") == has_landed,
            "write {writes}: {:?}",
            project.tree()
        );
        assert_eq!(
            log["runs"][0]["steps"][0]["files"].as_array().is_some_and(|files| !files.is_empty()),
            has_landed,
            "{log}"
        );
        *if has_landed { &mut seen_after } else { &mut seen_before } += 1;
        if outcome.code == 0 {
            assert_eq!(has_landed, !reverting);
            break;
        }
        if has_landed == reverting {
            project.cairn(request).success();
        }
        project.cairn(&[if reverting { "redo" } else { "revert" }]).success();
        assert_eq!(&project.tree(), if reverting { &after } else { &before }, "write {writes}");
    }
    assert!(seen_before.min(seen_after) >= 1 && seen_before + seen_after > 10, "{seen_before} and {seen_after} faults");
}

#[test]
fn one_failed_write_leaves_a_step_whole_or_absent_at_once() {
    at_every_write("1*return", false);
}

#[test]
fn a_disk_that_fills_up_at_any_point_leaves_a_step_whole_or_absent() {
    at_every_write("return", false);
}

#[test]
fn a_crash_at_any_write_leaves_a_step_whole_or_absent() {
    at_every_write("return(abort)", false);
}

#[test]
fn a_crash_at_any_write_leaves_a_revert_whole_or_absent() {
    at_every_write("return(abort)", true);
}

/// Makes a request fail at each of its write points in turn, and has `judge` look at what a restart finds.
fn with_each_write_failing(prepare: impl Fn(&Project) -> Vec<String>, judge: impl Fn(&Project)) {
    for fault in ["1*return", "return(abort)"] {
        let is_past_the_last = |writes: &usize| {
            let project = abc();
            let request = prepare(&project);
            let mut request = project.command(&request.iter().map(String::as_str).collect::<Vec<_>>());
            let outcome = request.env("FAILPOINTS", format!("write={writes}*off->{fault}")).output().unwrap();
            if fault.contains("abort") {
                project.cairn(&["stop"]).success();
            }
            eprintln!("{fault} at write {writes}");
            judge(&project);
            outcome.status.success()
        };
        assert!((0..).find(is_past_the_last) > Some(3));
    }
}

#[test]
fn a_fault_at_any_write_around_a_command_loses_nothing() {
    let step = command(1, "echo new | tee a.txt d.txt; rm b.txt", "");
    with_each_write_failing(
        |project| vec!["run".into(), project.plan(&step), "--yes".into()],
        |project| {
            // Either may find nothing to do, or meet the fault that was left for a later write.
            for _ in 0..2 {
                project.cairn(&["revert", "--all", "--strays"]);
            }
            assert_eq!(project.tree(), tree(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n")]));
        },
    );
}

#[test]
fn a_fault_at_any_write_of_gc_leaves_each_run_whole_or_gone() {
    let prepare = |project: &Project| {
        project.run(&edit(1, "a.txt", "a", "A", "- check: true\n")).success();
        project.run(&edit(1, "b.txt", "b", "B", "")).success();
        project.run(&edit(1, "c.txt", "c", "C", "")).success();
        project.cairn(&["stop"]).success();
        ["gc", "--keep", "1", "--max-bytes", "100000"].map(String::from).to_vec()
    };
    with_each_write_failing(prepare, |project| {
        let runs = project.json(&["log", "--all"])["runs"].as_array().unwrap().clone();
        for run in &runs {
            let revert = || project.cairn(&["revert", "--run", &run["run"].to_string()]);
            assert!(revert().code == 0 || revert().code == 0, "{run}");
        }
        assert_eq!(project.letters(), ["ABc", "Abc", "abc"][runs.len() - 1]);
    });
}

#[test]
fn kills_at_random_moments_leave_each_step_whole_or_absent() {
    kill_at_random_moments(30);
}

#[test]
#[ignore = "slow"]
fn two_hundred_kills_at_random_moments_leave_each_step_whole_or_absent() {
    kill_at_random_moments(200);
}

fn kill_at_random_moments(kills: usize) {
    const FILES: [&str; 4] = ["a.txt", "src/b.txt", "src/deep/c.txt", "libs/inner/d.txt"];
    const STEPS: usize = 25;
    let project = Project::new(&FILES.map(|file| (file, "0\n")));
    project.git(&["init", "-q", "libs/inner"]);
    project.git(&["init", "-q"]);
    let repositories = || {
        [".git", "libs/inner/.git"]
            .map(|git| files_in(&project.path(git)).iter().map(|it| fs::read(it).unwrap()).collect::<Vec<_>>())
    };
    let untouched = repositories();
    let patches = |n: usize| FILES.map(|file| format!("- edit: {file}\n\n```diff\n-{}\n+{n}\n```\n\n", n - 1)).concat();
    let plan = project.plan(&(1..=STEPS).map(|n| format!("### {n}. Count to {n}\n{}", patches(n))).collect::<String>());

    let (mut random, mut interrupted) = (fastrand::Rng::with_seed(9), 0);
    for kill in 0..kills {
        let status = project.json(&["status"]);
        let count: usize = project.read(FILES[0]).trim().parse().unwrap();
        assert_eq!(
            project.tree(),
            tree(&FILES.map(|file| (file, format!("{count}\n"))).each_ref().map(|(file, text)| (*file, text.as_str()))),
            "kill {kill}"
        );
        let done = status["run"]["done"].as_u64().unwrap_or(0) as usize;
        assert!(done == count || done + 1 == count, "kill {kill}: {done} steps are done, and the files say {count}");
        interrupted += usize::from(status["run"]["state"] == "interrupted");

        let request: &[&str] = if done == STEPS { &["revert", "--all"] } else { &["--json", "run", &plan, "--yes"] };
        let mut client = project.command(request).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(client.stdout.take().unwrap()).lines();
        if done < STEPS {
            lines.find(|line| line.as_ref().unwrap().contains("step_started"));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..if done < STEPS { 20_000 } else { 60_000 })));
        let pid = status["pid"].as_u64().unwrap() as u32;
        kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).unwrap();
        client.wait().unwrap();
        wait_until("the daemon is gone", || !is_running(pid));
    }
    assert!(interrupted > kills / 10, "only {interrupted} kills hit a run");
    assert!(repositories() == untouched);
}

#[test]
fn a_read_only_directory_fails_the_step_and_changes_nothing() {
    const NOBODY: u32 = 65534;
    let project = Project::new(&[("a.txt", "a\n"), ("locked/b.txt", "b\n")]);
    let plan = project
        .plan("### 1. Both\n- edit: a.txt\n\n```diff\n-a\n+A\n```\n\n- edit: locked/b.txt\n\n```diff\n-b\n+B\n```\n");
    // Permissions do not bind root, so then cairn runs as somebody else, from a copy that they can reach.
    let is_root = project.root().metadata().unwrap().uid() == 0;
    let binary = if is_root { project.scratch("cairn") } else { Project::binary() };
    if is_root {
        fs::hard_link(Project::binary(), &binary).or_else(|_| fs::copy(Project::binary(), &binary).map(drop)).unwrap();
        for path in [project.scratch(""), project.path(""), project.path("a.txt"), project.path("locked")] {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }
    let cairn = |args: &[&str]| {
        let mut command = project.program(&binary);
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        CommandOutput::from(command.args(args).output().unwrap())
    };
    let set_mode = |mode| fs::set_permissions(project.path("locked"), fs::Permissions::from_mode(mode)).unwrap();

    set_mode(0o555);
    let (refused, found) = (cairn(&["run", &plan, "--yes"]), project.tree());
    set_mode(0o755);
    let resumed = cairn(&["resume"]);
    cairn(&["stop"]).success();
    refused.assert_exit_code(1).assert_output_contains("check its permissions");
    assert_eq!(found, tree(&[("a.txt", "a\n"), ("locked/b.txt", "b\n")]));
    resumed.success();
}
