//! Where a workspace's daemon is found.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use cairn_workspace::{DataDirectory, Directories, Error};
use interprocess::local_socket::{GenericFilePath, Name, Stream, prelude::*};

use crate::platform;

/// The files through which clients and the daemon of one workspace find each other.
#[derive(Clone, Debug)]
pub struct Address {
    pub socket: PathBuf,
    pub log: PathBuf,
    start_lock_file: PathBuf,
    boot_lock_file: PathBuf,
    daemon_lock_file: PathBuf,
}

impl Address {
    /// `root` is canonical.
    pub fn of(root: &Path, directories: &Directories) -> Result<Self, Error> {
        let key = Directories::key(root);
        let get_file = |extension| directories.get_daemon_file(&key, extension);
        Ok(Self {
            socket: platform::socket_path(&get_file("sock"))?,
            log: get_file("log"),
            start_lock_file: get_file("start"),
            boot_lock_file: get_file("boot"),
            daemon_lock_file: get_file("lock"),
        })
    }

    pub fn connect(&self) -> io::Result<Stream> {
        Stream::connect(self.name()?)
    }

    pub(crate) fn name(&self) -> io::Result<Name<'_>> {
        self.socket.as_path().to_fs_name::<GenericFilePath>()
    }

    /// The file that a client locks while it starts the daemon.
    pub fn start_lock(&self) -> Result<File, Error> {
        Directories::open_lock_file(&self.start_lock_file)
    }

    /// The file that a daemon locks from its start until it listens.
    pub(crate) fn boot_lock(&self) -> Result<File, Error> {
        Directories::open_lock_file(&self.boot_lock_file)
    }

    /// The file that the daemon keeps locked. The system frees it however the process ends, so no pid is recorded.
    pub(crate) fn daemon_lock(&self) -> Result<File, Error> {
        Directories::open_lock_file(&self.daemon_lock_file)
    }
}

/// The root of the workspace whose draft, diff or answer `file` is.
pub fn owner_of(file: &Path, directories: &Directories) -> Option<PathBuf> {
    file.ancestors().find_map(|directory| {
        let root = DataDirectory::read(directory)?.root;
        (directories.data_of(&root).canonicalize().ok()? == directory).then_some(root)
    })
}
