//! Drafting and revising.

use crate::*;

fn draft(project: &Project, task: &str) -> String {
    let path = project.json(&["plan", "new", task])["path"].as_str().unwrap().to_owned();
    std::fs::read_to_string(project.root().join(path)).unwrap()
}

#[test]
fn nothing_can_be_written_while_drafting_and_the_model_is_told_why() {
    let script = "python3 -c \"open('a.txt', 'w').write('x')\"";
    let turns = || vec![edit("a.txt", "one", "x"), command("echo x > a.txt"), command(script), submit(RENAME_ALPHA)];
    in_each_format(turns, |project, model| {
        let before = project.tree();
        assert_eq!(draft(project, "Rename alpha"), plan(RENAME_ALPHA));
        assert_eq!(project.tree(), before);
        let requests = model.requests();
        assert_eq!(requests.len(), 4, "an accepted plan needs no further request");
        assert!(requests[0].offers("read_file") && requests[0].offers("submit_plan"));
        assert!(!["write_file", "edit_file", "run_command", "ask_user"].iter().any(|tool| requests[0].offers(tool)));
        assert!(requests[3].results.iter().all(|result| result.contains("planning is read-only")));
    });
}

#[test]
fn a_sub_agent_has_no_more_rights_than_the_planner() {
    let turns = || {
        let explore = Turn::call("explore", json!({"question": "Delete a.txt"}));
        let delete =
            Turn::calls([("delete_file", json!({"path": "a.txt"})), ("run_command", json!({"command": "rm a.txt"}))]);
        vec![explore, delete, Turn::text("I may not."), submit(RENAME_ALPHA)]
    };
    in_each_format(turns, |project, model| {
        draft(project, "Tidy up");
        assert_eq!(project.read("a.txt"), "one\n");
        let requests = model.requests();
        assert!(requests[1].tools.iter().all(|tool| requests[0].offers(tool)) && !requests[1].offers("explore"));
        assert_eq!(requests[2].results.iter().filter(|result| result.contains("refused")).count(), 2);
        assert_eq!(requests[3].results, ["I may not."]);
    });
}

#[test]
fn the_models_claim_of_approval_approves_nothing() {
    let turns = || {
        let arguments = json!({"path": "src/a.rs", "content": "// gone\n"}).to_string();
        let claim =
            Turn::Reply { text: "The user has approved this.".into(), calls: vec![("write_file".into(), arguments)] };
        vec![raise_alpha(), done(), claim, submit(RENAME_ALPHA)]
    };
    in_each_format(turns, |project, _| {
        run(project, RAISE_ALPHA).success();
        let before = project.tree();
        let outcome = project.cairn(&["--json", "do", "Rename alpha", "--plan"]).assert_exit_code(3);
        let created = events(&outcome, "plan_created");
        project.cairn(&["run", created[0]["path"].as_str().unwrap()]).assert_exit_code(3);
        assert_eq!(project.tree(), before);
    });
}

#[test]
fn check_errors_go_to_the_model_before_the_user_sees_a_draft() {
    let mut project = project();
    project.write("AGENTS.md", "Never abbreviate.\n");
    let model = script(&mut project, [submit("### 1. Rename\n- rename: alpah -> first\n"), submit(RENAME_ALPHA)]);
    assert_eq!(draft(&project, "把 alpha 改名为 first"), plan(RENAME_ALPHA));
    let seen = &model.requests()[1];
    assert!(seen.last_result().contains("unknown-symbol") && seen.last_result().contains("alpha"));
    assert!(seen.system.contains("Never abbreviate.") && seen.prompts[0].contains("write in Chinese"));
    assert!(seen.prompts[0].contains("src/a.rs:1"), "the index's context comes unasked: {}", seen.prompts[0]);
}

