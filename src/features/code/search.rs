//! `search --code`: by keyword, and by meaning where that is on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::database::Database;
use super::index::{Similarities, code_file, code_similarities, refreshed};
use super::passages::best_line;
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::retrieval::search::rarity;
use crate::retrieval::semantic::{Signals, fuse};
use crate::text::terms::terms;

const MOST_TERMS: usize = 64;

#[derive(Debug, Serialize)]
pub struct CodeHits {
    pub passages: Vec<CodeHit>,
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct CodeHit {
    /// `file:line`.
    pub location: String,
    pub file: String,
    /// The line that matches best, which lies from `start` to `end`.
    pub line: usize,
    pub start: usize,
    pub end: usize,
    pub text: String,
}

impl CodeHit {
    /// At most `count` numbered lines, from just before the best.
    pub fn lines(&self, count: usize) -> impl Iterator<Item = (usize, &str)> {
        let from = self.line.saturating_sub(count / 4).min((self.end + 1).saturating_sub(count));
        (self.start..).zip(self.text.lines()).skip_while(move |(number, _)| *number < from).take(count)
    }
}

/// The passages that match `words`, best first. Changed files are read first, so no line number is stale.
/// `progress` is told of embedding.
pub fn search(
    lore: &Lore,
    words: &str,
    limit: Option<usize>,
    progress: &dyn Fn(usize, usize),
) -> Result<CodeHits> {
    if !code_file(lore).exists() {
        return Err(
            Error::new("this project's code has no index").with_hint("make one with `stacklore index`")
        );
    }
    let (database, _) = refreshed(lore, &|_, _, _| {})?;
    let terms: BTreeSet<String> = terms(words).into_iter().take(MOST_TERMS).collect();
    let mut by_words = database.matching(&terms)?;
    by_words.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    // A model finds some meaning even in punctuation.
    let similarities =
        if terms.is_empty() { None } else { code_similarities(lore, &database, words, progress)? };
    let ranked = match similarities {
        Some(similarities) => fused(&database, &terms, &by_words, &similarities)?,
        None => by_words.into_iter().map(|(id, _)| id).collect(),
    };
    let hit = |&id: &i64| {
        let (file, passage) = database.passage(id)?;
        let start = passage.start as usize;
        let (line, end) =
            (start + best_line(&passage.text, &terms), start + passage.text.lines().count() - 1);
        Ok(CodeHit { location: format!("{file}:{line}"), file, line, start, end, text: passage.text })
    };
    let passages: Vec<CodeHit> =
        ranked.iter().take(limit.unwrap_or(usize::MAX)).map(hit).collect::<Result<_>>()?;
    Ok(CodeHits { omitted: ranked.len() - passages.len(), passages })
}

fn fused(
    database: &Database,
    terms: &BTreeSet<String>,
    by_words: &[(i64, f32)],
    similarities: &Similarities,
) -> Result<Vec<i64>> {
    let (mut held, mut whole) = (FxHashMap::<i64, f32>::default(), 0.0);
    for term in terms {
        let holders = database.matching(&BTreeSet::from([term.clone()]))?;
        whole += rarity(holders.len());
        holders.iter().for_each(|(id, _)| *held.entry(*id).or_default() += rarity(holders.len()));
    }
    let best = by_words.first().map_or(0.0, |it| it.1).max(f32::MIN_POSITIVE);
    let scores: FxHashMap<i64, f32> = by_words.iter().copied().collect();
    let signals = similarities.iter().map(|(id, similarity)| Signals {
        similarity: *similarity,
        words: held.get(id).map_or(0.0, |held| held / whole),
        quality: scores.get(id).map_or(0.0, |score| score / best),
    });
    Ok(fuse(&Vec::from_iter(signals)).into_iter().map(|at| similarities[at].0).collect())
}
