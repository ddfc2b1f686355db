//! `projects`: lists the known projects, links two of them, and prunes the empty ones.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::lore::project::{self, ProjectRecord};
use crate::lore::{Layers, Lore};
use crate::model::{DependencyDepth, Error, Id, Op, Result, Status, Time, excerpt};
use crate::os::files::Effect;
use crate::storage::index::{EntryMeta, Space};
use crate::storage::store::Change;

const SEE_PROJECTS: &str = "see `stacklore projects`";

/// A summary of one project, across all its ids.
#[derive(Debug, Clone, Serialize)]
pub struct Profile {
    pub id: Id,
    pub name: String,
    /// `None` if it has no folder on this machine.
    pub root: Option<PathBuf>,
    pub current: bool,
    /// The catalog's stacks that it uses, as `name` or `name version`.
    pub stacks: Vec<String>,
    /// How many active entries each layer has.
    pub private: usize,
    pub repo: usize,
    pub changed: Option<Time>,
    /// Its other ids: those that were linked to it, and those that it has on other machines.
    pub linked: Vec<Id>,
}

#[derive(Debug, Serialize)]
pub struct Profiles {
    pub projects: Vec<Profile>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkAction {
    Link,
    Unlink,
}

impl Profile {
    fn ids(&self) -> impl Iterator<Item = Id> {
        std::iter::once(self.id).chain(self.linked.iter().copied())
    }
}

/// Every known project, sorted by name.
pub fn list(lore: &Lore) -> Result<Profiles> {
    let mut projects = known_profiles(&lore.layers()?)?;
    for profile in &mut projects {
        let Some(there) = profile.root.as_ref().and_then(|root| lore.in_folder(root).ok()) else {
            continue;
        };
        let components = &there.stack(DependencyDepth::Direct).components;
        let stacks = components.iter().filter(|it| it.subject.ecosystem().is_none());
        let named = stacks.map(|it| [Some(it.subject.name()), it.version.as_deref()].into_iter().flatten());
        profile.stacks = named.map(|words| words.collect::<Vec<_>>().join(" ")).collect();
        profile.stacks.dedup();
        let layers = there.overlay_alone()?;
        let metas = layers.index(Space::Repo).metas_from(b"")?;
        profile.repo = count_active(&metas);
        profile.changed = profile.changed.max(last_changed(&metas));
    }
    Ok(Profiles { projects })
}

/// Links two projects, so that they share their private entries, or unlinks them. `second` defaults to this
/// one.
pub fn link(lore: &Lore, first: &str, second: Option<&str>, action: LinkAction) -> Result<Profiles> {
    lore.require_person("link projects")?;
    let (first, second) = (project_named(lore, first)?, project_named(lore, second.unwrap_or("."))?);
    lore.write_store(|layers| {
        let links = project_links(layers, first)?;
        let others = match action {
            LinkAction::Link if first == second => {
                return Err(Error::usage("both are the same project").with_hint(SEE_PROJECTS));
            }
            LinkAction::Link => vec![second],
            LinkAction::Unlink if links.is_empty() => {
                return Err(Error::new("that project has no link").with_hint(SEE_PROJECTS));
            }
            LinkAction::Unlink if links.contains(&second) => vec![second],
            LinkAction::Unlink => links,
        };
        let op = if action == LinkAction::Link { Op::Link } else { Op::Unlink };
        let mut batch = lore.batch(layers, None);
        for other in others {
            batch.annotate_in(first, other, op).and_then(|()| batch.annotate_in(other, first, op))?;
        }
        Ok(batch.into_change())
    })?;
    let mut linked = list(lore)?;
    linked.projects.retain(|it| it.ids().any(|id| id == first || id == second));
    Ok(linked)
}

/// Deletes the records of the projects that are not in use, and returns those projects.
pub fn prune(lore: &Lore, effect: Effect) -> Result<Profiles> {
    let mut projects = list(lore)?.projects;
    lore.write_store(|layers| {
        let in_use = projects_in_use(layers)?;
        projects.retain(|it| it.repo == 0 && !it.ids().any(|id| in_use.contains(&id)));
        let ids: Vec<Id> =
            projects.iter().flat_map(Profile::ids).filter(|_| effect == Effect::Write).collect();
        let rows = layers.tables().map(|store| project::rows_to_delete(store, &ids)).transpose()?;
        Ok(Change { rows: rows.unwrap_or_default(), ..Change::default() })
    })?;
    Ok(Profiles { projects })
}

/// The projects that have a private entry, a proposal, a mute or a link.
pub fn projects_in_use(layers: &Layers) -> Result<FxHashSet<Id>> {
    let mut in_use =
        FxHashSet::from_iter(layers.annotations()?.votes.into_values().flat_map(|it| it.muted_in));
    let review = layers.index(Space::Review);
    for meta in review.metas_from(b"")?.iter().filter(|meta| meta.status == Status::Proposed) {
        in_use.extend(review.entry_of(meta)?.project);
    }
    for ProjectRecord { id, .. } in layers.known_projects()? {
        // A forgotten entry counts, because it can be restored. A purged one has no tokens, and does not.
        let has_entry = layers.index(Space::Private(id)).metas_from(b"")?.iter().any(|meta| meta.tokens > 0);
        in_use.extend((has_entry || !project_links(layers, id)?.is_empty()).then_some(id));
    }
    Ok(in_use)
}

/// Finds a project by its name, a prefix of its id, or its folder.
fn project_named(lore: &Lore, typed: &str) -> Result<Id> {
    let (typed, profiles) = (typed.trim(), known_profiles(&lore.layers()?)?);
    let mut matches: Vec<Id> =
        profiles.iter().filter(|it| it.name.eq_ignore_ascii_case(typed)).map(|it| it.id).collect();
    if matches.is_empty() {
        let known = lore.layers()?.known_projects()?;
        let is_match = |it: &&ProjectRecord| {
            it.name.eq_ignore_ascii_case(typed) || (typed.len() >= 4 && it.id.as_str().starts_with(typed))
        };
        matches.extend(known.iter().filter(is_match).map(|it| it.id));
    }
    let (folder, asked) = (lore.project().working_folder().join(typed), excerpt(typed, 200));
    match matches.as_slice() {
        [one] => Ok(*one),
        [] if folder.is_dir() => lore.in_folder(&folder)?.register(),
        [] => Err(Error::usage(format!("`{asked}` is neither a known project nor a folder"))
            .with_hint(SEE_PROJECTS)),
        several => {
            let ids = Vec::from_iter(several.iter().map(Id::short)).join(", ");
            Err(Error::usage(format!("`{asked}` could mean several projects"))
                .with_hint(format!("give one of the ids {ids}")))
        }
    }
}

/// The profiles as far as the store knows them, without stacks and overlay counts.
fn known_profiles(layers: &Layers) -> Result<Vec<Profile>> {
    let (mut known, mut profiles) = (layers.known_projects()?, Vec::<Profile>::new());
    let here = layers.identity().ids.as_slice();
    known.sort_by_key(|it| (it.id != here[0], it.folder().is_none()));
    for first in &known {
        if profiles.iter().any(|profile| profile.ids().any(|id| id == first.id)) {
            continue;
        }
        let origin = first.current_origin();
        let clones = known.iter().filter(|it| it.id != first.id && origin.is_some() && it.origin == origin);
        let mut ids: Vec<Id> = std::iter::once(first).chain(clones).map(|it| it.id).collect();
        layers.tables().map(|store| project::add_linked(store, &mut ids)).transpose()?;
        let mut metas = Vec::new();
        ids.iter().try_for_each(|&id| layers.index(Space::Private(id)).each_meta(|meta| metas.push(meta)))?;
        profiles.push(Profile {
            id: first.id,
            name: first.name.clone(),
            root: first.folder().map(Path::to_owned),
            current: ids.iter().any(|id| here.contains(id)),
            stacks: Vec::new(),
            private: count_active(&metas),
            repo: 0,
            changed: last_changed(&metas),
            linked: ids.split_off(1),
        });
    }
    profiles.sort_by_key(|it| (it.name.to_lowercase(), it.id));
    Ok(profiles)
}

fn project_links(layers: &Layers, project: Id) -> Result<Vec<Id>> {
    layers.tables().map_or(Ok(Vec::new()), |store| project::links(store, project))
}

fn count_active(metas: &[EntryMeta]) -> usize {
    FxHashSet::from_iter(metas.iter().filter(|meta| meta.status == Status::Active).map(|meta| meta.id)).len()
}

fn last_changed(metas: &[EntryMeta]) -> Option<Time> {
    metas.iter().map(|meta| meta.changed).max()
}
