use cairn_language_api::refactor::{Occurrence, RefactorError};
use cairn_workspace::RelPath;

use crate::answers::SiteLocation;
use crate::edit::EditError;

/// Why an operation gives no change set. Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum ChangeError {
    #[error("there is no file {0}; check the path")]
    Missing(RelPath),
    #[error("{0} already exists; edit it, or delete it first")]
    Exists(RelPath),
    #[error("{0} is not UTF-8 text, so cairn will not rewrite it; change it by hand or with a command")]
    NotText(RelPath),
    #[error("`{0}` leads outside the workspace or into .git, where nothing may be changed; use a path inside")]
    Outside(String),
    #[error("{path}: {cause}")]
    Mismatch { path: RelPath, cause: EditError },
    #[error("`{0}` is not a valid name here; choose another")]
    InvalidName(String),
    #[error("`{name}` is taken; choose another name{}", format_occurrences(.occurrences))]
    Collision { name: String, occurrences: Vec<Occurrence> },
    #[error(
        "cairn cannot account for every occurrence; nest `include-sites: FILE:LINE` under the operation to change a \
         line too, or `exclude-sites: FILE:LINE` to leave it{}",
        format_occurrences(.0)
    )]
    Ambiguous(Vec<Occurrence>),
    #[error("this would break the code; use `edit:` or a flexible step instead{}", format_occurrences(.0))]
    Blocked(Vec<Occurrence>),
    #[error("the operation has nothing to change at {0}; check the line number")]
    StaleSite(SiteLocation),
    #[error("{0} is a certain reference, which would break if it were excluded; remove it from `exclude-sites:`")]
    RequiredSite(SiteLocation),
    #[error(
        "{0} is a submodule or a nested repository, which this would split; use `run:` with `git mv`, `git rm` or `mv`"
    )]
    NestedRepository(RelPath),
    #[error(
        "this would make ignored files visible to git or to models: {}; first add patterns for these paths to \
         .gitignore, or remove the files",
        .0.iter().map(RelPath::as_str).collect::<Vec<_>>().join(", ")
    )]
    ExposesIgnoredFiles(Vec<RelPath>),
    #[error(
        "{directory} holds {file_count} ignored files, too many to checkpoint; first remove or move them with `run:`"
    )]
    TooManyIgnoredFiles { directory: RelPath, file_count: usize },
    /// The operation makes no sense here, or cairn cannot do it safely.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Read(#[from] cairn_index::Error),
}

impl ChangeError {
    /// `path` is a file of the language that returned `error`.
    pub(crate) fn from_language(error: RefactorError, path: &RelPath) -> Self {
        match error {
            RefactorError::Unsupported => Self::Refused(format!(
                "this operation does not support the language of {path}; use `edit:` or a flexible step"
            )),
            RefactorError::InvalidName => Self::Refused(format!("{path} would get a name that is not valid")),
            RefactorError::Collision(occurrences) => Self::Blocked(occurrences),
            RefactorError::Refused(message) => Self::Refused(message),
            RefactorError::Read(cause) => {
                cause.downcast().map_or_else(|cause| Self::Refused(cause.to_string()), |error| *error)
            }
        }
    }
}

/// Returns an indented list that starts with a line break.
pub fn format_occurrences(occurrences: &[Occurrence]) -> String {
    const MAX_SHOWN: usize = 50;
    let remainder = (occurrences.len() > MAX_SHOWN).then(|| format!("\n  and {} more", occurrences.len() - MAX_SHOWN));
    occurrences.iter().take(MAX_SHOWN).map(|occurrence| format!("\n  {occurrence}")).chain(remainder).collect()
}
