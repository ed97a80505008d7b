//! Work that needs a language model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plan::{CheckedPlan, StepRevision};
use crate::run::{FileDiff, Outcome};

messages! {
    /// Answers a question, drafts or revises a plan, or makes a small edit. Its progress comes as `cairn/event`.
    /// It approves no plan, and writes an edit only if the user accepts it.
    request "cairn/converse": Converse => Reply;
    /// Sends the model one short request, to test the configuration.
    request "cairn/testModel": TestModel => ModelTest;
    /// Asks the user a clarifying question. Offer its options and "Other"; null means no answer.
    question "cairn/question": Clarify => Clarified;
    /// Shows the user a small edit. True makes it, with a checkpoint.
    question "cairn/reviewEdit": ReviewEdit => bool;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Converse {
    /// What the user typed.
    pub text: String,
    #[serde(default)]
    pub mode: Mode,
    /// From an earlier reply, to continue its conversation.
    #[serde(default)]
    pub conversation: Option<u64>,
    /// A plan to revise as `text` says: a path, a draft's name or a URI.
    #[serde(default)]
    pub plan: Option<String>,
    /// Whether a user is available to answer `cairn/question`, `cairn/reviewEdit` and `cairn/permit`.
    #[serde(default)]
    pub interactive: bool,
    /// In `plan` mode with no model configured, fails rather than write an outline.
    #[serde(default)]
    pub needs_model: bool,
    /// Accepts a small edit without asking.
    #[serde(default)]
    pub yes: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ConverseReply")]
pub struct Reply {
    /// Send it with the next request to continue the conversation.
    pub conversation: u64,
    pub outcome: Product,
}

/// The result of a request.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Product {
    Answer(Answered),
    Plan(Drafted),
    Edit(Edited),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Answered {
    /// Markdown. Citations that are invalid are marked in it.
    pub text: String,
    /// The valid citations.
    pub places: Vec<Citation>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DraftedPlan")]
pub struct Drafted {
    /// It is not approved. It has errors only if the model could not fix them.
    #[serde(flatten)]
    pub plan: CheckedPlan,
    /// Its whole text.
    pub markdown: String,
    /// No model is configured, so this is an outline from the index.
    pub outline: bool,
    /// It began as a small edit and grew, so the user has not asked for anything this large.
    pub outgrown: bool,
    /// For a revision, what became of each step.
    pub changes: Vec<StepRevision>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Edited {
    /// The model's summary.
    pub summary: String,
    /// Empty if the model changed nothing.
    pub files: Vec<FileDiff>,
    /// The run that made the edit, if it was accepted.
    pub run: Option<Outcome>,
    /// If no user was available to accept or decline it, a draft of one step that makes it.
    pub path: Option<String>,
    /// How this client opens that draft.
    pub uri: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Clarified {
    /// One of the options, or the user's own text.
    pub answer: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewEdit {
    /// The model's summary.
    pub summary: String,
    /// With whole texts.
    pub files: Vec<FileDiff>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TestModel {}

/// A model's answer to a test request.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ModelTest {
    /// The models and their address; null if none is configured, so that nothing was sent.
    pub model: Option<String>,
    /// Whether it called the tool that it was asked to. Drafting and editing need that.
    pub calls_tools: bool,
}

/// What the user chose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ConversationMode")]
pub enum Mode {
    /// Triage decides.
    #[default]
    Auto,
    /// Only answer.
    Ask,
    /// Always plan.
    Plan,
    /// Edit directly, whatever the size. What cannot be undone is still planned, and so meets its gate.
    NoPlan,
}

/// A clarifying question.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ClarifyingQuestion")]
pub struct Clarify {
    /// One short question.
    pub question: String,
    /// Two to four likely answers, the best first. The user can always type another.
    #[serde(default)]
    pub options: Vec<String>,
}

/// A location that an answer cites, and that exists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub file: String,
    pub line: usize,
    /// The name cited with it, or else the text of the line.
    pub name: String,
}
