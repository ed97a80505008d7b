//! Spells a word in a model's pieces.

use std::ops::Range;

pub(crate) const MAX_PIECE_CHARS: usize = 20;
/// For a piece that the model knows only at the start of a word, or only inside one, and that is used as the other.
const MISPLACED_COST: f32 = 4.0;
const UNKNOWN_COST: f32 = 40.0;

/// The cheapest spelling of `word`, by the Viterbi algorithm, less the letters that no piece has. `look_up` takes a text
/// and whether it starts the word, and gives that piece with its cost.
pub(crate) fn segment<Piece>(
    word: &str,
    look_up: impl Fn(&str, bool) -> Option<(Piece, f32)>,
) -> Vec<(Range<usize>, Piece)> {
    if let Some((whole, _)) = look_up(word, true) {
        return vec![(0..word.len(), whole)];
    }
    let bounds: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
    // For each bound: the cost of getting there, the bound before, and the piece between the two.
    let mut best: Vec<(f32, usize, Option<Piece>)> = vec![(0.0, 0, None)];
    for end in 1..bounds.len() {
        let mut cheapest = (best[end - 1].0 + UNKNOWN_COST, end - 1, None);
        for start in end.saturating_sub(MAX_PIECE_CHARS)..end {
            let text = &word[bounds[start]..bounds[end]];
            let misplaced = || look_up(text, start > 0).map(|(piece, cost)| (piece, cost + MISPLACED_COST));
            if let Some((piece, cost)) = look_up(text, start == 0).or_else(misplaced)
                && best[start].0 + cost < cheapest.0
            {
                cheapest = (best[start].0 + cost, start, Some(piece));
            }
        }
        best.push(cheapest);
    }
    let (mut pieces, mut end) = (Vec::new(), bounds.len() - 1);
    while end > 0 {
        let start = best[end].1;
        pieces.extend(best[end].2.take().map(|piece| (bounds[start]..bounds[end], piece)));
        end = start;
    }
    pieces.reverse();
    pieces
}
