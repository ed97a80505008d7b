use std::io;
use std::path::{Path, PathBuf};

use cairn_protocol::OutsideWorkspace;

use crate::RelPath;

/// The most files and directories that a workspace may hold, not counting ignored ones.
pub const MAX_FILES: usize = 250_000;

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no directory {}; check the path given to -C", .0.display())]
    NoSuchDirectory(PathBuf),
    #[error("`{0}` is outside the workspace; give a path relative to the workspace root")]
    Outside(String),
    #[error("{0} is not UTF-8 text, so cairn will not rewrite it; convert it to UTF-8 or change it by hand")]
    NotUtf8(RelPath),
    #[error(
        "{} holds more than {MAX_FILES} files and directories; open a project's own directory, or list what is not source \
         in .gitignore or .cairnignore",
        .0.display()
    )]
    TooManyFiles(PathBuf),
    #[error("there is no home directory to keep cairn's data in; set CAIRN_HOME")]
    NoHome,
    #[error("the daemon of {} is still running; wait until it exits, and try again", .0.display())]
    DaemonRunning(PathBuf),
    #[error("there are no runs or drafts of a moved or deleted workspace at {}; give the path that the project had", .0.display())]
    NoOrphan(PathBuf),
    #[error("{} is not valid; correct or remove it\n{cause}", .file.display())]
    Settings { file: PathBuf, cause: String },
    #[error("cannot {action} {}: {source}; {}", .path.display(), advice(.source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
}

impl Error {
    /// For `map_err`: `fs::read(path).map_err(Error::io("read", path))`.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}

impl From<Error> for cairn_protocol::Error {
    fn from(error: Error) -> Self {
        Self::from_failure(&error)
    }
}

impl From<OutsideWorkspace> for Error {
    fn from(error: OutsideWorkspace) -> Self {
        Self::Outside(error.0)
    }
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some disk space and try again",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "check its permissions and try again",
        _ => "check the path and try again",
    }
}
