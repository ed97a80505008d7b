//! Records the ignored files that a step can change without a checkpoint, so that a revert can name them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cairn_journal::{Content, Files};
use cairn_workspace::RelPath;

use super::execution::StepExecution;
use crate::error::Result;
use crate::run::FileObservations;

/// An ignored directory with more new files than this is recorded in place of them.
const MAX_FILES_PER_DIRECTORY: usize = 5;

pub fn record_created_ignored_files(execution: &StepExecution, paths: Vec<RelPath>) -> Result<()> {
    let workspace = &execution.session.core.workspace;
    let mut paths_by_ignored_root: BTreeMap<RelPath, Vec<RelPath>> = BTreeMap::new();
    for path in paths {
        let ancestors = std::iter::successors(path.parent(), RelPath::parent);
        let ignored_root = ancestors.take_while(|ancestor| workspace.was_ignored(ancestor)).last();
        paths_by_ignored_root.entry(ignored_root.unwrap_or_else(|| path.clone())).or_default().push(path);
    }
    let created_ignored_paths = paths_by_ignored_root
        .into_iter()
        .flat_map(|(root, paths)| if paths.len() > MAX_FILES_PER_DIRECTORY { vec![root] } else { paths })
        .map(|path| (execution.key, path))
        .collect();
    execution.session.record_observations(FileObservations { created_ignored_paths, ..FileObservations::default() })
}

/// Backs up the ignored and secret files that the step's `files:` names, since a snapshot does not store them.
pub fn back_up_named_ignored_files(execution: &StepExecution) -> Result<()> {
    let session = &execution.session;
    let core = &session.core;
    let step = execution.get_step();
    let mut observations = FileObservations::default();
    let mut contents: Vec<(PathBuf, Content)> = Vec::new();
    for path in step.files.iter().flatten().filter_map(|pattern| RelPath::new(pattern.as_str()).ok()) {
        if !path.is_secret() && !core.workspace.is_ignored(&path)? {
            continue;
        }
        let size = core.workspace.absolute(&path).symlink_metadata().map_or(0, |metadata| metadata.len());
        let is_storable = size <= session.settings.checkpoints.max_file_bytes;
        let Some(content) = is_storable.then(|| core.files.disk().read(&path).ok()).flatten() else {
            execution.emit_notice(format!("{path} is ignored, and is too large or unreadable, so it has no backup"));
            continue;
        };
        let version = content.as_ref().map(Content::version);
        contents.extend(content.map(|content| (path.as_str().into(), content)));
        observations.handed_over_ignored_files.push((execution.key, path, version));
    }
    if !contents.is_empty() {
        let reason = format!("run {}, step {} ({}), ignored files", session.id, step.id, step.title);
        core.journal.back_up(&reason, &contents)?;
    }
    session.record_observations(observations)
}
