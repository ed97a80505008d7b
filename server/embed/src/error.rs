use std::io;
use std::path::{Path, PathBuf};

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is neither a directory nor a model's name; give a directory, or a name such as `owner/model`")]
    BadName(String),
    #[error("the hub does not serve {url} ({status}); check the name, or download the model and give its directory")]
    Refused { url: String, status: u16 },
    #[error("cannot download {url}: {cause}; try again, set HF_ENDPOINT to a mirror, or give a model's directory")]
    Download { url: String, cause: String },
    #[error("cannot use this model: {0}; choose a model2vec model or a sentence-transformers BERT model")]
    Unsupported(String),
    #[error("the embedding model at {} is damaged; `cairn models install` replaces it", .0.display())]
    Damaged(PathBuf),
    #[error("cannot use {}: {cause}; check that it exists, its permissions and the free space", .path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn unsupported(cause: impl ToString) -> Self {
        Self::Unsupported(cause.to_string())
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::unsupported(error.to_string().lines().next().unwrap_or_default())
    }
}
