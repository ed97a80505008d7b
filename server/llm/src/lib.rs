//! Language models behind one trait.
//!
//! A [`Provider`] makes one attempt at one reply. A [`Model`] adds what every caller needs around that: retries, a time
//! limit, cancelling, a concurrency limit and a token budget. This crate knows nothing of plans, files or tools' meaning.

mod chat;
mod config;
mod error;
mod model;
mod network;
mod wire;

pub use chat::{Message, OnText, Provider, Reasoning, Reply, Request, ToolCall, ToolResult, ToolSpec, Usage};
pub use config::{ConfigError, ModelConfig, WireFormat, is_key_variable};
pub use error::Error;
pub use model::{Model, Progress, Tier};
