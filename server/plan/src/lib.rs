//! The plan format: parsing, checking against the code, and comparing revisions. Nothing here writes a file.

mod apply;
mod assist;
mod check;
mod hash;
mod model;
mod outline;
mod parse;
mod revision;
mod risk;
mod sites;
mod tree;

pub use assist::{Completion, CompletionKind, Completions, Hover, Link, complete, hover, links};
pub use cairn_protocol::plan::{Code, Diagnostic, Fix, FixEdit, Severity};
pub use check::{Progress, Report, check, check_with, missed_callers};
pub use model::{
    Action, Artifact, ArtifactKind, Gate, Located, Operation, Plan, PlanScope, Risk, SiteLists, Step, StepKind,
};
pub use outline::outline;
pub use parse::{MAX_PLAN_BYTES, fence_for, fenced, looks_like_plan, missing_sections};
pub use revision::{RevisionStatus, StepRevision, compare};
pub use risk::is_irreversible;
