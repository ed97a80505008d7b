//! A small edit made without a plan. It is only staged here; the user accepts it before anything is written.

use std::fmt::Write;

use cairn_engine::{FileAction, FileDiff, Stage};
use cairn_llm::Tier;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::dialogue::{Dialogue, End};
use crate::tools::{self, Effect, Output, Tool, Toolbox, build_context_pack};
use crate::transcript::InitialPrompt;
use crate::triage::{PLAN_FILES, PLAN_STEPS};
use crate::{Draft, Error, Job};

const LIMIT: &str = "a direct edit runs no commands and deletes no files; call needs_plan if the task needs that";

pub enum DirectEdit {
    /// The stage holds the edit, if the model made one.
    Staged { summary: String },
    /// The task turned out to need a plan, for this reason.
    Outgrown { reason: String },
}

#[derive(Deserialize, JsonSchema)]
struct NeedsPlan {
    /// Why, in a few words.
    reason: String,
}

impl Job {
    /// Unless `bounded`, the edit may be of any size. It can never delete a file or run a command.
    pub async fn edit_directly(&self, task: &str, stage: &Stage, bounded: bool) -> Result<DirectEdit, Error> {
        let job = Self { stage: Some(stage.clone()), ..self.clone() };
        let description = "Gives up the direct edit, so that the task is planned instead.";
        let needs_plan = Tool::new("needs_plan", description, Effect::Acts, |_, NeedsPlan { reason }| async {
            Ok(Output::Finish(reason))
        });
        let tools = Toolbox::new_read_only(LIMIT, false).with_delegation(&job).await;
        let tools = tools.with(tools::create_edit_tools(stage, bounded)).with([needs_plan]);
        let mut prompt =
            InitialPrompt { background: build_context_pack(&job, task).await, task: job.format_request("Task", task) };
        if bounded {
            let _ = write!(prompt.task, "\n\nAt {PLAN_FILES} files or {PLAN_STEPS} separate changes, it needs a plan.");
        }
        let mut dialogue = Dialogue::new(&job, Tier::Main, &[include_str!("prompts/edit.md")], prompt, tools).await?;
        Ok(match dialogue.run().await? {
            End::Replied(summary) => DirectEdit::Staged { summary },
            End::Finished(reason) => DirectEdit::Outgrown { reason },
        })
    }

    /// Plans a task whose direct edit was stopped. If the model drafts nothing, the plan is the task itself as one
    /// flexible step over the files that the edit had reached.
    pub async fn draft_outgrown(&self, task: &str, stage: &Stage) -> Result<Draft, Error> {
        let files = stage.diff().await.into_iter().map(|file| file.path).collect::<Vec<_>>().join(", ");
        if files.is_empty() {
            return self.draft_plan(task).await;
        }
        match self
            .draft_plan(&format!("{task}\n\n(A direct edit reached {files} and was dropped. Nothing is written yet.)"))
            .await
        {
            Err(Error::NoPlan | Error::NoProgress(_)) => {
                let (title, prose) = (derive_title(task), task.replace('\n', "\n> "));
                let plan = cairn_plan::Plan::parse(&format!(
                    "# {title}\n\n## Steps\n\n### 1. {title}\n- files: {files}\n\n> {prose}\n"
                ));
                self.check_plan(plan).await
            }
            drafted => drafted,
        }
    }
}

/// Why these changes are too many for a direct edit, if they are.
pub(crate) fn find_exceeded_limit(files: &[FileDiff]) -> Option<String> {
    let hunk_count = files.iter().flat_map(|file| file.diff.lines()).filter(|line| line.starts_with("@@")).count();
    if files.len() >= PLAN_FILES {
        Some(format!("the edit grew to {} files", files.len()))
    } else {
        (hunk_count >= PLAN_STEPS).then(|| format!("the edit grew to {hunk_count} separate changes"))
    }
}

/// A task's first line, short enough for a heading.
pub fn derive_title(task: &str) -> String {
    task.trim().lines().next().unwrap_or_default().chars().take(72).collect()
}

/// A direct edit as a plan of one fixed step, for a user who is not there to accept it now.
pub fn format_edit_as_plan(task: &str, files: &[FileDiff]) -> String {
    let title = derive_title(task);
    let mut plan = format!("# {title}\n\n## Steps\n\n### 1. {title}\n");
    for file in files {
        let (operation, language, block) = match (file.action, &file.after) {
            (FileAction::Created, Some(text)) => ("create", "", text),
            _ => ("edit", "diff", &file.diff),
        };
        let _ = writeln!(plan, "- {operation}: `{}`\n\n{}", file.path, cairn_plan::fenced(language, block));
    }
    plan
}
