//! The explore sub-agent: a context of its own, read-only tools, and a short brief with checked citations.

use std::sync::atomic::{AtomicU64, Ordering};

use cairn_engine::EventKind;
use cairn_llm::Tier;
use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, Outcome, Output, Tool, Toolbox, build_context_pack};
use crate::dialogue::Dialogue;
use crate::transcript::InitialPrompt;
use crate::{Job, citations};

const MAX_BRIEF_BYTES: usize = 8 << 10;

static LAST_ID: AtomicU64 = AtomicU64::new(0);

#[derive(Deserialize, JsonSchema)]
struct Explore {
    /// Complete in itself: the sub-agent sees nothing of this conversation.
    question: String,
}

pub(super) fn create_tool() -> Tool {
    let description = "Has a read-only sub-agent look into a broad question and return a short cited brief. \
                       Several calls in one reply run in parallel.";
    Tool::new("explore", description, Effect::Reads, explore)
}

fn explore(job: Job, Explore { question }: Explore) -> BoxFuture<'static, Outcome> {
    async move {
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed) + 1;
        job.frontend.emit_event(EventKind::SubagentStarted { id, question: question.clone() });
        let prompt = InitialPrompt {
            background: build_context_pack(&job, &question).await,
            task: format!("# Question\n\n{question}"),
        };
        let tools = Toolbox::new_read_only("an explore sub-agent only reads", true);
        let role = [include_str!("../prompts/explore.md")];
        let end = async { Dialogue::new(&job, Tier::Explore, &role, prompt, tools).await?.into_answer().await }.await;
        job.frontend.emit_event(EventKind::SubagentFinished { id, ok: end.is_ok() });
        let brief = end.map_err(|error| format!("the sub-agent failed: {error}"))?;
        let brief = citations::verify_citations(&job, &brief).await.marked;
        job.redact_and_truncate(&brief, MAX_BRIEF_BYTES).await.map(Output::Text)
    }
    .boxed()
}
