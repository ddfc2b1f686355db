//! The same lesson, added on two machines, becomes one.
//!
//! The newest stays and the others are forgotten. Every machine picks the same, and one that was
//! added again on purpose never gives way to one that another machine is yet to forget.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use crate::lore::{Batch, Found, Lore};
use crate::model::{Content, Id, Kind, Op, Result, Status};
use crate::storage::index::Space;
use crate::text::gate::Clean;

/// The entries that these events may have turned into repeats. A restore is meant, so it is none of them.
pub fn may_repeat(events: &[(Space, Clean)]) -> BTreeSet<(Space, Id)> {
    let events = events.iter().filter(|(space, event)| {
        matches!(space, Space::Global | Space::Private(_))
            && (event.is(Op::Approve)
                || ["text", "kind", "scopes"].iter().any(|it| event.set.contains_key(*it)))
    });
    events.map(|(space, event)| (*space, event.entry)).collect()
}

/// Gives the number of entries that were merged into another.
pub fn merge_repeats(lore: &Lore, arrived: &BTreeSet<(Space, Id)>) -> Result<usize> {
    let mut merged = BTreeSet::new();
    if arrived.is_empty() {
        return Ok(0);
    }
    lore.write_store(|layers| {
        let (mut batch, mut peers, mut met) = (lore.batch(layers, None), BTreeMap::new(), BTreeSet::new());
        for &(space, id) in arrived {
            if let Entry::Vacant(place) = peers.entry(space) {
                place.insert(layers.spaces_with(space)?);
            }
            let Some(entry) = layers.index(space).entry(id)? else { continue };
            let spaces = &peers[&space];
            if met.insert((spaces.iter().min().copied(), entry.content.fingerprint())) {
                let same = layers.repeats(&entry.content, spaces.iter().map(|&it| layers.index(it)))?;
                merged.extend(keep_newest(&mut batch, same)?);
            }
        }
        Ok(batch.into_change())
    })?;
    Ok(merged.len())
}

/// Gives the ids that it forgot.
fn keep_newest(batch: &mut Batch, mut same: Vec<Found>) -> Result<Vec<Id>> {
    // An id that is inactive under one of a project's ids is so under all.
    let inactive =
        Vec::from_iter(same.iter().filter(|it| it.entry.status != Status::Active).map(|it| it.entry.id));
    same.retain(|it| !inactive.contains(&it.entry.id));
    same.sort_by_key(|it| Reverse((it.entry.created, it.entry.id, it.space)));
    let mut forgotten = Vec::new();
    while same.len() > 1 {
        let kept = same.remove(0);
        let mut details = kept.entry.content.clone();
        same.retain(|it| it.entry.id != kept.entry.id);
        while let Some(at) = same.iter().position(|it| says_no_other(&kept, &details, it)) {
            let Found { space, entry } = same.remove(at);
            batch.push(space, batch.event(entry.id, Op::Forget, entry.latest))?;
            forgotten.push(entry.id);
            details = filled(details, entry.content);
        }
        let changes = details.changes_from(&kept.entry.content);
        if !changes.is_empty() {
            batch.push(
                kept.space,
                batch.event(kept.entry.id, Op::Edit, kept.entry.latest).with_fields(changes),
            )?;
        }
    }
    Ok(forgotten)
}

/// `own` with what only `other` has. Lists that would grow too long stay as they are.
fn filled(own: Content, other: Content) -> Content {
    let own = Content { body: own.body.or(other.body), error: own.error.or(other.error), ..own };
    let mut longer = own.clone();
    longer.files.extend(other.files.into_iter().filter(|it| !own.files.contains(it)));
    longer.tags.extend(other.tags.into_iter().filter(|it| !own.tags.contains(it)));
    longer.sketches = other.sketches.into_iter().chain(longer.sketches).collect();
    if longer.check_sizes().is_ok() { longer } else { own }
}

/// Whether nothing is lost when `kept`, with these `details`, stands for `other`. Copies show once as it is.
fn says_no_other(kept: &Found, details: &Content, other: &Found) -> bool {
    let line = |it: &Found| {
        let content = &it.entry.content;
        let follows = it.space != Space::Global && content.kind.known().is_some_and(Kind::stays_on_branch);
        follows.then(|| (content.branch.clone(), content.workspace.clone()))
    };
    let content = &other.entry.content;
    kept.entry.family() != other.entry.family()
        && line(kept) == line(other)
        && !details.has_other_body_than(content)
        && (details.error.is_none() || content.error.is_none() || details.error == content.error)
        && (content.supersedes.is_none() || details.supersedes == content.supersedes)
}
