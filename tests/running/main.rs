//! Running plans and taking steps back, through the real binary.
#![cfg(unix)]

mod approval;
mod attribution;
mod buffers;
mod by_hand;
mod checkpoints;
mod client_limits;
mod commands;
mod control;
mod crashes;
mod discarding;
mod handover;
mod ignored_files;
mod metadata;
mod migration;
mod mixing;
mod new_errors;
mod plan_edits;
mod recovery;
mod relocation;
mod retention;
mod run_completion;
mod sandbox;
mod skipping;
mod store;
mod tracing;
mod worktree;
mod worktree_contents;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use cairn_test_support::{CommandOutput, Project, wait_until};
use serde_json::Value;

/// A step that replaces one line. `keys` are further lines such as `- after: 1\n`.
fn edit(number: impl std::fmt::Display, file: &str, old: &str, new: &str, keys: &str) -> String {
    format!("### {number}. Change {file}\n{keys}- edit: {file}\n\n```diff\n-{old}\n+{new}\n```\n\n")
}

fn create(number: u32, file: &str, line: &str, keys: &str) -> String {
    format!("### {number}. Add {file}\n{keys}- create: {file}\n\n```\n{line}\n```\n\n")
}

fn command(number: u32, command: &str, keys: &str) -> String {
    format!("### {number}. Command {number}\n{keys}- run: {command}\n\n")
}

fn numbered_lines(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

/// Three files, of which each step of [`three_steps`] changes one.
fn abc() -> Project {
    Project::new(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n")])
}

fn three_steps(keys: [&str; 3]) -> String {
    edit(1, "a.txt", "a", "A", keys[0]) + &edit(2, "b.txt", "b", "B", keys[1]) + &edit(3, "c.txt", "c", "C", keys[2])
}

fn files_in(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

trait Running {
    /// Writes the plan outside the workspace, and gives its path. `steps` may end with further sections.
    fn plan(&self, steps: &str) -> String;
    fn run(&self, steps: &str) -> CommandOutput;
    /// Starts `run --yes --json` and returns once a command has created the file `ready` outside the workspace.
    fn run_until_ready(&self, steps: &str) -> Child;
    /// The latest run's steps, such as `"done failed pending"`.
    fn states(&self) -> String;
    fn latest(&self) -> Value;
    /// The text of a.txt, b.txt and c.txt, such as `"Abc"`.
    fn letters(&self) -> String;
    fn journal(&self) -> PathBuf;
    fn configure(&self, settings: &str);
}

impl Running for Project {
    fn plan(&self, steps: &str) -> String {
        fs::write(self.scratch("plan.md"), format!("# A plan\n\n## Steps\n\n{steps}")).unwrap();
        self.scratch("plan.md").to_str().unwrap().to_owned()
    }

    fn run(&self, steps: &str) -> CommandOutput {
        self.cairn(&["run", &self.plan(steps), "--yes"])
    }

    fn run_until_ready(&self, steps: &str) -> Child {
        let mut run = self.command(&["--json", "run", &self.plan(steps), "--yes"]);
        let child = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the command is running", || self.scratch("ready").exists());
        child
    }

    fn states(&self) -> String {
        let run = self.latest();
        run["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step["state"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn latest(&self) -> Value {
        self.json(&["log"])["runs"][0].clone()
    }

    fn letters(&self) -> String {
        ["a.txt", "b.txt", "c.txt"].map(|file| self.read(file).trim().to_owned()).concat()
    }

    fn journal(&self) -> PathBuf {
        fs::read_dir(self.home().join("workspaces")).unwrap().next().unwrap().unwrap().path().join("journal")
    }

    fn configure(&self, settings: &str) {
        fs::create_dir_all(self.home()).unwrap();
        fs::write(self.home().join("config.toml"), settings).unwrap();
    }
}
