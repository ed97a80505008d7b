//! Shows the result of a command, with the run's actions as buttons where the editor has them.

use cairn_engine::presentation::{Message, create_event, describe_run, select_editor_actions};
use cairn_protocol::Error;
use cairn_protocol::run::{Action, ActionId, EventKind, EventSeverity, RunStatus, RunView};
use tower_lsp::lsp_types::{Command, MessageType};

use super::{Arguments, Verb, create_action_command, execute};
use crate::Context;
use crate::editor::convert;
use crate::editor::present::press_button;

/// A message has room for few buttons. These actions remain among the plan's code actions and lenses.
const MENU_ONLY_ACTIONS: [ActionId; 5] =
    [ActionId::ApproveStepwise, ActionId::ApproveByHand, ActionId::ShowDiff, ActionId::RevertAll, ActionId::Redo];

/// Shows the state of `run`. `warnings` are the texts of the request's notifications.
pub(in crate::editor) fn show_run(context: &Context, plan: Option<String>, run: &RunView, warnings: &[String]) {
    let mut message = describe_run(run);
    // Without prompts there is only a status line, where this message replaces the warnings.
    if !has_prompts(context) && !warnings.is_empty() {
        message.text += &format!("; {}", warnings.join("; "));
        message.severity = message.severity.max(EventSeverity::Warning);
    }
    let arguments = Arguments { plan: plan.or_else(|| run.path.clone()), ..Default::default() };
    let mut buttons = create_buttons(context, &run.actions, &arguments);
    if run.status == RunStatus::Failed && context.client.last_command.is_known() && !context.client.has_plugin() {
        buttons.push(Verb::ShowOutput.command("Show output", &arguments));
    }
    show_message(context, message, buttons);
}

pub(in crate::editor) fn show_discarded(context: &Context, files: Vec<String>) {
    let Some(run) = context.daemon.service.engine.latest() else { return };
    let event = create_event(EventKind::Discarded { files }, None, Some(run.run));
    let buttons = create_buttons(context, &run.actions, &Arguments { plan: run.path.clone(), ..Default::default() });
    show_message(context, Message { severity: event.severity, text: event.text }, buttons);
}

pub(super) fn offer_cascade(context: &Context, refusal: &Error, arguments: &Arguments) {
    let button = Verb::RevertCascade.command("Revert with dependents", arguments);
    show_message(context, Message { severity: EventSeverity::Warning, text: refusal.message.clone() }, vec![button]);
}

fn create_buttons(context: &Context, actions: &[Action], arguments: &Arguments) -> Vec<Command> {
    select_editor_actions(actions, context.client.editor().is_some_and(|editor| editor.save))
        .into_iter()
        .filter(|action| !MENU_ONLY_ACTIONS.contains(&action.id))
        .map(|action| create_action_command(action, &action.label, arguments.plan.clone()))
        .collect()
}

fn has_prompts(context: &Context) -> bool {
    context.client.editor().is_some_and(|editor| editor.prompts)
}

/// Does not wait for the answer: a message that the user ignores must block nothing.
pub(super) fn show_message(context: &Context, Message { severity, text }: Message, buttons: Vec<Command>) {
    let message_type: MessageType = convert::message_type(severity);
    if buttons.is_empty() {
        return context.client.show_message(message_type, &text);
    } else if !has_prompts(context) {
        return context.client.show_message(message_type, &format!("{text}. See the plan's code actions"));
    }
    let context = context.clone();
    tokio::spawn(async move {
        let labels: Vec<_> = buttons.iter().map(|button| button.title.clone()).collect();
        if let Some(index) = press_button(&context, message_type, &text, &labels).await {
            let Command { command, arguments, .. } = buttons[index].clone();
            execute(&context, &command, arguments.unwrap_or_default()).expect("the command is one of ours");
        }
    });
}
