//! Finding the entry that explains an error.

use super::list::{Filter, place_for};
use crate::features::view::{self, Listing, Standing};
use crate::lore::{Layers, Lore};
use crate::model::{Id, Kind, Outcome, Reach, Result, State};
use crate::retrieval::recall;
use crate::retrieval::resolve::{Judged, Place, Withheld};

const MOST_RECALLED: usize = 5;

/// The lessons and fixed issues that have the same cause as `output`, best first.
/// `all` lifts the stack filter.
pub fn recall(lore: &Lore, output: &str, all: bool) -> Result<Listing> {
    let layers = lore.layers()?;
    let place = place_for(lore, &Filter { all, ..Filter::default() }, Reach::Transitive);
    let recalled = recalled(&layers, output, &place)?;
    let entries = view::of_candidates(&layers, recalled.iter().take(MOST_RECALLED))?;
    Ok(Listing { omitted: recalled.len() - entries.len(), entries })
}

/// The fixes of `issue`, and then the attempts on it that did not work.
pub fn remedies(lore: &Lore, issue: Id) -> Result<Vec<Standing>> {
    let layers = lore.layers()?;
    let mut related = layers.judge_some([issue], &Place { reach: None, ..lore.here(Reach::Transitive) })?;
    related.retain(|it| it.is_shown() && it.card.issue.is_some() && it.card.outcome != Some(Outcome::Worked));
    related.sort_by_key(|it| (it.card.kind != Some(Kind::Fix), it.card.changed));
    view::of_candidates(&layers, &related)
}

/// The shown lessons and fixed issues that have the same cause as `output`, best first.
pub fn recalled<'l>(layers: &'l Layers, output: &str, place: &Place) -> Result<Vec<Judged<'l>>> {
    advising(layers, &recall::matches(&Vec::from_iter(layers.shelves()), output)?, place)
}

/// The shown lessons and fixed issues that answer for `ids`, in their order.
pub fn advising<'l>(layers: &'l Layers, ids: &[Id], place: &Place) -> Result<Vec<Judged<'l>>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let judged = layers.judge_some(ids.iter().copied(), place)?;
    let by_id: rustc_hash::FxHashMap<Id, &Judged> = judged.iter().map(|it| (it.card.id, it)).collect();
    // What replaces an entry answers for its error too.
    let successor = |it: &&Judged| match it.withheld {
        Some(Withheld::Superseded(id) | Withheld::Copy(id)) => by_id.get(&id).copied(),
        _ => None,
    };
    let shown =
        |id| std::iter::successors(by_id.get(id).copied(), successor).take(16).find(|it| it.is_shown());
    let mut given = rustc_hash::FxHashSet::default();
    let advises = |it: &&Judged| it.card.is_lesson() || it.state == Some(State::Fixed);
    Ok(ids.iter().filter_map(shown).filter(advises).filter(|it| given.insert(it.card.id)).cloned().collect())
}
