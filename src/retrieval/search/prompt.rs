//! Decides whether a user's prompt is clearly about an entry, whatever the size of the store.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{Id, Result};
use crate::storage::index::{Field, LayerIndex};
use crate::text::terms::terms;

/// How much of a prompt is read.
const READ_BYTES: usize = 2 << 10;

/// Words that any request or lesson may contain.
const EVERYDAY: &str = "about add after again all also always any app before bug call can change check code \
could create don error every fail file find first fix function get go have help here implement instead into \
issue just keep let like look make me more must need never new no not now one only other our out please project \
remove repo run same see set should show some still sure t s take tell test them there these they thing try up \
update us use want way where while will without work would write your";

/// The terms of a prompt that say what it is about.
pub struct Prompt {
    terms: BTreeSet<String>,
    everyday: BTreeSet<String>,
}

/// How many of a prompt's terms an entry contains in each field.
#[derive(Debug, Clone, Copy, Default)]
pub struct Overlap {
    text: usize,
    labels: usize,
    body: usize,
}

impl Overlap {
    /// Two points for a term in the text or a label, and one for a term in the body.
    pub fn strength(self) -> usize {
        2 * (self.text + self.labels) + self.body
    }
}

impl Prompt {
    pub fn new(prompt: &str) -> Self {
        let everyday: BTreeSet<String> = terms(EVERYDAY).into_iter().collect();
        let terms = subject_terms(&prompt[..prompt.floor_char_boundary(READ_BYTES)], &everyday);
        Self { terms, everyday }
    }

    /// The entries that share enough with the prompt to be worth reading.
    pub fn candidates(&self, indexes: &[LayerIndex]) -> Result<FxHashMap<Id, Overlap>> {
        let mut overlaps: FxHashMap<Id, Overlap> = FxHashMap::default();
        for (term, index) in self.terms.iter().flat_map(|term| indexes.iter().map(move |it| (term, it))) {
            let holders = index.holding(term)?;
            overlaps.reserve(holders.len());
            for (id, field) in holders {
                match field {
                    Field::Text => overlaps.entry(id).or_default().text += 1,
                    Field::Label => overlaps.entry(id).or_default().labels += 1,
                    Field::Body => overlaps.entry(id).or_default().body += 1,
                    Field::Error => {}
                }
            }
        }
        overlaps.retain(|_, overlap| overlap.text > 0 && overlap.strength() >= 4);
        Ok(overlaps)
    }

    /// Whether the shared terms are a good part of the prompt, or most of the entry's `text`.
    /// Any long prompt shares a few words with some entry.
    pub fn is_about(&self, text: &str, overlap: Overlap) -> bool {
        let (own, asked) = (subject_terms(text, &self.everyday).len(), self.terms.len());
        let (strength, shared) = (overlap.strength(), overlap.text + overlap.labels);
        let of_prompt = |share: usize| strength * share >= 2 * asked;
        let of_text = |share: usize| shared * share >= own;
        match strength {
            ..4 => false,
            4..6 => of_prompt(2) || of_prompt(3) && of_text(3),
            _ => of_prompt(3) || of_prompt(8) && of_text(3) || 3 * shared >= 2 * own.max(4),
        }
    }
}

fn subject_terms(text: &str, everyday: &BTreeSet<String>) -> BTreeSet<String> {
    let is_specific =
        |term: &String| !everyday.contains(term) && term.len() > 1 && term.contains(char::is_alphabetic);
    terms(text).into_iter().filter(is_specific).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_about(prompt: &str) -> bool {
        let text = "Path parameters are `/{id}`; `/:id` panics when the router is built";
        let (prompt, own) = (Prompt::new(prompt), terms(text));
        let shared = prompt.terms.iter().filter(|term| own.contains(term)).count();
        prompt.is_about(
            text,
            Overlap { text: shared, labels: usize::from(prompt.terms.contains("axum")), body: 0 },
        )
    }

    #[test]
    fn a_prompt_on_the_subject_matches() {
        assert!(is_about("Add an axum route that takes the user as a path parameter"));
        assert!(is_about("why does the router panic?"));
        assert!(is_about("Please add an endpoint for invoices, with a path parameter"));
    }

    #[test]
    fn a_word_or_two_in_passing_does_not() {
        assert!(!is_about("upgrade axum"));
        assert!(!is_about(
            "Print the path of the log, and the process id, once the daemon has loaded its plugins"
        ));
    }
}
