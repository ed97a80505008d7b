//! A pin: the file that names one snapshot and holds the trace of the command that ran after it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cairn_workspace::{Attributes, RelPath, write};
use serde::{Deserialize, Serialize};

use super::manifest::ManifestPosition;
use super::records::{RecordReader, RecordWriter};
use super::state::{FileState, FileStates};
use crate::files::list_ancestors;
use crate::{Delta, Disk, DiskMetadata, Error, Journal, Result};

/// A snapshot of version 1 is one postcard value that lists every file. It has no manifest and no trace.
const INLINE_VERSION: u32 = 1;
/// The snapshot of version 1 that was released last.
pub(super) const INLINE_LATEST: &str = "latest";

/// A state of `None` is an absent file. The order of variants and fields is part of the stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TraceRecord {
    /// The command is traced.
    Started,
    /// The command is about to change `path`.
    PreImage { path: RelPath, state: Option<FileState>, is_ignored: bool },
    /// The command has finished the change that the last `PreImage` of `path` announced.
    PostImage { path: RelPath, state: Option<FileState> },
    /// The attributes of a file or a directory before the command first changed it, or a file below it.
    Attributes {
        path: RelPath,
        is_directory: bool,
        #[serde(with = "json")]
        attributes: Attributes,
    },
}

/// `Attributes` omits its empty fields, which postcard cannot represent.
mod json {
    use cairn_workspace::Attributes;
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub fn serialize<S: Serializer>(attributes: &Attributes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(attributes).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Attributes, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// Appends to the trace in a pin. A record survives the death of the process as soon as it is appended.
pub struct TraceLog {
    path: PathBuf,
    writer: RecordWriter,
}

pub(super) enum PinnedFiles {
    Inline(FileStates),
    InManifest(ManifestPosition),
}

pub(super) struct Pin {
    pub taken: SystemTime,
    pub files: PinnedFiles,
    pub trace: Vec<TraceRecord>,
}

impl Pin {
    pub fn create(path: &Path, taken: SystemTime, position: ManifestPosition) -> Result<()> {
        let written = RecordWriter::create(path).and_then(|mut writer| writer.append(&(taken, position)));
        written.map_err(Error::io("write", path))
    }

    pub fn read(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let Some(mut reader) = RecordReader::new(&bytes) else {
            let (version, taken, files): (u32, _, _) = postcard::from_bytes(&bytes).ok()?;
            return (version == INLINE_VERSION).then(|| Self {
                taken,
                files: PinnedFiles::Inline(files),
                trace: Vec::new(),
            });
        };
        let (taken, position) = reader.read_record()?;
        let trace = std::iter::from_fn(|| reader.read_record()).collect();
        Some(Self { taken, files: PinnedFiles::InManifest(position), trace })
    }

    pub fn get_position(&self) -> Option<ManifestPosition> {
        match self.files {
            PinnedFiles::InManifest(position) => Some(position),
            PinnedFiles::Inline(_) => None,
        }
    }

    /// Returns `None` if the manifest is missing or damaged.
    pub fn load_files(&self, journal: &Journal) -> Option<FileStates> {
        match &self.files {
            PinnedFiles::Inline(files) => Some(files.clone()),
            PinnedFiles::InManifest(position) => {
                let manifest = journal.read_manifest(position.generation, position.length)?;
                (manifest.position.length == position.length).then_some(manifest.files)
            }
        }
    }
}

impl TraceLog {
    pub fn append(&mut self, record: &TraceRecord) -> Result<()> {
        self.writer.append(record).map_err(Error::io("write", &self.path))
    }
}

impl Journal {
    pub(super) fn get_pin_path(&self, name: &str) -> PathBuf {
        self.get_snapshot_directory().join(name)
    }

    pub fn open_trace_log(&self, name: &str) -> Result<TraceLog> {
        let path = self.get_pin_path(name);
        let writer = path.metadata().and_then(|metadata| RecordWriter::open(&path, metadata.len()));
        Ok(TraceLog { writer: writer.map_err(Error::io("open", &path))?, path })
    }

    /// Returns the attributes in the trace of snapshot `name` that the files of `deltas` and their directories have lost.
    pub(crate) fn read_lost_attributes(&self, name: &str, deltas: &[Delta], disk: &Disk) -> DiskMetadata {
        let files: HashSet<&RelPath> =
            deltas.iter().filter(|delta| delta.before.is_some()).map(|delta| &delta.path).collect();
        let directories: HashSet<RelPath> = files.iter().flat_map(|path| list_ancestors(path)).collect();
        let mut metadata = DiskMetadata::default();
        for record in Pin::read(&self.get_pin_path(name)).into_iter().flat_map(|pin| pin.trace) {
            let TraceRecord::Attributes { path, is_directory, attributes } = record else { continue };
            let is_affected = if is_directory { directories.contains(&path) } else { files.contains(&path) };
            if !is_affected {
                continue;
            }
            let current = Attributes::read(&disk.absolute(&path)).ok();
            if current.as_ref() == Some(&attributes) {
                continue;
            }
            if is_directory {
                metadata.replaced_directories.extend(current.map(|current| (path.clone(), current)));
                metadata.removed_directories.insert(path, attributes);
            } else {
                metadata.removed_files.insert(path, attributes);
            }
        }
        metadata
    }

    /// Records that the command of snapshot `name` is still running. A failure only makes the next read less recent.
    pub fn write_heartbeat(&self, name: &str) {
        let pin = File::options().write(true).open(self.get_pin_path(name));
        let _ = pin.and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// Returns when snapshot `name` was pinned, or last got a heartbeat or a trace record.
    pub fn read_heartbeat(&self, name: &str) -> Option<SystemTime> {
        self.get_pin_path(name).metadata().ok()?.modified().ok()
    }

    /// Removes the pin of snapshot `name`, if there is one.
    pub fn release_snapshot(&self, name: &str) -> Result<()> {
        let path = self.get_pin_path(name);
        match write::fault_point().and_then(|()| fs::remove_file(&path)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("remove", &path)(error)),
            _ => Ok(()),
        }
    }
}
