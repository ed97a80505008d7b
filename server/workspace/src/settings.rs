//! The user's config file. A workspace's own files are never read for settings.

mod daemon;
mod explore;
mod model;
mod plans;
mod runs;

use std::collections::BTreeMap;
use std::{fs, io};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::daemon::DaemonSettings;
pub use self::explore::ExploreSettings;
pub use self::model::{McpServerSettings, ModelSettings};
pub use self::plans::PlanSettings;
pub use self::runs::{CheckpointSettings, CommandSettings};
use crate::{Directories, Error};

/// Settings for cairn.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub daemon: DaemonSettings,
    pub commands: CommandSettings,
    pub checkpoints: CheckpointSettings,
    pub explore: ExploreSettings,
    pub model: ModelSettings,
    pub plans: PlanSettings,
    /// MCP servers, by the name that prefixes their tools.
    pub mcp_servers: BTreeMap<String, McpServerSettings>,
}

impl Settings {
    /// Reads the config file; without one, every setting has its default.
    pub fn load(directories: &Directories) -> Result<Self, Error> {
        let file = &directories.config_file;
        match fs::read_to_string(file) {
            Ok(text) => {
                toml::from_str(&text).map_err(|error| Error::Settings { file: file.clone(), cause: error.to_string() })
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(Error::io("read", file)(error)),
        }
    }
}
