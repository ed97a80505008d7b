//! Shows long work in the editor's status line.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
};

use crate::Client;

/// Work does not wait longer than this for an editor to accept a progress token.
const CREATE_TOKEN_TIMEOUT: Duration = Duration::from_secs(2);

/// Ends when dropped. It shows nothing in editors that have no progress.
pub(super) struct Indicator(Option<(Arc<Client>, ProgressToken)>);

impl Indicator {
    pub async fn begin(client: &Arc<Client>, title: &str) -> Self {
        static TOKENS: AtomicU64 = AtomicU64::new(0);
        let number = TOKENS.fetch_add(1, Ordering::Relaxed);
        let token = ProgressToken::String(format!("cairn-{}-{number}", std::process::id()));
        let create = client.ask_lsp::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams { token: token.clone() });
        let accepted = client.editor().is_some_and(|editor| editor.progress)
            && matches!(tokio::time::timeout(CREATE_TOKEN_TIMEOUT, create).await, Ok(Ok(())));
        let indicator = Self(accepted.then(|| (client.clone(), token)));
        indicator
            .send(WorkDoneProgress::Begin(WorkDoneProgressBegin { title: title.to_owned(), ..Default::default() }));
        indicator
    }

    pub fn report(&self, message: String, done: u64, total: u64) {
        let percentage = (done.min(total) * 100).checked_div(total).map(|percent| percent as u32);
        let report = WorkDoneProgressReport { message: Some(message), percentage, cancellable: None };
        self.send(WorkDoneProgress::Report(report));
    }

    fn send(&self, progress: WorkDoneProgress) {
        if let Some((client, token)) = &self.0 {
            let value = ProgressParamsValue::WorkDone(progress);
            client.notify_lsp::<Progress>(ProgressParams { token: token.clone(), value });
        }
    }
}

impl Drop for Indicator {
    fn drop(&mut self) {
        // At an end without a message Helix clears its status line, and with it what cairn has just said there.
        self.send(WorkDoneProgress::End(WorkDoneProgressEnd { message: Some(String::new()) }));
    }
}
