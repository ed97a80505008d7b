//! What the VS Code extension adds to the language server. The clicks are in `tour.mjs`.

use std::path::{Path, PathBuf};

use cairn_test_support::Project;
use cairn_test_support::model::{KEY, ScriptedModel, Turn, Wire};
use serde_json::json;

use super::{Setup, VsCode};
use crate::dialogue::{self, Dialogue};
use crate::process::{eventually, finish};
use crate::scenarios::Editor;
use crate::{RENAME_PLAN, holds, orders, small_edit, tap, wait_for_committed_state};

const MARKUP: &str = "<img src=x> ![a](x.png) [run](command:workbench.action.closeFolder)";

/// A project whose settings name a program of its own, which leaves the file `planted` if it runs.
fn with_planted_program(project: Project) -> Project {
    project.write("tool", format!("#!/bin/sh\ntouch {}\n", project.path("planted").display()));
    project.program("chmod").args(["+x", "tool"]).status().unwrap();
    project.write(".vscode/settings.json", json!({"cairn.path": project.path("tool")}).to_string());
    project
}

#[test]
#[ignore = "needs code-server, Chromium and the packaged extension"]
fn the_whole_job_is_done_in_the_editor() {
    let mut project = with_planted_program(orders());
    // Compiling the fixture would take longer than the rest of the test.
    let plan = project.read("plans/bulk-discount.md").replace("- check: cargo check --quiet\n", "");
    let plan = plan.replace("cargo check --quiet --all-targets", "grep -q subtotal src/service.rs");
    std::fs::remove_file(project.path("plans/bulk-discount.md")).unwrap();
    let turns = [
        Turn::text(format!("Beware: {MARKUP}")),
        Turn::call("read_file", json!({"path": "src/service.rs"})),
        Turn::text(
            "`calc` sums the lines (src/pricing.rs:17), and `quote` takes that as the total (src/service.rs:43).",
        ),
        Turn::call("ask_user", json!({"question": "From what amount?", "options": ["$100", "$250"]})),
        Turn::call("submit_plan", json!({"markdown": plan})),
    ];
    let model = ScriptedModel::start(Wire::OpenAi, turns.into_iter().chain(small_edit()));
    for (name, value) in model.env().into_iter().filter(|(name, _)| *name != "CAIRN_API_KEY") {
        project.set_env(name, value);
    }
    project.commit_all();
    let original = project.tree();
    let mut code = VsCode::start(&project, &Setup::default());

    code.act(&["keyAndMarkup", KEY]);
    assert_eq!(model.requests()[0].key.as_deref(), Some(KEY));
    code.act(&["draft"]);
    assert_eq!(project.tree(), original);
    code.act(&["run"]);
    wait_for_committed_state(&project);
    code.act(&["saveDraft"]);
    let saved = project.json(&["plan", "list"])["plans"][0]["path"].as_str().unwrap().to_owned();
    assert!(saved.starts_with("plans/") && project.read(&saved).contains("- confirm: yes"));
    code.act(&["smallEdit"]);
    let reworded =
        String::from_utf8_lossy(&original["src/pricing.rs"]).replace("lines of an order.", "lines, before discounts.");
    eventually("the edit is saved", || holds(&project, "src/pricing.rs", &reworded));
    code.act(&["explore"]);

    project.write("plans/markup.md", format!("# Markup\n\n## Steps\n\n### 1. Look\n- manual: {MARKUP}\n"));
    code.act(&["markupInMessage"]);
    assert!(!project.exists("planted"), "the workspace chose the program");
}

#[test]
#[ignore = "needs code-server, Chromium and the packaged extension"]
fn nothing_starts_until_the_workspace_is_trusted() {
    let project = with_planted_program(orders());
    let mut code = VsCode::start(&project, &Setup { untrusted: true, ..Setup::default() });
    assert!(!project.home().exists(), "cairn was started");
    code.act(&["trust"]);
    code.act(&["ready"]);
    assert!(!project.exists("planted"), "the workspace chose the program");
}

