//! Changing an entry where it lives: edit, forget, restore, mute and vote.

use super::batch::Batch;
use super::layers::Found;
use super::record::{Written, place_name};
use super::{Lore, draft, echo};
use crate::error::{Error, Result};
use crate::index::Space;
use crate::model::{Aim, Content, Fate, Fields, Kind, Op, Outcome, Status};
use crate::system;

/// The fields to replace. An empty body, error or list clears that field.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edit {
    pub kind: Option<Kind>,
    pub text: Option<String>,
    pub body: Option<String>,
    pub scopes: Option<Vec<String>>,
    pub files: Option<Vec<String>>,
    pub tags: Option<Vec<String>>,
    pub error: Option<String>,
    pub outcome: Option<Outcome>,
}

#[derive(Debug, Clone, Copy)]
pub enum Vote {
    Confirm,
    Dispute,
}

#[derive(Debug, Clone, Copy)]
pub enum Mute {
    On,
    Off,
}

/// What a use case did, before the entry is read again.
pub struct Done {
    pub found: Found,
    pub summary: String,
    pub notices: Vec<String>,
}

impl Done {
    /// `Forgot gotcha k3f9x2ab in the global layer.`
    pub fn new(verb: &str, found: Found, preposition: &str) -> Self {
        let (kind, id) = (&found.entry.content.kind, found.entry.id.short());
        let place =
            if found.space == Space::Review { "the review queue" } else { place_name(found.space.layer()) };
        Self::saying(format!("{verb} {kind} {id} {preposition} {place}."), found)
    }

    pub fn saying(summary: String, found: Found) -> Self {
        Self { found, summary, notices: Vec::new() }
    }

    pub fn noting(mut self, notices: impl IntoIterator<Item = String>) -> Self {
        self.notices.extend(notices);
        self
    }
}

impl Lore {
    /// Runs a use case on the entry with this id.
    pub fn curate(&self, id: &str, act: impl FnOnce(&mut Batch, Found) -> Result<Done>) -> Result<Written> {
        self.write(|batch| act(batch, batch.layers.find_living(id)?)).and_then(|done| self.written(done))
    }

    /// Runs a use case on each of these entries, and commits all of them or none.
    pub fn curate_all(
        &self,
        ids: &[String],
        act: impl Fn(&mut Batch, Found) -> Result<Done>,
    ) -> Result<Vec<Written>> {
        let done = self.write(|batch| {
            let mut entries =
                ids.iter().map(|id| batch.layers.find_living(id)).collect::<Result<Vec<_>>>()?;
            let mut seen = rustc_hash::FxHashSet::default();
            entries.retain(|found| seen.insert(found.entry.id));
            entries.into_iter().map(|found| act(batch, found)).collect::<Result<Vec<_>>>()
        })?;
        done.into_iter().map(|done| self.written(done)).collect()
    }

    pub fn written(&self, Done { found, summary, notices }: Done) -> Result<Written> {
        Ok(Written { entry: self.standing_now(found)?, summary, notices })
    }

    pub fn edit(&self, id: &str, edit: &Edit) -> Result<Written> {
        self.curate(id, |batch, found| {
            refuse_starter(&found, "changed")?;
            let mut content = self.edited(&found, edit)?;
            if found.space.layer().is_project() && content != found.entry.content {
                content.sketches = self.sketches(&content.files);
            }
            let changes = content.changes_from(&found.entry.content);
            if changes.is_empty() {
                return Ok(Done::new("Nothing to change in", found, "of"));
            }
            let is_held_back = match found.space {
                Space::Global => !self.changes_global(),
                _ => {
                    self.holds_back_everywhere()
                        && content.is_lesson()
                        && found.entry.status == Status::Active
                }
            };
            if is_held_back {
                return self.propose_revision(batch, &found, content);
            }
            batch.change(&found, Op::Edit, changes.clone())?;
            self.mirror_in_review(batch, &found, Op::Edit, changes)?;
            Ok(Done::new("Edited", found, "in"))
        })
    }

