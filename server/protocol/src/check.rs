//! What a change broke in the code.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::RelPath;
pub use crate::plan::Severity;

messages! {
    /// Reports what is broken now, unsaved buffers included, that was not broken in a commit.
    request "cairn/check": Check => Report;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// A git revision. The code is compared with the merge base of it and `HEAD`. The default is `HEAD`.
    pub base: Option<String>,
    /// Files or directories. Only what is broken in them, or by a change in them, is reported. The default is all.
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CheckReport")]
pub struct Report {
    /// One for each cause, with the errors first.
    pub diagnostics: Vec<Diagnostic>,
    /// How many files differ from the base.
    pub changed_file_count: usize,
    /// How many source files the change can affect.
    pub checked_file_count: usize,
    /// The source files that the change can affect and that could not be checked.
    pub unchecked: Vec<UncheckedFile>,
}

/// One cause, with each site that it breaks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CheckDiagnostic")]
pub struct Diagnostic {
    /// The file of the first site.
    pub file: RelPath,
    /// The line of the first site, from 1.
    pub line: u32,
    /// An error is certain, and anything less is a warning.
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// The declaration that the sites no longer fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The changed file that most likely caused it.
    pub origin: RelPath,
    /// In the order of paths and lines.
    pub sites: Vec<DiagnosticSite>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DiagnosticCause")]
pub struct Cause {
    pub name: String,
    pub file: RelPath,
    pub line: u32,
    /// If so, `file` and `line` are those in the base.
    pub is_removed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DiagnosticSite {
    pub file: RelPath,
    pub line: u32,
    /// Byte offsets into the file.
    pub span: Range<usize>,
    /// The source line.
    pub text: String,
    /// Whether the change added or edited the line.
    pub is_changed: bool,
    /// Present if it differs from the diagnostic's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The names of the declarations around the site, innermost first.
    pub containers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UncheckedFile {
    pub file: RelPath,
    pub reason: String,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Returns the sentence that ends the report in every front end.
    pub fn summarize(&self) -> String {
        let format_count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        if self.changed_file_count == 0 {
            return "No source file or manifest differs from the base.".to_owned();
        }
        let error_count = self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let result = match self.diagnostics.len() {
            0 if self.unchecked.is_empty() => "No problems found".to_owned(),
            0 => "No problems found in the other files".to_owned(),
            count => {
                format!("{} and {}", format_count(error_count, "error"), format_count(count - error_count, "warning"))
            }
        };
        format!(
            "{result}: {} changed, {} checked.",
            format_count(self.changed_file_count, "file"),
            self.checked_file_count
        )
    }
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Keeps the sites that satisfy `predicate`, and returns `false` if none does.
    pub fn retain_sites(&mut self, predicate: impl FnMut(&DiagnosticSite) -> bool) -> bool {
        self.sites.retain(predicate);
        let Some(first_site) = self.sites.first() else { return false };
        self.file = first_site.file.clone();
        self.line = first_site.line;
        true
    }
}

/// The kinds of problem that a change can cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "CheckCode")]
pub enum Code {
    /// A file that no longer parses.
    ParseError,
    /// A name, member, import, module or re-export with no definition.
    UndefinedName,
    /// A name that one scope defines twice.
    DuplicateDefinition,
    /// A use of something that is no longer visible.
    PrivateAccess,
    /// A call or component whose arguments or props no longer fit.
    ArgumentMismatch,
    /// A literal, constructor or pattern that lacks a field.
    MissingField,
    /// An implementer that lacks a required member, or whose member no longer matches.
    MissingMember,
    /// A match or switch that lacks a variant.
    NonExhaustive,
    /// A value that does not fit its type.
    TypeMismatch,
    /// A signature changed incompatibly, and this use did not.
    SignatureChanged,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ParseError => "parse-error",
            Self::UndefinedName => "undefined-name",
            Self::DuplicateDefinition => "duplicate-definition",
            Self::PrivateAccess => "private-access",
            Self::ArgumentMismatch => "argument-mismatch",
            Self::MissingField => "missing-field",
            Self::MissingMember => "missing-member",
            Self::NonExhaustive => "non-exhaustive",
            Self::TypeMismatch => "type-mismatch",
            Self::SignatureChanged => "signature-changed",
        }
    }
}
