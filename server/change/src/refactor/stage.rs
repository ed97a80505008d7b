//! From a rewrite to staged changes.

use std::collections::BTreeMap;

use cairn_language_api::refactor::text::LineIndex;
use cairn_language_api::refactor::{AmbiguousSite, Occurrence, Rewrite};
use cairn_workspace::RelPath;

use crate::answers::Answer;
use crate::{ChangeError, Content, SiteAnswers, SiteLocation, Staging};

impl Staging {
    /// An excluded reference in an unindexed file keeps its text, so verification is expected to report it.
    pub(super) fn remove_excluded_unindexed(&self, occurrences: &mut Vec<Occurrence>, answers: &SiteAnswers) {
        occurrences.retain(|Occurrence { path, line, .. }| {
            !self.is_unindexed(path) || answers.get_answer(path, *line) != Some(Answer::Exclude)
        });
    }

    fn is_editable(&self, path: &RelPath) -> bool {
        !self.is_unindexed(path) && self.is_listed(path) && self.read(path).is_ok()
    }
}

/// Applies the edits of the included sites. Fails if there is an obstacle or an ambiguous site with no answer.
/// `name` is the text to show of a long source line.
pub(super) fn apply_answers(
    staging: &Staging,
    rewrite: &mut Rewrite,
    answers: &SiteAnswers,
    name: &str,
) -> Result<(), ChangeError> {
    if !rewrite.obstacles.is_empty() {
        return Err(ChangeError::Blocked(staging.quote_occurrences(std::mem::take(&mut rewrite.obstacles), name)));
    }
    report_unindexed_edits(staging, rewrite)?;
    validate_answers(staging, rewrite, answers)?;
    let mut unanswered = Vec::new();
    let mut editable_files = BTreeMap::new();
    for AmbiguousSite { mut occurrence, edit } in std::mem::take(&mut rewrite.ambiguous_sites) {
        let path = &occurrence.path;
        let is_editable = *editable_files.entry(path.clone()).or_insert_with(|| staging.is_editable(path));
        let edit = edit.zip(rewrite.database.id_of(path)).filter(|_| is_editable);
        occurrence.is_includable = edit.is_some();
        match (answers.get_answer(path, occurrence.line), edit) {
            (Some(Answer::Exclude), _) => {}
            (Some(Answer::Include), Some(((span, text), file))) => rewrite.replace(file, span, text),
            (Some(Answer::Include), None) => {
                occurrence.reason += "; cairn has no edit for this line, so it can only be excluded";
                unanswered.push(occurrence);
            }
            (None, _) => unanswered.push(occurrence),
        }
    }
    if unanswered.is_empty() {
        Ok(())
    } else {
        Err(ChangeError::Ambiguous(staging.quote_occurrences(unanswered, name)))
    }
}

/// Rejects an included line that the operation would not change, and an excluded line that it must change.
fn validate_answers(staging: &Staging, rewrite: &Rewrite, answers: &SiteAnswers) -> Result<(), ChangeError> {
    let is_ambiguous = |location: &SiteLocation| {
        rewrite.ambiguous_sites.iter().any(|site| location.contains(&site.occurrence.path, site.occurrence.line))
    };
    let is_edited = |location: &SiteLocation| {
        let file = rewrite.database.id_of(&location.path).filter(|file| rewrite.edits.contains_key(file))?;
        let (_, text) = staging.read(&location.path).ok()?;
        Some(rewrite.is_edited(file, LineIndex::new(&text).get_line_span(&text, location.line?)?))
    };
    let is_stale = |location: &&SiteLocation| {
        location.line.is_some() && !is_ambiguous(location) && is_edited(location) != Some(true)
    };
    if let Some(location) = answers.included.iter().find(is_stale) {
        return Err(ChangeError::StaleSite(location.clone()));
    }
    match answers.excluded.iter().find(|location| !is_ambiguous(location) && is_edited(location) == Some(true)) {
        Some(location) => Err(ChangeError::RequiredSite(location.clone())),
        None => Ok(()),
    }
}

/// A file that the index leaves out is never rewritten, since the preview would show its text.
fn report_unindexed_edits(staging: &Staging, rewrite: &mut Rewrite) -> Result<(), ChangeError> {
    let database = rewrite.database;
    let unindexed_edits = rewrite.edits.extract_if(.., |&file, _| staging.is_unindexed(&database.file(file).path));
    for (file, edits) in unindexed_edits.collect::<Vec<_>>() {
        let lines = LineIndex::new(&staging.read(&database.file(file).path)?.1);
        for span in edits.keys() {
            let reason = "this must change too, but .cairnignore or a CACHEDIR.TAG excludes the file";
            rewrite.add_ambiguous_site(file, lines.get_line_number(span.start), reason);
        }
    }
    Ok(())
}

/// Returns `staging` with `rewrite` applied. Afterwards the edits of `rewrite` have their files' line endings.
pub(super) fn stage_rewrite(staging: &Staging, rewrite: &mut Rewrite) -> Result<Staging, ChangeError> {
    let mut staging = staging.clone();
    for (&file, edits) in &mut rewrite.edits {
        let (path, text) = staging.read(&rewrite.database.file(file).path)?;
        let has_crlf = text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
        let mut edited_text = String::with_capacity(text.len());
        let mut offset = 0;
        for (span, replacement) in edits {
            if has_crlf {
                *replacement = replacement.replace("\r\n", "\n").replace('\n', "\r\n");
            }
            let overlap = || ChangeError::Refused(format!("the edits to {path} overlap; make this change by hand"));
            edited_text.extend([text.get(offset..span.start as usize).ok_or_else(overlap)?, replacement]);
            offset = span.end as usize;
        }
        edited_text += text.get(offset..).unwrap_or_default();
        staging.set(path, Content::Text(text), Content::Text(edited_text.into()));
    }
    for (source, destination) in &rewrite.moves {
        staging.require_vacant_for_move(source, destination)?;
        staging.set_moved(source.clone(), destination.clone(), staging.content(source)?);
    }
    for (path, text) in &rewrite.creations {
        staging.create(path, text)?;
    }
    Ok(staging)
}
