//! Look-ups in the index of one layer.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::meta::EntryMeta;
use super::rows::read_event;
use super::tables::{Field, Row, Space, Table, Tables, Visit};
use crate::detect::rule::Rule;
use crate::model::{self, Entry, Error, Event, Id, Result, Votes};
use crate::text::missing::KnownName;
use crate::text::signature::{Signature, Sketch};

/// Reads one [`Space`] of the store or of a snapshot.
#[derive(Clone, Copy)]
pub struct LayerIndex<'t> {
    pub space: Space,
    tables: &'t dyn Tables,
}

/// The tables of a layer that does not exist.
struct EmptyTables;

impl Tables for EmptyTables {
    fn scan<'t>(&'t self, _: Table, _: &[u8], _: Visit<'_, 't>) -> Result<()> {
        Ok(())
    }

    fn seek(&self, _: &[u8]) -> Result<Option<&[u8]>> {
        Ok(None)
    }

    fn damaged(&self) -> Error {
        Error::new("an entry is not in its layer")
    }
}

impl<'t> LayerIndex<'t> {
    pub fn new(space: Space, tables: Option<&'t dyn Tables>) -> Self {
        Self { space, tables: tables.unwrap_or(&EmptyTables) }
    }

    /// One id's events, oldest first.
    pub fn events(self, id: Id) -> Result<Vec<Event>> {
        self.events_from(id.as_bytes())
    }

