//! Review: agents' proposals, and project lessons that are worth promoting.

use serde::Serialize;

use super::Lore;
use super::batch::Batch;
use super::curate::{Done, only_a_person};
use super::layers::{Found, Layers};
use super::promote::{Promotion, distilled_family};
use super::record::Written;
use super::standing::Standing;
use crate::error::{Error, Result};
use crate::index::Space;
use crate::model::{Aim, Content, Entry, Fields, Id, Layer, Named, Op, Reach, State, Status};
use crate::project::Known;
use crate::recall;

#[derive(Debug, Serialize)]
pub struct Review {
    pub entries: Vec<Reviewed>,
}

/// An entry that waits for a person's word.
#[derive(Debug, Serialize)]
pub struct Reviewed {
    #[serde(flatten)]
    pub entry: Standing,
    pub concern: Concern,
    /// The lesson that it nearly repeats.
    pub repeats: Option<Id>,
    /// Why it is here, with the evidence.
    pub reason: String,
    /// The scopes that approving gives it, if it has none of its own.
    pub suggested_scopes: Vec<String>,
    /// Whether approving needs to be told where it holds.
    pub needs_scope: bool,
}

/// What is asked of the person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Concern {
    Proposal,
    Promotion,
    Stale,
    Repeat,
}

impl Reviewed {
    pub fn new(concern: Concern, reason: String, entry: Standing) -> Self {
        Self { entry, concern, repeats: None, reason, suggested_scopes: Vec::new(), needs_scope: false }
    }
}

fn aim_of(proposal: &Entry) -> Option<Aim> {
    proposal.content.aim.as_ref().and_then(Named::known)
}

impl Lore {
    /// Proposals from every project, oldest first; then what is stale or repeated here; then this project's lessons worth promoting.
    pub fn review(&self) -> Result<Review> {
        let layers = self.layers()?;
        let (queue, projects) = (layers.shelf(Space::Review), layers.known_projects()?);
        let mut entries = Vec::new();
        for card in queue.cards_from(b"")?.iter().filter(|card| card.status == Status::Proposed) {
            entries.push(proposal_for_review(&layers, queue.entry_of(card)?, &projects)?);
        }
        entries.sort_by_key(|reviewed| reviewed.entry.changed);
        entries.extend(self.needing_upkeep(&layers)?);
        let mut own = layers.judge_project(&self.here(Reach::Direct))?;
        own.retain(|it| {
            it.is_shown()
                && it.card.follows.is_none()
                && (it.card.is_lesson() || it.state == Some(State::Fixed))
        });
        own.sort_by_key(|judged| judged.card.changed);
        for judged in own {
            let (entry, global) = (layers.read_examined(&judged)?, layers.shelf(Space::Global));
            let family =
                if entry.content.is_lesson() { entry.family() } else { distilled_family(entry.family()) };
            let was_promoted = !layers.family(family, [global])?.is_empty();
            if !was_promoted
                && entries.iter().all(|it| it.entry.id != entry.id)
                && queue.card(entry.id)?.is_none()
            {
                let found = Found { space: judged.space, entry };
                let reviewed = self.worth_promoting(&layers, found, &projects)?;
                entries.extend(
                    reviewed.map(|it| Reviewed { entry: Standing { state: judged.state, ..it.entry }, ..it }),
                );
            }
        }
        Ok(Review { entries })
    }