    fn edited(&self, found: &Found, edit: &Edit) -> Result<Content> {
        edit.text.iter().chain(&edit.body).try_for_each(|text| echo::refuse_packet(text))?;
        let old = found.entry.content.clone();
        let typed_scopes = edit.scopes.as_ref().map(|typed| draft::tags(typed));
        let scopes = typed_scopes.map(|typed| self.scopes(&typed)).transpose()?.unwrap_or(old.scopes);
        let mut versions = self.versions(&scopes);
        versions.extend(
            old.versions.into_iter().filter(|(subject, _)| scopes.iter().any(|it| it.starts_with(subject))),
        );
        let content = Content {
            kind: edit.kind.map_or(old.kind, Into::into),
            text: edit.text.as_deref().map(draft::text).transpose()?.unwrap_or(old.text),
            body: edit.body.as_deref().map_or(old.body, draft::body),
            files: edit.files.as_ref().map(|files| self.files(files)).transpose()?.unwrap_or(old.files),
            tags: edit.tags.as_deref().map_or(old.tags, draft::tags),
            error: edit.error.as_deref().map_or(old.error, |error| self.error(error)),
            outcome: edit.outcome.map(Into::into).or(old.outcome),
            versions: if edit.scopes.is_some() { versions } else { found.entry.content.versions.clone() },
            scopes,
            ..old
        };
        if edit.kind.is_some() && !found.space.layer().is_project() && !content.is_lesson() {
            return Err(Error::usage(format!("a global entry cannot be of kind {}", content.kind))
                .with_hint("`stacklore demote` it first"));
        }
        if edit.outcome.is_some() && !content.is(Kind::Attempt) {
            return Err(Error::usage("only an attempt has an outcome").with_hint("leave the outcome out"));
        }
        content.check_sizes().map(|()| content)
    }

    pub fn propose_revision(&self, batch: &mut Batch, found: &Found, content: Content) -> Result<Done> {
        let content = Content { origin: Some(found.entry.id), aim: Some(Aim::Revise.into()), ..content };
        let event = batch.event_here(system::random_id()?, Op::Propose, found.entry.latest);
        let proposal = batch.add(batch.prepare(Space::Review, event.setting(content.to_fields()))?);
        let (old, new) = (found.entry.id, proposal.entry.id);
        let summary =
            format!("Proposed the change as {}; {} stays as it is for now.", new.short(), old.short());
        Ok(Done::saying(summary, proposal)
            .noting([format!("A person can apply it: `stacklore approve {}`.", new.short())]))
    }

    /// A proposal that still waits follows its original.
    fn mirror_in_review(&self, batch: &mut Batch, found: &Found, op: Op, set: Fields) -> Result<()> {
        let proposal = batch.layers.shelf(Space::Review).entry(found.entry.id)?;
        let waiting = proposal.filter(|it| it.status == Status::Proposed && found.space != Space::Review);
        match waiting.filter(|_| batch.check_store_is_writable().is_ok()) {
            Some(entry) => batch.change(&Found { space: Space::Review, entry }, op, set),
            None => Ok(()),
        }
    }

    pub fn forget(&self, id: &str) -> Result<Written> {
        self.curate(id, |batch, found| {
            refuse_starter(&found, "forgotten")?;
            self.refuse_agent_on_global(&found, "forget")?;
            if found.entry.status != Status::Forgotten || found.entry.fate == Fate::Withdrawn {
                batch.change(&found, Op::Forget, Fields::new())?;
                self.mirror_in_review(batch, &found, Op::Forget, Fields::new())?;
            }
            let id = found.entry.id;
            let mut notices = vec![format!("`stacklore restore {}` brings it back.", id.short())];
            for Found { space, entry } in batch.layers.family(found.entry.family(), batch.layers.shelves())? {
                let (copy, place) = (entry.id.short(), place_name(space.layer()));
                notices.extend((entry.id != id && entry.status == Status::Active).then(
                    || match entry.follows {
                        Some(origin) if origin == id => {
                            "`stacklore inject` takes its copy out of this repo.".to_owned()
                        }
                        _ => format!("{copy} in {place} has the same origin, and is still active."),
                    },
                ));
            }
            Ok(Done::new("Forgot", found, "in").noting(notices))
        })
    }

