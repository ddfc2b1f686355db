//! Merges a lesson that was added on two machines into one.
//!
//! The newest entry is kept and the others are forgotten. So every machine picks the same one, and a lesson
//! that the user forgot and added again never loses to the old entry from another machine.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use crate::lore::{Batch, Found, Lore};
use crate::model::{Content, Id, Kind, Op, Result, Status};
use crate::storage::index::Space;
use crate::text::gate::Clean;

/// The entries that these events may have made duplicates. A restore is deliberate, so it does not count.
pub fn may_repeat(events: &[(Space, Clean)]) -> BTreeSet<(Space, Id)> {
    let events = events.iter().filter(|(space, event)| {
        matches!(space, Space::Global | Space::Private(_))
            && (event.is(Op::Approve)
                || ["text", "kind", "scopes"].iter().any(|it| event.set.contains_key(*it)))
    });
    events.map(|(space, event)| (*space, event.entry)).collect()
}

/// Returns the number of entries that were merged into another.
pub fn merge_repeats(lore: &Lore, arrived: &BTreeSet<(Space, Id)>) -> Result<usize> {
    let mut merged = BTreeSet::new();
    if arrived.is_empty() {
        return Ok(0);
    }
    lore.write_store(|layers| {
        let (mut batch, mut peers, mut seen) = (lore.batch(layers, None), BTreeMap::new(), BTreeSet::new());
        for &(space, id) in arrived {
            if let Entry::Vacant(slot) = peers.entry(space) {
                slot.insert(layers.spaces_with(space)?);
            }
            let Some(entry) = layers.index(space).entry(id)? else { continue };
            let spaces = &peers[&space];
            if seen.insert((spaces.iter().min().copied(), entry.content.fingerprint())) {
                let same = layers.repeats(&entry.content, spaces.iter().map(|&it| layers.index(it)))?;
                merged.extend(keep_newest(&mut batch, same)?);
            }
        }
        Ok(batch.into_change())
    })?;
    Ok(merged.len())
}

/// Returns the ids of the entries that it forgot.
fn keep_newest(batch: &mut Batch, mut same: Vec<Found>) -> Result<Vec<Id>> {
    // A project with several ids may hold an entry under each. If one is inactive, all count as inactive.
    let inactive =
        Vec::from_iter(same.iter().filter(|it| it.entry.status != Status::Active).map(|it| it.entry.id));
    same.retain(|it| !inactive.contains(&it.entry.id));
    same.sort_by_key(|it| Reverse((it.entry.created, it.entry.id, it.space)));
    let mut forgotten = Vec::new();
    while same.len() > 1 {
        let kept = same.remove(0);
        let mut details = kept.entry.content.clone();
        same.retain(|it| it.entry.id != kept.entry.id);
        while let Some(at) = same.iter().position(|it| can_merge(&kept, &details, it)) {
            let Found { space, entry } = same.remove(at);
            batch.push(space, batch.event(entry.id, Op::Forget, entry.latest))?;
            forgotten.push(entry.id);
            details = with_details_of(details, entry.content);
        }
        let changes = details.changes_from(&kept.entry.content);
        if !changes.is_empty() {
            let edit = batch.event(kept.entry.id, Op::Edit, kept.entry.latest).with_fields(changes);
            batch.push(kept.space, edit)?;
        }
    }
    Ok(forgotten)
}

/// Adds to `own` the details that only `other` has. The lists are not merged if they would be too long.
fn with_details_of(own: Content, other: Content) -> Content {
    let own =
        Content { body: own.body.or(other.body.clone()), error: own.error.or(other.error.clone()), ..own };
    let mut longer = own.clone().with_lists_of(&other);
    longer.sketches = other.sketches.into_iter().chain(longer.sketches).collect();
    if longer.check_sizes().is_ok() { longer } else { own }
}

/// Whether `other` can be merged into `kept`, whose content is now `details`, without losing anything.
/// Two copies in one family are not merged, because only one of them is ever shown.
fn can_merge(kept: &Found, details: &Content, other: &Found) -> bool {
    let branch_and_workspace = |it: &Found| {
        let content = &it.entry.content;
        let follows = it.space != Space::Global && content.kind.known().is_some_and(Kind::stays_on_branch);
        follows.then(|| (content.branch.clone(), content.workspace.clone()))
    };
    let content = &other.entry.content;
    kept.entry.family() != other.entry.family()
        && branch_and_workspace(kept) == branch_and_workspace(other)
        && !details.has_other_body_than(content)
        && (details.error.is_none() || content.error.is_none() || details.error == content.error)
        && (content.supersedes.is_none() || details.supersedes == content.supersedes)
}
