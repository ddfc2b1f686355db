//! The decisions that a person can make in a review: approve, keep and reject.

use crate::features::change::{self, Done, Written, only_a_person, pending_proposal};
use crate::features::curate::{self, Promotion};
use crate::features::view::aim_of;
use crate::lore::{Batch, Found, Layers, Lore};
use crate::model::{Aim, Content, Entry, Error, Fields, Op, Result};
use crate::storage::index::Space;

/// Approves each of them, or none.
pub fn approve(lore: &Lore, ids: &[String], promotion: &Promotion) -> Result<Vec<Written>> {
    change::all_entries(lore, ids, |batch, found| {
        let Some(proposal) = pending_proposal(batch, &found)? else {
            return curate::promote_found(batch, found, promotion);
        };
        if lore.only_proposes() {
            let summary =
                format!("{} is proposed already, and only a person can approve it.", found.short_id());
            return Ok(Done::with_summary(summary, found));
        }
        match (aim_of(&proposal), promotion) {
            (Some(Aim::Revise), _) => apply_revision(batch, proposal),
            (Some(Aim::Activate), Promotion::AsItIs) => approve_in_project(batch, proposal),
            _ => curate::promote_found(batch, found, promotion),
        }
    })
}

fn apply_revision(batch: &mut Batch, proposal: Entry) -> Result<Done> {
    let origin = proposal.content.origin.map(|origin| origin.to_string()).unwrap_or_default();
    let revised = batch.layers().find_unpurged(&origin)?;
    let Content { origin, family, .. } = revised.entry.content;
    let content = Content { origin, family, aim: None, ..proposal.content.clone() };
    batch.change(&revised, Op::Edit, content.changes_from(&revised.entry.content))?;
    curate::close_proposal(batch, proposal, Op::Approve)?;
    Ok(Done::new("Applied the change to", revised, "in"))
}

/// Keeps a lesson in its own project only, and removes it from the review queue.
pub fn keep_in_project(lore: &Lore, id: &str) -> Result<Written> {
    change::one_entry(lore, id, |batch, found| match pending_proposal(batch, &found)? {
        _ if lore.only_proposes() => Err(only_a_person("review", &found)),
        Some(proposal) => approve_in_project(batch, proposal),
        None => dismiss(batch, found),
    })
}

fn approve_in_project(batch: &mut Batch, proposal: Entry) -> Result<Done> {
    let id = proposal.id;
    let original = original_of(batch.layers(), &proposal)?;
    let found = original.unwrap_or(Found { space: Space::Review, entry: proposal.clone() });
    curate::close_proposal(batch, proposal, Op::Approve)?;
    Ok(Done::with_summary(format!("{} applies in its own project only.", id.short()), found))
}

/// Rejects each of them, or none. A rejected proposal stops showing in its own project too.
pub fn reject(lore: &Lore, ids: &[String]) -> Result<Vec<Written>> {
    change::all_entries(lore, ids, |batch, found| {
        if lore.only_proposes() {
            return Err(only_a_person("reject", &found));
        }
        let Some(proposal) = pending_proposal(batch, &found)? else { return dismiss(batch, found) };
        let rejected = Found { space: Space::Review, entry: proposal };
        batch.change(&rejected, Op::Reject, Fields::new())?;
        // If an agent only proposed what someone else wrote, the original stays active.
        let is_by_proposer = |original: &Found| original.entry.author == rejected.entry.author;
        match (original_of(batch.layers(), &rejected.entry)?, rejected.entry.project) {
            (Some(found), _) if is_by_proposer(&found) => batch.change(&found, Op::Reject, Fields::new())?,
            // The original is in another repo's overlay, which cannot be written from here, so mute it.
            (None, Some(project)) => batch.annotate_in(rejected.entry.family(), project, Op::Mute)?,
            _ => {}
        }
        Ok(Done::with_summary(format!("Rejected {}.", rejected.short_id()), rejected))
    })
}

/// Stops offering a lesson for promotion or merging.
fn dismiss(batch: &mut Batch, found: Found) -> Result<Done> {
    let id = found.entry.id;
    if found.space == Space::Review || !found.space.layer().is_writable() {
        return Err(Error::new(format!("{} is not waiting for review", id.short()))
            .with_hint("see `stacklore review`; `stacklore forget` removes a lesson"));
    }
    if batch.layers().index(Space::Review).meta(id)?.is_none() {
        let proposed = batch.event_here(id, Op::Propose, found.entry.latest);
        let rejected = batch.event(id, Op::Reject, proposed.at);
        batch.push(Space::Review, proposed.with_fields(found.entry.content.to_fields()))?;
        batch.push(Space::Review, rejected)?;
    }
    Ok(Done::with_summary(format!("{} stays as it is, and will not be offered again.", id.short()), found))
}

/// The project entry that a proposal was made from. `None` if it is in another repo's overlay.
fn original_of(layers: &Layers, proposal: &Entry) -> Result<Option<Found>> {
    let spaces = proposal.project.map(Space::Private).into_iter().chain([Space::Repo]);
    spaces.filter_map(|space| layers.get(space, proposal.id).transpose()).next().transpose()
}
