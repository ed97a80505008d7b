//! Groups problems by their cause.

use cairn_index::{FileId, Snapshot, SymbolId};
use cairn_language_api::{Code, Name, RelPath, Span};
use cairn_protocol::check::{Cause, Diagnostic, DiagnosticSite, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::candidates::Candidates;
use crate::change::Change;
use crate::line_map::LineStarts;
use crate::problem::{CauseSymbol, Problem};

/// A longer source line is cut to this many bytes on each side of the site.
const MAX_CONTEXT_BYTES: usize = 100;

#[derive(PartialEq, Eq, Hash)]
enum GroupKey<'a> {
    Cause(CauseSymbol),
    /// An undefined name, by its text.
    Name(Name),
    Message(std::sync::Arc<str>),
    /// A file that was deleted or does not parse.
    File(&'a RelPath),
}

/// Errors come first, and each severity is in the order of the first sites.
pub(crate) fn group_problems(change: &Change, candidates: &Candidates, mut problems: Vec<Problem>) -> Vec<Diagnostic> {
    let current = change.current;
    problems.sort_by_key(|problem| (&current.file(problem.file).path, problem.span));
    problems.dedup_by(|one, other| (one.file, one.span, &one.message) == (other.file, other.span, &other.message));
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    let parse_errors =
        problems.iter().filter(|problem| problem.code == Code::ParseError && problem.severity == Severity::Error);
    let unparsed_files: FxHashSet<_> = parse_errors.map(|problem| &current.file(problem.file).path).collect();
    let mut indexes = FxHashMap::default();
    for file_problems in problems.chunk_by(|one, other| one.file == other.file) {
        let file = file_problems[0].file;
        let text = current.text(file);
        let line_starts = LineStarts::new(&text);
        let containers = find_containers(current, file, file_problems);
        for (problem, container) in file_problems.iter().zip(containers) {
            let origin = find_origin(change, candidates, problem);
            // The declarations of a file that does not parse are not known.
            if problem.code != Code::ParseError && unparsed_files.contains(origin) {
                continue;
            }
            let cause = problem.cause.map(|cause| get_root_cause(change, cause));
            let key = match (problem.code, cause) {
                (Code::ParseError, _) => GroupKey::File(origin),
                (Code::UndefinedName, _) if current.id_of(origin).is_none() => GroupKey::File(origin),
                (_, Some(cause @ CauseSymbol::Removed(_))) => GroupKey::Cause(cause),
                (Code::UndefinedName, _) => GroupKey::Name(problem.name),
                (_, Some(cause)) => GroupKey::Cause(cause),
                (_, None) => GroupKey::Message(problem.message.clone()),
            };
            let index = *indexes.entry((problem.severity, problem.code, key)).or_insert_with(|| {
                diagnostics.push(Diagnostic {
                    file: current.file(file).path.clone(),
                    line: problem.line,
                    severity: problem.severity,
                    code: problem.code,
                    message: problem.message.to_string(),
                    cause: cause.map(|cause| describe_cause(change, cause)),
                    origin: origin.clone(),
                    sites: Vec::new(),
                });
                diagnostics.len() - 1
            });
            let diagnostic = &mut diagnostics[index];
            let line_span = line_starts.get_span(line_starts.get_line(problem.span.start));
            let containers = std::iter::successors(container, |&symbol| current.parent_of(symbol));
            diagnostic.sites.push(DiagnosticSite {
                file: current.file(file).path.clone(),
                line: problem.line,
                span: problem.span.range(),
                text: get_excerpt(&text, line_span, problem.span.start as usize),
                is_changed: change.get_base_line(file, problem.line).is_none(),
                message: (*problem.message != diagnostic.message).then(|| problem.message.to_string()),
                containers: containers.map(|symbol| current.name_of(symbol).to_owned()).collect(),
            });
        }
    }
    diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
    diagnostics
}

/// Returns the innermost declaration around each of `problems`, which are in the order of the text.
fn find_containers(snapshot: &Snapshot, file: FileId, problems: &[Problem]) -> Vec<Option<SymbolId>> {
    let mut containers = vec![None; problems.len()];
    // Parents come before their members, which overwrite them.
    for (id, symbol) in snapshot.symbols_in(file) {
        let [first, end] = [symbol.span.start, symbol.span.end]
            .map(|offset| problems.partition_point(|problem| problem.span.start < offset));
        containers[first..end.max(first)].fill(Some(id));
    }
    containers
}

fn describe_cause(change: &Change, cause: CauseSymbol) -> Cause {
    let (snapshot, symbol) = match cause {
        CauseSymbol::Declared(symbol) => (change.current, symbol),
        CauseSymbol::Removed(symbol) => (change.base, symbol),
    };
    Cause {
        name: snapshot.qualified_name_of(symbol),
        file: snapshot.file(symbol.file).path.clone(),
        line: snapshot.symbol(symbol).line,
        is_removed: matches!(cause, CauseSymbol::Removed(_)),
    }
}

/// Returns the changed file that most likely caused `problem`.
fn find_origin<'a>(change: &'a Change, candidates: &'a Candidates, problem: &Problem) -> &'a RelPath {
    let is_line_new = change.get_base_line(problem.file, problem.line).is_none();
    let path = &change.current.file(problem.file).path;
    match problem.cause {
        _ if problem.code == Code::ParseError => path,
        Some(CauseSymbol::Removed(symbol)) => &change.base.file(symbol.file).path,
        Some(CauseSymbol::Declared(symbol)) if change.is_modified(symbol) => &change.current.file(symbol.file).path,
        _ if is_line_new => path,
        _ => candidates.names.get(&problem.name).or(candidates.origins.get(&problem.file)).unwrap_or(path),
    }
}

/// The members of a removed type are part of that one cause.
fn get_root_cause(change: &Change, cause: CauseSymbol) -> CauseSymbol {
    let CauseSymbol::Removed(symbol) = cause else { return cause };
    let is_removed_type =
        |&owner: &SymbolId| change.declarations.removed.contains(&owner) && change.base.symbol(owner).kind.is_type();
    CauseSymbol::Removed(change.base.parent_of(symbol).filter(is_removed_type).unwrap_or(symbol))
}

fn get_excerpt(text: &str, line: Span, offset: usize) -> String {
    let start = text.ceil_char_boundary(offset.saturating_sub(MAX_CONTEXT_BYTES).max(line.start as usize));
    let end = text.floor_char_boundary((offset + MAX_CONTEXT_BYTES).min(line.end as usize));
    text.get(start..end).unwrap_or_default().trim_start_matches(cairn_workspace::BOM).trim().to_owned()
}
