//! Just enough of BERT to embed texts of a few tokens.

use candle_core::{D, Module, Result, Tensor};
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear, linear_no_bias};
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Config {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f64,
}

pub(crate) struct Bert {
    words: Embedding,
    /// The position and segment embeddings, summed.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
    heads: usize,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: LayerNorm,
    widen: Linear,
    widen_bias: Vec<f32>,
    narrow: Linear,
    output_norm: LayerNorm,
}

impl Bert {
    pub fn load(config: &Config, weights: VarBuilder) -> Result<Self> {
        let weights = if weights.contains_tensor("bert.embeddings.word_embeddings.weight") {
            weights.pp("bert")
        } else {
            weights
        };
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let norm = |weights: VarBuilder| layer_norm(width, config.layer_norm_eps, weights.pp("LayerNorm"));
        let layer = |number: usize| {
            let weights = weights.pp("encoder.layer").pp(number);
            let square = |name: &str| linear(width, width, weights.pp("attention").pp(name));
            Ok(Layer {
                query: square("self.query")?,
                key: square("self.key")?,
                value: square("self.value")?,
                attended: square("output.dense")?,
                attended_norm: norm(weights.pp("attention.output"))?,
                widen: linear_no_bias(width, inner, weights.pp("intermediate.dense"))?,
                widen_bias: weights.get(inner, "intermediate.dense.bias")?.to_vec1()?,
                narrow: linear(inner, width, weights.pp("output.dense"))?,
                output_norm: norm(weights.pp("output"))?,
            })
        };
        let embeddings = weights.pp("embeddings");
        let table = |name: &str| embeddings.pp(name).get_unchecked("weight");
        Ok(Self {
            words: embedding(config.vocab_size, width, embeddings.pp("word_embeddings"))?,
            positions: table("position_embeddings")?.broadcast_add(&table("token_type_embeddings")?.get(0)?)?,
            norm: norm(embeddings)?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            heads: config.num_attention_heads.max(1),
        })
    }

    /// For each token, the vector that the first layer is given, of length 1.
    pub fn input_vectors(&self, tokens: impl Iterator<Item = u32>) -> Result<Tensor> {
        let vectors = self.words.forward(&Tensor::from_iter(tokens, self.positions.device())?)?;
        vectors.broadcast_div(&(vectors.sqr()?.sum_keepdim(1)?.sqrt()? + f64::from(f32::EPSILON))?)
    }

    /// For each text, the mean of the last layer. All have the same number of tokens.
    pub fn embed(&self, texts: &[&[u32]], [open, close]: [u32; 2]) -> Result<Tensor> {
        let framed = texts.iter().flat_map(|&text| [&[open], text, &[close]].concat());
        let ids = Tensor::from_iter(framed, self.positions.device())?.reshape((texts.len(), ()))?;
        let length = ids.dim(1)?;
        let embedded = self.words.forward(&ids)?.broadcast_add(&self.positions.narrow(0, 0, length)?)?;
        // One row for each position of each text, so that every projection is a single matrix product.
        let mut state = self.norm.forward(&embedded.flatten_to(1)?)?;
        for layer in &self.layers {
            state = layer.forward(&state, texts.len(), self.heads)?;
        }
        state.reshape((texts.len(), length, ()))?.mean(1)
    }
}

impl Layer {
    fn forward(&self, state: &Tensor, texts: usize, heads: usize) -> Result<Tensor> {
        let length = state.dim(0)? / texts;
        let by_head = |projection: &Linear| {
            projection.forward(state)?.reshape((texts, length, heads, ()))?.transpose(1, 2)?.contiguous()
        };
        let (query, key, value) = (by_head(&self.query)?, by_head(&self.key)?, by_head(&self.value)?);
        let scores = (query.matmul(&key.t()?)? / (query.dim(D::Minus1)? as f64).sqrt())?;
        let mixed =
            candle_nn::ops::softmax_last_dim(&scores)?.matmul(&value)?.transpose(1, 2)?.reshape(state.shape())?;
        let state = self.attended_norm.forward(&(self.attended.forward(&mixed)? + state)?)?;
        let wide = self.widen.forward(&state)?;
        let mut values = wide.flatten_all()?.to_vec1::<f32>()?;
        for row in values.chunks_mut(self.widen_bias.len().max(1)) {
            row.iter_mut().zip(&self.widen_bias).for_each(|(value, bias)| *value = gelu(*value + bias));
        }
        let output = self.narrow.forward(&Tensor::from_vec(values, wide.shape(), wide.device())?)?;
        self.output_norm.forward(&(output + state)?)
    }
}

/// GELU by a rational approximation of `tanh`, which the compiler vectorises. candle's takes a third of the time of
/// the matrix products.
fn gelu(x: f32) -> f32 {
    let y = (x * (0.797_884_6 + 0.035_677_4 * x * x)).clamp(-4.97, 4.97);
    let s = y * y;
    let tanh =
        y * (135_135.0 + s * (17_325.0 + s * (378.0 + s))) / (135_135.0 + s * (62_370.0 + s * (3_150.0 + s * 28.0)));
    0.5 * x * (1.0 + tanh)
}
