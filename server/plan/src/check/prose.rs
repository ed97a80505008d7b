//! Checks backticked names in prose. Prose may speak of anything, so these are warnings, and sparing ones.

use cairn_change::Patterns;
use cairn_language_api::{LanguageId, list_conventions};

use super::Checker;
use super::history::added_lines;
use super::mentions::{
    code_spans, file_and_line, file_part, looks_like_path, looks_like_symbol, speaks_of_adding, words,
};
use super::scope::no_file;
use super::unknown::suggest;
use crate::apply::{find_symbol, last_name};
use crate::{Code, Diagnostic, Located, Operation, Severity, Step};

/// A mention that the code does not bear out.
pub(super) struct UnresolvedMention {
    mention: Located,
    /// The words just before it say that it is new.
    is_introduced: bool,
}

impl<'a> Checker<'a> {
    /// What a step's prose mentions that is not there before the step. Its lines are checked for drift on the way.
    pub(super) fn find_unresolved_in_prose(&mut self, step: &'a Step) -> Vec<UnresolvedMention> {
        for phase in self.plan.phases_opened_by(step) {
            let unresolved_mentions = self.find_unresolved_mentions(&phase.prose_lines);
            self.report_unresolved_mentions(unresolved_mentions, true);
        }
        self.find_unresolved_mentions(&step.prose_lines)
    }

    pub(super) fn find_unresolved_mentions(&mut self, lines: &[Located]) -> Vec<UnresolvedMention> {
        let mut unresolved_mentions = Vec::new();
        for line in lines {
            for mention in code_spans(line) {
                if self.is_known(&mention) {
                    self.check_line(&mention, line);
                } else {
                    let lead: Vec<_> =
                        line[..mention.span.start - line.span.start].split_whitespace().rev().take(5).collect();
                    unresolved_mentions
                        .push(UnresolvedMention { mention, is_introduced: speaks_of_adding(&lead.join(" ")) });
                }
            }
        }
        unresolved_mentions
    }

    fn is_known(&mut self, mention: &Located) -> bool {
        let name = mention.trim_end_matches("()");
        if looks_like_path(name) {
            let (file, _) = file_and_line(name);
            if name.contains("::") {
                return self.history.is_promised(last_name(name))
                    || self.staging.snapshot().lookup_all(name).is_ok_and(|found| !found.is_empty());
            }
            let ending = format!("/{file}");
            return self.history.is_promised(file)
                || self.staging.locate(file).is_ok_and(|path| self.staging.exists(&path))
                || self.staging.files_below("").any(|path| path.ends_with(&ending))
                // `response.json` and `Node.js` are no files.
                || (!file.contains('/') && !has_primary_extension(file));
        }
        if !looks_like_symbol(mention) {
            return true;
        }
        let (first, last) = (words(name).next().unwrap_or(name), last_name(name));
        let is_renamed = words(name).any(|word| self.history.renames.contains_key(word));
        if first == last {
            let is_plain_word = !name.contains('_') && !name.chars().skip(1).any(char::is_uppercase);
            let is_constant = !name.contains(char::is_lowercase);
            return (!is_renamed && (is_plain_word || is_constant && !name.contains('_')) && name == mention.value)
                || self.is_in_use(name);
        }
        let owner_is_ours = self.staging.snapshot().lookup_all(first).is_ok_and(|found| !found.is_empty());
        if owner_is_ours || first == "crate" || is_renamed {
            self.is_in_use(last) && (!is_renamed || self.is_in_use(first))
        } else {
            !first.starts_with(char::is_uppercase) || self.is_known(&mention.with(first.to_owned()))
        }
    }

    /// Whether the code, the plan or a standard library has this name.
    fn is_in_use(&mut self, name: &str) -> bool {
        self.history.is_promised(name)
            || list_conventions()
                .flat_map(|language| language.list_standard_names().split(' '))
                .any(|standard| standard == name)
            || self.staging.mentions(name)
            || (!self.history.renames.contains_key(name) && self.is_in_step_files(name))
    }

