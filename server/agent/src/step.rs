//! Executing a flexible step, in a context of its own.

use std::fmt::Write;
use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::{AgentError, EventKind, Permission, Stage, StepAgent, Task};
use cairn_llm::Tier;
use cairn_redaction::Redactor;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::dialogue::Dialogue;
use crate::draft::{FORMAT, Markdown};
use crate::tools::{self, Effect, Outcome, Output, Tool, Toolbox, build_context_pack};
use crate::transcript::InitialPrompt;
use crate::{Agent, Error, Frontend, Job};

/// How much of the step's own files the model gets without asking.
const PACKED_FILE_BYTES: usize = 32 << 10;
const MAX_PLAN_BYTES: usize = 24 << 10;
/// How much of an earlier step's summary or answer a later step gets.
const MAX_SUMMARY_BYTES: usize = 6 << 10;

#[derive(Deserialize, JsonSchema)]
struct WidenScope {
    /// A file or a pattern.
    path: String,
    /// Why the step needs it, for the user.
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
struct RevisePlan {
    /// The whole plan, with this and all earlier steps word for word as they are.
    markdown: String,
    /// What you found that calls for it, for the user.
    reason: String,
}

/// The model for a run's flexible steps. An error says how to set one up; the engine shows it if the plan needs one.
pub fn create_step_agent(agent: Result<Agent, String>) -> Arc<dyn StepAgent> {
    Arc::new(ModelStepAgent(agent))
}

struct ModelStepAgent(Result<Agent, String>);

#[async_trait]
impl StepAgent for ModelStepAgent {
    fn ready(&self) -> Result<(), String> {
        self.0.clone().map(drop)
    }

    async fn carry_out(&self, task: Task, stage: Stage) -> Result<String, AgentError> {
        use cairn_llm::Error::{Cancelled, LongWait, OverBudget, Unavailable};
        let agent = self.0.clone().map_err(AgentError::Unavailable)?;
        let job = agent.create_job(Arc::new(stage.clone()), stage.cancellation().clone(), String::new());
        let job = Job { stage: Some(stage.clone()), ..job };
        execute_step(&job, &task, &stage).await.map_err(|error| match error {
            Error::Model(Unavailable { .. } | LongWait { .. } | OverBudget { .. } | Cancelled) => {
                AgentError::Unavailable(error.to_string())
            }
            _ => AgentError::Failed(error.to_string()),
        })
    }
}

#[async_trait]
impl Frontend for Stage {
    fn emit_event(&self, event: EventKind) {
        Stage::emit(self, event);
    }

