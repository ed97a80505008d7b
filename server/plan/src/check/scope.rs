//! Checks what a step declares about itself: `files:`, `symbols:`, `changes:` and `creates:`.

use cairn_change::{Bounds, Patterns};
use cairn_index::SymbolId;
use cairn_workspace::RelPath;

use super::Checker;
use super::mentions::{looks_like_path, speaks_of_adding};
use super::unknown::suggest;
use crate::apply::{find_symbol, patterns};
use crate::{Code, Diagnostic, Located, Operation, Severity, Step, StepKind};

pub(super) fn no_file(path: &Located) -> Diagnostic {
    Diagnostic::error(Code::UnknownFile, path, format!("there is no file {}; check the path", path.value))
}

impl<'a> Checker<'a> {
    pub(super) fn get_literal_prefix<'p>(&self, pattern: &'p str) -> &'p str {
        Patterns::get_literal_prefix(pattern, &self.staging)
    }

    pub(super) fn is_glob(&self, pattern: &str) -> bool {
        self.get_literal_prefix(pattern) != pattern
    }

    /// Reports a malformed `pattern` that does not name what a step creates. Returns `true` if it is valid.
    pub(super) fn check_pattern_syntax(&mut self, pattern: &Located) -> bool {
        let error = Patterns::find_syntax_error(pattern, &self.staging);
        let Some(error) = error.filter(|_| self.later_definitions.maker(&self.steps, pattern).is_none()) else {
            return true;
        };
        let message =
            format!("`{}` is neither a valid pattern ({error}) nor an existing path; correct it", pattern.value);
        self.report.diagnostics.push(Diagnostic::error(Code::Syntax, pattern, message));
        false
    }

    /// The real path of a path, or of a pattern's literal prefix. Reports one that is malformed or leads outside.
    pub(super) fn locate(&mut self, pattern: &Located) -> Option<RelPath> {
        if !self.check_pattern_syntax(pattern) {
            return None;
        }
        let located = self.staging.locate(self.get_literal_prefix(pattern));
        let report =
            |error: &_| self.report.diagnostics.push(Diagnostic::error(Code::OutOfScope, pattern, format!("{error}")));
        located.inspect_err(report).ok()
    }

    pub(super) fn check_files(&mut self, step: &'a Step, bounds: &Bounds) {
        let scope = Bounds { files: None, ..bounds.clone() };
        let opens_phase = self.plan.phases_opened_by(step).next().is_some();
        let is_due = |pattern: &&Located| step.span.contains(&pattern.span.start) || opens_phase;
        for pattern in step.files.iter().flatten().filter(is_due) {
            self.check_path_is_whole(pattern);
            let Some(path) = self.locate(pattern) else { continue };
            let is_plain = !self.is_glob(pattern);
            if let Err(violation) = scope.allows(&path) {
                // A directory or a pattern needs only to overlap the plan's scope.
                let matcher = patterns(std::slice::from_ref(pattern)).resolve(&self.staging);
                let probe = RelPath::new(&pattern.replace("**", "*").replace('*', "new"));
                let mut inside = self.staging.files_below(&path).filter(|file| matcher.matches(file));
                let overlaps = inside.any(|file| scope.contains_path(file))
                    || probe.is_ok_and(|probe| !is_plain && scope.contains_path(&probe))
                    || self.plan.scope.include.iter().any(|included| {
                        self.get_literal_prefix(included).len() > path.len()
                            && matcher.matches(included)
                            && !scope.exclude.matches(included)
                    });
                if !overlaps {
                    self.report.diagnostics.push(self.plan.out_of_scope(step, pattern, &[violation]));
                    continue;
                }
            }
            if !self.staging.exists(&path) && !self.is_created_artifact(&path) {
                self.check_missing_file(step, pattern, &path);
            }
        }
    }

    fn is_created_artifact(&self, path: &RelPath) -> bool {
        self.plan.get_lookup_tables().created_artifacts.contains(path.as_str())
    }

    /// A step may well create what its `files:` lists, so this is a warning, and only where nothing says that it will.
    fn check_missing_file(&mut self, step: &'a Step, pattern: &'a Located, path: &RelPath) {
        let is_own = |(_, by): &(_, &Step)| by.id == step.id;
        let is_inherited = !step.span.contains(&pattern.span.start);
        let departure = self.history.departures.get(path);
        if self.is_glob(pattern) || is_inherited || departure.is_some_and(is_own) || self.history.is_promised(pattern) {
            return;
        }
        let may_add = step.kind == StepKind::Flexible
            && (!step.creates.is_empty() || speaks_of_adding(&step.title) || speaks_of_adding(&step.prose));
        let diagnostic = if departure.is_some() || self.later_maker(pattern).is_some() {
            self.judge_file(pattern, no_file(pattern))
        } else {
            let near = self.near_file(path);
            let is_typo = near.as_ref().is_some_and(|(_, is_typo)| *is_typo);
            let may_add = may_add || step.has_run();
            (is_typo || !may_add).then(|| {
                let mut diagnostic = suggest(no_file(pattern), near.map(|(near, _)| near));
                diagnostic.message += " If the step creates it, say so with `creates:`";
                Diagnostic { severity: Severity::Warning, ..diagnostic }
            })
        };
        if diagnostic.is_none() {
            self.history.promise_name(pattern);
        }
        self.report.diagnostics.extend(diagnostic);
    }

    /// An operation that did not play has no change set, but the paths that it names are bound all the same.
    pub(super) fn check_named_paths(&mut self, step: &Step, operation: &Operation, bounds: &Bounds) {
        for path in operation.paths() {
            let real = self.staging.locate(path).ok().filter(|real| self.staging.files_below(real).next().is_none());
            if let Some(violation) = real.and_then(|real| bounds.allows(&real).err()) {
                self.report.diagnostics.push(self.plan.out_of_scope(step, path, &[violation]));
            }
        }
    }

    pub(super) fn check_symbols(&mut self, step: &'a Step, bounds: &Bounds) {
        for name in &step.symbols {
            self.find_in_bounds(step, name, bounds);
        }
        for name in &step.changes {
            if let Some(symbol) = self.find_in_bounds(step, name, bounds).filter(|_| step.kind == StepKind::Flexible) {
                self.note_declared_breakage(name, symbol);
            }
        }
        for name in step.creates.iter().filter(|_| step.kind == StepKind::Flexible) {
            self.check_new(name, bounds);
        }
    }

    fn find_in_bounds(&mut self, step: &Step, name: &Located, bounds: &Bounds) -> Option<SymbolId> {
        let snapshot = self.staging.snapshot().clone();
        let verdict = |symbol: SymbolId| bounds.allows(&snapshot.file(symbol.file).path);
        let found = find_symbol(&snapshot, name, |symbol| verdict(symbol).is_ok());
        let diagnostic = match &found {
            Ok(symbol) => verdict(*symbol)
                .err()
                .filter(|_| !step.is_read_only())
                .map(|violation| self.plan.out_of_scope(step, name, &[violation])),
            Err(failure) => self.judge_symbol(name, failure.clone()),
        };
        // What a phase lists is shared by its steps, and need not be in reach of each.
        let applies =
            |diagnostic: &Diagnostic| step.span.contains(&name.span.start) || diagnostic.code != Code::OutOfScope;
        self.report.diagnostics.extend(diagnostic.filter(applies));
        found.ok()
    }

    fn check_new(&mut self, name: &Located, bounds: &Bounds) {
        let place = if looks_like_path(name) && !name.contains("::") {
            self.staging.locate(name).ok().filter(|path| self.staging.exists(path)).map(|path| path.to_string())
        } else {
            let snapshot = self.staging.snapshot();
            let is_rival = |&symbol: &SymbolId| {
                bounds.contains_path(&snapshot.file(symbol.file).path)
                    && (snapshot.parent_of(symbol).is_none() || name.contains([':', '.']))
            };
            snapshot
                .lookup_all(name)
                .unwrap_or_default()
                .into_iter()
                .find(is_rival)
                .map(|symbol| snapshot.address_of(symbol))
        };
        let taken = |place| format!("{place} exists already; choose another name, or drop it from `creates:`");
        self.report.diagnostics.extend(place.map(|place| Diagnostic::warning(Code::NameCollision, name, taken(place))));
    }
}
