//! Concurrent flushing, so that one commit of the file system's journal serves many files.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use crate::platform;

/// The threads are I/O-bound, so there can be more of them than cores.
const MAX_THREAD_COUNT: usize = 8;
/// Above this many files, flushing the whole file system is faster than flushing each.
const MAX_SINGLE_FLUSH_COUNT: usize = 512;

/// Calls `action` for each item, on several threads. Every thread has finished before an error is returned.
pub(crate) fn for_each_concurrently<T: Sync, E: Send>(
    items: &[T],
    action: impl Fn(&T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let process_chunk = |chunk: &[T]| chunk.iter().try_for_each(&action);
    let mut chunks = items.chunks(items.len().div_ceil(MAX_THREAD_COUNT).max(1));
    let first_chunk = chunks.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let threads: Vec<_> = chunks.map(|chunk| scope.spawn(|| process_chunk(chunk))).collect();
        process_chunk(first_chunk)?;
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Makes `files` and their directory entries durable. They must be on one file system.
pub(crate) fn flush(files: &[PathBuf]) -> io::Result<()> {
    if files.len() > MAX_SINGLE_FLUSH_COUNT && platform::sync_file_system(&files[0])? {
        return Ok(());
    }
    let mut directories: Vec<_> = files.iter().filter_map(|file| file.parent()).collect();
    directories.dedup();
    let directories = directories.into_iter().map(|directory| (directory, true));
    let entries: Vec<_> = files.iter().map(|file| (&**file, false)).chain(directories).collect();
    for_each_concurrently(&entries, |&(path, is_directory)| match is_directory {
        true => cairn_workspace::platform::sync_directory(path),
        false => File::options().write(true).open(path)?.sync_data(),
    })
}
