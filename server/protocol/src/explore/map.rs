//! The module map.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SymbolLocation;
use crate::RelPath;

/// A module's layer in the call graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    /// Holds `main` or handlers, or uses others while none uses it.
    Entry,
    /// Uses others and is used.
    Logic,
    /// Is used, and uses no other.
    Utility,
    /// Neither uses nor is used by the others.
    Standalone,
    /// Tests, examples and benchmarks.
    Tests,
}

impl Layer {
    pub fn label(self) -> &'static str {
        match self {
            Self::Entry => "entry",
            Self::Logic => "logic",
            Self::Utility => "utility",
            Self::Standalone => "standalone",
            Self::Tests => "tests",
        }
    }
}

/// One module's use of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dependency {
    /// The path of the module used.
    pub module: RelPath,
    /// How many references lead there.
    pub weight: usize,
}

/// A package, a directory or a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Module {
    /// Its directory or file, which `map` takes to look inside.
    pub path: RelPath,
    /// The last part of the path.
    pub name: String,
    /// Its layer in the call graph.
    pub role: Layer,
    /// What its manifest or leading comment says of it; may be empty.
    pub summary: String,
    /// Source files.
    pub files: usize,
    /// Their lines.
    pub lines: usize,
    /// How many public top-level symbols it has.
    pub public_count: usize,
    /// The ones that other modules use most.
    pub public: Vec<SymbolLocation>,
    /// Heaviest first. Test code inside a module does not count.
    pub depends_on: Vec<Dependency>,
}

/// The modules below a directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Map {
    /// From the entry layer down.
    pub modules: Vec<Module>,
    /// Each is a set of modules that all depend on one another, directly or not.
    pub cycles: Vec<Vec<RelPath>>,
}
