//! What the steps break: found by comparing the code before and after them, or declared by `changes:`.

use cairn_change::find_override_group;
use cairn_diagnostics::{Diagnostic as CodeDiagnostic, compare_snapshots};
use cairn_index::{Confidence, FileId, Snapshot, SymbolId};
use cairn_language_api::ReferenceKind;
use cairn_protocol::check;
use cairn_workspace::RelPath;

use super::Checker;
use super::mentions::words;
use crate::{Code, Diagnostic, Located, Operation, Severity};

/// One cause, with the code that it breaks.
pub(super) struct Breakage {
    /// Of the step that is responsible.
    pub position: usize,
    pub at: Located,
    pub kind: BreakageKind,
    pub users: Vec<User>,
}

pub(super) enum BreakageKind {
    /// A flexible step says that it will change the signature of this symbol.
    Declared(String),
    /// The staged code has this diagnostic. `is_in_new_code` if the responsible step wrote the broken lines.
    Staged { diagnostic: CodeDiagnostic, is_in_new_code: bool },
}

pub(super) struct User {
    pub path: RelPath,
    pub line: u32,
    /// The declarations around the use, innermost first.
    pub containers: Vec<String>,
    pub severity: Severity,
}

impl Checker<'_> {
    /// Records what is broken after all staged operations. A later operation may have fixed what an earlier one broke.
    pub(super) fn record_staged_breakages(&mut self) {
        let staged = self.staging.snapshot().clone();
        // A refactoring also stages tracked files that the index leaves out.
        let differing_paths = staged.list_differing_paths(&self.start).into_iter();
        let read_unindexed = |path: RelPath| self.start.read(&path).ok()?.map(|text| (path, Some(text)));
        let base =
            self.start.fork(differing_paths.filter(|path| self.start.id_of(path).is_none()).filter_map(read_unindexed));
        self.record_differences(&base, &staged);
    }

    pub(super) fn record_differences(&mut self, base: &Snapshot, current: &Snapshot) {
        let report = compare_snapshots(base, current);
        for diagnostic in report.diagnostics {
            // Of the operation that wrote a use and the one that changed its declaration, the later one broke it.
            let cause = diagnostic.cause.as_ref();
            let declaration_file = cause.map(|cause| &cause.file).filter(|&file| self.writers.contains_key(file));
            let declaration_writer =
                self.find_responsible_operation(declaration_file.unwrap_or(&diagnostic.origin), cause);
            let is_use_new =
                diagnostic.code == check::Code::ParseError || diagnostic.sites.iter().all(|site| site.is_changed);
            let use_writer = is_use_new.then(|| self.find_responsible_operation(&diagnostic.file, cause));
            let use_writer = use_writer.filter(|(position, _)| *position >= declaration_writer.0);
            let is_in_new_code = use_writer.is_some();
            let (position, at) = use_writer.unwrap_or(declaration_writer);
            let create_user = |site: &check::DiagnosticSite| User {
                path: site.file.clone(),
                line: site.line,
                containers: site.containers.clone(),
                severity: diagnostic.severity,
            };
            let users = diagnostic.sites.iter().map(create_user).collect();
            self.breakages.push(Breakage {
                position,
                at,
                kind: BreakageKind::Staged { diagnostic, is_in_new_code },
                users,
            });
        }
        for file in report.unchecked {
            let (_, at) = self.find_responsible_operation(&file.file, None);
            let message = format!("{} could not be checked ({}); check it with the compiler", file.file, file.reason);
            self.report.diagnostics.push(Diagnostic::warning(Code::MissedCaller, &at, message));
        }
    }

    /// Returns the last operation that changed `path`, preferring one whose text names `cause`.
    fn find_responsible_operation(&self, path: &RelPath, cause: Option<&check::Cause>) -> (usize, Located) {
        let name = cause.map(|cause| crate::apply::last_name(&cause.name));
        let names_cause = |(_, operation): &&(usize, &Operation)| {
            operation.block().zip(name).is_some_and(|(block, name)| words(block).any(|word| word == name))
        };
        let writers = self.writers.get(path).map_or(&[][..], Vec::as_slice);
        let any_writer = || self.writers.values().flatten().min_by_key(|(_, operation)| operation.subject().span.start);
        match writers.iter().rfind(names_cause).or(writers.last()).or_else(any_writer) {
            Some(&(position, operation)) => (position, operation.subject().clone()),
            None => (0, self.steps[0].heading.with(String::new())),
        }
    }

    /// Notes a flexible step's `changes:`.
    pub(super) fn note_declared_breakage(&mut self, name: &Located, symbol: SymbolId) {
        self.staging.load_unindexed_sources(&[crate::apply::last_name(name)]);
        let snapshot = self.staging.snapshot();
        let family = find_override_group(snapshot, symbol);
        let sites = snapshot.uses_of(&family).sites.into_iter();
        let sites = sites.filter(|site| !matches!(site.reference.kind, ReferenceKind::Import | ReferenceKind::Alias));
        let callers = sites.map(|site| {
            let is_certain = site.confidence() == Some(Confidence::Certain);
            let severity = if is_certain { Severity::Error } else { Severity::Warning };
            User { severity, ..User::new(snapshot, site.file, site.reference.line, site.container()) }
        });
        let members = family[1..]
            .iter()
            .map(|&member| User::new(snapshot, member.file, snapshot.symbol(member).line, Some(member)));
        let kind = BreakageKind::Declared(snapshot.qualified_name_of(symbol));
        let users = callers.chain(members).collect();
        self.breakages.push(Breakage { position: self.begun - 1, at: name.clone(), kind, users });
    }
}

impl User {
    fn new(snapshot: &Snapshot, file: FileId, line: u32, container: Option<SymbolId>) -> Self {
        let containers = std::iter::successors(container, |&symbol| snapshot.parent_of(symbol));
        let containers = containers.map(|symbol| snapshot.name_of(symbol).to_owned()).collect();
        Self { path: snapshot.file(file).path.clone(), line, containers, severity: Severity::Error }
    }
}
