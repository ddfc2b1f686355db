//! Store maintenance: backing up, verifying, erasing purged text and repairing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use heed::PutFlags;

use super::backups::{self, BACKED_UP, Dump};
use super::lmdb::{Access, Lmdb};
use super::schema::{FORMAT, TABLES};
use super::writer::{HEADROOM, add_events};
use super::{Reader, Store, Writer, thread};
use crate::model::{Event, Id, Result};
use crate::os::{files, system};
use crate::storage::index::{self, Space, Table, Tables};

/// How long commits are appended to one backup before a new one starts.
const BACKUP_SPAN: &str = "1d";

/// On disk, with its index rows and half-empty pages, an event takes at most this many times its size.
const INDEX_GROWTH: u64 = 32;

pub struct RepairReport {
    pub events: usize,
    /// Where the copy of the damaged data file was saved.
    pub damaged: Option<PathBuf>,
}

impl Store {
    /// Starts a new backup if the newest is a day old and no other process is writing.
    pub fn back_up_if_due(&self) -> Result<()> {
        let since = system::now().parse_relative(BACKUP_SPAN)?;
        let is_due =
            self.data_file().exists() && self.backups().header().is_none_or(|(_, begun)| begun < since);
        let Some(writer) = is_due.then(|| self.try_write()).flatten() else { return Ok(()) };
        // If the store has lost events, a new backup must not rotate out the ones that still have them.
        self.read()?.map(|reader| self.check_against_backup(&reader)).transpose()?;
        writer.back_up()
    }

    /// Checks every event against its checksum, the index and the backup. Returns the number of entries.
    pub fn verify(&self) -> Result<usize> {
        // Block writers, or the backup could gain events that this read does not see.
        let _write_lock = self.data_file().exists().then(|| self.write());
        let Some(reader) = self.read()? else { return Ok(0) };
        let mut histories: BTreeMap<(Space, Id), Vec<Event>> = BTreeMap::new();
        reader.scan(Table::Events, b"", &mut |key, value| {
            let read = Space::of_event(key).zip(index::read_event(key, value));
            read.map(|(entry, event)| histories.entry(entry).or_default().push(event))
                .ok_or_else(|| reader.damaged())
        })?;
        let entries = histories.keys().filter(|(space, _)| *space != Space::Annotations).count();
        let mut expected: Vec<_> =
            histories.into_iter().flat_map(|((space, id), events)| index::rows(space, id, events)).collect();
        expected.sort_unstable();
        expected.dedup();
        let mut expected = expected.iter();
        let mismatch = || self.damaged("its index does not match its events");
        reader.scan(Table::Index, b"", &mut |key, value| {
            expected.next().filter(|row| row.0 == key && row.1 == value).map(drop).ok_or_else(mismatch)
        })?;
        expected.next().map_or(Ok(()), |_| Err(mismatch()))?;
        self.check_against_backup(&reader).map(|()| entries)
    }

    fn check_against_backup(&self, reader: &Reader) -> Result<()> {
        for (table, key, value) in backups::read(&self.backups().newest()).into_iter().flatten() {
            let mut is_there = table != Table::Events || value.is_none();
            reader.scan(table, &key, &mut |_, _| {
                is_there = true;
                Ok(())
            })?;
            if !is_there {
                return Err(self.damaged("it is missing events that are in its backup"));
            }
        }
        Ok(())
    }

    /// Saves the rows that are still readable, for [`Writer::repair`]. A corrupt page can crash the process,
    /// so the caller runs this in a child process, and each row is flushed as it is read.
    pub fn salvage(&self) -> Result<()> {
        let _env_lock = thread::lock_env()?;
        let cannot = |cause| self.io_error("salvage", &cause);
        let len = fs::metadata(self.data_file()).map_err(cannot)?.len();
        let lmdb = Lmdb::open(self, Access::Read, len, 0)?;
        let mut dump = Dump::create(&self.backups().salvage()).map_err(cannot)?;
        let txn = lmdb.env.read_txn().map_err(|cause| self.damaged(cause))?;
        for table in BACKED_UP.into_iter().rev() {
            for (key, value) in lmdb.table(table).iter(&txn).into_iter().flatten().map_while(|row| row.ok()) {
                dump.add(table, key, value).and_then(|()| dump.flush()).map_err(cannot)?;
            }
        }
        Ok(())
    }
}

