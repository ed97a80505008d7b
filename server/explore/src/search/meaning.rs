//! What the embedding model makes of the workspace's words.

use cairn_embed::{Model, normalise};
use rayon::prelude::*;

use super::lexicon;
use super::vocabulary::{Vocabulary, WordId};

const VECTOR_SCALE: f32 = 127.0;
/// How far the thesaurus pulls a word from its everyday sense towards the one that it has in code.
const KIN_SHARE: f32 = 0.6;

pub(super) struct Meanings {
    pub model: Model,
    /// A row for each word of the vocabulary.
    rows: Vec<i8>,
}

impl Meanings {
    pub fn new(model: Model) -> Self {
        Self { model, rows: Vec::new() }
    }

    /// Embeds the words that have no row yet.
    pub fn follow(&mut self, vocabulary: &Vocabulary) {
        let (model, width) = (&self.model, self.model.dimensions());
        let known = self.rows.len() / width;
        if known < vocabulary.len() {
            self.rows.resize(vocabulary.len() * width, 0);
            let fresh = self.rows.par_chunks_mut(width).enumerate().skip(known);
            let fill = |(id, row): (usize, &mut [i8])| {
                row.copy_from_slice(&quantise(&embed(model, vocabulary.word(id as WordId))))
            };
            cairn_index::install(|| fresh.for_each(fill));
        }
    }

    /// The words among `candidates` whose cosine with `word` exceeds `least`, in no order.
    pub fn near(&self, word: &str, candidates: &[WordId], least: f32) -> Vec<(WordId, f32)> {
        let wanted: Vec<i16> = quantise(&embed(&self.model, word)).into_iter().map(i16::from).collect();
        let near = |&id: &WordId| {
            let product: i32 =
                self.row(id).iter().zip(&wanted).map(|(&one, &other)| i32::from(one) * i32::from(other)).sum();
            let cosine = (product as f32 / (VECTOR_SCALE * VECTOR_SCALE)).min(1.0);
            (cosine > least).then_some((id, cosine))
        };
        candidates.iter().filter_map(near).collect()
    }

    /// The meaning of a query, from its words and their weights; all zeros if the model knows none of them.
    pub fn embed_query<'a>(&self, words: impl Iterator<Item = (&'a str, f32)>) -> Vec<f32> {
        let mut query_embedding = vec![0.0; self.model.dimensions()];
        words.for_each(|(word, weight)| add(&mut query_embedding, &embed(&self.model, word), weight));
        normalise(&mut query_embedding);
        query_embedding
    }

    /// The same for a text of the workspace.
    pub fn of_text(&self, words: impl Iterator<Item = (WordId, f32)>) -> Vec<f32> {
        let mut text = vec![0.0; self.model.dimensions()];
        words.for_each(|(word, weight)| add(&mut text, self.row(word), weight));
        normalise(&mut text);
        text
    }

    fn row(&self, word: WordId) -> &[i8] {
        let width = self.model.dimensions();
        &self.rows[word as usize * width..][..width]
    }
}

/// What the meanings have in common.
pub(super) fn centre<'a>(meanings: impl Iterator<Item = &'a [f32]>) -> Vec<f32> {
    let mut centre = Vec::new();
    for meaning in meanings {
        centre.resize(meaning.len(), 0.0);
        add(&mut centre, meaning, 1.0);
    }
    normalise(&mut centre);
    centre
}

/// Of two meanings, which have length 1; 0 if either is empty.
pub(super) fn cosine(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

fn embed(model: &Model, word: &str) -> Vec<f32> {
    let stem = lexicon::stem(word);
    // The pieces of "retries" say less than the whole of "retry".
    let form = lexicon::listed_form(&stem).filter(|form| !model.knows(word) && model.knows(form));
    let mut vector = model.embed(form.unwrap_or(word));
    let expansions: Vec<&str> =
        lexicon::find_expansions(&stem).iter().map(|it| it.word).filter(|it| model.knows(it)).collect();
    expansions.iter().for_each(|other| add(&mut vector, &model.embed(other), KIN_SHARE / expansions.len() as f32));
    normalise(&mut vector);
    vector
}

fn add(sum: &mut [f32], vector: &[impl Copy + Into<f32>], weight: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, &value)| *sum += weight * value.into());
}

fn quantise(vector: &[f32]) -> Vec<i8> {
    vector.iter().map(|value| (value * VECTOR_SCALE).round() as i8).collect()
}
