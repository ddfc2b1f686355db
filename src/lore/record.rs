//! Recording a new entry: where it goes, and whether it only repeats one.

use super::batch::{Batch, Prepared};
use super::layers::{Found, Layers};
use super::{Author, Draft, Lore, Standing, echo};
use crate::error::{Error, Result};
use crate::home::Approval;
use crate::index::{Shelf, Space};
use crate::model::{Aim, Content, Event, Fate, Id, Kind, Layer, Op, Reach, State, Status, Time, excerpt};
use crate::system;

/// Where the caller wants an entry to go.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Destination {
    /// A lesson with a scope is global, and anything else stays in the project.
    #[default]
    ByScope,
    /// The overlay if there is one, else the private layer.
    Project,
    Global,
    Repo,
    Private,
}

/// The result of a write.
#[derive(Debug)]
pub struct Written {
    pub entry: Standing,
    /// What was done and where, as a sentence.
    pub summary: String,
    /// What else the caller should know, or might do next.
    pub notices: Vec<String>,
}

/// Where a new entry goes, and what is proposed for it.
pub(super) struct Route {
    pub space: Space,
    pub op: Op,
    pub aim: Option<Aim>,
}

/// What became of a new entry.
enum Recorded {
    Added,
    Confirmed,
    /// An agent may not bring back what a person forgot or rejected.
    Skipped,
}

/// A layer, as the place that something went to.
pub(super) fn place_name(layer: Layer) -> &'static str {
    match layer {
        Layer::Starter => "the starter layer",
        Layer::Global => "the global layer",
        Layer::Private => "this project's private layer",
        Layer::Repo => "the repo's overlay (.stacklore/)",
    }
}

impl Lore {
    pub fn record(&self, draft: &Draft, destination: Destination) -> Result<Written> {
        let mut content = self.content_of(draft)?;
        (content.versions, content.branch) = (self.versions(&content.scopes), self.project.branch());
        let mut notices = Vec::new();
        let (found, recorded) = self.write(|batch| {
            echo::refuse_packet_line(batch.layers, &content.text)?;
            let old = draft.supersedes.as_deref().map(|id| batch.layers.find(id)).transpose()?;
            content.supersedes = old.as_ref().map(|old| old.entry.id);
            content.issue = self.issue_for(batch.layers, draft, &mut notices)?;
            let route = self.route(batch.layers, &content, destination)?;
            let event = batch.event(system::random_id()?, route.op, Time::default());
            let prepared = batch.prepare(route.space, event.setting(content.to_fields()))?;
            let (found, recorded) = self.add_unless_repeated(batch, prepared)?;
            if let (Some(old), Space::Repo) = (old.filter(|old| old.space != Space::Repo), found.space) {
                batch.mark(old.entry.family(), Op::Mute, Default::default())?;
                notices
                    .push(format!("{} is in another layer, so it is now muted here.", old.entry.id.short()));
            }
            if let Recorded::Added = recorded {
                notices.extend(self.follow_up(batch, &found, route.aim, destination)?);
            }
            Ok((found, recorded))
        })?;
        let (kind, id, place) =
            (found.entry.content.kind.clone(), found.entry.id, place_name(found.space.layer()));
        let (id, status) = (id.short(), found.entry.status);
        let (summary, entry) = match recorded {
            Recorded::Added => (format!("Added {kind} {id} to {place}."), Standing::alone(found)),
            Recorded::Confirmed => {
                (format!("Confirmed {kind} {id}, already in {place}."), self.standing_now(found)?)
            }
            Recorded::Skipped => {
                (format!("Not added: the same {kind}, {id}, was {status}."), Standing::alone(found))
            }
        };
        Ok(Written { entry, summary, notices })
    }

