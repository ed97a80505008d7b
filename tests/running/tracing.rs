//! Which changes are attributed to a traced command, and what can be restored afterwards.
#![cfg(target_os = "linux")]

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::*;

/// Signals `ready`, and waits for `finish_command`.
const WAIT: &str = "touch ../ready; until test -e ../saved; do sleep 0.01; done";

fn finish_command(project: &Project, run: Child) -> CommandOutput {
    fs::write(project.scratch("saved"), "").unwrap();
    CommandOutput::from(run.wait_with_output().unwrap())
}

fn is_in_store(project: &Project, content: &str) -> bool {
    files_in(&project.journal().join("objects")).iter().any(|object| fs::read(object).unwrap() == content.as_bytes())
}

#[test]
fn revert_keeps_other_files_saved_during_command() {
    let project = abc();
    let run = project.run_until_ready(&command(1, &format!("echo A > a.txt; {WAIT}"), ""));
    project.write("b.txt", "user\n");
    project.write("new.txt", "user\n");
    finish_command(&project, run).success();
    assert_eq!(project.latest()["steps"][0]["files"], json!(["a.txt"]));
    project.cairn(&["revert", "--all", "--strays"]).success();
    assert_eq!(project.letters(), "auserc");
    assert_eq!(project.read("new.txt"), "user\n");
}

#[test]
fn revert_keeps_saves_before_and_after_command_writes_same_file() {
    let original = numbered_lines(30);
    let project = Project::new(&[("before.txt", &original), ("after.txt", &original)]);
    let script = format!("echo command >> after.txt; {WAIT}; sed -i '$ a command' before.txt");
    let run = project.run_until_ready(&command(1, &script, ""));
    for file in ["before.txt", "after.txt"] {
        project.write(file, format!("user\n{}", project.read(file)));
    }
    finish_command(&project, run).success();
    project.cairn(&["revert"]).success();
    for file in ["before.txt", "after.txt"] {
        assert_eq!(project.read(file), format!("user\n{original}"));
    }
}

#[test]
fn write_through_open_descriptor_belongs_to_command() {
    let project = abc();
    let script = "exec 4>> a.txt; echo 1 >&4; mv a.txt moved.txt; touch ../other; sleep 0.05; echo 2 >&4";
    let before = project.tree();
    project.run(&command(1, script, "")).success();
    project.cairn(&["revert"]).success();
    assert_eq!(project.tree(), before);
}

#[test]
fn revert_restores_every_kind_of_path_change() {
    let files = ["src/deep/one.txt", "src/two.txt", "gone/three.txt", "target.txt", "mode.sh", "long.txt", "fd.txt"];
    let project = Project::new(&files.map(|file| (file, file)));
    symlink("target.txt", project.path("link")).unwrap();
    let before = project.tree();
    let script = "mv src lib && rm -r gone && (cd lib/deep && echo new > ../../link) && chmod 755 mode.sh \
        && truncate -s 1 long.txt && ln -s mode.sh soft && ln lib/two.txt hard && exec 5< fd.txt && echo new > /dev/fd/5";
    project.run(&command(1, script, "")).success();
    project.cairn(&["revert"]).success();
    assert_eq!(project.tree(), before);
    assert_eq!(project.path("mode.sh").metadata().unwrap().permissions().mode() & 0o111, 0);
}

#[test]
fn repeated_appends_store_few_copies() {
    let project = abc();
    project.run(&command(1, "for n in $(seq 2000); do echo $n >> a.txt; done", "")).success();
    assert!(files_in(&project.journal().join("objects")).len() < 500);
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "abc");
}

#[test]
fn stores_pre_images_of_ignored_and_large_files_but_not_of_caches() {
    let large = "large\n".repeat(1000);
    let project = Project::new(&[
        (".gitignore", "local.cfg\nout\n"),
        ("local.cfg", "ignored"),
        ("large.txt", &large),
        ("package.json", "{}"),
        ("node_modules/package.js", "package"),
        ("fixtures/node_modules/written.js", "fixture"),
        ("target/CACHEDIR.TAG", "tag"),
        ("target/debug/binary", "binary"),
    ]);
    project.configure("checkpoints.max_file_bytes = 100");
    project
        .run(&command(1, "rm -r local.cfg large.txt package.json node_modules fixtures target; echo built > out", ""))
        .success();
    let stored =
        ["ignored", &large, "fixture", "package", "binary", "built\n"].map(|content| is_in_store(&project, content));
    assert_eq!(stored, [true, true, true, false, false, false]);
}

