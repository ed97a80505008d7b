//! Revert and redo.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use cairn_test_support::Project;

use crate::*;

#[test]
fn revert_keeps_what_the_user_changed_elsewhere_in_the_file() {
    let project = Project::new(&[("a.txt", &numbered_lines(10))]);
    project.run(&edit(1, "a.txt", "line 1", "step", "")).success();
    project.write("a.txt", project.read("a.txt").replace("line 10", "mine"));
    project.cairn(&["revert", "1"]).success();
    assert_eq!(project.read("a.txt"), numbered_lines(9) + "mine\n");
}

#[test]
fn revert_changes_nothing_and_names_the_conflict_when_the_user_changed_the_same_line() {
    let project = abc();
    project.run(&three_steps([""; 3])).success();
    project.write("b.txt", "mine\n");
    let refused = project
        .cairn(&["--json", "revert", "--all"])
        .assert_exit_code(1)
        .assert_output_contains("b.txt: the lines at 1 were changed since");
    assert_eq!(refused.json()["conflicts"], serde_json::json!(["b.txt"]));
    assert_eq!((project.letters(), project.states()), ("AmineC".into(), "done done done".into()));
}

#[test]
fn an_earlier_plan_is_reverted_without_touching_a_later_one() {
    let project = abc();
    project.write("first.md", format!("# First\n## Steps\n{}", edit(1, "a.txt", "a", "A", "")));
    project.cairn(&["run", "first.md", "--yes"]).success();
    project.run(&edit(1, "b.txt", "b", "B", "")).success();
    project.cairn(&["revert", "--all", "--run", "first.md"]).success();
    assert_eq!(project.letters(), "aBc");
    project.cairn(&["redo"]).success();
    project.cairn(&["revert", "--run", "1"]).success();
    assert_eq!(project.letters(), "aBc");
}

#[test]
fn a_step_in_the_middle_is_reverted_alone_and_bare_revert_walks_back() {
    let project = abc();
    project.run(&three_steps([""; 3])).success();
    project.cairn(&["revert", "2"]).success();
    assert_eq!((project.letters(), project.states()), ("AbC".into(), "done reverted done".into()));
    for expected in ["Abc", "abc"] {
        project.cairn(&["revert"]).success();
        assert_eq!(project.letters(), expected);
    }
    project.cairn(&["revert"]).assert_exit_code(1).assert_output_contains("nothing to revert");
}

#[test]
fn steps_that_depend_on_a_step_are_named_and_need_cascade() {
    let project = abc();
    let steps = three_steps(["", "- after: 1\n", ""]) + &edit(4, "a.txt", "A", "AA", "");
    project.run(&steps).success();
    project
        .cairn(&["revert", "1"])
        .assert_exit_code(1)
        .assert_output_contains("steps 2, 4 depend on step 1")
        .assert_output_contains("--cascade");
    assert_eq!(project.letters(), "AABC");
    project.cairn(&["revert", "1", "--cascade"]).success();
    assert_eq!((project.letters(), project.states()), ("abC".into(), "reverted reverted done reverted".into()));
}

#[test]
fn a_later_step_elsewhere_in_the_same_file_is_no_dependent() {
    let project = Project::new(&[("a.txt", &numbered_lines(10))]);
    let steps = [("line 1", "one"), ("line 9", "nine"), ("one", "uno")];
    project
        .run(&steps.iter().zip(1..).map(|((old, new), n)| edit(n, "a.txt", old, new, "")).collect::<String>())
        .success();
    project.cairn(&["revert", "1"]).assert_exit_code(1).assert_output_contains("step 3 depends on step 1");
    project.cairn(&["revert", "1", "--cascade"]).success();
    assert_eq!(project.read("a.txt"), numbered_lines(10).replace("line 9", "nine"));
}

#[test]
fn a_phase_is_shown_and_reverted_as_a_whole() {
    let project = abc();
    let inner = edit("1.1", "a.txt", "a", "A", "") + &edit("1.2", "b.txt", "b", "B", "");
    project
        .run(&format!("### 1. Phase\n\n{}{}", inner.replace("### ", "#### "), edit(2, "c.txt", "c", "C", "")))
        .success();
    let diff = project
        .cairn(&["diff", "1"])
        .success()
        .assert_output_contains("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+A\n")
        .assert_output_contains("+B");
    assert!(!diff.stdout.contains("c.txt"));
    project.cairn(&["revert", "1"]).success();
    assert_eq!(project.letters(), "abC");
}

#[test]
fn revert_leaves_gits_head_index_and_stash_alone() {
    let project = abc();
    project.commit_all();
    project.write("c.txt", "stashed\n");
    project.git(&["stash"]);
    project.run(&edit(1, "a.txt", "a", "A", "")).success();
    project.git(&["commit", "-qam", "the step"]);
    project.write("b.txt", "staged\n");
    project.git(&["add", "b.txt"]);
    let git =
        || files_in(&project.path(".git")).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect::<Vec<_>>();
    let before = git();
    project.cairn(&["revert"]).success();
    assert_eq!(project.letters(), "astagedc");
    assert!(before == git());
}

