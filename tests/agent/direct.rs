//! `do` with a small edit.

use crate::*;

#[test]
fn a_small_edit_is_made_with_a_checkpoint_and_no_plan() {
    let mut project = project();
    project.write("a.txt", "one\r\ntwo");
    let model = script(&mut project, [edit("a.txt", "one", "uno"), write("new.txt", "no line end"), done()]);
    let outcome = project.cairn(&["--json", "do", "Translate a.txt", "--yes"]).success();
    assert_eq!(events(&outcome, "triaged")[0]["route"], "edit");
    assert!(events(&outcome, "plan_created").is_empty());
    assert_eq!((project.read("a.txt").as_str(), project.read("new.txt").as_str()), ("uno\r\ntwo", "no line end"));
    assert!(model.requests().len() == 3 && !model.requests()[0].offers("run_command"));
    project.cairn(&["revert"]).success();
    assert!(project.read("a.txt") == "one\r\ntwo" && !project.exists("new.txt"));
}

#[test]
fn an_edit_that_nobody_accepts_is_shown_and_kept_as_a_draft() {
    let mut project = project();
    let _model = script(&mut project, [raise_alpha(), write("notes.md", "```\nfenced\n```\n"), done()]);
    let before = project.tree();
    let shown =
        project.cairn(&["do", "Raise the value in src/a.rs"]).assert_exit_code(3).assert_output_contains("+    2");
    assert_eq!(project.tree(), before);
    let draft = shown.stderr.split("cairn run ").nth(1).unwrap().split('`').next().unwrap();
    project.cairn(&["run", draft, "--yes"]).success();
    assert_eq!(
        (project.read("src/a.rs"), project.read("notes.md").as_str()),
        (A.replace('1', "2"), "```\nfenced\n```\n")
    );
}

fn three_files() -> Vec<Turn> {
    ["x", "y", "z"].map(|name| write(&format!("{name}.txt"), "new\n")).to_vec()
}

#[test]
fn an_edit_that_grows_stops_and_becomes_a_plan_that_yes_does_not_approve() {
    for ending in [vec![submit(RENAME_ALPHA)], vec![done(), done()]] {
        let mut project = project();
        let model = script(&mut project, [three_files(), ending].concat());
        let before = project.tree();
        let outcome = project
            .cairn(&["--json", "do", "Tidy a.txt", "--yes"])
            .assert_exit_code(3)
            .assert_output_contains("grew to 3 files");
        assert_eq!((events(&outcome, "plan_created").len(), project.tree()), (1, before));
        assert!(model.requests()[3].offers("submit_plan"));
    }
}

#[test]
fn just_do_it_lifts_the_bounds_but_deletes_and_runs_nothing() {
    let mut project = project();
    let rest = vec![
        Turn::call("delete_file", json!({"path": "a.txt"})),
        command("touch ran"),
        write("../outside", "x"),
        done(),
    ];
    let _model = script(&mut project, [three_files(), rest].concat());
    project.cairn(&["do", "Add the files, just do it", "--yes"]).success();
    assert!(
        project.exists("z.txt") && project.exists("a.txt") && !project.exists("ran") && !project.exists("../outside")
    );
}

#[test]
fn an_edit_that_changes_nothing_is_not_called_done() {
    let mut project = project();
    let _model = script(&mut project, [done()]);
    project.cairn(&["do", "Fix a.txt", "--yes"]).assert_exit_code(1).assert_output_contains("changed nothing");
}
