//! Reports the broken code that no step covers. A user of a changed declaration is a `missed-caller`.

use std::collections::BTreeSet;

use cairn_change::{Bounds, ChangeSet};
use cairn_diagnostics::Diagnostic as CodeDiagnostic;
use cairn_index::Snapshot;
use cairn_protocol::check;
use cairn_workspace::RelPath;

use super::Checker;
use super::breakage::{Breakage, BreakageKind, User};
use crate::apply::last_name;
use crate::{Code, Diagnostic, Located, Operation, Plan, Severity, Step, StepKind};

const MAX_LISTED_SITES: usize = 10;

/// Checks what a step really did, given the code just before it. Later steps count if they name the user's file.
pub fn missed_callers(plan: &Plan, step: &Step, before: &Snapshot, changes: &ChangeSet) -> Vec<Diagnostic> {
    let after = before.fork(changes.texts_after());
    let mut checker = Checker::new(plan, &after, vec![step]);
    checker.record_differences(before, &after);
    if checker.breakages.is_empty() {
        return checker.finish().diagnostics;
    }
    let steps = plan.steps().skip_while(|earlier| earlier.id != step.id).collect();
    let mut checker =
        Checker { breakages: checker.breakages, report: checker.report, ..Checker::new(plan, &after, steps) };
    checker.check_callers(1, 1);
    checker.finish().diagnostics
}

/// A step that may still update a user.
struct OpenStep<'a> {
    position: usize,
    step: &'a Step,
    bounds: &'a Bounds,
    /// Its operations are in the staged code already.
    is_staged: bool,
}

impl<'a> Checker<'a> {
    /// Of the steps, the first `finished_count` have done all that they will, and the first `staged_count` are staged.
    pub(super) fn check_callers(&mut self, finished_count: usize, staged_count: usize) {
        let find_open_steps = |paths: [&RelPath; 2]| {
            let positions = paths.map(|path| self.get_step_index().find_candidates(path)).into_iter().flatten();
            let create_open_step = |position| OpenStep {
                position,
                step: self.steps[position],
                bounds: &self.bounds[position],
                is_staged: position < staged_count && !self.unstaged_positions.contains(&position),
            };
            positions.filter(|&position| position >= finished_count).map(create_open_step).collect::<Vec<_>>()
        };
        let has_open_ended_step =
            self.steps[finished_count..].iter().any(|step| step.kind == StepKind::Flexible || step.has_run());
        let mut diagnostics = Vec::new();
        for breakage in &self.breakages {
            let mut missed_sites = BTreeSet::new();
            let mut severity = Severity::Warning;
            for user in &breakage.users {
                let path = match breakage.kind {
                    BreakageKind::Declared(_) => self.history.follow(&user.path),
                    BreakageKind::Staged { .. } => Some(&user.path),
                };
                let Some(path) = path else { continue };
                let open_steps = find_open_steps([path, &user.path]);
                if open_steps.iter().any(|step| step.covers(breakage, user, path)) {
                    continue;
                }
                if user.severity == Severity::Error && !open_steps.iter().any(|step| step.may_cover(breakage, path)) {
                    severity = Severity::Error;
                }
                missed_sites.insert((path, user.line));
            }
            // New code may use a declaration that another step is yet to add or change.
            if let BreakageKind::Staged { diagnostic, is_in_new_code: true } = &breakage.kind {
                let may_be_supplied = match &diagnostic.cause {
                    Some(cause) => find_open_steps([&cause.file; 2]).iter().any(|step| step.may_write(&cause.file)),
                    None => has_open_ended_step && diagnostic.code != check::Code::ParseError,
                };
                severity = if may_be_supplied { Severity::Warning } else { severity };
            }
            if !missed_sites.is_empty() {
                diagnostics.push(Diagnostic { severity, ..self.describe_breakage(breakage, &missed_sites) });
            }
        }
        self.report.diagnostics.extend(diagnostics);
    }

