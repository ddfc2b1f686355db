//! Splits a source file in any language into passages.

use std::collections::BTreeSet;

use crate::model::excerpt;
use crate::text::terms::indexed_terms;

/// A passage of `MIN_LINES` ends before the next top-level item. One of `MAX_LINES` ends in any case.
const MIN_LINES: usize = 8;
const MAX_LINES: usize = 40;
const MAX_BYTES: usize = 2000;

#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    /// The number of its first line.
    pub start: u32,
    pub text: String,
}

pub fn split_passages(text: &str) -> Vec<Passage> {
    let (mut all, mut lines, mut bytes, mut after_blank) = (Vec::<Passage>::new(), 0, 0, false);
    for (number, line) in (1..).zip(text.lines()) {
        let (line, is_blank) = (excerpt(line, MAX_BYTES), line.trim().is_empty());
        let min_lines = if line.starts_with(char::is_whitespace) { MAX_LINES / 2 } else { MIN_LINES };
        let is_full = lines >= MAX_LINES || bytes >= MAX_BYTES || (after_blank && lines >= min_lines);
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

/// The index of the first line that best matches `terms`. Longer terms weigh more.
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
            let all = split_passages(&lines.join("\n"));
            let numbered =
                all.iter().flat_map(|it| (it.start..).zip(it.text.lines())).filter(|it| !it.1.is_empty());
            assert!(numbered.eq((1..).zip(lines.iter().map(String::as_str)).filter(|it| !it.1.is_empty())));
            assert!(all.iter().all(|it| it.text.lines().count() <= MAX_LINES));
        }
    }
}
