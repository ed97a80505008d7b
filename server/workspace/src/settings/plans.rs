use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Drafting plans.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlanSettings {
    /// Whether a new plan goes straight to the workspace's `plans` directory, instead of waiting as a draft for
    /// `cairn plan save`.
    pub auto_save: bool,
}
