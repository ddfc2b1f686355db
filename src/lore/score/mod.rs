//! `score`: what the memory was seen to do. Only the tally counts, so an entry that was never
//! delivered changes nothing.

mod estimate;
mod points;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Lore;
use super::caller::Author;
use super::standing::Standing;
use crate::error::Result;
use crate::model::{Id, Reach, Status, Time};
use crate::resolve::Place;
use crate::system;
use crate::tally::{Count, Occasion};
use estimate::Estimates;
use points::Part;

/// How far back a score looks unless told.
const SPAN: &str = "30d";

#[derive(Debug, Serialize)]
pub struct Score {
    /// From 0 to 100.
    pub score: u32,
    pub grade: &'static str,
    pub project: String,
    pub since: Time,
    pub observed: Observed,
    pub parts: Vec<Part>,
    /// What would raise it, the most first.
    pub advice: Vec<String>,
    pub estimates: Estimates,
    /// Each day on which something was observed, oldest first.
    pub days: Vec<Day>,
}

#[derive(Debug, Default, Serialize)]
pub struct Observed {
    /// Each entry counts each time that it was delivered.
    pub lessons_delivered: usize,
    pub errors_recalled: usize,
    /// Failing commands that passed after an entry was recalled for them.
    pub commands_passed: usize,
    pub warnings_given: usize,
    pub tokens_spent: usize,
}

#[derive(Debug, Serialize)]
pub struct Day {
    pub date: String,
    #[serde(flatten)]
    pub observed: Observed,
}

impl Observed {
    fn add(&mut self, count: &Count) {
        self.tokens_spent += count.tokens;
        match count.occasion {
            Occasion::Passed => return self.commands_passed += 1,
            Occasion::Error => self.errors_recalled += 1,
            Occasion::Warning => self.warnings_given += 1,
            _ => {}
        }
        self.lessons_delivered += count.entries.len();
    }
}

impl Lore {
    /// This project's score, over the last 30 days unless `since` is given.
    pub fn score(&self, since: Option<Time>) -> Result<Score> {
        let since = since.map_or_else(|| system::now().back(SPAN), Ok)?;
        let counts = self.home.tally().read(self.tally_folder(), self.project.folder_alias(), since);
        let (mut observed, mut days) = (Observed::default(), BTreeMap::<String, Observed>::new());
        for count in &counts {
            observed.add(count);
            days.entry(count.at.date()).or_default().add(count);
        }
        let delivered: BTreeSet<Id> = counts.iter().flat_map(|count| &count.entries).copied().collect();
        let parts = points::parts(&counts, delivered.len(), self.doubted_among(&delivered)?);
        let score = parts.iter().map(|part| part.points).sum();
        Ok(Score {
            grade: points::grade(score),
            project: self.project.name(),
            advice: points::advice(&parts),
            estimates: Estimates::of(&counts, &observed, self.config.assumptions()),
            days: days.into_iter().map(|(date, observed)| Day { date, observed }).collect(),
            score,
            since,
            observed,
            parts,
        })
    }

    /// How many of these entries are still shown, though stale or disputed.
    fn doubted_among(&self, ids: &BTreeSet<Id>) -> Result<usize> {
        let layers = self.layers()?;
        let mut all =
            layers.judge_some(ids.iter().copied(), &Place { reach: None, ..self.here(Reach::Direct) })?;
        all.retain(|it| ids.contains(&it.card.id) && it.is_shown());
        Ok(layers
            .standings(&all)?
            .iter()
            .filter(|it| it.status == Status::Active && it.stale.is_some())
            .count())
    }

    fn tally_folder(&self) -> Id {
        Id::of_path(self.project.main_root())
    }

    pub fn count(&self, occasion: Occasion, entries: Vec<Id>, tokens: usize) {
        let (folder, agent) = (self.tally_folder(), self.author.name().to_owned());
        let alias = self.project.folder_alias();
        self.home.tally().add(&Count { at: system::now(), folder, alias, agent, occasion, entries, tokens });
    }

    /// Notes that `entries` were handed over, at a cost of `tokens` if a model reads them.
    pub fn delivered(&self, occasion: Occasion, entries: &[Standing], tokens: usize) {
        if !entries.is_empty() {
            self.count(occasion, entries.iter().map(|entry| entry.id).collect(), tokens);
        }
    }

    /// [`Self::delivered`] for a command's output. A person who looks at a packet has not been helped by it.
    pub fn printed(&self, occasion: Occasion, entries: &[Standing]) {
        if self.author != Author::Person {
            let tokens = entries.iter().map(|entry| crate::tokens::count(&entry.text)).sum();
            self.delivered(occasion, entries, tokens);
        } else if matches!(occasion, Occasion::Error | Occasion::Warning) {
            self.delivered(occasion, entries, 0);
        }
    }
}
