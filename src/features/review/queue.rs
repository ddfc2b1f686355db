//! Gathering the entries that wait for review.

use super::duplicates::needing_upkeep;
use super::item::{Concern, Review, Reviewed};
use crate::features::input;
use crate::features::view::{self, EntryView, aim_of};
use crate::lore::project::ProjectRecord;
use crate::lore::{Found, Layers, Lore};
use crate::model::{Aim, Entry, Result, State, Status, distilled_family};
use crate::retrieval::recall;
use crate::storage::index::Space;

/// Proposals from every project, oldest first; then what is stale or repeated here; then this project's lessons worth promoting.
pub fn list(lore: &Lore) -> Result<Review> {
    let layers = lore.layers()?;
    let (queue, projects) = (layers.index(Space::Review), layers.known_projects()?);
    let mut entries = Vec::new();
    for meta in queue.metas_from(b"")?.iter().filter(|meta| meta.status == Status::Proposed) {
        entries.push(proposal_for_review(&layers, queue.entry_of(meta)?, &projects)?);
    }
    entries.sort_by_key(|reviewed| reviewed.entry.changed);
    entries.extend(needing_upkeep(lore, &layers)?);
    let mut own = layers.judge_project(&lore.here())?;
    own.retain(|it| {
        it.is_shown() && it.meta.follows.is_none() && (it.meta.is_lesson() || it.state == Some(State::Fixed))
    });
    own.sort_by_key(|candidate| candidate.meta.changed);
    for candidate in own {
        let (entry, global) = (view::examined_entry(&layers, &candidate)?, layers.index(Space::Global));
        let family =
            if entry.content.is_lesson() { entry.family() } else { distilled_family(entry.family()) };
        let was_promoted = !layers.family(family, [global])?.is_empty();
        if !was_promoted
            && entries.iter().all(|it| it.entry.id != entry.id)
            && queue.meta(entry.id)?.is_none()
        {
            let found = Found { space: candidate.space, entry };
            let reviewed = worth_promoting(lore, &layers, found, &projects)?;
            entries.extend(
                reviewed.map(|it| Reviewed { entry: EntryView { state: candidate.state, ..it.entry }, ..it }),
            );
        }
    }
    Ok(Review { entries })
}

fn worth_promoting(
    lore: &Lore,
    layers: &Layers,
    found: Found,
    projects: &[ProjectRecord],
) -> Result<Option<Reviewed>> {
    let content = &found.entry.content;
    let suggested_scopes =
        if content.scopes.is_empty() { input::suggested_scopes(lore, content) } else { Vec::new() };
    let named = [&content.scopes[..], &suggested_scopes].concat();
    let mut met_in = Vec::new();
    for project in projects.iter().filter(|project| !layers.identity().ids.contains(&project.id)) {
        let index = layers.index(Space::Private(project.id));
        let mut same =
            layers.repeats(content, [index])?.into_iter().map(|it| it.entry.id).collect::<Vec<_>>();
        same.extend(
            content
                .error
                .as_deref()
                .map(|error| recall::matches(&[index], error))
                .transpose()?
                .unwrap_or_default(),
        );
        let same = same.into_iter().map(|id| index.meta(id)).collect::<Result<Vec<_>>>()?;
        met_in.extend(
            same.into_iter().flatten().any(|meta| meta.status == Status::Active).then_some(&*project.name),
        );
    }
    // A decision names the tools that this project chose, which is no lesson for another.
    let names = !named.is_empty() && !content.is(crate::model::Kind::Decision);
    let evidence = [
        names.then(|| format!("it names {}", named.join(" and "))),
        (!met_in.is_empty()).then(|| format!("it was also met in {}", met_in.join(", "))),
    ];
    let evidence: Vec<String> = evidence.into_iter().flatten().collect();
    Ok((!evidence.is_empty()).then(|| Reviewed {
        reason: format!("worth promoting: {}", evidence.join(", and ")),
        concern: Concern::Promotion,
        repeats: None,
        needs_scope: named.is_empty(),
        suggested_scopes,
        entry: EntryView::unjudged(found),
    }))
}

fn proposal_for_review(layers: &Layers, proposal: Entry, projects: &[ProjectRecord]) -> Result<Reviewed> {
    let project = projects.iter().find(|project| Some(project.id) == proposal.project);
    let who = format!("{} in {}", proposal.author, project.map_or("a project", |project| &project.name));
    let (aim, content) = (aim_of(&proposal), &proposal.content);
    let reason = match (aim, content.origin) {
        (Some(Aim::Revise), Some(origin)) => format!("a change to {}, proposed by {who}", origin.short()),
        (Some(Aim::Activate), _) => format!("written by {who}, and held back there"),
        (Some(Aim::Promote), _) if content.scopes.is_empty() => {
            format!("proposed for every project by {who}")
        }
        _ => format!("proposed by {who}"),
    };
    let needs_scope = aim == Some(Aim::Offer);
    Ok(Reviewed {
        needs_scope,
        ..Reviewed::new(Concern::Proposal, reason, view::of_proposal(layers, proposal)?)
    })
}
