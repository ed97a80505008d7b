//! A provider under the user's limits: retries, time, concurrency and tokens.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{Error, ModelConfig, Provider, Reply, Request};

/// A longer wait than this ends the job, which can be resumed, rather than leave it hanging.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// A server that never falls silent and never finishes is cut off too.
const LONGEST_REPLY: Duration = Duration::from_secs(30 * 60);

/// Which of the user's models answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    Main,
    /// The cheaper model for exploring, where one is set.
    Explore,
}

/// What happens while a reply is awaited.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Text(&'a str),
    /// The text so far is void: the request is sent again after `wait`.
    Retrying {
        error: &'a Error,
        wait: Duration,
    },
}

/// The model of one job. Its sub-agents share it, and with it the concurrency limit and the budget.
pub struct Model {
    config: ModelConfig,
    provider: Box<dyn Provider>,
    slots: Semaphore,
    spent: AtomicU64,
}

impl Model {
    /// Sends nothing yet.
    pub fn new(config: ModelConfig) -> Self {
        let provider = crate::wire::provider(config.clone());
        let slots = Semaphore::new(config.settings.concurrency.clamp(1, Semaphore::MAX_PERMITS));
        Self { config, provider, slots, spent: AtomicU64::new(0) }
    }

    pub fn config(&self) -> &ModelConfig {
        &self.config
    }

    pub async fn reply(
        &self,
        tier: Tier,
        request: &Request,
        cancel: &CancellationToken,
        on_progress: &(dyn Fn(Progress<'_>) + Send + Sync),
    ) -> Result<Reply, Error> {
        let work = async {
            // Held through the waits too, so that a rate limit slows the other sub-agents down.
            let _slot = self.slots.acquire().await.map_err(|_| Error::Cancelled)?;
            self.check_budget()?;
            let backoff = ExponentialBuilder::new()
                .with_min_delay(FIRST_BACKOFF)
                .with_max_times(self.config.settings.retries)
                .with_jitter();
            (|| self.attempt(tier, request, on_progress))
                .retry(backoff)
                .when(|error| matches!(error, Error::Unavailable { .. }))
                .adjust(|error, backoff| match error {
                    Error::Unavailable { wait: Some(asked), .. } => backoff.map(|_| *asked),
                    _ => backoff,
                })
                .notify(|error, wait| on_progress(Progress::Retrying { error, wait }))
                .await
        };
        let mut reply = cancel.run_until_cancelled(work).await.ok_or(Error::Cancelled)??;
        if reply.usage.input == 0 {
            reply.usage.input = request.estimated_tokens();
        }
        if reply.usage.output == 0 {
            reply.usage.output = reply.estimated_tokens();
        }
        self.spent.fetch_add(reply.usage.input + reply.usage.output, Ordering::Relaxed);
        Ok(reply)
    }

    fn check_budget(&self) -> Result<(), Error> {
        let (spent, budget) = (self.spent.load(Ordering::Relaxed), self.config.settings.token_budget);
        if spent >= budget { Err(Error::OverBudget { spent, budget }) } else { Ok(()) }
    }

    async fn attempt(
        &self,
        tier: Tier,
        request: &Request,
        on_progress: &(dyn Fn(Progress<'_>) + Send + Sync),
    ) -> Result<Reply, Error> {
        let on_text = |text: &str| on_progress(Progress::Text(text));
        match tokio::time::timeout(LONGEST_REPLY, self.provider.reply(self.config.name(tier), request, &on_text)).await
        {
            Err(_) => Err(Error::Rejected("the model's reply did not end within 30 minutes".into())),
            Ok(Err(Error::Unavailable { reason, wait: Some(wait) })) if wait > LONGEST_WAIT => {
                Err(Error::LongWait { reason, wait })
            }
            Ok(result) => result,
        }
    }
}
