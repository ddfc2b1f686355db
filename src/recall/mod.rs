//! From a command's output to the entries whose error has the same cause.
//!
//! An entry's signatures depend on that entry alone, so a verdict is the same in a store of any size.

mod advice;
mod signature;
mod words;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

pub use advice::signatures;
pub use signature::{Signature, Sketch};

use crate::error::Result;
use crate::gate::printable;
use crate::index::Shelf;
use crate::model::Id;
use crate::output::{self, Role};
use advice::Advice;
use words::{Shape, Word};

/// How many lines of the output are looked up.
const MOST_LINES: usize = 40;

/// The entries, of any kind and status, that have an error of `output`. The best is first.
pub fn matches(shelves: &[Shelf], output: &str) -> Result<Vec<Id>> {
    let output = readable(output);
    let lines = output::most_telling(output::lines(&output), MOST_LINES);
    let lines: Vec<Vec<Word>> = lines.iter().map(|line| words::words(line.text)).collect();
    let mut scores: FxHashMap<Id, u32> = FxHashMap::default();
    for &shelf in shelves {
        if !shelf.has_signatures()? {
            continue;
        }
        for (id, at) in candidates(shelf, &lines)? {
            for signature in shelf.signatures(id)? {
                let witnesses = &signature.witnesses;
                let score = signature.score(&lines[at]);
                if let Some(score) =
                    score.filter(|_| witnesses.is_empty() || witnesses.iter().any(|it| output.contains(it)))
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

/// Each entry that may match, with the place of the line that it may match.
fn candidates(shelf: Shelf, lines: &[Vec<Word>]) -> Result<Vec<(Id, usize)>> {
    let bits: Vec<_> = lines.iter().map(|line| signature::bits(line.iter().map(|word| word.hash))).collect();
    let anchored =
        |(at, line): (usize, &Vec<Word>)| signature::anchors(line).into_iter().map(move |it| (it, at));
    let mut anchors: Vec<(u64, usize)> = lines.iter().enumerate().flat_map(anchored).collect();
    anchors.sort_unstable();
    let mut found = Vec::new();
    for sharing in anchors.chunk_by(|a, b| a.0 == b.0) {
        shelf.each_anchored(sharing[0].0, |id, sketch| {
            found.extend(sharing.iter().filter(|it| sketch.admits(bits[it.1])).map(|it| (id, it.1)));
        })?;
    }
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

/// A hash of the line that tells most, which is the same for the same error in another project.
pub fn cause(output: &str) -> Option<Id> {
    let output = readable(output);
    let lines = Advice::new("").explained(output::telling(&output));
    let words = signature::opening(lines.first().filter(|line| line.role != Role::Plain)?.message);
    let is_specific = signature::is_specific(&words);
    let kept = words.iter().filter(|word| word.shape == Shape::Plain || !is_specific);
    Some(Id::derive(&Vec::from_iter(kept.map(|word| word.text))))
}

/// The part of `output` that is examined, without colour codes and our own packets.
fn readable(output: &str) -> String {
    output::examined(&output::without_packets(output)).map(printable).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_output_causes_a_panic() {
        let pieces: Vec<&str> = "error: |TypeError: |E   |'|\"|`|‘|’|(|)|[|<|>|/|\\|: |.| | |\n|路|é|x|not |12|\x1b[1m|<stacklore>|</stacklore>|&lt;stacklore&gt;".split('|').collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let output: String =
                (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(cause(&output), cause(&format!("{output}\n")), "{output:?}");
            output::shows_failure(&output);
            for error in [None, Some(output.clone())] {
                let content = crate::model::Content { text: output.clone(), error, ..Default::default() };
                signatures(&content).iter().for_each(|it| _ = it.score(&words::words(&output)));
            }
        }
    }

    #[test]
    fn a_cause_is_the_same_under_other_names_and_paths() {
        let moved = |name: &str| {
            cause(&format!("error[E0382]: borrow of moved value: `{name}`\n --> src/{name}.rs:1:2"))
        };
        assert!(moved("cart").is_some() && moved("cart") == moved("user"));
        let missing = |name: &str| cause(&format!("ModuleNotFoundError: No module named '{name}'"));
        assert_ne!(missing("yaml"), missing("numpy"));
        assert_eq!(cause("all is well"), None);
    }
}
