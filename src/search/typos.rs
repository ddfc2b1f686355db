//! What a word that no entry holds may have been meant to be.

use std::collections::BTreeSet;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

use crate::error::Result;
use crate::index::Shelf;
use crate::terms::stem;

/// A shorter word is one slip away from too many others.
const SHORTEST: usize = 4;
const MOST_NEIGHBOURS: usize = 3;

/// Terms that `typed` is a slip for, or the start of. Not all of them need be in the index.
pub fn corrections(shelves: &[Shelf], typed: &str) -> Result<BTreeSet<String>> {
    if typed.len() < SHORTEST || !typed.is_ascii() || !typed.starts_with(char::is_alphabetic) {
        return Ok(BTreeSet::new());
    }
    let (matcher, typed_stem) = (SkimMatcherV2::default(), stem(typed));
    let mut neighbours = BTreeSet::new();
    for shelf in shelves {
        for term in shelf.terms_from(&typed[..2])? {
            let closeness = closeness(&matcher, term, &typed_stem).max(closeness(&matcher, term, typed));
            neighbours.extend(closeness.map(|closeness| (closeness, term)));
        }
    }
    let closest = neighbours.into_iter().rev().take(MOST_NEIGHBOURS).map(|(_, term)| term.to_owned());
    Ok(slips(typed)
        .map(|word| stem(&word))
        .filter(|term| term.len() >= SHORTEST - 1)
        .chain(closest)
        .collect())
}

/// How close `term` is, if `typed` is its start, or is it with letters left out or one wrong.
fn closeness(matcher: &SkimMatcherV2, term: &str, typed: &str) -> Option<i64> {
    // A slip in an ending keeps the stemmer from taking it off.
    if term.len() > SHORTEST && typed.strip_prefix(term).is_some_and(|ending| ending.len() <= SHORTEST) {
        return matcher.fuzzy_match(typed, term);
    }
    let left_out = term.len().checked_sub(typed.len())?;
    if left_out == 0 {
        let mut wrong = term.bytes().zip(typed.bytes()).enumerate().filter(|(_, (a, b))| a != b);
        let at = wrong.next().filter(|_| wrong.next().is_none() && typed.len() > SHORTEST)?.0;
        return matcher.fuzzy_match(term, &without(typed, at));
    }
    let is_near = left_out <= 1 + typed.len() / 6 || term.starts_with(typed);
    is_near.then(|| matcher.fuzzy_match(term, typed))?.map(|score| score - left_out as i64)
}

/// `typed` with a letter too many or two swapped undone, or with another second letter,
/// which the scan of terms that start alike cannot find.
fn slips(typed: &str) -> impl Iterator<Item = String> {
    let dropped = (0..typed.len()).filter(|_| typed.len() > SHORTEST).map(|at| without(typed, at));
    let swapped = (1..typed.len())
        .map(|at| [&typed[..at - 1], &typed[at..=at], &typed[at - 1..at], &typed[at + 1..]].concat());
    let rests = [&typed[1..], &typed[2..]].into_iter().filter(|rest| rest.len() >= SHORTEST);
    let second =
        rests.flat_map(move |rest| ('a'..='z').map(move |letter| format!("{}{letter}{rest}", &typed[..1])));
    dropped.chain(swapped).chain(second)
}

fn without(word: &str, at: usize) -> String {
    [&word[..at], &word[at + 1..]].concat()
}