    fn worth_promoting(&self, layers: &Layers, found: Found, projects: &[Known]) -> Result<Option<Reviewed>> {
        let content = &found.entry.content;
        let suggested_scopes =
            if content.scopes.is_empty() { self.suggested_scopes(content) } else { Vec::new() };
        let named = [&content.scopes[..], &suggested_scopes].concat();
        let mut met_in = Vec::new();
        for project in projects.iter().filter(|project| !layers.identity.ids.contains(&project.id)) {
            let shelf = layers.shelf(Space::Private(project.id));
            let mut same =
                layers.repeats(content, [shelf])?.into_iter().map(|it| it.entry.id).collect::<Vec<_>>();
            same.extend(
                content
                    .error
                    .as_deref()
                    .map(|error| recall::matches(&[shelf], error))
                    .transpose()?
                    .unwrap_or_default(),
            );
            let same = same.into_iter().map(|id| shelf.card(id)).collect::<Result<Vec<_>>>()?;
            met_in.extend(
                same.into_iter()
                    .flatten()
                    .any(|card| card.status == Status::Active)
                    .then_some(&*project.name),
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
            entry: Standing::alone(found),
        }))
    }

    /// Approves each of them, or none.
    pub fn approve(&self, ids: &[String], promotion: &Promotion) -> Result<Vec<Written>> {
        self.curate_all(ids, |batch, found| {
            let Some(proposal) = waiting(batch, &found)? else {
                return self.promote_found(batch, found, promotion);
            };
            if self.only_proposes() {
                let summary =
                    format!("{} is proposed already, and only a person can approve it.", proposal.id.short());
                return Ok(Done::saying(summary, found));
            }
            match (aim_of(&proposal), promotion) {
                (Some(Aim::Revise), _) => self.apply_revision(batch, proposal),
                (Some(Aim::Activate), Promotion::AsItIs) => self.keep_in_its_project(batch, proposal),
                _ => self.promote_found(batch, found, promotion),
            }
        })
    }

    fn apply_revision(&self, batch: &mut Batch, proposal: Entry) -> Result<Done> {
        let origin = proposal.content.origin.map(|origin| origin.to_string()).unwrap_or_default();
        let revised = batch.layers.find_living(&origin)?;
        let Content { origin, family, .. } = revised.entry.content;
        let content = Content { origin, family, aim: None, ..proposal.content.clone() };
        batch.change(&revised, Op::Edit, content.changes_from(&revised.entry.content))?;
        self.close_proposal(batch, proposal, Op::Approve)?;
        Ok(Done::new("Applied the change to", revised, "in"))
    }

    /// Leaves a lesson in its own project, and takes it out of review.
    pub fn keep_in_project(&self, id: &str) -> Result<Written> {
        self.curate(id, |batch, found| match waiting(batch, &found)? {
            _ if self.only_proposes() => Err(only_a_person("review", &found)),
            Some(proposal) => self.keep_in_its_project(batch, proposal),
            None => self.dismiss(batch, found),
        })
    }

    fn keep_in_its_project(&self, batch: &mut Batch, proposal: Entry) -> Result<Done> {
        let id = proposal.id;
        let original = original_of(batch.layers, &proposal)?;
        let found = original.unwrap_or(Found { space: Space::Review, entry: proposal.clone() });
        self.close_proposal(batch, proposal, Op::Approve)?;
        Ok(Done::saying(format!("{} holds in its own project, and goes no further.", id.short()), found))
    }

    /// Rejects each of them, or none. A rejected proposal stops showing in its own project too.
    pub fn reject(&self, ids: &[String]) -> Result<Vec<Written>> {
        self.curate_all(ids, |batch, found| {
            if self.only_proposes() {
                return Err(only_a_person("reject", &found));
            }
            let Some(proposal) = waiting(batch, &found)? else { return self.dismiss(batch, found) };
            let rejected = Found { space: Space::Review, entry: proposal };
            batch.change(&rejected, Op::Reject, Fields::new())?;
            // What a person wrote, and an agent only put forward, stays where it is.
            let is_agents = |original: &Found| original.entry.author == rejected.entry.author;
            match (original_of(batch.layers, &rejected.entry)?, rejected.entry.project) {
                (Some(original), _) if is_agents(&original) => {
                    batch.change(&original, Op::Reject, Fields::new())?
                }
                // It is in the overlay of another repo, which cannot be written from here.
                (None, Some(project)) => batch.mark_in(rejected.entry.family(), project, Op::Mute)?,
                _ => {}
            }
            Ok(Done::saying(format!("Rejected {}.", rejected.entry.id.short()), rejected))
        })
    }

    /// Stops offering a lesson for promotion or merging.
    fn dismiss(&self, batch: &mut Batch, found: Found) -> Result<Done> {
        let id = found.entry.id;
        if matches!(found.space, Space::Starter | Space::Review) {
            return Err(Error::new(format!("{} is not waiting for review", id.short()))
                .with_hint("see `stacklore review`; `stacklore forget` takes a lesson away"));
        }
        if batch.layers.shelf(Space::Review).card(id)?.is_none() {
            let proposed = batch.event_here(id, Op::Propose, found.entry.latest);
            let rejected = batch.event(id, Op::Reject, proposed.at);
            batch.push(Space::Review, proposed.setting(found.entry.content.to_fields()))?;
            batch.push(Space::Review, rejected)?;
        }
        Ok(Done::saying(format!("{} stays as it is, and will not be offered again.", id.short()), found))
    }
}

/// The proposal for `found` that waits, if there is one.
pub fn waiting(batch: &Batch, found: &Found) -> Result<Option<Entry>> {
    Ok(batch.layers.shelf(Space::Review).entry(found.entry.id)?.filter(|it| it.status == Status::Proposed))
}

/// The project entry that a proposal stands for, unless it is in another repo's overlay.
fn original_of(layers: &Layers, proposal: &Entry) -> Result<Option<Found>> {
    for space in proposal.project.map(Space::Private).into_iter().chain([Space::Repo]) {
        if let Some(entry) = layers.shelf(space).entry(proposal.id)? {
            return Ok(Some(Found { space, entry }));
        }
    }
    Ok(None)
}

impl Layers<'_> {
    /// A proposal, in the layer where approving it takes effect.
    pub fn proposal_standing(&self, proposal: Entry) -> Result<Standing> {
        let layer = match (aim_of(&proposal), proposal.content.origin, proposal.project) {
            (Some(Aim::Activate), ..) => Layer::Private,
            (Some(Aim::Revise), Some(origin), Some(project)) if self.origin(origin)?.is_none() => {
                self.shelf(Space::Private(project)).card(origin)?.map_or(Layer::Repo, |_| Layer::Private)
            }
            _ => Layer::Global,
        };
        Ok(Standing { layer, ..Standing::alone(Found { space: Space::Review, entry: proposal }) })
    }
}

fn proposal_for_review(layers: &Layers, proposal: Entry, projects: &[Known]) -> Result<Reviewed> {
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
        ..Reviewed::new(Concern::Proposal, reason, layers.proposal_standing(proposal)?)
    })
}
