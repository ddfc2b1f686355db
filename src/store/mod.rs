//! The user's LMDB store: the global and private layers, proposals, marks and known projects.
//!
//! The store is opened for one read or one commit and closed again, under two file locks that
//! stand in for LMDB's own. A writer holds `write.lock` from before it reads until it is done.
//! Readers share `commit.lock`, which a writer takes only while it commits. So a killed process
//! leaves no slot or mutex behind, process ids play no part, a read-only store reads like any
//! other, and the data file can be replaced under a running server.

mod backups;
mod fault;
mod lmdb;
mod reader;
mod upkeep;
mod writer;

use std::fs::{File, OpenOptions};
use std::io;
use std::path::PathBuf;

pub use fault::{OnFault, catch_faults};
pub use reader::Reader;
pub use writer::{Change, RowChange, Writer};

use crate::error::{Error, Result};
use crate::files;

/// The layout of the tables. A store with a higher number is refused, and left untouched.
const FORMAT: u32 = 1;

/// In the error for a store that must be left alone, and not repaired.
pub const NEWER_RELEASE: &str = "from a newer release";

const DATA_FILE: &str = "data.mdb";
const WRITE_LOCK: &str = "write.lock";
const COMMIT_LOCK: &str = "commit.lock";

/// The store's folder, which the first write creates.
#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The store as it is now, or `None` if nothing was ever written. Commits wait for it.
    pub fn read(&self) -> Result<Option<Reader>> {
        let Some(reader) = Reader::open(self)? else { return Ok(None) };
        if reader.has_current_index() {
            return Ok(Some(reader));
        }
        drop(reader);
        // Any commit rebuilds the index. Where none can be made, it is built for this read alone.
        if let Some(writer) = self.try_write() {
            let _ = writer.commit(&Change::default());
        }
        Reader::open(self)?.map(Reader::with_current_index).transpose()
    }

    /// Waits for the other writers.
    pub fn write(&self) -> Result<Writer> {
        let lock = self.lock_file(WRITE_LOCK).and_then(|file| file.lock().map(|()| file));
        Ok(Writer::new(self.clone(), lock.map_err(|cause| self.cannot("write to", &cause))?))
    }

    /// `None` if another writer is at work.
    pub fn try_write(&self) -> Option<Writer> {
        let lock = self.lock_file(WRITE_LOCK).ok()?;
        lock.try_lock().ok().map(|()| Writer::new(self.clone(), lock))
    }

    fn lock_file(&self, name: &str) -> io::Result<File> {
        files::open_private(&self.folder.join(name), OpenOptions::new().write(true))
    }

    fn data_file(&self) -> PathBuf {
        self.folder.join(DATA_FILE)
    }

    fn too_new(&self, format: u32) -> Error {
        Error::new(format!(
            "the store {} has format {format}, {}; stacklore {} reads format {FORMAT}",
            self.data_file().display(),
            NEWER_RELEASE,
            env!("CARGO_PKG_VERSION"),
        ))
        .with_hint("upgrade stacklore; the store was left untouched")
    }

    fn backups(&self) -> backups::Backups {
        backups::Backups(self.folder.join("backups"))
    }

    /// The size of the data file. `None` if there never was one.
    fn data_len(&self) -> Result<Option<u64>> {
        let metadata = files::optional(std::fs::metadata(self.data_file()))
            .map_err(|cause| self.cannot("read", &cause))?;
        // The first writer makes the data file and then the backup, so the file is looked for again.
        if metadata.is_none() && self.backups().newest().exists() && !self.data_file().exists() {
            return Err(self.damaged("it is gone, and its backups are not"));
        }
        Ok(metadata.map(|metadata| metadata.len()))
    }

    /// Whether the store has ever been written to.
    pub fn exists(&self) -> bool {
        !matches!(self.data_len(), Ok(None))
    }

    fn cannot(&self, action: &str, cause: &io::Error) -> Error {
        Error::io(&format!("{action} the store in"), &self.folder, cause)
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(format!("the store {} is damaged: {cause}", self.data_file().display()))
            .with_hint("run `stacklore doctor --repair`, which restores it from its backups")
    }

    fn failed(&self, action: &str, cause: heed::Error) -> Error {
        match cause {
            heed::Error::Io(cause) if cause.kind() == io::ErrorKind::InvalidInput => self.damaged(cause),
            heed::Error::Io(cause) => {
                // LMDB reports a short write as a general I/O error.
                let error = self.cannot(action, &cause);
                let hint = error
                    .hint()
                    .unwrap_or("see whether the disk is full; if not, run `stacklore doctor --repair`")
                    .to_owned();
                error.with_hint(hint)
            }
            other => self.damaged(other),
        }
    }
}