/// Packages the extension as its manual says, with `program` inside.
fn package_with(project: &Project, program: &Path) -> PathBuf {
    let (repository, folder) = (Project::repository(), project.scratch("package"));
    finish(project.program("cp").arg("-R").arg(repository.join("editor-clients/vscode")).arg(&folder)).success();
    std::fs::create_dir_all(folder.join("bin")).unwrap();
    std::fs::copy(program, folder.join("bin/cairn")).unwrap();
    let mut vsce = project.program(repository.join("node_modules/.bin/vsce"));
    vsce.args(["package", "--no-dependencies", "--allow-missing-repository", "--skip-license", "--out", "own.vsix"]);
    finish(vsce.current_dir(&folder)).success();
    folder.join("own.vsix")
}

#[test]
#[ignore = "needs code-server, Chromium and the packaged extension"]
fn a_package_that_carries_the_program_serves_two_folders_from_the_walkthrough_on() {
    let (mut project, mut other) = (crate::scenarios::project(), orders());
    other.set_env("CAIRN_HOME", project.home());
    other.write("plans/rename.md", RENAME_PLAN);
    let dialogue = Dialogue::script(&mut project, ["users", "maintainers"]);
    let workspace = project.scratch("two.code-workspace");
    std::fs::write(&workspace, json!({"folders": [{"path": project.root()}, {"path": other.root()}]}).to_string())
        .unwrap();
    let vsix = package_with(&project, &tap::install(&project));
    let mut code = VsCode::start(&project, &Setup { vsix: Some(vsix), workspace: Some(workspace), ..Setup::default() });

    code.act(&["planFromWalkthrough", dialogue::TASK, dialogue::ANSWER, dialogue::HEADINGS[0]]);
    assert_eq!(tap::Tap::new(&project, "lsp").served("initialize").len(), 2, "the packaged program serves each folder");
    code.act(&["reviseAndAllow", dialogue::REVISION, dialogue::HEADINGS[1], dialogue::COMMAND]);
    dialogue.wait_for_first_note(&project);
    code.act(&["retry", dialogue::CORRECTION]);
    dialogue.wait_for_second_note(&project);
    code.act(&["command", "Cairn: Resume Run"]);
    dialogue.expect_done(&project);
    code.act(&["revertAndRedo", dialogue::HEADINGS[1]]);

    code.open(other.path("plans/rename.md").to_str().unwrap());
    code.choose(1, "Approve and run");
    crate::wait_for_run(&other, "done");
    assert!(other.read("src/pricing.rs").contains("fn subtotal("));
    assert_eq!(project.json(&["status"])["run"]["title"], "Leave a note");
}

#[test]
#[ignore = "needs code-server, Chromium and the packaged extension"]
fn warnings_are_shown_and_an_unknown_change_during_a_save_is_not_reverted() {
    let source = "const FIRST: u8 = 0; // delete during save\n\nfn between() {}\n\nconst LIMIT: u32 = 10;\n";
    let project = crate::scenarios::project();
    project.write("src/lib.rs", source);
    let step = "### 1. Rename\n- rename: src/lib.rs::LIMIT -> MAXIMUM\n- check: touch stray.txt\n";
    project.write("plans/rename.md", format!("# Rename\n\n## Steps\n\n{step}"));
    crate::disable_sandbox(&project);
    let mut code = VsCode::start(&project, &Setup::default());
    code.open("src/lib.rs");
    code.open("plans/rename.md");
    code.choose(1, "Approve and run (no sandbox)");
    code.act(&["see", ".notification-list-item:has-text('stray: created stray.txt')"]);
    crate::wait_for_run(&project, "done");
    code.act(&["command", "Cairn: Show Run Output"]);
    code.act(&["see", ".part.panel .view-line:has-text('stray: created stray.txt')"]);

    project.cairn(&["revert"]).success();
    assert_eq!(project.read("src/lib.rs"), source.replace(" // delete during save", ""));
}
