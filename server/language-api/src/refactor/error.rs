use std::fmt;

use cairn_protocol::RelPath;

use crate::{FileId, Sources};

/// Why a language cannot complete a refactoring.
#[derive(Debug)]
pub enum RefactorError {
    /// The language does not implement the operation.
    Unsupported,
    InvalidName,
    /// The declarations or references that conflict with the new name.
    Collision(Vec<Occurrence>),
    /// The cause and the next step.
    Refused(String),
    /// The error of a [`FileReader`](super::FileReader).
    Read(Box<dyn std::error::Error + Send + Sync>),
}

/// A line that a refactoring reports to the user.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub path: RelPath,
    /// From 1.
    pub line: u32,
    pub reason: String,
    /// Filled in by the operation, unless the file's text must not be shown.
    pub source_line: String,
    /// Whether the operation has an edit for the line, which `include-sites:` applies.
    pub is_includable: bool,
}

impl Occurrence {
    pub fn new(sources: &Sources, file: FileId, line: u32, reason: impl Into<String>) -> Self {
        Self::at_path(sources.file(file).path.clone(), line, reason)
    }

    pub fn at_path(path: RelPath, line: u32, reason: impl Into<String>) -> Self {
        Self { path, line, reason: reason.into(), source_line: String::new(), is_includable: false }
    }
}

impl fmt::Display for Occurrence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.reason)?;
        if self.source_line.is_empty() { Ok(()) } else { write!(f, "\n      {}", self.source_line) }
    }
}