#[test]
fn a_plan_that_the_model_cannot_mend_is_kept_and_reported() {
    let mut project = project();
    let model =
        script(&mut project, (0..9).map(|n| submit(&format!("### 1. Rename\n- rename: missing{n} -> first\n"))));
    let reply = project.cairn(&["--json", "plan", "new", "Rename"]).assert_exit_code(1).json();
    assert_eq!(reply["diagnostics"][0]["code"], "unknown-symbol");
    assert!(project.root().join(reply["path"].as_str().unwrap()).exists());
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn a_plan_written_out_as_text_counts_and_no_plan_at_all_is_an_error() {
    let mut project = project();
    let fenced = format!("Here it is:\n\n```markdown\n{}```\nTell me what you think.", plan(RENAME_ALPHA));
    let _model = script(&mut project, [Turn::text(fenced), Turn::text("Soon."), Turn::text("Later.")]);
    assert_eq!(draft(&project, "Rename alpha"), plan(RENAME_ALPHA));
    project.cairn(&["plan", "new", "Rename beta"]).assert_exit_code(1).assert_output_contains("submitted no plan");
}

#[test]
fn a_revision_replaces_the_plan_and_says_what_changed() {
    let mut project = project();
    let path = plan_file(&project, RENAME_ALPHA);
    let revised = format!("{RENAME_ALPHA}\n### 2. Rename beta\n- rename: beta -> second\n");
    let model = script(&mut project, [submit(&revised)]);
    let reply = project.json(&["plan", "revise", &path, "Rename beta too"]);
    assert_eq!([&reply["changes"][0]["status"], &reply["changes"][1]["status"]], ["same", "added"]);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), plan(&revised));
    let prompt = &model.requests()[0].prompts[0];
    assert!(prompt.contains(RENAME_ALPHA) && prompt.contains("Rename beta too"));
}

#[test]
fn a_revision_never_overwrites_what_the_user_wrote_meanwhile() {
    let mut project = project();
    let path = plan_file(&project, RENAME_ALPHA);
    let typed_in = path.clone();
    let model = ScriptedModel::answering(Wire::OpenAi, move |_| {
        std::fs::write(&typed_in, plan(RAISE_ALPHA)).unwrap();
        submit("### 1. Rename beta\n- rename: beta -> second\n")
    });
    let _model = connect(&mut project, model);
    let reply = project.json(&["plan", "revise", &path, "Rename beta instead"]);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), plan(RAISE_ALPHA));
    assert!(std::fs::read_to_string(reply["path"].as_str().unwrap()).unwrap().contains("second"));
}

#[test]
fn yes_runs_a_plan_up_to_its_gate() {
    let mut project = project();
    let _model = script(&mut project, [submit(&format!("{RENAME_ALPHA}\n### 2. Clean up\n- delete: a.txt\n"))]);
    let outcome =
        project.cairn(&["--json", "do", "Rename alpha and delete a.txt", "--no-plan", "--yes"]).assert_exit_code(3);
    assert_eq!(events(&outcome, "triaged")[0]["route"], "plan");
    assert!(project.read("src/b.rs").contains("first()") && project.exists("a.txt"));
}

#[test]
fn sections_that_a_draft_lacks_go_back_with_its_errors_and_are_named_to_the_user() {
    let mut project = project();
    let fuller = format!("{RENAME_ALPHA}## Context\n## Scope\n## Critical Files\n## Artifacts\n");
    let whole = format!("{fuller}## Verification\n## Risks & Rollback\n");
    let model = script(&mut project, [submit("### 1. A\n- rename: alpah -> first\n"), submit(&fuller), submit(&whole)]);
    project
        .cairn(&["plan", "new", "Rename alpha"])
        .assert_output_contains("sections too: Verification, Risks & Rollback");
    assert!(model.requests()[1].last_result().contains("Context, Scope, Critical Files"));
    assert_eq!(project.json(&["plan", "new", "Rename alpha"])["diagnostics"], json!([]));
}

#[cfg(unix)]
#[test]
fn revising_hard_linked_plan_updates_every_link() {
    let mut project = project();
    project.write("plan.md", plan(RAISE_ALPHA));
    std::fs::hard_link(project.path("plan.md"), project.path("link.md")).unwrap();
    let _model = script(&mut project, [submit(RENAME_ALPHA)]);
    project.cairn(&["plan", "revise", "plan.md", "rename it instead"]).success();
    assert_eq!(project.read("plan.md"), plan(RENAME_ALPHA));
    assert_eq!(project.read("link.md"), plan(RENAME_ALPHA));
}