    fn describe_breakage(&self, breakage: &Breakage, sites: &BTreeSet<(&RelPath, u32)>) -> Diagnostic {
        let remainder = (sites.len() > MAX_LISTED_SITES).then(|| format!("{} more", sites.len() - MAX_LISTED_SITES));
        let locations =
            sites.iter().take(MAX_LISTED_SITES).map(|(path, line)| format!("{path}:{line}")).chain(remainder);
        let locations = locations.collect::<Vec<_>>().join(", ");
        let id = &self.steps[breakage.position].id;
        let next_step = "edit that in a step, or add it to a flexible step's `files:`";
        let (code, message) = match &breakage.kind {
            BreakageKind::Declared(name) => (
                Code::MissedCaller,
                format!(
                    "step {id} changes the signature of `{name}`, but no step covers its use in {locations}; {next_step}"
                ),
            ),
            BreakageKind::Staged { diagnostic, is_in_new_code: true } => {
                let (first_path, first_line) = sites.first().expect("a breakage is described for its sites");
                let site = diagnostic.sites.iter().find(|site| (&site.file, site.line) == (first_path, *first_line));
                let source_line = site.map(|site| format!(", in `{}`", site.text)).unwrap_or_default();
                (
                    Code::Check(diagnostic.code),
                    format!("step {id} leaves {locations} broken: {}{source_line}", diagnostic.message),
                )
            }
            BreakageKind::Staged { diagnostic: CodeDiagnostic { cause, origin, message, code, .. }, .. } => {
                let change = match cause {
                    Some(cause) if cause.is_removed => format!("removes `{}`", cause.name),
                    Some(cause) if matches!(code, check::Code::ArgumentMismatch | check::Code::SignatureChanged) => {
                        format!("changes the signature of `{}`", cause.name)
                    }
                    Some(cause) if cause.file == *origin => format!("changes `{}`", cause.name),
                    _ => format!("changes {origin}"),
                };
                (
                    Code::MissedCaller,
                    format!("step {id} {change}, but no step covers its use in {locations} ({message}); {next_step}"),
                )
            }
        };
        let mut paths: Vec<_> = sites.iter().map(|(path, _)| path.as_str()).collect();
        paths.dedup();
        let flexible_steps = self.steps[breakage.position..].iter().filter(|step| step.kind == StepKind::Flexible);
        let fixes = flexible_steps.filter_map(|step| self.plan.add_files(step, &paths)).take(3).collect();
        Diagnostic { fixes, ..Diagnostic::error(code, &breakage.at, message) }
    }
}

impl OpenStep<'_> {
    /// Whether the plan says that this step deals with the user, who is at `path` in the end.
    fn covers(&self, breakage: &Breakage, user: &User, path: &RelPath) -> bool {
        let step = self.step;
        let paths = [path, &user.path];
        let is_declared = matches!(breakage.kind, BreakageKind::Declared(_));
        // Earlier prose may well prepare for a removal, but cannot follow a signature that is yet to change.
        if is_declared && self.position < breakage.position {
            return false;
        }
        let names_file = |operation: &Operation| {
            !operation.is_refactoring() && paths.iter().any(|path| path.is_within(operation.subject()))
        };
        let names_user = |symbol: &Located| user.containers.iter().any(|name| name == last_name(symbol));
        let reaches_user = step.symbols.is_empty()
            || self.position == breakage.position
            || user.containers.is_empty()
            || step.symbols.iter().chain(&step.changes).any(names_user);
        let is_in_scope = paths.iter().any(|path| self.bounds.contains_path(path));
        ((is_declared || !self.is_staged) && step.operations.iter().any(names_file))
            || (step.kind == StepKind::Flexible && is_in_scope && reaches_user)
    }

    /// Whether a command of this step, or its prose if it comes first, could happen to deal with a user.
    fn may_cover(&self, breakage: &Breakage, path: &RelPath) -> bool {
        self.may_write(path) && (self.step.has_run() || self.position < breakage.position)
    }

    /// Whether the step can change `path` in a way that is not staged.
    fn may_write(&self, path: &RelPath) -> bool {
        (self.step.has_run() || self.step.kind == StepKind::Flexible) && self.bounds.contains_path(path)
    }
}
