//! Traces the writes of a command's process tree with seccomp user notification.
//!
//! The kernel suspends each system call that can change a file (`syscalls`) and reports it (`seccomp`). The supervisor
//! resolves its paths (`resolution`), selects those in the workspace (`selection`), and lets it continue once their
//! pre-images are stored (`recorder`).
//!
//! This is evidence and not a security boundary: a process can change the path after it has been read, or write
//! through io_uring, a 32-bit ABI or another process. Such a change is reported as unattributed.

mod completion;
mod recorder;
mod resolution;
mod seccomp;
mod selection;
mod supervisor;
mod syscalls;

pub(crate) use seccomp::Listener;
pub use seccomp::can_trace;
pub(crate) use supervisor::Trace;
