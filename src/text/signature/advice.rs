//! Compares an entry's text with its error, to find which line it explains and which names matter.

use rustc_hash::FxHashSet;

use super::words::{Word, hash, is_specific, opening, words};
use crate::text::output::{OutputLine, Role};
use crate::text::terms::{is_stop_word, terms};

const MAX_ALTERNATIVES: usize = 40;
const NEARBY_WORDS: usize = 2;

/// An entry's text, body and package names.
pub struct Advice<'c> {
    prose: &'c str,
    words: Vec<&'c str>,
    terms: FxHashSet<String>,
}

impl<'c> Advice<'c> {
    pub fn new(prose: &'c str) -> Self {
        let in_messages = prose.lines().flat_map(words).map(|word| word.text);
        let in_paths = prose.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| it.len() > 2);
        let files = prose.split_whitespace().map(bare).filter(|it| it.contains('.'));
        let mut seen = FxHashSet::default();
        let all = in_messages.chain(operators(prose)).chain(in_paths).chain(files);
        let words = all.filter(|it| !is_stop_word(&it.to_lowercase()) && seen.insert(*it)).collect();
        Self { prose, words, terms: terms(prose).into_iter().collect() }
    }

    /// Whether the entry mentions `word`. `NumPy` counts for `numpy`, but `order` not for the class `Order`.
    pub fn names(&self, word: &Word) -> bool {
        let is_lower = !word.text.contains(char::is_uppercase);
        self.words.iter().any(|own| *own == word.text || is_lower && own.eq_ignore_ascii_case(word.text))
    }

    pub fn vocabulary(&self) -> Vec<u32> {
        self.words.iter().take(MAX_ALTERNATIVES).map(|word| hash(word)).collect()
    }

    /// The words that stand close to any of `subjects`, as in "`Markup` and `escape` moved".
    pub fn beside(&self, subjects: &[u32]) -> Vec<u32> {
        let prose =
            self.prose.lines().flat_map(words).filter(|word| !is_stop_word(&word.text.to_lowercase()));
        let prose: Vec<u32> = prose.map(|word| word.hash).collect();
        let places = (0..prose.len()).filter(|&at| subjects.contains(&prose[at]));
        let around =
            |at: usize| &prose[at.saturating_sub(NEARBY_WORDS)..prose.len().min(at + NEARBY_WORDS + 1)];
        places
            .flat_map(around)
            .copied()
            .chain(operators(self.prose).map(hash))
            .take(MAX_ALTERNATIVES)
            .collect()
    }

    /// The identifiers that appear in both the entry and `error`.
    pub fn code_in(&self, error: &str) -> Vec<String> {
        let pieces = self.prose.split([' ', '\n', '(', '`']).map(bare);
        // Of `object.member`, keep the member: the object has another name in each project.
        let pieces = pieces.map(|it| &it[it.rfind('.').unwrap_or(0)..]).filter(|it| it.len() > 3);
        pieces
            .filter(|it| it.contains(['.', '_', ':']) && error.contains(it))
            .take(4)
            .map(str::to_owned)
            .collect()
    }

    /// The line that the entry is most likely about, and up to two more errors that share its words.
    pub fn explained<'o>(&self, lines: Vec<OutputLine<'o>>) -> Vec<OutputLine<'o>> {
        let is_brief = lines.len() <= 2 && lines.iter().all(|line| line.role != Role::Summary);
        let mut rated: Vec<_> =
            lines.into_iter().filter_map(|line| Some((self.rate(&line)?, line))).collect();
        // Banners and logs recur with every error, so such a line must share words with the entry.
        rated.retain(|((_, shared), line)| line.role > Role::Logged || *shared > 1 || is_brief);
        rated.sort_by_key(|((rating, _), line)| (-rating, line.number));
        let rest = rated.iter().skip(1).filter(|((_, shared), line)| *shared > 1 && line.role == Role::Error);
        rated.first().into_iter().chain(rest.take(2)).map(|(_, line)| *line).collect()
    }

    /// How likely the entry is to be about `line`, and how many uncommon words the two share.
    fn rate(&self, line: &OutputLine) -> Option<(i32, i32)> {
        const HINTS: [&str; 9] = ["help", "hint", "note", "if", "please", "see", "to", "try", "use"];
        let words = opening(line.message);
        let is_hint =
            HINTS.iter().any(|hint| words.first().is_some_and(|it| it.text.eq_ignore_ascii_case(hint)));
        let is_shared = |word: &&Word| {
            !word.is_commonplace() && terms(word.text).last().is_some_and(|term| self.terms.contains(term))
        };
        let shared = words.iter().filter(is_shared).map(|it| it.hash).collect::<FxHashSet<_>>().len() as i32;
        let role = match line.role {
            Role::Summary => return None,
            Role::Error => 8,
            Role::Complaint => 3,
            Role::Detail => 2,
            Role::Plain => 0,
            Role::Logged => -2,
        };
        let form = if is_specific(&words) || shared > 0 { 2 } else { 0 } - if is_hint { 5 } else { 0 };
        let says_something = words.len() > 2 || words.len() == 2 && !words.iter().all(Word::is_commonplace);
        says_something.then_some((role + form + 2 * shared.min(4), shared))
    }
}

/// Such as `[[` and `&&`.
fn operators(prose: &str) -> impl Iterator<Item = &str> {
    prose.split_whitespace().filter(|it| it.len() > 1 && !it.contains(char::is_alphanumeric))
}

fn bare(piece: &str) -> &str {
    piece.trim_matches(|c: char| !c.is_alphanumeric() && c != '_')
}