    pub(super) fn route(
        &self,
        layers: &Layers,
        content: &Content,
        destination: Destination,
    ) -> Result<Route> {
        let is_global = match destination {
            Destination::Global if !content.is_lesson() => {
                return Err(Error::usage(format!(
                    "an entry of kind {} belongs to its project",
                    content.kind
                ))
                .with_hint("only a gotcha, pattern, convention or decision can be global"));
            }
            Destination::Global => true,
            Destination::ByScope => content.is_lesson() && !content.scopes.is_empty(),
            _ => false,
        };
        let in_project = match destination {
            Destination::Private => layers.private(),
            Destination::Repo => Space::Repo,
            _ => self.overlay().map_or(layers.private(), |_| Space::Repo),
        };
        let (space, op, aim) = if !self.only_proposes() || !content.is_lesson() {
            (if is_global { Space::Global } else { in_project }, Op::Add, None)
        } else if self.config.approval == Approval::All {
            (layers.private(), Op::Propose, Some(if is_global { Aim::Promote } else { Aim::Activate }))
        } else {
            (in_project, Op::Add, is_global.then_some(Aim::Promote))
        };
        Ok(Route { space, op, aim })
    }

    fn add_unless_repeated(&self, batch: &mut Batch, prepared: Prepared) -> Result<(Found, Recorded)> {
        let is_agent = self.author != Author::Person;
        let layers = batch.layers;
        let mut shelves: Vec<Shelf> = layers.same_layer(prepared.space).collect();
        if is_agent {
            shelves.push(layers.shelf(Space::Global));
        }
        let mut repeats = layers.repeats(&prepared.entry.content, shelves)?;
        let stands = |it: &Found| {
            it.entry.status == Status::Active || (is_agent && it.entry.status == Status::Proposed)
        };
        if let Some(at) = repeats.iter().position(stands) {
            let found = repeats.swap_remove(at);
            // A sandbox that leaves only the overlay writable costs the vote, and no more.
            if found.space != Space::Repo || batch.check_store_is_writable().is_ok() {
                self.vote_on(batch, &found, Op::Confirm)?;
            }
            self.fill_in(batch, &found, prepared.entry.content)?;
            return Ok((found, Recorded::Confirmed));
        }
        if is_agent {
            repeats.extend(layers.repeats(&prepared.entry.content, [layers.shelf(Space::Review)])?);
            let refused = |it: &Found| match it.space {
                Space::Review => it.entry.status == Status::Rejected,
                _ => it.entry.fate != Fate::Withdrawn && it.entry.status != Status::Proposed,
            };
            if let Some(found) = repeats.into_iter().find(refused) {
                return Ok((found, Recorded::Skipped));
            }
        }
        Ok((batch.add(prepared), Recorded::Added))
    }

    /// A repeat may bring what the entry lacked, such as its error.
    fn fill_in(&self, batch: &mut Batch, found: &Found, new: Content) -> Result<()> {
        let old = &found.entry.content;
        let merged = |old: &[String], new: Vec<String>| {
            old.iter().cloned().chain(new.into_iter().filter(|item| !old.contains(item))).collect()
        };
        let filled = Content {
            body: new.body.or(old.body.clone()),
            error: new.error.or(old.error.clone()),
            supersedes: new.supersedes.filter(|&id| id != found.entry.id).or(old.supersedes),
            files: merged(&old.files, new.files),
            tags: merged(&old.tags, new.tags),
            ..old.clone()
        };
        let changes = filled.changes_from(old);
        if changes.is_empty() || (found.space == Space::Global && !self.changes_global()) {
            return Ok(());
        }
        batch.change(found, Op::Edit, changes)
    }

