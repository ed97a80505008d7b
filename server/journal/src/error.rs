//! The errors of the journal.

use std::io;
use std::path::{Path, PathBuf};

use cairn_workspace::RelPath;

use crate::{FORMAT, RunId};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Workspace(#[from] cairn_workspace::Error),
    #[error(
        "the saved copy of {} is missing or damaged ({}); restore it from a backup, or change the file by hand",
        .path.display(),
        .object.display()
    )]
    Damaged { path: PathBuf, object: PathBuf },
    #[error("{0} changed while cairn was about to write it, and is left as it is; try again")]
    Changed(RelPath),
    #[error(
        "{0} cannot be created, because a directory with other files or another entry has its name; move that away"
    )]
    Obstructed(RelPath),
    #[error("an ancestor directory of {0} is a symlink; restore the directory and try again")]
    BehindSymlink(RelPath),
    #[error(
        "{0} and {1} are hard links to one file, but would get different contents; replace one of them with a copy"
    )]
    HardLinkConflict(RelPath, RelPath),
    /// A [`Files`](crate::Files) could not do what was asked.
    #[error("{0}")]
    Refused(String),
    #[error("there is no run {0}; `cairn log --all` lists the runs that are kept")]
    NoSuchRun(RunId),
    #[error("{} has format {format}, and this cairn reads up to {FORMAT}; upgrade cairn", .file.display())]
    NewerFormat { file: PathBuf, format: u32 },
    #[error("{} is damaged at line {line}; restore it from a backup, or delete it to forget that run", .file.display())]
    BadLog { file: PathBuf, line: usize },
    #[error("{} is damaged; delete it to forget that backup", .0.display())]
    BadBackup(PathBuf),
    #[error("{0}")]
    Unreadable(String),
    #[error(
        "{cause}\nThe files written before that could not be rolled back yet ({rollback_error}). cairn retries before it \
         writes anything else"
    )]
    NotRolledBack { cause: Box<Error>, rollback_error: Box<Error> },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| cairn_workspace::Error::io(action, path)(source).into()
    }
}
