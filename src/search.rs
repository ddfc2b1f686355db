//! Scoring entries against words.

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::index::Shelf;
use crate::model::Id;
use crate::terms::terms;

/// How well each entry that holds any of `words` matches them. A rare word counts for more.
pub fn scores(shelves: &[Shelf], words: &str) -> Result<FxHashMap<Id, f32>> {
    let mut wanted = terms(words);
    wanted.sort();
    wanted.dedup();
    let mut scores = FxHashMap::default();
    for term in wanted {
        let mut holders = Vec::new();
        for shelf in shelves {
            holders.extend(shelf.holding(&term)?);
        }
        let rarity = (1.0 + 1000.0 / holders.len().max(1) as f32).ln();
        for (id, weight) in holders {
            *scores.entry(id).or_default() += rarity * f32::from(weight);
        }
    }
    Ok(scores)
}
