//! Checkpoints: a content store, a write-ahead log for each run, and three-way revert.
//!
//! The journal is independent of plans and editors. It changes files only through [`Files`], and stores the engine's
//! records as opaque notes in the same log, so that a change and the progress that it represents commit together.
//! Every function blocks.
//!
//! A change goes from `changes` (the write-ahead protocol) through `write_plan` (inodes and directories) and
//! `transaction` (order and rollback) to `staging` (one file).

mod backups;
mod changes;
mod checkpoint;
mod counters;
mod edit;
mod error;
mod files;
mod flush;
mod gc;
mod history;
mod journal;
mod log;
mod metadata;
mod platform;
mod recovery;
mod replay;
mod snapshot;
mod staging;
mod store;
mod transaction;
mod write_plan;

pub use backups::{Backup, BackupId};
pub use cairn_workspace::merge;
pub use checkpoint::{Cause, Checkpoint, Delta, FORMAT, Kind, Label, RunId, StepKey, Version};
pub use edit::{Content, Edit};
pub use error::{Error, Result};
pub use files::{Disk, Files};
pub use gc::{Limits, SnapshotPolicy, StoreItem, SweepPlan, Swept};
pub use history::History;
pub use journal::{Journal, Notes};
pub use metadata::DiskMetadata;
pub use recovery::{RETENTION_PERIOD, RecoveryEntry, RecoverySource, Restoration};
pub use replay::{Conflict, Replay, Replayed, contains_change};
pub use snapshot::{Comparison, FileState, TraceLog, TraceRecord, Tracker};
