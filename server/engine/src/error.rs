//! Why a request was refused or could not be finished.

use std::fmt::Display;

use cairn_plan::{Diagnostic, Plan};
use cairn_protocol::{ErrorDetails, ErrorKind, format_list};

use crate::run::InvalidTransition;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// What to do next, unless the message says so.
    pub hint: Option<String>,
    pub details: Details,
    /// The error of a lower layer that this one reports.
    #[source]
    pub cause: Option<Box<dyn std::error::Error + Send + Sync>>,
}

/// What an [`Error`] is about, for programs.
#[derive(Debug, Default)]
pub enum Details {
    #[default]
    None,
    /// There is no such run or step.
    NotFound,
    /// The plan has errors.
    Diagnostics(Vec<Diagnostic>),
    /// These files have changed in ways that a revert cannot keep.
    Conflicts(Vec<String>),
    /// These steps would have to be reverted too.
    Dependents(Vec<String>),
    /// The user must save or close these buffers first.
    Unsaved(Vec<String>),
    /// A fault in cairn.
    Internal,
}

impl Error {
    pub(crate) fn new(message: impl Display, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..Self::from_message(message) }
    }

    /// For a message that names the next step itself.
    pub(crate) fn from_message(message: impl Display) -> Self {
        Self { message: message.to_string(), hint: None, details: Details::None, cause: None }
    }

    pub(crate) fn from_cause(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        let error = Self::from_message(&cause);
        Self { cause: Some(Box::new(cause)), ..error }
    }

    pub(crate) fn unknown_step(plan: &Plan, id: &str) -> Self {
        let ids = format_list(plan.nodes.iter().map(|node| &node.id));
        Self::new(format!("the plan has no step {id}"), format!("give one of {ids}")).with_details(Details::NotFound)
    }

    pub(crate) fn with_details(self, details: Details) -> Self {
        Self { details, ..self }
    }

    pub(crate) fn get_full_text(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.message.clone(), |hint| format!("{}; {hint}", self.message))
    }
}

impl From<Error> for cairn_protocol::Error {
    fn from(error: Error) -> Self {
        let failed = Self { hint: error.hint.clone(), ..Self::from_failure(&error) };
        match error.details {
            Details::None => failed,
            Details::NotFound => Self { kind: ErrorKind::NotFound, ..failed },
            Details::Unsaved(_) => Self { kind: ErrorKind::Waiting, ..failed },
            Details::Internal => Self { causes: failed.causes, ..Self::internal(failed.message) },
            Details::Diagnostics(diagnostics) => failed.with_details(ErrorDetails::Diagnostics(diagnostics)),
            Details::Conflicts(files) => failed.with_details(ErrorDetails::Conflicts(files)),
            Details::Dependents(steps) => failed.with_details(ErrorDetails::Dependents(steps)),
        }
    }
}

impl From<InvalidTransition> for Error {
    fn from(error: InvalidTransition) -> Self {
        Self::from_cause(error).with_details(Details::Internal)
    }
}

macro_rules! from_causes {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(error: $cause) -> Self {
                Self::from_cause(error)
            }
        }
    )*};
}

from_causes!(
    cairn_journal::Error,
    cairn_workspace::Error,
    cairn_protocol::OutsideWorkspace,
    cairn_index::Error,
    cairn_change::ChangeError
);

/// One item a line.
pub(crate) fn join_lines<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("\n")
}
