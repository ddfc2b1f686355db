//! What a snapshot records about each event file, so that after an append only the new lines are read.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::EventFile;
use crate::os::files::Stamp;
use crate::text::gate::Gate;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ReadState {
    name: u64,
    pub stamp: Stamp,
    len: usize,
    checksum: u64,
}

impl ReadState {
    pub fn of(file: &EventFile, text: &str) -> Self {
        let (len, checksum) = (text.len(), xxh3_64(text.as_bytes()));
        Self { name: Self::path_hash(file), stamp: file.stamp, len, checksum }
    }

    /// A hash of the path, because the path is not redacted and so may not be cached.
    pub fn path_hash(file: &EventFile) -> u64 {
        xxh3_64(file.path.as_bytes())
    }

    /// The part of `text` that was appended since the last read. `None` if the earlier lines have changed.
    pub fn appended(self, text: &str) -> Option<&str> {
        let (old, rest) = text.split_at_checked(self.len)?;
        (xxh3_64(old.as_bytes()) == self.checksum && (old.ends_with('\n') || rest.is_empty())).then_some(rest)
    }

    pub fn encode(files: &[Self], gate: Gate) -> Vec<u8> {
        postcard::to_stdvec(&(gate as u8, files)).unwrap_or_default()
    }

    /// The files by the hash of their path. `None` if they were read with another redaction setting.
    pub fn decode(bytes: &[u8], gate: Gate) -> Option<FxHashMap<u64, Self>> {
        let (saved_gate, files): (u8, Vec<Self>) = postcard::from_bytes(bytes).ok()?;
        (saved_gate == gate as u8).then(|| files.into_iter().map(|file| (file.name, file)).collect())
    }
}