impl Writer {
    /// Starts a new backup with a full dump of the store.
    pub(super) fn back_up(&self) -> Result<()> {
        let (store, backups) = (&self.store, self.store.backups());
        let Some(reader) = Reader::open(store)? else { return Ok(()) };
        let cannot = |cause| store.io_error("back up", &cause);
        let mut dump = Dump::create(&backups.draft()).map_err(cannot)?;
        for table in BACKED_UP {
            reader.scan(table, b"", &mut |key, value| dump.add(table, key, value).map_err(cannot))?;
        }
        dump.finish().and_then(|()| backups.rotate()).map_err(cannot)
    }

    /// Rewrites the data file from its live rows and replaces the backups, so that no file keeps purged text.
    pub(super) fn erase_purged_text(&self) -> Result<()> {
        let (store, env_lock) = (&self.store, thread::lock_env()?);
        let Some(len) = store.data_len()? else { return Ok(()) };
        let old = Lmdb::open(store, Access::Read, len, 0)?;
        self.replace_data_file(len + HEADROOM, move |new| {
            let (from, mut to) = (old.env.read_txn()?, new.env.write_txn()?);
            for (table, _) in TABLES {
                new.table(table).clear(&mut to)?;
                for row in old.table(table).iter(&from)? {
                    let (key, value) = row?;
                    new.table(table).put_with_flags(&mut to, PutFlags::APPEND, key, value)?;
                }
            }
            to.commit()
        })?;
        drop(env_lock);
        self.back_up()?;
        store.backups().keep_only_newest().map_err(|cause| store.io_error("clear the backups of", &cause))
    }

    /// Rebuilds the data file from the backups and the salvaged rows. Keeps a copy of it if it `is_damaged`.
    pub fn repair(&self, is_damaged: bool) -> Result<RepairReport> {
        let (store, backups) = (&self.store, self.store.backups());
        let cannot = |cause| store.io_error("repair", &cause);
        if let Some((newer, _)) = backups.header().filter(|(format, _)| *format > FORMAT) {
            return Err(store.too_new(newer));
        }
        let (mut events, mut projects, mut size) = (BTreeMap::new(), BTreeMap::new(), HEADROOM);
        // Salvaged project rows have no checksum, so the backups are read later and override them.
        let salvaged = Some(backups.salvage()).filter(|it| it.exists());
        for path in salvaged.into_iter().chain(backups.oldest_first()) {
            for (table, key, value) in backups::read(&path).map_err(cannot)? {
                match (table, value) {
                    (Table::Events, Some(value)) => {
                        let read = Space::of_event(&key).zip(index::read_event(&key, &value));
                        size += INDEX_GROWTH * value.len() as u64 * u64::from(!events.contains_key(&key));
                        events.extend(read.map(|((space, _), event)| (key, (space, event))));
                    }
                    (_, Some(value)) if is_project_row(&key, &value) => drop(projects.insert(key, value)),
                    _ => drop(projects.remove(&key)),
                }
            }
        }
        let damaged = backups.0.join(format!("damaged-{}.mdb", system::now().to_string().replace(':', "")));
        let damaged = Some(damaged).filter(|_| is_damaged && store.data_file().exists());
        if let Some(kept) = &damaged {
            files::create_private_folder(&backups.0)
                .and_then(|()| fs::copy(store.data_file(), kept))
                .map_err(cannot)?;
        }
        let fill = |new: &Lmdb| {
            let mut txn = new.env.write_txn()?;
            add_events(new, &mut txn, events.values().map(|(space, event)| (*space, event)))?;
            projects
                .iter()
                .try_for_each(|(key, value)| new.table(Table::Projects).put(&mut txn, key, value))?;
            txn.commit()
        };
        let env_lock = thread::lock_env()?;
        self.replace_data_file(size, fill)?;
        drop(env_lock);
        files::optional(fs::remove_file(backups.salvage())).map_err(cannot)?;
        self.back_up().map(|()| RepairReport { events: events.len(), damaged })
    }
}

fn is_project_row(key: &[u8], value: &[u8]) -> bool {
    let are_ids = key
        .get(1..)
        .is_some_and(|ids| !ids.is_empty() && ids.chunks(Id::LEN).all(|id| Id::parse(id).is_some()));
    are_ids && (value.is_empty() || serde_json::from_slice::<serde::de::IgnoredAny>(value).is_ok())
}
