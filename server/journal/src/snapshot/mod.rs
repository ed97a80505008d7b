//! Snapshots of a whole workspace, for changes that cairn does not make itself.
//!
//! Any file can be overwritten, so its content must be in the store beforehand. The first snapshot copies the
//! workspace. Each later one, also after a restart, costs only as much as what changed since the previous one:
//!
//! ```text
//! snapshots/manifest-7   [a.txt, b.txt, c.txt] [a.txt] [b.txt removed]    batches of file states, append-only
//!                                             ^                       ^
//! snapshots/FIRST        manifest 7 up to here, then the trace of its command
//! snapshots/SECOND       manifest 7 up to ............................ here, then the trace of its command
//! ```
//!
//! `FIRST` and `SECOND` are pins. A manifest that consists mostly of superseded states is replaced by a new generation.

mod comparison;
mod manifest;
mod pin;
mod records;
mod retention;
mod state;
mod tracker;

pub use comparison::Comparison;
pub use pin::{TraceLog, TraceRecord};
pub use state::FileState;
pub use tracker::Tracker;
