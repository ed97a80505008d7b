//! What differs between operating systems, for files and directories.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

/// Whether one queue delivers the events of all watched directories in order. Only then does a marker's event prove
/// that every earlier write has been reported.
pub const EVENTS_ARE_ORDERED: bool = cfg!(target_os = "linux");

/// A device and an inode number.
pub type FileId = (u64, u64);

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
    use std::time::{Duration, SystemTime, UNIX_EPOCH};

    use super::*;

    pub(crate) fn create_private_directory(directory: &Path) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
        if mode(&fs::metadata(directory)?) & 0o077 != 0 {
            set_mode(directory, 0o700)?;
        }
        Ok(())
    }

    /// The permission bits, as in `chmod`.
    pub fn mode(metadata: &Metadata) -> u32 {
        metadata.mode() & 0o7777
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(mode))
    }

    pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    /// Makes a rename or removal in `directory` durable.
    pub fn sync_directory(directory: &Path) -> io::Result<()> {
        fs::File::open(directory)?.sync_all()
    }

    /// Lets the umask decide a new file's mode, as for any other program's files.
    pub(crate) fn use_default_mode(builder: &mut tempfile::Builder) {
        builder.permissions(fs::Permissions::from_mode(0o666));
    }

    pub fn get_file_id(metadata: &Metadata) -> Option<FileId> {
        Some((metadata.dev(), metadata.ino()))
    }

    pub fn is_hard_linked(metadata: &Metadata) -> bool {
        metadata.is_file() && metadata.nlink() > 1
    }

    /// Whether the file is writable but belongs to another user, whom this process cannot make a new file's owner.
    pub fn is_shared_by_other_user(path: &Path, metadata: &Metadata) -> bool {
        let user = rustix::process::geteuid();
        !user.is_root()
            && user.as_raw() != metadata.uid()
            && rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
    }

    /// The user and group ids.
    pub(crate) fn get_owner(metadata: &Metadata) -> Option<(u32, u32)> {
        Some((metadata.uid(), metadata.gid()))
    }

    /// Best effort: only root may change the user, and others may choose only among their own groups.
    pub(crate) fn set_owner(path: &Path, (user, group): (u32, u32)) {
        let _ = std::os::unix::fs::lchown(path, None, Some(group));
        let _ = std::os::unix::fs::lchown(path, Some(user), None);
    }

    /// The readable extended attributes. On Linux they include the POSIX ACLs.
    pub(crate) fn read_extended_attributes(path: &Path) -> Vec<(OsString, Vec<u8>)> {
        let names = xattr::list(path).into_iter().flatten();
        names.filter_map(|name| xattr::get(path, &name).ok()?.map(|value| (name, value))).collect()
    }

    /// Sets `attributes`, except those that the file system or the process's privileges do not allow.
    pub(crate) fn write_extended_attributes(path: &Path, attributes: &[(OsString, Vec<u8>)]) -> io::Result<()> {
        const ACL_NAMES: [&str; 2] = ["system.posix_acl_access", "system.posix_acl_default"];
        // A new file inherits an ACL from its directory, which the original may not have had.
        for name in ACL_NAMES {
            let _ = xattr::remove(path, name);
        }
        // ACLs are last, because one can withdraw the write permission that setting the others requires.
        let (acls, others): (Vec<_>, Vec<_>) =
            attributes.iter().partition(|(name, _)| ACL_NAMES.iter().any(|acl_name| name == acl_name));
        for (name, value) in others.into_iter().chain(acls) {
            if let Err(error) = xattr::set(path, name, value)
                && matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
            {
                return Err(error);
            }
        }
        Ok(())
    }

    /// The inode and the time of its last change, which unlike the modification time no program can set.
    pub(crate) fn identity(metadata: &Metadata) -> (u64, SystemTime) {
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        (metadata.ino(), UNIX_EPOCH + changed)
    }
}

#[cfg(windows)]
mod imp {
    use std::time::{SystemTime, UNIX_EPOCH};

    use super::*;

    /// Directories under the user's profile inherit its access list.
    pub(crate) fn create_private_directory(directory: &Path) -> io::Result<()> {
        fs::create_dir_all(directory)
    }

    /// The read-only attribute, as permission bits.
    pub fn mode(metadata: &Metadata) -> u32 {
        if metadata.permissions().readonly() { 0o444 } else { 0o644 }
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
        std::os::windows::fs::symlink_file(target, link)
    }

    /// NTFS journals its directories itself.
    pub fn sync_directory(_directory: &Path) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn use_default_mode(_builder: &mut tempfile::Builder) {}

    pub fn get_file_id(_metadata: &Metadata) -> Option<FileId> {
        None
    }

    pub fn is_hard_linked(_metadata: &Metadata) -> bool {
        false
    }

    pub fn is_shared_by_other_user(_path: &Path, _metadata: &Metadata) -> bool {
        false
    }

    pub(crate) fn get_owner(_metadata: &Metadata) -> Option<(u32, u32)> {
        None
    }

    pub(crate) fn set_owner(_path: &Path, _owner: (u32, u32)) {}

    pub(crate) fn read_extended_attributes(_path: &Path) -> Vec<(OsString, Vec<u8>)> {
        Vec::new()
    }

    pub(crate) fn write_extended_attributes(_path: &Path, _attributes: &[(OsString, Vec<u8>)]) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn identity(metadata: &Metadata) -> (u64, SystemTime) {
        (0, metadata.modified().unwrap_or(UNIX_EPOCH))
    }
}
