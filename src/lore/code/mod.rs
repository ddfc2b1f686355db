//! `index`: keeping the code index up to date.

mod search;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::Lore;
use crate::code::{self, Database, Omission, Source, Stored};
use crate::detect::Walk;
use crate::error::{Error, Result};
use crate::tree::Tree;
pub use search::CodeHit;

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
    pub left_out: BTreeMap<Omission, usize>,
}

impl Indexed {
    pub fn text(&self) -> String {
        let Self { files, passages, read, removed, left_out } = self;
        let left_out: Vec<String> =
            left_out.iter().map(|(why, count)| format!("{count} {}", why.word())).collect();
        let left_out =
            if left_out.is_empty() { String::new() } else { format!(" Left out: {}.", left_out.join(", ")) };
        format!(
            "Files in the index: {files} ({read} read, {removed} removed). Passages: {passages}.{left_out}"
        )
    }
}

impl Lore {
    fn code_file(&self) -> PathBuf {
        self.home.code_index(&self.project.root)
    }

    /// Brings the index up to date. `progress` is told what is being done, and how much of how much is.
    pub fn index_code(&self, reading: Reading, progress: &dyn Fn(&str, usize, usize)) -> Result<Indexed> {
        if self.project.walk != Walk::Project {
            return Err(Error::usage(format!(
                "{} holds projects, and is not one",
                self.project.root.display()
            ))
            .with_hint("run it inside a project, or choose one with `-C DIR`"));
        }
        if reading == Reading::All {
            Database::delete(&self.code_file())?;
        }
        let (database, indexed) = self.refreshed(progress)?;
        // Any query has the passages embedded.
        self.code_similarities(&database, "code", &|done, all| progress("Embedding passages", done, all))?;
        Ok(indexed)
    }

    /// Returns whether there was one.
    pub fn delete_code_index(&self) -> Result<bool> {
        let (vectors, own) = (std::fs::read_dir(self.home.vectors()), self.code_vectors());
        for file in vectors
            .into_iter()
            .flatten()
            .flatten()
            .filter(|it| it.file_name().to_string_lossy().starts_with(&own))
        {
            std::fs::remove_file(file.path()).map_err(|cause| Error::io("delete", &file.path(), &cause))?;
        }
        Database::delete(&self.code_file())
    }

    /// The name of this checkout's collection of vectors.
    fn code_vectors(&self) -> String {
        format!("code-{}", self.folder_id())
    }

    fn refreshed(&self, progress: &dyn Fn(&str, usize, usize)) -> Result<(Database, Indexed)> {
        // Another release may cut, stem or redact in another way.
        let recipe =
            xxh3_64(format!("{} {RULES} {:?}", env!("CARGO_PKG_VERSION"), self.gate).as_bytes()) as i32 | 1;
        let database = Database::open(&self.code_file(), recipe)?;
        let (sources, is_cut_short) = code::sources(Tree::new(&self.project.root, &self.settings().exclude));
        self.warn(is_cut_short.then(|| {
            format!("only the first {} files are indexed; name the rest in an ignore file", sources.len())
        }));
        let (mut before, mut indexed, mut changed) = (database.files()?, Indexed::default(), Vec::new());
        for source in &sources {
            match before.remove(&source.path).filter(|it| it.stamp.is_some() && it.stamp == source.stamp) {
                Some(stored) => indexed.count(&stored),
                // A name that the gate changes could not be shown as it is.
                None if self.gate.text(&source.path) != source.path => {
                    *indexed.left_out.entry(Omission::Secret).or_default() += 1
                }
                None => changed.push(source),
            }
        }
        if !before.is_empty() {
            database.together(|| before.keys().try_for_each(|path| database.remove(path)))?;
        }
        indexed.removed = before.values().filter(|it| it.omission.is_none()).count();
        for (batch, sources) in changed.chunks(BATCH).enumerate() {
            database.together(|| {
                sources.iter().zip(batch * BATCH..).try_for_each(|(source, done)| {
                    progress("Reading files", done, changed.len());
                    self.read_into(&database, source, &mut indexed)
                })
            })?;
        }
        Ok((database, indexed))
    }

    fn read_into(&self, database: &Database, source: &Source, indexed: &mut Indexed) -> Result<()> {
        let text = source.text(&self.project.root, self.gate);
        let passages = text.as_deref().map(code::passages).unwrap_or_default();
        let stored = Stored { stamp: source.stamp, omission: text.err(), passages: passages.len() as u32 };
        indexed.read += usize::from(stored.omission.is_none());
        indexed.count(&stored);
        database.put(&source.path, &stored, &passages)
    }
}

impl Indexed {
    fn count(&mut self, stored: &Stored) {
        match stored.omission {
            Some(why) => *self.left_out.entry(why).or_default() += 1,
            None => (self.files, self.passages) = (self.files + 1, self.passages + stored.passages),
        }
    }
}
