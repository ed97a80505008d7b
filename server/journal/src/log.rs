//! One run's log: a JSON record a line, only ever appended to.
//!
//! A migration appends too. It adds a second `format` record and the run's notes in the new format, which replace all
//! earlier notes; checkpoints stay where they are. The pair counts only if both lines are whole, so a log whose
//! migration was interrupted reads as if it had not begun:
//!
//! ```text
//! {"format":1}
//! {"notes":[…]}                  replaced
//! {"begin":{…}}  {"commit":{}}   kept
//! {"format":2}
//! {"notes":[…]}
//! ```

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use cairn_workspace::{RelPath, write};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::flush::flush;
use crate::{Checkpoint, Delta, Error, FORMAT, History, Result};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    /// The first line, and the first line of a migration.
    Format(u32),
    Notes(Vec<Value>),
    /// Files are about to change. The next `Commit` or `Abort` says whether they did.
    Begin {
        checkpoint: Arc<Checkpoint>,
        notes: Vec<Value>,
    },
    Commit {},
    Abort {
        /// Whether buffers may hold the change, or may yet get it.
        editors_away: bool,
    },
    /// The buffer of this file no longer holds an aborted change.
    RolledBack(RelPath),
    /// Files were changed by something else, such as a command.
    Seen {
        checkpoint: Arc<Checkpoint>,
        notes: Vec<Value>,
    },
}

pub(crate) struct Log {
    pub file: PathBuf,
    /// The bytes of whole records. Whatever lies beyond was torn by a crash or a full disk.
    pub length: u64,
    pub history: Arc<History>,
    /// The change that has begun and is neither committed nor aborted.
    pub pending: Option<(Arc<Checkpoint>, Vec<Value>)>,
    /// Aborted changes that editors may still hold.
    pub pending_rollbacks: Vec<Delta>,
    /// The notes that count and have not been handed to the engine.
    pub notes: Vec<Value>,
    pub format: u32,
    /// The lines that must precede the next record: a new log's header, or a migration.
    unwritten: Vec<Record>,
}

impl Log {
    pub fn new(file: PathBuf) -> Self {
        Self {
            file,
            length: 0,
            history: Arc::default(),
            pending: None,
            pending_rollbacks: Vec::new(),
            notes: Vec::new(),
            format: FORMAT,
            unwritten: vec![Record::Format(FORMAT)],
        }
    }

    pub fn read(file: PathBuf) -> Result<Self> {
        let bytes = fs::read(&file).map_err(Error::io("read", &file))?;
        let mut log = Self::new(file.clone());
        let whole_lines = bytes.split_inclusive(|&byte| byte == b'\n').take_while(|line| line.ends_with(b"\n"));
        let mut lines = whole_lines.enumerate().peekable();
        while let Some((index, line)) = lines.next() {
            match serde_json::from_slice(line) {
                Ok(Record::Format(format)) if format > FORMAT => return Err(Error::NewerFormat { file, format }),
                Ok(Record::Format(_)) if index > 0 && lines.peek().is_none() => break,
                Ok(record) if index > 0 || matches!(record, Record::Format(_)) => log.apply_record(record),
                _ => return Err(Error::BadLog { file, line: index + 1 }),
            }
            log.length += line.len() as u64;
            log.unwritten.clear();
        }
        Ok(log)
    }

    /// Adds a record. With `durable`, it and all before it survive a power cut; without, they survive the process.
    pub fn append(&mut self, record: Record, durable: bool) -> Result<()> {
        self.write_records(Some(&record), durable)?;
        self.apply_record(record);
        Ok(())
    }

    pub fn migrate(&mut self, notes: Vec<Value>) -> Result<()> {
        self.format = FORMAT;
        self.unwritten = vec![Record::Format(FORMAT), Record::Notes(notes)];
        self.write_records(None, false)
    }

    fn write_records(&mut self, last: Option<&Record>, durable: bool) -> Result<()> {
        let mut lines = Vec::new();
        for record in self.unwritten.iter().chain(last) {
            serde_json::to_writer(&mut lines, record).expect("records are plain data");
            lines.push(b'\n');
        }
        self.write(&lines, durable).map_err(Error::io("write", &self.file))?;
        self.length += lines.len() as u64;
        self.unwritten.clear();
        Ok(())
    }

    fn write(&mut self, lines: &[u8], durable: bool) -> io::Result<()> {
        write::fault_point()?;
        let mut file = File::options().write(true).create(true).truncate(false).open(&self.file)?;
        if file.seek(SeekFrom::End(0))? != self.length {
            file.set_len(self.length)?;
            file.seek(SeekFrom::End(0))?;
        }
        let written = file.write_all(lines).and_then(|()| if durable { self.sync() } else { Ok(()) });
        if written.is_err() {
            // The caller is told that the record is not there, so a restart must not find it.
            let _ = file.set_len(self.length);
        }
        written
    }

    fn sync(&self) -> io::Result<()> {
        write::fault_point()?;
        flush(std::slice::from_ref(&self.file))
    }

    fn apply_record(&mut self, record: Record) {
        match record {
            Record::Format(format) => {
                self.format = format;
                self.notes.clear();
            }
            Record::RolledBack(path) => self.pending_rollbacks.retain(|delta| delta.path != path),
            Record::Notes(notes) => self.notes.extend(notes),
            Record::Begin { checkpoint, notes } => self.pending = Some((checkpoint, notes)),
            Record::Commit {} => {
                if let Some((checkpoint, notes)) = self.pending.take() {
                    self.apply_record(Record::Seen { checkpoint, notes });
                }
            }
            Record::Seen { checkpoint, notes } => {
                self.pending_rollbacks.retain(|aborted| checkpoint.find_delta(&aborted.path).is_none());
                Arc::make_mut(&mut self.history).push(checkpoint);
                self.notes.extend(notes);
            }
            Record::Abort { editors_away } => {
                let aborted = self.pending.take().filter(|_| editors_away);
                let deltas = aborted.iter().flat_map(|(checkpoint, _)| &checkpoint.files);
                self.pending_rollbacks.extend(deltas.filter(|delta| delta.in_editor).cloned());
            }
        }
    }
}
