//! Finds out what changed in the workspace while a command ran, and which of those changes the command made.
//!
//! A snapshot gives each file's state before and after. On Linux, a trace of the command's system calls adds the state
//! before and after each of the command's own writes. Everything here blocks.

mod attribution;
mod observer;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod trace;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "untraced.rs"]
mod trace;
mod workspace_state;

pub(crate) use attribution::ObservedChanges;
pub(crate) use observer::{Observation, Observer};
pub use trace::can_trace;
pub(crate) use trace::{Listener, Trace};
pub(crate) use workspace_state::HEARTBEAT_INTERVAL;
