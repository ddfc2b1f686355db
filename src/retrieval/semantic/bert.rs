//! A BERT sentence encoder, read from a folder as sentence-transformers lays it out.

use std::fmt::Display;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokenizers::{Tokenizer, TruncationParams};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::vectors::dot;
use crate::model::{Error, Result, excerpt};
use crate::os::files::{self, MIB};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
/// This file and the next are optional.
pub const POOLING: &str = "1_Pooling/config.json";
pub const LENGTH: &str = "sentence_bert_config.json";

pub const LARGEST_FILE: u64 = 2048 * MIB;
/// Embedding time grows faster than a text's length, and the start of a text says the most.
const MAX_TOKENS: usize = 256;
const MIN_TOKENS: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pooling {
    pooling_mode_cls_token: bool,
}

#[derive(Default, Deserialize)]
struct Length {
    max_seq_length: Option<usize>,
}

pub struct Model {
    bert: BertModel,
    tokenizer: Tokenizer,
    /// Whether a text's vector is that of its first token (CLS pooling) rather than the mean of all tokens.
    takes_first: bool,
    dimensions: usize,
    fingerprint: u64,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let config = read_config(folder)?;
        let takes_first = optional::<Pooling>(&folder.join(POOLING))?.pooling_mode_cls_token;
        let tokens = optional::<Length>(&folder.join(LENGTH))?.max_seq_length.unwrap_or(MAX_TOKENS);
        let tokens = tokens.min(config.max_position_embeddings).clamp(MIN_TOKENS, MAX_TOKENS);
        let (tokenizer, bert) = rayon::join(
            || read_tokenizer(&folder.join(TOKENIZER), tokens),
            || read_weights(&folder.join(WEIGHTS), &config),
        );
        let ((tokenizer, vocabulary), (bert, weights)) = (tokenizer?, bert?);
        let settings = format!("{config:?} {takes_first} {tokens} {vocabulary}");
        let fingerprint = xxh3_64_with_seed(settings.as_bytes(), weights);
        Ok(Self { bert, tokenizer, takes_first, dimensions: config.hidden_size, fingerprint })
    }

    /// A hash of everything that affects a text's vector.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn tokens_in(&self, text: &str) -> usize {
        self.tokenizer.encode_fast(text, false).map_or(0, |tokens| tokens.len())
    }

    /// A unit vector for each text. Texts are not batched, so no padding or other text affects a result.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let vectors: tokenizers::Result<_> = texts.par_iter().map(|text| self.embed_one(text)).collect();
        vectors.map_err(|cause| Error::new(format!("the model failed: {}", brief(cause))).with_hint(NEEDS))
    }

    fn embed_one(&self, text: &str) -> tokenizers::Result<Vec<f32>> {
        let ids =
            Tensor::new(self.tokenizer.encode_fast(text, true)?.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let tokens = self.bert.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)?;
        let vector: Vec<f32> = if self.takes_first { tokens.get(0) } else { tokens.mean(0) }?.to_vec1()?;
        let length = dot(&vector, &vector).sqrt();
        if !length.is_normal() {
            return Err("its weights are damaged".into());
        }
        Ok(vector.into_iter().map(|it| it / length).collect())
    }
}

const NEEDS: &str =
    "the model must be a BERT sentence encoder with config.json, tokenizer.json and model.safetensors";

pub fn read_config(folder: &Path) -> Result<Config> {
    let path = folder.join(CONFIG);
    let json: serde_json::Value = parse(&path, &read(&path)?)?;
    if let Some(kind) = json["model_type"].as_str().filter(|kind| *kind != "bert") {
        return Err(Error::new(format!("the model is of the type `{}`", excerpt(kind, 40))).with_hint(NEEDS));
    }
    let config = Config::deserialize(json).map_err(|cause| unusable(&path, cause))?;
    if config.num_attention_heads == 0 || config.hidden_size == 0 {
        return Err(unusable(&path, "`num_attention_heads` or `hidden_size` is 0"));
    }
    Ok(config)
}

fn read_tokenizer(path: &Path, max_length: usize) -> Result<(Tokenizer, u64)> {
    let json = read(path)?;
    let mut tokenizer: Tokenizer = json.parse().map_err(|cause| unusable(path, cause))?;
    let truncation = TruncationParams { max_length, ..TruncationParams::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|cause| unusable(path, cause))?;
    Ok((tokenizer, xxh3_64(json.as_bytes())))
}

fn read_weights(path: &Path, config: &Config) -> Result<(BertModel, u64)> {
    let bytes = files::read_bytes(path, LARGEST_FILE).map_err(|cause| unusable(path, cause))?;
    let bert = VarBuilder::from_slice_safetensors(&bytes, DType::F32, &Device::Cpu)
        .and_then(|weights| BertModel::load(weights, config))
        .map_err(|cause| unusable(path, cause))?;
    Ok((bert, xxh3_64(&bytes)))
}

fn read(path: &Path) -> Result<String> {
    files::read_text(path, 128 * MIB).map_err(|cause| unusable(path, cause))
}

fn optional<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.exists() { parse(path, &read(path)?) } else { Ok(T::default()) }
}

fn parse<T: DeserializeOwned>(path: &Path, json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| unusable(path, cause))
}

fn unusable(path: &Path, cause: impl Display) -> Error {
    Error::new(format!("cannot read {}: {}", path.display(), brief(cause))).with_hint(NEEDS)
}

/// The first line of `cause`, because Candle's errors may end in a backtrace.
fn brief(cause: impl Display) -> String {
    excerpt(cause.to_string().lines().next().unwrap_or_default(), 200).to_string()
}
