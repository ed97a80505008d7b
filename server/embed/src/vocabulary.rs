//! The word pieces of a `tokenizer.json`.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

use crate::Error;
use crate::segment::{MAX_PIECE_CHARS, segment};

/// The cost of every piece where the tokenizer states none, which makes the fewest pieces the cheapest.
const FLAT_COST: f32 = 10.0;
/// A model with a smaller share of other pieces than this has the letters of other scripts, but not their languages.
const MIN_FOREIGN_SHARE: f32 = 0.1;

/// Lowercase letters that get a row in the table.
pub(crate) struct Piece {
    pub text: String,
    pub starts_word: bool,
    /// The negative logarithm of its frequency.
    pub cost: f32,
    /// One, unless it is a whole word that the source model lacks.
    pub tokens: Vec<u32>,
}

pub(crate) struct Vocabulary {
    /// Likeliest first.
    pub pieces: Vec<Piece>,
    /// The tokens that a transformer expects before and after a text.
    pub frame: Option<[u32; 2]>,
}

#[derive(Deserialize)]
struct Tokenizer {
    model: TokenizerModel,
}

#[derive(Deserialize)]
struct TokenizerModel {
    vocab: Tokens,
    continuing_subword_prefix: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Tokens {
    /// Unigram: each token with its score, in the order of ids.
    Scored(Vec<(String, f32)>),
    /// WordPiece and BPE.
    Numbered(BTreeMap<String, u32>),
}

impl Vocabulary {
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        let Tokenizer { model } = serde_json::from_slice(json)
            .map_err(|error| Error::unsupported(format_args!("its tokenizer.json cannot be read ({error})")))?;
        let tokens: Vec<(String, u32, f32)> = match model.vocab {
            // A token that was added to a trained vocabulary can have a score that is no probability.
            Tokens::Scored(all) => {
                all.into_iter().zip(0..).map(|((it, score), id)| (it, id, (-score).max(1.0))).collect()
            }
            Tokens::Numbered(all) => all.into_iter().map(|(it, id)| (it, id, FLAT_COST)).collect(),
        };
        let id_of = |wanted: &str| tokens.iter().find(|(text, ..)| text == wanted).map(|&(_, id, _)| id);
        let pair = |[first, last]: [&str; 2]| Some([id_of(first)?, id_of(last)?]);
        let frame = [["[CLS]", "[SEP]"], ["<s>", "</s>"]].into_iter().find_map(pair);

        let continuation = model.continuing_subword_prefix.filter(|prefix| !prefix.is_empty());
        let piece = |(token, id, cost): &(String, u32, f32)| {
            let (text, starts_word) = match &continuation {
                Some(prefix) => token.strip_prefix(prefix).map_or((token.as_str(), true), |rest| (rest, false)),
                None => token.strip_prefix(['▁', 'Ġ']).map_or((token.as_str(), false), |rest| (rest, true)),
            };
            let is_word =
                (1..=MAX_PIECE_CHARS).contains(&text.chars().count()) && text.chars().all(char::is_alphabetic);
            let lowercase = is_word.then(|| text.to_lowercase())?;
            Some((lowercase != text, Piece { text: lowercase, starts_word, cost: *cost, tokens: vec![*id] }))
        };
        // A capitalised token stands in for its lowercase form only where that has none.
        let mut pieces: Vec<(bool, Piece)> = tokens.iter().filter_map(piece).collect();
        pieces.sort_by(|(a, one), (b, other)| {
            a.cmp(b).then(one.cost.total_cmp(&other.cost)).then(one.tokens.cmp(&other.tokens))
        });
        let foreign = pieces.iter().filter(|(_, piece)| !piece.text.is_ascii()).count();
        let is_multilingual = foreign as f32 >= MIN_FOREIGN_SHARE * pieces.len() as f32;
        let mut seen = HashSet::new();
        let pieces = pieces.into_iter().map(|(_, piece)| piece).filter(|it| is_multilingual || it.text.is_ascii());
        Ok(Self { pieces: pieces.filter(|it| seen.insert((it.text.clone(), it.starts_word))).collect(), frame })
    }

    /// Those of `words` that take several pieces, each as a piece of its own.
    pub fn spell(&self, words: &[&str]) -> Vec<Piece> {
        let by_text: HashMap<_, _> = self.pieces.iter().map(|it| ((it.text.as_str(), it.starts_word), it)).collect();
        let spell = |&word: &&str| {
            let parts = segment(word, |text, starts_word| by_text.get(&(text, starts_word)).map(|&it| (it, it.cost)));
            let is_complete = parts.iter().map(|(range, _)| range.len()).sum::<usize>() == word.len();
            (is_complete && parts.len() > 1).then(|| Piece {
                text: word.to_owned(),
                starts_word: true,
                cost: parts.iter().map(|(_, piece)| piece.cost).fold(0.0, f32::max),
                tokens: parts.iter().map(|(_, piece)| piece.tokens[0]).collect(),
            })
        };
        words.iter().filter_map(spell).collect()
    }
}
