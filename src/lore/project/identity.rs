//! Matches a project's folder to its id in the store.
//!
//! A project's id is random. The store finds it through aliases: hashes of the `origin` URL, of a token kept
//! in the git folder, and of the root folder's inode. A folder that matches several ids reads them all.

use std::fs;

use super::Project;
use super::known::{
    ProjectRecord, add_linked, alias_row, ids_for_alias, known_projects, origin_alias, records,
};
use crate::model::{Id, Result};
use crate::os::files::{self, MIB};
use crate::os::system;
use crate::storage::index::Tables;
use crate::storage::store::RowChange;
use crate::text::gate::Gate;

/// The token's file. It is in the git folder, so that it moves with the repository and is never committed.
const ID_FILE: &str = "stacklore-id";

impl ProjectRecord {
    /// Whether the recorded root is a different folder from `project`'s, and still has the recorded `origin`.
    fn is_in_other_folder(&self, project: &Project) -> bool {
        self.root.as_deref() != Some(project.main_root())
            && self.origin.is_some()
            && self.origin_of_folder() == self.origin
    }
}

/// The project ids that a folder matches.
#[derive(Debug, Clone)]
pub struct Identity {
    /// Never empty. Writes go to the first id, which is a fresh one if the store does not know the project.
    pub ids: Vec<Id>,
    /// The aliases that already lead to the first id.
    registered: Vec<Id>,
    record: Option<ProjectRecord>,
}

impl Identity {
    pub fn of(project: &Project, store: Option<&dyn Tables>) -> Result<Self> {
        let mut identity = Self { ids: Vec::new(), registered: Vec::new(), record: None };
        store.map(|store| identity.look_up(project, store)).transpose()?;
        if identity.ids.is_empty() {
            identity.ids.push(system::random_id()?);
        }
        Ok(identity)
    }

    fn look_up(&mut self, project: &Project, store: &dyn Tables) -> Result<()> {
        let (origin, mut found) = (origin_alias(project.git.as_ref()), Vec::new());
        for alias in local_aliases(project).into_iter().chain(origin) {
            found.extend(ids_for_alias(store, alias)?.into_iter().map(|id| (alias, id)));
        }
        let mut known = Vec::new();
        for (_, id) in &found {
            if known.iter().all(|other: &ProjectRecord| other.id != *id) {
                known.extend(records(store, id.as_bytes())?);
            }
        }
        // A copy or clone whose `origin` was changed counts as a separate project.
        known.retain(|it| it.origin == origin || origin.is_none() || !it.is_in_other_folder(project));
        if let (Some(origin), true) = (origin, known.is_empty()) {
            known = given_origin_later(store, origin)?;
        }
        self.ids = known.iter().map(|it| it.id).collect();
        self.registered =
            found.iter().filter(|(_, id)| self.ids.first() == Some(id)).map(|(alias, _)| *alias).collect();
        self.record = known.into_iter().next();
        add_linked(store, &mut self.ids)
    }

    pub fn id(&self) -> Id {
        self.ids[0]
    }

    /// The changes to the projects table that let the store recognize this folder next time.
    pub fn register(&self, project: &Project, gate: Gate) -> Result<Vec<RowChange>> {
        let token_file = project.git.as_ref().map(|git| git.common.join(ID_FILE));
        if let Some(file) = token_file.filter(|it| !it.exists()) {
            // A sandbox may make the git folder read-only. The other aliases are then enough.
            let _ = fs::write(file, format!("{}\n", system::random_id()?));
        }
        let (id, origin) = (self.id(), origin_alias(project.git.as_ref()));

        let aliases =
            local_aliases(project).into_iter().chain(origin).filter(|it| !self.registered.contains(it));
        let mut rows: Vec<_> = aliases.map(|alias| alias_row(alias, id)).collect();
        if self.record.as_ref().is_some_and(|known| known.is_in_other_folder(project)) {
            return Ok(rows);
        }
        let record = ProjectRecord {
            id,
            name: gate.text(&project.name()),
            root: Some(gate.text(&project.main_root().to_string_lossy()).into()),
            origin,
            unknown: self.record.clone().map(|known| known.unknown).unwrap_or_default(),
        };
        rows.extend(record.changes_from(self.record.as_ref()));
        Ok(rows)
    }
}

/// The projects that had no remote at their last write, and whose folder now has this `origin`.
fn given_origin_later(store: &dyn Tables, origin: Id) -> Result<Vec<ProjectRecord>> {
    let mut known = known_projects(store)?;
    known.retain(|it| it.origin.is_none() && it.origin_of_folder() == Some(origin));
    Ok(known)
}

fn local_aliases(project: &Project) -> Vec<Id> {
    let token = match &project.git {
        Some(git) => files::read_text(&git.common.join(ID_FILE), MIB).ok().filter(|it| !it.trim().is_empty()),
        None => Some(project.main_root().to_string_lossy().into_owned()),
    };
    let token_alias = token.map(|token| Id::derive(&["name", token.trim()]));
    token_alias.into_iter().chain(project.folder_alias()).collect()
}
