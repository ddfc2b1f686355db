//! The sync remote: its files, and what this machine remembers of it.
//!
//! A sync is a set union, worked out anew each time from the store and the remote's tip. What is
//! remembered only saves reading, so a sync can be killed at any point.

mod layout;
mod ledger;

use std::fs::{File, OpenOptions};
use std::path::PathBuf;

pub use layout::{FILE_BYTES, FORMAT_FILE, Layout, Line, Listed, Mark, check_format, mark_of};
pub use ledger::Ledger;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::model::Id;
use crate::system;

/// The folder that holds this machine's [`Pairing`].
pub struct Link(PathBuf);

/// The remote that this machine syncs with, and its own name there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    pub machine: Id,
    pub url: Option<String>,
}

impl Link {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Waits for another sync to end.
    pub fn lock(&self) -> Result<File> {
        let path = self.0.join("lock");
        let lock = files::open_private(&path, OpenOptions::new().write(true));
        lock.and_then(|file| file.lock().map(|()| file)).map_err(|cause| Error::io("lock", &path, &cause))
    }

    fn file(&self) -> PathBuf {
        self.0.join("remote.json")
    }

    /// A machine that has never synced, or whose file is damaged, is a new one.
    pub fn pairing(&self) -> Result<Pairing> {
        let saved =
            files::read_text(&self.file(), MIB).ok().and_then(|text| serde_json::from_str(&text).ok());
        saved.map_or_else(|| Ok(Pairing { machine: system::random_id()?, url: None }), Ok)
    }

    pub fn save(&self, pairing: &Pairing) -> Result<()> {
        if self.pairing()? == *pairing {
            return Ok(());
        }
        files::replace(&self.file(), format!("{}\n", serde_json::json!(pairing)).as_bytes())
    }
}
