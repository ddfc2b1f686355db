//! What a snapshot remembers of each file, so that after an append only the new lines are read.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::EventFile;
use crate::files::Stamp;
use crate::gate::Gate;

/// One file as it was read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Seen {
    name: u64,
    pub stamp: Stamp,
    len: usize,
    checksum: u64,
}

impl Seen {
    pub fn of(file: &EventFile, text: &str) -> Self {
        Self {
            name: Self::name_of(file),
            stamp: file.stamp,
            len: text.len(),
            checksum: xxh3_64(text.as_bytes()),
        }
    }

    /// A hash, since a path has not passed the gate.
    pub fn name_of(file: &EventFile) -> u64 {
        xxh3_64(file.path.as_bytes())
    }

    /// What follows in `text`, if it still opens with the whole lines that were read.
    pub fn rest_of(self, text: &str) -> Option<&str> {
        let (old, rest) = text.split_at_checked(self.len)?;
        (xxh3_64(old.as_bytes()) == self.checksum && (old.ends_with('\n') || rest.is_empty())).then_some(rest)
    }

    pub fn encode(files: &[Self], gate: Gate) -> Vec<u8> {
        postcard::to_stdvec(&(gate as u8, files)).unwrap_or_default()
    }

    /// The files by name. `None` if they were read through another gate.
    pub fn decode(bytes: &[u8], gate: Gate) -> Option<FxHashMap<u64, Self>> {
        let (read_through, files): (u8, Vec<Self>) = postcard::from_bytes(bytes).ok()?;
        (read_through == gate as u8).then(|| files.into_iter().map(|file| (file.name, file)).collect())
    }
}