    async fn request_permission(&self, permission: Permission) -> bool {
        Stage::request_permission(self, permission).await
    }
}

async fn execute_step(job: &Job, task: &Task, stage: &Stage) -> Result<String, Error> {
    let redactor = job.get_redactor().await?;
    let read_only = task.step.is_read_only();
    let mut tools = Toolbox::new_read_only("this step is read-only", read_only).with_delegation(job).await;
    // A read-only step is offered the same tools as any other: it is the guard that refuses its edits.
    tools = tools
        .with(tools::create_edit_tools(stage, false))
        .with(tools::create_step_tools(stage))
        .with(create_replanning_tools(stage));
    let prompt = InitialPrompt {
        background: format_background(job, &redactor, task).await,
        task: format_assignment(job, &redactor, task).await,
    };
    let end = Dialogue::new(job, Tier::Main, &[include_str!("prompts/step.md")], prompt, tools).await?.run().await?;
    Ok(end.into_text())
}

/// The plan, and the code that the step is about.
async fn format_background(job: &Job, redactor: &Redactor, task: &Task) -> String {
    let mut text = format!(
        "# The approved plan\n\n<plan>\n{}\n</plan>\n\n",
        &*redactor.redact_text(&task.plan_text).truncate_middle(MAX_PLAN_BYTES)
    );
    let mut remaining_bytes = PACKED_FILE_BYTES;
    let listed = task.step.files.iter().flatten().map(|path| &path.value).chain(&task.widened);
    for path in listed.collect::<Vec<_>>() {
        if let Ok(content) = job.read_file_for_edit(path).await
            && let Some(left) = remaining_bytes.checked_sub(content.len())
        {
            remaining_bytes = left;
            let _ = write!(text, "# {path}, as it is now\n\n<file>\n{}</file>\n\n", &*content);
        }
    }
    let symbols: Vec<_> = task.step.symbols.iter().chain(&task.step.changes).map(|symbol| symbol.as_str()).collect();
    text + &build_context_pack(job, &format!("{} {} {}", symbols.join(" "), task.step.title, task.step.prose)).await
}

/// What must survive any cut of the history.
async fn format_assignment(job: &Job, redactor: &Redactor, task: &Task) -> String {
    let mut text = String::new();
    if !task.earlier.is_empty() {
        text += "# Steps done so far\n\n";
    }
    for step in &task.earlier {
        let summary = redactor
            .redact_text(step.summary.as_deref().unwrap_or_default())
            .truncate_middle(MAX_SUMMARY_BYTES)
            .into_string();
        let _ = writeln!(text, "- {step}. {summary}");
    }
    let _ = writeln!(
        text,
        "\n{}\n",
        job.format_request(&format!("Your step: {}", task.step.id), task.plan.wording(&task.step).trim())
    );
    let files: Vec<_> = task
        .step
        .files
        .iter()
        .flatten()
        .map(|path| path.as_str())
        .chain(task.widened.iter().map(String::as_str))
        .collect();
    let _ = match files.is_empty() {
        true => writeln!(text, "Change no file. Later steps get your reply as this step's result."),
        false => writeln!(text, "You may change: {}", files.join(", ")),
    };
    if let Some(note) = &task.note {
        let _ = writeln!(text, "\n# The user's correction\n\nAn earlier attempt was taken back. The user says: {note}");
    }
    if let Some(failure) = &task.failure {
        let cause =
            failure.command.as_ref().map_or("It was not accepted".into(), |command| format!("`{command}` failed"));
        let output = job
            .redact_output(failure.command.as_deref().unwrap_or_default(), &failure.output)
            .await
            .unwrap_or_else(|error| error);
        let _ = writeln!(text, "\n# Repair\n\nThe edits of your last attempt are in place. {cause}:\n\n{output}");
    }
    text
}

/// For when the plan turns out not to fit. Whatever goes beyond the step's scope needs the user's permission.
fn create_replanning_tools(stage: &Stage) -> [Tool; 4] {
    let [for_expand, for_widen, for_revise] = std::array::repeat(stage.clone());
    let expand_description =
        "Carries out a sub-plan within this step's scope. Its rename and move operations update every use.";
    [
        Tool::new("plan_format", "Shows how plans are written.", Effect::Reads, |_, _: serde_json::Map<_, _>| async {
            Ok(Output::Text(FORMAT.into()))
        }),
        Tool::new("run_subplan", expand_description, Effect::Edits, move |job, call| {
            run_subplan(job, for_expand.clone(), call)
        }),
        Tool::new(
            "widen_scope",
            "Asks the user to let this step change another path.",
            Effect::Acts,
            move |_, call| widen_scope(for_widen.clone(), call),
        ),
        Tool::new(
            "revise_plan",
            "Asks the user to accept new wording for the later steps.",
            Effect::Acts,
            move |job, call| revise_plan(job, for_revise.clone(), call),
        ),
    ]
}

async fn run_subplan(job: Job, stage: Stage, Markdown { markdown }: Markdown) -> Outcome {
    job.parse_plan(&markdown).await?;
    // Either may hold what the sub-plan's commands printed.
    match cairn_engine::expand_sub_plan(&stage, &markdown).await {
        Ok(account) => Ok(Output::Text(job.redact_output(&markdown, &account).await?)),
        Err(refusal) => Err(job.redact_output(&markdown, &refusal.0).await?),
    }
}

async fn widen_scope(stage: Stage, WidenScope { path, reason }: WidenScope) -> Outcome {
    stage.widen(&path, &reason).await.map_err(|refusal| refusal.0)?;
    Ok(Output::Text(format!("This step may now change {path}.")))
}

async fn revise_plan(job: Job, stage: Stage, RevisePlan { markdown, reason }: RevisePlan) -> Outcome {
    job.parse_plan(&markdown).await?;
    cairn_engine::propose_revision(&stage, &markdown, &reason).await.map_err(|refusal| refusal.0)?;
    Ok(Output::Text("The later steps are revised. Finish your own step.".into()))
}
