//! Deletes the caches and the expired data of workspaces that no longer exist.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::data_directory::measure_tree;
use crate::{DataDirectory, Directories, Error};

/// What [`collect_orphans`] did for one workspace.
pub struct CollectedOrphan {
    /// `None` for a cache that has no data directory.
    pub root: Option<PathBuf>,
    pub bytes_freed: u64,
    /// The size of data that has not expired.
    pub bytes_kept: u64,
}

/// Deletes every orphan's cache, and its data if no file in it was modified since `cutoff`. A workspace whose daemon is
/// still running is skipped.
pub fn collect_orphans(directories: &Directories, cutoff: SystemTime) -> Result<Vec<CollectedOrphan>, Error> {
    let mut collected = Vec::new();
    for orphan in DataDirectory::list_orphans(directories) {
        let Some(_daemon_lock) = orphan.try_lock(directories)? else { continue };
        // It may have been adopted, or replaced by a new workspace's data, before the lock was taken.
        if !DataDirectory::read(&orphan.path).is_some_and(|locked| locked.is_orphan(directories)) {
            continue;
        }
        let usage = orphan.measure();
        let is_expired = usage.last_modified.is_none_or(|modified| modified < cutoff);
        let mut bytes_freed =
            delete_cache(directories, &orphan.path.file_name().unwrap_or_default().to_string_lossy())?;
        if is_expired {
            bytes_freed += delete_tree(&orphan.path)?;
        }
        collected.push(CollectedOrphan {
            root: Some(orphan.root),
            bytes_freed,
            bytes_kept: if is_expired { 0 } else { usage.bytes },
        });
    }
    for entry in fs::read_dir(&directories.cache).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(key) = name.to_str().filter(|name| Directories::is_key(name)) else { continue };
        if !directories.get_workspaces_directory().join(key).exists()
            && let Some(_daemon_lock) = directories.try_lock_daemon(key)?
        {
            collected.push(CollectedOrphan { root: None, bytes_freed: delete_cache(directories, key)?, bytes_kept: 0 });
        }
    }
    collected.sort_by(|left, right| left.root.cmp(&right.root));
    Ok(collected)
}

/// Deletes the cache directory and the daemon log of `key`. Returns the size of the cache.
fn delete_cache(directories: &Directories, key: &str) -> Result<u64, Error> {
    let _ = fs::remove_file(directories.get_daemon_file(key, "log"));
    delete_tree(&directories.cache.join(key))
}

fn delete_tree(directory: &Path) -> Result<u64, Error> {
    let bytes = measure_tree(directory, &[]).bytes;
    match fs::remove_dir_all(directory) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Error::io("remove", directory)(error)),
        _ => Ok(bytes),
    }
}
