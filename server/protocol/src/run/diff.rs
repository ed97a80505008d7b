//! Changes to files.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What happened to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileAction {
    Created,
    #[default]
    Modified,
    Moved,
    Deleted,
}

impl fmt::Display for FileAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One file's change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    pub path: String,
    pub action: FileAction,
    /// Where a moved file was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    pub added: usize,
    pub removed: usize,
    /// Unified diff hunks, without file headers.
    pub diff: String,
    /// Why there are no hunks: the file is binary, too large, or only its mode changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The whole earlier text, when whole texts were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// The whole later text, when whole texts were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

impl FileDiff {
    /// With git's headers, so that `git apply` reads it.
    pub fn patch(&self) -> String {
        let (from, to) = (self.old_path.as_ref().unwrap_or(&self.path), &self.path);
        let (mut old, mut new, mut header) = (format!("a/{from}"), format!("b/{to}"), String::new());
        match self.action {
            FileAction::Created => old = "/dev/null".to_owned(),
            FileAction::Deleted => new = "/dev/null".to_owned(),
            FileAction::Moved => header = format!("diff --git {old} {new}\nrename from {from}\nrename to {to}\n"),
            FileAction::Modified => {}
        }
        if self.diff.is_empty() {
            format!("{header}# {} {to} ({})\n", self.action, self.note.as_deref().unwrap_or("no lines differ"))
        } else {
            format!("{header}--- {old}\n+++ {new}\n{}", self.diff)
        }
    }
}

/// A change outside a step's scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stray {
    pub path: String,
    pub action: FileAction,
}

/// The changes of one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepDiff {
    pub step: String,
    pub title: String,
    /// Whether the step has not run, so that this is what it would do.
    pub preview: bool,
    pub files: Vec<FileDiff>,
}
