//! Making one lesson of two.

use crate::features::change::{self, Done, Written, refuse_read_only};
use crate::features::view;
use crate::lore::{Found, Lore};
use crate::model::{Error, Fields, Layer, Op, Result, Scope, Status};

/// Gives `kept` what only `other` has, and forgets `other`.
pub fn merge(lore: &Lore, kept: &str, other: &str) -> Result<Written> {
    change::one_entry(lore, kept, |batch, kept| {
        let other = batch.layers().find_unpurged(other)?;
        for found in [&kept, &other] {
            refuse_read_only(found, "merged")?;
            change::refuse_agent_on_global(lore, found, "merge")?;
            if !found.entry.content.is_lesson() {
                let (id, kind) = (found.entry.id.short(), &found.entry.content.kind);
                return Err(Error::new(format!("{id} is of kind {kind}, and only lessons can be merged"))
                    .with_hint("`stacklore forget` takes away an entry that repeats another"));
            }
        }
        let here = lore.here();
        if kept.entry.id == other.entry.id
            || view::of_found(batch.layers(), kept.clone(), &here)?.status != Status::Active
        {
            return Err(Error::new(format!("{} must be another entry, and active", kept.entry.id.short()))
                .with_hint("name the entry to keep, and then the one to merge into it"));
        }
        let meta = batch.layers().index(kept.space).meta(kept.entry.id)?;
        if !reaches_as_far(&kept, &other, meta.is_some_and(|meta| here.holds(&meta))) {
            let (kept, other) = (kept.entry.id.short(), other.entry.id.short());
            return Err(Error::new(format!(
                "{kept} may not reach every project, person and version that {other} does"
            ))
            .with_hint(format!(
                "keep the one that reaches further, or take {other} away with `stacklore forget`"
            )));
        }
        // Across layers, the details would be published or promoted without anyone asking for that.
        if kept.space.layer() == other.space.layer() {
            let (own, mut details) = (&kept.entry.content, other.entry.content.clone());
            details.body = details.body.filter(|_| own.body.is_none());
            details.error = details.error.filter(|_| own.error.is_none());
            change::fill_in(lore, batch, &kept, details)?;
        }
        batch.change(&other, Op::Forget, Fields::new())?;
        let summary =
            format!("Merged {} into {}, and forgot it.", other.entry.id.short(), kept.entry.id.short());
        Ok(Done::saying(summary, kept))
    })
}

/// Whether all who get `other` also get `kept`. A team does not get a user's global lessons.
pub fn reaches_as_far(kept: &Found, other: &Found, kept_holds_here: bool) -> bool {
    let (layer, theirs) = (other.space.layer(), &other.entry.content.scopes);
    let follows = |scope: &String| theirs.iter().any(|it| it == scope || Scope::split(it).0 == scope);
    (layer == Layer::Private || layer == kept.space.layer())
        && (kept.entry.content.scopes.iter().all(follows)
            || (layer.is_project() && theirs.is_empty() && kept_holds_here))
}
