//! Append-only files of checksummed records. A reader stops at a record that a crash left incomplete.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use cairn_workspace::write;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The first byte of a manifest or a pin. It is independent of the run log's format.
pub(super) const SNAPSHOT_VERSION: u8 = 2;

type Checksum = [u8; 8];

pub(super) struct RecordWriter {
    file: File,
    /// The offset after the last complete record.
    pub length: u64,
}

pub(super) struct RecordReader<'a> {
    bytes: &'a [u8],
    /// The offset after the last record read.
    pub offset: usize,
}

impl RecordWriter {
    pub fn create(path: &Path) -> io::Result<Self> {
        write::fault_point()?;
        let mut file = File::create(path)?;
        file.write_all(&[SNAPSHOT_VERSION])?;
        Ok(Self { file, length: 1 })
    }

    /// Opens `path` for appending at offset `length`, and discards the bytes after that offset.
    pub fn open(path: &Path, length: u64) -> io::Result<Self> {
        let file = File::options().write(true).open(path)?;
        file.set_len(length)?;
        Ok(Self { file, length })
    }

    /// The next append overwrites whatever a failed one wrote.
    pub fn append(&mut self, record: &impl Serialize) -> io::Result<()> {
        let payload = postcard::to_vec(record).map_err(io::Error::other)?;
        let size = u32::try_from(payload.len()).map_err(io::Error::other)?;
        let frame = [&size.to_le_bytes()[..], &compute_checksum(&payload), &payload].concat();
        write::fault_point()?;
        self.file.seek(SeekFrom::Start(self.length))?;
        self.file.write_all(&frame)?;
        self.length += frame.len() as u64;
        Ok(())
    }

    pub fn sync(self) -> io::Result<()> {
        self.file.sync_all()
    }
}

impl<'a> RecordReader<'a> {
    /// Returns `None` if `bytes` does not start with [`SNAPSHOT_VERSION`].
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        (bytes.first() == Some(&SNAPSHOT_VERSION)).then_some(Self { bytes, offset: 1 })
    }

    pub fn read_record<T: DeserializeOwned>(&mut self) -> Option<T> {
        let (size, rest) = self.bytes[self.offset..].split_first_chunk()?;
        let (checksum, rest) = rest.split_first_chunk()?;
        let (payload, rest) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
        if *checksum != compute_checksum(payload) {
            return None;
        }
        let record = postcard::from_bytes(payload).ok()?;
        self.offset = self.bytes.len() - rest.len();
        Some(record)
    }
}

fn compute_checksum(payload: &[u8]) -> Checksum {
    *blake3::hash(payload).as_bytes().first_chunk().expect("a hash has 32 bytes")
}
