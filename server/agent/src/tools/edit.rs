//! Staging edits and running commands. The engine's guard judges each call; these add only what is particular to a model.

use cairn_engine::Stage;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, Outcome, Output, Tool};
use crate::{Job, direct, stage_edit, stage_write};

#[derive(Deserialize, JsonSchema)]
struct WriteFile {
    /// From the workspace root.
    path: String,
    /// The whole text, with nothing omitted.
    content: String,
}

#[derive(Deserialize, JsonSchema)]
struct EditFile {
    /// From the workspace root.
    path: String,
    /// The text to replace, with enough around it to match exactly one place.
    old: String,
    /// What to put there.
    new: String,
}

#[derive(Deserialize, JsonSchema)]
struct DeleteFile {
    /// From the workspace root.
    path: String,
}

#[derive(Deserialize, JsonSchema)]
struct RunCommand {
    /// A shell command, run at the workspace root.
    command: String,
}

/// With `bounded`, an edit that grows too large to be made without a plan ends the dialogue.
pub(crate) fn create_edit_tools(stage: &Stage, bounded: bool) -> [Tool; 2] {
    let [for_write, for_edit] = std::array::repeat(stage.clone());
    [
        Tool::new("write_file", "Creates a file, or replaces all of its text.", Effect::Edits, move |job, call| {
            write_file(job, for_write.clone(), call, bounded)
        }),
        Tool::new("edit_file", "Replaces one piece of a file's text.", Effect::Edits, move |job, call| {
            edit_file(job, for_edit.clone(), call, bounded)
        }),
    ]
}

/// What only a step of an approved plan may do.
pub(crate) fn create_step_tools(stage: &Stage) -> [Tool; 2] {
    let [for_delete, for_run] = std::array::repeat(stage.clone());
    let run_description = "Runs a command. Unless the step lists exactly this command, the user is asked first.";
    [
        Tool::new("delete_file", "Deletes a file.", Effect::Edits, move |job, call| {
            delete_file(job, for_delete.clone(), call)
        }),
        Tool::new("run_command", run_description, Effect::Acts, move |job, call| {
            run_command(job, for_run.clone(), call)
        }),
    ]
}

async fn write_file(job: Job, stage: Stage, WriteFile { path, content }: WriteFile, bounded: bool) -> Outcome {
    // A file that the model cannot see may be created, but never overwritten blind.
    if let Err(error) = job.check_visibility(&path).await
        && job.agent.index.workspace().root().join(&path).exists()
    {
        return Err(error);
    }
    stage_write(&stage, &path, &content).await.map_err(|refusal| refusal.0)?;
    Ok(report_change(&stage, &path, bounded).await)
}

async fn edit_file(job: Job, stage: Stage, EditFile { path, old, new }: EditFile, bounded: bool) -> Outcome {
    // A mismatch would quote the file.
    job.check_visibility(&path).await?;
    stage_edit(&stage, &job.agent.secrets, &path, &old, &new).await.map_err(|refusal| refusal.0)?;
    Ok(report_change(&stage, &path, bounded).await)
}

async fn delete_file(job: Job, stage: Stage, DeleteFile { path }: DeleteFile) -> Outcome {
    job.check_visibility(&path).await?;
    stage.delete(&path).await.map_err(|refusal| refusal.0)?;
    Ok(Output::Text(format!("Deleted {path}.")))
}

async fn run_command(job: Job, stage: Stage, RunCommand { command }: RunCommand) -> Outcome {
    let result = stage.run_command(&command).await.map_err(|refusal| refusal.0)?;
    Ok(Output::Text(format!("The command {}.\n{}", result.outcome, job.redact_output(&command, &result.output).await?)))
}

async fn report_change(stage: &Stage, path: &str, bounded: bool) -> Output {
    match if bounded { direct::find_exceeded_limit(&stage.diff().await) } else { None } {
        Some(reason) => Output::Finish(reason),
        None => Output::Text(format!("Changed {path}.")),
    }
}
