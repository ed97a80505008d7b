//! The daemon's state: its service, its connected clients and the work in progress.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cairn_protocol::Result;
use cairn_protocol::daemon::Build;
use cairn_service::{IndexLoader, Service};
use cairn_workspace::{ClientId, Settings, Workspace};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::Client;
use crate::editor::{Clients, Editors};

const EDITOR_RECONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Daemon {
    pub service: Arc<Service>,
    pub workspace: Arc<Workspace>,
    /// Cancelled when the daemon is about to exit.
    pub stopping: CancellationToken,
    pub build: Build,
    pub editor_timeout: Duration,
    /// The path of the newer binary that replaces this daemon.
    pub successor: OnceLock<String>,
    /// The number of the previous daemon's editors that have not yet reported their buffers.
    pub returning_editors: watch::Sender<usize>,
    pub(crate) clients: Arc<Clients>,
    client_count: watch::Sender<usize>,
    last_client_id: AtomicU64,
    last_used: Mutex<Instant>,
    work_count: watch::Sender<usize>,
}

/// While one exists, the daemon exits neither for being idle nor for a newer binary.
/// Every request holds one; work that outlives its request needs its own.
pub struct WorkGuard(Arc<Daemon>);

impl Daemon {
    pub async fn new(index_loader: IndexLoader) -> Result<Arc<Self>> {
        let clients = Arc::<Clients>::default();
        let stopping = CancellationToken::new();
        let service = Service::open(index_loader, Arc::new(Editors(clients.clone())), stopping.clone()).await?;
        let settings = Settings::load(service.workspace.directories()).unwrap_or_default();
        Ok(Arc::new(Self {
            workspace: service.workspace.clone(),
            service: Arc::new(service),
            build: Build::current(),
            editor_timeout: Duration::from_millis(settings.daemon.editor_timeout_ms),
            successor: OnceLock::new(),
            returning_editors: watch::Sender::new(0),
            client_count: watch::Sender::new(0),
            last_client_id: AtomicU64::new(0),
            last_used: Mutex::new(Instant::now()),
            work_count: watch::Sender::new(0),
            stopping,
            clients,
        }))
    }

    pub fn editors(&self) -> Vec<Arc<Client>> {
        self.clients().into_iter().filter(|client| client.editor().is_some()).collect()
    }

    pub fn begin_work(self: &Arc<Self>) -> WorkGuard {
        self.work_count.send_modify(|count| *count += 1);
        WorkGuard(self.clone())
    }

    /// Completes when no [`WorkGuard`] exists.
    pub async fn wait_for_work(&self) {
        let _ = self.work_count.subscribe().wait_for(|&count| count == 0).await;
    }

    /// After a change of binary, waits for the editors to reconnect, so that no request misses an unsaved buffer.
    pub async fn wait_for_returning_editors(&self) {
        let mut editor_count = self.returning_editors.subscribe();
        if tokio::time::timeout(EDITOR_RECONNECT_TIMEOUT, editor_count.wait_for(|&count| count == 0)).await.is_err() {
            self.returning_editors.send_replace(0);
        }
    }

    pub fn is_busy(&self) -> bool {
        *self.work_count.borrow() > 0 || self.service.engine.is_busy()
    }

    /// Waits until there is neither a client nor work, and returns for how long that has been so.
    pub async fn wait_until_unused(&self) -> Duration {
        let mut client_count = self.client_count.subscribe();
        while *client_count.borrow() > 0 || self.is_busy() {
            let _ = client_count.wait_for(|&count| count == 0).await;
            self.wait_for_work().await;
            let _ = self.service.engine.subscribe_activity().wait_for(|&is_busy| !is_busy).await;
        }
        self.last_used.lock().elapsed()
    }

    pub fn clients(&self) -> Vec<Arc<Client>> {
        self.clients.lock().values().cloned().collect()
    }

    pub fn add_client(&self, create_client: impl FnOnce(ClientId) -> Client) -> Arc<Client> {
        let client = Arc::new(create_client(ClientId(self.last_client_id.fetch_add(1, Ordering::Relaxed) + 1)));
        self.clients.lock().insert(client.id, client.clone());
        self.client_count.send_modify(|count| *count += 1);
        client
    }

    pub fn remove_client(&self, client: &Client) {
        client.gone.cancel();
        *self.last_used.lock() = Instant::now();
        if self.clients.lock().remove(&client.id).is_some() {
            self.client_count.send_modify(|count| *count -= 1);
        }
        self.workspace.close_all_buffers(client.id);
    }
}

impl Drop for WorkGuard {
    fn drop(&mut self) {
        *self.0.last_used.lock() = Instant::now();
        self.0.work_count.send_modify(|count| *count -= 1);
    }
}