#[test]
fn what_a_command_rewrote_deleted_and_created_is_put_back() {
    let project = abc();
    let before = project.tree();
    let script = "echo new > a.txt; rm b.txt; mkdir -p d/e; echo d > d/e/d.txt; chmod 755 c.txt; ln -s a.txt link";
    project.run(&command(1, script, "- files: *.txt, d/**, link\n")).success().assert_output_contains("deleted b.txt");
    let after = project.tree();
    project.cairn(&["revert"]).success();
    assert_eq!(project.tree(), before);
    assert!(!project.exists("d") && !project.exists("link") && mode(&project, "c.txt") & 0o111 == 0);
    project.cairn(&["redo"]).success();
    assert_eq!(project.tree(), after);
    assert!(project.path("link").is_symlink() && mode(&project, "c.txt") == 0o755);
}

#[test]
fn copies_a_file_over_the_size_limit_only_when_a_command_changes_it() {
    let project = abc();
    project.configure("checkpoints.max_file_bytes = 1000");
    fs::File::create(project.path("data.bin")).unwrap().set_len(1 << 20).unwrap();
    let steps =
        edit(1, "a.txt", "a", "A", "- check: true\n") + &command(2, "echo more >> data.bin", "- confirm: yes\n");
    project.run(&steps).assert_exit_code(3);
    assert!(project.json(&["gc"])["bytes_kept"].as_u64().unwrap() < 100_000);
    project.cairn(&["resume"]).success();
    let is_traced = cfg!(target_os = "linux");
    project.cairn(&["revert", "--all"]).assert_exit_code(i32::from(!is_traced));
    assert_eq!(
        (project.letters(), project.path("data.bin").metadata().unwrap().len() == 1 << 20),
        ("abc".into(), is_traced)
    );
}

#[test]
fn redo_after_a_restart_gives_back_the_bytes_from_just_before_the_revert() {
    let project = Project::new(&[("a.txt", &numbered_lines(10))]);
    project.run(&(edit(1, "a.txt", "line 1", "step", "") + &create(2, "new/b.txt", "b", ""))).success();
    project.write("a.txt", project.read("a.txt") + "mine\n");
    let before = project.tree();
    project.cairn(&["revert", "--all"]).success();
    assert!(!project.exists("new") && !project.exists(".git"));
    project.kill_daemon();
    project.cairn(&["redo"]).success();
    assert_eq!(
        (project.tree(), project.states(), &project.latest()["status"]),
        (before, "done done".into(), &"done".into())
    );
    project.cairn(&["redo"]).assert_exit_code(1).assert_output_contains("no revert to redo");
}

#[test]
fn missing_or_truncated_content_is_an_error_and_changes_no_file() {
    let project = abc();
    project.run(&three_steps([""; 3])).success();
    let saved = files_in(&project.journal()).into_iter().find(|file| fs::read(file).unwrap() == b"a\n").unwrap();
    fs::write(&saved, "").unwrap();
    project
        .cairn(&["revert", "--all"])
        .assert_exit_code(1)
        .assert_output_contains("the saved copy of a.txt is missing or damaged");
    fs::remove_file(&saved).unwrap();
    project
        .cairn(&["revert", "--all"])
        .assert_exit_code(1)
        .assert_output_contains("the saved copy of a.txt is missing or damaged");
    assert_eq!(project.letters(), "ABC");
}

fn mode(project: &Project, file: &str) -> u32 {
    project.path(file).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn modes_line_ends_and_marks_survive_an_edit_a_move_and_their_revert() {
    let original = "\u{feff}echo one\r\n\techo two";
    let project = Project::new(&[("run.sh", original)]);
    fs::set_permissions(project.path("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    project.write("logo.bin", b"\xff\xfe\x00");
    let moves = "### 2. Move\n- move: run.sh -> bin/run.sh\n- move: logo.bin -> bin/logo.bin\n";
    project
        .run(&(edit(1, "run.sh", "echo one", "echo uno", "") + moves))
        .success()
        .assert_output_contains("moved run.sh -> bin/run.sh");
    assert_eq!((project.read("bin/run.sh"), mode(&project, "bin/run.sh")), (original.replace("one", "uno"), 0o755));
    project.cairn(&["revert", "--all"]).success();
    assert_eq!((project.read("run.sh"), mode(&project, "run.sh")), (original.to_owned(), 0o755));
    assert_eq!((fs::read(project.path("logo.bin")).unwrap(), project.exists("bin")), (b"\xff\xfe\x00".to_vec(), false));
}

#[test]
fn an_edit_through_a_symlink_changes_its_target_if_that_is_in_scope() {
    let project = Project::new(&[("real.ts", "let a = 1;\n")]);
    symlink("real.ts", project.path("link.ts")).unwrap();
    project
        .run(&edit(1, "link.ts", "let a = 1;", "let a = 2;", "- files: link.ts\n"))
        .assert_exit_code(1)
        .assert_output_contains("out-of-scope");
    assert_eq!(project.read("real.ts"), "let a = 1;\n");

    project.run(&edit(1, "link.ts", "let a = 1;", "let a = 2;", "")).success();
    assert!(project.path("link.ts").is_symlink() && project.read("real.ts") == "let a = 2;\n");
    project.cairn(&["revert"]).success();
    assert!(project.path("link.ts").is_symlink() && project.read("real.ts") == "let a = 1;\n");
}
