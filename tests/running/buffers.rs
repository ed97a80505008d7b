//! Steps that change files which are open in editors.

use cairn_test_support::{EditBehaviour, Editor, EditorKind, Project};
use serde_json::json;

use crate::*;

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

fn opened(kind: EditorKind) -> (Project, Editor) {
    let project = Project::new(&[("a.txt", TEXT), ("0.txt", "closed\n")]);
    let editor = project.editor(kind);
    editor.open("a.txt");
    (project, editor)
}

/// One step that changes the closed file and then, in two places, the open one.
fn step(keys: &str) -> String {
    let patches = [("0.txt", "closed", "CLOSED"), ("a.txt", "one", "ONE"), ("a.txt", "three", "THREE")];
    let patch = |(file, old, new)| format!("- edit: {file}\n\n```diff\n-{old}\n+{new}\n```\n\n");
    format!("### 1. Shout\n{keys}{}", patches.map(patch).concat())
}

fn shouted() -> String {
    TEXT.replace("one", "ONE").replace("three", "THREE")
}

#[test]
fn saves_typed_text_only_when_asked_and_keeps_it_through_a_revert() {
    let (project, editor) = opened(EditorKind::Plugin);
    editor.replace("a.txt", "six", "🦀 mine");
    project
        .cairn(&["run", &project.plan(&step("- check: grep THREE a.txt\n"))])
        .assert_exit_code(3)
        .assert_output_contains("a.txt");
    project.cairn(&["resume", "--yes"]).assert_exit_code(3).assert_output_contains("cairn resume --save");
    project.cairn(&["resume"]).assert_exit_code(3);
    assert_eq!((editor.text("a.txt"), project.read("a.txt")), (shouted().replace("six", "🦀 mine"), TEXT.into()));
    project.cairn(&["resume", "--save"]).success();
    assert_eq!(project.read("a.txt"), shouted().replace("six", "🦀 mine"));
    project.cairn(&["revert"]).success();
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], [(); 2].map(|()| TEXT.replace("six", "🦀 mine")));
}

#[test]
fn a_buffer_keeps_its_files_mark_and_line_ends() {
    let text = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
    let project = Project::new(&[("a.txt", &text), ("0.txt", "closed\n")]);
    let editor = project.editor(EditorKind::Helix);
    editor.open("a.txt");
    project.run(&step("")).assert_exit_code(3);
    assert_eq!(editor.text("a.txt"), shouted().replace('\n', "\r\n"));
    project.cairn(&["revert"]).success();
    assert_eq!((editor.text("a.txt"), project.read("a.txt")), (TEXT.replace('\n', "\r\n"), text));
}

#[test]
fn checks_wait_until_the_user_has_saved() {
    let (project, editor) = opened(EditorKind::Helix);
    project
        .run(&step("- check: grep THREE a.txt\n"))
        .assert_exit_code(3)
        .assert_output_contains("once you have saved a.txt");
    assert_eq!((editor.text("a.txt"), project.read("a.txt")), (shouted(), TEXT.into()));
    std::thread::scope(|scope| {
        let resumed = scope.spawn(|| editor.request("cairn/resume", json!({"attended": true})));
        editor.wait_for("cairn/event", |event| event["event"] == "waiting_for_save");
        editor.save("a.txt");
        assert_eq!(resumed.join().unwrap()["status"], "done");
    });
}

#[test]
fn a_file_is_moved_only_once_the_runs_edits_to_it_are_saved() {
    let (project, editor) = opened(EditorKind::Helix);
    project
        .run(&(step("") + "### 2. Move\n- move: a.txt -> b.txt\n"))
        .assert_exit_code(3)
        .assert_output_contains("once you have saved a.txt");
    editor.save("a.txt");
    project.cairn(&["resume"]).success();
    assert_eq!((project.read("b.txt"), project.exists("a.txt")), (shouted(), false));
    assert_eq!(project.states(), "done done");
}

#[test]
fn a_step_is_unsaved_until_the_disk_holds_it() {
    let (project, editor) = opened(EditorKind::Helix);
    project.run(&step("")).assert_exit_code(3).assert_output_contains("a.txt");
    assert_eq!(project.states(), "unsaved");
    editor.replace("a.txt", "six", "mine");
    editor.save("a.txt");
    wait_until("the run is done", || project.latest()["status"] == "done");
    project.cairn(&["revert"]).assert_exit_code(3).assert_output_contains("a.txt");
    assert_eq!(editor.text("a.txt"), TEXT.replace("six", "mine"));
}

