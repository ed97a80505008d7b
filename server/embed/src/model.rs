//! An installed model.

use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::algebra::normalise;
use crate::segment::segment;
use crate::table::{Row, Table};

/// Gives words vectors that lie close together when their meanings do.
pub struct Model {
    table: Table,
}

impl Model {
    /// Where the model of this data directory is, or would be.
    pub fn path(home: &Path) -> PathBuf {
        home.join("models").join("embedding.safetensors")
    }

    /// `None` if no model is installed.
    pub fn open(home: &Path) -> Result<Option<Self>, Error> {
        let path = Self::path(home);
        match File::open(&path) {
            Ok(file) => Ok(Some(Self { table: Table::open(&file, &path)? })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io(&path)(error)),
        }
    }

    /// The hub name or the directory that it was installed from.
    pub fn name(&self) -> &str {
        &self.table.name
    }

    /// The hub's commit that it was downloaded at.
    pub fn revision(&self) -> Option<&str> {
        self.table.revision.as_deref()
    }

    /// Whether the word has a vector of its own, and need not be spelled in pieces.
    pub fn knows(&self, word: &str) -> bool {
        self.table.row(word, true).is_some()
    }

    pub fn dimensions(&self) -> usize {
        self.table.dimensions
    }

    /// The vector of a lowercase word, of length 1; all zeros if the model knows no part of the word.
    pub fn embed(&self, word: &str) -> Vec<f32> {
        let mut vector = vec![0.0; self.dimensions()];
        for (range, row) in self.segment(word) {
            // A long piece is most of the word's meaning; a short one is often just an ending.
            let weight = row.scale * word[range].chars().count() as f32;
            vector.iter_mut().zip(row.values).for_each(|(sum, &value)| *sum += weight * f32::from(value as i8));
        }
        normalise(&mut vector);
        vector
    }

    /// The known pieces of `text`: for a script that is written without spaces, its words.
    pub fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        self.segment(text).into_iter().map(|(range, _)| &text[range]).collect()
    }

    fn segment(&self, word: &str) -> Vec<(Range<usize>, Row<'_>)> {
        segment(word, |text, starts_word| self.table.row(text, starts_word).map(|row| (row, row.cost)))
    }
}
