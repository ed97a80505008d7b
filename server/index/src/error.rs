use cairn_workspace::RelPath;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Workspace(#[from] cairn_workspace::Error),
    #[error("{0} changed while it was being worked on; try again")]
    Changed(RelPath),
}

impl From<Error> for cairn_protocol::Error {
    fn from(error: Error) -> Self {
        Self::from_failure(&error)
    }
}
