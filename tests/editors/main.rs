//! cairn in real editors. `.ci/editors` installs them and runs these tests; `zed/run.sh` does that for Zed.
#![cfg(unix)]

mod dialogue;
mod helix;
mod neovim;
mod process;
mod prompts;
mod scenarios;
mod setup;
mod tap;
mod vscode;
mod zed;

use cairn_test_support::Project;
use cairn_test_support::model::{ScriptedModel, Turn};
use serde_json::json;

use self::process::eventually;

/// For [`orders`].
const RENAME_PLAN: &str =
    "# Name the sum\n\n## Steps\n\n### 1. Rename it\n- rename: src/pricing.rs::calc -> subtotal\n";

fn orders() -> Project {
    let project = Project::fixture("orders-rs");
    project.commit_all();
    project
}

fn disable_sandbox(project: &Project) {
    std::fs::create_dir_all(project.home()).unwrap();
    std::fs::write(project.home().join("config.toml"), "commands.sandbox = false").unwrap();
}

fn use_model(project: &mut Project, model: &ScriptedModel) {
    for (name, value) in model.env() {
        project.set_env(name, value);
    }
}

/// An editor that is saving a file may have moved it away for a moment.
fn holds(project: &Project, path: &str, text: &str) -> bool {
    std::fs::read_to_string(project.path(path)).is_ok_and(|stored| stored == text)
}

#[track_caller]
fn wait_for_run(project: &Project, state: &str) {
    eventually(&format!("the run is {state}"), || project.json(&["status"])["run"]["state"] == state);
}

/// Unlike a comparison of trees, this bears files that come and go while it looks.
#[track_caller]
fn wait_for_committed_state(project: &Project) {
    eventually("every file is as it was committed", || project.git(&["status", "--porcelain"]).is_empty());
}

/// A model's part in a direct edit of [`orders`].
fn small_edit() -> [Turn; 3] {
    let edit = json!({"path": "src/pricing.rs", "old": "lines of an order.", "new": "lines, before discounts."});
    [Turn::call("read_file", json!({"path": "src/pricing.rs"})), Turn::call("edit_file", edit), Turn::text("Reworded.")]
}
