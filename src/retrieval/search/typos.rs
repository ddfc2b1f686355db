//! Corrects a query word that no entry contains, from the terms in the index.

use std::collections::BTreeSet;

use strsim::{hamming, osa_distance};

use crate::model::Result;
use crate::storage::index::LayerIndex;
use crate::text::terms::stem;

/// A shorter word is one typo away from too many others.
const SHORTEST: usize = 4;
const MAX_CORRECTIONS: usize = 3;

/// The indexed terms that `typed` is most likely a misspelling or the start of.
pub fn corrections<'t>(indexes: &[LayerIndex<'t>], typed: &str) -> Result<Vec<&'t str>> {
    if typed.len() < SHORTEST || !typed.is_ascii() || !typed.starts_with(char::is_alphabetic) {
        return Ok(Vec::new());
    }
    // Reading every term is slow, so the first letter must be right, extra, or swapped with the second.
    let starts = [&typed[..1], &typed[1..3], &[&typed[1..2], &typed[..1]].concat()];
    let (typed_stem, mut found) = (stem(typed), BTreeSet::new());
    for (index, start) in indexes.iter().flat_map(|index| starts.map(|start| (index, start))) {
        let terms = index.terms_from(start)?.into_iter();
        found.extend(terms.filter_map(|term| Some((distance(term, typed, &typed_stem)?, term))));
    }
    Ok(found.into_iter().take(MAX_CORRECTIONS).map(|(_, term)| term).collect())
}

/// The number of edits from `typed` to `term`, which is a stem, if `term` may be what was meant.
fn distance(term: &str, typed: &str, typed_stem: &str) -> Option<usize> {
    // A typo can keep the stemmer from removing an ending, so try `term` in place of the word's start.
    let fits_ending = |(start, ending)| is_typo(term, start) && stem(&[term, ending].concat()) == term;
    if (term.len() - 1..=term.len() + 1).filter_map(|at| typed.split_at_checked(at)).any(fits_ending) {
        return Some(1);
    }
    let has_bad_ending = term.len() > SHORTEST && typed.strip_prefix(term).is_some_and(|it| it.len() <= 4);
    let near = [typed, typed_stem].into_iter().filter(|word| term.starts_with(word) || is_typo(term, word));
    near.chain(has_bad_ending.then_some(typed)).map(|word| osa_distance(term, word)).min()
}

/// Whether `word` is `term` with letters missing, two swapped or, unless it is short, one wrong or extra.
fn is_typo(term: &str, word: &str) -> bool {
    match term.len().checked_sub(word.len()) {
        Some(0) => osa_distance(term, word) == 1 && (word.len() > SHORTEST || hamming(term, word) == Ok(2)),
        Some(missing) => missing <= 1 + word.len() / 6 && osa_distance(term, word) == missing,
        None => word.len() > SHORTEST && word.len() == term.len() + 1 && osa_distance(term, word) == 1,
    }
}
