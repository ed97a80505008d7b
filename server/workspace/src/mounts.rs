//! The file systems that hold a workspace, from Linux's mount table.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::RelPath;

/// Prefixes of the file system types whose files can change without the local kernel's knowledge.
const REMOTE_TYPES: [&str; 19] = [
    "9p",
    "afs",
    "beegfs",
    "ceph",
    "cifs",
    "coda",
    "drvfs",
    "fakeowner",
    "fuse",
    "gfs2",
    "gpfs",
    "lustre",
    "nfs",
    "ocfs2",
    "prl_fs",
    "smb",
    "vboxsf",
    "virtiofs",
    "vmhgfs",
];

#[derive(PartialEq)]
pub(crate) struct Mount {
    id: String,
    /// The root for the mount that holds the root.
    pub path: RelPath,
    pub file_system_type: String,
}

impl Mount {
    pub fn is_remote(&self) -> bool {
        REMOTE_TYPES.iter().any(|prefix| self.file_system_type.starts_with(prefix))
    }
}

/// Lists the mount that holds `root` and the mounts below it. The list is empty on other systems.
pub(crate) fn list_mounts(root: &Path) -> Vec<Mount> {
    // The file reports no size, and without a capacity it would be read in many small parts for each query.
    let mut table = Vec::with_capacity(16 << 10);
    let _ = File::open("/proc/self/mountinfo").and_then(|mut file| file.read_to_end(&mut table));
    let table = String::from_utf8_lossy(&table);
    let parse_line = |line: &str| {
        let mut fields = line.split(' ');
        let id = fields.next()?;
        let mount_point = decode_mount_point(fields.nth(3)?);
        let path =
            if root.starts_with(&mount_point) { RelPath::root() } else { RelPath::from_absolute(root, &mount_point)? };
        let file_system_type = fields.skip_while(|field| *field != "-").nth(1)?.to_owned();
        Some((mount_point, Mount { id: id.to_owned(), path, file_system_type }))
    };
    let (outer_mounts, inner_mounts): (Vec<_>, Vec<_>) =
        table.lines().filter_map(parse_line).partition(|(_, mount)| mount.path.is_empty());
    let root_mount = outer_mounts.into_iter().max_by_key(|(mount_point, _)| mount_point.as_os_str().len());
    root_mount.into_iter().chain(inner_mounts).map(|(_, mount)| mount).collect()
}

fn decode_mount_point(field: &str) -> PathBuf {
    field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\").into()
}
