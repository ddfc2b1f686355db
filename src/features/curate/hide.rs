//! Forgets or mutes an entry, and undoes either.

use super::edit::update_proposal;
use crate::features::change::{self, Done, Written, layer_name, only_a_person, refuse_read_only};
use crate::lore::{Found, Lore};
use crate::model::{Fate, Fields, Op, Result, Status};
use crate::storage::index::Space;

#[derive(Debug, Clone, Copy)]
pub enum Mute {
    On,
    Off,
}

pub fn forget(lore: &Lore, id: &str) -> Result<Written> {
    change::one_entry(lore, id, |batch, found| {
        refuse_read_only(&found, "forgotten")?;
        change::refuse_agent_on_global(lore, &found, "forget")?;
        if found.entry.status != Status::Forgotten || found.entry.fate == Fate::Withdrawn {
            batch.change(&found, Op::Forget, Fields::new())?;
            update_proposal(batch, &found, Op::Forget, Fields::new())?;
        }
        let id = found.entry.id;
        let mut notices = vec![format!("`stacklore restore {}` brings it back.", id.short())];
        for Found { space, entry } in batch.layers().family(found.entry.family(), batch.layers().indexes())? {
            let (copy, layer) = (entry.id.short(), layer_name(space));
            notices.extend((entry.id != id && entry.status == Status::Active).then(|| match entry.follows {
                Some(origin) if origin == id => {
                    "Run `stacklore inject` to remove this repo's copy.".to_owned()
                }
                _ => format!("{copy} in {layer} is a copy of the same entry, and is still active."),
            }));
        }
        Ok(Done::new("Forgot", found, "in").with_notices(notices))
    })
}

pub fn restore(lore: &Lore, id: &str) -> Result<Written> {
    change::one_entry(lore, id, |batch, found| {
        change::refuse_agent_on_global(lore, &found, "restore")?;
        match (found.entry.status, found.space) {
            (Status::Active | Status::Proposed, _) => {
                return Ok(Done::new("Nothing to restore for", found, "in"));
            }
            _ if lore.needs_approval_in_project() && found.entry.content.is_lesson() => {
                return Err(only_a_person("restore", &found));
            }
            (_, Space::Review) => batch.change(&found, Op::Propose, Fields::new())?,
            _ => batch.change(&found, Op::Restore, Fields::new())?,
        }
        Ok(Done::new("Restored", found, "to"))
    })
}

pub fn mute(lore: &Lore, id: &str, mute: Mute) -> Result<Written> {
    change::one_entry(lore, id, |batch, found| {
        let (op, verb) = match mute {
            Mute::On => (Op::Mute, "Muted"),
            Mute::Off => (Op::Unmute, "Unmuted"),
        };
        for &project in &batch.layers().identity().ids {
            batch.annotate_in(found.entry.family(), project, op)?;
        }
        let (kind, id) = (&found.entry.content.kind, found.short_id());
        Ok(Done::with_summary(format!("{verb} {kind} {id} for you in this project."), found))
    })
}
