//! Commands that run steps, take them back and show their changes.

use cairn_engine::presentation::{Restoration, is_notification, summarize_restored};
use cairn_plan::Plan;
use cairn_protocol::plan::{Goal, ShowPlan};
use cairn_protocol::run::{
    Action, ActionId, ActionRequest, Approval, Cancel, DiffOptions, EventKind, Outcome, Pause, Redo, Resume, Retry,
    RevertOptions, Run, RunOptions, Skip, StepState,
};
use cairn_protocol::{Error, Result};
use tokio::sync::broadcast::error::TryRecvError;
use tower_lsp::lsp_types::MessageType;

use super::{Arguments, Verb, dialogue};
use crate::Context;
use crate::editor::plans::OpenPlan;
use crate::editor::present::show_text;

/// The plan that was named, or else the only one that is open. Nothing is approved on a guess.
pub(super) fn plan_of(context: &Context, arguments: &Arguments) -> Result<String> {
    if let Some(plan) = &arguments.plan {
        return Ok(plan.clone());
    }
    let mut open = context.client.documents.uris().into_iter().filter(|uri| OpenPlan::of(context, uri).is_some());
    match (open.next(), open.next()) {
        (Some(only), None) => Ok(only.into()),
        _ => {
            Err(Error::usage("it is not clear which plan is meant").with_hint("open the plan and use its code actions"))
        }
    }
}

/// Awaits `request`, and shows the state of its run with the warnings that it produced.
async fn report_run(
    context: &Context,
    plan: Option<String>,
    request: impl Future<Output = Result<Outcome>>,
) -> Result<()> {
    let engine = &context.daemon.service.engine;
    let mut events = engine.subscribe();
    let outcome = request.await?;
    let mut warnings = Vec::new();
    loop {
        match events.try_recv() {
            // The request has ended, so it no longer waits for a save.
            Ok(event) if matches!(event.kind, EventKind::WaitingForSave { .. }) => {}
            Ok(event) => warnings.extend(is_notification(&event).then_some(event.text)),
            Err(TryRecvError::Lagged(_)) => {}
            Err(TryRecvError::Empty | TryRecvError::Closed) => break,
        }
    }
    let run = engine.log(outcome.run.map(|number| number.to_string()).as_deref())?;
    dialogue::show_run(context, plan, &run, &warnings);
    Ok(())
}

pub(super) async fn approve(context: &Context, verb: Verb, arguments: Arguments) -> Result<()> {
    let plan = plan_of(context, &arguments)?;
    let only = match arguments.step {
        _ if verb != Verb::RunStep => None,
        Some(step) => Some(step),
        None => Some(next_step(context, &plan).await?),
    };
    let unapproved = RunOptions {
        step: Some(verb == Verb::ApproveStepwise),
        only,
        by_hand: verb == Verb::ApproveByHand,
        ..Default::default()
    };
    let approved = RunOptions { yes: arguments.hash.is_none(), approve: arguments.hash, ..unapproved.clone() };
    let run = async |options| context.request(&Run { plan: plan.clone(), options, attended: true }).await;
    let request = async {
        // The plan's text does not show that approving an edited step reverts its changes. An approval pause does.
        if may_revert_unannounced(context, &plan)? {
            let outcome = run(unapproved).await?;
            let reverts_nothing = |approval: &Approval| approval.steps.iter().all(|step| step.reverts.is_empty());
            if !matches!(&outcome.pause, Some(Pause::Approval { approval }) if reverts_nothing(approval)) {
                return Ok(outcome);
            }
        }
        run(approved).await
    };
    report_run(context, Some(plan.clone()), request).await
}

/// Returns `true` if the run of `plan` has changed files, and is not paused for approval of the plan's present text.
fn may_revert_unannounced(context: &Context, plan: &str) -> Result<bool> {
    let file = context.file(plan)?;
    let Some(run) = context.daemon.service.engine.run_of(&file) else { return Ok(false) };
    let hash = Plan::parse(&context.visible_text(&file)?).hash;
    let is_announced = matches!(&run.pause, Some(Pause::Approval { approval }) if approval.hash == hash);
    Ok(!is_announced && run.steps.iter().any(|step| !step.files.is_empty()))
}

