//! The highest run and backup numbers that were ever assigned, so that dropping one does not free its number.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use cairn_workspace::write;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const FILE_NAME: &str = "counters.json";

/// Written before the newest run or backup is dropped. Those that were added since have higher numbers.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Counters {
    pub last_run: u64,
    pub last_backup: u64,
}

impl Counters {
    pub fn read(journal_directory: &Path) -> Result<Self> {
        let file = journal_directory.join(FILE_NAME);
        match fs::read(&file).and_then(|json| Ok(serde_json::from_slice(&json)?)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            result => result.map_err(Error::io("read", &file)),
        }
    }

    pub fn write(&self, journal_directory: &Path) -> Result<()> {
        let json = serde_json::to_vec(self).expect("counters are plain data");
        Ok(write::replace(&journal_directory.join(FILE_NAME), &json, None)?)
    }
}
