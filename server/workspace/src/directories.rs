//! The locations of cairn's own files.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::{Error, platform};

const KEY_LENGTH: usize = 16;

/// Where cairn keeps its own files. With `CAIRN_HOME` set, all of them are under it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directories {
    /// User data: drafts, runs, checkpoints and installed models.
    pub home: PathBuf,
    /// Whatever may be deleted at any time.
    pub cache: PathBuf,
    pub config_file: PathBuf,
}

impl Directories {
    pub fn from_env() -> Result<Self, Error> {
        if let Some(home) = std::env::var_os("CAIRN_HOME").filter(|home| !home.is_empty()) {
            let home = Path::new(&home);
            return Ok(Self::under(&std::path::absolute(home).map_err(Error::io("find", home))?));
        }
        let base = etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?;
        Ok(Self {
            home: base.data_dir().join("cairn"),
            cache: base.cache_dir().join("cairn"),
            config_file: base.config_dir().join("cairn").join("config.toml"),
        })
    }

    pub fn under(home: &Path) -> Self {
        Self { home: home.to_owned(), cache: home.join("cache"), config_file: home.join("config.toml") }
    }

    /// A short name that is the same for one workspace, given by its canonical root, and differs between two.
    pub fn key(root: &Path) -> String {
        blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..KEY_LENGTH].to_owned()
    }

    /// The directory for a workspace's drafts, runs and checkpoints. It may not exist yet.
    pub fn data_of(&self, root: &Path) -> PathBuf {
        self.get_workspaces_directory().join(Self::key(root))
    }

    /// The directory for a workspace's index. It may not exist yet.
    pub fn cache_of(&self, root: &Path) -> PathBuf {
        self.cache.join(Self::key(root))
    }

    /// The path of a daemon's socket, log or lock file.
    pub fn get_daemon_file(&self, key: &str, extension: &str) -> PathBuf {
        self.home.join("daemons").join(format!("{key}.{extension}"))
    }

    /// Opens a lock file, creating it and its directory if necessary.
    pub fn open_lock_file(path: &Path) -> Result<File, Error> {
        path.parent().map_or(Ok(()), Self::create_private)?;
        File::options().create(true).truncate(false).read(true).write(true).open(path).map_err(Error::io("open", path))
    }

    /// Takes the lock that the daemon of `key` holds while it runs. Returns `None` if it is taken.
    pub(crate) fn try_lock_daemon(&self, key: &str) -> Result<Option<File>, Error> {
        let path = self.get_daemon_file(key, "lock");
        let file = Self::open_lock_file(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path)(error)),
        }
    }

    /// The parent of all data directories.
    pub(crate) fn get_workspaces_directory(&self) -> PathBuf {
        self.home.join("workspaces")
    }

    /// Whether `name` has the form of a result of [`Directories::key`].
    pub(crate) fn is_key(name: &str) -> bool {
        name.len() == KEY_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// Makes `directory`, and any parents that it lacks, for the owner alone.
    pub fn create_private(directory: &Path) -> Result<(), Error> {
        platform::create_private_directory(directory).map_err(Error::io("create", directory))
    }
}
