//! Turns the arguments of a suspended system call into canonical paths.

use std::ffi::{CStr, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::seccomp::{Call, read_memory};
use super::syscalls::{PathArguments, SYSCALLS, Signature, WRITE_FLAGS};

/// The kernel's limit on symlinks in one path.
const MAX_SYMLINK_COUNT: usize = 40;

/// What a system call is about to do. In each path, only the last component can be a symlink.
pub(super) enum Operation {
    /// Creates, modifies or removes a file.
    Write(PathBuf),
    Chmod(PathBuf),
    Rename {
        source: PathBuf,
        destination: PathBuf,
        is_exchange: bool,
    },
}

/// Returns `None` if `call` cannot change a file, or if its arguments cannot be read.
pub(super) fn resolve_operation(call: &Call) -> Option<Operation> {
    let (_, signature) = SYSCALLS.iter().find(|(number, _)| *number == call.number)?;
    match *signature {
        Signature::Open { file, flags } => resolve_open(call, file, call.arguments[flags] as i32),
        Signature::OpenHow { file, how } => {
            // `flags` is the first field of `struct open_how`.
            let mut flags = [0; size_of::<u64>()];
            read_memory(call.thread_id, call.arguments[how], &mut flags).ok()?;
            resolve_open(call, file, u64::from_ne_bytes(flags) as i32)
        }
        Signature::Overwrite(file) => resolve_path(call, file, true).map(Operation::Write),
        Signature::Remove(file) => resolve_path(call, file, false).map(Operation::Write),
        Signature::Link(file) => resolve_path(call, file, false).filter(|path| !is_present(path)).map(Operation::Write),
        Signature::Chmod(file) => resolve_path(call, file, true).map(Operation::Chmod),
        Signature::Rename { source, destination, flags } => {
            let flags = flags.map_or(0, |index| call.arguments[index] as u32);
            let source = resolve_path(call, source, false)?;
            let destination = resolve_path(call, destination, false)?;
            let will_fail = flags & libc::RENAME_NOREPLACE != 0 && is_present(&destination);
            let is_exchange = flags & libc::RENAME_EXCHANGE != 0;
            (!will_fail).then_some(Operation::Rename { source, destination, is_exchange })
        }
    }
}

fn resolve_open(call: &Call, file: PathArguments, flags: i32) -> Option<Operation> {
    if flags & WRITE_FLAGS == 0 {
        return None;
    }
    let is_exclusive = flags & libc::O_CREAT != 0 && flags & libc::O_EXCL != 0;
    let path = resolve_path(call, file, !is_exclusive && flags & libc::O_NOFOLLOW == 0)?;
    let only_creates = is_exclusive || flags & WRITE_FLAGS == libc::O_CREAT;
    (!only_creates || !is_present(&path)).then_some(Operation::Write(path))
}

fn resolve_path(call: &Call, file: PathArguments, follow_symlink: bool) -> Option<PathBuf> {
    let process = PathBuf::from(format!("/proc/{}", call.thread_id));
    let mut path = match file.descriptor.map(|index| call.arguments[index] as i32) {
        None | Some(libc::AT_FDCWD) => process.join("cwd"),
        Some(descriptor) => process.join(format!("fd/{descriptor}")),
    };
    if let Some(index) = file.path {
        let mut buffer = [0; libc::PATH_MAX as usize];
        let byte_count = read_memory(call.thread_id, call.arguments[index], &mut buffer).ok()?;
        path.push(OsStr::from_bytes(CStr::from_bytes_until_nul(&buffer[..byte_count]).ok()?.to_bytes()));
    }
    for _ in 0..=MAX_SYMLINK_COUNT {
        path = replace_self_prefix(path, &process);
        let directory = fs::canonicalize(path.parent()?).ok()?;
        let entry = directory.join(path.file_name()?);
        match follow_symlink.then(|| fs::read_link(&entry)) {
            Some(Ok(target)) => path = directory.join(target),
            _ => return Some(entry),
        }
    }
    None
}

/// In the daemon, these prefixes would refer to the daemon's own descriptors.
fn replace_self_prefix(path: PathBuf, process: &Path) -> PathBuf {
    [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")]
        .iter()
        .find_map(|(prefix, directory)| Some(process.join(directory).join(path.strip_prefix(prefix).ok()?)))
        .unwrap_or(path)
}

fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
