//! Finds the old name of a rename in the files that have no facts.
//!
//! | the name is in | result |
//! | --- | --- |
//! | a source file that the index skipped, or a file that embeds the language | an ambiguous site |
//! | any other file, on a line that also names the declaring file, as in `handler: src/jobs.run` | an ambiguous site |
//! | any other file, if the name has several words, as `user_id` has | a warning |
//! | prose or a comment | nothing |

use cairn_index::Snapshot;
use cairn_language_api::refactor::text::{LineIndex, find_words};
use cairn_language_api::refactor::{AmbiguousSite, Occurrence, Rename};
use cairn_language_api::{Flags, LanguageId, Skipped, Span, SymbolId};
use cairn_workspace::RelPath;

use super::file_kind::is_on_comment_line;
use super::override_group::get_refactorings;
use super::workspace_text::build_matcher;
use crate::{SiteAnswers, Staging};

/// How far before a name the path of its file is looked for.
const MAX_PATH_DISTANCE: usize = 120;

/// Adds ambiguous sites to `rename`, and returns the warnings that `answers` do not cover.
pub(super) fn find_name_mentions(
    staging: &Staging,
    snapshot: &Snapshot,
    rename: &mut Rename,
    answers: &SiteAnswers,
) -> Vec<Occurrence> {
    let symbol = rename.symbols[0];
    let is_public = rename.symbols.iter().any(|&member| snapshot.symbol(member).flags.has(Flags::PUBLIC));
    let is_importable = is_public && snapshot.parent_of(symbol).is_none();
    let mut warnings = Vec::new();
    for (path, text) in staging.search_unparsed_files(&build_matcher([rename.old])) {
        let file_reason = explain_unread_code(snapshot, symbol, &path, &text, is_compound_name(rename.old));
        let lines = LineIndex::new(&text);
        for span in find_words(&text, rename.old).filter(|span| !is_on_comment_line(&text, span.start as usize)) {
            let line = lines.get_line_number(span.start);
            if rename.rewrite.database.id_of(&path).is_some_and(|file| rename.rewrite.is_edited(file, span)) {
                continue;
            }
            let reason = match &file_reason {
                Some(reason) => reason.clone(),
                None if is_importable && follows_path(&text, span, &snapshot.file(symbol.file).path) => {
                    "this line also names the declaring file".to_owned()
                }
                None if answers.get_answer(&path, line).is_some() => "this file is not indexed".to_owned(),
                None if is_public && is_compound_name(rename.old) => {
                    warnings.push(Occurrence::at_path(path.clone(), line, "this file is not indexed"));
                    continue;
                }
                None => continue,
            };
            let occurrence = Occurrence::at_path(path.clone(), line, reason);
            let edit = Some((span, rename.new.to_owned()));
            rename.rewrite.ambiguous_sites.push(AmbiguousSite { occurrence, edit });
        }
    }
    warnings
}

/// Makes the old name a site on each included line that nothing else accounts for, such as a comment or a string.
pub(super) fn add_included_lines(rename: &mut Rename, answers: &SiteAnswers) {
    let database = rename.rewrite.database;
    for location in answers.included.iter().filter(|location| !location.path.is_secret()) {
        let Some((file, line)) = database.id_of(&location.path).zip(location.line) else { continue };
        let is_listed = |site: &AmbiguousSite| location.contains(&site.occurrence.path, site.occurrence.line);
        let Ok(text) = rename.rewrite.read_text(file) else { continue };
        let Some(line_span) = LineIndex::new(&text).get_line_span(&text, line) else { continue };
        if rename.rewrite.ambiguous_sites.iter().any(is_listed) || rename.rewrite.is_edited(file, line_span) {
            continue;
        }
        for word in find_words(line_span.of(&text), rename.old) {
            let span = Span { start: line_span.start + word.start, end: line_span.start + word.end };
            rename.add_ambiguous_name(file, line, span, "`include-sites:` names this line");
        }
    }
}

/// Returns why any word of the file may be a reference to `symbol`, if it may.
fn explain_unread_code(
    snapshot: &Snapshot,
    symbol: SymbolId,
    path: &RelPath,
    text: &str,
    is_compound_name: bool,
) -> Option<String> {
    let language = get_refactorings(snapshot, symbol);
    if LanguageId::of_path(path) != LanguageId::of_path(&snapshot.file(symbol.file).path) {
        let is_embedding = language.may_embed_reference(snapshot, path, text, symbol);
        return is_embedding.then(|| "this file contains code that is not indexed".to_owned());
    }
    let reason = snapshot.file(snapshot.id_of(path)?).skipped.as_ref()?;
    // A bundle contains every common word.
    let is_unrelated_bundle =
        *reason == Skipped::Minified && !is_compound_name && language.is_self_contained(snapshot, path, text);
    (!is_unrelated_bundle).then(|| format!("this file is not indexed ({reason})"))
}

/// Whether `name` has several words, as `user_id` and `loadUser` have, so that a match is seldom a coincidence.
fn is_compound_name(name: &str) -> bool {
    let has_hump =
        name.chars().zip(name.chars().skip(1)).any(|(left, right)| left.is_lowercase() && right.is_uppercase());
    has_hump || name.trim_matches('_').contains('_')
}

/// Whether the text before `span`, on its line, names the file at `path`, with a directory or with its extension.
fn follows_path(text: &str, span: Span, path: &RelPath) -> bool {
    let end = span.start as usize;
    let window = &text[text.ceil_char_boundary(end.saturating_sub(MAX_PATH_DISTANCE))..end];
    let before = window.rsplit('\n').next().unwrap_or(window);
    let stem = path.file_name().split('.').next().unwrap_or_default();
    find_words(before, stem).any(|word| {
        let rest = &before[word.start as usize..];
        // `jobs.run` is how a function platform names an export.
        before[..word.start as usize].ends_with('/') || rest.starts_with(path.file_name()) || rest[stem.len()..] == *"."
    })
}
