//! Finding the entry that explains an error.

use super::Lore;
use super::layers::Layers;
use super::list::{Filter, Listing};
use super::standing::Standing;
use crate::error::Result;
use crate::model::{Id, Kind, Outcome, Reach, State};
use crate::recall;
use crate::resolve::{Judged, Place, Withheld};

const MOST_RECALLED: usize = 5;

impl Lore {
    /// The lessons and fixed issues that have the same cause as `output`, best first.
    /// `all` lifts the stack filter.
    pub fn recall(&self, output: &str, all: bool) -> Result<Listing> {
        let layers = self.layers()?;
        let place = self.place_for(&Filter { all, ..Filter::default() }, Reach::Transitive);
        let recalled = layers.recalled(output, &place)?;
        let entries = layers.standings(recalled.iter().take(MOST_RECALLED))?;
        Ok(Listing { omitted: recalled.len() - entries.len(), entries })
    }

    /// The fixes of `issue`, and then the attempts on it that did not work.
    pub fn remedies(&self, issue: Id) -> Result<Vec<Standing>> {
        let layers = self.layers()?;
        let mut related =
            layers.judge_some([issue], &Place { reach: None, ..self.here(Reach::Transitive) })?;
        related.retain(|it| {
            it.is_shown() && it.card.issue.is_some() && it.card.outcome != Some(Outcome::Worked)
        });
        related.sort_by_key(|it| (it.card.kind != Some(Kind::Fix), it.card.changed));
        layers.standings(&related)
    }
}

impl Layers<'_> {
    /// The shown lessons and fixed issues that have the same cause as `output`, best first.
    pub fn recalled(&self, output: &str, place: &Place) -> Result<Vec<Judged<'_>>> {
        self.advising(&recall::matches(&Vec::from_iter(self.shelves()), output)?, place)
    }

    /// The shown lessons and fixed issues that answer for `ids`, in their order.
    pub fn advising(&self, ids: &[Id], place: &Place) -> Result<Vec<Judged<'_>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let judged = self.judge_some(ids.iter().copied(), place)?;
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
        Ok(ids
            .iter()
            .filter_map(shown)
            .filter(advises)
            .filter(|it| given.insert(it.card.id))
            .cloned()
            .collect())
    }
}
