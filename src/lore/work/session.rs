//! Sessions: an agent's own summary, and what a hook knows at the end.

use crate::error::Result;
use crate::lore::caller::Channel;
use crate::lore::layers::Found;
use crate::lore::list::{Filter, Listing};
use crate::lore::record::Written;
use crate::lore::standing::Standing;
use crate::lore::{Lore, draft};
use crate::model::{Content, Id, Kind, Outcome, SUMMARY, Status, Time};
use crate::system;

impl Lore {
    /// Newest first.
    pub fn sessions(&self, limit: Option<usize>) -> Result<Listing> {
        self.list(&Filter { kind: Some(Kind::Session), limit, ..Filter::default() })
    }

    pub fn session(&self, id: &str) -> Result<Standing> {
        self.layers()?.find_kind(id, Kind::Session).map(Standing::alone)
    }

    /// Keeps an agent's account of its session, in the place of what the hooks would keep.
    pub fn save_session(&self, summary: &str, outcome: Option<Outcome>) -> Result<Written> {
        let (first, rest) = self.first_line_and_rest(summary);
        let (text, body) = (draft::text(&first)?, draft::body(&rest));
        let live = self.home.sessions().live(&self.project.root).value;
        // A client may go by another name than its hooks do.
        let is_other_agent = crate::agents::Agent::named(self.author.name()).is_some();
        let running = live
            .get(self.author.name())
            .or(live.values().max_by_key(|it| it.started).filter(|_| !is_other_agent));
        let id = match running {
            Some(running) => running.id,
            None if self.channel == Channel::Command => system::random_id()?,
            None => system::process_id()?,
        };
        let is_deleted = self.layers()?.find(id.as_str()).is_ok_and(|it| it.entry.status != Status::Active);
        let id = if is_deleted { system::random_id()? } else { id };
        self.keep_session(id, self.author.name(), running.map(|it| it.started), |old| Content {
            text,
            body,
            tags: vec![SUMMARY.to_owned()],
            outcome: outcome.map(Into::into).or(old.outcome),
            ..old
        })
    }

    /// Adds or changes the entry of a session, which has gone on until now.
    pub fn keep_session(
        &self,
        id: Id,
        agent: &str,
        started: Option<Time>,
        change: impl FnOnce(Content) -> Content,
    ) -> Result<Written> {
        let commit = self.project.git.as_ref().and_then(|git| git.head());
        let done = self.write(|batch| {
            let mut found = None;
            for shelf in batch.layers.private_shelves() {
                found = found.or(shelf.entry(id)?.map(|entry| Found { space: shelf.space, entry }));
            }
            let old = found.as_ref().map(|it| it.entry.content.clone()).unwrap_or_default();
            let (kind, ended) = (Kind::Session.into(), Some(system::now()));
            let content = change(Content {
                kind,
                started: old.started.or(started),
                ended,
                commit,
                branch: self.branch(),
                ..old
            });
            match found {
                // One that the user has deleted is not brought back.
                Some(found) if found.entry.status != Status::Active => {
                    Ok(super::Done::new("Nothing to change in", found, "of"))
                }
                Some(found) => batch.rewrite(found, content),
                None => self.add_work_by(agent, batch, id, content),
            }
        })?;
        self.written(done)
    }
}
