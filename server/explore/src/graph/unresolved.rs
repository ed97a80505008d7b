//! The mentions of a symbol's name that the index cannot account for.
//!
//! | source | found by |
//! | --- | --- |
//! | a reference that did not resolve | the traversal |
//! | a string that is exactly the name, as in `invoke("send_mail")` | the index's quoted names |
//! | a file in a language that is not indexed, a template, or configuration | the words of its search data |
//! | a source file that is minified, too large or rejected | reading it |
//!
//! A name of one word, such as `run`, is also ordinary text. It counts in code only next to punctuation, and in a
//! string or in configuration only if its symbol has an attribute or has no other user.

use cairn_index::{File, FileId, Site, Skipped, Snapshot, SymbolId};
use cairn_language_api::{Flags, Name, SymbolKind};
pub use cairn_protocol::explore::{UnresolvedReason, UnresolvedSite};
use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CallerTraversal, user_around, user_of};
use crate::location::{LocationBuilder, SymbolLocation};
use crate::role::{self, Role};
use crate::search::{may_contain_words, words};
use crate::source;

/// The names of the nearest this many symbols are searched for as text.
const MAX_SEARCHED_SYMBOLS: usize = 50;
const MAX_LISTED_MENTIONS: usize = 50;
const MAX_MENTIONS_PER_FILE: usize = 5;
/// A longer line is minified code, of which one site per file is listed.
const MAX_WRITTEN_LINE_BYTES: usize = 500;
/// A larger source file is listed without being read.
const MAX_SEARCHED_FILE_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct Unresolved {
    pub sites: Vec<UnresolvedSite>,
    /// Says how many sites were omitted.
    pub notes: Vec<String>,
}

struct Needle<'a> {
    name: &'a str,
    finder: memmem::Finder<'a>,
    words: Vec<String>,
    /// Whether a string or a configuration value that spells the name is likely to mean the symbol.
    matches_data: bool,
}

/// The mentions in one file, as lines and offsets.
struct FileMentions {
    file: FileId,
    reason: UnresolvedReason,
    positions: Vec<(u32, u32)>,
}

impl Unresolved {
    /// Lists what `traversal` could not resolve, and the textual mentions of the symbols that it has expanded.
    pub fn from_traversal(locations: &LocationBuilder, traversal: &CallerTraversal) -> Self {
        Self::collect(locations, &traversal.unresolved, &traversal.expanded, &traversal.used)
    }

    /// Lists `references`, and the textual mentions of `symbols`. Those in `used` have a resolved user.
    pub fn collect(
        locations: &LocationBuilder,
        references: &[Site],
        symbols: &[SymbolId],
        used: &FxHashSet<SymbolId>,
    ) -> Self {
        let snapshot = locations.snapshot;
        let (mut sites, bundled_sites, mut omitted_count) = locate_references(locations, references);
        let needles = create_needles(snapshot, symbols, used);
        let mut mentions = find_strings(locations, &needles);
        mentions.extend(search_unindexed_files(snapshot, &needles));
        let is_generated = |mentions: &FileMentions| Role::of(&snapshot.file(mentions.file).path) == Role::Generated;
        mentions.sort_by_cached_key(|mentions| {
            (is_generated(mentions), mentions.reason, &snapshot.file(mentions.file).path)
        });
        let max_count = sites.len() + MAX_LISTED_MENTIONS;
        for mentions in &mentions {
            let is_bundle = mentions.reason == UnresolvedReason::SkippedFile || is_generated(mentions);
            let limit = (max_count - sites.len()).min(if is_bundle { 1 } else { MAX_MENTIONS_PER_FILE });
            sites.extend(
                mentions.positions.iter().take(limit).map(|&position| locate_mention(locations, mentions, position)),
            );
            omitted_count += mentions.positions.len().saturating_sub(limit);
        }
        sites.extend(bundled_sites);
        let mut notes = Vec::new();
        if omitted_count > 0 {
            notes.push(format!(
                "{omitted_count} more unresolved lines are omitted; `cairn impact --text NAME` lists those outside \
                 skipped files."
            ));
        }
        Self { sites, notes }
    }
}

