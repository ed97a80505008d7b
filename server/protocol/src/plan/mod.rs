//! Drafting and checking plans.
//!
//! A request names a plan by its path, by a `file:` or `cairn:` URI, or by the name that `cairn/listPlans` gives.
//! It reads the text that the user sees, saved or not.

mod diagnostic;
mod step;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::diagnostic::{Code, Diagnostic, Fix, FixEdit, Severity, Spanned};
pub use self::step::{RevisionStatus, Risk, StepKind, StepRevision};
use crate::run::{RunStatus, StepState};

messages! {
    /// Writes an outline for a task from the index, with no model, and stores it as a draft.
    request "cairn/outlinePlan": OutlinePlan => CheckedPlan;
    /// Stores Markdown as a new draft, or in place of a plan's text, and checks it. It approves nothing.
    request "cairn/submitPlan": SubmitPlan => CheckedPlan;
    /// Checks a plan against the code as each step will find it.
    request "cairn/checkPlan": CheckPlan => CheckedPlan;
    /// Returns a plan's goal tree, with the progress of its latest run.
    request "cairn/showPlan": ShowPlan => GoalTree;
    /// Compares two revisions of a plan, step by step.
    request "cairn/comparePlans": ComparePlans => Comparison;
    /// Lists the drafts and the workspace's saved plans.
    request "cairn/listPlans": ListPlans => PlanList;
    /// Moves a draft to the workspace's `plans` directory.
    request "cairn/savePlan": SavePlan => PlanFile;
    /// Rejects a draft, and returns where its text is stored.
    request "cairn/rejectPlan": RejectPlan => PlanFile;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OutlinePlan {
    /// What should change, in natural language.
    pub task: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SubmitPlan {
    /// The whole plan.
    pub markdown: String,
    /// The plan to replace; without one, a draft is made.
    #[serde(default)]
    pub plan: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckPlan {
    /// By default the latest draft, or else the latest saved plan.
    #[serde(default)]
    pub plan: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShowPlan {
    /// By default the latest draft, or else the latest saved plan.
    #[serde(default)]
    pub plan: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ComparePlans {
    /// The earlier revision.
    pub old: String,
    /// The later revision.
    pub new: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListPlans {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SavePlan {
    /// By default the latest draft.
    #[serde(default)]
    pub plan: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RejectPlan {
    /// By default the latest draft.
    #[serde(default)]
    pub plan: Option<String>,
}

/// Where a plan is.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlanFile {
    /// Relative to the root for a plan in the workspace, and otherwise absolute.
    pub path: String,
    /// How this client opens it.
    pub uri: String,
    /// Its file's name without `.md`.
    pub name: String,
    /// Its first heading.
    pub title: String,
    /// Whether it is a draft, kept outside the workspace.
    pub draft: bool,
}

/// A plan and what checking it found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckedPlan {
    #[serde(flatten)]
    pub file: PlanFile,
    /// How many steps it has.
    pub steps: usize,
    /// The steps that its run has behind it, which were not checked.
    pub steps_done: usize,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

/// A plan's phases and steps.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GoalTree {
    #[serde(flatten)]
    pub file: PlanFile,
    /// The whole plan.
    pub text: String,
    /// The status of its latest run, if it has had one.
    pub status: Option<RunStatus>,
    /// The outermost phases and steps.
    pub nodes: Vec<Goal>,
    /// The commands that run once every step is done.
    pub verification: Vec<String>,
    /// What could not be read, and so is missing from the tree.
    pub problems: Vec<Diagnostic>,
}

/// A phase or a step.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Goal {
    /// Its number.
    pub id: String,
    /// Its heading's text.
    pub title: String,
    /// The line of its heading, from 1.
    pub line: u32,
    /// What executes it.
    pub kind: StepKind,
    /// As written, or high if it cannot be undone.
    pub risk: Risk,
    /// Why a run pauses at it.
    pub gate: Option<String>,
    /// The numbers under its own `after:`.
    pub after: Vec<String>,
    /// Its operations and checks, one line each.
    pub actions: Vec<String>,
    /// A phase's state sums up its steps'.
    pub state: StepState,
    /// How many of the steps at or under it are done.
    pub done: usize,
    /// How many steps there are at or under it.
    pub total: usize,
    /// Empty for a step.
    pub children: Vec<Goal>,
}

/// What became of each step.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    /// The later revision's steps in order, then the removed ones.
    pub steps: Vec<StepRevision>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlanList {
    /// Drafts first; latest first.
    pub plans: Vec<PlanSummary>,
}

/// A line of the list of plans.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlanSummary {
    #[serde(flatten)]
    pub file: PlanFile,
    /// How many steps it has.
    pub steps: usize,
    /// How many of them its latest run has done.
    pub done: usize,
    /// The status of its latest run, if it has had one.
    pub status: Option<RunStatus>,
}
