//! The daemon, the command line's frame, standard LSP and MCP, through the real binary.

mod command_line;
#[cfg(unix)]
mod lifecycle;
mod mcp;
#[cfg(unix)]
mod mcp_secrets;
mod navigation;
mod plans;
mod references;
mod rendering;
#[cfg(unix)]
mod socket;
#[cfg(unix)]
mod stress;

use cairn_test_support::Project;

const MANIFEST: &str = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const LIBRARY: &str = "pub fn greet() -> u32 {\n    1\n}\n\npub fn main_task() -> u32 {\n    greet() + 1\n}\n";

fn library() -> Project {
    Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", LIBRARY)])
}

/// How many symbols the index holds once it has caught up.
fn symbols(project: &Project) -> u64 {
    project.json(&["index"])["symbols"].as_u64().unwrap()
}