/// Returns the references in written code, the first one in each generated file, and the number of the others.
fn locate_references(
    locations: &LocationBuilder,
    references: &[Site],
) -> (Vec<UnresolvedSite>, Vec<UnresolvedSite>, usize) {
    let snapshot = locations.snapshot;
    let mut written = Vec::new();
    let mut generated = Vec::new();
    let mut omitted_count = 0;
    let mut seen = FxHashSet::default();
    let mut bundles = FxHashSet::default();
    for site in references.iter().filter(|site| seen.insert((site.file, site.reference.span))) {
        if bundles.contains(&site.file) {
            omitted_count += 1;
            continue;
        }
        let line = source::line_around(&locations.get_text(site.file), site.reference.span.start as usize);
        let location = locations.locate_site(site, user_of(snapshot, site));
        if line.len() > MAX_WRITTEN_LINE_BYTES || Role::of(&location.file) == Role::Generated {
            bundles.insert(site.file);
            generated.push(UnresolvedSite { location, reason: UnresolvedReason::Reference });
        } else {
            written.push(UnresolvedSite { location, reason: UnresolvedReason::Reference });
        }
    }
    (written, generated, omitted_count)
}

fn create_needles<'a>(snapshot: &'a Snapshot, symbols: &[SymbolId], used: &FxHashSet<SymbolId>) -> Vec<Needle<'a>> {
    let create_needle = |&id: &SymbolId| {
        let symbol = snapshot.symbol(id);
        let class = snapshot.parent_of(id).filter(|_| symbol.kind == SymbolKind::Constructor);
        let name = snapshot.name_of(class.unwrap_or(id));
        let words = words::split(name);
        let matches_data = words.len() > 1 || symbol.flags.has(Flags::DECORATED) || !used.contains(&id);
        Needle { name, finder: memmem::Finder::new(name), words, matches_data }
    };
    // The test runner is what calls a test, and nothing outside a function can name its locals.
    let is_reachable = |&(index, &id): &(usize, &SymbolId)| {
        let symbol = snapshot.symbol(id);
        index == 0
            || !role::is_test(snapshot, id) && (!symbol.flags.has(Flags::LOCAL) || symbol.kind == SymbolKind::Method)
    };
    let searched = symbols.iter().enumerate().filter(is_reachable).take(MAX_SEARCHED_SYMBOLS);
    searched.map(|(_, id)| create_needle(id)).filter(|needle| !needle.name.is_empty()).collect()
}

/// Finds the strings in indexed code that spell a name and are neither a reference nor a declaration.
fn find_strings(locations: &LocationBuilder, needles: &[Needle]) -> Vec<FileMentions> {
    let snapshot = locations.snapshot;
    let mut needles_by_file: FxHashMap<FileId, Vec<&Needle>> = FxHashMap::default();
    for needle in needles.iter().filter(|needle| needle.matches_data) {
        snapshot
            .files_mentioning(Name::quoted(needle.name))
            .for_each(|file| needles_by_file.entry(file).or_default().push(needle));
    }
    let search_file = |(&file, needles): (&FileId, &Vec<&Needle>)| {
        let facts = snapshot.facts(file)?;
        let text = snapshot.text(file);
        let mut named_offsets: FxHashSet<u32> =
            facts.references().iter().map(|reference| reference.span.start).collect();
        named_offsets.extend(facts.symbols().iter().map(|symbol| symbol.name_span.start));
        // The name of a test starts at its quote.
        let is_unresolved_string = |needle: &Needle, offset: usize| {
            let quote =
                offset.checked_sub(1).map(|before| text.as_bytes()[before]).filter(|byte| b"\"'`".contains(byte));
            quote.is_some()
                && text.as_bytes().get(offset + needle.name.len()).copied() == quote
                && ![offset - 1, offset].iter().any(|&start| named_offsets.contains(&(start as u32)))
                && facts
                    .language
                    .conventions()
                    .strip_comment_markers(&text[source::line_around(&text, offset)])
                    .is_none()
        };
        search_text(file, UnresolvedReason::String, text.as_bytes(), needles, is_unresolved_string)
    };
    cairn_index::install(|| needles_by_file.par_iter().filter_map(search_file).collect())
}

