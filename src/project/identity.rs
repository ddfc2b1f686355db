//! Which project in the store a folder is.
//!
//! A project is a random id. The store finds it by aliases: the `origin` URL, a name kept in the
//! git folder, and the root folder's inode. A folder that answers to several ids reads them all.

use std::fs;
use std::path::Path;

use super::Project;
use super::known::{Known, add_linked, alias_key, aliased, known_projects, origin_alias, records};
use crate::error::Result;
use crate::files::{self, MIB};
use crate::gate::Gate;
use crate::index::{Table, Tables};
use crate::model::Id;
use crate::store::RowChange;
use crate::system;

/// In the git folder, so that it moves with the repository and is never committed.
const NAME_FILE: &str = "stacklore-id";

impl Known {
    /// Whether another folder than `project`'s is still this project, under the remote on record.
    fn lives_elsewhere(&self, project: &Project) -> bool {
        self.root.as_deref() != Some(project.main_root())
            && self.origin.is_some()
            && self.origin_of_folder() == self.origin
    }
}

/// The ids that a folder answers to.
#[derive(Debug, Clone)]
pub struct Identity {
    /// Never empty. Writes go to the first, which is new if the store has not met the project.
    pub ids: Vec<Id>,
    /// The aliases that already lead to the first id.
    registered: Vec<Id>,
    record: Option<Known>,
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
            found.extend(aliased(store, alias)?.into_iter().map(|id| (alias, id)));
        }
        let mut known = Vec::new();
        for (_, id) in &found {
            if known.iter().all(|met: &Known| met.id != *id) {
                known.extend(records(store, id.as_bytes())?);
            }
        }
        // A copy or a clone that was given a remote of its own has become another project.
        known.retain(|it| it.origin == origin || origin.is_none() || !it.lives_elsewhere(project));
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

    /// The rows of [`Table::Projects`] to change for this folder to be found again.
    pub fn register(&self, project: &Project, gate: Gate) -> Result<Vec<RowChange>> {
        if let Some(file) =
            project.git.as_ref().map(|git| git.common.join(NAME_FILE)).filter(|it| !it.exists())
        {
            // A sandbox may keep the git folder read-only. The other aliases then do.
            let _ = fs::write(file, format!("{}\n", system::random_id()?));
        }
        let (id, origin) = (self.id(), origin_alias(project.git.as_ref()));

        let aliases =
            local_aliases(project).into_iter().chain(origin).filter(|it| !self.registered.contains(it));
        let mut rows: Vec<_> =
            aliases.map(|alias| (Table::Projects, alias_key(alias, id), Some(Vec::new()))).collect();
        if self.record.as_ref().is_some_and(|known| known.lives_elsewhere(project)) {
            return Ok(rows);
        }
        let record = Known {
            id,
            name: gate.text(&project.name()),
            root: Some(gate.text(&project.main_root().to_string_lossy()).into()),
            origin,
            unknown: self.record.clone().map(|known| known.unknown).unwrap_or_default(),
        };
        rows.extend(record.rows_after(self.record.as_ref()));
        Ok(rows)
    }
}

/// The projects that had no remote at their last write, and have `origin` now.
fn given_origin_later(store: &dyn Tables, origin: Id) -> Result<Vec<Known>> {
    let has_it_now = |known: &Known| known.origin_of_folder() == Some(origin);
    let known =
        known_projects(store)?.into_iter().filter(|known| known.origin.is_none() && has_it_now(known));
    Ok(known.collect())
}

fn local_aliases(project: &Project) -> Vec<Id> {
    let root = project.main_root();
    let named = match &project.git {
        Some(git) => {
            files::read_text(&git.common.join(NAME_FILE), MIB).ok().filter(|name| !name.trim().is_empty())
        }
        None => Some(root.to_string_lossy().into_owned()),
    };
    let named = named.map(|name| Id::derive(&["name", name.trim()]));
    named.into_iter().chain(folder_alias(root)).collect()
}

/// Follows a folder through a move. Inodes are reused, so its birth time, or else its path, counts too.
pub(super) fn folder_alias(folder: &Path) -> Option<Id> {
    let metadata = fs::metadata(folder).ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    let born = metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let born = born.map_or_else(|| folder.to_string_lossy().into_owned(), |born| born.as_nanos().to_string());
    Some(Id::derive(&["folder", &inode.to_string(), &born]))
}
