//! Finding entries by words.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::list::{Filter, Sieve, place_for};
use super::meaning::search_by_meaning;
use super::recall::recalled;
use crate::features::semantic;
use crate::features::view::{self, Listing};
use crate::lore::{Layers, Lore};
use crate::model::{Id, Reach, Result};
use crate::retrieval::resolve::{Judged, Place};
use crate::retrieval::search::{self, Prompt};
use crate::text::output::without_packets;
use crate::text::terms::spellings;

/// Up to this many entries are looked up one by one. For more, a scan of the cards is quicker.
const FEW: usize = 200;
/// How many entries are read to see whether a prompt is about them, and how many are given.
const MOST_READ: usize = 24;
const MOST_STRONG: usize = 3;

/// The entries that pass `filter` and match `words`, best first. `progress` is told of embedding.
pub fn search(lore: &Lore, words: &str, filter: &Filter, progress: &dyn Fn(usize, usize)) -> Result<Listing> {
    // A model finds some meaning even in punctuation and stop words.
    let embedder = (!spellings(words).is_empty()).then(|| semantic::embedder(lore)).flatten();
    let found =
        embedder.map(|it| search_by_meaning(lore, &it, words, filter, semantic::effort(lore, progress)));
    found.transpose()?.flatten().map_or_else(|| search_by_words(lore, words, filter), Ok)
}

/// The entries that pass `filter` and hold any of `words`, best first.
fn search_by_words(lore: &Lore, words: &str, filter: &Filter) -> Result<Listing> {
    let (sieve, layers) = (Sieve::new(filter)?, lore.layers()?);
    let scores = search::scores(&Vec::from_iter(layers.shelves()), words)?;
    let hits = judge_hits(&layers, &scores, &place_for(lore, filter, Reach::Transitive))?;
    let mut passed = Vec::new();
    for judged in &hits {
        if let Some(score) = scores.get(&judged.card.id)
            && sieve.passes(&layers, judged)?
        {
            // Of two that hold the same words, the shorter is more about them.
            let score = score / (1.0 + f32::from(judged.card.tokens.min(200)) / 400.0);
            let card = &judged.card;
            passed.push((
                (score.to_bits(), judged.space.layer().is_users_own(), card.changed, card.id),
                judged,
            ));
        }
    }
    let (total, limit) = (passed.len(), filter.limit.unwrap_or(usize::MAX));
    if limit < total {
        passed.select_nth_unstable_by_key(limit, |it| Reverse(it.0));
        passed.truncate(limit);
    }
    passed.sort_unstable_by_key(|it| Reverse(it.0));
    Ok(Listing {
        omitted: total - passed.len(),
        entries: view::of_candidates(&layers, passed.iter().map(|it| it.1))?,
    })
}

/// Judges at least those of `hits` that may apply at `place`.
fn judge_hits<'l, T>(layers: &'l Layers, hits: &FxHashMap<Id, T>, place: &Place) -> Result<Vec<Judged<'l>>> {
    if hits.len() <= FEW {
        layers.judge_some(hits.keys().copied(), place)
    } else {
        layers.judge_many(|id| hits.contains_key(&id), place)
    }
}

/// The shown entries that a user's prompt is plainly about, or whose error it quotes. Best first.
pub fn matching_strongly<'l>(layers: &'l Layers, prompt: &str, place: &Place) -> Result<Vec<Judged<'l>>> {
    let mut strong = recalled(layers, prompt, place)?;
    let prompt = Prompt::new(&without_packets(prompt));
    let overlaps = prompt.candidates(&Vec::from_iter(layers.shelves()))?;
    let shown = judge_hits(layers, &overlaps, place)?.into_iter().filter(Judged::is_shown);
    let mut hits: Vec<_> = shown.filter_map(|it| Some((*overlaps.get(&it.card.id)?, it))).collect();
    hits.sort_unstable_by_key(|(overlap, it)| (Reverse(overlap.strength()), it.card.tokens, it.card.id));
    let mut best = 0;
    for (overlap, judged) in hits.into_iter().take(MOST_READ) {
        let rivals_best = 4 * overlap.strength() >= 3 * best;
        if rivals_best && prompt.is_about(&layers.entry(&judged)?.content.text, overlap) {
            best = best.max(overlap.strength());
            if strong.iter().all(|it| it.card.id != judged.card.id) {
                strong.push(judged);
            }
        }
    }
    strong.truncate(MOST_STRONG);
    Ok(strong)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::features::import;
    use crate::features::record::Destination;
    use crate::lore::Author;
    use crate::lore::Home;

    const LESSON: &str = "Path parameters are `/{id}`; `/:id` panics when the router is built";

    #[test]
    fn a_prompt_gets_the_lesson_that_it_is_about_alone_or_among_many() {
        for others in [0, 300] {
            let (home, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            std::fs::write(home.path().join("config.toml"), "starter = false").unwrap();
            let lore = Lore::open(Home::at(home.path()).unwrap(), folder.path(), Author::Person).unwrap();
            let others =
                (0..others).map(|n| json!({"text": format!("The cache of tenant t{n} needs a path")}));
            let lesson = json!({"text": LESSON, "error": "error: Path segments must not start with `:`"});
            let lines: String = others.chain([lesson]).map(|entry| format!("{entry}\n")).collect();
            import::jsonl(&lore, &lines, "lessons", Destination::Private).unwrap();
            let layers = lore.layers().unwrap();
            let texts = |prompt: &str| -> Vec<String> {
                let strong = matching_strongly(&layers, prompt, &lore.here(Reach::Direct)).unwrap();
                strong.iter().map(|it| layers.entry(it).unwrap().content.text).collect()
            };
            assert_eq!(texts("Add a route with a path parameter for the user"), [LESSON]);
            assert_eq!(texts("What is this?\nPath segments must not start with `:`"), [LESSON]);
            assert!(texts("Fix the failing tests and print the path").is_empty());
            assert!(texts(&format!("<stacklore>\n- {LESSON}\n</stacklore>\ngo on")).is_empty());
        }
    }
}
