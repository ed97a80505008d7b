//! The model's side through the real binary, against a scripted model.

mod acp;
mod asking;
mod conversation;
mod direct;
mod environment;
mod faults;
mod planning;
mod random;
mod secrets;
mod steps;

use cairn_test_support::model::{ScriptedModel, Turn, Wire};
use cairn_test_support::{CommandOutput, Project};
use serde_json::{Value, json};

const A: &str = "pub fn alpha() -> u32 {\n    1\n}\n";
const B: &str = "pub fn beta() -> u32 {\n    crate::a::alpha()\n}\n";

fn project() -> Project {
    Project::new(&[
        ("Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "pub mod a;\npub mod b;\n"),
        ("src/a.rs", A),
        ("src/b.rs", B),
        ("a.txt", "one\n"),
    ])
}

/// Points the project's later commands at `model`.
fn connect(project: &mut Project, model: ScriptedModel) -> ScriptedModel {
    project.set_env("CAIRN_PROVIDER", "");
    for (name, value) in model.env() {
        project.set_env(name, value);
    }
    model
}

fn script(project: &mut Project, turns: impl IntoIterator<Item = Turn>) -> ScriptedModel {
    connect(project, ScriptedModel::start(Wire::OpenAi, turns))
}

/// Runs a scenario on a fresh project in each wire format.
fn in_each_format(turns: impl Fn() -> Vec<Turn>, scenario: impl Fn(&Project, &ScriptedModel)) {
    for wire in Wire::ALL {
        eprintln!("in the {wire:?} format");
        let mut project = project();
        let model = connect(&mut project, ScriptedModel::start(wire, turns()));
        scenario(&project, &model);
    }
}

fn configure(project: &Project, settings: &str) {
    std::fs::create_dir_all(project.home()).unwrap();
    std::fs::write(project.home().join("config.toml"), settings).unwrap();
}

/// Saves a plan with these steps outside the workspace, and gives its path.
fn plan_file(project: &Project, steps: &str) -> String {
    let path = project.scratch("plan.md");
    std::fs::write(&path, plan(steps)).unwrap();
    path.to_str().unwrap().to_owned()
}

fn plan(steps: &str) -> String {
    format!("# Demo\n\n## Steps\n\n{steps}")
}

fn run(project: &Project, steps: &str) -> CommandOutput {
    project.cairn(&["--json", "run", &plan_file(project, steps), "--yes"])
}

fn events(outcome: &CommandOutput, kind: &str) -> Vec<Value> {
    outcome.events().into_iter().filter(|event| event["event"] == kind).collect()
}

/// The steps that have an event of this kind, in order.
fn steps_with(outcome: &CommandOutput, kind: &str) -> Vec<String> {
    events(outcome, kind).iter().map(|event| event["step"].as_str().unwrap().to_owned()).collect()
}

fn read(path: &str) -> Turn {
    Turn::call("read_file", json!({"path": path}))
}

fn write(path: &str, content: &str) -> Turn {
    Turn::call("write_file", json!({"path": path, "content": content}))
}

fn edit(path: &str, old: &str, new: &str) -> Turn {
    Turn::call("edit_file", json!({"path": path, "old": old, "new": new}))
}

fn command(command: &str) -> Turn {
    Turn::call("run_command", json!({"command": command}))
}

fn submit(steps: &str) -> Turn {
    Turn::call("submit_plan", json!({"markdown": plan(steps)}))
}

fn done() -> Turn {
    Turn::text("Done.")
}

const RAISE_ALPHA: &str = "### 1. Raise alpha\n- files: src/a.rs\n\nMake `alpha` return two.\n";
const RENAME_ALPHA: &str = "### 1. Rename alpha\n- rename: alpha -> first\n";

fn raise_alpha() -> Turn {
    edit("src/a.rs", "    1", "    2")
}