#[test]
fn a_discarded_buffer_can_be_reapplied_or_reverted() {
    for (request, expected) in [("resume", shouted()), ("revert", TEXT.to_owned())] {
        let (project, editor) = opened(EditorKind::Helix);
        project.run(&step("")).assert_exit_code(3);
        editor.close("a.txt");
        wait_until("the step is discarded", || project.states() == "discarded");
        project.cairn(&[request]).success();
        assert_eq!(project.read("a.txt"), expected);
        if request == "resume" {
            assert_eq!(project.states(), "done");
            project.cairn(&["revert"]).success();
        }
        assert_eq!((project.read("a.txt"), project.read("0.txt")), (TEXT.into(), "closed\n".into()));
    }
}

#[test]
fn formatting_joins_the_step_if_cairn_requested_the_save() {
    let (project, editor) = opened(EditorKind::Plugin);
    editor.format_on_save(|text| text.replace("ONE\n", "  ONE;\n"));
    project.run(&step("")).success();
    project.cairn(&["diff"]).success().assert_output_contains("+  ONE;");
    project.cairn(&["revert"]).success();
    assert_eq!(editor.text("a.txt"), TEXT);
}

#[test]
fn punctuation_saved_by_the_user_survives_a_revert() {
    let (project, editor) = opened(EditorKind::Helix);
    project.run(&step("")).assert_exit_code(3);
    editor.replace("a.txt", "six", "    'six', ;");
    editor.save("a.txt");
    project.cairn(&["revert"]).assert_exit_code(3);
    assert_eq!(editor.text("a.txt"), TEXT.replace("six", "    'six', ;"));
}

#[test]
fn an_edit_that_the_editor_refuses_or_ignores_leaves_every_file_as_it_was() {
    for behaviour in [EditBehaviour::Refuse, EditBehaviour::Ignore] {
        let (project, editor) = opened(EditorKind::Plugin);
        editor.on_next_edit(behaviour);
        project.run(&step("")).assert_exit_code(1).assert_output_contains("a.txt could not be changed in its editor");
        assert_eq!([editor.text("a.txt"), project.read("a.txt"), project.read("0.txt")], [TEXT, TEXT, "closed\n"]);
        project.cairn(&["resume"]).success();
    }
}

#[test]
fn an_edit_that_the_editor_half_applies_is_completed() {
    let (project, editor) = opened(EditorKind::Plugin);
    editor.on_next_edit(EditBehaviour::HalfApply);
    project.run(&step("")).success();
    assert_eq!(project.read("a.txt"), shouted());
}

#[test]
fn typing_while_an_edit_is_on_its_way_is_kept_through_the_step_and_its_revert() {
    let (project, editor) = opened(EditorKind::Plugin);
    editor.on_next_edit(EditBehaviour::Hold);
    std::thread::scope(|scope| {
        let run = scope.spawn(|| project.run(&step("")));
        editor.wait_for_held_edit();
        editor.replace("a.txt", "six", "mine");
        editor.release_edit(EditBehaviour::Apply);
        run.join().unwrap().assert_exit_code(3);
    });
    assert_eq!(project.read("a.txt"), TEXT);
    project.cairn(&["resume", "--save"]).success();
    assert_eq!(project.read("a.txt"), shouted().replace("six", "mine"));
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("a.txt"), TEXT.replace("six", "mine"));
}

#[test]
fn every_copy_gets_the_edit_and_copies_that_differ_stop_the_step() {
    let (project, one) = opened(EditorKind::Helix);
    let other = project.editor(EditorKind::Zed);
    other.open("a.txt");
    other.replace("a.txt", "six", "mine");
    project.run(&step("")).assert_exit_code(1).assert_output_contains("their texts differ");
    assert_eq!(project.read("0.txt"), "closed\n");

    other.replace("a.txt", "mine", "six");
    other.on_next_edit(EditBehaviour::Refuse);
    project.cairn(&["resume"]).assert_exit_code(1);
    assert_eq!([one.text("a.txt"), other.text("a.txt")], [TEXT, TEXT]);
    project.cairn(&["resume"]).assert_exit_code(3);
    assert_eq!([one.text("a.txt"), other.text("a.txt")], [shouted(), shouted()]);
}

#[test]
fn never_removes_a_file_under_a_modified_buffer() {
    let (project, editor) = opened(EditorKind::Helix);
    editor.replace("a.txt", "six", "mine");
    project.run("### 1. Move\n- move: a.txt -> b.txt\n").assert_exit_code(3);
    editor.save("a.txt");
    project.cairn(&["resume"]).success();
    editor.open("b.txt");
    editor.replace("b.txt", "one", "typed");
    project.cairn(&["revert"]).assert_exit_code(3).assert_output_contains("an editor has unsaved changes");
    assert_eq!((project.exists("a.txt"), project.exists("b.txt")), (false, true));
    editor.save("b.txt");
    project.cairn(&["revert"]).success();
    assert_eq!(project.read("a.txt"), TEXT.replace("six", "mine").replace("one", "typed"));
}