    /// The events of the ids that start with `prefix`, oldest first.
    pub fn events_from(self, prefix: &[u8]) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.tables.scan(Table::Events, &self.space.key(&[prefix]), &mut |key, value| {
            read_event(key, value).map(|event| events.push(event)).ok_or_else(|| self.tables.damaged())
        })?;
        Ok(model::sort_events(events))
    }

    pub fn entry(self, id: Id) -> Result<Option<Entry>> {
        self.events(id).map(model::fold)
    }

    /// The whole entry, given its metadata from this index.
    pub fn entry_of(self, meta: &EntryMeta) -> Result<Entry> {
        self.entry(meta.id)?.ok_or_else(|| self.tables.damaged())
    }

    pub fn meta(self, id: Id) -> Result<Option<EntryMeta<'t>>> {
        Ok(self.metas_from(id.as_bytes())?.pop())
    }

    /// The metadata of the entries whose id starts with `prefix`.
    pub fn metas_from(self, prefix: &[u8]) -> Result<Vec<EntryMeta<'t>>> {
        let mut metas = Vec::new();
        self.metas(Row::Id, &[prefix], |meta| metas.push(meta))?;
        Ok(metas)
    }

    pub fn each_meta(self, visit: impl FnMut(EntryMeta<'t>)) -> Result<()> {
        self.metas(Row::Subject, &[], visit)
    }

    /// Visits the entries whose first scope is about one of the sorted `subjects`; for `""`, those with no scope.
    pub fn each_meta_about(self, mut subjects: &[&str], mut visit: impl FnMut(EntryMeta<'t>)) -> Result<()> {
        let table = Row::Subject.key(self.space, &[]);
        // A lockfile can have thousands of packages, so those before the next one with an entry are skipped unsought.
        while let Some(first) = subjects.first()
            && let Some(key) = self.tables.seek(&[&table, first.as_bytes()].concat())?
            && let Some(next) = key.strip_prefix(&table[..]).and_then(|it| it.split(|&byte| byte == 0).next())
        {
            subjects = &subjects[subjects.partition_point(|it| it.as_bytes() < next)..];
            if subjects.first().is_some_and(|it| it.as_bytes() == next) {
                self.metas(Row::Subject, &[next, b"\0"], &mut visit)?;
                subjects = &subjects[1..];
            }
        }
        Ok(())
    }

    fn metas(self, row: Row, parts: &[&[u8]], mut visit: impl FnMut(EntryMeta<'t>)) -> Result<()> {
        self.scan(row, parts, |_, value| EntryMeta::decode(value).map(&mut visit))
    }

    /// The lessons, of any status, that have this fingerprint.
    pub fn repeats(self, fingerprint: Id) -> Result<Vec<Id>> {
        self.ids(Row::Fingerprint, fingerprint)
    }

    /// The copies of `target`, the entries that supersede it, its attempts and fixes, and the proposals about it.
    pub fn linked_to(self, target: Id) -> Result<Vec<Id>> {
        self.ids(Row::Link, target)
    }

    /// The entries of `project`'s overlay that have events here, when this is [`Space::Annotations`]. Each comes
    /// with bytes that change when its events do.
    pub fn deferred_to(self, project: Id) -> Result<Vec<(Id, &'t [u8])>> {
        let mut found = Vec::new();
        self.scan(Row::Deferred, &[project.as_bytes()], |id, value| {
            Id::parse(id).map(|id| found.push((id, value)))
        })?;
        Ok(found)
    }

    fn ids(self, row: Row, under: Id) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        self.scan(row, &[under.as_bytes()], |id, _| Id::parse(id).map(|id| ids.push(id)))?;
        Ok(ids)
    }

    /// The entries that contain `term`, each with the field that it is in.
    pub fn holding(self, term: &str) -> Result<Vec<(Id, Field)>> {
        self.holding_at_most(term, usize::MAX).map(Option::unwrap_or_default)
    }

    /// As [`Self::holding`], but `None` as soon as there are more than `limit`.
    pub fn holding_at_most(self, term: &str, limit: usize) -> Result<Option<Vec<(Id, Field)>>> {
        let mut found = Vec::new();
        let scanned = self.scan(Row::Term, &[term.as_bytes(), b"\0"], |id, field| {
            found.push(Id::parse(id).zip(postcard::from_bytes(field).ok())?);
            // Only an error ends a scan early.
            (found.len() <= limit).then_some(())
        });
        if found.len() > limit { Ok(None) } else { scanned.map(|()| Some(found)) }
    }

    /// The field in which the entry `id` contains `term`, if it does.
    pub fn field_holding(self, term: &str, id: Id) -> Result<Option<Field>> {
        let mut found = None;
        self.scan(Row::Term, &[term.as_bytes(), b"\0", id.as_bytes()], |_, field| {
            postcard::from_bytes(field).ok().map(|field| found = Some(field))
        })?;
        Ok(found)
    }

    /// The terms that start with `start`. It takes one seek for each, however many entries contain it.
    pub fn terms_from(self, start: &str) -> Result<Vec<&'t str>> {
        let (table, mut terms) = (Row::Term.key(self.space, &[]), Vec::new());
        let prefix = [&table, start.as_bytes()].concat();
        let mut from = prefix.clone();
        while let Some(key) = self.tables.seek(&from)?.filter(|key| key.starts_with(&prefix)) {
            let term =
                key[table.len()..].split(|&byte| byte == 0).next().and_then(|it| str::from_utf8(it).ok());
            let term = term.ok_or_else(|| self.tables.damaged())?;
            from = [&table, term.as_bytes(), b"\x01"].concat();
            terms.push(term);
        }
        Ok(terms)
    }

    /// Whether any entry has an error signature.
    pub fn has_signatures(self) -> Result<bool> {
        self.has(Row::Signatures, &[])
    }

    /// Whether any entry lists the file at `path`.
    pub fn has_file(self, path: &str) -> Result<bool> {
        self.has(Row::File, &[&xxh3_64(path.as_bytes()).to_be_bytes()])
    }

    fn has(self, row: Row, parts: &[&[u8]]) -> Result<bool> {
        let prefix = row.key(self.space, parts);
        Ok(self.tables.seek(&prefix)?.is_some_and(|key| key.starts_with(&prefix)))
    }

    /// The entries that have a signature with this anchor.
    pub fn each_anchored(self, anchor: u64, mut visit: impl FnMut(Id, Sketch)) -> Result<()> {
        self.scan(Row::Anchor, &[&anchor.to_be_bytes()], |rest, sketch| {
            Id::parse(rest.get(1..)?)
                .zip(postcard::from_bytes(sketch).ok())
                .map(|(id, sketch)| visit(id, sketch))
        })
    }

    /// The rules in `group`, or with none in every group. A rule may be in several.
    pub fn each_rule(self, group: Option<&str>, mut visit: impl FnMut(Id, Rule)) -> Result<()> {
        let group = group.map(|group| Id::derive(&[group]));
        self.scan(Row::Rule, &[group.as_ref().map_or(b"", Id::as_bytes)], |rest, rule| {
            let id = Id::parse(rest.get(rest.len().checked_sub(Id::LEN)?..)?)?;
            postcard::from_bytes(rule).ok().map(|rule| visit(id, rule))
        })
    }

    pub fn signatures(self, id: Id) -> Result<Vec<Signature>> {
        let mut found = Vec::new();
        self.scan(Row::Signatures, &[id.as_bytes()], |_, value| {
            postcard::from_bytes(value).ok().map(|it| found = it)
        })?;
        Ok(found)
    }

    /// The entries that are about something called `name`, whatever has it.
    pub fn naming(self, name: &str) -> Result<Vec<Id>> {
        let (hash, mut ids) = (xxh3_64(name.as_bytes()).to_be_bytes(), Vec::new());
        self.scan(Row::Name, &[&hash], |id, _| Id::parse(id).map(|id| ids.push(id)))?;
        Ok(ids)
    }

    pub fn names(self, id: Id) -> Result<Vec<KnownName>> {
        let mut found = Vec::new();
        self.scan(Row::Names, &[id.as_bytes()], |_, value| {
            postcard::from_bytes(value).ok().map(|it| found = it)
        })?;
        Ok(found)
    }

    /// The user's votes on each entry, when this is [`Space::Annotations`].
    pub fn votes(self) -> Result<FxHashMap<Id, Votes>> {
        let mut votes = FxHashMap::default();
        self.scan(Row::Votes, &[], |id, value| {
            Id::parse(id).zip(postcard::from_bytes(value).ok()).map(|pair| votes.extend([pair]))
        })?;
        Ok(votes)
    }

    /// Gives `read` the rest of each key, and the value. `read` returns `None` for a damaged row.
    fn scan(
        self,
        row: Row,
        parts: &[&[u8]],
        mut read: impl FnMut(&'t [u8], &'t [u8]) -> Option<()>,
    ) -> Result<()> {
        let prefix = row.key(self.space, parts);
        self.tables.scan(Table::Index, &prefix, &mut |key, value| {
            key.get(prefix.len()..).and_then(|rest| read(rest, value)).ok_or_else(|| self.tables.damaged())
        })
    }
}
