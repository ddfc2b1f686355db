//! The cached mirror of the remote, and which events each of its files holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Mark;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::files;
use crate::git::Mirror;
use crate::system;

const KIND: &str = "sync";
/// A mirror keeps every object that it has seen, so after this many syncs a new one is begun.
const MOST_USES: u32 = 200;

/// One that is not [closed](Self::close) is never used again, so a killed sync leaves nothing in the way.
pub struct Ledger {
    pub mirror: Mirror,
    saved: Saved,
    cache: Cache,
    folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// The mirror's folder. It is random, since a killed sync's git may still be writing to the last one.
    name: String,
    uses: u32,
    /// By the id of a file's content.
    marks: BTreeMap<String, Vec<Mark>>,
}

impl Ledger {
    pub fn open(cache: Cache, folder: PathBuf) -> Result<Self> {
        let saved = cache.read(KIND, &folder).and_then(|bytes| postcard::from_bytes::<Saved>(&bytes).ok());
        let saved = match saved.filter(|saved| saved.uses < MOST_USES) {
            Some(saved) => saved,
            None => {
                let _ = fs::remove_dir_all(&folder);
                Saved { name: system::random_id()?.to_string(), ..Saved::default() }
            }
        };
        cache.write(KIND, &folder, b"");
        files::create_private_folder(&folder).map_err(|cause| Error::io("create", &folder, &cause))?;
        Ok(Self { mirror: Mirror::open(folder.join(&saved.name))?, saved, cache, folder })
    }

    pub fn marks(&self, blob: &str) -> Option<&[Mark]> {
        self.saved.marks.get(blob).map(Vec::as_slice)
    }

    pub fn note(&mut self, blob: &str, marks: Vec<Mark>) {
        self.saved.marks.insert(blob.to_owned(), marks);
    }

    /// Keeps it for the next sync.
    pub fn close(mut self) {
        self.saved.uses += 1;
        self.cache.write(KIND, &self.folder, &postcard::to_stdvec(&self.saved).unwrap_or_default());
    }

    /// Deletes a mirror that has held purged text.
    pub fn discard(self) -> Result<()> {
        files::optional(fs::remove_dir_all(&self.folder))
            .map(drop)
            .map_err(|cause| Error::io("delete", &self.folder, &cause))
    }
}
