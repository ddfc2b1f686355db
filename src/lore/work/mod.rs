//! Work in progress: plans, tasks, bookmarks, branches, sessions and teams.

mod board;
mod branch;
pub mod messages;
pub mod opening;
mod report;
mod session;
pub mod team;
mod workspace;

use std::cmp::Reverse;

use super::batch::Batch;
use super::curate::Done;
use super::layers::{Found, Layers};
use super::{Lore, echo};
use crate::error::{Error, Result};
use crate::model::{Content, Event, Id, Kind, Op, Reach, Status, Time, one_line};
use crate::resolve::Judged;
pub use board::{PlanChange, TaskChange};
pub use branch::Carried;
pub use messages::sent_to;
pub use report::Report;

impl Lore {
    /// The gate goes first, because it would not know half a secret.
    fn first_line_and_rest(&self, typed: &str) -> (String, String) {
        let clean = self.gate.text(typed.trim());
        let (first, rest) = clean.split_once('\n').unwrap_or((&clean, ""));
        let (second, others) = rest.trim_start().split_once('\n').unwrap_or((rest, ""));
        let joined = one_line(&format!("{first} {second}"));
        match self.gate.text(&joined) {
            redacted if redacted != joined => (redacted, others.to_owned()),
            _ => (first.to_owned(), rest.to_owned()),
        }
    }

    /// Adds a private entry to this line of work.
    fn add_work(&self, batch: &mut Batch, id: Id, content: Content) -> Result<Done> {
        self.add_work_by(self.author.name(), batch, id, content)
    }

    fn add_work_by(&self, author: &str, batch: &mut Batch, id: Id, content: Content) -> Result<Done> {
        echo::refuse_packet(&content.text)?;
        let workspace = batch.layers.workspace()?.filter(|_| !content.is(Kind::Branch));
        let content = Content { branch: content.branch.clone().or(self.branch()), workspace, ..content };
        let event = batch.event(id, Op::Add, Time::default()).setting(content.to_fields());
        let found =
            batch.add(batch.prepare(batch.layers.private(), Event { by: author.to_owned(), ..event })?);
        Ok(Done::new("Added", found, "to"))
    }
}

impl Layers<'_> {
    /// The project's shown entries of one kind, newest first.
    fn of_kind(&self, kind: Kind) -> Result<Vec<Judged<'_>>> {
        self.of_kinds(&[kind])
    }

    fn of_kinds(&self, kinds: &[Kind]) -> Result<Vec<Judged<'_>>> {
        let mut all = self.judge_project(&self.lore.here(Reach::Direct))?;
        all.retain(|it| it.is_shown() && it.card.kind.is_some_and(|kind| kinds.contains(&kind)));
        all.sort_unstable_by_key(|it| Reverse((it.card.changed, it.card.id)));
        Ok(all)
    }

    fn found(&self, judged: &Judged) -> Result<Found> {
        Ok(Found { space: judged.space, entry: self.read_examined(judged)? })
    }

    /// The active entry with this id, which must be of `kind`.
    fn find_kind(&self, id: &str, kind: Kind) -> Result<Found> {
        let found = self.find_living(id)?;
        let (id, is) = (found.entry.id.short(), &found.entry.content.kind);
        if !found.entry.content.is(kind) {
            return Err(Error::new(format!("{id} is of kind {is}, not a {kind}"))
                .with_hint(format!("see `stacklore list --kind {kind}`")));
        }
        if found.entry.status != Status::Active {
            let hint = format!("`stacklore restore {id}` brings it back");
            return Err(Error::new(format!("{kind} {id} is {}", found.entry.status)).with_hint(hint));
        }
        Ok(found)
    }
}

impl Batch<'_> {
    /// Gives an entry this content.
    fn rewrite(&mut self, found: Found, content: Content) -> Result<Done> {
        echo::refuse_packet(&content.text)?;
        let changes = content.changes_from(&found.entry.content);
        if changes.is_empty() {
            return Ok(Done::new("Nothing to change in", found, "of"));
        }
        self.change(&found, Op::Edit, changes).map(|()| Done::new("Updated", found, "in"))
    }
}
