//! Makes a static table of a sentence encoder, by encoding each word piece as a text of its own.

use std::sync::atomic::{AtomicU64, Ordering};

use candle_core::Tensor;
use rayon::prelude::*;

use crate::algebra::{least_squares, principal_components};
use crate::bert::Bert;
use crate::vocabulary::{Piece, Vocabulary};
use crate::{Error, Event};

/// Only the likeliest pieces are encoded, in the script that code is written in and in all others. A multilingual
/// model has five times as many.
const MAX_ENCODED_ASCII: usize = 28_000;
const MAX_ENCODED_OTHER: usize = 4_000;
/// Batches run in parallel. This keeps a MiniLM's tensors below the size at which candle starts threads of its own.
const TOKENS_PER_BATCH: usize = 168;
/// The leading directions hold meaning; the rest hold mostly spelling.
const DIMENSIONS: usize = 128;

/// The vocabulary's pieces and those of `words` that it lacks, with a row for each.
pub(crate) fn distil(
    bert: &Bert,
    vocabulary: Vocabulary,
    words: &[&str],
    report: &(dyn Fn(Event) + Sync),
) -> Result<(Vec<Piece>, Tensor), Error> {
    let frame = vocabulary.frame.ok_or_else(|| Error::unsupported("its tokenizer has no start and end tokens"))?;
    let mut whole_words = vocabulary.spell(words);
    whole_words.sort_by_key(|word| word.tokens.len());
    let mut room = [MAX_ENCODED_OTHER, MAX_ENCODED_ASCII];
    let (likely, rare): (Vec<Piece>, Vec<Piece>) = vocabulary.pieces.into_iter().partition(|piece| {
        let room = &mut room[usize::from(piece.text.is_ascii())];
        std::mem::replace(room, room.saturating_sub(1)) > 0
    });

    let texts: Vec<&[u32]> = likely.iter().chain(&whole_words).map(|piece| piece.tokens.as_slice()).collect();
    let mut rows = principal_components(&encode(bert, &texts, frame, report)?, DIMENSIONS)?;
    if !rare.is_empty() {
        // Much of what the encoder does to a lone piece is linear, and can be learnt from the pieces that it did encode.
        let inputs = |pieces: &[Piece]| bert.input_vectors(pieces.iter().map(|piece| piece.tokens[0]));
        let shortcut = least_squares(&inputs(&likely)?, &rows.narrow(0, 0, likely.len())?)?;
        rows = Tensor::cat(&[rows, inputs(&rare)?.matmul(&shortcut)?], 0)?;
    }
    Ok((likely.into_iter().chain(whole_words).chain(rare).collect(), rows))
}

/// Quickest where texts of one length stand together.
fn encode(bert: &Bert, texts: &[&[u32]], frame: [u32; 2], report: &(dyn Fn(Event) + Sync)) -> Result<Tensor, Error> {
    let alike = texts.chunk_by(|one, other| one.len() == other.len());
    let batches: Vec<_> = alike.flat_map(|it| it.chunks(TOKENS_PER_BATCH / (it[0].len() + frame.len()))).collect();
    let done = AtomicU64::new(0);
    let embed = |batch: &[&[u32]]| {
        let vectors = bert.embed(batch, frame);
        let done = done.fetch_add(batch.len() as u64, Ordering::Relaxed) + batch.len() as u64;
        report(Event::Distilling { done, total: texts.len() as u64 });
        vectors
    };
    Ok(Tensor::cat(&batches.into_par_iter().map(embed).collect::<Result<Vec<_>, _>>()?, 0)?)
}
