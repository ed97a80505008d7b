//! `cairn setup`. The editors' own tests start from what it prints.

use cairn_test_support::Project;
use serde_json::Value;

pub fn printed(project: &Project, editor: &str) -> String {
    project.cairn(&["setup", editor]).success().stdout
}

/// What it prints for an editor whose settings are JSON with comments.
pub fn settings(project: &Project, editor: &str) -> Value {
    let text = printed(project, editor);
    serde_json::from_str(&text.lines().filter(|line| !line.starts_with("//")).collect::<String>()).unwrap()
}

#[test]
fn each_configuration_names_this_binary_and_nothing_is_written() {
    let project = Project::new(&[]);
    let binary = Project::binary().canonicalize().unwrap().display().to_string();
    assert_eq!(settings(&project, "vscode")["cairn.path"], binary);
    assert_eq!(settings(&project, "zed")["lsp"]["cairn"]["binary"]["path"], binary);
    assert_eq!(settings(&project, "zed")["agent_servers"]["cairn"]["command"], binary);
    assert!(printed(&project, "helix").contains(&format!("command = \"{binary}\"")));
    assert!(printed(&project, "nvim").contains(&format!("cmd = {{ \"{binary}\", \"lsp\" }}")));
    assert_eq!(project.json(&["setup", "Helix"])["text"], printed(&project, "helix"));
    assert!(project.tree().is_empty() && !project.home().exists());
}

#[test]
fn an_unknown_editor_gets_the_list_of_known_ones() {
    Project::new(&[]).cairn(&["setup", "ed"]).assert_exit_code(2).assert_output_contains("vscode, neovim, helix, zed");
}
