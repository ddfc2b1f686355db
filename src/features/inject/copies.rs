//! Keeps the overlay's copies of the user's lessons, and of the key built-in ones, up to date.

use super::{InjectReport, block};
use crate::features::view::{self, EntryView};
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{Content, Entry, Event, Fate, Fields, Id, Op, Result, Status};
use crate::retrieval::resolve::{Candidate, StackView, Withheld};
use crate::storage::index::{EntryMeta, Space};

/// Tells whether a global or starter lesson belongs in an overlay: the user's do, including those in the
/// user's stack files, and of the built-in ones only the key lessons.
fn worth_copying(lore: &Lore) -> impl Fn(Space, &EntryMeta) -> bool {
    let own = Vec::from_iter(lore.own_lessons().0.into_iter().map(|event| event.entry));
    move |space, meta| {
        !meta.scopes.is_empty() && (space != Space::Starter || meta.key || own.contains(&meta.id))
    }
}

pub fn update(batch: &mut Batch, here: &StackView, done: &mut InjectReport) -> Result<()> {
    let layers = batch.layers();
    let all = layers.resolve_for(here)?;
    let is_worth_copying = worth_copying(batch.lore());
    let copies = all.iter().filter(|it| it.space == Space::Repo && it.meta.follows.is_some());
    for copy in copies.filter(|it| it.meta.status == Status::Active) {
        update_copy(batch, view::checked_entry(layers, copy)?, &all, &is_worth_copying, done)?;
    }
    // An existing copy is withheld in favor of its origin, so a second run chooses the same lessons.
    let mut wanted = Vec::new();
    for candidate in all.iter().filter(|it| it.is_shown()) {
        let is_wanted =
            !candidate.space.layer().is_project() && is_worth_copying(candidate.space, &candidate.meta);
        if candidate.space == Space::Repo || (is_wanted && !is_forgotten_here(layers, candidate)?) {
            wanted.push(candidate);
        }
    }
    let with_copy_id = |candidate: &Candidate| {
        let entry = layers.entry(candidate)?;
        Ok(if candidate.space == Space::Repo { entry } else { Entry { id: copy_id(entry.id), ..entry } })
    };
    for (candidate, _) in block::pack(wanted.into_iter(), here, done.budget, with_copy_id)?.entries {
        let copies = layers.family(candidate.meta.family(), [layers.index(Space::Repo)])?;
        if copies.iter().all(|copy| copy.entry.fate == Fate::Withdrawn) {
            let origin = layers.entry(candidate)?;
            let earlier =
                copies.into_iter().map(|copy| copy.entry).find(|copy| copy.id == copy_id(origin.id));
            copy_into_overlay(batch, &origin, earlier.as_ref(), done)?;
        }
    }
    Ok(())
}

/// Updates or withdraws `copy` to match its origin, if this user has the origin.
fn update_copy(
    batch: &mut Batch,
    copy: Entry,
    all: &[Candidate],
    is_worth_copying: impl Fn(Space, &EntryMeta) -> bool,
    done: &mut InjectReport,
) -> Result<()> {
    let origin = copy.follows.map(|origin| batch.layers().origin(origin)).transpose()?;
    let Some((space, meta)) = origin.flatten() else { return Ok(()) };
    let is_global = |id: Id| all.iter().any(|it| it.meta.id == id && it.space == Space::Global);
    let is_superseded = all.iter().any(|it| {
        it.meta.id == meta.id && matches!(it.withheld, Some(Withheld::Superseded(newer)) if is_global(newer))
    });
    if meta.status == Status::Active && is_worth_copying(space, &meta) && !is_superseded {
        return copy_into_overlay(batch, &batch.layers().index(space).entry_of(&meta)?, Some(&copy), done);
    }
    let copy = Found { space: Space::Repo, entry: copy };
    batch.change(&copy, Op::Withdraw, Fields::new())?;
    done.withdrawn.push(EntryView { status: Status::Forgotten, ..EntryView::unresolved(copy) });
    Ok(())
}

/// Copies `origin` into the overlay, or updates the `earlier` copy if that differs.
fn copy_into_overlay(
    batch: &mut Batch,
    origin: &Entry,
    earlier: Option<&Entry>,
    done: &mut InjectReport,
) -> Result<()> {
    let content = Content { files: Vec::new(), sketches: Default::default(), branch: None, ..origin.copy() };
    let words = [&[content.text.clone()][..], content.body.as_slice(), &content.tags].concat().join("\n");
    if let Some(name) = batch.mask()?.project_named_in(&batch.mask()?.mask_prose(&words)) {
        let id = origin.id.short();
        let notice = format!(
            "{id} names your project {name}, so it was not copied; reword it: `stacklore edit {id}`."
        );
        done.notices.push(notice);
        return Ok(());
    }
    let (id, seen) =
        earlier.map_or((copy_id(origin.id), origin.latest), |it| (it.id, it.latest.max(origin.latest)));
    let event = Event { by: origin.author.clone(), ..batch.event(id, Op::Inject, seen) };
    let entry = batch.prepare(Space::Repo, event.clone().with_fields(content.to_fields()))?.entry;
    let mut set = entry.content.to_fields();
    if let Some(earlier) = earlier {
        let changes = entry.content.changes_from(&earlier.content);
        if changes.is_empty() && earlier.status == Status::Active {
            return Ok(());
        }
        set.extend(changes);
    }
    batch.push(Space::Repo, event.with_fields(set))?;
    done.copied.push(EntryView::unresolved(Found { space: Space::Repo, entry }));
    Ok(())
}

/// A copy's id is derived, so that teammates who inject the same lesson on two branches get one entry.
fn copy_id(origin: Id) -> Id {
    Id::derive(&["copy", origin.as_str()])
}

fn is_forgotten_here(layers: &Layers, lesson: &Candidate) -> Result<bool> {
    let copy = layers.index(Space::Repo).entry(copy_id(lesson.meta.id))?;
    Ok(copy.is_some_and(|copy| copy.status != Status::Active && copy.fate != Fate::Withdrawn))
}