    /// Proposes an agent's lesson, or tells a person how to promote theirs.
    fn follow_up(
        &self,
        batch: &mut Batch,
        found: &Found,
        aim: Option<Aim>,
        wanted: Destination,
    ) -> Result<Option<String>> {
        let (entry, id) = (&found.entry, found.entry.id);
        if let Some(aim) = aim {
            let waits =
                if entry.status == Status::Active { "to reach other projects" } else { "to be shown" };
            return Ok(Some(match self.propose(batch, id, &entry.content, aim) {
                Ok(()) => {
                    format!("It needs a person's approval {waits}: `stacklore approve {}`.", id.short())
                }
                Err(error) => format!("It could not be proposed for other projects: {error}."),
            }));
        }
        let promoted = match entry.content.kind.known() {
            _ if found.space == Space::Global
                || matches!(wanted, Destination::Repo | Destination::Private) =>
            {
                None
            }
            Some(Kind::Issue | Kind::Attempt) | None => None,
            Some(Kind::Fix) => entry.content.issue.or(Some(id)),
            Some(_) => Some(id),
        };
        let Some(promoted) = promoted else { return Ok(None) };
        let scopes = self.suggested_scopes(&entry.content);
        let flags: String = scopes.iter().map(|scope| format!(" --scope {scope}")).collect();
        let offer = format!("To take it to other projects: `stacklore promote {}{flags}`.", promoted.short());
        Ok((!scopes.is_empty()).then_some(offer))
    }

    /// Puts `content` up for review under the id of its original.
    pub(super) fn propose(&self, batch: &mut Batch, id: Id, content: &Content, aim: Aim) -> Result<()> {
        batch.check_store_is_writable()?;
        let earlier = batch.layers.shelf(Space::Review).entry(id)?;
        let content = Content { aim: Some(aim.into()), ..content.clone() };
        let set = earlier
            .as_ref()
            .map_or_else(|| content.to_fields(), |earlier| content.changes_from(&earlier.content));
        let event: Event = batch.event_here(id, Op::Propose, earlier.map(|it| it.latest).unwrap_or_default());
        batch.push(Space::Review, event.setting(set))
    }

    /// The issue that an attempt or a fix belongs to: the one named, or this branch's newest open one.
    fn issue_for(&self, layers: &Layers, draft: &Draft, notices: &mut Vec<String>) -> Result<Option<Id>> {
        if let Some(id) = &draft.issue {
            let entry = layers.find(id)?.entry;
            if !entry.content.is(Kind::Issue) {
                return Err(Error::new(format!("`{id}` is of kind {}, not an issue", entry.content.kind))
                    .with_hint("see `stacklore list --kind issue`"));
            }
            return Ok(Some(entry.id));
        }
        if !matches!(draft.kind, Kind::Attempt | Kind::Fix) {
            return Ok(None);
        }
        let (branch, mut open) = (self.project.branch(), Vec::new());
        let all = layers.judge_for(&self.here(Reach::Direct))?;
        for issue in all.iter().filter(|judged| judged.is_shown() && judged.state == Some(State::Open)) {
            open.extend(Some(layers.entry(issue)?).filter(|issue| issue.content.branch == branch));
        }
        let newest = open.into_iter().max_by_key(|issue| (issue.created, issue.id));
        notices.push(match &newest {
            Some(issue) => format!(
                "It belongs to the newest open issue, {}: {}",
                issue.id.short(),
                excerpt(&issue.content.text, 80)
            ),
            None => "No issue is open on this branch, so it stands alone.".to_owned(),
        });
        Ok(newest.map(|issue| issue.id))
    }
}

impl Layers<'_> {
    /// The shelves of the layer that `space` is in.
    pub fn same_layer(&self, space: Space) -> impl Iterator<Item = Shelf<'_>> {
        let spaces: Vec<Space> = match space {
            Space::Private(_) => self.identity.ids.iter().copied().map(Space::Private).collect(),
            _ => vec![space],
        };
        spaces.into_iter().map(|space| self.shelf(space))
    }

    /// The lessons on `shelves`, of any status, that have the kind, text and scopes of `content`.
    pub fn repeats<'s>(
        &self,
        content: &Content,
        shelves: impl IntoIterator<Item = Shelf<'s>>,
    ) -> Result<Vec<Found>> {
        let mut repeats = Vec::new();
        for shelf in shelves.into_iter().take_while(|_| content.is_lesson()) {
            for id in shelf.repeats(content.fingerprint())? {
                repeats.extend(shelf.entry(id)?.map(|entry| Found { space: shelf.space, entry }));
            }
        }
        Ok(repeats)
    }
}
