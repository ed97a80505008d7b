use std::sync::Arc;

use cairn_protocol::RelPath;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Facts, LanguageId, Rejected, list_languages};

/// Larger files are listed but not read.
pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// Source whose lines are longer than this on average is a minified bundle.
const MAX_MEAN_LINE_BYTES: usize = 2_000;
const MIN_MINIFIED_BYTES: usize = 50_000;

/// Derives data from a file while its text is in hand. The index stores the bytes with the file and never reads them.
pub type SearchDataBuilder = fn(path: &RelPath, text: &str, facts: Option<&Facts>) -> Vec<u8>;

/// One version of one file. Every file that is not ignored has one, whatever it holds.
#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: RelPath,
    /// Of the content; 0 for a file that was not read.
    pub hash: u64,
    pub lines: u32,
    /// For a source file of a registered language.
    pub facts: Option<Facts>,
    /// The text of a file that configures how names resolve, less any BOM.
    pub manifest: Option<Box<str>>,
    #[serde(with = "serde_bytes")]
    pub search_data: Box<[u8]>,
    pub skipped: Option<Skipped>,
}

/// Why a file has neither facts nor search data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Skipped {
    #[error("larger than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("not text")]
    Binary,
    #[error("minified")]
    Minified,
    #[error(transparent)]
    Rejected(Rejected),
    #[error("unreadable: {0}")]
    Unreadable(String),
    #[error("cairn failed on it; please report this")]
    Crashed,
}

impl File {
    pub fn new(path: &RelPath, content: &[u8], search_data_builder: Option<SearchDataBuilder>) -> Arc<Self> {
        // A fault in one file's extraction must not cost the whole index.
        let read = std::panic::catch_unwind(|| Self::read(path, content, search_data_builder))
            .unwrap_or(Err(Skipped::Crashed));
        let file = read.unwrap_or_else(|reason| Self::skipped(path, reason));
        Arc::new(Self { hash: Self::hash_of(content), ..file })
    }

    pub fn skipped(path: &RelPath, reason: Skipped) -> Self {
        let (path, skipped) = (path.clone(), Some(reason));
        Self { path, hash: 0, lines: 0, facts: None, manifest: None, search_data: Box::default(), skipped }
    }

    /// An equal file, with nothing unpacked.
    pub fn repacked(&self) -> Self {
        let bytes = postcard::to_vec(self).expect("a file is plain data");
        Self { path: self.path.clone(), ..postcard::from_bytes(&bytes).expect("these bytes were just encoded") }
    }

    /// Whether both are the same content, read with the same outcome.
    pub fn is_same_version(&self, other: &Self) -> bool {
        self.hash == other.hash && self.skipped == other.skipped
    }

    pub fn hash_of(content: &[u8]) -> u64 {
        xxh3_64(content)
    }

    fn read(path: &RelPath, content: &[u8], search_data_builder: Option<SearchDataBuilder>) -> Result<Self, Skipped> {
        let language = LanguageId::of_path(path);
        if content.len() as u64 > MAX_FILE_BYTES {
            return Err(Skipped::TooLarge);
        }
        // Source may hold a NUL in a string; a video named `.ts` holds them from the start.
        let probe = if language.is_some() { 64 } else { 8 << 10 };
        if content[..content.len().min(probe)].contains(&0) {
            return Err(Skipped::Binary);
        }
        let lines = memchr::memchr_iter(b'\n', content).count() + usize::from(!content.ends_with(b"\n"));
        if language.is_some() && content.len() > MIN_MINIFIED_BYTES.max(lines * MAX_MEAN_LINE_BYTES) {
            return Err(Skipped::Minified);
        }
        let text = String::from_utf8_lossy(content);
        let recognize = || list_languages().iter().find(|language| language.recognizes(path, &text));
        let language = language.or_else(|| Some(recognize()?.spec().id));
        let extract = |language: LanguageId| language.extract(path, &text).map_err(Skipped::Rejected);
        let facts = language.map(extract).transpose()?;
        let is_manifest = list_languages().iter().any(|language| language.is_manifest(path, &text));
        Ok(Self {
            path: path.clone(),
            hash: 0,
            lines: lines as u32,
            search_data: search_data_builder
                .map(|search_data| search_data(path, &text, facts.as_ref()).as_slice().into())
                .unwrap_or_default(),
            manifest: is_manifest.then(|| text.trim_start_matches('\u{feff}').into()),
            facts: facts.map(|facts| Facts { regions: Vec::new(), ..facts }),
            skipped: None,
        })
    }
}
