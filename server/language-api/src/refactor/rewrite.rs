//! Edits and moves, all stated against one snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use cairn_protocol::RelPath;

use super::error::{Occurrence, RefactorError};
use crate::{Database, FileId, Span, SymbolId};

/// The text of the workspace's files, with earlier operations applied.
pub trait FileReader {
    /// Returns the exact text, for editing.
    fn read_text(&self, path: &RelPath) -> Result<Arc<str>, RefactorError>;

    /// Returns the source files with facts that contain one of `needles`, with their text, in path order.
    fn search_source_files(&self, needles: &[&str]) -> Vec<(FileId, Arc<str>)>;
}

/// A mention that stops the operation until the user includes or excludes it.
pub struct AmbiguousSite {
    pub occurrence: Occurrence,
    /// What including the site does.
    pub edit: Option<(Span, String)>,
}

/// A refactoring in progress. Spans are those of the files as `database` has them, before any move.
pub struct Rewrite<'a> {
    pub database: &'a dyn Database,
    pub reader: &'a dyn FileReader,
    pub edits: BTreeMap<FileId, BTreeMap<Span, String>>,
    /// Old path to new path, file by file.
    pub moves: BTreeMap<RelPath, RelPath>,
    /// New files and their text.
    pub creations: BTreeMap<RelPath, String>,
    pub ambiguous_sites: Vec<AmbiguousSite>,
    /// Any one of these refuses the operation.
    pub obstacles: Vec<Occurrence>,
}

impl<'a> Rewrite<'a> {
    pub fn new(database: &'a dyn Database, reader: &'a dyn FileReader) -> Self {
        let (edits, moves, creations, ambiguous_sites, obstacles) = Default::default();
        Self { database, reader, edits, moves, creations, ambiguous_sites, obstacles }
    }

    /// Returns the exact text of `file`. Each call reads it again.
    pub fn read_text(&self, file: FileId) -> Result<Arc<str>, RefactorError> {
        self.reader.read_text(&self.database.file(file).path)
    }

    /// Replaces `span` with `text`, and drops earlier edits that lie within it. An empty span inserts, after any
    /// earlier insertion there. `\n` in `text` becomes the file's own line ending.
    pub fn replace(&mut self, file: FileId, span: Span, text: impl Into<String>) {
        let edits = self.edits.entry(file).or_default();
        if span.start == span.end {
            edits.entry(span).or_default().push_str(&text.into());
            return;
        }
        let inner_spans = Span { start: span.start, end: span.start + 1 }..Span { start: span.end, end: span.end };
        edits.extract_if(inner_spans, |inner, _| inner.end <= span.end).for_each(drop);
        edits.insert(span, text.into());
    }

    pub fn insert(&mut self, file: FileId, offset: usize, text: impl Into<String>) {
        self.replace(file, (offset..offset).into(), text);
    }

    /// Whether an edit replaces any part of `span`.
    pub fn is_edited(&self, file: FileId, span: Span) -> bool {
        let Some(edits) = self.edits.get(&file) else { return false };
        let previous_edit = edits.range(..Span { start: span.end, end: 0 }).next_back();
        previous_edit.is_some_and(|(edited_span, _)| edited_span.end > span.start)
    }

    /// Reports a line that the user can only exclude.
    pub fn add_ambiguous_site(&mut self, file: FileId, line: u32, reason: impl Into<String>) {
        let occurrence = Occurrence::new(self.database, file, line, reason);
        self.ambiguous_sites.push(AmbiguousSite { occurrence, edit: None });
    }

    /// Reports the line that declares `symbol`.
    pub fn add_ambiguous_declaration(&mut self, symbol: SymbolId, reason: impl Into<String>) {
        self.add_ambiguous_site(symbol.file, self.database.symbol(symbol).line, reason);
    }

    /// Reports a line, with the `edit` that including it applies.
    pub fn add_ambiguous_edit(&mut self, file: FileId, line: u32, reason: impl Into<String>, edit: (Span, String)) {
        let occurrence = Occurrence::new(self.database, file, line, reason);
        self.ambiguous_sites.push(AmbiguousSite { occurrence, edit: Some(edit) });
    }

    pub fn add_obstacle(&mut self, file: FileId, line: u32, reason: impl Into<String>) {
        self.obstacles.push(Occurrence::new(self.database, file, line, reason));
    }

    /// Returns the path of `file` after the moves.
    pub fn get_destination(&self, file: FileId) -> &RelPath {
        let path = &self.database.file(file).path;
        self.moves.get(path).unwrap_or(path)
    }

    pub fn is_moved(&self, file: FileId) -> bool {
        self.moves.contains_key(&self.database.file(file).path)
    }

    /// Returns the path of a file after the moves, or of a directory whose files all move together.
    /// Returns `None` if it stays.
    pub fn find_moved_path(&self, path: &RelPath) -> Option<RelPath> {
        if let Some(destination) = self.moves.get(path) {
            return Some(destination.clone());
        }
        let mut directories = self.database.files_below(path).map(|(_, file)| {
            let destination = self.moves.get(&file.path)?;
            destination.strip_suffix(&file.path[path.len()..])
        });
        let first = directories.next()??;
        directories.all(|directory| directory == Some(first)).then(|| RelPath::new(first).ok())?
    }
}
