//! What each request does once its turn has come. Everything here blocks.

pub mod background_tasks;
pub mod control;
pub mod diffs;
pub mod external_edits;
pub mod plan_identity;
