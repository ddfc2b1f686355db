//! Cutting a file into passages, in any language.

use std::collections::BTreeSet;

use crate::model::excerpt;
use crate::terms::indexed_terms;

/// A passage ends before the next top-level item once it has the fewest lines, and at the most in any case.
const FEWEST_LINES: usize = 8;
const MOST_LINES: usize = 40;
const MOST_BYTES: usize = 2000;

#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    /// The number of its first line.
    pub start: u32,
    pub text: String,
}

pub fn passages(text: &str) -> Vec<Passage> {
    let (mut all, mut lines, mut bytes, mut after_blank) = (Vec::<Passage>::new(), 0, 0, false);
    for (number, line) in (1..).zip(text.lines()) {
        let (line, is_blank) = (excerpt(line, MOST_BYTES), line.trim().is_empty());
        let least = if line.starts_with(char::is_whitespace) { MOST_LINES / 2 } else { FEWEST_LINES };
        let is_full = lines >= MOST_LINES || bytes >= MOST_BYTES || (after_blank && lines >= least);
        if !is_blank && (all.is_empty() || is_full) {
            all.push(Passage { start: number, text: String::new() });
            (lines, bytes) = (0, 0);
        }
        if let Some(passage) = all.last_mut() {
            passage.text.extend([line.as_str(), "\n"]);
        }
        (lines, bytes, after_blank) = (lines + 1, bytes + line.len(), is_blank);
    }
    all.iter_mut().for_each(|passage| passage.text.truncate(passage.text.trim_end().len()));
    all
}

/// The place in `text` of the first line that has the most of `terms`. A longer term counts for more.
pub fn best_line(text: &str, terms: &BTreeSet<String>) -> usize {
    let weight = |line: &str| {
        BTreeSet::from_iter(indexed_terms(line)).intersection(terms).map(String::len).sum::<usize>()
    };
    text.lines().enumerate().min_by_key(|(_, line)| std::cmp::Reverse(weight(line))).map_or(0, |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_that_is_not_blank_is_in_one_passage_under_its_own_number() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..100 {
            let line = |number| {
                ["".to_owned(), format!("top {number}"), format!("  in {number}")][rng.usize(..3)].clone()
            };
            let lines: Vec<String> = (1..150).map(line).collect();
            let all = passages(&lines.join("\n"));
            let numbered =
                all.iter().flat_map(|it| (it.start..).zip(it.text.lines())).filter(|it| !it.1.is_empty());
            assert!(numbered.eq((1..).zip(lines.iter().map(String::as_str)).filter(|it| !it.1.is_empty())));
            assert!(all.iter().all(|it| it.text.lines().count() <= MOST_LINES));
        }
    }
}
