//! The `cairn/*` messages shared by the daemon and its clients, and how they travel.
//!
//! This crate is plain data and depends on no other crate of cairn. Each area has a module that declares its messages with [`messages!`].

#[macro_use]
mod message;

pub mod agent;
pub mod check;
pub mod daemon;
pub mod editor;
mod error;
pub mod explore;
pub mod external_agent;
mod path;
pub mod plan;
pub mod recovery;
pub mod run;
mod secret_path;
mod text;
pub mod wire;

pub use error::{Error, ErrorDetails, ErrorKind, Result};
pub use message::{Description, Direction, Notification, Question, Request};
pub use path::{OutsideWorkspace, RelPath};
pub use text::format_list;

/// Every message, under the title of its area.
pub const AREAS: &[(&str, &[Description])] = &[
    ("The daemon", daemon::MESSAGES),
    ("Editors", editor::MESSAGES),
    ("Exploring", explore::MESSAGES),
    ("Checking", check::MESSAGES),
    ("Plans", plan::MESSAGES),
    ("Runs", run::MESSAGES),
    ("Recovery", recovery::MESSAGES),
    ("The agent", agent::MESSAGES),
    ("External agents", external_agent::MESSAGES),
];
