//! Explains a name or a path that is not there: it was renamed, it is made later, it may yet appear, or it is a typo.

use cairn_index::LookupError;
use cairn_workspace::RelPath;

use super::Checker;
use super::dependencies::move_after;
use super::mentions::{file_part, words};
use crate::apply::last_name;
use crate::{Code, Diagnostic, Located, Operation, Severity, Step};

impl<'a> Checker<'a> {
    /// What to report of an operation that does not play, if anything.
    pub(super) fn judge_failure(&mut self, operation: &Operation, failure: Diagnostic) -> Option<Diagnostic> {
        let subject = operation.subject();
        match operation {
            // The step that the user answered for may be preceded by one that shifts lines.
            _ if failure.code == Code::StaleLine && failure.span != subject.span => {
                Some(self.unless_changed(None, failure))
            }
            Operation::Rename { .. } => self.judge_symbol(subject, failure),
            _ if failure.code == Code::UnknownFile => self.judge_file(subject, failure),
            // A command can remove the repository or the ignored files first.
            _ if failure.code == Code::UnsafeChange && self.steps[..self.begun].iter().any(|step| step.has_run()) => {
                Some(self.unless_changed(None, failure))
            }
            Operation::Edit { diff, .. } if failure.code == Code::PatchMismatch => {
                Some(self.judge_mismatch(subject, diff, failure))
            }
            _ => Some(failure),
        }
    }

    /// `failure` is what looking `name` up gave.
    pub(super) fn judge_symbol(&mut self, name: &Located, failure: Diagnostic) -> Option<Diagnostic> {
        let (file, short) = (file_part(name), last_name(name));
        let path = file.and_then(|file| RelPath::new(file).ok());
        match failure.code {
            Code::UnknownSymbol | Code::UnknownFile if self.history.is_promised(short) => None,
            Code::UnknownFile => self.judge_file(&name.with(file.unwrap_or(name).to_owned()), failure),
            Code::StaleLine => Some(self.unless_changed(path.as_ref(), failure)),
            Code::UnknownSymbol => {
                if let Some(renamed) = self.as_renamed(name, &failure) {
                    return Some(renamed);
                }
                if let Some(maker) = self.later_maker(short) {
                    return Some(self.too_early(short, maker, failure));
                }
                let near = self.near_symbols(name);
                Some(self.unless_changed(path.as_ref(), suggest(failure, near)))
            }
            _ => Some(failure),
        }
    }

    /// `failure` says that `path` is missing.
    pub(super) fn judge_file(&mut self, path: &Located, failure: Diagnostic) -> Option<Diagnostic> {
        let Ok(real) = RelPath::new(path) else { return Some(failure) };
        if self.history.is_promised(path) {
            return None;
        }
        if let Some((_, step)) = self.history.departures.get(&real) {
            let Some(now) = self.history.follow(&real) else {
                let message = format!("{real} is deleted by step {}; do this before that step", step.id);
                return Some(self.unless_changed(Some(&real), Diagnostic { message, ..failure }));
            };
            let message = format!("{real} is moved by step {}; it is {now} by now", step.id);
            return Some(Diagnostic { message, ..failure }.or_write(now.as_str()));
        }
        if let Some(maker) = self.later_maker(path) {
            return Some(self.too_early(path, maker, failure));
        }
        let near = self.near_file(&real).map(|(near, _)| near);
        Some(self.unless_changed(Some(&real), suggest(failure, near)))
    }

    fn judge_mismatch(&mut self, path: &Located, diff: &Located, mut failure: Diagnostic) -> Diagnostic {
        let Ok((real, text)) = self.staging.read(path) else { return failure };
        let present: std::collections::HashSet<_> = words(&text).collect();
        let quoted = diff.lines().filter(|line| !line.starts_with(['+', '@'])).flat_map(words);
        for word in quoted.filter(|word| !present.contains(word)) {
            if let Some((new, step)) = self.history.renames.get(word) {
                failure.message += &format!("; step {} renames `{word}` to `{new}`", step.id);
                failure.fixes.push(self.respell(diff, word, new));
                return failure;
            } else if let Some(maker) = self.later_maker(word) {
                return self.too_early(word, maker, failure);
            } else if self.history.is_promised(word) {
                failure.severity = Severity::Warning;
            }
        }
        self.unless_changed(Some(&real), failure)
    }

