//! Events and their index as one sorted run of bytes, for the layers that live outside the store.
//!
//! The bytes are a stamp, a count, that many offsets, and the rows. A row is the lengths of its
//! key and value, and then both. A key opens with its table.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::Path;

use super::{Pair, Space, Table, Tables, Visit, event_row, rows};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::model::{Event, Id};

const STAMP: usize = size_of::<u64>();
const NUMBER: usize = size_of::<u32>();

/// The key of a snapshot's warnings, which sorts after both tables.
const WARNINGS: u8 = u8::MAX;

/// Tables that are mapped from the cache, or were just built.
pub struct Snapshot(Box<dyn Deref<Target = [u8]>>);

impl Snapshot {
    /// Indexes `events`, which have passed the gate. `stamp` names the state of their source.
    pub fn build(events: impl IntoIterator<Item = (Space, Event)>, warnings: &[String], stamp: u64) -> Self {
        let mut histories: BTreeMap<(Space, Id), Vec<Event>> = BTreeMap::new();
        for (space, event) in events {
            histories.entry((space, event.entry)).or_default().push(event);
        }
        let in_table = |table: Table| move |(key, value): Pair| ([&[table as u8], &key[..]].concat(), value);
        let mut pairs = vec![(vec![WARNINGS], warnings.join("\n").into_bytes())];
        for ((space, id), events) in histories {
            pairs.extend(events.iter().map(|event| event_row(space, event)).map(in_table(Table::Events)));
            pairs.extend(rows(space, id, events).into_iter().map(in_table(Table::Index)));
        }
        pairs.sort_unstable();
        pairs.dedup();
        Self(Box::new(lay_out(&pairs, stamp)))
    }

    /// The cached snapshot of `source`, if it was built from the state that `stamp` names.
    pub fn cached(cache: &Cache, kind: &str, source: &Path, stamp: u64) -> Option<Self> {
        let snapshot = Self(Box::new(cache.read(kind, source)?));
        // The last row ends the file, so a file that was cut short does not have it.
        let is_whole = snapshot.len().checked_sub(1).and_then(|last| snapshot.row(last)).is_some();
        (is_whole && snapshot.0.starts_with(&stamp.to_le_bytes())).then_some(snapshot)
    }

    pub fn save(&self, cache: &Cache, kind: &str, source: &Path) {
        cache.write(kind, source, &self.0);
    }

    /// What was wrong with the source when this was built.
    pub fn warnings(&self) -> Vec<String> {
        let text = self.row(self.first_from(&[WARNINGS])).unwrap_or_default().1;
        String::from_utf8_lossy(text).lines().map(str::to_owned).collect()
    }

    fn number(&self, at: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.0.get(at..)?.first_chunk()?) as usize)
    }

    fn len(&self) -> usize {
        self.number(STAMP).unwrap_or(0)
    }

    fn row(&self, place: usize) -> Option<(&[u8], &[u8])> {
        let start = self.number(STAMP + NUMBER * (1 + place))?;
        let (key, value) = (self.number(start)?, self.number(start + NUMBER)?);
        let (key, rest) = self.0.get(start + 2 * NUMBER..)?.split_at_checked(key)?;
        Some((key, rest.get(..value)?))
    }

    /// The place of the first row whose key is not below `key`.
    fn first_from(&self, key: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.row(middle).is_some_and(|row| row.0 < key) { low = middle + 1 } else { high = middle }
        }
        low
    }
}

fn lay_out(pairs: &[Pair], stamp: u64) -> Vec<u8> {
    let number = |value: usize| (value as u32).to_le_bytes();
    let mut bytes = [&stamp.to_le_bytes()[..], &number(pairs.len())].concat();
    let mut offset = bytes.len() + NUMBER * pairs.len();
    for (key, value) in pairs {
        bytes.extend(number(offset));
        offset += 2 * NUMBER + key.len() + value.len();
    }
    bytes.reserve(offset - bytes.len());
    for (key, value) in pairs {
        [&number(key.len())[..], &number(value.len()), key, value]
            .iter()
            .for_each(|part| bytes.extend(*part));
    }
    bytes
}

impl Tables for Snapshot {
    fn scan<'t>(&'t self, table: Table, prefix: &[u8], visit: Visit<'_, 't>) -> Result<()> {
        let prefix = [&[table as u8], prefix].concat();
        for place in self.first_from(&prefix)..self.len() {
            let (key, value) = self.row(place).ok_or_else(|| self.damaged())?;
            if !key.starts_with(&prefix) {
                break;
            }
            visit(&key[1..], value)?;
        }
        Ok(())
    }

    fn seek(&self, from: &[u8]) -> Result<Option<&[u8]>> {
        let table = [Table::Index as u8];
        let place = Some(self.first_from(&[&table, from].concat())).filter(|&place| place < self.len());
        Ok(place.and_then(|place| self.row(place)?.0.strip_prefix(&table)))
    }

    fn damaged(&self) -> Error {
        Error::new("a file in stacklore's cache is damaged").with_hint("run `stacklore doctor --repair`")
    }
}
