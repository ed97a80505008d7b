//! A line such as `// cairn: where are totals rounded?`, which is a way to type to cairn in any editor.

use std::time::Duration;

use cairn_engine::presentation::capitalize;
use cairn_workspace::TextEdit;
use tower_lsp::lsp_types::{Command, Location, Position, Range, Url};

use super::commands::{Arguments, Verb};
use super::plans::OpenPlan;
use super::{buffers, convert};
use crate::Context;

const PREFIX: &str = "cairn: ";
/// Zed cannot send a command by its name, so this line offers `cairn.check`.
const CHECK_WORD: &str = "check";
const COMMENT_MARKS: [&str; 9] = ["//", "///", "//!", "/*", "/**", "*", "#", "--", "<!--"];
/// How long an editor may take to report that the line is gone.
const DID_CHANGE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct TypedLine<'a> {
    words: &'a str,
    /// What to remove once the words are taken: the whole line, or the comment after its code.
    pub range: Range,
}

impl<'a> TypedLine<'a> {
    pub fn at(text: &'a str, number: u32) -> Option<Self> {
        let line = text.lines().nth(number as usize)?;
        let (before, words) = line.split_once(PREFIX)?;
        let before = before.trim_end();
        let code = COMMENT_MARKS.iter().filter_map(|mark| before.strip_suffix(mark)).min_by_key(|code| code.len());
        let end_of = |text: &str| Position::new(number, text.encode_utf16().count() as u32);
        let range = match code.or(before.is_empty().then_some(""))?.trim_end() {
            "" => Range::new(Position::new(number, 0), Position::new(number + 1, 0)),
            code => Range::new(end_of(code), end_of(line)),
        };
        let words = words.trim().trim_end_matches("*/").trim_end_matches("-->").trim_end();
        (!words.is_empty()).then_some(Self { words, range })
    }

    /// What the words can be taken for, the likeliest first.
    pub fn offers(&self, context: &Context, uri: &Url, plan: Option<&OpenPlan>) -> Vec<Command> {
        let (text, named) = (Some(self.words.to_owned()), plan.map(|_| uri.to_string()));
        // Zed drops the command of an action that has an edit, so without a plugin the command removes the line.
        let typed_at = (!context.client.has_plugin()).then(|| Location::new(uri.clone(), self.range));
        let arguments = Arguments { text, plan: named, typed_at, ..Default::default() };
        let retry = plan.and_then(OpenPlan::find_retry_action).map(|action| {
            let arguments = Arguments { step: action.step.clone(), action: Some(action.clone()), ..arguments.clone() };
            Verb::Retry.command(&format!("{}, with this correction", capitalize(&action.description)), &arguments)
        });
        let draft =
            if plan.is_some() { (Verb::Revise, "Revise the plan like this") } else { (Verb::Plan, "Plan this") };
        // A question about the code is about no plan.
        let requests = [draft, (Verb::Ask, "Ask this"), (Verb::Explore, "Explore this")].map(|(verb, title)| {
            let plan = arguments.plan.clone().filter(|_| verb == Verb::Revise);
            verb.command(title, &Arguments { plan, ..arguments.clone() })
        });
        let answer =
            context.client.prompts.open_question().map(|id| {
                Verb::Answer.command("Answer with this", &Arguments { question: Some(id), ..arguments.clone() })
            });
        let check = (self.words == CHECK_WORD).then(|| Verb::Check.command("Check what the changes broke", &arguments));
        answer.into_iter().chain(check).chain(retry).chain(requests).collect()
    }
}

/// Takes the line away if it still holds these words. Whether or not that works, the words count.
pub(super) async fn remove(context: &Context, Location { uri, range }: Location, words: &str) {
    let documents = &context.client.documents;
    let Some(document) = documents.get(&uri) else { return };
    let Some(line) = TypedLine::at(&document.text, range.start.line).filter(|line| line.words == words) else { return };
    let [start, end] = [line.range.start, line.range.end].map(convert::from_position);
    let (mut activity, edit) = (documents.activity(), TextEdit { start, end, text: String::new() });
    if buffers::apply_edit(&context.client, uri.clone(), document.version, vec![edit]).await.is_ok() {
        // A plan must not be revised or approved with the line still in it.
        let reported = activity.wait_for(|()| documents.get(&uri).is_none_or(|now| now.version != document.version));
        let _ = tokio::time::timeout(DID_CHANGE_TIMEOUT, reported).await;
    }
}
