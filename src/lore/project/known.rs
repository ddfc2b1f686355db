//! The store's records of projects, in [`Table::Projects`], and the links between projects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::git::Repository;
use crate::model::{Fields, Id, Op, Result};
use crate::storage::index::{LayerIndex, Space, Table, Tables};
use crate::storage::store::RowChange;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProjectRecord {
    pub id: Id,
    pub name: String,
    /// The first folder that wrote to it, for as long as that folder exists. `None` if it came by sync.
    pub root: Option<PathBuf>,
    /// A hash of its `origin` URL.
    pub origin: Option<Id>,
    #[serde(flatten)]
    pub(super) unknown: Fields,
}

impl ProjectRecord {
    /// A project that is known only from another machine.
    pub fn from_other_machine(id: Id, name: String, origin: Option<Id>) -> Self {
        Self { id, name, root: None, origin, unknown: Fields::new() }
    }

    /// Its folder, if that is on this machine.
    pub fn folder(&self) -> Option<&Path> {
        self.root.as_deref().filter(|root| root.is_dir())
    }

    /// A hash of the `origin` URL that its folder has now.
    pub(super) fn origin_of_folder(&self) -> Option<Id> {
        origin_alias(Repository::at(self.root.as_ref()?).as_ref())
    }

    /// The recorded `origin`, or else one that its folder has gained since the last write.
    pub fn current_origin(&self) -> Option<Id> {
        self.origin.or_else(|| self.origin_of_folder())
    }

    /// Whether the normalized URL `origin` is the recorded one, or the one that its folder has now.
    pub fn has_origin(&self, origin: &str) -> bool {
        [self.origin, self.origin_of_folder()].contains(&Some(alias_of(origin)))
    }

    /// The row changes that replace `before` with this record.
    pub fn changes_from(&self, before: Option<&Self>) -> Vec<RowChange> {
        let mut rows = Vec::new();
        let old_origin = before.and_then(|before| before.origin);
        if old_origin != self.origin {
            // Drop the old alias: that remote may be a template, whose next clone is another project.
            rows.extend(old_origin.map(|alias| (Table::Projects, alias_key(alias, self.id), None)));
            rows.extend(self.origin.map(|alias| alias_row(alias, self.id)));
        }
        if before != Some(self) {
            rows.push((Table::Projects, [b"p", self.id.as_bytes()].concat(), serde_json::to_vec(self).ok()));
        }
        rows
    }
}

pub(super) fn alias_row(alias: Id, project: Id) -> RowChange {
    (Table::Projects, alias_key(alias, project), Some(Vec::new()))
}

fn alias_key(alias: Id, project: Id) -> Vec<u8> {
    [b"a", alias.as_bytes(), project.as_bytes()].concat()
}

pub(super) fn origin_alias(git: Option<&Repository>) -> Option<Id> {
    Some(alias_of(&git?.origin()?))
}

fn alias_of(origin: &str) -> Id {
    Id::derive(&["origin", origin])
}

pub fn known_projects(store: &dyn Tables) -> Result<Vec<ProjectRecord>> {
    records(store, b"")
}

pub(super) fn records(store: &dyn Tables, id_prefix: &[u8]) -> Result<Vec<ProjectRecord>> {
    let mut known = Vec::new();
    store.scan(Table::Projects, &[b"p", id_prefix].concat(), &mut |_, value| {
        serde_json::from_slice(value).map(|record| known.push(record)).map_err(|_| store.damaged())
    })?;
    Ok(known)
}

pub(super) fn ids_for_alias(store: &dyn Tables, alias: Id) -> Result<Vec<Id>> {
    let (prefix, mut ids) = ([b"a", alias.as_bytes()].concat(), Vec::new());
    store.scan(Table::Projects, &prefix, &mut |key, _| {
        Id::parse(&key[prefix.len()..]).map(|id| ids.push(id)).ok_or_else(|| store.damaged())
    })?;
    Ok(ids)
}

/// The rows that delete these projects' records and aliases.
pub fn rows_to_delete(store: &dyn Tables, projects: &[Id]) -> Result<Vec<RowChange>> {
    let mut rows = Vec::new();
    store.scan(Table::Projects, b"", &mut |key, _| {
        let is_theirs = projects.iter().any(|id| key.ends_with(id.as_bytes()));
        rows.extend(is_theirs.then(|| (Table::Projects, key.to_vec(), None)));
        Ok(())
    })?;
    Ok(rows)
}

/// The projects that the user has linked `project` to. A link is stored as an event, so that it syncs.
pub fn links(store: &dyn Tables, project: Id) -> Result<Vec<Id>> {
    let events = LayerIndex::new(Space::Annotations, Some(store)).events(project)?;
    let linked: BTreeMap<Id, bool> =
        events.iter().filter_map(|it| Some((it.project?, it.is(Op::Link)))).collect();
    Ok(linked.into_iter().filter(|(_, is_linked)| *is_linked).map(|(id, _)| id).collect())
}

/// Adds the projects that are linked to any of `ids`, and those with the same `origin` as a linked one.
pub fn add_linked(store: &dyn Tables, ids: &mut Vec<Id>) -> Result<()> {
    let mut next = 0;
    while let Some(&id) = ids.get(next) {
        for linked in links(store, id)? {
            let origin = records(store, linked.as_bytes())?.pop().and_then(|known| known.origin);
            let clones = origin.map(|origin| ids_for_alias(store, origin)).transpose()?.unwrap_or_default();
            for id in std::iter::once(linked).chain(clones) {
                ids.extend((!ids.contains(&id)).then_some(id));
            }
        }
        next += 1;
    }
    Ok(())
}
