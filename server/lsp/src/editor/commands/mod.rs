//! `workspace/executeCommand`. A command is accepted at once and carried out in the background.

pub(super) mod dialogue;
mod requests;
mod runs;

use std::panic::AssertUnwindSafe;

use cairn_protocol::run::{Action, ActionId, ActionRequest};
use cairn_protocol::{Error, ErrorKind, Result};
use futures::FutureExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::lsp_types::{Command, Location, MessageType};

use crate::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Approve,
    ApproveStepwise,
    ApproveByHand,
    RunStep,
    Resume,
    Reapply,
    Rerun,
    Retry,
    Skip,
    Cancel,
    RevertStep,
    RevertCascade,
    RevertAll,
    Redo,
    ShowDiff,
    Preview,
    ShowOutput,
    SavePlan,
    Plan,
    Revise,
    Ask,
    Do,
    Explore,
    Check,
    Answer,
}

pub(super) const COMMANDS: [(&str, Verb); 25] = [
    ("cairn.approve", Verb::Approve),
    ("cairn.approveStepwise", Verb::ApproveStepwise),
    ("cairn.approveByHand", Verb::ApproveByHand),
    ("cairn.runStep", Verb::RunStep),
    ("cairn.resume", Verb::Resume),
    ("cairn.reapply", Verb::Reapply),
    ("cairn.rerun", Verb::Rerun),
    ("cairn.retry", Verb::Retry),
    ("cairn.skip", Verb::Skip),
    ("cairn.cancel", Verb::Cancel),
    ("cairn.revertStep", Verb::RevertStep),
    ("cairn.revertCascade", Verb::RevertCascade),
    ("cairn.revertAll", Verb::RevertAll),
    ("cairn.redo", Verb::Redo),
    ("cairn.showDiff", Verb::ShowDiff),
    ("cairn.preview", Verb::Preview),
    ("cairn.showOutput", Verb::ShowOutput),
    ("cairn.savePlan", Verb::SavePlan),
    ("cairn.plan", Verb::Plan),
    ("cairn.revise", Verb::Revise),
    ("cairn.ask", Verb::Ask),
    ("cairn.do", Verb::Do),
    ("cairn.explore", Verb::Explore),
    ("cairn.check", Verb::Check),
    ("cairn.answer", Verb::Answer),
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Arguments {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// Of the plan when the command was offered. Only that text is approved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// The run's action that the command was offered for. The command is refused once the run no longer has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// The git revision that a check compares with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// A task, a question, a correction or an answer.
    #[serde(alias = "note", skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Which of cairn's own questions `text` answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<u64>,
    /// The `cairn:` line that `text` is from, if the command is to remove it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typed_at: Option<Location>,
}

impl Verb {
    pub fn command(self, title: &str, arguments: &Arguments) -> Command {
        let (name, _) = COMMANDS.iter().find(|(_, verb)| *verb == self).expect("every verb has a name");
        Command::new(title.to_owned(), (*name).to_owned(), Some(vec![json!(arguments)]))
    }
}

/// Returns the editor command that performs `action` on `plan`.
pub(super) fn create_action_command(action: &Action, title: &str, plan: Option<String>) -> Command {
    let verb = match action.id {
        ActionId::Approve => Verb::Approve,
        ActionId::ApproveStepwise => Verb::ApproveStepwise,
        ActionId::ApproveByHand => Verb::ApproveByHand,
        ActionId::Resume | ActionId::ResumeAll | ActionId::SaveAndResume | ActionId::AcceptErrors => Verb::Resume,
        ActionId::Reapply => Verb::Reapply,
        ActionId::Rerun => Verb::Rerun,
        ActionId::Retry => Verb::Retry,
        ActionId::Skip => Verb::Skip,
        ActionId::Cancel => Verb::Cancel,
        ActionId::RevertStep => Verb::RevertStep,
        ActionId::RevertAll => Verb::RevertAll,
        ActionId::Redo => Verb::Redo,
        ActionId::ShowDiff => Verb::ShowDiff,
    };
    let hash = if let ActionRequest::Resume { options } = &action.request { options.approve.clone() } else { None };
    let step = action.step.clone();
    verb.command(title, &Arguments { plan, step, hash, action: Some(action.clone()), ..Arguments::default() })
}

impl Arguments {
    /// One object, or the words that the user typed after the command.
    fn read(verb: Verb, values: Vec<Value>) -> Result<Self> {
        if let [object @ Value::Object(_)] = &values[..] {
            return Self::deserialize(object).map_err(|error| Error::usage(format_args!("wrong arguments: {error}")));
        }
        let words: Vec<_> =
            values.iter().map(|word| word.as_str().map_or_else(|| word.to_string(), str::to_owned)).collect();
        let typed = Some(words.join(" ")).filter(|typed| !typed.trim().is_empty());
        Ok(match verb {
            Verb::RunStep | Verb::RevertStep | Verb::RevertCascade | Verb::ShowDiff | Verb::Preview => {
                Self { step: typed, ..Self::default() }
            }
            Verb::Approve | Verb::ApproveStepwise | Verb::ApproveByHand | Verb::SavePlan => {
                Self { plan: typed, ..Self::default() }
            }
            Verb::Check => Self { base: typed, ..Self::default() },
            _ => Self { text: typed, ..Self::default() },
        })
    }
}

pub(super) fn execute(context: &Context, name: &str, values: Vec<Value>) -> Result<()> {
    let unknown = || Error::usage(format_args!("there is no command {name}")).with_hint("docs/protocol.md lists them");
    let &(_, verb) = COMMANDS.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?;
    let arguments = Arguments::read(verb, values)?;
    let (context, work) = (context.clone(), context.daemon.begin_work());
    tokio::spawn(async move {
        let outcome = AssertUnwindSafe(carry_out(&context, verb, arguments)).catch_unwind().await;
        match outcome.unwrap_or_else(|_| Err(Error::internal("the command ended in a panic"))) {
            Err(error) if error.kind != ErrorKind::Cancelled => {
                context.client.show_message(MessageType::ERROR, &error.full_text())
            }
            _ => {}
        }
        drop(work);
    });
    Ok(())
}

async fn carry_out(context: &Context, verb: Verb, mut arguments: Arguments) -> Result<()> {
    if let (Some(line), Some(words)) = (arguments.typed_at.take(), &arguments.text) {
        super::typed_line::remove(context, line, words).await;
    }
    // Closing the window that began a run does not stop it.
    let lasting = &Context { cancel: context.daemon.stopping.child_token(), ..context.clone() };
    match verb {
        Verb::Approve | Verb::ApproveStepwise | Verb::ApproveByHand | Verb::RunStep => {
            runs::approve(lasting, verb, arguments).await
        }
        Verb::Resume | Verb::Reapply | Verb::Rerun | Verb::Retry | Verb::Skip | Verb::Cancel => {
            runs::steer(lasting, verb, arguments).await
        }
        Verb::RevertStep | Verb::RevertCascade | Verb::RevertAll | Verb::Redo => {
            runs::restore(lasting, verb, arguments).await
        }
        Verb::ShowDiff | Verb::Preview => runs::show_diff(context, verb, arguments).await,
        Verb::ShowOutput => runs::show_output(context).await,
        Verb::SavePlan => requests::save_plan(context, arguments).await,
        Verb::Answer => super::prompts::answer(context, arguments).await,
        Verb::Check => super::check::run_check(context, arguments.base).await,
        Verb::Explore => requests::explore(context, arguments).await,
        Verb::Plan | Verb::Revise | Verb::Ask | Verb::Do => requests::converse(context, verb, arguments).await,
    }
}
