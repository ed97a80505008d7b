//! What a run has observed about the files, beyond its checkpoints. This is a stored format: every field has a default.

use std::collections::{BTreeMap, BTreeSet};

use cairn_journal::{StepKey, Version};
use cairn_workspace::RelPath;
use serde::{Deserialize, Serialize};

/// A log entry holds only additions, and a run holds their union.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileObservations {
    /// For each time that the run resumed, the number of its next checkpoint.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub resume_checkpoints: BTreeSet<u32>,
    /// The checkpoints of strays that were submitted with a step, and that no command wrote.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub submitted_strays: BTreeSet<u32>,
    /// One source line of each file that had an error. It identifies the file after a move.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub error_lines: BTreeMap<RelPath, String>,
    /// The hash of the indexed files when Verification's commands last passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified_hash: Option<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub created_ignored_paths: BTreeSet<(StepKey, RelPath)>,
    /// The ignored files in a step's `files:`, each with its version when the step was handed over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub handed_over_ignored_files: Vec<(StepKey, RelPath, Option<Version>)>,
}

impl FileObservations {
    pub fn merge(&mut self, additions: Self) {
        self.resume_checkpoints.extend(additions.resume_checkpoints);
        self.submitted_strays.extend(additions.submitted_strays);
        self.error_lines.extend(additions.error_lines);
        self.verified_hash = additions.verified_hash.or(self.verified_hash.take());
        self.created_ignored_paths.extend(additions.created_ignored_paths);
        self.handed_over_ignored_files.extend(additions.handed_over_ignored_files);
    }
}
