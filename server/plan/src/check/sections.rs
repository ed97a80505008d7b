//! Checks Scope, Context, Critical Files and Artifacts.

use cairn_change::{ChangeSet, Patterns, Staging};
use cairn_index::Snapshot;
use cairn_workspace::RelPath;

use super::Checker;
use super::mentions::{code_spans, critical_file, file_and_line, looks_like_symbol, speaks_of_adding, words};
use super::scope::no_file;
use super::unknown::suggest;
use crate::apply::{find_symbol, last_name};
use crate::{Artifact, ArtifactKind, Code, Diagnostic, Fix, Located, Severity, StepKind};

impl Checker<'_> {
    /// These sections speak of the code as it is before the first step.
    pub(super) fn check_opening_sections(&mut self) {
        let scope = &self.plan.scope;
        for (patterns, is_exclusion) in [(&scope.include, false), (&scope.exclude, true), (&scope.generated, false)] {
            patterns.iter().for_each(|pattern| self.check_scope_entry(pattern, is_exclusion));
        }
        let unresolved_mentions = self.find_unresolved_mentions(&self.plan.context_lines);
        self.report_unresolved_mentions(unresolved_mentions, true);
        for bullet in &self.plan.critical_files {
            self.check_critical_file(bullet);
        }
    }

    /// A plan may have been edited since its run began.
    pub(super) fn check_scope_syntax(&mut self) {
        let scope = &self.plan.scope;
        for pattern in scope.include.iter().chain(&scope.exclude).chain(&scope.generated) {
            self.check_pattern_syntax(pattern);
        }
    }

    /// A typo in `out:` would leave code unguarded. Paths that merely do not exist yet are fine.
    fn check_scope_entry(&mut self, pattern: &Located, is_exclusion: bool) {
        self.check_path_is_whole(pattern);
        if !self.check_pattern_syntax(pattern) {
            return;
        }
        let path = if is_exclusion {
            self.staging.locate(self.get_literal_prefix(pattern)).ok()
        } else {
            self.locate(pattern)
        };
        let Some(path) = path.filter(|path| !self.staging.exists(path) && self.later_maker(path).is_none()) else {
            return;
        };
        if let Some((near, true)) = self.near_file(&path) {
            let failure = Diagnostic::warning(Code::UnknownFile, pattern, format!("there is no {path}"));
            self.report.diagnostics.push(suggest(failure, [pattern.replacen(path.as_str(), &near, 1)]));
        }
    }

    fn check_critical_file(&mut self, bullet: &Located) {
        let Some(mention) = critical_file(bullet) else { return };
        let (file, _) = file_and_line(&mention);
        let file =
            Located { span: mention.span.start..mention.span.start + file.len(), ..mention.with(file.to_owned()) };
        let Ok(path) = self.staging.locate(&file) else { return };
        let ending = format!("/{path}");
        if self.staging.exists(&path) || self.staging.files_below("").any(|path| path.ends_with(&ending)) {
            let is_address = mention.contains("::") && self.later_maker(last_name(&mention)).is_none();
            let failure = is_address.then(|| find_symbol(self.staging.snapshot(), &mention, |_| true).err()).flatten();
            let diagnostic = failure.and_then(|failure| self.judge_symbol(&mention, failure));
            self.report
                .diagnostics
                .extend(diagnostic.map(|diagnostic| Diagnostic { severity: Severity::Warning, ..diagnostic }));
            self.check_line(&mention, bullet);
        } else if self.later_maker(&file).is_none() {
            let near = self.near_file(&path);
            let may_be_made = self.is_open_to_some_step(&path);
            let is_listed = self
                .steps
                .iter()
                .flat_map(|step| step.files.iter().flatten())
                .any(|pattern| pattern.value == file.value);
            if near.as_ref().is_some_and(|(_, is_typo)| *is_typo)
                || !(is_listed || may_be_made && speaks_of_adding(bullet))
            {
                let severity = if may_be_made { Severity::Warning } else { Severity::Error };
                let diagnostic = suggest(no_file(&file), near.map(|(near, _)| near));
                self.report.diagnostics.push(Diagnostic { severity, ..diagnostic });
            }
        }
    }

    /// Whether a flexible step or a command could change a path.
    fn is_open_to_some_step(&self, path: &RelPath) -> bool {
        let index = self.get_step_index();
        let is_open = |position: usize| {
            let step = self.steps[position];
            (step.has_run() || step.kind == StepKind::Flexible) && self.bounds[position].contains_path(path)
        };
        index.has_commands && self.scope.is_generated(path) || index.find_candidates(path).any(is_open)
    }

    /// Checks the line of a `FILE:LINE` against the file's length, and against the symbols that its sentence names.
    pub(super) fn check_line(&mut self, mention: &Located, sentence: &Located) {
        let (file, Some(line)) = file_and_line(mention) else { return };
        let Ok((path, text)) = self.staging.read(file) else { return };
        if self.history.may_have_changed(Some(&path)).is_some() {
            return;
        }
        let snapshot = self.staging.snapshot();
        let names: Vec<_> =
            code_spans(sentence).filter(|span| looks_like_symbol(span) && span.span != mention.span).collect();
        let in_file = |name: &Located| snapshot.lookup_all(&format!("{path}::{}", name.value)).unwrap_or_default();
        let symbols: Vec<_> = names.iter().flat_map(in_file).collect();
        let written = text.lines().nth((line as usize).wrapping_sub(1));
        let fits = |&id: &_| {
            let symbol = snapshot.symbol(id);
            (symbol.first_line..=symbol.last_line).contains(&line)
                || written.is_some_and(|written| words(written).any(|word| word == snapshot.name_of(id)))
        };
        let diagnostic = match symbols.first() {
            Some(&symbol) if !symbols.iter().any(fits) => {
                let (name, now) = (snapshot.name_of(symbol), snapshot.symbol(symbol).line);
                let message = format!("`{name}` is on line {now} of {path}, not {line}; update the line");
                Diagnostic::warning(Code::StaleLine, mention, message).or_write(format!("{file}:{now}"))
            }
            None if written.is_none() => {
                let message =
                    format!("{path} has {} lines, so no line {line}; update or drop it", text.lines().count());
                Diagnostic::warning(Code::StaleLine, mention, message).or_write(file)
            }
            _ => return,
        };
        self.report.diagnostics.push(diagnostic);
    }

    /// Each entry must be borne out by a step. The list may leave out edits, but not new or deleted files.
    pub(super) fn check_artifacts(&mut self, start: &Snapshot) {
        let Some(last) = self.plan.artifacts.last() else { return };
        let mut all = ChangeSet::default();
        self.report.changes.iter().for_each(|(_, changes)| all.append(changes.clone()));
        let start = Staging::new(start);
        for artifact in &self.plan.artifacts {
            let diagnostic = self.check_artifact(artifact, &all, &start);
            self.report.diagnostics.extend(diagnostic);
        }
        let listed = Patterns::new(self.plan.artifacts.iter().map(|artifact| artifact.path.as_str()));
        for (from, before, to, after) in all.by_file() {
            let kind = kind_of(before.exists(), after.exists());
            if kind != ArtifactKind::Modify && !listed.matches(from) && !listed.matches(to) {
                let entry = format!("{}: {to}", kind.as_str());
                let message = format!("the steps {} {to}, which Artifacts does not list; add it", kind.as_str());
                let rest = &self.plan.text[last.path.span.end..];
                let end = last.path.span.end + rest.find(['\r', '\n']).unwrap_or(rest.len());
                let fix =
                    Fix::replace(format!("Add `{entry}`"), end..end, format!("{}- {entry}", self.plan.line_end()));
                let warning = Diagnostic::warning(Code::ArtifactMismatch, &last.path, message);
                self.report.diagnostics.push(Diagnostic { fixes: vec![fix], ..warning });
            }
        }
    }

    fn check_artifact(&mut self, artifact: &Artifact, all: &ChangeSet, start: &Staging) -> Option<Diagnostic> {
        let (at, path) = (&artifact.path, self.locate(&artifact.path)?);
        let matcher = Patterns::new([at.as_str()]);
        let is_file = !self.is_glob(at) && start.files_below(&path).next().is_none();
        let mismatch = |message| Some(Diagnostic::warning(Code::ArtifactMismatch, at, message));
        if let Some(change) = all.get(&path) {
            let real = kind_of(change.before.exists(), change.after.exists());
            let is_moved = change.moved_from.is_some() || self.history.follow(&path).is_some_and(|now| *now != path);
            let listed = artifact.kind.filter(|&kind| kind != real && !(is_moved && kind == ArtifactKind::Modify))?;
            return mismatch(format!("the steps {} {path}, not {} it; correct one", real.as_str(), listed.as_str()));
        }
        if all.list_paths_below(&path).any(|changed| matcher.matches(changed)) {
            return None;
        }
        let is_open = self.is_open_to_some_step(&path) || self.history.may_have_changed(Some(&path)).is_some();
        let exists = start.exists(&path);
        match artifact.kind {
            Some(ArtifactKind::Modify | ArtifactKind::Delete)
                if is_file && !exists && !self.history.is_promised(at) =>
            {
                let diagnostic = suggest(no_file(at), self.near_file(&path).map(|(near, _)| near));
                Some(Diagnostic { severity: Severity::Warning, ..diagnostic })
            }
            Some(ArtifactKind::Create) if is_file && exists => {
                mismatch(format!("{path} exists already; say `modify:`"))
            }
            _ if is_open || self.history.is_promised(at) => None,
            _ if !is_file && start.files_below(&path).any(|file| self.is_open_to_some_step(file)) => None,
            _ => match self.scope.allows(&path) {
                Err(violation) if is_file => Some(Diagnostic::warning(Code::OutOfScope, at, violation.to_string())),
                _ => mismatch(format!("no step changes {}; add one, or drop this line", at.value)),
            },
        }
    }
}

fn kind_of(existed: bool, exists: bool) -> ArtifactKind {
    match (existed, exists) {
        (false, _) => ArtifactKind::Create,
        (true, true) => ArtifactKind::Modify,
        (true, false) => ArtifactKind::Delete,
    }
}
