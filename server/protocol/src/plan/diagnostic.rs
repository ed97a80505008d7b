//! What is wrong with a plan, where, and how to fix it.

use std::fmt;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A part of a plan's text that a diagnostic can point at.
pub trait Spanned {
    /// The line, from 1, and the byte range.
    fn get_location(&self) -> (u32, Range<usize>);
}

/// One finding about a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PlanDiagnostic")]
pub struct Diagnostic {
    /// The line in the plan, from 1.
    pub line: u32,
    /// Errors stop a run before anything is written; warnings do not.
    pub severity: Severity,
    /// The kind of finding.
    pub code: Code,
    /// The cause and the next step.
    pub message: String,
    /// The number of the step it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The bytes of the plan's text it is about.
    pub span: Range<usize>,
    /// Edits to the plan that would resolve it, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
}

/// Whether a finding stops a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

/// The kinds of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DiagnosticCode")]
pub enum Code {
    UnknownFile,
    UnknownSymbol,
    AmbiguousSymbol,
    StaleLine,
    PatchMismatch,
    NameCollision,
    UnknownStep,
    Cycle,
    Order,
    OutOfScope,
    MissedCaller,
    Syntax,
    /// The Artifacts section and the steps disagree.
    ArtifactMismatch,
    /// An operation would expose an ignored file, split a nested repository or change a file too large to checkpoint.
    UnsafeChange,
    /// cairn cannot carry out the operation correctly, and no answer in the plan changes that.
    Refused,
    /// Code that a step writes is broken.
    #[serde(untagged)]
    Check(crate::check::Code),
}

/// A named set of edits to the plan's own text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    /// What a menu shows.
    pub title: String,
    /// In ascending order, not overlapping.
    pub edits: Vec<FixEdit>,
}

/// One replacement in the plan's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FixEdit {
    /// The bytes to replace.
    pub span: Range<usize>,
    /// What to put there.
    pub text: String,
}

impl Diagnostic {
    pub fn error(code: Code, at: &impl Spanned, message: impl Into<String>) -> Self {
        let (line, span) = at.get_location();
        Self { line, severity: Severity::Error, code, message: message.into(), step: None, span, fixes: Vec::new() }
    }

    pub fn warning(code: Code, at: &impl Spanned, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, at, message) }
    }

    /// Adds a fix that puts `text` in place of what the diagnostic points at.
    pub fn or_write(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.fixes.push(Fix::replace(format!("Change to `{text}`"), self.span.clone(), text));
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Fix {
    pub fn replace(title: impl Into<String>, span: Range<usize>, text: impl Into<String>) -> Self {
        Self { title: title.into(), edits: vec![FixEdit { span, text: text.into() }] }
    }

    /// The plan's text with this fix made.
    pub fn apply(&self, plan_text: &str) -> String {
        let mut text = plan_text.to_owned();
        for edit in self.edits.iter().rev() {
            text.replace_range(edit.span.clone(), &edit.text);
        }
        text
    }
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::UnknownFile => "unknown-file",
            Self::UnknownSymbol => "unknown-symbol",
            Self::AmbiguousSymbol => "ambiguous-symbol",
            Self::StaleLine => "stale-line",
            Self::PatchMismatch => "patch-mismatch",
            Self::NameCollision => "name-collision",
            Self::UnknownStep => "unknown-step",
            Self::Cycle => "cycle",
            Self::Order => "order",
            Self::OutOfScope => "out-of-scope",
            Self::MissedCaller => "missed-caller",
            Self::Syntax => "syntax",
            Self::ArtifactMismatch => "artifact-mismatch",
            Self::UnsafeChange => "unsafe-change",
            Self::Check(code) => code.as_str(),
            Self::Refused => "refused",
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error() { "error" } else { "warning" };
        write!(f, "line {}: {severity}[{}]: {}", self.line, self.code.as_str(), self.message)
    }
}

impl std::error::Error for Diagnostic {}
