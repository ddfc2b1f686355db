//! `why`: what agents were told in this project, when, and what set it off.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::score;
use super::view::{self, EntryView};
use crate::lore::{Layers, Lore};
use crate::model::{Entry, Error, Fate, Id, Result, Time, excerpt};
use crate::storage::tally::{Delivery, Trigger};

/// The shortest start of a session's id that a caller may type.
const MIN_PREFIX_CHARS: usize = 4;

#[derive(Debug, Default)]
pub struct WhyRequest {
    /// Only the deliveries of this entry, or of a copy of it.
    pub entry: Option<String>,
    /// Our id of a session or the agent's own, or the start of either.
    pub session: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    /// Newest first.
    pub deliveries: Vec<Explained>,
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct Explained {
    #[serde(flatten)]
    pub delivery: DeliveryView,
    /// As they read today. If one entry was asked for, the others are left out.
    pub entries: Vec<EntryView>,
    /// Entries that no layer has any more.
    pub missing: Vec<Id>,
}

/// A delivery without its entries.
#[derive(Debug, Serialize)]
pub struct DeliveryView {
    pub at: Time,
    pub agent: String,
    pub session: Option<Id>,
    pub agent_session: Option<String>,
    pub trigger: Trigger,
    pub cause: Option<String>,
    /// The cost of the whole delivery, and the number of entries in it.
    pub tokens: usize,
    pub entry_count: usize,
}

impl DeliveryView {
    /// `is_purged` hides the cause, which is still in the log if the purge came with a `git pull`.
    fn of(delivery: Delivery, is_purged: bool) -> Self {
        let Delivery { at, agent, session, agent_session, occasion, cause, entries, tokens, .. } = delivery;
        let cause = cause.filter(|_| !is_purged);
        Self {
            at,
            agent,
            session,
            agent_session,
            trigger: occasion,
            cause,
            tokens,
            entry_count: entries.len(),
        }
    }
}

pub fn run(lore: &Lore, request: &WhyRequest) -> Result<Explanation> {
    let about = match &request.entry {
        Some(typed) => lore.layers().and_then(|layers| family_of(&layers, &layers.find(typed)?.entry))?,
        None => Vec::new(),
    };
    let is_asked_for = |id: &Id| about.is_empty() || about.contains(id);
    let mut log = score::deliveries(lore, Time::default(), &[]);
    if let Some(typed) = &request.session {
        let session = find_session(&log, typed.trim())?;
        log.retain(|it| session.is_some() && it.session == session);
    }
    log.retain(|it| about.is_empty() || it.entries.iter().any(is_asked_for));
    let omitted = request.limit.map_or(0, |limit| log.len().saturating_sub(limit));
    let log = log.split_off(omitted);
    let views = views_of(lore, log.iter().flat_map(|it| &it.entries).copied().collect())?;
    let explain = |delivery: Delivery| {
        let ids = delivery.entries.iter().filter(|id| is_asked_for(id));
        let entries = ids.clone().filter_map(|id| views.get(id)).cloned().collect();
        let missing = ids.filter(|id| !views.contains_key(id)).copied().collect();
        let is_purged = delivery.entries.iter().filter_map(|id| views.get(id)).any(|entry| entry.purged);
        Explained { delivery: DeliveryView::of(delivery, is_purged), entries, missing }
    };
    Ok(Explanation { deliveries: log.into_iter().rev().map(explain).collect(), omitted })
}

/// Each time that `entry` or a copy of it was given in this project, newest first.
pub fn deliveries_of(layers: &Layers, entry: &Entry) -> Result<Vec<DeliveryView>> {
    let log = score::deliveries(layers.lore(), Time::default(), &family_of(layers, entry)?);
    let given = log.into_iter().rev().filter(|it| it.occasion != Trigger::Passed);
    Ok(given.map(|it| DeliveryView::of(it, entry.fate == Fate::Purged)).collect())
}

fn family_of(layers: &Layers, entry: &Entry) -> Result<Vec<Id>> {
    let family = layers.family(entry.family(), layers.indexes())?;
    Ok(family.iter().map(|it| it.entry.id).chain([entry.id, entry.family()]).collect())
}

fn views_of(lore: &Lore, ids: BTreeSet<Id>) -> Result<BTreeMap<Id, EntryView>> {
    let layers = lore.layers()?;
    let all = layers.resolve_ids(ids.iter().copied(), &lore.unfiltered())?;
    let views = view::of_candidates(&layers, all.iter().filter(|it| ids.contains(&it.meta.id)))?;
    Ok(views.into_iter().map(|view| (view.id, view)).collect())
}

/// Our id of the session that `typed` names, or `None` if the log has no such session.
fn find_session(log: &[Delivery], typed: &str) -> Result<Option<Id>> {
    let sessions_where = |matches: &dyn Fn(&str) -> bool| {
        let is_named = |it: &&Delivery| {
            it.session.iter().map(Id::as_str).chain(it.agent_session.as_deref()).any(matches)
        };
        BTreeSet::from_iter(log.iter().filter(is_named).filter_map(|it| it.session))
    };
    let mut sessions = sessions_where(&|id| id == typed);
    if sessions.is_empty() && typed.chars().count() < MIN_PREFIX_CHARS {
        return Err(Error::usage(format!("no session here has the id `{typed}`"))
            .with_hint("give at least 4 characters of an id that `stacklore why` or your agent shows"));
    }
    if sessions.is_empty() {
        sessions = sessions_where(&|id| id.starts_with(typed));
    }
    if sessions.len() > 1 {
        let ids = Vec::from_iter(sessions.iter().take(8).map(Id::short));
        return Err(Error::new(format!("several sessions match `{}`", excerpt(typed, 40)))
            .with_hint(format!("give more of the id, or one of {}", ids.join(", "))));
    }
    Ok(sessions.pop_first())
}
