//! Zed on a virtual display. `run.sh` builds the extension, starts the display and runs this.

mod window;

use cairn_test_support::model::{ScriptedModel, Turn, Wire};
use serde_json::json;

use self::window::Zed;
use crate::process::eventually;
use crate::scenarios::{self, Editor, separate_tests, with_scenarios};
use crate::{RENAME_PLAN, holds, orders, use_model, wait_for_run};
use cairn_test_support::Project;

with_scenarios!(separate_tests, start, "needs Zed and a display: run tests/editors/zed/run.sh");

fn start(project: &Project) -> Zed<'_> {
    Zed::start(project, true)
}

const CHECKED_RENAME: &str = "- check: grep -q 'fn subtotal' src/pricing.rs\n";

#[test]
#[ignore = "needs Zed and a display: run tests/editors/zed/run.sh"]
fn the_agent_panel_drafts_runs_saves_and_reverts() {
    let mut project = orders();
    let submit = Turn::call("submit_plan", json!({"markdown": format!("{RENAME_PLAN}{CHECKED_RENAME}")}));
    let model = ScriptedModel::start(Wire::OpenAi, [submit]);
    use_model(&mut project, &model);
    let (original, typed) = (project.tree(), project.read("src/pricing.rs").replacen('\n', " Mine.\n", 1));
    let mut zed = start(&project);
    zed.open("src/pricing.rs");
    zed.append(" Mine.");

    zed.open_agent_panel();
    zed.prompt("/plan rename the sum");
    zed.wait_for_card("Run “Name the sum”?");
    assert_eq!(project.tree(), original);
    zed.picture("agent-approval");
    zed.allow();
    // The buffer has typed text, so the check waits for the user's save.
    eventually("the buffer has the step's edit", || {
        project.cairn(&["show", "subtotal"]).stdout.contains("fn subtotal(")
    });
    zed.save_all();
    wait_for_run(&project, "done");
    assert_eq!(project.read("src/pricing.rs"), typed.replace("calc(", "subtotal("));
    zed.picture("agent-done");

    zed.prompt("/revert all");
    eventually("the revert is saved", || holds(&project, "src/pricing.rs", &typed));
    zed.picture("agent-reverted");
}

#[test]
#[ignore = "needs Zed and a display: run tests/editors/zed/run.sh"]
fn without_the_extension_the_agent_panel_notices_an_unsaved_buffer() {
    let project = orders();
    project.write("plans/rename.md", RENAME_PLAN);
    let typed = project.read("src/pricing.rs").replacen('\n', " Mine.\n", 1);
    let mut zed = Zed::start(&project, false);
    zed.show("src/pricing.rs");
    zed.append(" Mine.");

    zed.open_agent_panel();
    zed.prompt("/run plans/rename.md");
    zed.wait_for_card("Run “Name the sum”?");
    zed.allow();
    zed.wait_for_card("Save these files first");
    zed.picture("agent-unsaved");
    zed.save_all();
    eventually("the typing is saved", || holds(&project, "src/pricing.rs", &typed));
    zed.allow();
    wait_for_run(&project, "done");
    assert_eq!(project.read("src/pricing.rs"), typed.replace("calc(", "subtotal("));
}

#[test]
#[ignore = "needs Zed and a display: run tests/editors/zed/run.sh"]
fn a_command_that_the_plan_does_not_list_is_asked_about() {
    let mut project = scenarios::project();
    project.write("plans/look.md", "# Look\n\n## Steps\n\n### 1. Count\n- files: none\n\nAdd two numbers.\n");
    let turns = [Turn::call("run_command", json!({"command": "expr 6000 + 789"})), Turn::text("Counted.")];
    let model = ScriptedModel::start(Wire::OpenAi, turns);
    use_model(&mut project, &model);
    let mut zed = start(&project);
    zed.open("plans/look.md");
    zed.choose(1, "Approve and run");
    zed.wait_for_buttons("expr 6000 + 789");
    zed.picture("permission");
    zed.press_last_button();
    wait_for_run(&project, "done");
    assert!(model.requests()[1].last_result().contains("6789"));
}

#[test]
#[ignore = "needs Zed and a display: run tests/editors/zed/run.sh"]
fn a_typed_task_becomes_a_draft_that_runs_from_outside_the_project() {
    let mut project = orders();
    let model = ScriptedModel::start(Wire::OpenAi, [Turn::call("submit_plan", json!({"markdown": RENAME_PLAN}))]);
    use_model(&mut project, &model);
    let mut zed = start(&project);
    zed.open("src/main.rs");
    zed.type_first_line("cairn: rename the sum");
    zed.choose(1, "Plan this");
    let message = zed.wait_for_buttons("the plan is in ");
    zed.picture("draft");

    zed.open(message.split_once(" is in ").unwrap().1);
    zed.choose(1, "Approve and run");
    wait_for_run(&project, "done");
    zed.picture("done");
    assert!(project.read("src/pricing.rs").contains("fn subtotal("));
    assert!(model.requests()[0].prompts.concat().contains("rename the sum"));
}
