//! Keeping the code index up to date.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::database::{Database, IndexedFile};
use super::passages::split_passages;
use super::sources::{SkipReason, SourceFile, list_sources};
use crate::detect::Walk;
use crate::detect::tree::Tree;
use crate::features::semantic;
use crate::lore::Lore;
use crate::model::{Error, Result};

/// Raise it when other files are left out, so that an index gives up those that it holds.
const RULES: u32 = 2;
/// How many files are committed together, so that an interrupted run keeps most of its work.
const BATCH: usize = 500;

/// Which files are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Changed,
    All,
}

#[derive(Debug, Default, Serialize)]
pub struct Indexed {
    /// How many files the index now has.
    pub files: usize,
    pub passages: u32,
    /// How many files this run read, and how many it found gone.
    pub read: usize,
    pub removed: usize,
    pub left_out: BTreeMap<SkipReason, usize>,
}

impl Indexed {
    pub fn text(&self) -> String {
        let Self { files, passages, read, removed, left_out } = self;
        let left_out: Vec<String> =
            left_out.iter().map(|(why, count)| format!("{count} {}", why.label())).collect();
        let left_out =
            if left_out.is_empty() { String::new() } else { format!(" Left out: {}.", left_out.join(", ")) };
        format!(
            "Files in the index: {files} ({read} read, {removed} removed). Passages: {passages}.{left_out}"
        )
    }
}

impl Indexed {
    fn count(&mut self, stored: &IndexedFile) {
        match stored.omission {
            Some(why) => *self.left_out.entry(why).or_default() += 1,
            None => (self.files, self.passages) = (self.files + 1, self.passages + stored.passages),
        }
    }
}

pub fn code_file(lore: &Lore) -> PathBuf {
    lore.home().code_index(&lore.project().root)
}

/// Brings the index up to date. `progress` is told what is being done, and how much of how much is.
pub fn index(lore: &Lore, reading: Reading, progress: &dyn Fn(&str, usize, usize)) -> Result<Indexed> {
    if lore.project().walk != Walk::Project {
        return Err(Error::usage(format!(
            "{} holds projects, and is not one",
            lore.project().root.display()
        ))
        .with_hint("run it inside a project, or choose one with `-C DIR`"));
    }
    if reading == Reading::All {
        Database::delete(&code_file(lore))?;
    }
    let (database, indexed) = refreshed(lore, progress)?;
    // Any query has the passages embedded.
    code_similarities(lore, &database, "code", &|done, all| progress("Embedding passages", done, all))?;
    Ok(indexed)
}

/// Returns whether there was one.
pub fn delete_index(lore: &Lore) -> Result<bool> {
    let (vectors, own) = (std::fs::read_dir(lore.home().vectors()), code_vectors(lore));
    for file in vectors
        .into_iter()
        .flatten()
        .flatten()
        .filter(|it| it.file_name().to_string_lossy().starts_with(&own))
    {
        std::fs::remove_file(file.path()).map_err(|cause| Error::io("delete", &file.path(), &cause))?;
    }
    Database::delete(&code_file(lore))
}

/// The name of this checkout's collection of vectors.
fn code_vectors(lore: &Lore) -> String {
    format!("code-{}", lore.folder_id())
}

pub fn refreshed(lore: &Lore, progress: &dyn Fn(&str, usize, usize)) -> Result<(Database, Indexed)> {
    // Another release may cut, stem or redact in another way.
    let recipe =
        xxh3_64(format!("{} {RULES} {:?}", env!("CARGO_PKG_VERSION"), lore.gate()).as_bytes()) as i32 | 1;
    let database = Database::open(&code_file(lore), recipe)?;
    let (sources, is_cut_short) = list_sources(Tree::new(&lore.project().root, &lore.settings().exclude));
    lore.warn(is_cut_short.then(|| {
        format!("only the first {} files are indexed; name the rest in an ignore file", sources.len())
    }));
    let (mut before, mut indexed, mut changed) = (database.files()?, Indexed::default(), Vec::new());
    for source in &sources {
        match before.remove(&source.path).filter(|it| it.stamp.is_some() && it.stamp == source.stamp) {
            Some(stored) => indexed.count(&stored),
            // A name that the gate changes could not be shown as it is.
            None if lore.gate().text(&source.path) != source.path => {
                *indexed.left_out.entry(SkipReason::Secret).or_default() += 1
            }
            None => changed.push(source),
        }
    }
    if !before.is_empty() {
        database.transaction(|| before.keys().try_for_each(|path| database.remove(path)))?;
    }
    indexed.removed = before.values().filter(|it| it.omission.is_none()).count();
    for (batch, sources) in changed.chunks(BATCH).enumerate() {
        database.transaction(|| {
            sources.iter().zip(batch * BATCH..).try_for_each(|(source, done)| {
                progress("Reading files", done, changed.len());
                read_into(lore, &database, source, &mut indexed)
            })
        })?;
    }
    Ok((database, indexed))
}

fn read_into(lore: &Lore, database: &Database, source: &SourceFile, indexed: &mut Indexed) -> Result<()> {
    let text = source.text(&lore.project().root, lore.gate());
    let passages = text.as_deref().map(split_passages).unwrap_or_default();
    let stored = IndexedFile { stamp: source.stamp, omission: text.err(), passages: passages.len() as u32 };
    indexed.read += usize::from(stored.omission.is_none());
    indexed.count(&stored);
    database.put(&source.path, &stored, &passages)
}

/// How like `words` each passage is, as far as it is embedded. `None` without a model.
pub fn code_similarities(
    lore: &Lore,
    database: &Database,
    words: &str,
    progress: &dyn Fn(usize, usize),
) -> Result<Option<Similarities>> {
    let Some(embedder) = semantic::embedder(lore) else { return Ok(None) };
    let (ids, texts): (Vec<i64>, Vec<String>) = database.texts()?.into_iter().unzip();
    let found = embedder.similarities(&code_vectors(lore), words, &texts, semantic::effort(lore, progress));
    let Ok(found) = found.inspect_err(|error| semantic::warn_of_keywords_only(lore, error)) else {
        return Ok(None);
    };
    let missing = found.iter().filter(|it| it.is_none()).count();
    lore.warn((missing > 0).then(|| {
        format!("{missing} of {} passages are not embedded yet; each search embeds more, and the user's own `stacklore index` embeds them all", ids.len())
    }));
    Ok(Some(ids.into_iter().zip(found).collect()))
}

pub type Similarities = Vec<(i64, Option<f32>)>;
