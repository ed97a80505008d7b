//! Executes a run: the driver follows the schedule, and each step's parts record their progress as they land.

pub mod approval;
pub mod attribution;
mod baseline;
pub mod breakage;
pub mod commands;
pub mod driver;
pub mod execution;
pub mod flexible_step;
mod ignored_files;
pub mod replanning;
pub mod revising;
pub mod stage;
pub mod staged_edits;
pub mod step_runner;
pub mod task;
mod user_moves;
mod verification;
