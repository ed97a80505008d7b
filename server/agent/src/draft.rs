//! Drafting and revising a plan. What `plan check` finds goes back to the model before the user sees anything.

use std::sync::Arc;

use cairn_llm::Tier;
use cairn_plan::{Diagnostic, Plan};
use cairn_redaction::check_plan_visibility;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::dialogue::{Dialogue, End};
use crate::tools::{Effect, Outcome, Output, Tool, Toolbox, build_context_pack};
use crate::transcript::InitialPrompt;
use crate::{Error, Job, Question, blocking};

pub(crate) const FORMAT: &str = include_str!("prompts/format.md");
/// After this many drafts with errors, the user gets the last one as it is.
const MAX_SUBMISSIONS: usize = 4;
const READ_ONLY: &str = "planning is read-only, and only the user can approve a plan. Put the change in the plan";

#[derive(Clone)]
pub struct Draft {
    pub plan: Plan,
    /// It holds errors only if the model could not fix them.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Markdown {
    /// The whole plan, from its title on.
    pub markdown: String,
}

type Submissions = Arc<Mutex<Vec<Draft>>>;

impl Job {
    pub async fn draft_plan(&self, task: &str) -> Result<Draft, Error> {
        self.run_planning(task, self.format_request("Task to plan", task)).await
    }

    pub async fn revise_plan(&self, plan: &str, note: &str) -> Result<Draft, Error> {
        let request = self.format_request("What the user wants changed in it", note);
        let task = format!(
            "# The plan to revise\n\n<plan>\n{plan}\n</plan>\n\n{request}\n\n\
             Submit the whole plan again. Leave every other step word for word, so that it keeps its approval."
        );
        self.run_planning(note, task).await
    }

    async fn run_planning(&self, subject: &str, task: String) -> Result<Draft, Error> {
        let submissions = Submissions::default();
        let record = submissions.clone();
        let description = "Checks the plan against the code and, if it is sound, hands it to the user. Besides Steps it \
                           needs Context, Scope, Critical Files, Artifacts, Verification and Risks & Rollback.";
        let submit_plan = Tool::new("submit_plan", description, Effect::Acts, move |job, Markdown { markdown }| {
            submit_draft(job, record.clone(), markdown)
        });
        let ask_tool = self.frontend.is_attended().then(|| {
            Tool::new("ask_user", "Asks the user one question that the code cannot answer.", Effect::Acts, ask_user)
        });
        let tools =
            Toolbox::new_read_only(READ_ONLY, true).with_delegation(self).await.with(ask_tool).with([submit_plan]);
        let prompt = InitialPrompt { background: build_context_pack(self, subject).await, task };
        let mut dialogue =
            Dialogue::new(self, Tier::Main, &[include_str!("prompts/plan.md"), FORMAT], prompt, tools).await?;

        let mut reminded = false;
        loop {
            let text = match dialogue.run().await {
                Ok(End::Replied(text)) => text,
                Ok(End::Finished(_)) => break,
                Err(Error::NoProgress(_)) if !submissions.lock().is_empty() => break,
                Err(error) => return Err(error),
            };
            // Some models write the plan out in place of calling the tool.
            let reply = match extract_plan(&text) {
                Some(markdown) => submit_draft(self.clone(), submissions.clone(), markdown.to_owned()).await.err(),
                None if text.ends_with(['?', '？']) || !submissions.lock().is_empty() => None,
                None => Some("No plan has arrived. Call submit_plan with it.".to_owned()),
            };
            match reply {
                Some(reply) if !std::mem::replace(&mut reminded, true) => dialogue.add_user_message(&reply).await?,
                _ => break,
            }
        }
        submissions.lock().pop().ok_or(Error::NoPlan)
    }

    pub(crate) async fn check_plan(&self, plan: Plan) -> Result<Draft, Error> {
        let snapshot = self.get_redacted_snapshot().await?;
        Ok(blocking(move || Draft { diagnostics: cairn_plan::check(&plan, &snapshot).diagnostics, plan }).await)
    }

    /// Parses a model's plan. One that edits a file which the model may not see is refused: checking would quote it.
    pub(crate) async fn parse_plan(&self, markdown: &str) -> Result<Plan, String> {
        let workspace = self.agent.index.workspace().clone();
        let plan = Plan::parse(markdown);
        let checked = blocking(move || check_plan_visibility(&workspace, &plan).map(|()| plan)).await;
        checked.map_err(|error| format!("{error}; leave it to a `manual:` step"))
    }
}

async fn submit_draft(job: Job, submissions: Submissions, markdown: String) -> Outcome {
    let plan =
        job.parse_plan(extract_plan(&markdown).filter(|_| markdown.starts_with("```")).unwrap_or(&markdown)).await?;
    let mut draft = job.check_plan(plan).await.map_err(|error| error.to_string())?;
    let mut errors: Vec<_> =
        draft.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).map(ToString::to_string).collect();
    // The plan is valid without them, so on their own they cost no further request.
    if let Some(missing) = cairn_plan::missing_sections(&draft.plan.text) {
        errors.extend((!errors.is_empty()).then(|| missing.to_string()));
        draft.diagnostics.push(missing);
    }
    let mut submissions = submissions.lock();
    submissions.push(draft);
    if errors.is_empty() || submissions.len() >= MAX_SUBMISSIONS {
        return Ok(Output::Finish(String::new()));
    }
    Err(format!("the plan does not pass its check. Mend this and submit the whole plan again:\n{}", errors.join("\n")))
}

async fn ask_user(job: Job, question: Question) -> Outcome {
    Ok(Output::Text(match job.cancel.run_until_cancelled(job.frontend.ask_question(question)).await.flatten() {
        Some(answer) => format!("The user answers: {answer}"),
        None => "The user gave no answer. Take the likeliest reading, and state it under Context.".into(),
    }))
}

/// The plan in a reply: from its title to the end, or to the end of the fence that it sits in.
fn extract_plan(text: &str) -> Option<&str> {
    let start = if text.starts_with("# ") { 0 } else { text.find("\n# ")? + 1 };
    let (before, plan) = text.split_at(start);
    let fence = before.lines().next_back().map_or("", |line| &line[..line.len() - line.trim_start_matches('`').len()]);
    let end = if fence.len() >= 3 { plan.rfind(fence).unwrap_or(plan.len()) } else { plan.len() };
    plan.to_lowercase().contains("\n## steps").then_some(&plan[..end])
}
