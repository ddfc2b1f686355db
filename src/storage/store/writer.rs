//! Commits, which write events and their index rows atomically.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;

use heed::{MdbError, RwTxn};

use super::folder::{COMMIT_LOCK, Store, WRITE_LOCK};
use super::lmdb::{Access, INDEX_KEY, Lmdb};
use super::schema::RowChange;
use super::thread::{self, Held};
use crate::model::{Event, Id, Op, Result};
use crate::os::files::{self, MIB};
use crate::storage::index::{self, Pair, Space, Table};
use crate::text::gate::Clean;

/// Address space that a commit maps beyond the end of the file. It uses no disk space.
pub(super) const HEADROOM: u64 = 32 * MIB;

#[derive(Default)]
pub struct Change {
    pub events: Vec<(Space, Clean)>,
    /// Changes to tables other than the events and the index. The caller has redacted their text.
    pub rows: Vec<RowChange>,
}

impl Change {
    pub fn purges(&self) -> bool {
        self.events.iter().any(|(_, event)| event.is(Op::Purge))
    }
}

/// Holds the write lock, so no other writer can commit between its holder's read and commit.
pub struct Writer {
    pub(super) store: Store,
    _lock: File,
    _held: Held,
}

impl Store {
    /// Takes the write lock, waiting for other writers.
    pub fn write(&self) -> Result<Writer> {
        let _held = thread::claim_write_lock()?;
        let lock = self.open_lock_file(WRITE_LOCK).and_then(|file| file.lock().map(|()| file));
        lock.map(|_lock| Writer { store: self.clone(), _lock, _held })
            .map_err(|it| self.io_error("write to", &it))
    }

    /// `None` if the write lock is held or cannot be opened.
    pub fn try_write(&self) -> Option<Writer> {
        let (_held, _lock) = (thread::claim_write_lock().ok()?, self.open_lock_file(WRITE_LOCK).ok()?);
        _lock.try_lock().ok().map(|()| Writer { store: self.clone(), _lock, _held })
    }
}

impl Writer {
    /// Returns once `change` is on disk.
    pub fn commit(&self, change: &Change) -> Result<()> {
        self.commit_to_data_file(change)?;
        if change.purges() {
            return self.erase_purged_text();
        }
        let events = change.events.iter().map(|(space, event)| index::event_row(*space, event));
        let rows =
            events.map(|(key, value)| (Table::Events, key, Some(value))).chain(change.rows.iter().cloned());
        // The commit is already on disk, so a failed append is no error. A full backup replaces it.
        if self.store.backups().append(rows).is_err() {
            let _ = self.back_up();
        }
        Ok(())
    }

    fn commit_to_data_file(&self, change: &Change) -> Result<()> {
        let _env_lock = thread::lock_env()?;
        if self.store.data_len()?.is_none() {
            self.replace_data_file(HEADROOM, |_| Ok(()))?;
        }
        let mut room = HEADROOM + change.events.len() as u64 * 2048;
        loop {
            let lmdb = Lmdb::open(&self.store, Access::Write, self.store.data_len()?.unwrap_or(0), room)?;
            match self.try_commit(&lmdb, change) {
                Err(heed::Error::Mdb(MdbError::MapFull)) => room *= 2,
                done => return done.map_err(|cause| self.store.lmdb_error("write to", cause)),
            }
        }
    }

    fn exclude_readers(&self) -> std::io::Result<File> {
        let lock = self.store.open_lock_file(COMMIT_LOCK)?;
        lock.lock().map(|()| lock)
    }

    /// Builds a new data file next to the current one, and renames it into place.
    pub(super) fn replace_data_file(
        &self,
        size: u64,
        fill: impl FnOnce(&Lmdb) -> heed::Result<()>,
    ) -> Result<()> {
        let draft = self.store.data_file().with_extension("new");
        let replace = |draft: &Path| -> heed::Result<()> {
            files::optional(fs::remove_file(draft))?;
            Lmdb::create(draft, size).and_then(|new| fill(&new).and_then(|()| new.pad()))?;
            let _commit_lock = self.exclude_readers()?;
            fs::rename(draft, self.store.data_file())?;
            Ok(files::sync_folder(&self.store.folder)?)
        };
        replace(&draft).map_err(|cause| {
            let _ = fs::remove_file(&draft);
            self.store.lmdb_error("write to", cause)
        })
    }

