use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much `cairn explore` says.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExploreSettings {
    /// The most tokens that a brief may take, at four characters each.
    pub budget: usize,
    /// How many calls up from a result a brief follows. 0 leaves out call paths.
    pub depth: u32,
}

impl Default for ExploreSettings {
    fn default() -> Self {
        Self { budget: 2_000, depth: 4 }
    }
}
