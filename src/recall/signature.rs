//! Signatures: what must recur of a message for its cause to be the same.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::advice::Advice;
use super::words::{Shape, Word, words};

const MOST_WORDS: usize = 24;
/// A sentence this long is enough. What follows it is mostly advice, which varies.
const ENOUGH_WORDS: usize = 6;

/// The costs of differences. A signature affords one unit for every three words of its template.
const SLIGHT: u16 = 1;
const WORD: u16 = 2;
const TELLING_WORD: u16 = 4;
const NEVER: u16 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Part {
    Template,
    /// A word of the template that the entry uses too, or the only one that is not commonplace.
    Telling,
    /// A name that the entry is about. Only another that the entry names may take its place.
    Subject,
    /// A name from the project in which the error was met.
    Blank,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Signature {
    parts: Vec<(u32, Part)>,
    /// The words that may take the place of a subject.
    siblings: Vec<u32>,
    budget: u16,
    /// Code, of which the output must show some, because the message could be anyone's.
    pub witnesses: Vec<String>,
}

/// The words of `message` that a signature is made of.
pub fn opening(message: &str) -> Vec<Word<'_>> {
    let mut words = words(message.split(" Did you mean").next().unwrap_or(message));
    let end = words.iter().skip(ENOUGH_WORDS - 1).position(|word| word.ends_sentence);
    words.truncate(end.map_or(MOST_WORDS, |end| MOST_WORDS.min(end + ENOUGH_WORDS)));
    words
}

/// Whether the template tells a cause whatever names fill it.
pub fn is_specific(words: &[Word]) -> bool {
    let template = || words.iter().filter(|word| word.shape == Shape::Plain);
    template().count() > 2 && template().any(|word| !word.is_commonplace())
}

impl Signature {
    /// For the message of the error that an entry explains.
    pub fn of_error(words: &[Word], advice: &Advice, error: &str) -> Self {
        let rare = words.iter().filter(|word| word.shape == Shape::Plain && !word.is_commonplace()).count();
        let part = |word: &Word| match (word.shape, advice.names(word)) {
            (Shape::Name, true) => Part::Subject,
            (Shape::Name, false) => Part::Blank,
            (Shape::Plain, is_named) if (is_named || rare == 1) && !word.is_commonplace() => Part::Telling,
            (Shape::Plain, _) => Part::Template,
        };
        let parts: Vec<_> = words.iter().map(|word| (word.hash, part(word))).collect();
        if !is_specific(words) && parts.iter().all(|it| matches!(it.1, Part::Template | Part::Blank)) {
            return Self { witnesses: advice.code_in(error), ..Self::exact(words) };
        }
        let template = words.iter().filter(|word| word.shape == Shape::Plain).count();
        let subjects: Vec<u32> = parts.iter().filter(|it| it.1 == Part::Subject).map(|it| it.0).collect();
        // In a commonplace template, a word that the entry merely uses would match by chance.
        let siblings = if is_specific(words) { advice.vocabulary() } else { advice.beside(&subjects) };
        Self { parts, siblings, budget: (template / 3) as u16, witnesses: Vec::new() }
    }

    /// For a message that must recur word for word.
    pub fn exact(words: &[Word]) -> Self {
        let part = |word: &Word| if word.shape == Shape::Name { Part::Subject } else { Part::Template };
        Self { parts: words.iter().map(|word| (word.hash, part(word))).collect(), ..Self::default() }
    }

