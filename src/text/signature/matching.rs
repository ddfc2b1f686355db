//! Builds the signature of one message, and scores a line of output against it.

use WordRole::{Distinctive, Placeholder, Subject, Template};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::advice::Advice;
use super::words::{Shape, Word, is_specific};

/// What each difference costs. A match may cost one unit for every three words of the template.
const SLIGHT: u16 = 1;
const WORD: u16 = 2;
const DISTINCTIVE_WORD: u16 = 4;
const NEVER: u16 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum WordRole {
    /// A fixed word of the message.
    Template,
    /// A fixed word that the entry's text uses too, or the only one that is not commonplace.
    Distinctive,
    /// A name that the entry is about. Only another name from the entry may replace it.
    Subject,
    /// A name from the project where the error occurred. Any name may replace it.
    Placeholder,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Signature {
    /// The hash and the role of each word.
    roles: Vec<(u32, WordRole)>,
    /// The hashes of the words that may replace a subject.
    alternatives: Vec<u32>,
    budget: u16,
    /// For a generic message: identifiers of which the output must contain at least one.
    required_code: Vec<String>,
}

impl Signature {
    /// The signature of `words`, a message in the `error` that `advice` explains.
    pub fn of_error(words: &[Word], advice: &Advice, error: &str) -> Self {
        let rare = words.iter().filter(|word| word.shape == Shape::Plain && !word.is_commonplace()).count();
        let role = |word: &Word| match (word.shape, advice.names(word)) {
            (Shape::Name, true) => Subject,
            (Shape::Name, false) => Placeholder,
            (Shape::Plain, is_named) if (is_named || rare == 1) && !word.is_commonplace() => Distinctive,
            (Shape::Plain, _) => Template,
        };
        let roles: Vec<_> = words.iter().map(|word| (word.hash, role(word))).collect();
        if !is_specific(words) && roles.iter().all(|it| matches!(it.1, Template | Placeholder)) {
            return Self { required_code: advice.code_in(error), ..Self::exact(words) };
        }
        let template = words.iter().filter(|word| word.shape == Shape::Plain).count();
        let subjects: Vec<u32> = roles.iter().filter(|it| it.1 == Subject).map(|it| it.0).collect();
        // In a commonplace template, a word that the entry merely uses would match by chance.
        let alternatives = if is_specific(words) { advice.vocabulary() } else { advice.beside(&subjects) };
        Self { roles, alternatives, budget: (template / 3) as u16, required_code: Vec::new() }
    }

    /// The signature of a message that must recur word for word.
    pub fn exact(words: &[Word]) -> Self {
        let role = |word: &Word| if word.shape == Shape::Name { Subject } else { Template };
        Self { roles: words.iter().map(|word| (word.hash, role(word))).collect(), ..Self::default() }
    }

    /// The index keys of this signature. A matching line has at least one of them among its [`anchors`].
    /// Subjects are preferred, because thousands of lessons may share a template.
    pub fn anchors(&self) -> Vec<u64> {
        let is_fixed = |role: WordRole| matches!(role, Template | Distinctive);
        let subjects = self.roles.iter().filter(|it| it.1 == Subject);
        let mut keys: Vec<u64> = subjects.map(|it| anchor(&[it.0])).collect();
        if !keys.is_empty() {
            let beside = self.roles.windows(2).find_map(|pair| match (pair[0], pair[1]) {
                ((word, role), (_, Subject)) if is_fixed(role) => Some((word, true)),
                ((_, Subject), (word, role)) if is_fixed(role) => Some((word, false)),
                _ => None,
            });
            if let Some((word, comes_first)) = beside {
                let pair = |name| if comes_first { [word, name] } else { [name, word] };
                keys.extend(self.alternatives.iter().map(|&name| anchor(&pair(name))));
            }
            return keys;
        }
        for length in (1..=3).rev() {
            let runs = self.roles.windows(length).filter(|run| run.iter().all(|it| is_fixed(it.1)));
            keys.extend(runs.map(|run| anchor(&Vec::from_iter(run.iter().map(|it| it.0)))));
            if !keys.is_empty() {
                break;
            }
        }
        keys
    }

    /// A summary that rules out most lines without decoding the signature.
    pub fn sketch(&self) -> Sketch {
        let is_required = |role| match role {
            Template | Distinctive => true,
            Subject => self.alternatives.is_empty(),
            Placeholder => false,
        };
        let required = self.roles[..self.shortest_match()].iter().filter(|it| is_required(it.1));
        Sketch { required: bloom_filter(required.map(|it| it.0)), spare: (self.budget / WORD) as u8 }
    }

    /// How many leading words a line must match if it was cut short or wrapped.
    fn shortest_match(&self) -> usize {
        let subject = self.roles.iter().position(|it| it.1 == Subject).filter(|_| self.budget > 0);
        let all = self.roles.len();
        subject.map_or(all, |at| (at + 1).max(all.div_ceil(2)).max(4).min(all))
    }

    /// How well `line` matches, if it does. It aligns the words with any stretch of the line, at the
    /// lowest cost for their roles.
    pub fn score(&self, line: &[Word]) -> Option<u32> {
        let (mut costs, shortest, mut ends_early) = (vec![0; line.len() + 1], self.shortest_match(), false);
        for (at, &(hash, role)) in self.roles.iter().enumerate() {
            let beside_placeholder =
                role == Placeholder || self.roles.get(at + 1).is_some_and(|it| it.1 == Placeholder);
            let lost = match role {
                Placeholder => 0,
                Template => WORD,
                Distinctive => DISTINCTIVE_WORD,
                Subject => NEVER,
            };
            let mut diagonal = costs[0];
            costs[0] = NEVER.min(diagonal + lost);
            for (column, word) in line.iter().enumerate() {
                let replaced = match role {
                    _ if word.hash == hash => 0,
                    Subject if self.is_alternative(word) => 0,
                    Distinctive if self.is_alternative(word) => WORD,
                    _ => lost,
                };
                let added = match word.shape {
                    Shape::Name if beside_placeholder => 0,
                    _ if word.in_parentheses && self.budget > 0 => 0,
                    Shape::Plain if !beside_placeholder => WORD,
                    _ => SLIGHT,
                };
                let best = (diagonal + replaced).min(costs[column + 1] + lost).min(costs[column] + added);
                diagonal = std::mem::replace(&mut costs[column + 1], best.min(NEVER));
            }
            ends_early |= at + 1 >= shortest && costs[line.len()] == 0;
        }
        let cost = costs.into_iter().min().filter(|&cost| cost <= self.budget);
        let cost = cost.or(ends_early.then_some(self.budget))?;
        let shared = self.roles.iter().filter(|it| line.iter().any(|word| word.hash == it.0));
        let points: u32 = shared.map(|it| if matches!(it.1, Subject | Distinctive) { 4 } else { 2 }).sum();
        Some(points.saturating_sub(u32::from(cost)))
    }

    pub fn finds_code_in(&self, output: &str) -> bool {
        self.required_code.is_empty() || self.required_code.iter().any(|code| output.contains(code))
    }

    /// A word that is already in the signature cannot replace another.
    fn is_alternative(&self, word: &Word) -> bool {
        self.alternatives.contains(&word.hash) && self.roles.iter().all(|it| it.0 != word.hash)
    }
}

/// The words that a signature requires, as a Bloom filter, and how many of them may be missing.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Sketch {
    required: [u8; 16],
    spare: u8,
}

impl Sketch {
    pub fn admits(self, line: [u8; 16]) -> bool {
        (u128::from_le_bytes(self.required) & !u128::from_le_bytes(line)).count_ones()
            <= u32::from(self.spare)
    }
}

pub fn bloom_filter(hashes: impl Iterator<Item = u32>) -> [u8; 16] {
    hashes.fold(0u128, |bits, hash| bits | 1 << (hash % 128)).to_le_bytes()
}

/// A key for each run of one to three words of `line`, with and without what is in parentheses.
pub fn anchors(line: &[Word]) -> Vec<u64> {
    let all: Vec<u32> = line.iter().map(|word| word.hash).collect();
    let outside: Vec<u32> = line.iter().filter(|word| !word.in_parentheses).map(|word| word.hash).collect();
    let runs =
        |length| all.windows(length).chain(outside.windows(length).filter(|_| outside.len() < all.len()));
    (1..=3).flat_map(runs).map(anchor).collect()
}

fn anchor(run: &[u32]) -> u64 {
    run.iter().fold(0, |key: u64, &hash| xxh3_64(&(key.rotate_left(32) ^ u64::from(hash)).to_le_bytes()))
}
