//! The cached mirror of the remote, and which events each of its files holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::layout::EventHash;
use crate::git::Mirror;
use crate::model::{Error, Result};
use crate::os::cache::Cache;
use crate::os::{files, system};

const CACHE_KIND: &str = "sync";
/// A mirror keeps every git object that it has fetched, so it is replaced after this many syncs.
const MAX_USES: u32 = 200;

/// A mirror is reused only after [`Self::close`], so a killed sync cannot break the next one.
pub struct MirrorCache {
    pub mirror: Mirror,
    saved: MirrorState,
    cache: Cache,
    folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct MirrorState {
    /// The mirror's folder name. It is random, because git from a killed sync may still write to the old one.
    name: String,
    uses: u32,
    /// The hashes of the events in each file, by the file's git blob id.
    event_hashes: BTreeMap<String, Vec<EventHash>>,
}

impl MirrorCache {
    pub fn open(cache: Cache, folder: PathBuf) -> Result<Self> {
        let saved = cache
            .read(CACHE_KIND, &folder)
            .and_then(|bytes| postcard::from_bytes::<MirrorState>(&bytes).ok());
        let saved = match saved.filter(|saved| saved.uses < MAX_USES) {
            Some(saved) => saved,
            None => {
                let _ = fs::remove_dir_all(&folder);
                MirrorState { name: system::random_id()?.to_string(), ..MirrorState::default() }
            }
        };
        cache.write(CACHE_KIND, &folder, b"");
        files::create_private_folder(&folder).map_err(|cause| Error::io("create", &folder, &cause))?;
        Ok(Self { mirror: Mirror::open(folder.join(&saved.name))?, saved, cache, folder })
    }

    pub fn event_hashes(&self, blob: &str) -> Option<&[EventHash]> {
        self.saved.event_hashes.get(blob).map(Vec::as_slice)
    }

    pub fn set_event_hashes(&mut self, blob: &str, hashes: Vec<EventHash>) {
        self.saved.event_hashes.insert(blob.to_owned(), hashes);
    }

    /// Saves the mirror's state for the next sync.
    pub fn close(mut self) {
        self.saved.uses += 1;
        self.cache.write(CACHE_KIND, &self.folder, &postcard::to_stdvec(&self.saved).unwrap_or_default());
    }

    /// Deletes the mirror. Call this when it has held purged text.
    pub fn discard(self) -> Result<()> {
        let removed = files::optional(fs::remove_dir_all(&self.folder));
        removed.map(drop).map_err(|cause| Error::io("delete", &self.folder, &cause))
    }
}
