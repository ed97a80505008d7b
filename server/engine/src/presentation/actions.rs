//! The actions that are available in each state of a run.
//!
//! An action that reverts changes says so in both of its texts. For a step that changed `a.rs` and then failed:
//!
//! ```text
//! label                    description                                       command
//! Check again              step 1 is fixed, check it again                   resume
//! Retry (reverts 1 file)   retry step 1, reverting its changes to a.rs       retry
//! Skip (reverts 1 file)    skip step 1, reverting its changes to a.rs        skip
//! ```

use cairn_protocol::format_list;
use cairn_protocol::run::{
    Action, ActionId, ActionRequest, Approval, DiffOptions, Pause, RevertOptions, RunOptions, RunStatus, RunView,
    StepState, StepView, step_name,
};

use super::diagnostics::summarize_errors;
use super::text::{format_count, format_steps, format_subject};

/// Returns the actions for the workspace's latest run, the most likely first.
pub fn list_actions(run: &RunView) -> Vec<Action> {
    if run.status == RunStatus::Running {
        return vec![create_action(ActionId::Cancel, "Stop", "stop the run", &["cancel"], ActionRequest::Cancel)];
    }
    let current_step = find_current_step(run);
    let mut actions = match &run.pause {
        Some(pause) => list_pause_actions(run, pause, current_step),
        None => list_stopped_actions(run, current_step),
    };
    for action in actions.iter_mut().filter(|action| action.step.is_none()) {
        action.step = current_step.map(|step| step.id.clone());
    }
    // Resuming in any way applies discarded edits again first.
    if let Some(step) = find_discarded_step(run) {
        for action in actions.iter_mut().filter(|action| action.id == ActionId::Resume) {
            action.description += &format!(", reapplying {}", step_name(&step.id));
        }
    }
    actions.extend(list_run_actions(run, &[]));
    if run.can_redo {
        actions.push(create_action(ActionId::Redo, "Redo", "redo what was reverted", &["redo"], ActionRequest::Redo));
    }
    actions
}

/// Returns the actions for a run that is not the latest, and so cannot be resumed.
pub fn list_history_actions(run: &RunView) -> Vec<Action> {
    list_run_actions(run, &["--run", &run.run.to_string()])
}

/// Returns the ways to give `approval`. Each approves only the text with its hash.
pub fn list_approval_actions(approval: &Approval) -> Vec<Action> {
    let reverted_files: Vec<_> = approval.steps.iter().flat_map(|step| &step.reverts).collect();
    let mut effects = Vec::new();
    effects.extend((!reverted_files.is_empty()).then(|| format!("reverts {}", format_list(reverted_files))));
    effects.extend((!approval.sandboxed && approval.can_run_commands()).then(|| "no sandbox".to_owned()));
    let suffix = if effects.is_empty() { String::new() } else { format!(" ({})", effects.join("; ")) };

    let approve = |id, label, description: &str, flags: &[&str], options| {
        let options = RunOptions { approve: Some(approval.hash.clone()), ..options };
        create_resume(id, label, format!("{description}{suffix}"), &[&["--yes"], flags].concat(), options)
    };
    let stepwise = RunOptions { step: Some(true), ..RunOptions::default() };
    let mut actions = vec![
        approve(ActionId::Approve, "Approve and run", "approve and run", &[], RunOptions::default()).with_key("yes"),
        approve(ActionId::ApproveStepwise, "One step at a time", "approve, step by step", &["--step"], stepwise)
            .with_key("one"),
    ];
    if approval.steps.iter().any(|step| step.instructions.is_some()) {
        let by_hand = RunOptions { by_hand: true, ..RunOptions::default() };
        let description = "approve, leaving flexible steps to me or my agent";
        actions.push(approve(ActionId::ApproveByHand, "Flexible steps by hand", description, &["--by-hand"], by_hand));
    }
    actions
}

/// Returns the `actions` that suit an editor. One that `can_save` resumes by saving, where both ways are available.
pub fn select_editor_actions(actions: &[Action], can_save: bool) -> Vec<&Action> {
    let offers_save = can_save && actions.iter().any(|action| action.id == ActionId::SaveAndResume);
    let excluded_id = if offers_save { ActionId::Resume } else { ActionId::SaveAndResume };
    actions.iter().filter(|action| action.id != excluded_id).collect()
}

