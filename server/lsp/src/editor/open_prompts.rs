//! The questions that one editor has not answered yet.

use std::path::PathBuf;

use tokio::sync::{mpsc, watch};

/// One editor's unanswered questions, the oldest first.
#[derive(Default)]
pub(crate) struct Prompts(pub(super) watch::Sender<Vec<Waiting>>);

pub(super) struct Prompt {
    pub title: String,
    /// Exactly what a permission would allow. A question without it can also be answered in other words.
    pub detail: Option<String>,
    pub choices: Vec<String>,
}

pub(super) struct Waiting {
    pub id: u64,
    pub prompt: Prompt,
    pub page: PathBuf,
    pub reply: mpsc::Sender<String>,
}
