//! One ranking from names, text, meaning and the graph.

mod candidates;
mod catalog;
mod concepts;
mod explorer;
mod features;
mod file_data;
pub(crate) mod lexicon;
mod meaning;
mod passages;
mod query;
mod rank;
mod scan;
mod vocabulary;
pub(crate) mod words;

pub use cairn_protocol::explore::{Found, Hit, Search, Snippet};
use serde::Serialize;

pub use self::explorer::Explorer;
pub use self::features::RankingFeature;
pub(crate) use self::file_data::may_contain_words;
pub use self::lexicon::programming_words;
pub use self::scan::build_search_data;

/// A source of evidence. Search uses them all; a benchmark leaves one out to see what it adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Signal {
    /// The query's words anywhere in a file.
    Words,
    /// Its words within single symbols.
    Passages,
    /// Its words side by side.
    Proximity,
    /// Names that it spells out.
    Names,
    /// Abbreviations, typos and words run together.
    Spelling,
    Synonyms,
    /// What code says for everyday words and phrases.
    Jargon,
    /// The Chinese glossary.
    Glossary,
    /// The embedding model.
    Meaning,
    /// What the best files call and stand beside.
    Graph,
    /// Source before tests, prose and generated files.
    Role,
    /// Short, varied files with code before long, repetitive ones.
    Shape,
}

#[derive(Clone, Copy, Default)]
struct Signals {
    without: Option<Signal>,
}

impl Signals {
    fn has(self, signal: Signal) -> bool {
        self.without != Some(signal)
    }
}
