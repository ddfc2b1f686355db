//! Scores entries against the words of a query.

mod prompt;
mod typos;

pub use prompt::Prompt;
use rustc_hash::FxHashMap;

use crate::model::{Id, Result};
use crate::storage::index::{Field, LayerIndex};
use crate::text::terms::{spellings, stem};

/// How many words of a query count, and how many of them may be taken for typos.
const MAX_WORDS: usize = 256;
const MAX_TYPOS: usize = 6;
/// The weight of a corrected word, where a word that matches as typed has 1.
const CORRECTED_WEIGHT: f32 = 0.7;

/// How well each entry that contains any of `words` matches them. A rare word counts for more.
pub fn scores(indexes: &[LayerIndex], words: &str) -> Result<FxHashMap<Id, f32>> {
    let weight = |field| match field {
        Field::Error => 1.5,
        Field::Body => 2.5,
        Field::Label => 3.0,
        Field::Text => 4.0,
    };
    Ok(weighted(indexes, words, weight)?.0)
}

/// The share of `words` that each entry contains, from 0 to 1. The field matters little.
pub fn shares(indexes: &[LayerIndex], words: &str) -> Result<FxHashMap<Id, f32>> {
    let weight = |field| match field {
        Field::Error => 0.9,
        Field::Body | Field::Label => 0.95,
        Field::Text => 1.0,
    };
    let (mut scores, whole) = weighted(indexes, words, weight)?;
    scores.values_mut().for_each(|score| *score /= whole);
    Ok(scores)
}

/// Each entry's score, and the summed rarity of the words.
fn weighted(
    indexes: &[LayerIndex],
    words: &str,
    weight: fn(Field) -> f32,
) -> Result<(FxHashMap<Id, f32>, f32)> {
    let mut wanted: Vec<_> = spellings(words).into_iter().take(MAX_WORDS).map(|it| (stem(&it), it)).collect();
    wanted.sort();
    wanted.dedup_by(|a, b| a.0 == b.0);
    let (mut scores, mut typos, mut whole) = (FxHashMap::default(), 0, 0.0);
    for (term, typed) in wanted {
        let mut hits = term_scores(indexes, &term, weight)?;
        whole += rarity(hits.len());
        if hits.is_empty() && typos < MAX_TYPOS {
            typos += 1;
            for meant in typos::corrections(indexes, &typed)? {
                hits.extend(term_scores(indexes, meant, weight)?);
            }
            hits.iter_mut().for_each(|(_, score)| *score *= CORRECTED_WEIGHT);
            hits.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            hits.dedup_by_key(|it| it.0);
        }
        scores.reserve(hits.len().saturating_sub(scores.len()));
        hits.into_iter().for_each(|(id, score)| *scores.entry(id).or_default() += score);
    }
    Ok((scores, whole))
}

/// The score that `term` gives each entry that contains it.
fn term_scores(indexes: &[LayerIndex], term: &str, weight: fn(Field) -> f32) -> Result<Vec<(Id, f32)>> {
    let mut holders = Vec::new();
    for index in indexes {
        holders.extend(index.holding(term)?);
    }
    let rarity = rarity(holders.len());
    Ok(holders.into_iter().map(|(id, field)| (id, rarity * weight(field))).collect())
}

pub fn rarity(holders: usize) -> f32 {
    (2.0 + 1000.0 / holders.max(1) as f32).ln()
}
