//! Reduces what set off a delivery to the few words that the log keeps.

use std::collections::BTreeSet;

use crate::model::distinct;
use crate::text::gate::Gate;
use crate::text::{output, terms};

/// How much of a prompt, or of an entry's wording, is read.
const READ_BYTES: usize = 16 << 10;
const MAX_WORDS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub enum Cause<'a> {
    /// Kept as it is: a path, `file:line`, a package or a query.
    Text(&'a str),
    /// A command's output, of which one error line is kept.
    Output(&'a str),
    /// A prompt, of which only the words that the entries share are kept.
    Prompt(&'a str),
}

impl Cause<'_> {
    /// `wording` is the text, scopes and errors of the entries that were given. The source is redacted before
    /// it is cut, because a secret is harder to recognise without its surroundings.
    pub fn describe<'w>(self, gate: Gate, wording: impl Iterator<Item = &'w String>) -> String {
        let known = || BTreeSet::from_iter(wording.flat_map(|text| terms::terms(start_of(text))));
        match self {
            Self::Text(text) => text.to_owned(),
            Self::Output(text) => key_line(&gate.text(&output::readable(text)), &known()),
            Self::Prompt(text) => shared_words(&gate.text(start_of(text)), &known()),
        }
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(READ_BYTES)]
}

/// The first of the error lines that share the most terms with the entries.
fn key_line(text: &str, known: &BTreeSet<String>) -> String {
    let shared = |line: &str| BTreeSet::from_iter(terms::terms(line)).intersection(known).count();
    let lines = output::error_lines(text).into_iter().rev();
    lines.max_by_key(|line| shared(line.text)).map(|line| line.text.to_owned()).unwrap_or_default()
}

fn shared_words(prompt: &str, known: &BTreeSet<String>) -> String {
    let words = terms::spellings(prompt).into_iter().filter(|word| known.contains(&terms::stem(word)));
    let mut words = distinct(words.collect());
    words.truncate(MAX_WORDS);
    words.join(", ")
}
