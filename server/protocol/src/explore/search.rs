//! Searches and briefs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Hop, SymbolLocation, UnresolvedSite};
use crate::RelPath;

/// What to search for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    /// A name, a message or a question.
    pub query: String,
    /// Only this file or directory is searched.
    #[serde(default)]
    pub within: RelPath,
    /// The most results to give.
    #[serde(default = "Search::default_limit")]
    pub limit: usize,
}

impl Search {
    pub const fn default_limit() -> usize {
        20
    }
}

/// A search result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    /// A declaration, or a line of a file that has none there.
    #[serde(flatten)]
    pub location: SymbolLocation,
    /// Higher is better; comparable only within one answer.
    pub score: f32,
    /// The line inside the declaration that matches best, if it is not the signature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matched: Option<Snippet>,
}

/// A line of code or comment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Snippet {
    /// From 1.
    pub line: u32,
    /// Trimmed.
    pub text: String,
}

/// The answer to a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Best first.
    pub results: Vec<Hit>,
    /// What the reader should know about the search, such as a missing model.
    pub notes: Vec<String>,
}

/// A question about the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    /// In natural language.
    pub question: String,
    /// Only this file or directory is searched.
    #[serde(default)]
    pub within: RelPath,
    /// The most tokens that the text may take, at four characters each; by default the `explore.budget` setting.
    #[serde(default)]
    pub budget: Option<usize>,
    /// How many calls up from a result to follow; by default the `explore.depth` setting.
    #[serde(default)]
    pub depth: Option<u32>,
}

impl Question {
    /// Over the whole workspace, with the default budget and depth.
    pub fn new(question: impl Into<String>) -> Self {
        Self { question: question.into(), within: RelPath::root(), budget: None, depth: None }
    }
}

/// A cited answer, for a user or a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    /// The locations that the text cites, best first.
    pub results: Vec<Hit>,
    /// Call paths that end at the best results.
    pub paths: Vec<Vec<Hop>>,
    /// The sites that might call the best function, but could not be resolved.
    pub unresolved: Vec<UnresolvedSite>,
    /// Recent commits that removed or renamed matching code.
    pub commits: Vec<Commit>,
    /// Markdown, within the budget. It quotes no ignored or secret file.
    pub text: String,
    /// What the reader should know about the search, such as a missing model.
    pub notes: Vec<String>,
}

/// A recent commit that removed or renamed code matching a question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    /// Abbreviated.
    pub hash: String,
    /// As `YYYY-MM-DD`.
    pub date: String,
    /// The first line of its message.
    pub subject: String,
    /// What it did, such as ``removed `sum_month` from src/report.rs``.
    pub change: String,
}
