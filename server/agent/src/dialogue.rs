//! The loop that every role shares: the model calls tools until it has nothing more to call.

use std::collections::HashMap;

use cairn_engine::EventKind;
use cairn_llm::{Progress, Reply, Tier, ToolCall};
use futures::future::join_all;

use crate::tools::{Effect, Output, Tool, Toolbox};
use crate::transcript::{InitialPrompt, Transcript};
use crate::{Error, Job};

const MAX_TURNS: usize = 80;
const MAX_EXPLORE_TURNS: usize = 20;
/// How often the same call is answered while nothing changes.
const MAX_REPEATS: usize = 4;
/// How many replies in a row may be cut off or hold only broken calls.
const MAX_BROKEN_REPLIES: usize = 4;
const MAX_RESULT_BYTES: usize = 64 << 10;
const CUT_OFF: &str = "Error: your reply was cut off before it was complete, and nothing in it was carried out. \
                       Send it again, in smaller pieces.";

/// How a dialogue ended.
pub(crate) enum End {
    /// The model replied without a tool call.
    Replied(String),
    /// A tool ended it, with this.
    Finished(String),
}

pub(crate) struct Dialogue<'a> {
    job: &'a Job,
    tier: Tier,
    tools: Toolbox,
    transcript: Transcript,
    context_tokens: u64,
    keeps_cut_text: bool,
    repeats: HashMap<String, usize>,
}

impl<'a> Dialogue<'a> {
    pub(crate) async fn new(
        job: &'a Job,
        tier: Tier,
        role: &[&str],
        prompt: InitialPrompt,
        tools: Toolbox,
    ) -> Result<Self, Error> {
        let system = job.format_system_prompt(role).await;
        let transcript = Transcript::new(&job.get_redactor().await?, &system, &prompt, tools.list_specs());
        let context_tokens = job.agent.model.get_config().settings.context_tokens;
        Ok(Self { job, tier, tools, transcript, context_tokens, keeps_cut_text: false, repeats: HashMap::new() })
    }

    /// For roles whose product is their text: a reply that is cut off is kept, since asking again would cut it again.
    pub(crate) async fn into_answer(mut self) -> Result<String, Error> {
        self.keeps_cut_text = true;
        self.run().await.map(End::into_text)
    }

    /// Adds a user message, for the next call of [`Self::run`].
    pub(crate) async fn add_user_message(&mut self, text: &str) -> Result<(), Error> {
        self.transcript.push_user_message(self.job.get_redactor().await?.redact_text(text));
        Ok(())
    }

    pub(crate) async fn run(&mut self) -> Result<End, Error> {
        let turns = if self.tier == Tier::Explore { MAX_EXPLORE_TURNS } else { MAX_TURNS };
        let mut broken_replies = 0;
        for _ in 0..turns {
            let reply = self.request_reply().await?;
            if !reply.calls.is_empty() || !reply.text.trim().is_empty() {
                self.transcript.push_reply(reply.clone());
            }
            if reply.calls.is_empty() && !reply.cut_off {
                return Ok(End::Replied(reply.text.trim().to_owned()));
            }
            if reply.calls.is_empty() && self.keeps_cut_text && !reply.text.trim().is_empty() {
                self.job
                    .emit_notice("the reply was cut off; `max_output_tokens` under [model] sets how long it may be");
                return Ok(End::Replied(format!("{} [cut off]", reply.text.trim())));
            } else if reply.calls.is_empty() {
                self.add_user_message(CUT_OFF).await?;
            } else if let Some(finished) = self.execute_calls(&reply.calls).await? {
                return Ok(End::Finished(finished));
            }
            let is_broken = reply.calls.iter().all(|call| self.tools.is_broken(call));
            broken_replies = if is_broken { broken_replies + 1 } else { 0 };
            if broken_replies > MAX_BROKEN_REPLIES {
                let reason =
                    format!("{broken_replies} of the model's replies in a row were cut off or held no valid call");
                return Err(Error::NoProgress(reason));
            }
        }
        Err(Error::NoProgress(format!("the model had not finished after {turns} turns")))
    }

