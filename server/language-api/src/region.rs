//! The parts of a source file that are not plain code, as its language finds them while it extracts the facts.

use crate::{Name, Span};

/// A longer string is not taken for a name.
const MAX_QUOTED_NAME_BYTES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub span: Span,
    pub kind: RegionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Comment,
    /// A comment or a string that documents the file or the module around it.
    ModuleDoc,
    /// The content of a string literal, without its quotes.
    String,
    Import,
}

impl Region {
    /// Returns the [`Name::quoted`] of a string that is one identifier, or of the file name in a string that is a path.
    pub(crate) fn find_quoted_name(self, text: &str) -> Option<Name> {
        let content = (self.kind == RegionKind::String).then(|| self.span.of(text))?;
        let file_name = content.rsplit_once('/').map(|(_, file_name)| file_name).filter(|name| name.contains('.'));
        let name =
            Some(file_name.unwrap_or(content)).filter(|name| (2..=MAX_QUOTED_NAME_BYTES).contains(&name.len()))?;
        let has_extension = name.contains('.');
        let is_part = |letter: char| {
            letter.is_alphanumeric() || matches!(letter, '_' | '$' | '.') || letter == '-' && has_extension
        };
        name.chars().all(is_part).then(|| Name::quoted(name))
    }
}

/// Sorts `regions` and removes each one that starts inside another.
pub(crate) fn keep_outermost(regions: &mut Vec<Region>) {
    regions.sort_by_key(|region| (region.span.start, std::cmp::Reverse(region.span.end)));
    regions.dedup_by(|region, previous| region.span.start < previous.span.end);
}
