//! Checks the candidate files, and rates each finding by what changed.

use std::cell::LazyCell;

use cairn_index::{FileId, Target};
use cairn_language_api::{Certainty, Finding, Name};
use cairn_protocol::check::Severity;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::baseline::{self, LocatedFinding};
use crate::candidates::Candidates;
use crate::change::Change;
use crate::problem::{CauseSymbol, Problem};
use crate::uses;

/// Returns the new problems, and the files whose check failed.
pub(crate) fn find_problems(change: &Change, candidates: &Candidates) -> (Vec<Problem>, Vec<FileId>) {
    let files: Vec<FileId> = candidates.files.iter().copied().collect();
    let results: Vec<_> = files.par_iter().map(|&file| check_file(change, file)).collect();
    let failed_files =
        files.iter().zip(&results).filter(|(_, result)| result.is_none()).map(|(&file, _)| file).collect();
    let new_findings = baseline::drop_old_findings(change, results.into_iter().flatten().flatten().collect());
    let imported_names = change.list_formerly_imported_names();
    let redeclared_types = change.list_redeclared_types();
    let rate_file_findings = |findings: &[LocatedFinding]| {
        let base_targets = LazyCell::new(|| list_base_targets(change, findings[0].file));
        let external_names = LazyCell::new(|| list_external_names(change, findings[0].file));
        let was_declared = |base_line: u32, name: Name| match base_targets.get(&(base_line, name)) {
            // A local variable has no reference.
            None => true,
            Some(&Target::Symbol(symbol, _)) => change
                .base
                .parent_of(symbol)
                .is_none_or(|owner| !redeclared_types.contains(&change.base.symbol(owner).name)),
            // A dependency's name may still be one: through a wildcard import, or on a value whose type changed.
            Some(Target::External) => imported_names.contains(&name) && !external_names.contains(&name),
            Some(Target::Unresolved) => false,
        };
        findings.iter().filter_map(|finding| rate_finding(change, finding, was_declared)).collect::<Vec<_>>()
    };
    let mut problems: Vec<Problem> =
        new_findings.par_chunk_by(|one, other| one.file == other.file).flat_map_iter(rate_file_findings).collect();

    let mut use_problems = uses::find_dangling_uses(change, &files);
    uses::assign_removed_causes(change, &mut problems, &use_problems);
    use_problems.extend(uses::find_outdated_calls(change));
    let reported_lines: FxHashSet<_> = problems.iter().map(|problem| (problem.file, problem.line)).collect();
    problems.extend(use_problems.into_iter().filter(|problem| !reported_lines.contains(&(problem.file, problem.line))));
    (problems, failed_files)
}

/// Returns no finding if none can be reported, so that the base version of the file need not be checked.
fn check_file(change: &Change, file: FileId) -> Option<Vec<LocatedFinding>> {
    let findings = change.current.check_file(file)?;
    let is_file_changed = change.get_changed_file(file).is_some();
    let may_be_reported = |finding: &Finding| match finding.certainty {
        Certainty::Certain | Certainty::Likely => true,
        Certainty::Possible if is_file_changed => true,
        Certainty::IfChanged | Certainty::Possible => finding.cause.is_none_or(|cause| change.is_modified(cause)),
    };
    let findings = if findings.iter().any(may_be_reported) { findings } else { Vec::new() };
    Some(LocatedFinding::locate_all(change.current, file, findings))
}

/// An uncertain finding is an error only on an unchanged line whose declaration changed or disappeared.
fn rate_finding(
    change: &Change,
    located_finding: &LocatedFinding,
    was_declared: impl Fn(u32, Name) -> bool,
) -> Option<Problem> {
    let &LocatedFinding { file, line, name, ref finding, .. } = located_finding;
    let base_line = change.get_base_line(file, line);
    let has_evidence = || match finding.cause {
        Some(cause) => change.is_modified(cause),
        None => base_line.is_some_and(|(_, base_line)| was_declared(base_line, name)),
    };
    let severity = match finding.certainty {
        Certainty::Certain => Severity::Error,
        Certainty::Likely if base_line.is_some() => Severity::Error,
        Certainty::Likely => Severity::Warning,
        Certainty::IfChanged if has_evidence() => {
            if base_line.is_some() {
                Severity::Error
            } else {
                Severity::Warning
            }
        }
        Certainty::Possible if base_line.is_none() || has_evidence() => Severity::Warning,
        Certainty::IfChanged | Certainty::Possible => return None,
    };
    let &Finding { code, span, cause, ref message, .. } = finding;
    Some(Problem {
        file,
        span,
        name,
        line,
        code,
        severity,
        cause: cause.map(CauseSymbol::Declared),
        message: message.as_str().into(),
    })
}

/// Returns the targets in the base version of `file`, by the line and the name of each reference.
fn list_base_targets(change: &Change, file: FileId) -> FxHashMap<(u32, Name), Target> {
    let sites = change.base.id_of(&change.current.file(file).path).map(|base_file| change.base.sites_in(base_file));
    sites.into_iter().flatten().map(|site| ((site.reference.line, site.reference.name), site.target)).collect()
}

fn list_external_names(change: &Change, file: FileId) -> FxHashSet<Name> {
    let sites = change.current.sites_in(file).into_iter();
    sites.filter(|site| site.target == Target::External).map(|site| site.reference.name).collect()
}
