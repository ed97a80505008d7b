//! A job in which cairn and its user each have something to say. Every editor does it in its own way:
//! plan [`TASK`], answer with [`ANSWER`], revise with [`REVISION`], approve, allow [`COMMAND`], retry with
//! [`CORRECTION`], and confirm the step.

use cairn_test_support::Project;
use cairn_test_support::model::{ScriptedModel, Turn, Wire};
use serde_json::json;

use crate::process::eventually;
use crate::{use_model, wait_for_run};

pub const TASK: &str = "leave a note";
pub const QUESTION: &str = "For whom?";
pub const ANSWER: &str = "newcomers";
pub const REVISION: &str = "make it kind";
pub const COMMAND: &str = "expr 6000 + 789";
pub const CORRECTION: &str = "fewer words";
/// The heading of the plan's step, as drafted and as revised.
pub const HEADINGS: [&str; 2] = ["Write a note", "Write a kind note"];

pub struct Dialogue(ScriptedModel);

impl Dialogue {
    /// `options` come with the question.
    pub fn script(project: &mut Project, options: [&str; 2]) -> Self {
        let submit = |heading| {
            let step = format!("### 1. {heading}\n- files: NOTE.txt\n- manual: Does it read well?\n\nWelcome them.\n");
            Turn::call("submit_plan", json!({"markdown": format!("# Leave a note\n\n## Steps\n\n{step}")}))
        };
        let write = |content| Turn::call("write_file", json!({"path": "NOTE.txt", "content": content}));
        let turns = [
            Turn::call("ask_user", json!({"question": QUESTION, "options": options})),
            submit(HEADINGS[0]),
            submit(HEADINGS[1]),
            Turn::call("run_command", json!({"command": COMMAND})),
            write("You are most welcome here.\n"),
            Turn::text("Written."),
            write("Welcome.\n"),
            Turn::text("Shortened."),
        ];
        let model = ScriptedModel::start(Wire::OpenAi, turns);
        use_model(project, &model);
        Self(model)
    }

    #[track_caller]
    pub fn wait_for_first_note(&self, project: &Project) {
        eventually("the note is written", || project.exists("NOTE.txt"));
        wait_for_run(project, "paused");
    }

    #[track_caller]
    pub fn wait_for_second_note(&self, project: &Project) {
        eventually("the note is corrected", || crate::holds(project, "NOTE.txt", "Welcome.\n"));
        wait_for_run(project, "paused");
    }

    /// The run ends, and the model has heard all that the user said.
    #[track_caller]
    pub fn expect_done(&self, project: &Project) {
        wait_for_run(project, "done");
        let requests = self.0.requests();
        assert!(requests[0].prompts.concat().contains(TASK));
        assert!(requests[1].last_result().ends_with(ANSWER), "{}", requests[1].last_result());
        assert!(requests[2].prompts.concat().contains(REVISION));
        assert!(requests[4].last_result().contains("6789"), "{}", requests[4].last_result());
        assert!(requests[6].prompts.concat().contains(CORRECTION));
    }
}
