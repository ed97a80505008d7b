//! The daemon: serves one workspace's [`cairn_service::Service`] over JSON-RPC, and standard LSP to editors.

mod address;
mod client;
mod connection;
mod context;
mod daemon;
mod editor;
mod lifecycle;
mod platform;
mod router;
mod service_client;
mod transport_requests;

use cairn_engine::blocking;

pub use self::address::{Address, owner_of};
use self::client::Client;
use self::context::Context;
use self::daemon::Daemon;
pub use self::editor::Replay;
pub use self::lifecycle::serve;
