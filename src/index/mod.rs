//! The indexes of a layer, which are the same in the store and in a snapshot of an overlay.
//!
//! Every key opens with its [`Space`]. In [`Table::Events`] the rest is the entry's id and a
//! checksum of the event. In [`Table::Index`] it is a [`Row`]'s letter and what that names.

mod card;
mod shelf;
mod snapshot;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use card::Card;
pub use shelf::Shelf;
pub use snapshot::{Origin, Snapshot};

use crate::error::Result;
use crate::model::{self, Entry, Event, Id, Layer, Op, Scope, Votes};
use crate::terms::indexed_terms;
use crate::{output, recall};

/// Raise it when [`rows`] changes. A store with another number has its index rebuilt.
pub const VERSION: u32 = 1;

/// A set of entries that folds alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    Global,
    Private(Id),
    Starter,
    Repo,
    /// What agents propose for the global layer, each under the id of its original.
    Review,
    /// Mutes, links between projects, attachments, and votes on entries that live outside the store.
    /// It has events and no entries.
    Marks,
}

impl Space {
    pub fn layer(self) -> Layer {
        match self {
            Self::Starter => Layer::Starter,
            Self::Repo => Layer::Repo,
            Self::Private(_) => Layer::Private,
            Self::Global | Self::Review | Self::Marks => Layer::Global,
        }
    }

    /// A key in this space.
    pub fn key(self, parts: &[&[u8]]) -> Vec<u8> {
        let mut key = Vec::with_capacity(64);
        match self {
            Self::Global => key.push(b'g'),
            Self::Private(project) => key.extend([b"p", project.as_bytes()].concat()),
            Self::Starter => key.push(b's'),
            Self::Repo => key.push(b'o'),
            Self::Review => key.push(b'r'),
            Self::Marks => key.push(b'm'),
        }
        parts.iter().for_each(|part| key.extend_from_slice(part));
        key
    }

    /// The space and the entry of an event's key.
    pub fn of_event(key: &[u8]) -> Option<(Self, Id)> {
        let id_at = |start: usize| Id::parse(key.get(start..start + Id::LEN)?);
        Some(match key.first()? {
            b'p' => (Self::Private(id_at(1)?), id_at(1 + Id::LEN)?),
            b'g' => (Self::Global, id_at(1)?),
            b'r' => (Self::Review, id_at(1)?),
            b'm' => (Self::Marks, id_at(1)?),
            _ => return None,
        })
    }
}

/// Every table of the store. A snapshot has the first two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    /// The truth: each event as a line of JSON.
    Events,
    /// What can be rebuilt from the events.
    Index,
    /// `format` and `index`: their versions, as decimal text.
    Meta,
    /// `a`, an alias and a project's id: nothing. `p` and a project's id: its record, as JSON.
    Projects,
    /// Local, expiring state, which has no backup. `t` and a project's id: its team, as JSON. `w` and a
    /// hash of a checkout's folder: the name of its workspace.
    State,
}

/// The rows of [`Table::Index`]: the rest of the key, and the value.
#[derive(Debug, Clone, Copy)]
#[repr(u8)]
enum Row {
    /// An anchor of a signature, its place and the id: the sketch of that signature.
    Anchor = b'a',
    /// The subject of its first scope, a zero and the id: the [`Card`].
    Subject = b'c',
    /// A lesson's fingerprint and its id: nothing.
    Fingerprint = b'f',
    /// The id: the [`Card`].
    Id = b'i',
    /// The id of an entry's family, its issue or what it supersedes, and its own: nothing.
    Link = b'l',
    /// The id: the signatures of its error.
    Signatures = b'e',
    /// A term, a zero and the id: the most telling [`Field`] that holds it.
    Term = b't',
    /// The id of an entry of any layer: the [`Votes`] in [`Space::Marks`].
    Votes = b'v',
}

impl Row {
    fn key(self, space: Space, parts: &[&[u8]]) -> Vec<u8> {
        let mut key = space.key(&[&[self as u8]]);
        parts.iter().for_each(|part| key.extend_from_slice(part));
        key
    }
}

/// Where in an entry a term is, from the least telling to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Field {
    Error,
    Body,
    /// A tag, a file or the name in a scope.
    Label,
    Text,
}

/// A key and its value.
pub type Pair = (Vec<u8>, Vec<u8>);

