//! `show`: one entry with its relatives, its attachments and its history.

use serde::Serialize;

use crate::features::attach::{self, Attached};
use crate::features::view::{self, Standing};
use crate::lore::Lore;
use crate::model::{Event, Reach, Result};
use crate::retrieval::resolve::Place;
use crate::storage::index::Space;

/// An entry with all that there is to say of it.
#[derive(Debug, Serialize)]
pub struct Details {
    #[serde(flatten)]
    pub entry: Standing,
    /// Why it is in no packet here.
    pub withheld: Option<String>,
    /// Its copies, what it supersedes or is superseded by, and an issue's attempts and fixes.
    pub related: Vec<Standing>,
    pub attachments: Vec<Attached>,
    pub history: Vec<Event>,
}

pub fn show(lore: &Lore, id: &str) -> Result<Details> {
    let (layers, place) = (lore.layers()?.on_this_line(), lore.here(Reach::Direct));
    let found = layers.find(id)?;
    let (id, content) = (found.entry.id, &found.entry.content);
    let named = [Some(id), content.supersedes, content.issue, content.origin].into_iter().flatten();
    let withheld = match layers.judge_some([id], &place)?.iter().find(|judged| judged.card.id == id) {
        Some(judged) => view::why_withheld(lore, judged, &place),
        None => (found.space == Space::Review).then(|| format!("it is {}", found.entry.status)),
    };
    let layers = layers.on_every_line();
    let mut others = layers.judge_some(named, &Place { reach: None, ..place })?;
    others.retain(|judged| judged.card.id != id);
    others.sort_by_key(|judged| judged.card.changed);
    Ok(Details {
        withheld,
        related: view::of_candidates(&layers, &others)?,
        attachments: attach::attached_to(lore, &layers, &found.entry)?,
        history: layers.shelf(found.space).events(id)?,
        entry: view::of_found(&layers, found, &lore.here(Reach::Transitive))?,
    })
}
