//! Why a model gave no reply, sorted by what can be done about it.

use std::time::Duration;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// Worth another try: the server is busy, out of reach, or broke off.
    #[error("{reason}")]
    Unavailable { reason: String, wait: Option<Duration> },
    #[error("the provider's rate limit asks for a wait of {}, so cairn stopped: {reason}", spoken(*wait))]
    LongWait { reason: String, wait: Duration },
    /// A shorter request may succeed.
    #[error("the request is too long for the model: {0}")]
    TooLong(String),
    /// The same request would fail again.
    #[error("{0}")]
    Rejected(String),
    #[error("the budget of {budget} tokens is used up ({spent} so far); `token_budget` under [model] sets it")]
    OverBudget { spent: u64, budget: u64 },
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn unavailable(reason: impl Into<String>) -> Self {
        Self::Unavailable { reason: reason.into(), wait: None }
    }
}

fn spoken(wait: Duration) -> String {
    match wait.as_secs() {
        seconds @ ..120 => format!("{seconds} seconds"),
        seconds @ ..7200 => format!("{} minutes", seconds / 60),
        seconds => format!("{} hours", seconds / 3600),
    }
}
