//! The tables and the layout of their keys.
//!
//! Every key starts with its [`Space`]. In [`Table::Events`] the rest is the entry's id and a checksum of
//! the event. In [`Table::Index`] it is a [`Row`]'s letter and the parts that its variant lists.

use serde::{Deserialize, Serialize};

use crate::model::{Id, Layer, Result};

/// A set of entries whose events never affect those of another set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    Global,
    Private(Id),
    Starter,
    Repo,
    /// One of the sources that a request reads, by its position. Each has its own snapshot.
    Source(u8),
    /// Lessons that agents propose for the global layer, each under the id of its private original.
    Review,
    /// Mutes, links between projects, attachments, votes on entries that live outside the store, and
    /// changes to other repos' overlays. It has events and no entries.
    Annotations,
}

impl Space {
    pub fn layer(self) -> Layer {
        match self {
            Self::Starter => Layer::Starter,
            Self::Repo => Layer::Repo,
            Self::Source(_) => Layer::Source,
            Self::Private(_) => Layer::Private,
            Self::Global | Self::Review | Self::Annotations => Layer::Global,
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
            Self::Source(_) => key.push(b'u'),
            Self::Review => key.push(b'r'),
            Self::Annotations => key.push(b'm'),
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
            b'm' => (Self::Annotations, id_at(1)?),
            _ => return None,
        })
    }
}

/// Every table of the store. A snapshot has the first two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    /// The source of truth: each event as a line of JSON.
    Events,
    /// Rows for look-ups, which can be rebuilt from the events.
    Index,
    /// `format` and `index`: their versions, as decimal text.
    Meta,
    /// `a` + alias + project id → empty. `p` + project id → the project's record, as JSON.
    Projects,
    /// Local, expiring state, which has no backup. `t` + project id → its team, as JSON.
    /// `w` + hash of a checkout's folder → the name of its workspace.
    /// `d` + a serial number → a decision that can be undone, as JSON.
    State,
}

/// The kinds of row in [`Table::Index`], each as "rest of the key → value". `id` is the entry's.
#[derive(Debug, Clone, Copy)]
#[repr(u8)]
pub enum Row {
    /// A signature's anchor + the signature's number + id → its sketch.
    Anchor = b'a',
    /// The subject of the first scope + NUL + id → the entry's metadata.
    Subject = b'c',
    /// A project's id + id → the count and the last time of the entry's events in [`Space::Annotations`], if any
    /// of them is for that project's overlay.
    Deferred = b'd',
    /// A lesson's fingerprint + id → empty.
    Fingerprint = b'f',
    /// id → the entry's metadata.
    Id = b'i',
    /// The id of the entry's family, its issue, the entry that it supersedes or a proposal's origin + id → empty.
    Link = b'l',
    /// The hash of a file's path + id → empty.
    File = b'p',
    /// A hash of a group of rules + id → what the lesson's mistake looks like.
    Rule = b'r',
    /// The hash of a name that the entry is about + id → empty.
    Name = b'n',
    /// id → the names that the entry is about, each with its owner.
    Names = b'o',
    /// id → the signatures of the entry's error.
    Signatures = b'e',
    /// A term + NUL + id → the most important [`Field`] that contains the term.
    Term = b't',
    /// id, of an entry in any layer → the user's votes on it, from [`Space::Annotations`].
    Votes = b'v',
}

impl Row {
    pub fn key(self, space: Space, parts: &[&[u8]]) -> Vec<u8> {
        let mut key = space.key(&[&[self as u8]]);
        parts.iter().for_each(|part| key.extend_from_slice(part));
        key
    }
}

/// Where in an entry a term is, from the least important to the most.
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

/// Sorted tables: a transaction on the store, or a snapshot.
pub trait Tables {
    fn scan<'t>(&'t self, table: Table, prefix: &[u8], visit: Visit<'_, 't>) -> Result<()>;

    /// The first key of [`Table::Index`] that is not below `from`.
    fn seek(&self, from: &[u8]) -> Result<Option<&[u8]>>;

    /// The error for a row that does not decode.
    fn damaged(&self) -> crate::model::Error;
}
