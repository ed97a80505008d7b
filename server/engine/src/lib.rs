//! Runs plans: approval, steps, commands, revert and events.
//!
//! [`Engine`] takes requests from any front end and answers in [`Event`]s. The modules, each using only those above it:
//!
//! | module | job |
//! | --- | --- |
//! | `run` | the pure state machine and its stored format |
//! | `command`, `observation`, `presentation` | run a command, see what it wrote, put things into words |
//! | `core`, `session` | shared state; the one place where transitions and files are written |
//! | `buffers`, `revert` | edits in editors until they are saved; three-way revert and redo |
//! | `recovery`, `retention`, `storage` | `cairn recover`; what the store may drop, and dropping it |
//! | `exec` | the driver, and each part of a step |
//! | `requests`, `engine` | what each request does; the queue in front of them |
//!
//! The engine knows no model: flexible steps go to a [`StepAgent`].

mod blocking;
mod buffers;
mod caller;
mod command;
mod core;
mod diff;
mod engine;
mod error;
mod exec;
mod observation;
mod origin;
pub mod presentation;
mod queue;
mod recovery;
mod repository;
mod requests;
mod retention;
mod revert;
mod run;
mod session;
mod storage;
mod view;
mod worktree;

pub use blocking::blocking;
pub use cairn_protocol::run::{
    Approval, Collected, DiffOptions, Event, EventKind, FileAction, FileDiff, Outcome, Pause, Permission, Restored,
    RevertOptions, RunOptions, RunStatus, RunView, StepDiff, StepPreview, StepState, StepView, Stray, Worktree,
    step_name,
};
pub use caller::{Caller, PlanFiles, PlanText, User};
pub use command::{CommandResult, can_confine};
pub use engine::Engine;
pub use error::{Details, Error, Result};
pub use exec::replanning::{expand_sub_plan, propose_revision};
pub use exec::stage::{Refusal, Stage, StepAgent};
pub use exec::task::{AgentError, Failure, StepResult, Task};
pub use observation::can_trace;
pub use origin::Origin;
pub use worktree::{Checkout, KeptFiles};