    /// Parameters, local variables and keys in strings are not indexed, so the step's own files are read for them.
    fn is_in_step_files(&self, name: &str) -> bool {
        const MAX_FILES: usize = 100;
        let Some(step) = self.begun.checked_sub(1).map(|position| self.steps[position]) else { return false };
        let listed = step.files.iter().flatten().chain(step.operations.iter().map(Operation::subject));
        let paths = listed.flat_map(|pattern| {
            let matcher = Patterns::new([pattern.as_str()]);
            let below = self.staging.files_below(self.get_literal_prefix(pattern));
            below.filter(move |path| matcher.matches(path)).map(|path| path.as_str()).chain([pattern.as_str()])
        });
        let mut texts = paths.take(MAX_FILES).filter_map(|path| self.staging.read(path).ok());
        texts.any(|(_, text)| text.contains(name) && words(&text).any(|word| word == name))
    }

    /// Reports those that are still unknown now. An `overview` speaks of the whole plan, so only typos count in it.
    pub(super) fn report_unresolved_mentions(&mut self, unresolved_mentions: Vec<UnresolvedMention>, overview: bool) {
        for UnresolvedMention { mention, is_introduced } in unresolved_mentions {
            let name = mention.with(mention.trim_end_matches("()").to_owned());
            let is_file = looks_like_path(&name) && !name.contains("::");
            let key = if is_file { file_and_line(&name).0 } else { last_name(&name) };
            let is_made = self.later_maker(key).is_some();
            if self.is_known(&mention) || (is_made && (overview || is_introduced)) {
                continue;
            }
            let diagnostic = if is_file {
                let file = Located { span: name.span.start..name.span.start + key.len(), ..name.with(key.to_owned()) };
                self.judge_file(&file, no_file(&file))
            } else if file_part(&name).is_some() {
                find_symbol(self.staging.snapshot(), &name, |_| true)
                    .err()
                    .and_then(|diagnostic| self.judge_symbol(&name, diagnostic))
            } else {
                Some(self.judge_name(&name, key))
            };
            let is_plain_mistake = |diagnostic: &Diagnostic| {
                let is_close = |edit: &crate::FixEdit| strsim::osa_distance(&edit.text, &name) <= 2;
                self.history.renames.contains_key(key)
                    || diagnostic.fixes.iter().flat_map(|fix| &fix.edits).any(is_close)
            };
            match diagnostic.filter(|diagnostic| is_plain_mistake(diagnostic) || !(overview || is_introduced)) {
                Some(diagnostic) => {
                    self.report.diagnostics.push(Diagnostic { severity: Severity::Warning, ..diagnostic })
                }
                None if overview => {}
                None => self.history.promise_name(&self.plan.text[name.span]),
            }
        }
    }

    fn judge_name(&mut self, name: &Located, short: &str) -> Diagnostic {
        let message = format!("there is no symbol `{}`; check the name, or list it under `creates:`", name.value);
        let failure = Diagnostic::warning(Code::UnknownSymbol, name, message);
        match (self.as_renamed(name, &failure), self.later_maker(short)) {
            (Some(renamed), _) => renamed,
            (None, Some(maker)) => self.too_early(short, maker, failure),
            (None, None) => suggest(failure, self.near_symbols(name)),
        }
    }

    /// Code written into a plan can use a name that an earlier step takes away.
    pub(super) fn check_added_code(&mut self, operation: &Operation) {
        let is_source = LanguageId::of_path(operation.subject()).is_some();
        let Some(block) = operation.block().filter(|_| is_source && !self.history.renames.is_empty()) else { return };
        let is_call =
            |line: &str, word: &str| line.contains(&format!("{word}(")) && !line.trim_start().starts_with('/');
        let used = added_lines(operation).flat_map(|line| words(line).filter(move |word| is_call(line, word)));
        let stale: Vec<_> = used.filter_map(|word| Some((word, *self.history.renames.get(word)?))).collect();
        for (old, (new, step)) in stale {
            if self.later_definitions.maker(&self.steps, old).is_none() && !self.is_in_use(old) {
                let message = format!("this code calls `{old}`, which step {} renames to `{new}`", step.id);
                let warning = Diagnostic::warning(Code::UnknownSymbol, operation.subject(), message);
                self.report.diagnostics.push(Diagnostic { fixes: vec![self.respell(block, old, new)], ..warning });
            }
        }
    }
}

/// Whether `file` ends in the first extension of its language. The others also end the names of products.
fn has_primary_extension(file: &str) -> bool {
    LanguageId::of_path(file)
        .is_some_and(|language| file.rsplit('.').next() == language.spec().extensions.first().copied())
}
