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

/// Increase this when the rules for skipping files change, so that existing indexes are rebuilt.
const SKIP_RULES_VERSION: u32 = 2;
/// How many files are committed together, so that an interrupted run keeps most of its work.
const FILES_PER_TRANSACTION: usize = 500;

/// Whether indexing reads every file, or only those that changed since the last run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexMode {
    Changed,
    All,
}

/// The result of updating the index.
#[derive(Debug, Default, Serialize)]
pub struct IndexReport {
    /// How many files the index now has.
    pub files: usize,
    pub passages: u32,
    /// How many files this run read.
    pub read: usize,
    pub removed: usize,
    pub left_out: BTreeMap<SkipReason, usize>,
}

impl IndexReport {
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

    fn count(&mut self, stored: &IndexedFile) {
        match stored.omission {
            Some(why) => *self.left_out.entry(why).or_default() += 1,
            None => (self.files, self.passages) = (self.files + 1, self.passages + stored.passages),
        }
    }
}

/// Each passage's id, with its similarity to a query if the passage has been embedded.
pub type Similarities = Vec<(i64, Option<f32>)>;

pub fn index_path(lore: &Lore) -> PathBuf {
    lore.home().code_index(&lore.project().root)
}

/// Updates the index. `progress` receives the name of the current step, the items done and their total.
pub fn index(lore: &Lore, reading: IndexMode, progress: &dyn Fn(&str, usize, usize)) -> Result<IndexReport> {
    if lore.project().walk != Walk::Project {
        let root = lore.project().root.display();
        return Err(Error::usage(format!("{root} is a home folder or above one, not a project"))
            .with_hint("run it inside a project, or choose one with `-C DIR`"));
    }
    if reading == IndexMode::All {
        Database::delete(&index_path(lore))?;
    }
    let (database, indexed) = open_updated(lore, progress)?;
    // A search embeds the passages as a side effect, so the query does not matter.
    code_similarities(lore, &database, "code", &|done, all| progress("Embedding passages", done, all))?;
    Ok(indexed)
}

/// Deletes the index and its embeddings. Returns whether an index existed.
pub fn delete_index(lore: &Lore) -> Result<bool> {
    let collection = vector_collection(lore);
    let files = std::fs::read_dir(lore.home().vectors()).into_iter().flatten().flatten();
    for file in files.filter(|it| it.file_name().to_string_lossy().starts_with(&collection)) {
        std::fs::remove_file(file.path()).map_err(|cause| Error::io("delete", &file.path(), &cause))?;
    }
    Database::delete(&index_path(lore))
}

/// Opens the index, reads the files that changed, and drops those that were deleted.
pub fn open_updated(lore: &Lore, progress: &dyn Fn(&str, usize, usize)) -> Result<(Database, IndexReport)> {
    // Another release may split, stem or redact text differently, so it rebuilds the index.
    let fingerprint =
        xxh3_64(format!("{} {SKIP_RULES_VERSION} {:?}", env!("CARGO_PKG_VERSION"), lore.gate()).as_bytes())
            as i32
            | 1;
    let database = Database::open(&index_path(lore), fingerprint)?;
    let (sources, is_cut_short) = list_sources(Tree::new(&lore.project().root, &lore.settings().exclude));
    lore.warn(is_cut_short.then(|| {
        format!("only the first {} files are indexed; list unneeded files in an ignore file", sources.len())
    }));
    let (mut before, mut indexed, mut changed) = (database.files()?, IndexReport::default(), Vec::new());
    for source in &sources {
        match before.remove(&source.path).filter(|it| it.stamp.is_some() && it.stamp == source.stamp) {
            Some(stored) => indexed.count(&stored),
            // The path itself contains a secret, so search results could not show it.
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
    for (batch, sources) in changed.chunks(FILES_PER_TRANSACTION).enumerate() {
        database.transaction(|| {
            sources.iter().zip(batch * FILES_PER_TRANSACTION..).try_for_each(|(source, done)| {
                progress("Reading files", done, changed.len());
                index_file(lore, &database, source, &mut indexed)
            })
        })?;
    }
    Ok((database, indexed))
}

/// The similarity of each passage to `words`. Returns `None` if semantic search is off or fails.
pub fn code_similarities(
    lore: &Lore,
    database: &Database,
    words: &str,
    progress: &dyn Fn(usize, usize),
) -> Result<Option<Similarities>> {
    let Some(embedder) = semantic::embedder(lore) else { return Ok(None) };
    let (ids, texts): (Vec<i64>, Vec<String>) = database.texts()?.into_iter().unzip();
    let found = embedder.similarities(
        &vector_collection(lore),
        words,
        &texts,
        semantic::embed_options(lore, progress),
    );
    let Ok(found) = found.inspect_err(|error| semantic::warn_of_keywords_only(lore, error)) else {
        return Ok(None);
    };
    let missing = found.iter().filter(|it| it.is_none()).count();
    lore.warn((missing > 0).then(|| {
        format!("{missing} of {} passages are not embedded yet; each search embeds more, and `stacklore index` embeds them all when the user runs it", ids.len())
    }));
    Ok(Some(ids.into_iter().zip(found).collect()))
}

/// The name of this checkout's collection of vectors.
fn vector_collection(lore: &Lore) -> String {
    format!("code-{}", lore.folder_id())
}

fn index_file(
    lore: &Lore,
    database: &Database,
    source: &SourceFile,
    indexed: &mut IndexReport,
) -> Result<()> {
    let text = source.text(&lore.project().root, lore.gate());
    let passages = text.as_deref().map(split_passages).unwrap_or_default();
    let stored = IndexedFile { stamp: source.stamp, omission: text.err(), passages: passages.len() as u32 };
    indexed.read += usize::from(stored.omission.is_none());
    indexed.count(&stored);
    database.put(&source.path, &stored, &passages)
}
