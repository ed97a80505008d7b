//! Makes a file's search data in one pass over its text.

use std::collections::hash_map::Entry;
use std::ops::Range;

use cairn_language_api::{Facts, Flags, Name, Region, RegionKind, Symbol, SymbolIndex, SymbolKind};
use cairn_workspace::{BOM, RelPath};
use rustc_hash::FxHashMap;

use super::file_data::{Field, MAX_WORDS, Writer};
use super::{lexicon, words};
use crate::role::{self, Role};
use crate::source;

/// Text outside any symbol is cut at the first line end after this many words.
const PASSAGE_WORDS: usize = 60;
/// A longer run of letters and digits is data, such as a hash.
const MAX_NAME_BYTES: usize = 300;
/// Of a lock file, a picture or other generated data, only this much is searchable.
const MAX_GENERATED_BYTES: usize = 2 << 10;

/// The index's `SearchDataBuilder`. A file of secrets gets no search data, and so is never found or quoted.
pub fn build_search_data(path: &RelPath, text: &str, facts: Option<&Facts>) -> Vec<u8> {
    if path.is_secret() {
        return Vec::new();
    }
    let mut scan = Scan::new(text, facts);
    scan.path(path);
    match facts {
        Some(facts) => scan.code(&facts.regions),
        None => match Role::of(path) {
            Role::Generated => scan.add_words(0..text.floor_char_boundary(MAX_GENERATED_BYTES), Field::Comment),
            Role::Source => scan.foreign_code(),
            _ => scan.add_words(0..text.len(), Field::Comment),
        },
    }
    scan.writer.finish()
}

/// A name as it is written, cut into words once.
struct Spelling {
    parts: Range<usize>,
    /// A keyword counts anywhere but in code.
    is_stop_word: bool,
    /// The last passage in whose code it stood.
    passage: u32,
}

