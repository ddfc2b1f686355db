//! Comparing texts by meaning, with a small model that runs in this process. Nothing here knows of entries.

#[cfg(not(feature = "semantic"))]
mod absent;
#[cfg(feature = "semantic")]
mod bert;
mod fusion;
#[cfg(feature = "semantic")]
mod hub;
mod models;
mod vectors;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

#[cfg(not(feature = "semantic"))]
use absent::{Model, download};
#[cfg(feature = "semantic")]
use bert::Model;
pub use fusion::{Signals, fuse};
#[cfg(feature = "semantic")]
use hub::download;
pub use models::{Download, ENGLISH, MULTILINGUAL, Models, Source, remove_folder};
use vectors::{Key, Vectors, dot};

use crate::error::{Error, Result};

/// How many texts are embedded between two saves, reports of progress and looks at the clock.
const BATCH: usize = 16;
/// More of a text than the model reads.
const MOST_BYTES: usize = 4096;
/// What is left of a similarity to a query in which the model knows hardly a word.
const SPELLED_OUT_TRUST: f32 = 0.6;

/// Sentences with nothing in common. Some models score such pairs 0 and others 0.7, so they set the zero.
const UNRELATED: [&str; 4] = [
    "Simmer the lentils until they are soft.",
    "The defendant appealed against the verdict.",
    "Glaciers carved this valley long ago.",
    "The compiler rejects a missing semicolon.",
];

/// Fails in a build that cannot run a model, saying how to get one that can.
pub fn built_in() -> Result<()> {
    if cfg!(feature = "semantic") { Ok(()) } else { Err(not_built_in()) }
}

fn not_built_in() -> Error {
    Error::new("this build of stacklore has no semantic search")
        .with_hint("install a release binary or a wheel, or build with `--features semantic`")
}

/// How long to spend on texts that have no vector yet, and whom to tell.
#[derive(Clone, Copy)]
pub struct Effort<'p> {
    /// `None` embeds them all.
    pub time: Option<Duration>,
    /// Told how many are done, and of how many.
    pub progress: &'p dyn Fn(usize, usize),
}

/// A loaded model, and the cache of its vectors.
pub struct Embedder {
    model: Model,
    cache: PathBuf,
}

impl Embedder {
    /// Loads the model in `folder`. Its vectors are kept in the folder `cache`.
    pub fn load(folder: &Path, cache: PathBuf) -> Result<Self> {
        Ok(Self { model: Model::load(folder)?, cache })
    }

    /// How alike `query` and each of `texts` are: about 0 if unrelated, and 1 if the same.
    ///
    /// Texts with no vector in the cache file `collection` are embedded in the order given, and
    /// those that `effort` did not reach are `None`. Hold no `Layers` across this: it can take minutes.
    pub fn similarities(
        &self,
        collection: &str,
        query: &str,
        texts: &[impl AsRef<str>],
        effort: Effort,
    ) -> Result<Vec<Option<f32>>> {
        let trust = if self.is_spelled_out(start_of(query)) { SPELLED_OUT_TRUST } else { 1.0 };
        let query = self.model.embed(&[start_of(query)])?.concat();
        let zero = self.zero()?;
        let similarity = |vector: &[f32]| trust * (dot(&query, vector) - zero) / (1.0 - zero);
        self.map_vectors(collection, texts, effort, similarity)
    }

    /// Whether the model has to read `query` in bits of words, as it does nonsense and rare names.
    /// It then finds texts that are merely spelled alike. Other scripts always come in many tokens.
    fn is_spelled_out(&self, query: &str) -> bool {
        let words: Vec<_> = query.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        query.is_ascii() && 2 * self.model.tokens_in(&words.join(" ")) >= 5 * words.len()
    }

    /// The mean cosine of unrelated texts.
    fn zero(&self) -> Result<f32> {
        let effort = Effort { time: None, progress: &|_, _| () };
        let all = self.map_vectors("unrelated", &UNRELATED, effort, <[f32]>::to_vec)?;
        let all: Vec<_> = all.into_iter().flatten().collect();
        let pairs = all.iter().enumerate().flat_map(|(at, a)| all[..at].iter().map(|b| dot(a, b)));
        let cosines: Vec<f32> = pairs.collect();
        Ok((cosines.iter().sum::<f32>() / cosines.len() as f32).clamp(0.0, 0.95))
    }

    fn map_vectors<T: Clone>(
        &self,
        collection: &str,
        texts: &[impl AsRef<str>],
        effort: Effort,
        map: impl Fn(&[f32]) -> T,
    ) -> Result<Vec<Option<T>>> {
        let (started, model) = (Instant::now(), self.model.fingerprint());
        let texts: Vec<(Key, &str)> =
            texts.iter().map(|it| start_of(it.as_ref())).map(|it| (Key::of(model, it), it)).collect();
        let mut results: FxHashMap<Key, Option<T>> = texts.iter().map(|it| (it.0, None)).collect();
        let path = self.cache.join(format!("{collection}-{model:016x}"));
        let vectors = Vectors::open(&path, self.model.dimensions());
        vectors.each(|key, vector| _ = results.get_mut(&key).map(|result| *result = Some(map(vector))));

        let mut met = rustc_hash::FxHashSet::default();
        let missing: Vec<_> =
            texts.iter().filter(|it| results[&it.0].is_none() && met.insert(it.0)).collect();
        for (number, batch) in missing.chunks(BATCH).enumerate() {
            let embedded = self.model.embed(&Vec::from_iter(batch.iter().map(|it| it.1)))?;
            let records: Vec<_> = batch.iter().map(|it| it.0).zip(embedded).collect();
            vectors.append(&records);
            results.extend(records.iter().map(|(key, vector)| (*key, Some(map(vector)))));
            (effort.progress)(number * BATCH + batch.len(), missing.len());
            if effort.time.is_some_and(|time| started.elapsed() >= time) {
                break;
            }
        }
        Ok(texts.iter().map(|it| results[&it.0].clone()).collect())
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES)]
}
