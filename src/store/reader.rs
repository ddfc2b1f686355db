//! One consistent view of the store.

use std::fs::File;
use std::sync::MutexGuard;

use heed::{RoTxn, WithoutTls};

use super::lmdb::{self, Access, INDEX_KEY, Lmdb};
use super::{COMMIT_LOCK, Store};
use crate::error::{Error, Result};
use crate::index::{self, Snapshot, Space, Table, Tables, Visit};

/// A read transaction. Keep it briefly, and never across a prompt or a commit.
pub struct Reader {
    // Dropped in this order: the locks outlive the map.
    txn: RoTxn<'static, WithoutTls>,
    lmdb: Lmdb,
    /// Stands in for an index that another release built.
    rebuilt: Option<Snapshot>,
    store: Store,
    _lock: Option<File>,
    _turn: MutexGuard<'static, ()>,
}

impl Reader {
    pub(super) fn open(store: &Store) -> Result<Option<Self>> {
        let turn = lmdb::take_turn();
        // A copied data file may come without its lock file, in a folder that nobody can write to.
        let lock = File::open(store.folder.join(COMMIT_LOCK)).ok();
        let cannot = |cause| store.cannot("read", &cause);
        lock.as_ref().map(File::lock_shared).transpose().map_err(cannot)?;
        let Some(len) = store.data_len()? else { return Ok(None) };
        let lmdb = store.open(Access::Read, len, 0)?;
        let txn = lmdb.env.clone().static_read_txn().map_err(|cause| store.failed("read", cause))?;
        Ok(Some(Self { txn, lmdb, rebuilt: None, store: store.clone(), _lock: lock, _turn: turn }))
    }

    pub(super) fn has_current_index(&self) -> bool {
        self.lmdb.version(&self.txn, INDEX_KEY) == Some(index::VERSION)
    }

    pub(super) fn with_current_index(mut self) -> Result<Self> {
        if !self.has_current_index() {
            let mut events = Vec::new();
            self.scan(Table::Events, b"", &mut |key, value| {
                let read = Space::of_event(key).zip(index::read_event(key, value));
                read.map(|((space, _), event)| events.push((space, event))).ok_or_else(|| self.damaged())
            })?;
            self.rebuilt = Some(Snapshot::build(events, &[], 0));
        }
        Ok(self)
    }
}

impl Store {
    /// Opens the data file, which has `len` bytes, with `room` to grow.
    pub(super) fn open(&self, access: Access, len: u64, room: u64) -> Result<Lmdb> {
        // LMDB would take an empty file for a new store.
        if len == 0 {
            return Err(self.damaged("it is empty"));
        }
        let action = match access {
            Access::Read => "read",
            Access::Write => "write to",
        };
        let failed = |cause| self.failed(action, cause);
        let lmdb = Lmdb::open(self, access, len, room).map_err(failed)?;
        let lmdb = lmdb.ok_or_else(|| self.damaged("it is cut short, or lacks a table"))?;
        lmdb.check_format(&*lmdb.env.read_txn().map_err(failed)?, self)?;
        Ok(lmdb)
    }
}

impl Tables for Reader {
    fn scan<'t>(&'t self, table: Table, prefix: &[u8], visit: Visit<'_, 't>) -> Result<()> {
        if let (Table::Index, Some(rebuilt)) = (table, &self.rebuilt) {
            return rebuilt.scan(table, prefix, visit);
        }
        let failed = |cause| self.store.failed("read", cause);
        let mut each = |row: heed::Result<_>| row.map_err(failed).and_then(|(key, value)| visit(key, value));
        let table = self.lmdb.table(table);
        if prefix.is_empty() {
            table.iter(&self.txn).map_err(failed)?.try_for_each(&mut each)
        } else {
            table.prefix_iter(&self.txn, prefix).map_err(failed)?.try_for_each(&mut each)
        }
    }

    fn seek(&self, from: &[u8]) -> Result<Option<&[u8]>> {
        if let Some(rebuilt) = &self.rebuilt {
            return rebuilt.seek(from);
        }
        let row = self.lmdb.table(Table::Index).get_greater_than_or_equal_to(&self.txn, from);
        Ok(row.map_err(|cause| self.store.failed("read", cause))?.map(|(key, _)| key))
    }

    fn damaged(&self) -> Error {
        self.store.damaged("a record does not match its checksum or its index")
    }
}