struct Scan<'a> {
    text: &'a str,
    writer: Writer,
    stop_words: &'static [&'static str],
    /// Keyed by hash, as `numbers` is, which spares comparing and storing the text.
    spellings: FxHashMap<Name, Spelling>,
    /// Each spelling's words, and whether each is filler.
    parts: Vec<(u16, bool)>,
    numbers: FxHashMap<Name, (u16, bool)>,
    /// The symbols that get passages and have not started yet, the next one last.
    ahead: Vec<(SymbolIndex, &'a Symbol)>,
    /// Those around the current position, the innermost last.
    open: Vec<(SymbolIndex, &'a Symbol)>,
    /// The next offset at which a symbol starts or ends.
    boundary: usize,
    passage: u32,
}

impl<'a> Scan<'a> {
    fn new(text: &'a str, facts: Option<&'a Facts>) -> Self {
        let is_unit = |(_, symbol): &(_, &Symbol)| {
            !symbol.flags.has(Flags::LOCAL) || symbol.kind.is_callable() && symbol.last_line > symbol.first_line + 1
        };
        let mut ahead: Vec<_> = (0..).zip(facts.map_or(&[][..], Facts::symbols)).filter(is_unit).collect();
        ahead.sort_by_key(|&(index, symbol)| std::cmp::Reverse((symbol.span.start, index)));
        let word_capacity = (text.len() / 64).min(MAX_WORDS);
        Self {
            text,
            writer: Writer::default(),
            stop_words: facts.map_or(&[], |facts| facts.language.conventions().list_stop_words()),
            spellings: FxHashMap::with_capacity_and_hasher(word_capacity, Default::default()),
            parts: Vec::with_capacity(word_capacity * 2),
            numbers: FxHashMap::with_capacity_and_hasher(word_capacity, Default::default()),
            ahead,
            open: Vec::new(),
            boundary: 0,
            passage: 0,
        }
    }

    fn path(&mut self, path: &RelPath) {
        self.writer.start_passage(None, 0);
        let mut directories = path.rsplit('/').skip(1).filter(|&directory| directory != "src");
        let (stem, extension) = path.file_name().rsplit_once('.').unwrap_or((path.file_name(), ""));
        let name = if role::is_directory_index(path) { directories.next().unwrap_or(stem) } else { stem };
        self.emit(name, Field::Name);
        directories.chain([extension]).for_each(|part| self.emit(part, Field::Code));
        self.start_passage(0);
    }

    fn start_passage(&mut self, offset: usize) {
        self.writer.start_passage(self.open.last().copied(), offset);
        self.passage += 1;
    }

    /// Moves to the passage that holds `offset`.
    fn cross_boundary(&mut self, offset: usize) {
        let before = self.open.last().copied();
        self.open.retain(|(_, symbol)| symbol.span.end as usize > offset);
        while let Some(next) = self.ahead.pop_if(|(_, symbol)| symbol.span.start as usize <= offset) {
            self.open.extend(Some(next).filter(|(_, symbol)| symbol.span.end as usize > offset));
        }
        let ends = self.open.last().map(|(_, symbol)| symbol.span.end);
        let starts = self.ahead.last().map(|(_, symbol)| symbol.span.start);
        self.boundary = ends.into_iter().chain(starts).min().map_or(usize::MAX, |offset| offset as usize);
        // Overloads are one passage.
        let identity = |symbol: Option<&(SymbolIndex, &Symbol)>| {
            symbol.map(|(_, symbol)| (symbol.name, symbol.kind, symbol.parent))
        };
        if identity(before.as_ref()) != identity(self.open.last()) {
            self.start_passage(offset);
        }
    }

    fn emit(&mut self, name: &str, field: Field) {
        let Self { spellings, parts, numbers, writer, stop_words, .. } = self;
        let spelling = spellings.entry(Name::new(name)).or_insert_with(|| {
            let first = parts.len();
            words::for_each(name, |word| {
                let next = numbers.len();
                match numbers.entry(Name::new(word)) {
                    Entry::Occupied(known) => parts.push(*known.get()),
                    Entry::Vacant(new) if next < MAX_WORDS => {
                        parts.push(*new.insert((next as u16, lexicon::is_filler(word))));
                        writer.add_word(word);
                    }
                    Entry::Vacant(_) => {}
                }
            });
            Spelling { parts: first..parts.len(), is_stop_word: stop_words.contains(&name), passage: u32::MAX }
        });
        // That a function uses a name says something; how often says little.
        if field == Field::Code
            && (spelling.is_stop_word || std::mem::replace(&mut spelling.passage, self.passage) == self.passage)
        {
            return;
        }
        let kept = parts[spelling.parts.clone()].iter().filter(|&&(_, is_filler)| !is_filler || field == Field::Name);
        kept.for_each(|&(word, _)| writer.add_token(word, field));
    }

    /// Takes the name that starts at `start`, and returns its end.
    fn name(&mut self, start: usize, limit: usize, field: Field) -> usize {
        let length = self.text.as_bytes()[start..limit].iter().position(|&byte| !is_name_byte(byte));
        let end = length.map_or(limit, |length| start + length);
        if start >= self.boundary {
            self.cross_boundary(start);
        }
        let is_named_here =
            |(_, symbol): &(_, &Symbol)| symbol.name_span.contains(start as u32) && symbol.kind != SymbolKind::Impl;
        let field = if self.open.last().is_some_and(is_named_here) { Field::Name } else { field };
        if end - start > 1 && (end - start <= MAX_NAME_BYTES || !self.text[start..end].is_ascii()) {
            self.emit(&self.text[start..end], field);
        }
        end
    }

    fn end_line(&mut self, offset: usize) {
        if self.open.is_empty() && self.writer.passage_length() > PASSAGE_WORDS {
            self.start_passage(offset + 1);
        }
    }

    fn add_words(&mut self, range: Range<usize>, field: Field) {
        let bytes = self.text.as_bytes();
        let mut offset = range.start;
        while offset < range.end {
            match bytes[offset] {
                b'\n' => self.end_line(offset),
                b'\\' if field == Field::String && matches!(bytes.get(offset + 1), Some(b'n' | b't' | b'r')) => {
                    offset += 1
                }
                byte if is_name_byte(byte) => offset = self.name(offset, range.end, field) - 1,
                _ => {}
            }
            offset += 1;
        }
    }

    /// A language that cairn does not parse.
    fn foreign_code(&mut self) {
        let mut start = 0;
        for line in self.text.split_inclusive('\n') {
            let is_comment = line.trim_start().starts_with(['#', '/', '*', '-', '"']);
            self.add_words(start..start + line.len(), if is_comment { Field::Comment } else { Field::String });
            start += line.len();
        }
    }

    /// A source file, whose language has found its comments, strings and imports.
    fn code(&mut self, regions: &[Region]) {
        let (mut offset, regions) = skip_licence(self.text, regions);
        for region in regions {
            let range = region.span.range();
            self.add_words(offset..range.start, Field::Code);
            match region.kind {
                RegionKind::Comment | RegionKind::ModuleDoc => self.add_words(range.clone(), Field::Comment),
                RegionKind::String => self.add_words(range.clone(), Field::String),
                // What a file imports is in its code as well, where it is used.
                RegionKind::Import => {}
            }
            offset = range.end;
        }
        self.add_words(offset..self.text.len(), Field::Code);
    }
}

fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Returns the offset and the regions after the byte-order mark and the licence notice with which `text` may start.
fn skip_licence<'a>(text: &str, regions: &'a [Region]) -> (usize, &'a [Region]) {
    let start = text.len() - text.strip_prefix(BOM).unwrap_or(text).len();
    let mut end = start;
    let mut comment_count = 0;
    for comment in regions.iter().take_while(|region| region.kind == RegionKind::Comment) {
        let gap = text.get(end..comment.span.start as usize).unwrap_or_default();
        if !gap.trim().is_empty() || gap.matches('\n').count() > 1 {
            break;
        }
        end = comment.span.end as usize;
        comment_count += 1;
        if comment.span.of(text).contains('\n') {
            break;
        }
    }
    if source::is_licence(&text[start..end]) { (end, &regions[comment_count..]) } else { (start, regions) }
}
