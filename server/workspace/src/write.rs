//! Atomic, durable writes: after a crash, a file has either its old or its new content.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Attributes, Error, platform};

/// The start of every temporary file's name. The walk leaves such files out.
pub const TEMP_PREFIX: &str = ".cairn-tmp-";

/// Durably replaces or creates `path`, with any directories that it needs.
///
/// A symlink stays a link and its target is written. The file keeps its attributes, and its mode unless `mode` gives one.
pub fn replace(path: &Path, content: &[u8], mode: Option<u32>) -> Result<(), Error> {
    let write = || {
        let target = if path.is_symlink() { fs::canonicalize(path)? } else { path.to_owned() };
        let directory = get_directory(&target);
        fs::create_dir_all(directory)?;
        let temporary_file = create_temporary_file(directory, content, Attributes::read(&target).ok().as_ref(), mode)?;
        fault_point()?;
        temporary_file.persist(&target)?;
        fault_point()?;
        platform::sync_directory(directory)
    };
    write().map_err(Error::io("write", path))
}

/// Like [`replace`], for a file that the user owns. If it has other hard links it is written in place, which keeps
/// them linked but is not atomic.
pub fn replace_keeping_links(path: &Path, content: &[u8]) -> Result<(), Error> {
    if !path.metadata().is_ok_and(|metadata| platform::is_hard_linked(&metadata)) {
        return replace(path, content, None);
    }
    let overwrite = || {
        fault_point()?;
        let mut file = fs::File::options().write(true).open(path)?;
        file.write_all(content)?;
        file.set_len(content.len() as u64)?;
        file.sync_all()
    };
    overwrite().map_err(Error::io("write", path))
}

/// Writes and flushes a temporary file in `directory`. `mode` overrides the mode in `attributes`; with neither, the
/// umask decides.
pub fn create_temporary_file(
    directory: &Path,
    content: &[u8],
    attributes: Option<&Attributes>,
    mode: Option<u32>,
) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    if mode.is_none() && attributes.is_none() {
        platform::use_default_mode(&mut builder);
    }
    let mut file = builder.prefix(TEMP_PREFIX).tempfile_in(directory)?;
    fault_point()?;
    file.as_file_mut().write_all(content)?;
    if let Some(attributes) = attributes {
        attributes.apply(file.path())?;
    }
    if let Some(mode) = mode {
        platform::set_mode(file.path(), mode)?;
    }
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

/// Durably removes a file or a link; one that is gone already is no error.
pub fn remove(path: &Path) -> Result<(), Error> {
    let remove = || {
        fault_point()?;
        match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| platform::sync_directory(get_directory(path))),
        }
    };
    remove().map_err(Error::io("remove", path))
}

/// Removes the temporary files that a crash in [`replace`] left in `directory`.
pub fn clear_leftovers(directory: &Path) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let leftovers: Vec<PathBuf> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMP_PREFIX))
        .map(|entry| entry.path())
        .collect();
    for leftover in leftovers {
        let _ = fs::remove_file(leftover);
    }
}

/// Where tests make a write fail as on a full disk (`return`), or end the process (`return(abort)`).
/// It is compiled to nothing outside test builds.
pub fn fault_point() -> io::Result<()> {
    fail::fail_point!("write", |how: Option<String>| match how.as_deref() {
        Some("abort") => std::process::abort(),
        _ => Err(io::ErrorKind::StorageFull.into()),
    });
    Ok(())
}

fn get_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