#[test]
fn repeats_a_revert_whose_buffer_was_discarded() {
    let project = Project::new(&[("a.txt", TEXT), ("0.txt", "closed\n")]);
    project.run(&step("")).success();
    let editor = project.editor(EditorKind::Helix);
    editor.open("a.txt");
    project.cairn(&["revert"]).assert_exit_code(3);
    editor.close("a.txt");
    assert_eq!(project.states(), "discarded");
    project.cairn(&["revert"]).success();
    assert_eq!((project.read("a.txt"), project.states()), (TEXT.into(), "reverted".into()));
}

#[test]
fn command_waits_for_unsaved_edits_of_an_earlier_run() {
    let (project, editor) = opened(EditorKind::Helix);
    project.run(&step("")).assert_exit_code(3);
    let second_plan = project.scratch("second.md");
    fs::write(&second_plan, format!("# Second\n\n## Steps\n\n{}", command(1, "cp a.txt ../seen", ""))).unwrap();
    project.cairn(&["run", second_plan.to_str().unwrap(), "--yes"]).assert_exit_code(3);
    editor.save("a.txt");
    project.cairn(&["resume"]).success();
    assert_eq!(fs::read_to_string(project.scratch("seen")).unwrap(), shouted());
}

#[test]
fn modified_buffer_gets_the_change_that_a_command_made_on_disk() {
    let (project, editor) = opened(EditorKind::Plugin);
    editor.replace("a.txt", "six", "mine");
    project.run(&command(1, "sed s/one/ONE/ a.txt > ../new && cat ../new > a.txt", "")).success();
    assert_eq!(project.read("a.txt"), TEXT.replace("one", "ONE"));
    assert_eq!(editor.text("a.txt"), TEXT.replace("one", "ONE").replace("six", "mine"));
}

#[test]
fn buffer_that_lags_behind_the_disk_stays_clean_after_a_restart() {
    let (project, editor) = opened(EditorKind::Helix);
    project.write("a.txt", format!("{TEXT}pulled\n"));
    project.kill_daemon();
    editor.sync();
    project.run(&step("")).assert_exit_code(3);
    assert_eq!(editor.text("a.txt"), format!("{}pulled\n", shouted()));
}

#[test]
fn truncation_of_the_file_is_not_a_save() {
    let (project, _editor) = opened(EditorKind::Helix);
    project.run(&step("")).assert_exit_code(3);
    project.write("a.txt", "");
    project.cairn(&["resume"]).assert_exit_code(3);
    project.write("a.txt", TEXT);
    project.cairn(&["resume"]).assert_exit_code(3).assert_output_contains("saved a.txt");
}

#[test]
fn rolls_back_an_edit_that_a_stalled_editor_applies_late() {
    let project = Project::new(&[("a.txt", TEXT), ("0.txt", "closed\n")]);
    project.configure("daemon.editor_timeout_ms = 300");
    let editor = project.editor(EditorKind::Plugin);
    editor.open("a.txt");
    editor.on_next_edit(EditBehaviour::Hold);
    project.run(&step("")).assert_exit_code(1).assert_output_contains("does not answer");
    editor.release_edit(EditBehaviour::Apply);
    wait_until("the buffer is rolled back", || editor.text("a.txt") == TEXT);
    assert_eq!(project.cairn(&["recover", "a.txt", "--print"]).success().stdout, TEXT);
}

#[test]
fn what_the_user_saves_during_a_command_is_neither_the_steps_nor_a_stray() {
    for keys in ["", "- files: 0.txt\n"] {
        let (project, editor) = opened(EditorKind::Helix);
        let run = project.run_until_ready(&command(
            1,
            "echo new > 0.txt; touch ../ready; until test -e ../go; do sleep 0.01; done",
            keys,
        ));
        editor.replace("a.txt", "six", "mine");
        editor.save("a.txt");
        fs::write(project.scratch("go"), "").unwrap();
        CommandOutput::from(run.wait_with_output().unwrap()).success();
        project.cairn(&["revert", "--strays"]).success();
        assert_eq!((project.read("a.txt"), project.read("0.txt")), (TEXT.replace("six", "mine"), "closed\n".into()));
    }
}

#[test]
fn half_a_step_left_in_a_buffer_by_a_crash_is_taken_out_when_the_editor_is_back() {
    let (project, editor) = opened(EditorKind::Helix);
    editor.on_next_edit(EditBehaviour::Hold);
    let mut run = project
        .command(&["--json", "run", &project.plan(&step("")), "--yes"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    editor.wait_for_held_edit();
    project.kill_daemon();
    run.wait().unwrap();
    drop(editor);

    let editor = project.editor(EditorKind::Helix);
    assert_eq!(project.read("0.txt"), "closed\n");
    // It comes back with the edit that it had been sent.
    editor.open_unsaved("a.txt", &shouted());
    wait_until("the buffer is back as it was", || editor.text("a.txt") == TEXT);
}
