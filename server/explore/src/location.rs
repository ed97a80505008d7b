//! Symbols and sites, as answers cite them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use cairn_index::{FileId, Site, Snapshot, SymbolId};
use cairn_language_api::{Conventions, FileSyntax};
pub use cairn_protocol::explore::{Location, SymbolLocation};
use cairn_workspace::BOM;
use rustc_hash::FxHashMap;

use crate::source;

/// Creates the locations of one answer. It reads and parses each file at most once.
pub(crate) struct LocationBuilder<'a> {
    pub snapshot: &'a Snapshot,
    texts: RefCell<FxHashMap<FileId, Arc<str>>>,
    syntaxes: RefCell<FxHashMap<FileId, Rc<FileSyntax>>>,
    /// For each file, the sorted offsets of the calls that may register an entry point.
    pub registration_offsets: RefCell<FxHashMap<FileId, Vec<u32>>>,
}

impl<'a> LocationBuilder<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            texts: RefCell::default(),
            syntaxes: RefCell::default(),
            registration_offsets: RefCell::default(),
        }
    }

    pub fn get_text(&self, file: FileId) -> Arc<str> {
        self.texts.borrow_mut().entry(file).or_insert_with(|| self.snapshot.text(file)).clone()
    }

    /// Empty for a file that has no facts.
    pub fn get_syntax(&self, file: FileId) -> Rc<FileSyntax> {
        let parse = || Rc::new(source::parse_syntax(self.snapshot, file, &self.get_text(file)));
        self.syntaxes.borrow_mut().entry(file).or_insert_with(parse).clone()
    }

    pub fn get_conventions(&self, file: FileId) -> Option<&'static dyn Conventions> {
        self.snapshot.facts(file).map(|facts| facts.language.conventions())
    }

    pub fn locate_declaration(&self, id: SymbolId) -> SymbolLocation {
        let symbol = self.snapshot.symbol(id);
        let location = self.locate_offset(id.file, symbol.line, symbol.name_span.start, Some(id));
        SymbolLocation { text: source::excerpt(symbol.signature.of(&self.get_text(id.file))), ..location }
    }

    pub fn locate_site(&self, site: &Site, named_after: Option<SymbolId>) -> SymbolLocation {
        self.locate_offset(site.file, site.reference.line, site.reference.span.start, named_after)
    }

    pub fn locate_offset(&self, file: FileId, line: u32, offset: u32, named_after: Option<SymbolId>) -> SymbolLocation {
        let snapshot = self.snapshot;
        let text = self.get_text(file);
        let path = &snapshot.file(file).path;
        let line_range = source::line_around(&text, offset as usize);
        let before = text.get(line_range.start..offset as usize).unwrap_or_default().trim_start_matches(BOM);
        SymbolLocation {
            file: path.clone(),
            line,
            column: before.encode_utf16().count() as u32 + 1,
            name: named_after.map_or(path.file_name(), |id| snapshot.name_of(id)).to_owned(),
            qualified_name: named_after.map_or_else(|| path.file_name().into(), |id| snapshot.qualified_name_of(id)),
            kind: named_after.map(|id| snapshot.symbol(id).kind),
            symbol: named_after.map(|id| format!("{}:{}", snapshot.file(id.file).path, snapshot.symbol(id).line)),
            text: source::excerpt(&text[line_range]),
        }
    }

    pub fn locate_line(&self, site: &Site) -> Location {
        Location { file: self.snapshot.file(site.file).path.clone(), line: site.reference.line }
    }
}
