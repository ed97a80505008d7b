//! Exact strings, in every text file.

use cairn_index::FileId;
use memchr::memmem;
use rayon::prelude::*;

use super::{Occurrence, create_occurrence};
use crate::location::LocationBuilder;
use crate::source;

const MAX_OCCURRENCES: usize = 5_000;

/// Returns the lines that contain any of `needles`, in path order. A needle does not match inside a longer name.
pub(super) fn find_occurrences(locations: &LocationBuilder, needles: &[String]) -> Vec<Occurrence> {
    let snapshot = locations.snapshot;
    let finders: Vec<_> = needles.iter().map(memmem::Finder::new).collect();
    let search_file = |&file: &FileId| {
        // A key is listed where `.env` sets it, though the line is not quoted.
        let text = snapshot.unmasked_text(file);
        let text = text.as_bytes();
        let mut offsets = Vec::new();
        for finder in &finders {
            let is_whole = |&offset: &usize| source::is_whole_word(text, offset..offset + finder.needle().len());
            offsets.extend(finder.find_iter(text).filter(is_whole));
        }
        offsets.sort_unstable();
        source::number_lines(text, offsets).into_iter().map(move |(line, offset)| (file, line, offset))
    };
    let files: Vec<FileId> = snapshot.files().map(|(id, _)| id).collect();
    let positions: Vec<_> = cairn_index::install(|| files.par_iter().flat_map_iter(search_file).collect());
    let locate = |(file, line, offset)| {
        let text = locations.get_text(file);
        let line_text = &text[source::line_around(&text, offset as usize)];
        let comment =
            locations.get_conventions(file).and_then(|conventions| conventions.strip_comment_markers(line_text));
        let occurrence = create_occurrence(locations, file, line, offset, None);
        // A comment is worth updating, but no behaviour follows from it.
        Occurrence { user: occurrence.user.filter(|_| comment.is_none()), ..occurrence }
    };
    positions.into_iter().take(MAX_OCCURRENCES).map(locate).collect()
}
