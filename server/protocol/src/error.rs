//! The one error that crosses the wire: what kind it is, what caused it, and what to do next.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::explore::SymbolLocation;
use crate::plan::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed. It travels as the `data` of a JSON-RPC error.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize, JsonSchema)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The cause.
    pub message: String,
    /// The next step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The errors of lower layers that led to it, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// More for programs to read, such as `candidates` or `diagnostics`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<ErrorDetails>>,
}

/// Structured data about an error: an object with one key. With `--json`, that key is beside `error`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorDetails {
    /// Symbols with names similar to an unknown one.
    Suggestions(Vec<SymbolLocation>),
    /// The symbols that an ambiguous name matches.
    Candidates(Vec<SymbolLocation>),
    /// The diagnostics of a plan that has errors.
    Diagnostics(Vec<Diagnostic>),
    /// Files whose later changes conflict with a revert.
    Conflicts(Vec<String>),
    /// Steps that would have to be reverted too.
    Dependents(Vec<String>),
}

/// The class of an error. It picks the command line's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// The request itself is malformed. Exit status 2.
    Usage,
    /// A named file, symbol, plan, step or run does not exist.
    NotFound,
    /// A name has several matches.
    Ambiguous,
    /// The work was tried and did not succeed.
    Failed,
    /// Nothing more can happen until the user decides. Exit status 3.
    Waiting,
    /// The client withdrew the request.
    Cancelled,
    /// The daemon is exiting and did not start on the request; send it again to the next one.
    Restarting,
    /// A bug in cairn.
    Internal,
}

impl ErrorKind {
    /// The nearest of the codes that JSON-RPC and LSP define.
    pub fn rpc_code(self) -> i64 {
        match self {
            Self::Usage => -32602,
            Self::Internal => -32603,
            Self::Cancelled => -32800,
            _ => -32803,
        }
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: None, causes: Vec::new(), details: None }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn failed(message: impl Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// A failure with the message of `error`, and the chain of its sources.
    pub fn from_failure(error: &dyn std::error::Error) -> Self {
        let sources = std::iter::successors(error.source(), |source| source.source());
        let mut messages: Vec<String> =
            [error.to_string()].into_iter().chain(sources.map(ToString::to_string)).collect();
        // A layer that adds nothing repeats the message of its source.
        messages.dedup();
        Self { causes: messages.split_off(1), ..Self::failed(error) }
    }

    pub fn waiting(message: impl Display) -> Self {
        Self::new(ErrorKind::Waiting, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "cancelled")
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(ErrorKind::Internal, message)
            .with_hint("this is a fault in cairn; `cairn doctor` shows where the daemon's log is")
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    #[must_use]
    pub fn with_details(mut self, details: ErrorDetails) -> Self {
        self.details = Some(Box::new(details));
        self
    }

    /// The cause and the next step as one text, for fronts that show a single string.
    pub fn full_text(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}\nNext: {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(format_args!("a message could not be understood: {error}"))
            .with_hint("if cairn was just upgraded, run `cairn stop` and try again")
    }
}
