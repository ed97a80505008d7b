//! The installed file: a safetensors file with one record for each word piece, sorted by key.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Error;
use crate::vocabulary::Piece;

const FORMAT: &str = "cairn-embedding-1";

pub(crate) struct Table {
    map: Mmap,
    keys: Range<usize>,
    /// For each piece, its cost in a segmentation and the scale of its row.
    numbers: Range<usize>,
    rows: Range<usize>,
    pub dimensions: usize,
    pub name: String,
    pub revision: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub cost: f32,
    pub scale: f32,
    /// Signed bytes.
    pub values: &'a [u8],
}

fn key(text: &str, starts_word: bool) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), starts_word.into())
}

impl Table {
    /// `vectors` holds one row for each piece.
    pub fn encode(
        name: &str,
        revision: Option<&str>,
        pieces: &[Piece],
        vectors: &[Vec<f32>],
    ) -> Result<Vec<u8>, Error> {
        let mut records: Vec<_> = pieces.iter().zip(vectors).collect();
        records.sort_by_cached_key(|(piece, _)| key(&piece.text, piece.starts_word));
        let (mut keys, mut numbers, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for (piece, vector) in records {
            let scale = vector.iter().fold(f32::MIN_POSITIVE, |peak, value| peak.max(value.abs())) / 127.0;
            keys.extend(key(&piece.text, piece.starts_word).to_le_bytes());
            numbers.extend([piece.cost, scale].into_iter().flat_map(f32::to_le_bytes));
            rows.extend(vector.iter().map(|value| (value / scale).round() as i8 as u8));
        }
        let (count, dimensions) = (pieces.len(), vectors.first().map_or(0, Vec::len));
        if dimensions == 0 {
            return Err(Error::unsupported("it has no words"));
        }
        let view = |dtype, shape, bytes| TensorView::new(dtype, shape, bytes).map_err(Error::unsupported);
        let tensors = [
            ("keys", view(Dtype::U64, vec![count], &keys)?),
            ("numbers", view(Dtype::F32, vec![count, 2], &numbers)?),
            ("rows", view(Dtype::I8, vec![count, dimensions], &rows)?),
        ];
        let notes = [("format", Some(FORMAT)), ("name", Some(name)), ("revision", revision)];
        let notes = notes.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned()))).collect();
        safetensors::serialize(tensors, Some(notes)).map_err(Error::unsupported)
    }

    pub fn open(file: &File, path: &Path) -> Result<Self, Error> {
        // SAFETY: an installed table is replaced by renaming another over it, and never written in place.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(file) }.map_err(Error::io(path))?;
        Self::read(map).ok_or_else(|| Error::Damaged(path.to_owned()))
    }

    fn read(map: Mmap) -> Option<Self> {
        let (header_bytes, header) = SafeTensors::read_metadata(&map).ok()?;
        let notes = header.metadata().as_ref().filter(|notes| notes.get("format").is_some_and(|it| it == FORMAT))?;
        let data = size_of::<u64>() + header_bytes;
        let range = |name| header.info(name).map(|info| data + info.data_offsets.0..data + info.data_offsets.1);
        let (keys, numbers, rows) = (range("keys")?, range("numbers")?, range("rows")?);
        let &[count, dimensions] = header.info("rows")?.shape.as_slice() else { return None };
        let fits = keys.len() == count * 8 && numbers.len() == count * 8 && rows.len() == count * dimensions;
        let (name, revision) = (notes.get("name")?.clone(), notes.get("revision").cloned());
        fits.then_some(Self { name, revision, map, keys, numbers, rows, dimensions })
    }

    pub fn row(&self, text: &str, starts_word: bool) -> Option<Row<'_>> {
        let keys = self.map[self.keys.clone()].as_chunks().0;
        let at = keys.binary_search_by_key(&key(text, starts_word), |&bytes| u64::from_le_bytes(bytes)).ok()?;
        let number = |column: usize| f32::from_le_bytes(self.map[self.numbers.clone()].as_chunks().0[at * 2 + column]);
        let values = &self.map[self.rows.clone()][at * self.dimensions..][..self.dimensions];
        Some(Row { cost: number(0), scale: number(1), values })
    }
}
