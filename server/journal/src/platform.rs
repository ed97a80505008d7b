//! Platform-specific flushing.

use std::io;
use std::path::Path;

/// Flushes the whole file system that holds `file`. Returns `false` on platforms that cannot.
#[cfg(target_os = "linux")]
pub fn sync_file_system(file: &Path) -> io::Result<bool> {
    rustix::fs::syncfs(std::fs::File::open(file)?)?;
    Ok(true)
}

#[cfg(not(target_os = "linux"))]
pub fn sync_file_system(_: &Path) -> io::Result<bool> {
    Ok(false)
}
