//! The system calls that change files, and where each has its arguments.

use libc::c_long;

/// It has this number on every architecture, but `libc` does not define it for all of them.
const SYS_FCHMODAT2: c_long = 452;

/// The flags with which `open` can change a file.
pub(super) const WRITE_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// The indexes of the arguments that name one file.
#[derive(Clone, Copy)]
pub(super) struct PathArguments {
    /// Without it, a relative path starts at the working directory.
    pub descriptor: Option<usize>,
    /// Without it, the descriptor itself is the file.
    pub path: Option<usize>,
}

/// Each `usize` is the index of an argument.
#[derive(Clone, Copy)]
pub(super) enum Signature {
    Open {
        file: PathArguments,
        flags: usize,
    },
    /// `how` points to a `struct open_how`.
    OpenHow {
        file: PathArguments,
        how: usize,
    },
    Overwrite(PathArguments),
    Remove(PathArguments),
    /// Fails if the path exists.
    Link(PathArguments),
    Chmod(PathArguments),
    Rename {
        source: PathArguments,
        destination: PathArguments,
        flags: Option<usize>,
    },
}

const fn from_cwd(path: usize) -> PathArguments {
    PathArguments { descriptor: None, path: Some(path) }
}

const fn from_descriptor(descriptor: usize) -> PathArguments {
    PathArguments { descriptor: Some(descriptor), path: Some(descriptor + 1) }
}

pub(super) const SYSCALLS: &[(c_long, Signature)] = {
    use Signature::*;
    /// `libc` does not define it for aarch64.
    const SYS_RENAMEAT: c_long = if cfg!(target_arch = "aarch64") { 38 } else { 264 };
    const SYS_TRUNCATE: c_long = if cfg!(target_arch = "aarch64") { 45 } else { 76 };
    &[
        (libc::SYS_openat, Open { file: from_descriptor(0), flags: 2 }),
        (libc::SYS_openat2, OpenHow { file: from_descriptor(0), how: 2 }),
        (SYS_TRUNCATE, Overwrite(from_cwd(0))),
        (libc::SYS_unlinkat, Remove(from_descriptor(0))),
        (libc::SYS_linkat, Link(from_descriptor(2))),
        (libc::SYS_symlinkat, Link(from_descriptor(1))),
        (libc::SYS_fchmod, Chmod(PathArguments { descriptor: Some(0), path: None })),
        (libc::SYS_fchmodat, Chmod(from_descriptor(0))),
        (SYS_FCHMODAT2, Chmod(from_descriptor(0))),
        (SYS_RENAMEAT, Rename { source: from_descriptor(0), destination: from_descriptor(2), flags: None }),
        (libc::SYS_renameat2, Rename { source: from_descriptor(0), destination: from_descriptor(2), flags: Some(4) }),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_open, Open { file: from_cwd(0), flags: 1 }),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_creat, Overwrite(from_cwd(0))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_unlink, Remove(from_cwd(0))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_rmdir, Remove(from_cwd(0))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_link, Link(from_cwd(1))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_symlink, Link(from_cwd(1))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_chmod, Chmod(from_cwd(0))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_rename, Rename { source: from_cwd(0), destination: from_cwd(1), flags: None }),
    ]
};
