//! Static word embeddings: installing a model and using it.
//!
//! Whatever its source, a model is installed as one table of word pieces that is mapped into memory, so loading it
//! parses no tokenizer and reads only the rows that are used.

mod algebra;
mod bert;
mod convert;
mod distil;
mod error;
mod hub;
mod install;
mod model;
mod segment;
mod table;
mod vocabulary;

pub use algebra::normalise;
pub use error::Error;
pub use install::{Event, Installed, MULTILINGUAL_MODEL, install};
pub use model::Model;
