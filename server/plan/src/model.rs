//! A plan as data: what its text says, and where it says it.

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use cairn_change::Bounds;
use cairn_protocol::plan::Spanned;
pub use cairn_protocol::plan::{Risk, StepKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Diagnostic;

/// A value and the place in the plan's text that gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Located<T = String> {
    pub value: T,
    /// From 1.
    pub line: u32,
    /// Bytes of the plan's text.
    pub span: Range<usize>,
}

impl<T> Spanned for Located<T> {
    fn get_location(&self) -> (u32, Range<usize>) {
        (self.line, self.span.clone())
    }
}

impl<T> Located<T> {
    pub(crate) fn with<U>(&self, value: U) -> Located<U> {
        Located { value, line: self.line, span: self.span.clone() }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A parsed plan. To store one, store its [`text`](Self::text).
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Exactly what was parsed.
    pub text: Arc<str>,
    pub title: String,
    /// The prose of the Context section.
    pub context: String,
    /// The lines of `context` that stand outside fenced blocks.
    pub(crate) context_lines: Vec<Located>,
    pub scope: PlanScope,
    /// Phases and steps, in document order. [`steps`](Self::steps) gives the steps alone.
    pub nodes: Vec<Step>,
    /// The bullets of the Critical Files section.
    pub critical_files: Vec<Located>,
    pub artifacts: Vec<Artifact>,
    /// Commands to run when every step is done.
    pub verification: Vec<Located>,
    /// What the user is asked to confirm when every step is done.
    pub manual_verification: Vec<Located>,
    /// Commands that prepare a fresh worktree.
    pub setup: Vec<Located>,
    /// What could not be read. [`check`](crate::check) reports these too.
    pub problems: Vec<Diagnostic>,
    /// Of what the plan means, in hex: line ends, bullet styles and ticked boxes do not change it.
    pub hash: String,
    /// The text that steers a flexible step from outside the steps, the scope and the commands: Context, Risks and the like.
    pub guidance: String,
    pub guidance_hash: String,
    pub(crate) lookup_tables: OnceLock<LookupTables>,
}

/// What each step would otherwise have to derive from the whole plan.
#[derive(Clone, Debug)]
pub(crate) struct LookupTables {
    /// Positions in [`Plan::nodes`], by number.
    pub positions: HashMap<String, usize>,
    pub scope_bounds: Bounds,
    /// The paths that the Artifacts section lists under `create:`.
    pub created_artifacts: HashSet<String>,
}

/// The Scope section.
#[derive(Clone, Debug, Default)]
pub struct PlanScope {
    /// `in:`. Empty means the whole workspace.
    pub include: Vec<Located>,
    /// `out:`
    pub exclude: Vec<Located>,
    /// `generated:`
    pub generated: Vec<Located>,
    /// `keep: signatures`
    pub keep_signatures: bool,
}

/// A node of the goal tree: a phase if it has children, else a step.
///
/// A step already holds what its phases pass down: `files`, `symbols`, `after`, `risk`, `on-failure` and gates, and,
/// if it is a phase's last, that phase's `check` and `manual`.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Its number, such as `1.2`.
    pub id: String,
    pub title: String,
    /// The heading.
    pub heading: Located<()>,
    /// From the heading up to the next one of the tree or the next section.
    pub span: Range<usize>,
    /// Positions in [`Plan::nodes`].
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub kind: StepKind,
    pub risk: Risk,
    /// The pauses before it, outermost first.
    pub gates: Vec<Gate>,
    /// What the user must give a verdict on once the rest of the step is done.
    pub manual: Option<Located>,
    /// Numbers of steps or phases.
    pub after: Vec<Located>,
    /// On a phase: its children may run together when their scopes do not overlap.
    pub parallel: bool,
    /// `on-failure: skip`
    pub skip_on_failure: bool,
    /// `None` if not stated; empty for `files: none`.
    pub files: Option<Vec<Located>>,
    pub symbols: Vec<Located>,
    pub creates: Vec<Located>,
    pub changes: Vec<Located>,
    /// In order. In a flexible step they come before the prose is carried out.
    pub operations: Vec<Operation>,
    pub checks: Vec<Located>,
    /// Everything but its heading, keys and their fenced blocks.
    pub prose: String,
    /// The lines of `prose` that stand outside fenced blocks.
    pub(crate) prose_lines: Vec<Located>,
    /// Of what the step means and the scope that binds it, in hex. Renumbering does not change it.
    pub hash: String,
}

/// A pause before a step. A phase's gate stands before each of its steps and is passed once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    /// The step or phase that has it.
    pub id: String,
    /// Why, such as "deletes src/old.rs".
    pub reason: String,
}

/// One thing a step does without a model. Paths are as written, with `/` between their parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Rename { symbol: Located, name: Located, sites: SiteLists },
    Move { from: Located, to: Located, sites: SiteLists },
    Create { path: Located, content: Located },
    Edit { path: Located, diff: Located },
    Delete { path: Located, sites: SiteLists },
    Run { command: Located },
}

