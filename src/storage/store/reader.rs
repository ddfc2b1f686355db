//! Read transactions on the store.

use std::cell::RefCell;
use std::fs::File;
use std::rc::{Rc, Weak};

use heed::{RoTxn, WithoutTls};

use super::folder::{COMMIT_LOCK, Store};
use super::lmdb::{Access, INDEX_KEY, Lmdb};
use super::thread::{self, EnvLock};
use super::writer::Change;
use crate::model::{Error, Result};
use crate::storage::index::{self, Snapshot, Space, Table, Tables, Visit};

/// A read transaction. Commits wait for it, so it is not held across a prompt.
pub struct Reader {
    // Fields drop in this order, so the locks are released after the file is unmapped.
    txn: RoTxn<'static, WithoutTls>,
    lmdb: Lmdb,
    /// An in-memory index, used when the stored one has another version and cannot be rewritten.
    rebuilt: Option<Snapshot>,
    store: Store,
    _lock: Option<File>,
    _env_lock: EnvLock,
}

impl Store {
    /// Begins a read transaction, or shares the one that this thread has. `None` if the store was never written to.
    pub fn read(&self) -> Result<Option<Rc<Reader>>> {
        thread_local!(static OPEN: RefCell<Weak<Reader>> = const { RefCell::new(Weak::new()) });
        if let Some(open) = OPEN.with_borrow(Weak::upgrade).filter(|it| it.store.folder == self.folder) {
            return Ok(Some(open));
        }
        Ok(self.begin_read()?.map(Rc::new).inspect(|reader| OPEN.set(Rc::downgrade(reader))))
    }

    fn begin_read(&self) -> Result<Option<Reader>> {
        match Reader::open(self)? {
            Some(outdated) if !outdated.has_current_index() => drop(outdated),
            reader => return Ok(reader),
        }
        // Any commit rebuilds the index. If no commit is possible, it is built in memory for this read.
        if let Some(writer) = self.try_write() {
            let _ = writer.commit(&Change::default());
        }
        Reader::open(self)?.map(Reader::with_current_index).transpose()
    }
}

impl Reader {
    pub(super) fn open(store: &Store) -> Result<Option<Self>> {
        let env_lock = thread::lock_env()?;
        // The lock file may be missing, as when the data file was copied to a read-only folder.
        let lock = File::open(store.folder.join(COMMIT_LOCK)).ok();
        let cannot = |cause| store.io_error("read", &cause);
        lock.as_ref().map(File::lock_shared).transpose().map_err(cannot)?;
        let Some(len) = store.data_len()? else { return Ok(None) };
        let lmdb = Lmdb::open(store, Access::Read, len, 0)?;
        let txn = lmdb.env.clone().static_read_txn().map_err(|cause| store.lmdb_error("read", cause))?;
        Ok(Some(Self { txn, lmdb, rebuilt: None, store: store.clone(), _lock: lock, _env_lock: env_lock }))
    }

    fn has_current_index(&self) -> bool {
        self.lmdb.version(&self.txn, INDEX_KEY) == Some(index::VERSION)
    }

    fn with_current_index(mut self) -> Result<Self> {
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

impl Tables for Reader {
    fn scan<'t>(&'t self, table: Table, prefix: &[u8], visit: Visit<'_, 't>) -> Result<()> {
        if let (Table::Index, Some(rebuilt)) = (table, &self.rebuilt) {
            return rebuilt.scan(table, prefix, visit);
        }
        let failed = |cause| self.store.lmdb_error("read", cause);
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
        Ok(row.map_err(|cause| self.store.lmdb_error("read", cause))?.map(|(key, _)| key))
    }

    fn damaged(&self) -> Error {
        self.store.damaged("a record does not match its checksum or its index")
    }
}