fn list_pause_actions(run: &RunView, pause: &Pause, step: Option<&StepView>) -> Vec<Action> {
    let subject = format_subject(step.map(|step| step.id.as_str()));
    let save = |label, description| {
        let options = RunOptions { save: true, ..RunOptions::default() };
        Some(create_resume(ActionId::SaveAndResume, label, description, &["--save"], options).with_key("write"))
    };
    let confirm = |label, description| Some(create_plain_resume(label, description).with_key("yes"));
    let retry = step.map(create_retry);
    let skip = step.map(|step| create_skip(step).with_key("skip"));
    let actions = match pause {
        Pause::Approval { approval } => return list_approval_actions(approval),
        Pause::Gate { .. } => vec![confirm("Continue", format!("pass the gate of {subject}")), skip],
        Pause::Step { .. } => {
            let options = RunOptions { step: Some(false), ..RunOptions::default() };
            let run_all = create_resume(ActionId::ResumeAll, "Run all", "run all remaining steps", &["--all"], options);
            let revert = find_last_changed_step(run).map(create_revert);
            vec![confirm("Continue", format!("go on with {subject}")), Some(run_all.with_key("all")), skip, revert]
        }
        Pause::Manual { .. } => vec![confirm("Confirm", format!("confirm {subject}")), retry, skip],
        Pause::NoModel { steps, .. } => {
            let description = format!("leave {} to me or to an agent over MCP", format_steps(steps));
            vec![confirm("Leave them to me or my agent", description)]
        }
        Pause::ByHand { .. } => vec![
            confirm("It is done", format!("{subject} is done, checkpoint my changes and check it")),
            save("Save and submit", format!("{subject} is done, save and checkpoint my changes and check it")),
            skip,
        ],
        Pause::Model { .. } => {
            vec![Some(create_plain_resume("Try again", "try the model again")), step.map(create_skip)]
        }
        // Saving cannot end a run that has lost edits.
        Pause::Unsaved { .. }
            if step.is_none()
                && let Some(discarded_step) = find_discarded_step(run) =>
        {
            return list_discard_actions(Some(discarded_step));
        }
        Pause::Unsaved { files } => vec![
            confirm("Continue", "the files are saved".to_owned()),
            save("Save and continue", format!("save {} and continue", format_list(files))),
            skip,
        ],
        Pause::Discarded { .. } => return list_discard_actions(find_discarded_step(run).or(step)),
        Pause::Interrupted { command } => {
            let options = RunOptions { rerun: true, ..RunOptions::default() };
            let description = format!("run `{command}` again");
            let rerun = create_resume(ActionId::Rerun, "Run it again", description, &["--yes"], options);
            vec![Some(rerun.with_key("yes")), retry, skip]
        }
        Pause::NewErrors { diagnostics } => {
            let recheck = create_plain_resume("Check again", "the errors are fixed and saved, check again");
            let options = RunOptions { accept_errors: true, ..RunOptions::default() };
            let description = format!("finish the run with {}", summarize_errors(diagnostics));
            let accept =
                create_resume(ActionId::AcceptErrors, "Accept errors", description, &["--accept-errors"], options);
            vec![Some(recheck.with_key("check")), Some(accept.with_key("accept"))]
        }
    };
    actions.into_iter().flatten().collect()
}

/// For a run that is neither running nor paused for an answer.
fn list_stopped_actions(run: &RunView, step: Option<&StepView>) -> Vec<Action> {
    match (run.status, step) {
        (RunStatus::Failed, Some(step)) => {
            let resume =
                create_plain_resume("Check again", format!("{} is fixed, check it again", step_name(&step.id)));
            let revert = (!step.files.is_empty()).then(|| create_revert(step));
            [resume, create_retry(step), create_skip(step)].into_iter().chain(revert).collect()
        }
        (RunStatus::Failed | RunStatus::Cancelled | RunStatus::Interrupted, _) => {
            [create_plain_resume("Continue", "go on from where it stopped")]
                .into_iter()
                .chain(step.map(create_skip))
                .collect()
        }
        _ => find_discarded_step(run).map(|step| list_discard_actions(Some(step))).unwrap_or_default(),
    }
}

