//! What a flexible step may do with plans: expand into a sub-plan, or propose a revision of later steps.

use std::sync::Arc;

use cairn_plan::{Action, Plan, Step, StepKind};
use cairn_protocol::run::Permission;

use super::approval::get_progress;
use super::execution::refuse_errors;
use super::stage::{Refusal, Stage};
use super::task::{StepResult, Task, create_task};
use crate::blocking::blocking;
use crate::error::join_lines;

/// How deep sub-plans may nest.
const MAX_DEPTH: usize = 2;

/// Carries out a sub-plan, and returns an account of it. Its steps stay in their own scopes and in the stage's, and
/// their edits are staged like any others. Its commands and gates are put to the user.
pub async fn expand_sub_plan(stage: &Stage, markdown: &str) -> Result<String, Refusal> {
    let (execution, _) = stage.get_model_step("expand into a sub-plan")?;
    if stage.get_depth() >= MAX_DEPTH {
        return Err(Refusal::new("sub-plans cannot nest any deeper; make the edits directly"));
    }
    let plan = Arc::new(Plan::parse(markdown));
    let snapshot = stage.snapshot().await;
    let checked_plan = plan.clone();
    refuse_errors(&blocking(move || cairn_plan::check(&checked_plan, &snapshot)).await.diagnostics)?;

    let mut task = Task { plan: plan.clone(), plan_text: plan.text.clone(), ..create_task(execution, None) };
    let mut account = Vec::new();
    for step in plan.steps() {
        task.step = step.clone();
        let summary = run_sub_step(stage, &task).await.map_err(|reason| {
            Refusal(format!("sub-step {} stopped: {reason}\nThe sub-steps before it are done.", step.id))
        })?;
        account.push(format!("{} {}: {}", step.id, step.title, summary.as_deref().unwrap_or("done")));
        let id = format!("{}/{}", execution.get_step().id, step.id);
        task.earlier.push(StepResult { id, title: step.title.clone(), summary, files: Vec::new() });
    }
    for command in &plan.verification {
        run_sub_command(stage, command).await?;
    }
    Ok(join_lines(account))
}

/// Proposes the whole plan anew. If the user agrees, it replaces the plan's file, and the steps that differ need
/// approval before they run.
pub async fn propose_revision(stage: &Stage, markdown: &str, reason: &str) -> Result<(), Refusal> {
    let (execution, _) = stage.get_model_step("revise the plan")?;
    let run = execution.session.get_run();
    let path = run.state.path.clone().ok_or_else(|| Refusal::new("this plan has no file that could be revised"))?;
    let plan = Arc::new(Plan::parse(markdown));
    let snapshot = stage.snapshot().await;
    let changes = blocking(move || {
        let (_, changes) = run.revise(plan.clone());
        let revised = run.preview_revision(plan);
        let mut progress = get_progress(&revised);
        for slot in run.get_revision().list_numbered().iter().filter(|slot| run.get_step(slot.key).attempt.is_some()) {
            let kept = revised.get_revision().find_slot(slot.key).filter(|kept| kept.step.hash == slot.step.hash);
            let Some(kept) = kept else {
                return Err(Refusal(format!(
                    "step {} has begun, so it and the Scope section must stay as they are",
                    slot.step.id
                )));
            };
            progress.done.insert(kept.step.id.clone());
        }
        refuse_errors(&cairn_plan::check_with(&revised.get_revision().plan, &snapshot, &progress).diagnostics)?;
        Ok(changes)
    })
    .await?;
    let title = format!("Step {} proposes to revise the plan: {reason}", execution.get_step().id);
    if !stage.request_permission(Permission { title, detail: join_lines(changes) }).await {
        return Err(Refusal::new("the user has not agreed to revise the plan; go on with the step as it is"));
    }
    execution.session.get_caller().plans.write(&path, markdown).await.map_err(Refusal)
}

async fn run_sub_step(stage: &Stage, task: &Task) -> Result<Option<String>, Refusal> {
    let (execution, agent) = stage.get_model_step("expand into a sub-plan")?;
    let step: &Step = &task.step;
    execution.emit_notice(format!("sub-step {}: {}", step.id, step.title));
    if let Some(gate) = step.gates.first() {
        pass_sub_gate(stage, format!("Go on with the sub-step \"{}\"?", step.title), &gate.reason).await?;
    }
    let snapshot = stage.snapshot().await;
    let guarded = task.clone();
    let guard = blocking(move || guarded.plan.guard(&guarded.step, &snapshot)).await;
    for action in step.actions() {
        match action {
            Action::Run(command) => run_sub_command(stage, command).await?,
            Action::Change(operations) => {
                let Task { plan, step, .. } = task.clone();
                let operations = operations.to_vec();
                let guard = guard.clone();
                stage
                    .stage_changes(move |view| {
                        plan.changes(&step, &operations, view.snapshot(), &guard).map_err(Refusal::new)
                    })
                    .await?;
            }
        }
    }
    let mut summary = None;
    if step.kind == StepKind::Flexible {
        summary = Some(agent.carry_out(task.clone(), stage.narrow(guard)).await.map_err(Refusal::new)?);
    }
    for check in &step.checks {
        run_sub_command(stage, check).await?;
    }
    if let Some(question) = &step.manual {
        pass_sub_gate(stage, format!("Is the sub-step \"{}\" right?", step.title), question).await?;
    }
    Ok(summary)
}

async fn pass_sub_gate(stage: &Stage, title: String, detail: &str) -> Result<(), Refusal> {
    let is_allowed = stage.request_permission(Permission { title, detail: detail.to_owned() }).await;
    if is_allowed { Ok(()) } else { Err(Refusal::new("it is a gate, and the user has not agreed")) }
}

async fn run_sub_command(stage: &Stage, command: &str) -> Result<(), Refusal> {
    let result = stage.run_command(command).await?;
    if result.ok { Ok(()) } else { Err(Refusal(format!("`{command}` {}; run it to see why", result.outcome))) }
}
