//! The entries that the dashboard lists, with how each came to be recorded.

use std::cmp::Reverse;

use serde::Serialize;

use crate::features::view::{self, EntryView};
use crate::lore::Lore;
use crate::model::{Id, Kind, LEARN, Layer, PERSON, Result, Status};
use crate::retrieval::resolve::Withheld;

/// This project's entries and every lesson, except those that are forgotten or rejected.
#[derive(Debug, Serialize)]
pub struct DashboardEntries {
    pub project: String,
    pub branch: Option<String>,
    /// The author that a change made in the dashboard would have.
    pub caller: String,
    /// The configured token budget of a packet.
    pub budget: usize,
    /// Newest first.
    pub entries: Vec<DashboardEntry>,
}

#[derive(Debug, Serialize)]
pub struct DashboardEntry {
    #[serde(flatten)]
    pub entry: EntryView,
    pub capture: Capture,
    pub automatic: bool,
    /// The id of the copy or original that is shown instead of this entry.
    pub shown_as: Option<Id>,
}

/// How an entry came to be recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Capture {
    Person,
    Agent,
    Hook,
    Git,
    Starter,
}

impl Capture {
    fn of(entry: &EntryView) -> Self {
        match entry.author.as_str() {
            _ if entry.layer == Layer::Starter => Self::Starter,
            _ if entry.is(Kind::Session) => Self::Hook,
            LEARN => Self::Git,
            PERSON => Self::Person,
            _ => Self::Agent,
        }
    }
}

pub fn entries(lore: &Lore) -> Result<DashboardEntries> {
    let layers = lore.layers()?;
    let mut all = layers.resolve_all(&lore.unfiltered())?;
    all.retain(|it| matches!(it.meta.status, Status::Active | Status::Proposed));
    let mut entries = Vec::with_capacity(all.len());
    for (entry, candidate) in view::of_candidates(&layers, &all)?.into_iter().zip(&all) {
        let capture = Capture::of(&entry);
        let shown_as = if let Some(Withheld::Copy(shown)) = candidate.withheld { Some(shown) } else { None };
        let automatic = matches!(capture, Capture::Hook | Capture::Git);
        entries.push(DashboardEntry { entry, capture, automatic, shown_as });
    }
    entries.sort_by_key(|it| Reverse((it.entry.created, it.entry.id)));
    Ok(DashboardEntries {
        project: lore.project().name(),
        branch: lore.project().branch(),
        caller: lore.author().name().to_owned(),
        budget: lore.config().tokens,
        entries,
    })
}