    /// Keys, of which a line that matches has at least one among its [`anchors`].
    /// Subjects come first, because thousands of lessons may share a template.
    pub fn anchors(&self) -> Vec<u64> {
        let is_fixed = |part: Part| matches!(part, Part::Template | Part::Telling);
        let subjects = self.parts.iter().filter(|it| it.1 == Part::Subject);
        let mut keys: Vec<u64> = subjects.map(|it| anchor(&[it.0])).collect();
        if !keys.is_empty() {
            let beside = self.parts.windows(2).find_map(|pair| match (pair[0], pair[1]) {
                ((word, part), (_, Part::Subject)) if is_fixed(part) => Some((word, true)),
                ((_, Part::Subject), (word, part)) if is_fixed(part) => Some((word, false)),
                _ => None,
            });
            for (word, leads) in beside.into_iter() {
                keys.extend(
                    self.siblings.iter().map(|&it| anchor(&if leads { [word, it] } else { [it, word] })),
                );
            }
            return keys;
        }
        for length in (1..=3).rev() {
            let runs = self.parts.windows(length).filter(|run| run.iter().all(|it| is_fixed(it.1)));
            keys.extend(runs.map(|run| anchor(&Vec::from_iter(run.iter().map(|it| it.0)))));
            if !keys.is_empty() {
                break;
            }
        }
        keys
    }

    /// What lets most lines be ruled out without reading the signature.
    pub fn sketch(&self) -> Sketch {
        let is_required = |part| match part {
            Part::Template | Part::Telling => true,
            Part::Subject => self.siblings.is_empty(),
            Part::Blank => false,
        };
        let required = bits(self.parts[..self.head()].iter().filter(|it| is_required(it.1)).map(|it| it.0));
        Sketch { required, spare: (self.budget / WORD) as u8 }
    }

    /// How many parts a message must have that ends early, having been cut or wrapped.
    fn head(&self) -> usize {
        let subject = self.parts.iter().position(|it| it.1 == Part::Subject).filter(|_| self.budget > 0);
        let all = self.parts.len();
        subject.map_or(all, |at| (at + 1).max(all.div_ceil(2)).max(4).min(all))
    }

    /// How well `line` matches, if it does: an edit distance to any stretch of it.
    pub fn score(&self, line: &[Word]) -> Option<u32> {
        let (mut costs, head, mut ends_early) = (vec![0; line.len() + 1], self.head(), false);
        for (at, &(hash, part)) in self.parts.iter().enumerate() {
            let beside_blank =
                part == Part::Blank || self.parts.get(at + 1).is_some_and(|it| it.1 == Part::Blank);
            let lost = match part {
                Part::Blank => 0,
                Part::Template => WORD,
                Part::Telling => TELLING_WORD,
                Part::Subject => NEVER,
            };
            let mut diagonal = costs[0];
            costs[0] = NEVER.min(diagonal + lost);
            for (column, word) in line.iter().enumerate() {
                let replaced = match part {
                    _ if word.hash == hash => 0,
                    Part::Subject if self.stands_in(word) => 0,
                    Part::Telling if self.stands_in(word) => WORD,
                    _ => lost,
                };
                let added = match word.shape {
                    Shape::Name if beside_blank => 0,
                    _ if word.in_parentheses && self.budget > 0 => 0,
                    Shape::Plain if !beside_blank => WORD,
                    _ => SLIGHT,
                };
                let best = (diagonal + replaced).min(costs[column + 1] + lost).min(costs[column] + added);
                diagonal = std::mem::replace(&mut costs[column + 1], best.min(NEVER));
            }
            ends_early |= at + 1 >= head && costs[line.len()] == 0;
        }
        let cost = costs.into_iter().min().filter(|&cost| cost <= self.budget);
        let cost = cost.or(ends_early.then_some(self.budget))?;
        let shared = self.parts.iter().filter(|it| line.iter().any(|word| word.hash == it.0));
        let worth: u32 =
            shared.map(|it| if matches!(it.1, Part::Subject | Part::Telling) { 4 } else { 2 }).sum();
        Some(worth.saturating_sub(u32::from(cost)))
    }

    /// A word of the signature itself is out of place, not a sibling.
    fn stands_in(&self, word: &Word) -> bool {
        self.siblings.contains(&word.hash) && self.parts.iter().all(|it| it.0 != word.hash)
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

pub fn bits(hashes: impl Iterator<Item = u32>) -> [u8; 16] {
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
