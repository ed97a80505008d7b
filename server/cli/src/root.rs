//! Which workspace a directory belongs to.

use std::path::{Path, PathBuf};

use cairn_language_api::{Conventions, list_conventions};
use cairn_protocol::Result;
use cairn_workspace::{Directories, Workspace};

/// A workspace, and where cairn keeps its own files.
#[derive(Clone, Debug)]
pub struct Target {
    /// Canonical.
    pub root: PathBuf,
    pub directories: Directories,
}

impl Target {
    /// The workspace whose root is exactly `root`.
    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self { root: Workspace::canonical_root(root)?, directories: Directories::from_env()? })
    }

    /// The project that holds `directory`, or else `directory` itself.
    pub fn around(directory: &Path) -> Result<Self> {
        let mut target = Self::at(directory)?;
        target.root = project_around(&target.root).unwrap_or(&target.root).to_owned();
        Ok(target)
    }
}

/// The nearest repository, or project with plans of its own; failing that, the nearest directory with a lock file, and
/// then with a manifest. The search stops short of the home and temporary directories, whose stray files mean nothing.
pub(crate) fn project_around(directory: &Path) -> Option<&Path> {
    // `directory` is canonical, and either of these may be a symlink.
    let shared = [std::env::home_dir().unwrap_or_default(), std::env::temp_dir()]
        .map(|path| path.canonicalize().unwrap_or(path));
    let candidates = || {
        directory
            .ancestors()
            .take_while(|&ancestor| ancestor == directory || !shared.iter().any(|path| path == ancestor))
    };
    let manifests: Vec<&str> = list_conventions().flat_map(Conventions::list_manifests).copied().collect();
    let lock_files: Vec<&str> = list_conventions().flat_map(Conventions::list_lock_files).copied().collect();
    let contains_any = |directory: &Path, names: &[&str]| names.iter().any(|name| directory.join(name).exists());
    candidates()
        .find(|directory| {
            contains_any(directory, &[".git"])
                || contains_any(directory, &["plans"]) && contains_any(directory, &manifests)
        })
        .or_else(|| candidates().find(|directory| contains_any(directory, &lock_files)))
        .or_else(|| candidates().find(|directory| contains_any(directory, &manifests)))
}
