//! Plans as data, and their Markdown.

use crate::tree::{DELETED_FILE, DELETION_MARKER, MOVED_FILE, OVERWRITTEN_FILE, SHARED_FILES, format_anchor_line};

/// While this FIFO exists beside the workspace, a command blocks on it, and fails unless it reads a line.
pub const FIFO_NAME: &str = "fifo";
/// While this file exists beside the workspace, [`Check::Switchable`] passes.
pub const SWITCH_NAME: &str = "pass";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Edit(&'static str),
    Create,
    Move,
    Delete,
    Rename,
    /// A `run:` that appends to `path`, before or after the point where it can block.
    Append {
        path: &'static str,
        writes_first: bool,
    },
    /// A `run:` that replaces [`OVERWRITTEN_FILE`].
    Overwrite,
    /// A flexible step whose `files:` is this one path, or else every source file.
    ByHand(Option<&'static str>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Passing,
    Failing,
    Switchable,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub number: usize,
    pub operation: Operation,
    pub version: usize,
    pub title_version: usize,
    pub check: Option<Check>,
    pub dependency: Option<usize>,
    pub has_files_key: bool,
    pub is_gate: bool,
    pub has_manual_question: bool,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub has_scope: bool,
    pub has_verification: bool,
    pub name_version: usize,
}

#[derive(Clone, Debug)]
pub enum PlanEdit {
    ChangeWork { step_number: usize },
    ChangeCheck { step_number: usize, check: Option<Check> },
    ChangeTitle { step_number: usize },
    AppendStep(Step),
    RenameFile,
}

fn format_blocking_command() -> String {
    format!("test ! -p ../{FIFO_NAME} || read line < ../{FIFO_NAME} || exit 9")
}

impl Step {
    fn format_marker(&self, version: usize) -> String {
        match self.operation {
            Operation::Delete => DELETION_MARKER.into(),
            _ => format!("step{}v{version}", self.number),
        }
    }

    pub fn get_marker(&self) -> String {
        self.format_marker(self.version)
    }

    /// Returns the markers of every version so far, the current one included.
    pub fn list_markers(&self) -> impl Iterator<Item = String> {
        (1..=self.version).map(|version| self.format_marker(version))
    }

    /// Returns how many files hold the step's marker once it is done.
    pub fn count_marked_files(&self) -> usize {
        match self.operation {
            Operation::ByHand(_) => 0,
            Operation::Rename => 2,
            _ => 1,
        }
    }

    /// Returns a file that the step changes.
    pub fn get_target_path(&self) -> String {
        match self.operation {
            Operation::Edit(path) | Operation::Append { path, .. } | Operation::ByHand(Some(path)) => path.into(),
            Operation::Create => format!("src/created{}.ts", self.number),
            Operation::Move => MOVED_FILE.into(),
            Operation::Delete => DELETED_FILE.into(),
            Operation::Overwrite => OVERWRITTEN_FILE.into(),
            Operation::Rename | Operation::ByHand(None) => SHARED_FILES[self.number % 2].into(),
        }
    }

    fn render(&self) -> String {
        let Self { number, version, title_version, .. } = self;
        let marker = self.get_marker();
        let block = format_blocking_command();
        let mut keys = Vec::new();
        match self.operation {
            Operation::ByHand(path) => keys.push(format!("files: {}", path.unwrap_or("src/**"))),
            _ if !self.has_files_key => {}
            Operation::Edit(path) | Operation::Append { path, .. } => keys.push(format!("files: {path}")),
            _ => keys.push("files: src/**".into()),
        }
        keys.extend(self.dependency.map(|dependency| format!("after: {dependency}")));
        keys.extend(self.is_gate.then(|| "confirm: yes".into()));
        keys.extend(self.has_manual_question.then(|| "manual: Is it right?".into()));
        keys.extend(self.check.map(|check| match check {
            Check::Passing => format!("check: {block}"),
            Check::Failing => format!("check: {block}; false"),
            Check::Switchable => format!("check: {block}; test -e ../{SWITCH_NAME}"),
        }));
        let work = match self.operation {
            Operation::Edit(path) => {
                format!("- edit: {path}\n\n```diff\n {}\n+// {marker}\n```", format_anchor_line(*number))
            }
            Operation::Create => {
                format!("- create: {}\n\n```\n// {marker}\n// one\n// two\n```", self.get_target_path())
            }
            Operation::Move => format!("- move: {MOVED_FILE} -> src/{marker}.ts"),
            Operation::Delete => format!("- delete: {DELETED_FILE}"),
            Operation::Rename => format!("- rename: src/a.ts::symbol{number} -> {marker}"),
            Operation::Append { path, writes_first: true } => format!("- run: echo // {marker} >> {path}; {block}"),
            Operation::Append { path, writes_first: false } => format!("- run: {block}; echo // {marker} >> {path}"),
            Operation::Overwrite => format!("- run: {block}; echo // {marker} > {OVERWRITTEN_FILE}"),
            Operation::ByHand(_) => format!("\nWrite part {number} as in draft {version}."),
        };
        let keys: String = keys.iter().map(|key| format!("- {key}\n")).collect();
        format!("### {number}. Part {number}, title {title_version}\n{keys}{work}\n\n")
    }
}

impl Plan {
    /// Does nothing if `edit` names a step that shrinking has removed.
    pub fn apply_edit(&mut self, edit: &PlanEdit) {
        match *edit {
            PlanEdit::ChangeWork { step_number } => self.update_step(step_number, |step| step.version += 1),
            PlanEdit::ChangeCheck { step_number, check } => self.update_step(step_number, |step| step.check = check),
            PlanEdit::ChangeTitle { step_number } => self.update_step(step_number, |step| step.title_version += 1),
            PlanEdit::AppendStep(ref step) if step.number == self.steps.len() + 1 => self.steps.push(step.clone()),
            PlanEdit::AppendStep(_) => {}
            PlanEdit::RenameFile => self.name_version += 1,
        }
    }

    fn update_step(&mut self, step_number: usize, update: impl FnOnce(&mut Step)) {
        if let Some(step) = self.steps.get_mut(step_number - 1) {
            update(step);
        }
    }

    pub fn get_path(&self) -> String {
        format!("plans/plan{}.md", self.name_version)
    }

    pub fn render(&self) -> String {
        let mut text = String::from("# A random plan\n\n");
        if self.has_scope {
            text += "## Scope\n- in: src/**\n\n";
        }
        text += "## Steps\n\n";
        text.extend(self.steps.iter().map(Step::render));
        if self.has_verification {
            text += &format!("## Verification\n- run: {}\n", format_blocking_command());
        }
        text
    }
}
