//! Which files a model may not see: secret files, ignored files, and anything outside the workspace.

use std::path::Path;

use cairn_plan::{Operation, Plan};
use cairn_workspace::{RelPath, Workspace};

/// Why a model may not see a file.
#[derive(Debug, thiserror::Error)]
pub enum HiddenFile {
    #[error("{0} is a secret file, and those are never shown to a model")]
    Secret(String),
    #[error("{0} is an ignored file, and those are never shown to a model")]
    Ignored(String),
    #[error(transparent)]
    Workspace(#[from] cairn_workspace::Error),
}

impl From<HiddenFile> for cairn_protocol::Error {
    fn from(error: HiddenFile) -> Self {
        Self::failed(error)
    }
}

/// Resolves `path`, following symlinks, and fails if a model may not see the file. Blocks.
pub fn check_file_visibility(workspace: &Workspace, path: &str) -> Result<RelPath, HiddenFile> {
    let file = workspace.locate(Path::new(path))?;
    // The name of a symlink counts as well as that of its target.
    if file.is_secret() || is_secret_path(path) {
        return Err(HiddenFile::Secret(path.to_owned()));
    }
    let is_in_git = file.split('/').any(|component| component.eq_ignore_ascii_case(".git"));
    if is_in_git || workspace.is_ignored(&file)? {
        return Err(HiddenFile::Ignored(path.to_owned()));
    }
    Ok(file)
}

/// Fails if `plan` edits or moves a file that a model may not see. Checking such a plan would reveal whether a diff
/// matches the file. Blocks.
pub fn check_plan_visibility(workspace: &Workspace, plan: &Plan) -> Result<(), HiddenFile> {
    let mut moves = Vec::new();
    for operation in plan.steps().flat_map(|step| &step.operations) {
        let (Operation::Edit { path, .. } | Operation::Move { from: path, .. }) = operation else { continue };
        for path in find_original_paths(path, &moves) {
            if workspace.root().join(&path).exists() || is_secret_path(&path) {
                check_file_visibility(workspace, &path)?;
            }
        }
        if let Operation::Move { from, to, .. } = operation {
            moves.extend(RelPath::new(from).ok().zip(RelPath::new(to).ok()));
        }
    }
    Ok(())
}

/// Returns `path`, and each path that its file had before one of `moves`, which are pairs of source and destination.
fn find_original_paths(path: &str, moves: &[(RelPath, RelPath)]) -> Vec<String> {
    let mut paths = vec![path.to_owned()];
    let Ok(mut current) = RelPath::new(path) else { return paths };
    for (source, destination) in moves.iter().rev() {
        if current.is_within(destination)
            && let Ok(original) = source.join(current[destination.len()..].trim_start_matches('/'))
        {
            paths.push(original.to_string());
            current = original;
        }
    }
    paths
}

fn is_secret_path(path: &str) -> bool {
    RelPath::new(path).is_ok_and(|path| path.is_secret())
}