fn search_unindexed_files(snapshot: &Snapshot, needles: &[Needle]) -> Vec<FileMentions> {
    let search_file = |id: FileId| {
        let file = snapshot.get(id).filter(|file| file.facts.is_none() && file.skipped != Some(Skipped::Binary))?;
        let mut needles: Vec<&Needle> =
            needles.iter().filter(|needle| may_contain_words(file, &needle.words)).collect();
        if needles.is_empty() || file.path.is_secret() {
            return None;
        }
        let is_code = role::may_contain_code(&file.path);
        let is_configuration = || file.skipped.is_none() && Role::of(&file.path) == Role::Data;
        needles.retain(|needle| is_code || needle.matches_data && is_configuration());
        if needles.is_empty() {
            return None;
        }
        let (reason, content) = match file.skipped {
            None => (UnresolvedReason::UnindexedFile, Some(snapshot.text(id).as_bytes().to_vec())),
            Some(_) => (UnresolvedReason::SkippedFile, read_skipped_file(snapshot, file)),
        };
        let Some(content) = content else { return Some(FileMentions { file: id, reason, positions: vec![(1, 0)] }) };
        let is_mention = |needle: &Needle, offset: usize| {
            let end = offset + needle.name.len();
            let has_punctuation = || {
                content[..offset].last().is_some_and(|byte| b".\"'`<{(=@:".contains(byte))
                    || content.get(end).is_some_and(|byte| b"(}".contains(byte))
                    || content[end..].starts_with(b" }")
            };
            source::is_whole_word(&content, offset..end) && (needle.words.len() > 1 || has_punctuation())
        };
        search_text(id, reason, &content, &needles, is_mention)
    };
    if needles.is_empty() {
        return Vec::new();
    }
    cairn_index::install(|| {
        (0..snapshot.id_limit() as u32).into_par_iter().map(FileId).filter_map(search_file).collect()
    })
}

/// Returns `None` if the file cannot be searched.
fn read_skipped_file(snapshot: &Snapshot, file: &File) -> Option<Vec<u8>> {
    let workspace = snapshot.workspace();
    let metadata = workspace.and_then(|workspace| workspace.absolute(&file.path).metadata().ok());
    if metadata.is_some_and(|metadata| metadata.len() > MAX_SEARCHED_FILE_BYTES) {
        return None;
    }
    match snapshot.read(&file.path) {
        Ok(text) => Some(text.unwrap_or_default().as_bytes().to_vec()),
        // It is not UTF-8, or cannot be read at all.
        Err(_) => workspace?.read_disk(&file.path).ok()?,
    }
}

fn search_text(
    file: FileId,
    reason: UnresolvedReason,
    text: &[u8],
    needles: &[&Needle],
    is_mention: impl Fn(&Needle, usize) -> bool,
) -> Option<FileMentions> {
    let mut offsets = Vec::new();
    for needle in needles {
        offsets.extend(needle.finder.find_iter(text).filter(|&offset| is_mention(needle, offset)));
    }
    offsets.sort_unstable();
    (!offsets.is_empty()).then(|| FileMentions { file, reason, positions: source::number_lines(text, offsets) })
}

fn locate_mention(locations: &LocationBuilder, mentions: &FileMentions, (line, offset): (u32, u32)) -> UnresolvedSite {
    let &FileMentions { file, reason, .. } = mentions;
    let container = locations.snapshot.facts(file).and_then(|facts| facts.symbol_at(offset));
    let user = container.map(|index| user_around(locations.snapshot, SymbolId { file, index }));
    let location = locations.locate_offset(file, line, offset, user);
    // A skipped file was not scanned for secrets, so none of it is quoted.
    let location = match reason {
        UnresolvedReason::SkippedFile => SymbolLocation { text: String::new(), column: 1, ..location },
        _ => location,
    };
    UnresolvedSite { location, reason }
}
