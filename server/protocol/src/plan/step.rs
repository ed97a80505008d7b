//! The attributes of a step, and how it differs between revisions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What executes a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// Its children.
    Phase,
    /// cairn, with no model.
    #[default]
    Fixed,
    /// A model, another agent or the user, from its prose.
    Flexible,
}

/// How much harm a step can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    #[default]
    Low,
    Med,
    High,
}

impl Risk {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Med => "med",
            Self::High => "high",
        }
    }
}

/// What became of one step between two revisions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepRevision {
    /// Its number in the new revision; for a removed step, in the old one.
    pub id: String,
    /// Its number in the old revision, unless it was added.
    pub old_id: Option<String>,
    /// Its heading's text.
    pub title: String,
    /// Changed and added steps need approval.
    pub status: RevisionStatus,
    /// For a changed step, what differs: keys, `prose`, `title`, `operations`, `gates` or `scope`.
    pub differences: Vec<String>,
}

/// How a step compares with the revision before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RevisionStatus {
    Same,
    Changed,
    Added,
    Removed,
}

/// One line, as in `changed 2 Raise the limit: files, check`.
impl std::fmt::Display for StepRevision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (status, colon) =
            (format!("{:?}", self.status).to_lowercase(), if self.differences.is_empty() { "" } else { ": " });
        write!(f, "{status} {} {}{colon}{}", self.id, self.title, self.differences.join(", "))
    }
}