    async fn request_reply(&mut self) -> Result<Reply, Error> {
        let job = self.job;
        let streams_text = self.tier == Tier::Main;
        let on_progress = |progress: Progress<'_>| match progress {
            Progress::Text(text) if streams_text && !text.is_empty() => {
                job.frontend.emit_event(EventKind::Text { text: text.into() })
            }
            Progress::Text(_) => {}
            Progress::Retrying { error, wait } => {
                job.emit_notice(format!("{error}; trying again in {:.1} s", wait.as_secs_f32()))
            }
        };
        if self.transcript.estimate_tokens() > self.context_tokens {
            // Well below the limit, so that the provider's cache of the history serves several more turns.
            self.transcript.drop_oldest(self.context_tokens / 2);
        }
        loop {
            let size = self.transcript.estimate_tokens();
            match job.agent.model.request_reply(self.tier, &self.transcript, &job.cancel, &on_progress).await {
                Err(error @ cairn_llm::Error::TooLong(_)) => {
                    if !self.transcript.drop_oldest(size / 2) {
                        self.transcript.truncate_latest();
                    }
                    if self.transcript.estimate_tokens() >= size {
                        return Err(error.into());
                    }
                    self.context_tokens = self.context_tokens.min(size - size / 8);
                    job.emit_notice("the request was too long for the model, so older tool results were dropped");
                }
                reply => {
                    let reply = reply?;
                    let cairn_llm::Usage { input: input_tokens, output: output_tokens, cached: cached_tokens } =
                        reply.usage;
                    job.frontend.emit_event(EventKind::Usage { input_tokens, output_tokens, cached_tokens });
                    return Ok(reply);
                }
            }
        }
    }

    /// Executes `calls` in order, and adjacent reads concurrently. `Some` if one of them ended the dialogue.
    async fn execute_calls(&mut self, calls: &[ToolCall]) -> Result<Option<String>, Error> {
        let effects: Vec<_> = calls.iter().map(|call| (call, self.tools.find(call).ok().map(Tool::effect))).collect();
        let mut results = Vec::new();
        for group in effects.chunk_by(|left, right| (left.1, right.1) == (Some(Effect::Reads), Some(Effect::Reads))) {
            let counts = group.iter().map(|(call, _)| self.count_repeats(call)).collect::<Result<Vec<_>, _>>()?;
            let outputs = join_all(group.iter().map(|(call, _)| self.tools.call(self.job, call))).await;
            if self.job.cancel.is_cancelled() {
                return Err(cairn_llm::Error::Cancelled.into());
            }
            let redactor = self.job.get_redactor().await?;
            for ((&(call, effect), count), output) in group.iter().zip(counts).zip(outputs) {
                if effect == Some(Effect::Edits) && count == 1 && output.is_ok() {
                    // After a new edit, the same read or check may well give a new result.
                    self.repeats.retain(|key, _| *key == format_call_key(call));
                }
                let text = match output {
                    Ok(Output::Finish(text)) => return Ok(Some(text)),
                    Ok(Output::Text(text)) => text,
                    Err(refusal) => format!("Error: {refusal}"),
                };
                let mut text = redactor.redact_text(&text).truncate_middle(MAX_RESULT_BYTES);
                if count >= MAX_REPEATS - 1 {
                    text.push_literal(
                        "\n[You have made this very call before. Do something else, or you will be stopped.]",
                    );
                }
                results.push((call, text));
            }
        }
        self.transcript.push_tool_results(results);
        Ok(None)
    }

    fn count_repeats(&mut self, call: &ToolCall) -> Result<usize, Error> {
        if self.tools.is_broken(call) {
            return Ok(1);
        }
        let count = self.repeats.entry(format_call_key(call)).or_default();
        *count += 1;
        if *count > MAX_REPEATS {
            return Err(Error::NoProgress(format!(
                "the model repeated the same {} call {count} times, so it was stopped",
                call.name
            )));
        }
        Ok(*count)
    }
}

impl End {
    pub(crate) fn into_text(self) -> String {
        let (Self::Replied(text) | Self::Finished(text)) = self;
        text
    }
}

fn format_call_key(call: &ToolCall) -> String {
    format!("{} {:?}", call.name, call.arguments)
}
