//! The context of one request.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::client::Client;
use crate::daemon::Daemon;

#[derive(Clone)]
pub struct Context {
    pub daemon: Arc<Daemon>,
    /// The client that sent the request.
    pub client: Arc<Client>,
    /// Cancelled when the client withdraws the request or disconnects, or the daemon stops.
    pub cancel: CancellationToken,
}
