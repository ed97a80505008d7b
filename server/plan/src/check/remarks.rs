//! A path may have a remark after it, and a file's name may look like that, as `tests (copy)` does. Nothing is guessed.

use super::Checker;
use crate::{Code, Diagnostic, Fix, Located, Operation};

/// What can end a path that is written without quotes.
const ENDS: [&str; 6] = [",", " (", " -", " →", " =>", " #"];
/// No system allows a longer name.
const MAX_NAME_BYTES: usize = 255;

impl<'a> Checker<'a> {
    /// An operation's remark must also be plainly no part of its path, since what is created is not there to tell.
    pub(super) fn check_paths_are_whole(&mut self, operation: &Operation) {
        for path in operation.paths() {
            let looks_whole = path.rsplit('/').next().is_some_and(|name| name.is_empty() || name.contains('.'));
            let remark = self.endings_of(path).next().filter(|rest| !looks_whole && is_remark(rest));
            if !self.check_path_is_whole(path) {
                self.report.diagnostics.extend(remark.map(|rest| unclear(path, rest)));
            }
        }
    }

    /// Reports a path that names a file if more of its line is read with it, and says whether it did.
    pub(super) fn check_path_is_whole(&mut self, path: &Located) -> bool {
        if let Some(diagnostic) = self.find_bracket_ambiguity(path) {
            self.report.diagnostics.push(diagnostic);
            return true;
        }
        let exists = |rest: &&str| {
            self.staging.locate(&format!("{}{rest}", path.value)).is_ok_and(|longer| self.staging.exists(&longer))
        };
        let longer = self.endings_of(path).find(exists);
        self.report.diagnostics.extend(longer.map(|rest| unclear(path, rest)));
        longer.is_some()
    }

    /// `[id]` is read as a list that holds `id`, and may also be the name of a directory.
    fn find_bracket_ambiguity(&self, path: &Located) -> Option<Diagnostic> {
        let span = path.span.start.checked_sub(1)?..path.span.end + 1;
        let name = self.plan.text.get(span.clone()).filter(|text| text.starts_with('[') && text.ends_with(']'))?;
        self.staging.locate(name).ok().filter(|real| self.staging.exists(real))?;
        let quote = |text: &str| Fix::replace(format!("Change to `{text}`"), span.clone(), format!("`{text}`"));
        let message = format!("is the path `{name}` or `{}`? Put the one that you mean in backticks", path.value);
        Some(Diagnostic { fixes: vec![quote(name), quote(path)], ..Diagnostic::error(Code::Syntax, path, message) })
    }

    /// The stretches of its line by which a path could go on, shortest first.
    fn endings_of(&self, path: &Located) -> impl Iterator<Item = &'a str> + use<'a> {
        let rest = &self.plan.text[path.span.end..];
        let rest = rest[..rest.floor_char_boundary(MAX_NAME_BYTES)].split(['\r', '\n']).next().unwrap_or_default();
        let rest = if rest.starts_with([' ', ',']) { rest.trim_end() } else { "" };
        let is_end = move |&at: &usize| at == rest.len() || ENDS.iter().any(|end| rest[at..].starts_with(end));
        (1..=rest.len()).filter(move |&at| rest.is_char_boundary(at)).filter(is_end).map(move |at| &rest[..at])
    }
}

fn is_remark(rest: &str) -> bool {
    rest.starts_with(" (") || crate::parse::REMARKS.iter().any(|mark| rest.starts_with(mark))
}

fn unclear(path: &Located, rest: &str) -> Diagnostic {
    let (short, long) = (&path.value, format!("{}{rest}", path.value));
    let quote =
        |text: &str, end| Fix::replace(format!("Change to `{text}`"), path.span.start..end, format!("`{text}`"));
    let message = format!("is the path `{long}` or `{short}`? Put the one that you mean in backticks");
    let fixes = vec![quote(&long, path.span.end + rest.len()), quote(short, path.span.end)];
    Diagnostic { fixes, ..Diagnostic::error(Code::Syntax, path, message) }
}
