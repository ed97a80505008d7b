//! What the user can do with a plan just now. Code actions and lenses both show these.

use cairn_engine::presentation::{capitalize, list_approval_actions, select_editor_actions};
use cairn_plan::{Step, StepKind};
use cairn_protocol::run::{Action, ActionId, ActionRequest, Approval, Pause, RunStatus, StepPreview, StepState};
use tower_lsp::lsp_types::Command;

use super::OpenPlan;
use crate::Context;
use crate::editor::commands::{Arguments, Verb, create_action_command};

impl OpenPlan {
    /// Returns the commands for the whole plan, the most likely first.
    pub(super) fn offers_for_plan(&self, context: &Context, is_sandboxed: bool) -> Vec<Command> {
        let actions = self.list_run_actions();
        let is_in_progress = actions.iter().any(|action| match &action.request {
            ActionRequest::Resume { options } => options.approve.is_none(),
            request => *request == ActionRequest::Cancel,
        });
        let needs_approval = !is_in_progress && !self.is_finished() && self.plan.steps().next().is_some();
        let approvals =
            if needs_approval { list_approval_actions(&self.get_approval(is_sandboxed)) } else { Vec::new() };
        // Approval is offered for the text in the editor, and a step's revert on the step's own heading.
        let is_offered_elsewhere = |action: &&Action| {
            use ActionId::{Approve, ApproveByHand, ApproveStepwise, RevertStep};
            matches!(action.id, Approve | ApproveStepwise | ApproveByHand | RevertStep)
        };
        let can_save = context.client.editor().is_some_and(|editor| editor.save);
        let others =
            select_editor_actions(actions, can_save).into_iter().filter(|action| !is_offered_elsewhere(action));
        let create_command =
            |action| create_action_command(action, &format_title(action), Some(self.document.uri.to_string()));
        let mut offers: Vec<_> = approvals.iter().chain(others).map(create_command).collect();
        if is_in_progress && self.status() == Some(RunStatus::Failed) && context.client.last_command.is_known() {
            offers.push(self.offer(Verb::ShowOutput, "Show the command's output", None));
        }
        if self.is_draft && !is_in_progress {
            offers.push(self.offer(Verb::SavePlan, "Save to workspace", None));
        }
        offers
    }

    /// Working out what depends on a step is too slow to do for every lens of a long plan, hence `can_cascade`.
    pub(super) fn offers_for_node(&self, node: &Step, is_sandboxed: bool, can_cascade: bool) -> Vec<Command> {
        let name = format!("{} {}", if node.kind == StepKind::Phase { "phase" } else { "step" }, node.id);
        let offer = |verb, action: &str| self.offer(verb, &format!("{action} {name}"), Some(&node.id));
        let steps = self.plan.steps_under(node);
        let has_changes = steps.iter().filter_map(|step| self.progress_of(step)).any(|view| !view.files.is_empty());
        let is_due =
            |step: &&Step| matches!(self.state_of(step), StepState::Pending | StepState::Reverted | StepState::Skipped);
        let has_edits = |step: &&Step| step.operations.iter().any(|operation| operation.command().is_none());
        let is_free = self.status() != Some(RunStatus::Running);

        let mut offers = Vec::new();
        if is_free && steps.iter().any(is_due) {
            let is_unconfined = !is_sandboxed && create_approval(steps.iter().copied()).can_run_commands();
            let suffix = if is_unconfined { " (no sandbox)" } else { "" };
            offers.push(self.offer(Verb::RunStep, &format!("Run {name}{suffix}"), Some(&node.id)));
        }
        if has_changes {
            offers.push(offer(Verb::ShowDiff, "Show the diff of"));
            offers.extend(is_free.then(|| offer(Verb::RevertStep, "Revert")));
            if is_free && can_cascade && self.is_depended_on(node) {
                offers.push(self.offer(
                    Verb::RevertCascade,
                    &format!("Revert {name} and what depends on it"),
                    Some(&node.id),
                ));
            }
        } else if steps.iter().any(|step| is_due(step) && has_edits(step)) {
            offers.push(offer(Verb::Preview, "Preview"));
        }
        offers
    }

    /// Returns the action that runs a step again, which can take a correction.
    pub(in crate::editor) fn find_retry_action(&self) -> Option<&Action> {
        self.list_run_actions().iter().find(|action| action.id == ActionId::Retry)
    }

    fn list_run_actions(&self) -> &[Action] {
        self.run.as_ref().map_or(&[], |run| &run.actions)
    }

    /// Returns the approval that the run is paused for, if it is of this text, or else one from the text alone.
    fn get_approval(&self, is_sandboxed: bool) -> Approval {
        match self.run.as_ref().and_then(|run| run.pause.as_ref()) {
            Some(Pause::Approval { approval }) if approval.hash == self.plan.hash => approval.clone(),
            _ => {
                let mut approval = create_approval(self.plan.steps());
                let commands = self.plan.verification.iter().map(|command| command.value.clone()).collect();
                approval.steps.push(StepPreview { commands, ..StepPreview::default() });
                Approval { hash: self.plan.hash.clone(), sandboxed: is_sandboxed, ..approval }
            }
        }
    }

    fn is_depended_on(&self, node: &Step) -> bool {
        let dependents = |step| self.plan.dependents(step);
        self.plan.steps_under(node).into_iter().flat_map(dependents).any(|step| self.state_of(step) == StepState::Done)
    }

    fn offer(&self, verb: Verb, title: &str, step: Option<&str>) -> Command {
        let plan = Some(self.document.uri.to_string());
        verb.command(
            title,
            &Arguments {
                plan,
                step: step.map(str::to_owned),
                hash: Some(self.plan.hash.clone()),
                ..Default::default()
            },
        )
    }
}

/// Returns `true` if the commands of a run that starts now would be confined.
pub(super) fn is_sandboxed(context: &Context) -> bool {
    let settings = cairn_workspace::Settings::load(context.daemon.workspace.directories());
    settings.is_ok_and(|settings| settings.commands.sandbox) && cairn_engine::can_confine()
}

/// Returns the title of `action` in a menu.
fn format_title(action: &Action) -> String {
    match action.id {
        ActionId::Resume | ActionId::ResumeAll | ActionId::SaveAndResume | ActionId::Rerun => {
            format!("Resume: {}", action.description)
        }
        _ => capitalize(&action.description),
    }
}

/// Returns the part of an approval of `steps` that needs no check against the code.
fn create_approval<'a>(steps: impl Iterator<Item = &'a Step>) -> Approval {
    let preview = |step: &Step| StepPreview {
        instructions: (step.kind == StepKind::Flexible).then(|| step.prose.clone()),
        commands: step.commands().map(|command| command.value.clone()).collect(),
        ..StepPreview::default()
    };
    Approval { steps: steps.map(preview).collect(), ..Approval::default() }
}
