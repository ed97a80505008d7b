//! Questions that work is waiting on. An editor without cairn's plugin gets them as buttons, or else as a page
//! whose code actions are the answers.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use cairn_engine::Permission;
use cairn_protocol::agent::Clarify as Question;
use cairn_protocol::{Error, Result};
use tokio::sync::{mpsc, watch};
use tower_lsp::lsp_types::{Command, MessageType};

use super::commands::{Arguments, Verb};
use super::open_prompts::{Prompt, Prompts, Waiting};
use super::present::{press_button, show_file, store_text};
use crate::Context;

const ALLOW: &str = "Allow";
const REFUSE: &str = "Refuse";

/// Takes a question back when it is answered, or when the work that asked it is cancelled.
struct Withdrawal<'a>(&'a Prompts, u64);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|all| all.retain(|waiting| waiting.id != self.1));
    }
}

impl Context {
    /// Asks the client's user. No answer means no.
    pub(crate) async fn ask_permission(&self, permission: Permission) -> bool {
        if self.knows_questions() {
            return self.client.ask(&permission).await.unwrap_or(false);
        }
        // Refusal comes first, so that keys pressed from habit allow nothing.
        let choices = vec![REFUSE.to_owned(), ALLOW.to_owned()];
        let prompt = Prompt { title: permission.title, detail: Some(permission.detail), choices };
        ask(self, prompt).await.is_some_and(|answer| answer == ALLOW)
    }

    pub(crate) async fn clarify(&self, question: Question) -> Option<String> {
        if self.knows_questions() {
            return self.client.ask(&question).await.ok()?.answer;
        }
        ask(self, Prompt { title: question.question, detail: None, choices: question.options }).await
    }

    /// The command line, the bridges and the plugins all answer cairn's own messages.
    fn knows_questions(&self) -> bool {
        self.client.editor().is_none() || self.client.has_plugin()
    }
}

async fn ask(context: &Context, prompt: Prompt) -> Option<String> {
    static IDS: AtomicU64 = AtomicU64::new(0);
    let (text, title, choices) = (prompt.markdown(), prompt.title.clone(), prompt.choices.clone());
    let takes_words = prompt.detail.is_none();
    let typing = if takes_words { " For another answer, ask on a line `cairn: YOUR ANSWER`." } else { "" };
    let page = format!("{text}\n\nAnswer with this page's code actions.{typing}\n");
    let page = store_text(context, "question", "md", page).await.ok()?;

    let (id, (reply, mut answers)) = (IDS.fetch_add(1, Ordering::Relaxed), mpsc::channel(1));
    let prompts = &context.client.prompts;
    prompts.0.send_modify(|all| all.push(Waiting { id, prompt, page: page.clone(), reply }));
    let _withdrawal = Withdrawal(prompts, id);

    let present = async {
        if !choices.is_empty() && context.client.editor().is_some_and(|editor| editor.prompts) {
            return press_button(context, MessageType::WARNING, &text, &choices).await.map(|at| choices[at].clone());
        } else if takes_words {
            show_file(context, "a question for you", &page).await;
        } else {
            // People go on typing during a run, so this page does not open by itself.
            context.client.show_message(MessageType::WARNING, &format!("answer by a code action: {title}"));
        }
        std::future::pending().await
    };
    tokio::select! {
        answer = answers.recv() => answer,
        pressed = present => pressed,
        () = context.client.gone.cancelled() => None,
    }
}

impl Prompt {
    fn markdown(&self) -> String {
        match &self.detail {
            Some(detail) => format!("{}\n\n{}", self.title, cairn_plan::fenced("", detail).trim_end()),
            None => self.title.clone(),
        }
    }
}

impl Waiting {
    fn offer(&self, title: &str, answer: Option<&str>) -> Command {
        let arguments = Arguments { question: Some(self.id), text: answer.map(str::to_owned), ..Default::default() };
        Verb::Answer.command(title, &arguments)
    }
}

impl Prompts {
    /// Ticks when a question comes or goes.
    pub(super) fn activity(&self) -> watch::Receiver<Vec<Waiting>> {
        self.0.subscribe()
    }

    /// The title of the oldest request for a permission.
    pub(super) fn permission_wanted(&self) -> Option<String> {
        let all = self.0.borrow();
        all.iter().find(|waiting| waiting.prompt.detail.is_some()).map(|waiting| waiting.prompt.title.clone())
    }

    /// A question's choices are offered only on its page, where all of it can be read.
    pub(super) fn offers(&self, file: &Path) -> Vec<Command> {
        let all = self.0.borrow();
        match all.iter().find(|waiting| waiting.page == file) {
            Some(shown) => shown.prompt.choices.iter().map(|choice| shown.offer(choice, Some(choice))).collect(),
            None => all.iter().map(|it| it.offer(&format!("Read and answer: {}", it.prompt.title), None)).collect(),
        }
    }

    /// The oldest question that can be answered in any words.
    pub(super) fn open_question(&self) -> Option<u64> {
        Some(self.0.borrow().iter().find(|waiting| waiting.prompt.detail.is_none())?.id)
    }
}

/// Gives an answer, or without one opens the question. Typed words answer no request for a permission.
pub(super) async fn answer(context: &Context, Arguments { question, text, .. }: Arguments) -> Result<()> {
    let is_meant = |waiting: &&Waiting| match question {
        Some(id) => waiting.id == id,
        None => text.is_none() || waiting.prompt.detail.is_none(),
    };
    let found = context.client.prompts.0.borrow().iter().find(is_meant).map(|it| (it.reply.clone(), it.page.clone()));
    let (reply, page) = found.ok_or_else(|| {
        Error::failed("no such question is waiting").with_hint("code actions list the questions that are")
    })?;
    match text {
        // Only the first of two quick answers counts.
        Some(text) => drop(reply.try_send(text)),
        None => show_file(context, "the question", &page).await,
    }
    Ok(())
}
