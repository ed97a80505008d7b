//! Commands that take a task or a question, and end by showing a document.

use cairn_protocol::agent::{Converse, Mode, Product};
use cairn_protocol::explore::Question;
use cairn_protocol::plan::SavePlan;
use cairn_protocol::{Error, Result};
use tower_lsp::lsp_types::MessageType;

use super::{Arguments, Verb};
use crate::Context;
use crate::editor::present::{show_file, show_text};
use crate::editor::progress::Indicator;

fn words(arguments: &Arguments) -> Result<String> {
    arguments.text.clone().ok_or_else(|| {
        Error::usage("the command needs a task or a question")
            .with_hint("give it in quotes after the command, or type `cairn: WORDS` on a line and ask for code actions")
    })
}

pub(super) async fn converse(context: &Context, verb: Verb, arguments: Arguments) -> Result<()> {
    let (mode, title) = match verb {
        Verb::Ask => (Mode::Ask, "Answering"),
        Verb::Do => (Mode::Auto, "Working"),
        _ => (Mode::Plan, "Planning"),
    };
    let text = words(&arguments)?;
    let plan = (verb == Verb::Revise).then(|| super::runs::plan_of(context, &arguments)).transpose()?;
    let indicator = Indicator::begin(&context.client, title).await;
    let request = Converse { text: text.clone(), mode, plan, interactive: true, ..Default::default() };
    let reply = context.request(&request).await?;
    drop(indicator);
    match reply.outcome {
        Product::Answer(answer) => show_text(context, "answer", "md", format!("# {text}\n\n{}\n", answer.text)).await?,
        Product::Plan(drafted) => show_file(context, "the plan", &context.file(&drafted.plan.file.path)?).await,
        Product::Edit(edit) => match edit.path {
            Some(draft) => show_file(context, "the edit, as a plan to approve,", &context.file(&draft)?).await,
            None => context.client.show_message(MessageType::INFO, &edit.summary),
        },
    }
    Ok(())
}

pub(super) async fn explore(context: &Context, arguments: Arguments) -> Result<()> {
    let brief = context.request(&Question::new(words(&arguments)?)).await?;
    show_text(context, "brief", "md", brief.text).await
}

pub(super) async fn save_plan(context: &Context, arguments: Arguments) -> Result<()> {
    let saved = context.request(&SavePlan { plan: Some(super::runs::plan_of(context, &arguments)?) }).await?;
    show_file(context, "the plan", &context.file(&saved.path)?).await;
    Ok(())
}
