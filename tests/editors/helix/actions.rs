//! The whole loop through files, code actions and diagnostics.

use cairn_test_support::model::{ScriptedModel, Turn, Wire};

use super::Helix;
use crate::dialogue::{self, Dialogue};
use crate::process::eventually;
use crate::scenarios::Editor;
use crate::{RENAME_PLAN, orders, use_model, wait_for_run};

#[test]
#[ignore = "needs Helix and tmux"]
fn a_task_and_a_question_can_be_typed() {
    let mut project = orders();
    let turns = [
        Turn::text("It is summed in src/pricing.rs:17."),
        Turn::call("submit_plan", serde_json::json!({"markdown": RENAME_PLAN})),
    ];
    let model = ScriptedModel::start(Wire::OpenAi, turns);
    use_model(&mut project, &model);
    let mut helix = Helix::start(&project);
    helix.open("src/main.rs");

    helix.command("lsp-workspace-command cairn.ask \"where is the sum?\"");
    helix.wait_for("It is summed in src/pricing.rs:17.");

    helix.open("src/main.rs");
    helix.keys(&["3", "G", "O"]);
    helix.type_text("cairn: rename the sum");
    helix.escape();
    helix.choose(3, "Plan this");
    helix.wait_for("### 1. Rename it");
    assert!(model.requests()[1].prompts.concat().contains("rename the sum"));

    // The draft is a file outside the project.
    helix.choose(1, "Approve and run");
    wait_for_run(&project, "done");
    assert!(project.read("src/pricing.rs").contains("fn subtotal("));
    helix.choose(5, "Show the diff of step 1");
    helix.wait_for("+pub fn subtotal(");
}

#[test]
#[ignore = "needs Helix and tmux"]
fn questions_are_answered_and_corrections_given_by_code_actions() {
    let mut project = orders();
    let dialogue = Dialogue::script(&mut project, ["users", "maintainers"]);
    let mut helix = Helix::start(&project);
    helix.open("src/main.rs");
    helix.say(dialogue::TASK, "Plan this");
    helix.wait_for(dialogue::QUESTION);
    helix.say(dialogue::ANSWER, "Answer with this");
    helix.wait_for(dialogue::HEADINGS[0]);
    helix.say(dialogue::REVISION, "Revise the plan");
    // The revision is an edit of the buffer, and the plan is shown after it.
    eventually("the revised plan is shown", || {
        helix.tap.asked("window/showDocument").iter().filter(|(_, answer)| answer.is_some()).count() == 3
    });
    helix.wait_for(dialogue::HEADINGS[1]);

    helix.choose(1, "Approve and run");
    helix.choose(1, "Read and answer");
    helix.wait_for(dialogue::COMMAND);
    helix.choose(1, "Allow");
    dialogue.wait_for_first_note(&project);
    helix.keys(&["g", "a"]);
    helix.say(dialogue::CORRECTION, "Retry step 1");
    dialogue.wait_for_second_note(&project);
    helix.choose(1, "Resume: confirm");
    dialogue.expect_done(&project);
}

#[test]
#[ignore = "needs Helix and tmux"]
fn a_failed_check_is_announced_and_its_output_can_be_read() {
    let project = orders();
    project.write("plans/rename.md", format!("{RENAME_PLAN}- check: expr 6000 + 789 && test -e mended\n"));
    let mut helix = Helix::start(&project);
    helix.open("plans/rename.md");
    helix.choose(1, "Approve and run");
    helix.wait_for("cairn: step 1 failed");
    helix.choose(1, "Show the command's output");
    helix.wait_for("  6789");

    project.write("mended", "");
    helix.open("plans/rename.md");
    helix.choose(1, "Resume: step 1 is fixed");
    helix.wait_for("cairn: the run is done");
}
