//! The content-addressed store: each distinct content is one file, named after its hash.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use blake3::Hash;
use cairn_workspace::{Directories, write};
use parking_lot::Mutex;

use crate::flush::flush;
use crate::{Content, Error, Result, Version};

pub(crate) struct Store {
    pub directory: PathBuf,
    /// The size of all contents, once it has been measured.
    pub bytes: Mutex<Option<u64>>,
    unsynced: Mutex<Vec<PathBuf>>,
}

impl Store {
    pub fn open(directory: PathBuf) -> Result<Self> {
        Directories::create_private(&directory)?;
        Ok(Self { directory, bytes: Mutex::default(), unsynced: Mutex::default() })
    }

    /// Stores `content`, replacing a damaged copy of it. It is durable after [`Store::sync`].
    pub fn put(&self, content: &Content) -> Result<Version> {
        let version = content.version();
        let object = self.get_object_path(version.hash.as_ref().expect("the version of a content has a hash"));
        if !fs::read(&object).is_ok_and(|stored| *stored == *content.bytes) {
            self.write_object(&object, &content.bytes).map_err(Error::io("write", &object))?;
            self.unsynced.lock().push(object);
            self.bytes.lock().iter_mut().for_each(|bytes| *bytes += version.size);
        }
        Ok(version)
    }

    /// Like [`Store::put`] for a file of any size, which is not read into memory. Returns its hash and size.
    pub fn put_stream(&self, file: &mut fs::File) -> std::io::Result<(Hash, u64)> {
        let hash_stream = |file: &fs::File| {
            blake3::Hasher::new().update_reader(file).map(|hasher| (hasher.finalize(), hasher.count()))
        };
        let source = hash_stream(file)?;
        if fs::File::open(self.get_object_path(&source.0))
            .and_then(|object| hash_stream(&object))
            .is_ok_and(|stored| stored == source)
        {
            return Ok(source);
        }
        let mut temp = tempfile::Builder::new().prefix(write::TEMP_PREFIX).tempfile_in(&self.directory)?;
        write::fault_point()?;
        file.rewind()?;
        std::io::copy(file, temp.as_file_mut())?;
        // The file may have changed since it was hashed.
        temp.rewind()?;
        let (hash, size) = hash_stream(temp.as_file())?;
        temp.persist(self.get_object_path(&hash))?;
        self.unsynced.lock().push(self.get_object_path(&hash));
        self.bytes.lock().iter_mut().for_each(|bytes| *bytes += size);
        Ok((hash, size))
    }

    /// Flushes the objects stored since the last call, together with `other_files`.
    pub fn sync(&self, other_files: &[PathBuf]) -> Result<()> {
        let mut unsynced = self.unsynced.lock();
        // An object that was never referred to may have been collected since.
        unsynced.retain(|object| object.exists());
        let synced = write::fault_point().and_then(|()| flush(&[&unsynced, other_files].concat()));
        synced.map_err(Error::io("write", &self.directory))?;
        unsynced.clear();
        Ok(())
    }

    /// Loads `version` and verifies its hash. `path` is for the error message.
    pub fn get(&self, path: &Path, version: &Version) -> Result<Content> {
        let create_error = |object| Error::Damaged { path: path.to_owned(), object };
        let hash = version.hash.ok_or_else(|| create_error(self.directory.clone()))?;
        let object = self.get_object_path(&hash);
        match fs::read(&object) {
            Ok(bytes) if blake3::hash(&bytes) == hash => Ok(Content { bytes: bytes.into(), kind: version.kind }),
            _ => Err(create_error(object)),
        }
    }

    fn get_object_path(&self, hash: &Hash) -> PathBuf {
        self.directory.join(hash.to_hex().as_str())
    }

    fn write_object(&self, object: &Path, bytes: &[u8]) -> std::io::Result<()> {
        let mut temp = tempfile::Builder::new().prefix(write::TEMP_PREFIX).tempfile_in(&self.directory)?;
        write::fault_point()?;
        temp.write_all(bytes)?;
        temp.persist(object)?;
        Ok(())
    }
}
