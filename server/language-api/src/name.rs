use serde::{Deserialize, Serialize};
use xxhash_rust::{const_xxh3, xxh3};

/// An identifier, as its 64-bit hash: cheap to compare, the same in every process, and usable as a `match` pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(#[serde(with = "postcard::fixint::le")] u64);

impl Name {
    #[inline]
    pub fn new(text: &str) -> Self {
        Self(xxh3::xxh3_64(text.as_bytes()))
    }

    /// Returns the name under which a file mentions a string that is `text`, or is a path to a file called `text`.
    pub fn quoted(text: &str) -> Self {
        Self(!Self::new(text).0)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    /// [`Name::new`] for constants.
    pub const fn of(text: &str) -> Self {
        Self(const_xxh3::xxh3_64(text.as_bytes()))
    }
}
