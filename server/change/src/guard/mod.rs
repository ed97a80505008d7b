//! Decides whether a change stays in a step's scope.

mod declarations;
mod glob;
mod patterns;
mod statements;

use std::sync::Arc;

use cairn_index::Snapshot;
use cairn_language_api::{Conventions, list_conventions};
use cairn_workspace::RelPath;

use self::declarations::DeclarationGuard;
pub use self::patterns::Patterns;
use crate::staging::is_in_git;
use crate::{ChangeSet, Staging};

/// The lock files of tools for which no registered language lists one.
const OTHER_LOCK_FILES: [&str; 6] = ["go.sum", "poetry.lock", "uv.lock", "Gemfile.lock", "composer.lock", "flake.lock"];

/// The paths a step may change.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    /// The plan's `in:`; empty means everywhere.
    pub include: Patterns,
    /// The plan's `out:`.
    pub exclude: Patterns,
    /// The plan's `generated:`.
    pub generated: Patterns,
    /// The step's `files:`, if it states them.
    pub files: Option<Patterns>,
    /// What the user has added with `scope add`. It overrides the plan's bounds and `symbols:`.
    pub added: Patterns,
}

/// Why a change is refused. Each message names the rule and the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("{0} is inside .git, which no step may change")]
    Git(RelPath),
    #[error("{0} is under the plan's `out:`; leave it alone, or change the Scope section")]
    Excluded(RelPath),
    #[error("{path} is not under the plan's `in:` ({allowed}); leave it alone, or add it to the Scope section")]
    NotIncluded { path: RelPath, allowed: String },
    #[error("{0} cannot be changed by a step with `files: none`, which only reads")]
    ReadOnly(RelPath),
    #[error("{path} is not among the step's `files:` ({allowed}); leave it alone, or have the user add it")]
    NotInFiles { path: RelPath, allowed: String },
    #[error(
        "{path}: {what} is not among the step's `symbols:` ({allowed}); leave it as it is, or have the user add it"
    )]
    NotInSymbols { path: RelPath, what: String, allowed: String },
    #[error("{path}:{line}: the plan says `keep: signatures`, so `{signature}` must stay unless `changes:` names it")]
    Signature { path: RelPath, line: u32, signature: String },
    #[error(
        "{path}:{line}: the plan says `keep: signatures`, so the conditions, derives and decorators of `{name}` \
         ({attributes}) must stay unless `changes:` names it"
    )]
    Attributes { path: RelPath, line: u32, name: String, attributes: String },
    #[error(
        "{path}:{line}: the plan says `keep: signatures`, so `{name}` cannot be a required member unless `changes:` \
         names its type; give it a default, or make it optional"
    )]
    RequiredMember { path: RelPath, line: u32, name: String },
}

impl Bounds {
    /// Applies [`Patterns::resolve`] to every list.
    pub fn resolve(&self, staging: &Staging) -> Self {
        Self {
            include: self.include.resolve(staging),
            exclude: self.exclude.resolve(staging),
            generated: self.generated.resolve(staging),
            files: self.files.as_ref().map(|files| files.resolve(staging)),
            added: self.added.resolve(staging),
        }
    }

    /// Returns `true` if [`Self::allows`] accepts `path`, without the cost of describing a violation.
    pub fn contains_path(&self, path: &RelPath) -> bool {
        let is_planned = || {
            self.files.as_ref().is_none_or(|files| files.matches(path))
                && (self.include.is_empty() || self.include.matches(path))
                && !self.exclude.matches(path)
        };
        (self.added.matches(path) || is_planned()) && !is_in_git(path)
    }

    /// Whether the step may change a file, given by its real path.
    pub fn allows(&self, path: &RelPath) -> Result<(), Violation> {
        if is_in_git(path) {
            return Err(Violation::Git(path.clone()));
        }
        match &self.files {
            _ if self.added.matches(path) => Ok(()),
            _ if self.exclude.matches(path) => Err(Violation::Excluded(path.clone())),
            _ if !self.include.is_empty() && !self.include.matches(path) => {
                Err(Violation::NotIncluded { path: path.clone(), allowed: self.include.to_string() })
            }
            Some(files) if files.is_empty() => Err(Violation::ReadOnly(path.clone())),
            Some(files) if !files.matches(path) => {
                Err(Violation::NotInFiles { path: path.clone(), allowed: files.to_string() })
            }
            _ => Ok(()),
        }
    }

    /// Whether it is a lock file or under `generated:`, which a command may change although it is not in scope.
    pub fn is_generated(&self, path: &RelPath) -> bool {
        let mut lock_files = list_conventions().flat_map(Conventions::list_lock_files).chain(&OTHER_LOCK_FILES);
        !is_in_git(path) && (lock_files.any(|&name| name == path.file_name()) || self.generated.matches(path))
    }
}

/// One step's scope. Keep one for the whole step: what the step itself adds stays free to change.
#[derive(Clone)]
pub struct Guard {
    pub bounds: Bounds,
    declarations: Arc<DeclarationGuard>,
}

impl Guard {
    /// `symbols` and `changes` are looked up in `snapshot`, the code just before the step; a name that is not there
    /// allows nothing. `changes` takes in each symbol's callers, overrides and implementers.
    pub fn new(snapshot: &Snapshot, bounds: Bounds, symbols: &[&str], changes: &[&str], keep_signatures: bool) -> Self {
        let bounds = bounds.resolve(&Staging::new(snapshot));
        Self { bounds, declarations: Arc::new(DeclarationGuard::new(snapshot, symbols, changes, keep_signatures)) }
    }

    /// A guard with no rules about declarations.
    pub fn of_paths(bounds: Bounds) -> Self {
        Self { bounds, declarations: Arc::default() }
    }

    /// Checks work that the plan does not spell out, a model's or another agent's, against every rule.
    pub fn check(&self, changes: &ChangeSet) -> Result<(), Vec<Violation>> {
        self.check_against(changes, true, true)
    }

    /// Checks a plan's own `create`, `edit` and `delete`, which may change any signature that they spell out.
    pub fn check_listed(&self, changes: &ChangeSet) -> Result<(), Vec<Violation>> {
        self.check_against(changes, true, false)
    }

    /// Checks only which files change.
    pub fn check_paths(&self, changes: &ChangeSet) -> Result<(), Vec<Violation>> {
        self.check_against(changes, false, false)
    }

    fn check_against(&self, changes: &ChangeSet, symbols: bool, signatures: bool) -> Result<(), Vec<Violation>> {
        let check = |(path, change): (&RelPath, _)| match self.bounds.allows(path) {
            Ok(()) => self.declarations.check(path, change, symbols && !self.bounds.added.matches(path), signatures),
            Err(violation) => vec![violation],
        };
        let violations: Vec<_> = changes.iter().flat_map(check).collect();
        if violations.is_empty() { Ok(()) } else { Err(violations) }
    }

    /// The declarations that `changes:` has been expanded to, as `FILE::name`, for approval to show.
    pub fn expanded_changes(&self) -> Vec<String> {
        self.declarations.expanded_changes()
    }
}
