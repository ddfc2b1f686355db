//! `search --code`: searches by keyword, and also by meaning if semantic search is on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::database::Database;
use super::index::{Similarities, code_similarities, index_path, open_updated};
use super::passages::best_line;
use crate::lore::Lore;
use crate::model::{Error, Result};
use crate::retrieval::search::rarity;
use crate::retrieval::semantic::{Signals, fuse};
use crate::text::terms::terms;

const MAX_TERMS: usize = 64;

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
    /// The line that matches best. The passage runs from line `start` to line `end`.
    pub line: usize,
    pub start: usize,
    pub end: usize,
    pub text: String,
}

impl CodeHit {
    /// At most `count` numbered lines, starting just before the line that matches best.
    pub fn lines(&self, count: usize) -> impl Iterator<Item = (usize, &str)> {
        let from = self.line.saturating_sub(count / 4).min((self.end + 1).saturating_sub(count));
        (self.start..).zip(self.text.lines()).skip_while(move |(number, _)| *number < from).take(count)
    }
}

/// The passages that match `words`, best first. Changed files are read first, so no line number is stale.
/// `progress` receives the number of passages embedded and their total.
pub fn search(
    lore: &Lore,
    words: &str,
    limit: Option<usize>,
    progress: &dyn Fn(usize, usize),
) -> Result<CodeHits> {
    if !index_path(lore).exists() {
        let error = Error::new("this project's code has no index");
        return Err(error.with_hint("create one with `stacklore index`"));
    }
    let (database, _) = open_updated(lore, &|_, _, _| {})?;
    let terms: BTreeSet<String> = terms(words).into_iter().take(MAX_TERMS).collect();
    let mut by_words = database.matching(&terms)?;
    by_words.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    // Skip the model for a query with no words, because it would find matches even for punctuation.
    let similarities =
        if terms.is_empty() { None } else { code_similarities(lore, &database, words, progress)? };
    let ranked = match similarities {
        Some(similarities) => rank_combined(&database, &terms, &by_words, &similarities)?,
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

/// Ranks the passages by keywords and similarity together.
fn rank_combined(
    database: &Database,
    terms: &BTreeSet<String>,
    by_words: &[(i64, f32)],
    similarities: &Similarities,
) -> Result<Vec<i64>> {
    let (mut matched_weight, mut total_weight) = (FxHashMap::<i64, f32>::default(), 0.0);
    for term in terms {
        let matches = database.matching(&BTreeSet::from([term.clone()]))?;
        total_weight += rarity(matches.len());
        matches.iter().for_each(|(id, _)| *matched_weight.entry(*id).or_default() += rarity(matches.len()));
    }
    let best = by_words.first().map_or(0.0, |it| it.1).max(f32::MIN_POSITIVE);
    let scores: FxHashMap<i64, f32> = by_words.iter().copied().collect();
    let signals = similarities.iter().map(|(id, similarity)| Signals {
        similarity: *similarity,
        words: matched_weight.get(id).map_or(0.0, |matched_weight| matched_weight / total_weight),
        quality: scores.get(id).map_or(0.0, |score| score / best),
    });
    Ok(fuse(&Vec::from_iter(signals)).into_iter().map(|at| similarities[at].0).collect())
}
