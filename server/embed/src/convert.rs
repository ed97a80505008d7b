//! From a model's own files to a vector for each word piece.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use safetensors::{Dtype, SafeTensors};

use crate::bert::{Bert, Config};
use crate::distil::distil;
use crate::vocabulary::{Piece, Vocabulary};
use crate::{Error, Event};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";

/// The configuration of a model that has to be distilled; `None` for one that is static already.
pub(crate) fn transformer(directory: &Path) -> Result<Option<Config>, Error> {
    let unreadable = |error| Error::unsupported(format_args!("its {CONFIG} cannot be read ({error})"));
    let config: serde_json::Value = serde_json::from_slice(&read(directory, CONFIG)?).map_err(unreadable)?;
    match config["model_type"].as_str() {
        None | Some("model2vec") => Ok(None),
        Some("bert") => serde_json::from_value(config).map(Some).map_err(unreadable),
        Some(other) => Err(Error::unsupported(format_args!("its type is `{other}`"))),
    }
}

/// The pieces of the model in `directory`, and a row for each. A transformer gives `words` rows of their own.
pub(crate) fn convert(
    directory: &Path,
    words: &[&str],
    report: &(dyn Fn(Event) + Sync),
) -> Result<(Vec<Piece>, Vec<Vec<f32>>), Error> {
    let config = transformer(directory)?;
    let vocabulary = Vocabulary::parse(&read(directory, TOKENIZER)?)?;
    let tensors = tensors(&read(directory, WEIGHTS)?)?;
    let Some(config) = config else {
        let rows = look_up(&tensors, &vocabulary.pieces)?;
        return Ok((vocabulary.pieces, rows));
    };
    let bert = Bert::load(&config, VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu))?;
    let (pieces, rows) = distil(&bert, vocabulary, words, report)?;
    Ok((pieces, rows.to_vec2()?))
}

pub(crate) fn read(directory: &Path, name: &str) -> Result<Vec<u8>, Error> {
    let path = directory.join(name);
    fs::read(&path).map_err(Error::io(&path))
}

fn tensors(bytes: &[u8]) -> Result<HashMap<String, Tensor>, Error> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|error| Error::unsupported(format_args!("its {WEIGHTS} cannot be read ({error})")))?;
    let mut tensors = HashMap::new();
    for (name, view) in file.iter() {
        let from = |dtype| Tensor::from_raw_buffer(view.data(), dtype, view.shape(), &Device::Cpu);
        let tensor = match view.dtype() {
            // candle has no signed bytes, which quantised models use.
            Dtype::I8 => {
                let values = view.data().iter().map(|&byte| f32::from(byte as i8));
                Tensor::from_iter(values, &Device::Cpu)?.reshape(view.shape())
            }
            Dtype::F16 => from(DType::F16),
            Dtype::BF16 => from(DType::BF16),
            Dtype::F32 => from(DType::F32),
            Dtype::F64 => from(DType::F64),
            Dtype::I32 | Dtype::U32 => from(DType::U32),
            Dtype::I64 => from(DType::I64),
            _ => continue,
        };
        tensors.insert(name.to_owned(), tensor?);
    }
    Ok(tensors)
}

/// A model2vec table. One with a quantised vocabulary maps tokens to shared rows, and gives each token a weight.
fn look_up(tensors: &HashMap<String, Tensor>, pieces: &[Piece]) -> Result<Vec<Vec<f32>>, Error> {
    let table = tensors.get("embeddings").ok_or_else(|| Error::unsupported("it has no table of embeddings"))?;
    let tokens = Tensor::from_iter(pieces.iter().map(|piece| piece.tokens[0]), &Device::Cpu)?;
    let rows = tensors.get("mapping").map_or(Ok(tokens.clone()), |mapping| mapping.index_select(&tokens, 0))?;
    let mut vectors = table.index_select(&rows, 0)?.to_dtype(DType::F32)?;
    if let Some(weights) = tensors.get("weights") {
        vectors = vectors.broadcast_mul(&weights.index_select(&tokens, 0)?.to_dtype(DType::F32)?.unsqueeze(1)?)?;
    }
    Ok(vectors.to_vec2()?)
}
