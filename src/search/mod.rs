//! Scoring entries against words.

mod prompt;
mod typos;

use rustc_hash::FxHashMap;

pub use prompt::Prompt;

use crate::error::Result;
use crate::index::{Field, Shelf};
use crate::model::Id;
use crate::terms::{spellings, stem};

/// How many words of a query count, and how many of them may be taken for typos.
const MOST_WORDS: usize = 256;
const MOST_TYPOS: usize = 6;
/// What a corrected word is worth, beside one that was typed.
const GUESS: f32 = 0.7;

/// How well each entry that holds any of `words` matches them. A rare word counts for more.
pub fn scores(shelves: &[Shelf], words: &str) -> Result<FxHashMap<Id, f32>> {
    let weight = |field| match field {
        Field::Error => 1.5,
        Field::Body => 2.5,
        Field::Label => 3.0,
        Field::Text => 4.0,
    };
    Ok(weighed(shelves, words, weight)?.0)
}

/// How much of `words` each entry holds, from 0 to 1. Where it holds them matters little.
pub fn shares(shelves: &[Shelf], words: &str) -> Result<FxHashMap<Id, f32>> {
    let weight = |field| match field {
        Field::Error => 0.9,
        Field::Body | Field::Label => 0.95,
        Field::Text => 1.0,
    };
    let (mut scores, whole) = weighed(shelves, words, weight)?;
    scores.values_mut().for_each(|score| *score /= whole);
    Ok(scores)
}

/// Each entry's score, and the summed rarity of the words.
fn weighed(shelves: &[Shelf], words: &str, weight: fn(Field) -> f32) -> Result<(FxHashMap<Id, f32>, f32)> {
    let mut wanted: Vec<_> =
        spellings(words).into_iter().take(MOST_WORDS).map(|it| (stem(&it), it)).collect();
    wanted.sort();
    wanted.dedup_by(|a, b| a.0 == b.0);
    let (mut scores, mut typos, mut whole) = (FxHashMap::default(), 0, 0.0);
    for (term, typed) in wanted {
        let mut worths = worths(shelves, &term, weight)?;
        whole += rarity(worths.len());
        if worths.is_empty() && typos < MOST_TYPOS {
            typos += 1;
            for meant in typos::corrections(shelves, &typed)? {
                worths.extend(
                    self::worths(shelves, meant, weight)?.into_iter().map(|(id, it)| (id, it * GUESS)),
                );
            }
            worths.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            worths.dedup_by_key(|it| it.0);
        }
        scores.reserve(worths.len().saturating_sub(scores.len()));
        worths.into_iter().for_each(|(id, worth)| *scores.entry(id).or_default() += worth);
    }
    Ok((scores, whole))
}

/// What `term` is worth to each entry that holds it.
fn worths(shelves: &[Shelf], term: &str, weight: fn(Field) -> f32) -> Result<Vec<(Id, f32)>> {
    let mut holders = Vec::new();
    for shelf in shelves {
        holders.extend(shelf.holding(term)?);
    }
    let rarity = rarity(holders.len());
    Ok(holders.into_iter().map(|(id, field)| (id, rarity * weight(field))).collect())
}

pub fn rarity(holders: usize) -> f32 {
    (2.0 + 1000.0 / holders.max(1) as f32).ln()
}