    pub fn restore(&self, id: &str) -> Result<Written> {
        self.curate(id, |batch, found| {
            self.refuse_agent_on_global(&found, "restore")?;
            match (found.entry.status, found.space) {
                (Status::Active | Status::Proposed, _) => {
                    return Ok(Done::new("Nothing to restore for", found, "in"));
                }
                _ if self.holds_back_everywhere() && found.entry.content.is_lesson() => {
                    return Err(only_a_person("restore", &found));
                }
                (_, Space::Review) => batch.change(&found, Op::Propose, Fields::new())?,
                _ => batch.change(&found, Op::Restore, Fields::new())?,
            }
            Ok(Done::new("Restored", found, "to"))
        })
    }

    pub fn mute(&self, id: &str, mute: Mute) -> Result<Written> {
        self.curate(id, |batch, found| {
            let (op, verb) = match mute {
                Mute::On => (Op::Mute, "Muted"),
                Mute::Off => (Op::Unmute, "Unmuted"),
            };
            for &project in &batch.layers.identity.ids {
                batch.mark_in(found.entry.family(), project, op)?;
            }
            let summary = format!(
                "{verb} {} {} for you in this project.",
                found.entry.content.kind,
                found.entry.id.short()
            );
            Ok(Done::saying(summary, found))
        })
    }

    pub fn vote(&self, id: &str, vote: Vote) -> Result<Written> {
        self.curate(id, |batch, mut found| {
            let (op, verb) = match vote {
                Vote::Confirm => (Op::Confirm, "Confirmed"),
                Vote::Dispute => (Op::Dispute, "Disputed"),
            };
            let moved = if op == Op::Confirm { self.follow_renames(batch, &mut found)? } else { None };
            // The block shows a copy's id, and the user's packets rank its origin.
            let origin = found.entry.follows.map(|origin| batch.layers.find(origin.as_str()).ok());
            for found in [Some(&found), origin.flatten().as_ref()].into_iter().flatten() {
                self.vote_on(batch, found, op)?;
            }
            Ok(Done::new(verb, found, "of").noting(moved))
        })
    }

    /// A vote stays with an entry in the store, and in the marks for any other.
    pub fn vote_on(&self, batch: &mut Batch, found: &Found, op: Op) -> Result<()> {
        let Found { space, entry } = found;
        let sketches = self.sketches(if space.layer().is_project() { &entry.content.files } else { &[] });
        let mut set =
            Content { versions: self.versions(&entry.content.scopes), sketches, ..Content::default() }
                .to_fields();
        set.retain(|name, _| name == "versions" || name == "sketches");
        match space {
            Space::Repo | Space::Starter => batch.mark(entry.id, op, set),
            _ => batch.push(*space, batch.event_here(entry.id, op, entry.latest).setting(set)),
        }
    }

    pub fn refuse_agent_on_global(&self, found: &Found, command: &str) -> Result<()> {
        if found.space == Space::Global && !self.changes_global() {
            Err(only_a_person(command, found))
        } else {
            Ok(())
        }
    }
}

pub fn only_a_person(command: &str, found: &Found) -> Error {
    let id = found.entry.id.short();
    Error::new(format!("only a person can {command} {id}, and this call came from an agent")).with_hint(
        format!(
            "ask the user to run it in their own terminal; `stacklore dispute {id}` flags a wrong lesson"
        ),
    )
}

pub fn refuse_starter(found: &Found, done_to: &str) -> Result<()> {
    if found.space != Space::Starter {
        return Ok(());
    }
    let id = found.entry.id.short();
    Err(Error::new(format!("{id} is a starter lesson, which cannot be {done_to}")).with_hint(format!(
        "hide it here with `stacklore mute {id}`, or add your own with `--supersedes {id}`"
    )))
}
