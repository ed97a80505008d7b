//! The application: every `cairn/*` request as a typed method, independent of any transport.
//!
//! [`Service`] holds the state of one workspace. A [`Session`] pairs it with the [`Client`] that sent a request, and has
//! one method for each request, in the module of the request's area.

mod agent;
mod check;
mod client;
mod conversations;
mod explore;
mod external_agent;
mod plan;
mod recovery;
mod redaction;
mod run;
mod service;
mod session;
mod status;

pub use client::{Client, Environment};
pub use plan::Drafts;
pub use service::{IndexLoader, Service};
pub use session::Session;
pub use status::PROGRESS_INTERVAL;
