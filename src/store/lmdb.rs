//! Opening the LMDB environment and its tables.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use heed::types::Bytes;
use heed::{CommitOrAbort, Env, EnvFlags, EnvOpenOptions, RoTxn, WithoutTls};

use super::{FORMAT, Store};
use crate::error::{Error, Result};
use crate::files::MIB;
use crate::index::{self, Table};

pub const TABLES: [(Table, &str); 4] = [
    (Table::Events, "events"),
    (Table::Index, "index"),
    (Table::Meta, "meta"),
    (Table::Projects, "projects"),
];

pub const FORMAT_KEY: &[u8] = b"format";
pub const INDEX_KEY: &[u8] = b"index";

pub type Database = heed::Database<'static, Bytes, Bytes>;

/// LMDB allows a process one open environment for each file, so threads take turns.
pub fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

/// An open environment.
pub struct Lmdb {
    pub env: Env<WithoutTls>,
    tables: [Database; TABLES.len()],
}

impl Lmdb {
    /// Opens the data file with a map of at least `size` bytes. `None` if it lacks our tables.
    pub fn open(file: &Path, access: Access, size: u64) -> heed::Result<Option<Self>> {
        let env = open_env(file, access, size)?;
        let opened = env.open_databases_and_commit(env.read_txn()?, |opener, txn| {
            let [events, index, meta, projects] =
                TABLES.map(|(_, name)| opener.open_database(txn, Some(name)));
            heed::Result::Ok(CommitOrAbort::<_, ()>::Commit([events?, index?, meta?, projects?]))
        })?;
        let tables: Option<Vec<Database>> = opened.unwrap_commit().into_iter().collect();
        Ok(tables.and_then(|tables| tables.try_into().ok()).map(|tables| Self { env, tables }))
    }

    /// Makes a new, empty store in `file`.
    pub fn create(file: &Path, size: u64) -> heed::Result<Self> {
        let env = open_env(file, Access::Write, size)?;
        let created = env.create_databases_and_commit(env.write_txn()?, |opener, txn| {
            let [events, index, meta, projects] =
                TABLES.map(|(_, name)| opener.create_database::<Bytes, Bytes>(txn, Some(name)));
            let meta = meta?;
            meta.put(txn, FORMAT_KEY, FORMAT.to_string().as_bytes())?;
            meta.put(txn, INDEX_KEY, index::VERSION.to_string().as_bytes())?;
            heed::Result::Ok(CommitOrAbort::<_, ()>::Commit([events?, index?, meta, projects?]))
        })?;
        Ok(Self { tables: created.unwrap_commit(), env })
    }

    pub fn table(&self, table: Table) -> Database {
        self.tables[table as usize]
    }

    pub fn version(&self, txn: &RoTxn, key: &[u8]) -> Option<u32> {
        str::from_utf8(self.table(Table::Meta).get(txn, key).ok()??).ok()?.parse().ok()
    }

    pub fn check_format(&self, txn: &RoTxn, store: &Store) -> Result<()> {
        match self.version(txn, FORMAT_KEY) {
            Some(FORMAT) => Ok(()),
            Some(newer) if newer > FORMAT => Err(Error::new(format!(
                "the store {} has format {newer}, from a newer release; stacklore {} reads format {FORMAT}",
                store.data_file().display(),
                env!("CARGO_PKG_VERSION"),
            ))
            .with_hint("upgrade stacklore; the store was left untouched")),
            _ => Err(store.damaged("it has no format version")),
        }
    }
}

#[allow(unsafe_code)]
fn open_env(file: &Path, access: Access, size: u64) -> heed::Result<Env<WithoutTls>> {
    let flags = match access {
        Access::Read => EnvFlags::READ_ONLY,
        Access::Write => EnvFlags::empty(),
    };
    let mut options = EnvOpenOptions::new().read_txn_without_tls();
    options
        .map_size(size.next_multiple_of(MIB).try_into().unwrap_or(usize::MAX))
        .max_dbs(TABLES.len() as u32);
    // SAFETY: NO_LOCK leaves it to us that there is one writer, and that no reader is on an older
    // snapshot while it writes. The two file locks see to both; the module above says how.
    unsafe { options.flags(flags | EnvFlags::NO_LOCK | EnvFlags::NO_SUB_DIR).open(file) }
}
