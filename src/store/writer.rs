//! Commits: events and their index rows, together or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;

use heed::{MdbError, RwTxn};

use super::lmdb::{self, Access, INDEX_KEY, Lmdb};
use super::{COMMIT_LOCK, Store};
use crate::error::Result;
use crate::files::{self, MIB};
use crate::gate::Clean;
use crate::index::{self, Pair, Space, Table};
use crate::model::{Event, Id, Op};

/// Address space beyond the file's size that a commit starts with. It costs no disk.
pub(super) const ROOM: u64 = 32 * MIB;

/// A key, and its value or `None` to delete it.
pub type RowChange = (Table, Vec<u8>, Option<Vec<u8>>);

/// What one commit writes.
#[derive(Default)]
pub struct Change {
    pub events: Vec<(Space, Clean)>,
    /// Rows of the tables that hold no events. Their text has passed the gate.
    pub rows: Vec<RowChange>,
}

impl Change {
    pub fn purges(&self) -> bool {
        self.events.iter().any(|(_, event)| event.is(Op::Purge))
    }
}

/// The right to write. No other writer gets in between a read made under it and its commit.
pub struct Writer {
    pub(super) store: Store,
    _lock: File,
}

impl Writer {
    pub(super) fn new(store: Store, lock: File) -> Self {
        Self { store, _lock: lock }
    }

    /// Returns once `change` is on disk. This thread must hold no [`super::Reader`].
    pub fn commit(&self, change: &Change) -> Result<()> {
        self.commit_to_data_file(change)?;
        if change.purges() {
            return self.scrub();
        }
        let events = change.events.iter().map(|(space, event)| index::event_row(*space, event));
        let rows =
            events.map(|(key, value)| (Table::Events, key, Some(value))).chain(change.rows.iter().cloned());
        // The write is safe, so a backup that fails does not fail it. The next one is whole again.
        if self.store.backups().append(rows).is_err() {
            let _ = self.back_up();
        }
        Ok(())
    }

    fn commit_to_data_file(&self, change: &Change) -> Result<()> {
        let _turn = lmdb::take_turn();
        if self.store.data_len()?.is_none() {
            self.replace_data(ROOM, |_| Ok(()))?;
        }
        let mut room = ROOM + change.events.len() as u64 * 2048;
        loop {
            let lmdb = self.store.open(Access::Write, self.store.data_len()?.unwrap_or(0), room)?;
            match self.try_commit(&lmdb, change) {
                Err(heed::Error::Mdb(MdbError::MapFull)) => room *= 2,
                done => return done.map_err(|cause| self.store.failed("write to", cause)),
            }
        }
    }

    fn exclude_readers(&self) -> std::io::Result<File> {
        let lock = self.store.lock_file(COMMIT_LOCK)?;
        lock.lock().map(|()| lock)
    }

    /// Builds a data file beside the real one, and renames it into place.
    pub(super) fn replace_data(&self, size: u64, fill: impl FnOnce(&Lmdb) -> heed::Result<()>) -> Result<()> {
        let draft = self.store.data_file().with_extension("new");
        let replace = |draft: &Path| -> heed::Result<()> {
            files::optional(fs::remove_file(draft))?;
            Lmdb::create(draft, size).and_then(|new| fill(&new).and_then(|()| new.pad()))?;
            let _alone = self.exclude_readers()?;
            fs::rename(draft, self.store.data_file())?;
            Ok(files::sync_folder(&self.store.folder)?)
        };
        replace(&draft).map_err(|cause| {
            let _ = fs::remove_file(&draft);
            self.store.failed("write to", cause)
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
        let alone = self.exclude_readers()?;
        alone.set_len(1)?;
        txn.commit()?;
        // The commit stands whatever happens now, and the mark stays until the file is padded.
        let _ = lmdb.pad().and_then(|()| Ok(alone.set_len(0)?));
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

/// In the order of their keys, which touches each page once.
fn put_index_rows(lmdb: &Lmdb, txn: &mut RwTxn, mut rows: Vec<Pair>) -> heed::Result<()> {
    rows.sort_unstable();
    rows.iter().try_for_each(|(key, value)| lmdb.table(Table::Index).put(txn, key, value))
}