/// The bullets nested under an operation that answer its ambiguous sites. Each value is `FILE:LINE` or a path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SiteLists {
    /// `include-sites:`
    pub included: Vec<Located>,
    /// `exclude-sites:`
    pub excluded: Vec<Located>,
}

/// A stretch of a step's operations that is carried out in one go.
#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    /// Becomes one change set, through [`Plan::changes`].
    Change(&'a [Operation]),
    Run(&'a Located),
}

/// A line of the Artifacts section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    /// `None` if only the path is given.
    pub kind: Option<ArtifactKind>,
    /// A path or a pattern.
    pub path: Located,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArtifactKind {
    Create,
    Modify,
    Delete,
}

impl ArtifactKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Modify => "modify",
            Self::Delete => "delete",
        }
    }
}

impl Step {
    /// Its operations, with neighbouring file changes grouped.
    pub fn actions(&self) -> impl Iterator<Item = Action<'_>> {
        let is_change = |operation: &Operation| operation.command().is_none();
        self.operations.chunk_by(move |a, b| is_change(a) && is_change(b)).map(|group| match group[0].command() {
            Some(command) => Action::Run(command),
            None => Action::Change(group),
        })
    }

    /// Every command it runs: `run:` first, then `check:`.
    pub fn commands(&self) -> impl Iterator<Item = &Located> {
        self.operations.iter().filter_map(Operation::command).chain(&self.checks)
    }

    /// Whether a value stands under its own heading, and was not passed down by a phase.
    pub fn states(&self, value: &Located) -> bool {
        self.span.contains(&value.span.start)
    }

    pub(crate) fn has_run(&self) -> bool {
        self.operations.iter().any(|operation| operation.command().is_some())
    }

    /// `files: none`
    pub fn is_read_only(&self) -> bool {
        self.files.as_ref().is_some_and(Vec::is_empty)
    }
}

impl Operation {
    pub fn command(&self) -> Option<&Located> {
        match self {
            Self::Run { command } => Some(command),
            _ => None,
        }
    }

    /// Returns `None` for an operation that has no sites.
    pub fn get_site_lists(&self) -> Option<&SiteLists> {
        match self {
            Self::Rename { sites, .. } | Self::Move { sites, .. } | Self::Delete { sites, .. } => Some(sites),
            Self::Create { .. } | Self::Edit { .. } | Self::Run { .. } => None,
        }
    }

    pub(crate) fn get_site_lists_mut(&mut self) -> Option<&mut SiteLists> {
        match self {
            Self::Rename { sites, .. } | Self::Move { sites, .. } | Self::Delete { sites, .. } => Some(sites),
            Self::Create { .. } | Self::Edit { .. } | Self::Run { .. } => None,
        }
    }

    /// Its fenced block.
    pub fn block(&self) -> Option<&Located> {
        match self {
            Self::Create { content: block, .. } | Self::Edit { diff: block, .. } => Some(block),
            _ => None,
        }
    }

    /// The paths that it names.
    pub(crate) fn paths(&self) -> Vec<&Located> {
        match self {
            Self::Rename { .. } | Self::Run { .. } => Vec::new(),
            Self::Move { from, to, .. } => vec![from, to],
            _ => vec![self.subject()],
        }
    }

    /// What it works on: its first value.
    pub fn subject(&self) -> &Located {
        match self {
            Self::Rename { symbol: subject, .. }
            | Self::Move { from: subject, .. }
            | Self::Create { path: subject, .. }
            | Self::Edit { path: subject, .. }
            | Self::Delete { path: subject, .. }
            | Self::Run { command: subject } => subject,
        }
    }
}

/// One line, as in a plan: `rename: a -> b`.
impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rename { symbol, name, sites } => write!(f, "rename: {} -> {}{sites}", symbol.value, name.value),
            Self::Move { from, to, sites } => write!(f, "move: {} -> {}{sites}", from.value, to.value),
            Self::Create { path, .. } => write!(f, "create: {}", path.value),
            Self::Edit { path, .. } => write!(f, "edit: {}", path.value),
            Self::Delete { path, sites } => write!(f, "delete: {}{sites}", path.value),
            Self::Run { command } => write!(f, "run: {}", command.value),
        }
    }
}

/// Empty, or ` (include-sites: a.ts:4) (exclude-sites: b.ts:7)`.
impl std::fmt::Display for SiteLists {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lists = [("include-sites", &self.included), ("exclude-sites", &self.excluded)];
        lists.into_iter().filter(|(_, list)| !list.is_empty()).try_for_each(|(key, list)| {
            write!(f, " ({key}: {})", list.iter().map(|site| site.as_str()).collect::<Vec<_>>().join(", "))
        })
    }
}
