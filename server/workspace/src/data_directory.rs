//! Associates data directories with workspaces, also when a workspace's root is renamed.
//!
//! A data directory is named after the hash of its root's path, and records that path and the root's identity. A daemon
//! compares them when it starts. With the data of project A stored for the path `/old`:
//!
//! | then | the next daemon |
//! | --- | --- |
//! | `mv /old /new` | at `/new` finds A's identity and renames the data directory (it *adopts* it) |
//! | `cp -a /old /copy` | at `/copy` finds no match and starts empty |
//! | `mv /old /new; mkdir /old` | at `/old` sees another identity and renames the data to `KEY-TIME` (it *detaches* it), where a daemon at `/new` finds it |
//!
//! A data directory whose root is missing or is another directory is an *orphan*. It is renamed or deleted only under
//! the daemon lock of its key.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::root_identity::is_missing;
use crate::{Directories, Error, RootIdentity, write};

/// Holds the root's path. It is the only record in a data directory of release 0.1.
const ROOT_FILE: &str = "root";
const IDENTITY_FILE: &str = "identity.json";
/// How long the daemon of a previous root may take to notice the rename and exit.
const DAEMON_EXIT_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(20);

/// The directory that holds one workspace's drafts, runs and checkpoints.
pub struct DataDirectory {
    pub path: PathBuf,
    /// The path at which the workspace was last opened.
    pub root: PathBuf,
    record: IdentityRecord,
}

/// This is a stored format: a field may be added only with a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct IdentityRecord {
    identity: Option<RootIdentity>,
    previous_roots: Vec<PathBuf>,
}

/// The files of a directory tree.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub bytes: u64,
    /// `None` if there is no file.
    pub last_modified: Option<SystemTime>,
}

impl DataDirectory {
    /// Returns `None` if `path` is no data directory.
    pub fn read(path: &Path) -> Option<Self> {
        let root = fs::read_to_string(path.join(ROOT_FILE)).ok()?.into();
        Some(Self { path: path.to_owned(), root, record: read_record(path) })
    }

    /// Lists the data directories that belong to no existing workspace.
    pub fn list_orphans(directories: &Directories) -> Vec<Self> {
        let mut all = list_all(directories);
        all.retain(|data| data.is_orphan(directories));
        all
    }

    /// Adopts or creates the data directory for the canonical `root`, and prepares its cache directory. The caller
    /// holds the daemon lock of `root`.
    pub fn prepare(root: &Path, directories: &Directories) -> Result<(), Error> {
        let path = directories.data_of(root);
        let identity = RootIdentity::read(root).ok_or_else(|| Error::NoSuchDirectory(root.to_owned()))?;
        let recorded_identity = read_record(&path).identity;
        if !path.exists() || recorded_identity.is_some_and(|recorded| recorded != identity) {
            let is_match = |data: &Self| {
                data.record.identity.is_some_and(|recorded| {
                    recorded.is_same_directory(&identity)
                        && (data.is_detached(directories) || recorded.has_left(&data.root))
                })
            };
            let find_match = || list_all(directories).into_iter().find(is_match);
            if recorded_identity
                .is_some_and(|recorded| recorded.is_other_directory(&identity) || find_match().is_some())
            {
                detach(&path)?;
            }
            adopt(root, directories, &find_match)?;
        }
        Directories::create_private(&path)?;
        write_records(&path, root, &IdentityRecord { identity: Some(identity), ..read_record(&path) })?;
        prepare_cache(&directories.cache_of(root))
    }

    /// Gives the canonical `root` the most recently used orphan of `previous_root`, and detaches the data that `root`
    /// has. Neither may have a running daemon.
    pub fn adopt_orphan(root: &Path, previous_root: &Path, directories: &Directories) -> Result<(), Error> {
        let _daemon_lock = wait_for_daemon_exit(root, directories)?;
        let orphans = Self::list_orphans(directories).into_iter().filter(|orphan| orphan.root == previous_root);
        let used_orphans = orphans.filter_map(|orphan| Some((orphan.measure().last_modified?, orphan.path)));
        let (_, orphan_path) = used_orphans.max().ok_or_else(|| Error::NoOrphan(previous_root.to_owned()))?;
        let path = directories.data_of(root);
        if orphan_path == path {
            return write_records(
                &path,
                root,
                &IdentityRecord { identity: RootIdentity::read(root), ..read_record(&path) },
            );
        }
        if path.exists() {
            detach(&path)?;
        }
        adopt(root, directories, &|| Self::read(&orphan_path))
    }

    /// The roots that the workspace had before, oldest first.
    pub fn get_previous_roots(&self) -> &[PathBuf] {
        &self.record.previous_roots
    }

    /// Measures the user data, which excludes the records of the root.
    pub fn measure(&self) -> Usage {
        measure_tree(&self.path, &[ROOT_FILE, IDENTITY_FILE])
    }