    /// The fix that changes a word throughout a part of the plan.
    pub(super) fn respell(&self, part: &Located, old: &str, new: &str) -> crate::Fix {
        let text = &self.plan.text[part.span.clone()];
        let edit = |word: &str| {
            let start = part.span.start + (word.as_ptr() as usize - text.as_ptr() as usize);
            crate::FixEdit { span: start..start + word.len(), text: new.to_owned() }
        };
        let edits = words(text).filter(|&word| word == old).map(edit).collect();
        crate::Fix { title: format!("Change `{old}` to `{new}`"), edits }
    }

    /// The diagnostic for a name of which an earlier step renames some part.
    pub(super) fn as_renamed(&self, name: &Located, failure: &Diagnostic) -> Option<Diagnostic> {
        let symbol = &name[file_part(name).map_or(0, str::len)..];
        let (old, (new, step)) = words(symbol).rev().find_map(|word| Some((word, self.history.renames.get(word)?)))?;
        let message = format!("`{old}` is renamed by step {}; it is `{new}` by now", step.id);
        let mut fix = self.respell(name, old, new);
        fix.edits.drain(..fix.edits.len().saturating_sub(1));
        Some(Diagnostic { message, fixes: vec![fix], ..failure.clone() })
    }

    pub(super) fn later_maker(&self, name_or_path: &str) -> Option<&'a Step> {
        let position =
            self.later_definitions.maker(&self.steps, name_or_path).filter(|&position| position >= self.begun)?;
        Some(self.steps[position])
    }

    pub(super) fn too_early(&self, what: &str, maker: &Step, failure: Diagnostic) -> Diagnostic {
        let message = format!("`{what}` is only made by step {}, which comes later; put that step first", maker.id);
        let user = self.begun.checked_sub(1).map(|position| self.steps[position]);
        let fixes = user.and_then(|user| move_after(self.plan, user, maker)).into_iter().collect();
        Diagnostic { code: Code::Order, message, fixes, ..failure }
    }

    /// What a flexible step or a command might yet make true is only a warning.
    fn unless_changed(&self, path: Option<&RelPath>, mut failure: Diagnostic) -> Diagnostic {
        if let Some(step) = self.history.may_have_changed(path) {
            failure.severity = Severity::Warning;
            failure.message += &format!(" (step {} may change that, so it is checked again when it is due)", step.id);
        }
        failure
    }

    /// Similar names, written the way `name` is.
    pub(super) fn near_symbols(&mut self, name: &str) -> Vec<String> {
        let Some(left) = self.searches_left.checked_sub(1) else { return Vec::new() };
        self.searches_left = left;
        let snapshot = self.staging.snapshot();
        let Err(LookupError::Unknown(near)) = snapshot.lookup(name) else { return Vec::new() };
        let spell = |&symbol| match file_part(name) {
            Some(_) => snapshot.address_of(symbol),
            None if last_name(name) == name => snapshot.name_of(symbol).to_owned(),
            None => snapshot.qualified_name_of(symbol),
        };
        let mut names: Vec<_> = near.iter().take(3).map(spell).collect();
        names.dedup();
        names
    }

    /// The path most like a missing one, and whether it is so like it that a typo is the only fair reading.
    pub(super) fn near_file(&self, path: &RelPath) -> Option<(String, bool)> {
        self.path_searches_left.set(self.path_searches_left.get().checked_sub(1)?);
        let directory = path.parent()?;
        let name = path.file_name();
        let entries = self.staging.files_below(&directory).map(|file| {
            let start = directory.len() + usize::from(!directory.is_empty());
            (&file[..file[start..].find('/').map_or(file.len(), |end| start + end)], start)
        });
        let close = entries.filter(|(entry, _)| entry.len().abs_diff(path.len()) <= 3);
        let scored = close
            .map(|(entry, start)| (strsim::osa_distance(&entry[start..].to_lowercase(), &name.to_lowercase()), entry));
        let stem = name.split('.').next().map_or(0, str::len);
        if let Some((distance, entry)) = scored.min().filter(|(distance, _)| *distance <= (stem / 3).min(3)) {
            return Some((entry.to_owned(), distance <= 2));
        }
        let same_name_files =
            self.staging.files_below("").filter(|file| file.ends_with(name) && file.file_name() == name);
        let (distance, file) = same_name_files.take(200).map(|file| (strsim::osa_distance(file, path), file)).min()?;
        Some((file.to_string(), distance <= 2))
    }
}

pub(super) fn suggest(mut failure: Diagnostic, near: impl IntoIterator<Item = String>) -> Diagnostic {
    for (position, name) in near.into_iter().enumerate() {
        if position == 0 {
            let cause = failure.message.split(';').next().unwrap_or_default();
            failure.message = format!("{cause}; did you mean `{name}`?");
        }
        failure = failure.or_write(name);
    }
    failure
}
