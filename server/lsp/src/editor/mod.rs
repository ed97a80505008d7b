//! Standard LSP, for editors.

mod buffers;
mod capabilities;
mod check;
mod commands;
mod convert;
mod documents;
mod hierarchy;
mod last_command;
mod open_documents;
mod open_prompts;
mod plans;
mod present;
mod progress;
mod prompts;
mod published_check;
mod replay;
mod reporter;
mod server;
mod session;
mod symbols;
mod typed_line;

pub(crate) use buffers::{Clients, Editors};
pub use capabilities::Capabilities;
pub(crate) use documents::read_stored;
pub(crate) use last_command::LastCommand;
pub(crate) use open_documents::Documents;
pub(crate) use open_prompts::Prompts;
pub(crate) use published_check::PublishedCheck;
pub use replay::Replay;
pub(crate) use session::Session;
