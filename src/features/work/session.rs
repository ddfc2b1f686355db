//! Sessions: an agent's own summary, and what a hook knows at the end.

use super::entries::{add_work_by, find_kind, first_line_and_rest, rewrite};
use crate::features::change::{self, Done, Written};
use crate::features::find::{self, Filter};
use crate::features::input::draft;
use crate::features::view::{EntryView, Listing};
use crate::lore::{Found, Lore};
use crate::model::{Content, Id, Kind, Outcome, Result, SUMMARY, Status, Time};
use crate::os::system;

/// Newest first.
pub fn sessions(lore: &Lore, limit: Option<usize>) -> Result<Listing> {
    find::list(lore, &Filter { kind: Some(Kind::Session), limit, ..Filter::default() })
}

pub fn find_session(lore: &Lore, id: &str) -> Result<EntryView> {
    find_kind(&lore.layers()?, id, Kind::Session).map(EntryView::unjudged)
}

/// Keeps an agent's account of its session, in the place of what the hooks would keep.
pub fn save_session(lore: &Lore, summary: &str, outcome: Option<Outcome>) -> Result<Written> {
    let (first, rest) = first_line_and_rest(lore, summary);
    let (text, body) = (draft::text(&first)?, draft::body(&rest));
    let live = lore.home().sessions().live(&lore.project().root).value;
    // A client may go by another name than its hooks do.
    let is_other_agent = crate::agents::Agent::named(lore.author().name()).is_some();
    let running = live
        .get(lore.author().name())
        .or(live.values().max_by_key(|it| it.started).filter(|_| !is_other_agent));
    let id = match running {
        Some(running) => running.id,
        None if !lore.is_tool_call() => system::random_id()?,
        None => system::process_id()?,
    };
    let is_deleted = lore.layers()?.find(id.as_str()).is_ok_and(|it| it.entry.status != Status::Active);
    let id = if is_deleted { system::random_id()? } else { id };
    keep_session(lore, id, lore.author().name(), running.map(|it| it.started), |old| Content {
        text,
        body,
        tags: vec![SUMMARY.to_owned()],
        outcome: outcome.map(Into::into).or(old.outcome),
        ..old
    })
}

/// Adds or changes the entry of a session, which has gone on until now.
pub fn keep_session(
    lore: &Lore,
    id: Id,
    agent: &str,
    started: Option<Time>,
    change: impl FnOnce(Content) -> Content,
) -> Result<Written> {
    let commit = lore.project().git.as_ref().and_then(|git| git.head());
    let done = lore.write(|batch| {
        let mut found = None;
        for index in batch.layers().private_indexes() {
            found = found.or(index.entry(id)?.map(|entry| Found { space: index.space, entry }));
        }
        let old = found.as_ref().map(|it| it.entry.content.clone()).unwrap_or_default();
        let (kind, ended) = (Kind::Session.into(), Some(system::now()));
        let content = change(Content {
            kind,
            started: old.started.or(started),
            ended,
            commit,
            branch: lore.branch(),
            ..old
        });
        match found {
            // One that the user has deleted is not brought back.
            Some(found) if found.entry.status != Status::Active => {
                Ok(Done::new("Nothing to change in", found, "of"))
            }
            Some(found) => rewrite(batch, found, content),
            None => add_work_by(lore, agent, batch, id, content),
        }
    })?;
    change::finish(lore, done)
}