async fn next_step(context: &Context, plan: &str) -> Result<String> {
    fn first_due(goals: Vec<Goal>) -> Option<String> {
        goals.into_iter().find_map(|goal| match goal.state {
            _ if !goal.children.is_empty() => first_due(goal.children),
            StepState::Done | StepState::Unsaved | StepState::Skipped => None,
            _ => Some(goal.id),
        })
    }
    let tree = context.request(&ShowPlan { plan: Some(plan.to_owned()) }).await?;
    first_due(tree.nodes).ok_or_else(|| Error::failed("no step is left to run").with_hint("revert one to run it again"))
}

pub(super) async fn steer(context: &Context, verb: Verb, arguments: Arguments) -> Result<()> {
    refuse_if_not_latest(context, &arguments)?;
    if verb == Verb::Cancel {
        return context.request(&Cancel {}).await.map(drop);
    }
    let actions = context.daemon.service.engine.latest().map(|run| run.actions).unwrap_or_default();
    if is_stale(verb, &arguments, &actions) {
        return Err(
            Error::failed("the run has moved on since this was offered").with_hint("see the plan for how it stands")
        );
    }
    let Arguments { plan, step, text: note, action, .. } = arguments;
    let request = async {
        let options = match (verb, action.map(|action| action.request)) {
            (Verb::Retry, _) => return context.request(&Retry { step, note, yes: false, attended: true }).await,
            (Verb::Skip, _) => return context.request(&Skip { attended: true }).await,
            (_, Some(ActionRequest::Resume { options })) => options,
            _ => RunOptions { rerun: verb == Verb::Rerun, ..Default::default() },
        };
        context.request(&Resume { options, attended: true }).await
    };
    report_run(context, plan, request).await
}

/// A button can outlive its pause, and must not answer a later one. `actions` are those that the run has now.
fn is_stale(verb: Verb, arguments: &Arguments, actions: &[Action]) -> bool {
    match (&arguments.action, verb) {
        (Some(action), _) => !actions.contains(action),
        (None, Verb::Retry) => false,
        (None, Verb::Reapply) => actions.iter().all(|action| action.id != ActionId::Reapply),
        (None, _) => {
            let applies_to_step = |action: &Action| action.id != ActionId::RevertStep && action.step == arguments.step;
            arguments.step.is_some() && !actions.iter().any(applies_to_step)
        }
    }
}

/// These commands act on the latest run, which may have become another plan's since they were offered.
fn refuse_if_not_latest(context: &Context, arguments: &Arguments) -> Result<()> {
    let Some(plan) = &arguments.plan else { return Ok(()) };
    let engine = &context.daemon.service.engine;
    if engine.run_of(&context.file(plan)?).map(|run| run.run) == engine.latest().map(|run| run.run) {
        return Ok(());
    }
    Err(Error::failed("another plan has been run since").with_hint("choose \"Approve and run\" to go on with this one"))
}

pub(super) async fn restore(context: &Context, verb: Verb, arguments: Arguments) -> Result<()> {
    let (restoration, restored) = if verb == Verb::Redo {
        refuse_if_not_latest(context, &arguments)?;
        (Restoration::Redo, context.request(&Redo {}).await?)
    } else {
        let (all, cascade) = (verb == Verb::RevertAll, verb == Verb::RevertCascade);
        let Arguments { plan: run, step, .. } = arguments.clone();
        match context.request(&RevertOptions { run, step, all, cascade, strays: false }).await {
            Err(error) if matches!(error.details.as_deref(), Some(cairn_protocol::ErrorDetails::Dependents(_))) => {
                dialogue::offer_cascade(context, &error, &arguments);
                return Ok(());
            }
            outcome => (Restoration::Revert, outcome?),
        }
    };
    dialogue::show_message(context, summarize_restored(&restored, restoration), Vec::new());
    Ok(())
}

pub(super) async fn show_diff(context: &Context, verb: Verb, arguments: Arguments) -> Result<()> {
    let run = if verb == Verb::Preview { Some(plan_of(context, &arguments)?) } else { arguments.plan };
    let diffs = context.request(&DiffOptions { run, step: arguments.step, texts: false }).await?;
    let patch: String = diffs.steps.iter().flat_map(|step| &step.files).map(|file| file.patch()).collect();
    if patch.is_empty() {
        context.client.show_message(MessageType::INFO, "there are no changes to show");
        return Ok(());
    }
    show_text(context, "diff", "diff", patch).await
}

pub(super) async fn show_output(context: &Context) -> Result<()> {
    let command = &context.client.last_command;
    if !command.is_known() {
        return Err(Error::failed("this editor has seen no command of the latest step")
            .with_hint("resume or retry the step to run its commands again"));
    }
    show_text(context, "output", "txt", command.text()).await
}
