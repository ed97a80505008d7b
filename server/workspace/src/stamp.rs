use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::platform;

/// Enough of a file's metadata to tell, without reading it, that it has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    inode: u64,
    changed: Duration,
}

impl Stamp {
    /// `None` for a file changed so recently that another write could still get the same timestamp.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let (inode, changed) = platform::identity(metadata);
        let since_epoch = changed.duration_since(UNIX_EPOCH).ok()?;
        let resolution =
            if since_epoch.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
        let is_stable = SystemTime::now().duration_since(changed).is_ok_and(|age| age > resolution);
        is_stable.then_some(Self { size: metadata.len(), inode, changed: since_epoch })
    }

    /// Whether the file last changed before `time`.
    pub fn is_older_than(&self, time: SystemTime) -> bool {
        UNIX_EPOCH + self.changed + Duration::from_millis(20) < time
    }
}

/// Returns the device and the inode number, on the systems that have them.
pub(crate) fn get_file_id(metadata: &Metadata) -> Option<(u64, u64)> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            Some((metadata.dev(), metadata.ino()))
        }
        _ => {
            let _ = metadata;
            None
        }
    }
}

/// Returns the number of hard links, or 1 on the systems that do not report it.
pub(crate) fn get_link_count(metadata: &Metadata) -> u64 {
    cfg_select! {
        unix => std::os::unix::fs::MetadataExt::nlink(metadata),
        _ => {
            let _ = metadata;
            1
        }
    }
}
