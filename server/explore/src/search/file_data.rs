//! A file's search data, as the index stores it: its distinct words, and their sequence cut into passages.
//!
//! The bytes are two counts, the passages, the tokens, and then the words, each followed by a space.

use cairn_language_api::{File, Flags, Symbol, SymbolIndex};
use memchr::memmem;

/// A token has 14 bits for its word. Any further words of a file are not searchable.
pub(super) const MAX_WORDS: usize = 1 << 14;
const TEST_BIT: u32 = 1 << 31;
const FUNCTION_BIT: u32 = 1 << 30;
const NO_SYMBOL: u32 = FUNCTION_BIT - 1;

/// Where a word occurs. In the first passage, which is the path, the file's name is `Name` and its directories `Code`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Code,
    Comment,
    String,
    Name,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    /// A position in the file's list of words.
    pub word: usize,
    pub field: Field,
}

/// A stretch of text that belongs to one symbol, or to none.
#[derive(Clone, Copy, Default)]
pub(super) struct Passage {
    pub symbol: Option<SymbolIndex>,
    pub is_test: bool,
    /// Whether its symbol is a function with a body.
    pub is_function: bool,
    /// Where it starts in the text.
    pub offset: u32,
    pub first_token: u32,
}

#[derive(Default)]
pub(super) struct Writer {
    passages: Vec<Passage>,
    tokens: Vec<u16>,
    words: String,
}

impl Writer {
    /// The caller numbers the words in the order in which it adds them.
    pub fn add_word(&mut self, word: &str) {
        self.words.push_str(word);
        self.words.push(' ');
    }

    pub fn add_token(&mut self, word: u16, field: Field) {
        self.tokens.push(word << 2 | field as u16);
    }

    pub fn start_passage(&mut self, owner: Option<(SymbolIndex, &Symbol)>, offset: usize) {
        if self.passages.len() > 1 && self.passage_length() == 0 {
            self.passages.pop();
        }
        self.passages.push(Passage {
            symbol: owner.map(|(index, _)| index),
            is_test: owner.is_some_and(|(_, symbol)| symbol.flags.has(Flags::TEST)),
            is_function: owner
                .is_some_and(|(_, symbol)| symbol.kind.is_callable() && !symbol.flags.has(Flags::ABSTRACT)),
            offset: offset as u32,
            first_token: self.tokens.len() as u32,
        });
    }

    pub fn passage_length(&self) -> usize {
        self.tokens.len() - self.passages.last().map_or(0, |passage| passage.first_token as usize)
    }

    pub fn finish(self) -> Vec<u8> {
        let fields = |passage: &Passage| {
            let tags = (u32::from(passage.is_test) * TEST_BIT) | (u32::from(passage.is_function) * FUNCTION_BIT);
            [passage.symbol.unwrap_or(NO_SYMBOL) | tags, passage.offset, passage.first_token]
        };
        let counts = [self.passages.len() as u32, self.tokens.len() as u32];
        let numbers = counts.into_iter().chain(self.passages.iter().flat_map(fields));
        let mut bytes = Vec::with_capacity(8 + self.passages.len() * 12 + self.tokens.len() * 2 + self.words.len());
        numbers.for_each(|number| bytes.extend(number.to_le_bytes()));
        bytes.extend(self.tokens.iter().flat_map(|token| token.to_le_bytes()));
        bytes.extend(self.words.bytes());
        bytes
    }
}

/// Returns `false` only if the search data of `file` shows that it lacks one of `words`.
pub(crate) fn may_contain_words(file: &File, words: &[String]) -> bool {
    let Some(data) = FileSearchData::read(&file.search_data) else { return true };
    let is_truncated = || data.words.len() >= 3 * MAX_WORDS && data.words().count() == MAX_WORDS;
    words.iter().all(|word| memmem::find(data.words, word.as_bytes()).is_some()) || is_truncated()
}

#[derive(Clone, Copy)]
pub(super) struct FileSearchData<'a> {
    passages: &'a [[[u8; 4]; 3]],
    tokens: &'a [[u8; 2]],
    words: &'a [u8],
}

impl<'a> FileSearchData<'a> {
    /// `None` for a file that is not searchable.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (passage_count, bytes) = bytes.split_first_chunk()?;
        let (token_count, bytes) = bytes.split_first_chunk()?;
        let (passages, bytes) = bytes.split_at_checked(u32::from_le_bytes(*passage_count) as usize * 12)?;
        let (tokens, words) = bytes.split_at_checked(u32::from_le_bytes(*token_count) as usize * 2)?;
        let (passages, tokens) = (passages.as_chunks().0.as_chunks().0, tokens.as_chunks().0);
        Some(Self { passages, tokens, words })
    }

    pub fn words(self) -> impl Iterator<Item = &'a str> {
        str::from_utf8(self.words).unwrap_or_default().split_ascii_whitespace()
    }

    pub fn passage_count(self) -> usize {
        self.passages.len()
    }

    pub fn passage(self, index: usize) -> Option<Passage> {
        let [tagged, offset, first_token] = self.passages.get(index)?.map(u32::from_le_bytes);
        let symbol = Some(tagged & NO_SYMBOL).filter(|&symbol| symbol != NO_SYMBOL);
        Some(Passage {
            symbol,
            is_test: tagged & TEST_BIT != 0,
            is_function: tagged & FUNCTION_BIT != 0,
            offset,
            first_token,
        })
    }

    pub fn tokens_of(self, index: usize) -> impl ExactSizeIterator<Item = Token> {
        let bound = |index| self.passage(index).map_or(self.tokens.len(), |passage| passage.first_token as usize);
        self.tokens[bound(index)..bound(index + 1)].iter().map(|&bytes| {
            let bits = usize::from(u16::from_le_bytes(bytes));
            Token { word: bits >> 2, field: [Field::Code, Field::Comment, Field::String, Field::Name][bits & 3] }
        })
    }
}