/// Called with each key and value of a scan.
pub type Visit<'v, 't> = &'v mut dyn FnMut(&'t [u8], &'t [u8]) -> Result<()>;

/// Sorted tables: a transaction on the store, or a [`Snapshot`].
pub trait Tables {
    fn scan<'t>(&'t self, table: Table, prefix: &[u8], visit: Visit<'_, 't>) -> Result<()>;

    /// The first key of [`Table::Index`] that is not below `from`.
    fn seek(&self, from: &[u8]) -> Result<Option<&[u8]>>;

    /// The error for a row that does not decode.
    fn damaged(&self) -> crate::error::Error;
}

/// An event as a row of [`Table::Events`].
pub fn event_row(space: Space, event: &Event) -> Pair {
    let line = event.to_line().into_bytes();
    (space.key(&[event.entry.as_bytes(), &xxh3_64(&line).to_be_bytes()]), line)
}

/// The event in a row of [`Table::Events`], unless the row is damaged.
pub fn read_event(key: &[u8], value: &[u8]) -> Option<Event> {
    key.ends_with(&xxh3_64(value).to_be_bytes()).then(|| serde_json::from_slice(value).ok())?
}

/// The rows of [`Table::Index`] for one id's events.
pub fn rows(space: Space, id: Id, events: Vec<Event>) -> Vec<Pair> {
    if space == Space::Marks {
        // Every packet reads all the votes, and an attachment has none.
        if events.iter().all(|event| event.is(Op::Attach) || event.is(Op::Purge)) {
            return Vec::new();
        }
        let votes = encoded(&Votes::of(&model::in_order(events)));
        return vec![(Row::Votes.key(space, &[id.as_bytes()]), votes)];
    }
    let Some(entry) = model::fold(events) else { return Vec::new() };
    let (id, content, card) = (id.as_bytes(), &entry.content, Card::encode(&entry));
    let scope = content.scopes.first().map(|scope| scope.parse::<Scope>());
    let subject =
        scope.map_or(String::new(), |scope| scope.map_or("?".into(), |scope| scope.subject.to_string()));
    let mut rows = vec![
        (Row::Subject.key(space, &[subject.as_bytes(), b"\0", id]), card.clone()),
        (Row::Id.key(space, &[id]), card),
    ];
    if content.is_lesson() {
        rows.push((Row::Fingerprint.key(space, &[content.fingerprint().as_bytes(), id]), Vec::new()));
    }
    for target in [content.family, content.supersedes, content.issue].into_iter().flatten() {
        rows.push((Row::Link.key(space, &[target.as_bytes(), id]), Vec::new()));
    }
    for (term, field) in placed_terms(&entry) {
        rows.push((Row::Term.key(space, &[term.as_bytes(), b"\0", id]), encoded(&field)));
    }
    rows.extend(signature_rows(space, &entry));
    rows
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

fn signature_rows(space: Space, entry: &Entry) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let (id, signatures) = (entry.id.as_bytes(), recall::signatures(&entry.content));
    let mut rows = BTreeMap::new();
    for (place, signature) in (0u8..).zip(&signatures) {
        let sketch = encoded(&signature.sketch());
        let key = |anchor: u64| Row::Anchor.key(space, &[&anchor.to_be_bytes(), &[place], id]);
        rows.extend(signature.anchors().into_iter().map(|anchor| (key(anchor), sketch.clone())));
    }
    if !signatures.is_empty() {
        rows.insert(Row::Signatures.key(space, &[id]), encoded(&signatures));
    }
    rows
}

/// Each term of an entry, with the most telling field that it is in.
fn placed_terms(entry: &Entry) -> BTreeMap<String, Field> {
    let content = &entry.content;
    let names =
        content.scopes.iter().map(|scope| Scope::split(scope).0.split_once(':').unwrap_or_default().1);
    let labels = content.tags.iter().chain(&content.files).map(String::as_str).chain(names);
    let error = content.error.iter().flat_map(|error| output::telling(error));
    let fields =
        (error.filter(|line| line.role != output::Role::Wrapper).map(|line| (line.text, Field::Error)))
            .chain(content.body.iter().map(|body| (body.as_str(), Field::Body)))
            .chain(labels.map(|label| (label, Field::Label)))
            .chain([(content.text.as_str(), Field::Text)]);
    fields.flat_map(|(text, field)| indexed_terms(text).map(move |term| (term, field))).collect()
}
