//! Searches the text of every file, including those for which the index has no facts.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use cairn_index::Snapshot;
use cairn_language_api::refactor::text::LineIndex;
use cairn_language_api::refactor::{FileReader, Occurrence, RefactorError};
use cairn_language_api::{FileId, LanguageId, Skipped, install};
use cairn_workspace::{DEPENDENCY_DIRECTORY, RelPath, mask_private_keys};
use rayon::prelude::*;

use super::file_kind::is_inert_file;
use crate::staging::{FileText, Staging};

/// A file with a NUL in this many leading bytes is binary.
const PROBE_BYTES: u64 = 8 << 10;
/// Offsets are 32 bits, and the text stays in memory during a check.
const MAX_SEARCHED_BYTES: u64 = 256 << 20;
const MAX_SOURCE_LINE_BYTES: usize = 160;

impl Staging {
    /// Returns the files without facts that contain a match, except prose and secret files, in path order.
    pub(super) fn search_unparsed_files(&self, matcher: &AhoCorasick) -> Vec<FileText> {
        let is_searched = |path: &RelPath| {
            let is_source = LanguageId::of_path(path).is_some();
            !has_facts(self.get_forked_snapshot(), path)
                && (is_source || !is_inert_file(path))
                && !path.is_secret()
                && !path.split('/').any(|name| name == DEPENDENCY_DIRECTORY)
        };
        let initial = &self.initial_texts;
        let texts = initial.unparsed.get_or_init(|| {
            let mut paths = initial.snapshot.workspace().map(|disk| disk.list_unindexed_files()).unwrap_or_default();
            let unparsed_files = initial.snapshot.files().filter(|(_, file)| file.facts.is_none());
            paths.extend(unparsed_files.map(|(_, file)| file.path.clone()));
            paths.retain(|path| LanguageId::of_path(path).is_some() || !is_inert_file(path));
            read_files(&initial.snapshot, paths)
        });
        self.search_texts(texts, matcher, is_searched)
    }

    /// Returns the files with facts that contain a match, in path order.
    pub(super) fn search_parsed_files(&self, matcher: &AhoCorasick) -> Vec<FileText> {
        let initial = &self.initial_texts;
        let texts = initial.parsed.get_or_init(|| {
            let parsed_files = initial.snapshot.files().filter(|(_, file)| file.facts.is_some());
            read_files(&initial.snapshot, parsed_files.map(|(_, file)| file.path.clone()).collect())
        });
        self.search_texts(texts, matcher, |path| has_facts(self.get_forked_snapshot(), path) && !path.is_secret())
    }

    fn search_texts(
        &self,
        initial_texts: &[FileText],
        matcher: &AhoCorasick,
        is_searched: impl Fn(&RelPath) -> bool,
    ) -> Vec<FileText> {
        let mut matches: Vec<FileText> =
            install(|| initial_texts.par_iter().filter(|(_, text)| matcher.is_match(&**text)).cloned().collect());
        matches.retain(|(path, _)| !self.is_staged(path));
        matches.extend(self.list_staged_texts().filter(|(_, text)| matcher.is_match(&**text)));
        matches.retain(|(path, _)| is_searched(path));
        matches.sort_by(|left, right| left.0.cmp(&right.0));
        matches
    }

    /// Returns the text of a file in any encoding, for searching. Offsets in it are exact only for UTF-8.
    pub(super) fn read_decoded_text(&self, path: &RelPath) -> Option<Arc<str>> {
        match self.content(path).ok()?.text() {
            Some(text) => Some(text.clone()),
            None => read_decoded_text(&self.initial_texts.snapshot, path),
        }
    }