fn list_discard_actions(step: Option<&StepView>) -> Vec<Action> {
    let edits = step.map_or_else(|| "the discarded edits".to_owned(), |step| step_name(&step.id));
    let reapply = create_resume(ActionId::Reapply, "Reapply", format!("reapply {edits}"), &[], RunOptions::default());
    [reapply.with_key("yes")].into_iter().chain(step.map(create_revert)).collect()
}

/// The actions on all changes of `run`. `run_arguments` select it on the command line.
fn list_run_actions(run: &RunView, run_arguments: &[&str]) -> Vec<Action> {
    if run.steps.iter().all(|step| step.files.is_empty()) {
        return Vec::new();
    }
    let run_name = Some(run.run.to_string());
    let diff = ActionRequest::Diff { options: DiffOptions { run: run_name.clone(), ..DiffOptions::default() } };
    let revert =
        ActionRequest::Revert { options: RevertOptions { run: run_name, all: true, ..RevertOptions::default() } };
    let diff_command = [&["diff"], run_arguments].concat();
    let revert_command = [&["revert", "--all"], run_arguments].concat();
    vec![
        create_action(ActionId::ShowDiff, "Show changes", "show all changes", &diff_command, diff),
        create_action(ActionId::RevertAll, "Revert all", "revert all steps", &revert_command, revert),
    ]
}

/// The step at which the run is paused, or else the last one that failed.
fn find_current_step(run: &RunView) -> Option<&StepView> {
    match (&run.waiting_at, &run.pause) {
        (Some(step_id), _) => run.steps.iter().find(|step| step.id == *step_id),
        (None, Some(_)) => None,
        (None, None) => run.steps.iter().rfind(|step| step.state == StepState::Failed),
    }
}

fn find_discarded_step(run: &RunView) -> Option<&StepView> {
    run.steps.iter().find(|step| step.state == StepState::Discarded)
}

fn find_last_changed_step(run: &RunView) -> Option<&StepView> {
    run.steps.iter().filter(|step| !step.files.is_empty()).max_by_key(|step| &step.time)
}

fn create_retry(step: &StepView) -> Action {
    let request = ActionRequest::Retry { step: step.id.clone() };
    let action = create_action(ActionId::Retry, "Retry", format!("retry {}", step_name(&step.id)), &["retry"], request);
    add_revert_warning(action, step)
}

fn create_skip(step: &StepView) -> Action {
    let description = format!("skip {}", step_name(&step.id));
    add_revert_warning(create_action(ActionId::Skip, "Skip", description, &["skip"], ActionRequest::Skip), step)
}

fn add_revert_warning(mut action: Action, step: &StepView) -> Action {
    if !step.files.is_empty() {
        action.label += &format!(" (reverts {})", format_count(step.files.len(), "file"));
        action.description += &format!(", reverting its changes to {}", format_list(&step.files));
    }
    action
}

fn create_revert(step: &StepView) -> Action {
    let name = step_name(&step.id);
    let options = RevertOptions { step: Some(step.id.clone()), ..RevertOptions::default() };
    let description = format!("revert the changes of {name} to {}", format_list(&step.files));
    let request = ActionRequest::Revert { options };
    let action =
        create_action(ActionId::RevertStep, &format!("Revert {name}"), description, &["revert", &step.id], request);
    Action { step: Some(step.id.clone()), ..action }
}

fn create_plain_resume(label: &str, description: impl Into<String>) -> Action {
    create_resume(ActionId::Resume, label, description, &[], RunOptions::default())
}

fn create_resume(
    id: ActionId,
    label: &str,
    description: impl Into<String>,
    flags: &[&str],
    options: RunOptions,
) -> Action {
    create_action(id, label, description, &[&["resume"], flags].concat(), ActionRequest::Resume { options })
}

fn create_action(
    id: ActionId,
    label: &str,
    description: impl Into<String>,
    command: &[&str],
    request: ActionRequest,
) -> Action {
    let command = command.iter().map(ToString::to_string).collect();
    Action { id, label: label.to_owned(), description: description.into(), step: None, key: None, command, request }
}
