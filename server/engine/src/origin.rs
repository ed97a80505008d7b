//! Who made a request.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a request comes from. It is stored with each approval.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The kind of client, such as `terminal` or `Neovim`.
    pub client: String,
    pub pid: Option<u32>,
    /// A program acting by itself, such as an MCP client. It cannot approve, pass a gate or widen a scope.
    pub outside_agent: bool,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.client)?;
        self.pid.map_or(Ok(()), |pid| write!(formatter, " (process {pid})"))
    }
}