    /// Takes the daemon lock under which the directory may be renamed or deleted. Returns `None` if a daemon has it.
    pub fn try_lock(&self, directories: &Directories) -> Result<Option<File>, Error> {
        directories.try_lock_daemon(&self.path.file_name().unwrap_or_default().to_string_lossy())
    }

    pub fn is_orphan(&self, directories: &Directories) -> bool {
        let identities = self.record.identity.zip(RootIdentity::read(&self.root));
        self.is_detached(directories)
            || is_missing(&self.root)
            || identities.is_some_and(|(recorded, current)| recorded.is_other_directory(&current))
    }

    fn is_detached(&self, directories: &Directories) -> bool {
        self.path != directories.data_of(&self.root)
    }
}

/// Measures the files below `directory`, except its entries named in `excluded_names`.
pub fn measure_tree(directory: &Path, excluded_names: &[&str]) -> Usage {
    let mut usage = Usage::default();
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| excluded_names.iter().all(|name| entry.file_name() != *name)) {
        let Ok(metadata) = entry.metadata() else { continue };
        let part = match metadata.is_dir() {
            true => measure_tree(&entry.path(), &[]),
            false => Usage { bytes: metadata.len(), last_modified: metadata.modified().ok() },
        };
        usage = Usage { bytes: usage.bytes + part.bytes, last_modified: usage.last_modified.max(part.last_modified) };
    }
    usage
}

fn list_all(directories: &Directories) -> Vec<DataDirectory> {
    let entries = fs::read_dir(directories.get_workspaces_directory()).into_iter().flatten().flatten();
    entries.filter_map(|entry| DataDirectory::read(&entry.path())).collect()
}

/// Moves the directory that `find_data` returns, if any, to where the data of `root` belongs.
fn adopt(root: &Path, directories: &Directories, find_data: &dyn Fn() -> Option<DataDirectory>) -> Result<(), Error> {
    let deadline = Instant::now() + DAEMON_EXIT_TIMEOUT;
    // The search is repeated, because the daemon of a new project at the previous root may detach the data meanwhile.
    while let Some(data) = find_data() {
        if let Some(_daemon_lock) = data.try_lock(directories)?
            && find_data().is_some_and(|locked| locked.path == data.path)
        {
            let mut previous_roots = data.record.previous_roots;
            previous_roots.retain(|previous_root| *previous_root != data.root);
            previous_roots.push(data.root.clone());
            // The record is written first: after a crash, the next daemon finds it and completes the adoption.
            let record = IdentityRecord { identity: RootIdentity::read(root), previous_roots };
            write_records(&data.path, &data.root, &record)?;
            let path = directories.data_of(root);
            fs::rename(&data.path, &path).map_err(Error::io("move", &data.path))?;
            return write_records(&path, root, &record);
        }
        if Instant::now() > deadline {
            return Err(Error::DaemonRunning(data.root));
        }
        std::thread::sleep(LOCK_RETRY_INTERVAL);
    }
    Ok(())
}

/// Returns the daemon lock of `root`, which an exiting daemon releases a moment after it closes its connections.
fn wait_for_daemon_exit(root: &Path, directories: &Directories) -> Result<File, Error> {
    let deadline = Instant::now() + DAEMON_EXIT_TIMEOUT;
    while Instant::now() < deadline {
        if let Some(lock) = directories.try_lock_daemon(&Directories::key(root))? {
            return Ok(lock);
        }
        std::thread::sleep(LOCK_RETRY_INTERVAL);
    }
    Err(Error::DaemonRunning(root.to_owned()))
}

fn detach(path: &Path) -> Result<(), Error> {
    let mut detached_path = path.as_os_str().to_owned();
    detached_path.push(format!("-{}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()));
    fs::rename(path, detached_path).map_err(Error::io("move", path))
}

fn read_record(path: &Path) -> IdentityRecord {
    let json = fs::read(path.join(IDENTITY_FILE)).unwrap_or_default();
    serde_json::from_slice(&json).unwrap_or_default()
}

/// Writes only what differs, so that an ordinary start writes nothing.
fn write_records(path: &Path, root: &Path, record: &IdentityRecord) -> Result<(), Error> {
    let json = serde_json::to_vec(record).map_err(|error| Error::io("write", path)(error.into()))?;
    for (name, content) in [(IDENTITY_FILE, json.as_slice()), (ROOT_FILE, root.as_os_str().as_encoded_bytes())] {
        let file = path.join(name);
        match fs::read(&file) {
            Ok(current) if current == content => {}
            Ok(_) => write::replace(&file, content, None)?,
            // A new record that a crash loses is written again at the next start, so it needs no flush.
            Err(_) => fs::write(&file, content).map_err(Error::io("write", &file))?,
        }
    }
    Ok(())
}

/// Creates `cache`, and deletes the marker directories that the watchers of earlier daemons left in it.
fn prepare_cache(cache: &Path) -> Result<(), Error> {
    Directories::create_private(cache)?;
    for entry in fs::read_dir(cache).map_err(Error::io("read", cache))?.flatten() {
        if entry.file_name().to_string_lossy().starts_with("markers-") {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
