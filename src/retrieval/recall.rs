//! Finds the entries whose error has the same cause as one in a command's output.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{Id, Result};
use crate::storage::index::LayerIndex;
use crate::text::output;
use crate::text::signature::{self, Word};

/// How many lines of the output are looked up.
const MAX_LINES: usize = 40;

/// The entries, of any kind and status, whose error appears in `output`. The best match is first.
pub fn matches(indexes: &[LayerIndex], output: &str) -> Result<Vec<Id>> {
    let output = output::readable(output);
    let lines = output::most_informative(output::lines(&output), MAX_LINES);
    let lines: Vec<Vec<Word>> = lines.iter().map(|line| signature::words(line.text)).collect();
    let mut scores: FxHashMap<Id, u32> = FxHashMap::default();
    for &index in indexes {
        if !index.has_signatures()? {
            continue;
        }
        for (id, at) in candidates(index, &lines)? {
            for signature in index.signatures(id)? {
                if let Some(score) = signature.score(&lines[at]).filter(|_| signature.finds_code_in(&output))
                {
                    scores.entry(id).and_modify(|best| *best = score.max(*best)).or_insert(score);
                }
            }
        }
    }
    let mut ids: Vec<Id> = scores.keys().copied().collect();
    ids.sort_unstable_by_key(|id| (Reverse(scores[id]), *id));
    Ok(ids)
}

/// Each entry that may match, with the position in `lines` of the line that it may match.
fn candidates(index: LayerIndex, lines: &[Vec<Word>]) -> Result<Vec<(Id, usize)>> {
    let (mut anchors, mut filters, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for (at, line) in lines.iter().enumerate() {
        anchors.extend(signature::anchors(line).into_iter().map(|anchor| (anchor, at)));
        filters.push(signature::bloom_filter(line.iter().map(|word| word.hash)));
    }
    anchors.sort_unstable();
    for sharing in anchors.chunk_by(|a, b| a.0 == b.0) {
        index.each_anchored(sharing[0].0, |id, sketch| {
            found.extend(sharing.iter().filter(|it| sketch.admits(filters[it.1])).map(|it| (id, it.1)));
        })?;
    }
    found.sort_unstable();
    found.dedup();
    Ok(found)
}
