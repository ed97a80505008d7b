//! Keeps secrets out of the text that reaches a model or an MCP client.
//!
//! Both exits accept only [`RedactedText`], which only redaction can construct. A [`SecretScanner`] collects the secret
//! values of a workspace and its clients, and returns a [`Redactor`] for them. Masking a result does not hide whether a
//! query matched, so a model's queries and edits also run on redacted text: see [`Redactor::redact_snapshot`] and
//! [`Redactor::apply_edit`].

mod decoding;
mod directory_cache;
mod ignored_lines;
mod redactor;
mod scanner;
mod text;
mod values;
mod visibility;

pub use redactor::{Redactor, redact_remotely};
pub use scanner::SecretScanner;
pub use text::{MASK, RedactedText};
pub use visibility::{HiddenFile, check_file_visibility, check_plan_visibility};
