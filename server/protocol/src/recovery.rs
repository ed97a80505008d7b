//! Listing and restoring the file versions that cairn removed or overwrote.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

messages! {
    /// Lists what cairn and its commands removed or overwrote, newest first.
    request "cairn/listRecoverable": ListRecoverable => RecoverableEntries;
    /// Returns the contents of removed or overwritten files, and writes nothing.
    request "cairn/readRecoverable": RecoverySelection => RecoverableContents;
    /// Restores removed or overwritten files. What it overwrites is backed up first.
    request "cairn/recover": Recover => Recovered;
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListRecoverable {
    /// Includes entries that are more than 30 days old.
    pub all: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecoverableEntries {
    pub entries: Vec<RecoverableEntry>,
}

/// File versions that were removed or overwritten together.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecoverableEntry {
    /// Such as `r3-0` for a checkpoint of run 3, or `b2` for a backup. An id is never reused.
    pub id: String,
    /// In RFC 3339 format.
    pub time: String,
    /// What removed or overwrote the files.
    pub reason: String,
    pub run: Option<u64>,
    pub files: Vec<RecoverableFile>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecoverableFile {
    /// Relative to the root, or absolute for a file outside the workspace.
    pub path: String,
    /// In bytes.
    pub size: u64,
}

/// Selects file versions. At least one of `id` and `paths` is required.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RecoverySelection {
    /// An entry. The default is the newest entry that has each file.
    pub id: Option<String>,
    /// Files or directories, absolute or relative to the root. The default is every file of the entry.
    pub paths: Vec<String>,
    /// The absolute base directory for a path that matches nothing relative to the root.
    pub working_directory: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecoverableContents {
    pub files: Vec<RecoverableContent>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecoverableContent {
    /// The entry that this version is from.
    pub id: String,
    pub path: String,
    /// The file's bytes, or a symlink's target.
    pub base64: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recover {
    #[serde(flatten)]
    pub selection: RecoverySelection,
    /// A directory, absolute or relative to the root, that receives copies. The default is the original paths.
    pub to: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recovered {
    /// The files that now have the selected versions.
    pub files: Vec<String>,
    /// Those of `files` that have it only in an editor's unsaved buffer.
    pub unsaved: Vec<String>,
    /// The entry that holds what was overwritten, if anything was.
    pub backup: Option<String>,
}
