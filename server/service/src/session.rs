//! The context of one request.

use std::sync::Arc;

use cairn_engine::blocking;
use cairn_index::Snapshot;
use cairn_protocol::Result;
use tokio_util::sync::CancellationToken;

use crate::client::Client;
use crate::service::Service;

/// The service as one client's request uses it. Cloning is cheap.
#[derive(Clone)]
pub struct Session {
    pub service: Arc<Service>,
    pub client: Arc<dyn Client>,
    /// Cancelled when the client withdraws the request or disconnects, or the process exits. Methods are never
    /// aborted, so those that can take long observe this token.
    pub cancel: CancellationToken,
}

impl Session {
    /// Runs `work` on a blocking thread.
    pub(crate) async fn run_blocking<T: Send + 'static>(&self, work: impl FnOnce(&Self) -> T + Send + 'static) -> T {
        let session = self.clone();
        blocking(move || work(&session)).await
    }

    /// Runs `query` on a blocking thread, with a current snapshot, which is redacted for an external agent.
    pub(crate) async fn run_query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Self, &Snapshot) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_raw_query(|session, snapshot| match session.client.is_external_agent() {
            true => query(session, &session.get_redactor(snapshot).redact_snapshot(snapshot)),
            false => query(session, snapshot),
        })
        .await
    }

    /// Like [`Self::run_query`], but the snapshot is never redacted.
    pub(crate) async fn run_raw_query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Self, &Snapshot) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_blocking(move |session| query(session, &session.service.index.snapshot()?)).await
    }
}