    /// Sorts `occurrences`, keeps one for each line, and fills in the source lines that may be shown.
    pub(super) fn quote_occurrences(&self, mut occurrences: Vec<Occurrence>, name: &str) -> Vec<Occurrence> {
        occurrences.sort();
        occurrences.dedup_by(|next, first| {
            let is_same_line = (&next.path, next.line) == (&first.path, first.line);
            first.is_includable &= next.is_includable || !is_same_line;
            is_same_line
        });
        for group in occurrences.chunk_by_mut(|left, right| left.path == right.path) {
            let path = &group[0].path;
            let is_visible = !path.is_secret() && !self.is_unindexed(path) && self.is_listed(path);
            let Some(text) = is_visible.then(|| self.read_decoded_text(path)).flatten() else { continue };
            let text = mask_private_keys(text);
            let lines = LineIndex::new(&text);
            for occurrence in group {
                let line = lines.get_line_span(&text, occurrence.line).unwrap_or_default().of(&text);
                occurrence.source_line = shorten_line(line.trim(), name);
            }
        }
        occurrences
    }
}

impl FileReader for Staging {
    fn read_text(&self, path: &RelPath) -> Result<Arc<str>, RefactorError> {
        self.read(path).map(|(_, text)| text).map_err(|error| RefactorError::Read(Box::new(error)))
    }

    fn search_source_files(&self, needles: &[&str]) -> Vec<(FileId, Arc<str>)> {
        let matches = self.search_parsed_files(&build_matcher(needles.iter().copied())).into_iter();
        matches.filter_map(|(path, text)| Some((self.get_forked_snapshot().id_of(&path)?, text))).collect()
    }
}

pub(super) fn build_matcher<'a>(needles: impl IntoIterator<Item = &'a str>) -> AhoCorasick {
    AhoCorasick::new(needles).expect("file and symbol names are within the automaton's limits")
}

fn has_facts(snapshot: &Snapshot, path: &RelPath) -> bool {
    snapshot.id_of(path).is_some_and(|file| snapshot.facts(file).is_some())
}

fn read_files(snapshot: &Snapshot, paths: Vec<RelPath>) -> Vec<FileText> {
    let read_file = |path: RelPath| read_decoded_text(snapshot, &path).map(|text| (path, text));
    install(|| paths.into_par_iter().filter_map(read_file).collect())
}

/// Returns `None` for a binary file and for a symlink.
fn read_decoded_text(snapshot: &Snapshot, path: &RelPath) -> Option<Arc<str>> {
    let is_source = LanguageId::of_path(path).is_some();
    let Some(workspace) = snapshot.workspace() else { return snapshot.read(path).ok()? };
    let disk_path = workspace.absolute(path);
    match snapshot.id_of(path).map(|file| (file, &snapshot.file(file).skipped)) {
        Some((file, None)) => return Some(snapshot.unmasked_text(file)),
        Some((_, Some(Skipped::Binary))) if !is_source => return None,
        _ if let Some(text) = workspace.get_unsaved(path) => return Some(text),
        _ => disk_path.symlink_metadata().ok().filter(|entry| entry.is_file() && entry.len() <= MAX_SEARCHED_BYTES)?,
    };
    let mut file = File::open(disk_path).ok()?;
    let mut bytes = Vec::new();
    file.by_ref().take(PROBE_BYTES).read_to_end(&mut bytes).ok()?;
    let encoding = encoding_rs::Encoding::for_bom(&bytes).map_or(encoding_rs::UTF_8, |(encoding, _)| encoding);
    if !is_source && encoding == encoding_rs::UTF_8 && bytes.contains(&0) {
        return None;
    }
    file.read_to_end(&mut bytes).ok()?;
    Some(encoding.decode_without_bom_handling(&bytes).0.into())
}

/// Cuts a long line to the part around `name`, and replaces control characters.
fn shorten_line(line: &str, name: &str) -> String {
    let name_offset = line.find(name).filter(|_| line.len() > MAX_SOURCE_LINE_BYTES).unwrap_or(0);
    let start = line.floor_char_boundary(name_offset.saturating_sub(MAX_SOURCE_LINE_BYTES / 2));
    let end = line.floor_char_boundary(start + MAX_SOURCE_LINE_BYTES);
    let get_ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    [get_ellipsis(start > 0), &line[start..end].replace(char::is_control, " "), get_ellipsis(end < line.len())].concat()
}
