//! Gathering the candidates for the resolver from the open layers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layers::Layers;
use crate::model::{Id, Layer, Result, Status};
use crate::retrieval::resolve::{self, Judged, Place};
use crate::storage::index::{Card, Space};

impl Layers<'_> {
    /// Judges what may apply at `place`. The cost follows the stack, not the size of the store.
    pub fn judge_for(&self, place: &Place) -> Result<Vec<Judged<'_>>> {
        self.judge(self.candidates(place, |_| true)?, place)
    }

    /// Judges at least those of the `wanted` that may apply at `place`, and few others.
    pub fn judge_many(&self, wanted: impl Fn(Id) -> bool, place: &Place) -> Result<Vec<Judged<'_>>> {
        let is_kept = |card: &Card| wanted(card.id) || card.is_linked();
        let mut cards = self.candidates(place, is_kept)?;
        // The first of a family has no link of its own, and may stand in for a copy that is wanted.
        let firsts =
            cards.iter().filter(|it| it.card.is_copy() && wanted(it.card.id)).map(|it| it.card.family());
        for first in firsts.collect::<FxHashSet<Id>>() {
            for shelf in self.shelves() {
                let card = shelf.card(first)?.filter(|card| !is_kept(card));
                cards.extend(card.map(|card| Judged::candidate(shelf.space, card)));
            }
        }
        self.judge(cards, place)
    }

    fn candidates(&self, place: &Place, is_kept: impl Fn(&Card) -> bool) -> Result<Vec<Judged<'_>>> {
        let rows = place.stack.components.iter().filter(|row| Some(row.reach) <= place.reach);
        let mut subjects: Vec<&str> =
            std::iter::once("").chain(rows.map(|row| row.subject.as_str())).collect();
        subjects.dedup();
        // Room that is never touched costs nothing, while growing copies every card.
        let mut cards = Vec::with_capacity(1 << 14);
        for shelf in self.shelves() {
            let mut keep = |card| {
                if is_kept(&card) {
                    cards.push(Judged::candidate(shelf.space, card));
                }
            };
            if shelf.space.layer().is_project() || place.reach.is_none() {
                shelf.each_card(keep)?;
            } else {
                subjects.iter().try_for_each(|subject| shelf.each_card_about(subject, &mut keep))?;
            }
        }
        Ok(cards)
    }

    /// Judges the project's own entries alone.
    pub fn judge_project(&self, place: &Place) -> Result<Vec<Judged<'_>>> {
        let mut cards = Vec::new();
        self.project_shelves()
            .try_for_each(|shelf| shelf.each_card(|card| cards.push(Judged::candidate(shelf.space, card))))?;
        self.judge(cards, place)
    }

    /// Judges every entry of every layer.
    pub fn judge_all(&self, place: &Place) -> Result<Vec<Judged<'_>>> {
        self.judge(self.candidates(&Place { reach: None, ..place.clone() }, |_| true)?, place)
    }

    /// Judges these entries, and those that the verdict on them depends on.
    pub fn judge_some(&self, ids: impl IntoIterator<Item = Id>, place: &Place) -> Result<Vec<Judged<'_>>> {
        self.judge(self.with_relatives(ids)?, place)
    }

    /// These entries and those that the verdict on them depends on, not yet judged.
    pub fn with_relatives(&self, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Judged<'_>>> {
        let mut pending: Vec<Id> = ids.into_iter().collect();
        let (shelves, mut seen, mut cards) =
            (Vec::from_iter(self.shelves()), FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            for shelf in &shelves {
                pending.extend(shelf.linked_to(id)?);
                let card = shelf.card(id)?.inspect(|card| pending.push(card.family()));
                cards.extend(card.map(|card| Judged::candidate(shelf.space, card)));
            }
        }
        Ok(cards)
    }

    fn judge<'t>(&'t self, mut all: Vec<Judged<'t>>, place: &Place) -> Result<Vec<Judged<'t>>> {
        drop_forgeries(&mut all);
        if self.identity().ids.len() > 1 {
            drop_twins(&mut all);
        }
        let mut held_origins = FxHashSet::default();
        for origin in all.iter().filter_map(|it| it.card.follows) {
            held_origins.extend(self.origin(origin)?.map(|_| origin));
        }
        let line = self.follows_line.then(|| self.lore.line_of_work(self, &all)).transpose()?;
        resolve::resolve(&mut all, &held_origins, place, &self.marks()?, line.as_ref());
        Ok(all)
    }
}

/// An overlay's entry under an id of another layer is a forgery.
fn drop_forgeries(all: &mut Vec<Judged>) {
    let is_shared = |it: &Judged| it.space == Space::Repo;
    let shared: Vec<Id> = all.iter().filter(|it| is_shared(it)).map(|it| it.card.id).collect();
    let shared = FxHashSet::from_iter(shared);
    let others = all.iter().filter(|it| !is_shared(it)).map(|it| it.card.id);
    let taken: FxHashSet<Id> = others.filter(|id| shared.contains(id)).collect();
    if !taken.is_empty() {
        all.retain(|it| !is_shared(it) || !taken.contains(&it.card.id));
    }
}

/// Two machines that learn or import the same thing give it one id, each under its own id for the project.
fn drop_twins(all: &mut Vec<Judged>) {
    let weight = |it: &Judged| (it.card.status != Status::Active, it.card.changed, it.space);
    let mut best = FxHashMap::default();
    for judged in all.iter().filter(|it| it.space.layer() == Layer::Private) {
        best.entry(judged.card.id)
            .and_modify(|best| *best = weight(judged).max(*best))
            .or_insert(weight(judged));
    }
    all.retain(|it| it.space.layer() != Layer::Private || best.get(&it.card.id) == Some(&weight(it)));
}