#[test]
fn reports_no_stray_for_a_cache_that_is_built_under_a_temporary_name() {
    let project = abc();
    let script =
        "mkdir staging; touch staging/lock; echo tag > staging/CACHEDIR.TAG; touch ../pause; mv staging target";
    let events = project.cairn(&["--json", "run", &project.plan(&command(1, script, "- files: a.txt\n")), "--yes"]);
    let events = events.success().events();
    assert!(events.iter().all(|event| event["event"] != "strays" && event["event"] != "notice"), "{events:?}");
}

#[test]
fn restores_a_nested_repository_only_if_a_command_removed_it() {
    let project = Project::new(&[("library/a.txt", "a\n")]);
    let git = |arguments: &[&str]| project.git(&[&["-C", "library"], arguments].concat());
    git(&["init", "-q"]);
    git(&["add", "."]);
    git(&["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "first"]);
    project
        .run(&(command(1, "git -C library tag first", "") + &command(2, "git -C library pack-refs --all", "")))
        .success();
    project.cairn(&["revert", "--all"]).success();
    assert_eq!(git(&["tag"]), "first\n");

    git(&["tag", "second"]);
    project.run(&command(1, "rm -r library", "")).success().assert_output_contains("library/.git");
    project.cairn(&["revert"]).success();
    assert_eq!(git(&["show", "first:a.txt"]), "a\n");
}

#[test]
fn stores_secret_file_only_when_command_changes_it() {
    let project = Project::new(&[(".env", "KEY=unchanged\n"), ("server.pem", "overwritten\n")]);
    project.run(&command(1, "cat .env > /dev/null; echo new > server.pem", "")).success();
    assert!(!is_in_store(&project, "KEY=unchanged\n"));
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("server.pem"), "overwritten\n");
}

#[test]
fn denies_removal_when_pre_image_cannot_be_stored() {
    let project = Project::new(&[(".gitignore", "local.cfg\n"), ("local.cfg", "ignored")]);
    let run = project.run_until_ready(&command(1, &format!("{WAIT}; rm local.cfg"), ""));
    fs::rename(project.journal().join("objects"), project.scratch("objects")).unwrap();
    finish_command(&project, run).assert_exit_code(1).assert_output_contains("denied a change to local.cfg");
    assert_eq!(project.read("local.cfg"), "ignored");
}

#[test]
fn trace_survives_daemon_crash_and_gc() {
    let project = Project::new(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n"), (".env", "KEY=old\n")]);
    let script = format!("echo KEY=new > .env; exec 4> a.txt; echo A >&4; {WAIT}");
    let mut run = project.run_until_ready(&command(1, &script, ""));
    project.kill_daemon();
    run.wait().unwrap();
    project.write("b.txt", "user\n");
    project.cairn(&["gc", "--keep", "0"]).success();
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "auserc");
    assert_eq!(project.read(".env"), "KEY=old\n");
}

#[test]
fn snapshots_of_later_commands_append_only_changed_files() {
    let project = abc();
    (0..300).for_each(|index| project.write(&format!("files/{index}.txt"), index.to_string()));
    let list_sizes = || -> Vec<u64> {
        files_in(&project.journal().join("snapshots")).iter().map(|file| file.metadata().unwrap().len()).collect()
    };
    project.run(&command(1, "true", "")).success();
    let [initial_size] = list_sizes()[..] else { panic!("expected one manifest") };
    project.run(&(1..=20).map(|number| command(number, "echo more >> a.txt", "")).collect::<String>()).success();
    let [final_size] = list_sizes()[..] else { panic!("expected one manifest") };
    assert!(final_size < initial_size * 5 / 4, "the manifest grew from {initial_size} to {final_size} bytes");
}
