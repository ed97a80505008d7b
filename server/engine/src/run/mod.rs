//! A run as data. Nothing here reads a file, starts a process or waits.
//!
//! [`StepRecord::apply`] and [`RunState::apply`] are the only ways to change state, [`Run::apply`] turns transitions
//! into log entries, and [`get_next_action`] says what the driver does next.

mod acceptance;
pub mod format_1;
mod log;
mod observations;
mod revision;
mod schedule;
mod state;
mod step;
#[cfg(test)]
mod tests;

pub use acceptance::list_errors;
pub use log::{Run, RunLogEntry, Transition};
pub use observations::FileObservations;
pub use revision::{Revision, Slot, SlotKind};
pub use schedule::{
    NextAction, PauseReason, ScheduleInput, get_next_action, list_file_patterns, list_steps_without_model,
};
pub use state::{ExecutionOptions, FlexibleMode, RunKind, RunState, RunTransition, Waiting};
pub use step::{
    CommandKind, Cursor, InvalidTransition, RunningCommand, SkipReason, StepRecord, StepStatus, StepTransition,
};
