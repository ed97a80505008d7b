//! The user's answers to the ambiguous sites of an operation.

use std::fmt;

use cairn_workspace::RelPath;

/// `FILE:LINE`, or every line of a file or directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteLocation {
    pub path: RelPath,
    pub line: Option<u32>,
}

/// The values of `include-sites:` and `exclude-sites:`.
#[derive(Clone, Debug, Default)]
pub struct SiteAnswers {
    pub included: Vec<SiteLocation>,
    pub excluded: Vec<SiteLocation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Include,
    Exclude,
}

impl SiteAnswers {
    /// Returns the answer of the most specific location that contains the line.
    pub(crate) fn get_answer(&self, path: &RelPath, line: u32) -> Option<Answer> {
        let included = self.included.iter().map(|location| (location, Answer::Include));
        let excluded = self.excluded.iter().map(|location| (location, Answer::Exclude));
        let matches = included.chain(excluded).filter(|(location, _)| location.contains(path, line));
        matches.max_by_key(|(location, _)| (location.line.is_some(), location.path.len())).map(|(_, answer)| answer)
    }
}

impl SiteLocation {
    pub(crate) fn contains(&self, path: &RelPath, line: u32) -> bool {
        match self.line {
            Some(own_line) => own_line == line && *path == self.path,
            None => path.is_within(&self.path),
        }
    }
}

impl fmt::Display for SiteLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
