//! Finds the entries that explain an error.

use super::list::{Filter, stack_view_for};
use crate::features::view::{self, EntryView, Listing};
use crate::lore::{Layers, Lore};
use crate::model::{DependencyDepth, Id, Kind, Outcome, Result, State};
use crate::retrieval::recall;
use crate::retrieval::resolve::{Candidate, StackView, Withheld};

const MAX_RECALLED: usize = 5;

/// The lessons and fixed issues that have the same cause as `output`, best first. With `all`, their scopes
/// need not match the stack.
pub fn recall(lore: &Lore, output: &str, all: bool) -> Result<Listing> {
    let layers = lore.layers()?;
    let here = stack_view_for(lore, &Filter { all, ..Filter::default() }, DependencyDepth::Transitive);
    Listing::of(&layers, &recalled(&layers, output, &here)?, MAX_RECALLED)
}

/// The fixes of `issue`, and then the attempts on it that did not work.
pub fn remedies(lore: &Lore, issue: Id) -> Result<Vec<EntryView>> {
    let layers = lore.layers()?;
    let mut related = layers.resolve_ids([issue], &lore.here_to(DependencyDepth::Transitive).unfiltered())?;
    related.retain(|it| it.is_shown() && it.meta.issue.is_some() && it.meta.outcome != Some(Outcome::Worked));
    related.sort_by_key(|it| (it.meta.kind != Some(Kind::Fix), it.meta.changed));
    view::of_candidates(&layers, &related)
}

/// The shown lessons and fixed issues that have the same cause as `output`, best first.
pub fn recalled<'l>(layers: &'l Layers, output: &str, here: &StackView) -> Result<Vec<Candidate<'l>>> {
    shown_advice(layers, &recall::matches(&Vec::from_iter(layers.indexes()), output)?, here)
}

/// The shown lessons and fixed issues among `ids`, in order. A superseded or copied one gives its
/// replacement.
pub fn shown_advice<'l>(layers: &'l Layers, ids: &[Id], here: &StackView) -> Result<Vec<Candidate<'l>>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let all = layers.resolve_ids(ids.iter().copied(), here)?;
    let by_id: rustc_hash::FxHashMap<Id, &Candidate> = all.iter().map(|it| (it.meta.id, it)).collect();
    let successor = |it: &&Candidate| match it.withheld {
        Some(Withheld::Superseded(id) | Withheld::Copy(id)) => by_id.get(&id).copied(),
        _ => None,
    };
    let shown =
        |id| std::iter::successors(by_id.get(id).copied(), successor).take(16).find(|it| it.is_shown());
    let mut seen = rustc_hash::FxHashSet::default();
    let advises = |it: &&Candidate| it.meta.is_lesson() || it.state == Some(State::Fixed);
    Ok(ids.iter().filter_map(shown).filter(advises).filter(|it| seen.insert(it.meta.id)).cloned().collect())
}