    fn try_commit(&self, lmdb: &Lmdb, change: &Change) -> heed::Result<()> {
        let mut txn = lmdb.env.write_txn()?;
        if lmdb.version(&txn, INDEX_KEY) != Some(index::VERSION) {
            reindex(lmdb, &mut txn)?;
        }
        add_events(lmdb, &mut txn, change.events.iter().map(|(space, event)| (*space, &**event)))?;
        for (table, key, value) in &change.rows {
            match value {
                Some(value) => lmdb.table(*table).put(&mut txn, key, value)?,
                None => drop(lmdb.table(*table).delete(&mut txn, key)?),
            }
        }
        let commit_lock = self.exclude_readers()?;
        // The lock file stays non-empty until the data file is padded. `Lmdb::open` relies on that.
        commit_lock.set_len(1)?;
        txn.commit()?;
        // The commit has succeeded, even if padding fails.
        let _ = lmdb.pad().and_then(|()| Ok(commit_lock.set_len(0)?));
        Ok(())
    }
}

fn stored_events(lmdb: &Lmdb, txn: &RwTxn, space: Space, id: Id) -> heed::Result<Vec<(Vec<u8>, Event)>> {
    let read = |(key, value): (&[u8], &[u8])| {
        index::read_event(key, value).map(|event| (key.to_vec(), event)).ok_or(MdbError::Corrupted.into())
    };
    let rows = lmdb.table(Table::Events).prefix_iter(txn, &space.key(&[id.as_bytes()]))?;
    rows.map(|row| row.and_then(read)).collect()
}

pub(super) fn add_events<'e>(
    lmdb: &Lmdb,
    txn: &mut RwTxn,
    events: impl Iterator<Item = (Space, &'e Event)>,
) -> heed::Result<()> {
    let mut by_entry: BTreeMap<(Space, Id), Vec<&Event>> = BTreeMap::new();
    events.for_each(|(space, event)| by_entry.entry((space, event.entry)).or_default().push(event));
    let (table, mut changed_rows) = (lmdb.table(Table::Events), Vec::new());
    for ((space, id), new) in by_entry {
        let (keys, mut history): (Vec<_>, Vec<_>) = stored_events(lmdb, txn, space, id)?.into_iter().unzip();
        let mut before: BTreeMap<_, _> = index::rows(space, id, history.clone()).into_iter().collect();
        let purged = history.iter().chain(new.iter().copied()).any(|event| event.is(Op::Purge));
        let kept = |event: &Event| !purged || event.is(Op::Purge);
        for (key, _) in keys.iter().zip(&history).filter(|(_, event)| !kept(event)) {
            table.delete(txn, key)?;
        }
        for event in new.into_iter().filter(|event| kept(event)) {
            let (key, value) = index::event_row(space, event);
            table.put(txn, &key, &value)?;
            history.push(event.clone());
        }
        history.retain(kept);
        let after = index::rows(space, id, history).into_iter();
        changed_rows.extend(after.filter(|(key, value)| before.remove(key).as_ref() != Some(value)));
        for key in before.keys() {
            lmdb.table(Table::Index).delete(txn, key)?;
        }
    }
    put_index_rows(lmdb, txn, changed_rows)
}

fn reindex(lmdb: &Lmdb, txn: &mut RwTxn) -> heed::Result<()> {
    let mut entries = BTreeSet::new();
    for row in lmdb.table(Table::Events).iter(txn)? {
        entries.insert(Space::of_event(row?.0).ok_or(MdbError::Corrupted)?);
    }
    let mut rows = Vec::new();
    for (space, id) in entries {
        let history = stored_events(lmdb, txn, space, id)?.into_iter().map(|(_, event)| event).collect();
        rows.extend(index::rows(space, id, history));
    }
    lmdb.table(Table::Index).clear(txn)?;
    put_index_rows(lmdb, txn, rows)?;
    lmdb.table(Table::Meta).put(txn, INDEX_KEY, index::VERSION.to_string().as_bytes())
}

/// Writes the rows in key order, which touches each page once.
fn put_index_rows(lmdb: &Lmdb, txn: &mut RwTxn, mut rows: Vec<Pair>) -> heed::Result<()> {
    rows.sort_unstable();
    rows.iter().try_for_each(|(key, value)| lmdb.table(Table::Index).put(txn, key, value))
}
