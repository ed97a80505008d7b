//! What the log records about a change. These types are the stored format: a field may be added only with a default.

use blake3::Hash;
use cairn_workspace::RelPath;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::DiskMetadata;

/// The version of the stored format that this release writes. It reads this and every earlier one.
pub const FORMAT: u32 = 2;

/// Runs are numbered from 1 in each workspace.
pub type RunId = u64;

/// Stands for a step within its run, however the plan is renumbered.
pub type StepKey = u32;

/// Changes to files that landed together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Its place among its run's checkpoints.
    pub number: u32,
    pub time: Timestamp,
    pub cause: Cause,
    pub files: Vec<Delta>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub metadata: DiskMetadata,
}

/// Why files changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The work of a step.
    Step(StepKey),
    /// Changes outside a step's scope, made by its command or submitted with it.
    Strays(StepKey),
    /// Ignored files that a step's command removed or overwrote.
    Ignored(StepKey),
    /// Changes seen while a step's command ran that the command did not make. They are the user's.
    External(StepKey),
    /// Reverts these checkpoints.
    Revert(Vec<u32>),
    /// Cancels this revert.
    Redo(u32),
    /// Writes again the lost effect of these checkpoints, or of their revert.
    Reapply(Vec<u32>),
}

/// What to record with a change.
pub struct Label {
    pub cause: Cause,
    /// Notes that count if and only if the change does.
    pub notes: Vec<serde_json::Value>,
}

/// One file before and after; `None` where it does not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delta {
    pub path: RelPath,
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// The path, deleted in the same checkpoint, that this file was moved from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<RelPath>,
    /// How many of the directories around a new file were made for it.
    #[serde(rename = "new_folders", default, skip_serializing_if = "is_default")]
    pub new_directories: usize,
    /// Whether the change went to an editor's buffer rather than to the disk.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_editor: bool,
    /// For a change to a buffer, the hash of what the disk held meanwhile.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "hex")]
    pub disk: Option<Hash>,
}

/// A file's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Names its bytes in the store. `None` for a file that was too large to keep, or could not be read.
    #[serde(with = "hex")]
    pub hash: Option<Hash>,
    pub size: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Without a mode, a file keeps the one it has, or gets the default.
    File { mode: Option<u32> },
    /// Its bytes are its target.
    Symlink,
}

impl Checkpoint {
    /// The step during which it was recorded.
    pub fn step(&self) -> Option<StepKey> {
        match self.cause {
            Cause::Step(step) | Cause::Strays(step) | Cause::Ignored(step) | Cause::External(step) => Some(step),
            Cause::Revert(_) | Cause::Redo(_) | Cause::Reapply(_) => None,
        }
    }

    /// Returns `true` if it is a step's own work.
    pub fn is_step_work(&self) -> bool {
        matches!(self.cause, Cause::Step(_))
    }

    pub fn find_delta(&self, path: &RelPath) -> Option<&Delta> {
        self.files.iter().find(|delta| delta.path == *path)
    }

    pub fn is_strays(&self) -> bool {
        matches!(self.cause, Cause::Strays(_))
    }
}

impl Delta {
    /// Whether the store holds all that is needed to take it back.
    pub fn is_restorable(&self) -> bool {
        self.versions().all(|version| version.hash.is_some())
    }

    pub(crate) fn versions(&self) -> impl Iterator<Item = &Version> {
        self.before.iter().chain(&self.after)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A hash is written as the name of its file in the store.
mod hex {
    use blake3::Hash;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn serialize<S: Serializer>(hash: &Option<Hash>, serializer: S) -> Result<S::Ok, S::Error> {
        hash.map(|hash| hash.to_hex()).as_deref().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Hash>, D::Error> {
        Option::<String>::deserialize(deserializer)?.map(Hash::from_hex).transpose().map_err(de::Error::custom)
    }
}
