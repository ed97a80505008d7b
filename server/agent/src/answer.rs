//! Answering a question about the code.

use cairn_llm::Tier;

use crate::dialogue::Dialogue;
use crate::tools::{Toolbox, build_context_pack};
use crate::transcript::InitialPrompt;
use crate::{Citation, Error, Job, citations};

pub struct Answer {
    /// Citations that are invalid are marked in it.
    pub text: String,
    pub citations: Vec<Citation>,
}

impl Job {
    /// The answer also streams as events.
    pub async fn answer_question(&self, question: &str) -> Result<Answer, Error> {
        let prompt = InitialPrompt {
            background: build_context_pack(self, question).await,
            task: self.format_request("Question", question),
        };
        let tools = Toolbox::new_read_only("answering a question is read-only", true).with_delegation(self).await;
        let role = [include_str!("prompts/answer.md")];
        let text = Dialogue::new(self, Tier::Main, &role, prompt, tools).await?.into_answer().await?;
        let verified = citations::verify_citations(self, &text).await;
        if !verified.invalid.is_empty() {
            self.emit_notice(format!("citations that could not be verified: {}", verified.invalid.join(", ")));
        }
        Ok(Answer { text: verified.marked, citations: verified.valid })
    }
}
