//! `cairn adopt`, for a moved project whose data the daemon could not recognize by itself.

use std::path::{Path, PathBuf};

use cairn_lsp::Address;
use cairn_protocol::{Error, Result};
use cairn_workspace::DataDirectory;
use serde_json::json;

use crate::commands::daemon::state::stop_daemon;
use crate::output::style;
use crate::root::Target;
use crate::shell::{Exit, Shell};

const MAX_SUGGESTED_ROOTS: usize = 3;

pub fn adopt(previous_root: &Path, shell: &mut Shell) -> Result<Exit> {
    let target = shell.target()?;
    let previous_root = resolve_missing_path(previous_root)?;
    if !list_previous_roots(&target).contains(&previous_root) {
        return Err(cairn_workspace::Error::NoOrphan(previous_root).into());
    }
    if !previous_root.exists() {
        stop_daemon(&Target { root: previous_root.clone(), ..target.clone() })?;
    }
    // Keeps a connected editor from starting the next daemon before the data is in place.
    let start_lock = Address::of(&target.root, &target.directories)?.start_lock()?;
    start_lock.lock().map_err(Error::internal)?;
    stop_daemon(&target)?;
    DataDirectory::adopt_orphan(&target.root, &previous_root, &target.directories)?;
    if shell.json {
        shell.out.json(&json!({"adopted": previous_root.display().to_string()}));
    } else {
        shell.out.line(format_args!("This workspace now has the runs and drafts of {}.", previous_root.display()));
    }
    Ok(Exit::Done)
}

/// If the workspace has no runs, names the missing directories whose data it could adopt.
pub fn suggest_adoption(shell: &mut Shell) {
    let Ok(target) = shell.target() else { return };
    let runs = target.directories.data_of(&target.root).join("journal/runs");
    if runs.read_dir().is_ok_and(|mut logs| logs.next().is_some()) {
        return;
    }
    for root in list_previous_roots(&target).iter().take(MAX_SUGGESTED_ROOTS) {
        shell.err.styled(style::WARNING, "note: ").line(format_args!(
            "if this project was moved from {0}, `cairn adopt {0}` brings its runs and drafts here",
            root.display()
        ));
    }
    shell.err.flush();
}

/// The roots of the orphaned data directories that are not empty, the most recently used first.
fn list_previous_roots(target: &Target) -> Vec<PathBuf> {
    let orphans = DataDirectory::list_orphans(&target.directories).into_iter();
    let mut roots: Vec<_> = orphans.filter_map(|orphan| Some((orphan.measure().last_modified?, orphan.root))).collect();
    roots.sort();
    roots.into_iter().rev().map(|(_, root)| root).collect()
}

/// Makes `path` canonical up to its last component, which may be missing or may now be a symlink.
fn resolve_missing_path(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).map_err(Error::internal)?;
    let resolve = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    Ok(resolve().unwrap_or(path))
}
