//! What an entry's own words say about its error: which line it explains, and which names matter.

use rustc_hash::FxHashSet;

use super::signature::{Signature, is_specific, opening};
use super::words::{Word, hash, words};
use crate::model::{Content, Scope};
use crate::output::{self, Line, Role};
use crate::terms::{is_stop_word, terms};

/// How much of an entry's text and body is read.
const READ_BYTES: usize = 4 << 10;
const MOST_SIBLINGS: usize = 40;
const CLOSE: usize = 2;
const MOST_QUOTATIONS: usize = 4;

/// An entry's text, body and package names.
pub struct Advice<'c> {
    prose: &'c str,
    words: Vec<&'c str>,
    terms: FxHashSet<String>,
}

/// The signatures by which an entry is recalled: of its error, or else of the errors that it quotes.
pub fn signatures(content: &Content) -> Vec<Signature> {
    let mut prose = format!("{}\n{}", content.text, content.body.as_deref().unwrap_or_default());
    prose.truncate(prose.floor_char_boundary(READ_BYTES));
    let Some(error) = &content.error else { return quoted_in(&prose) };
    for scope in &content.scopes {
        prose.extend(["\n", Scope::split(scope).0.split_once(':').unwrap_or_default().1]);
    }
    let advice = Advice::new(&prose);
    let lines = advice.explained(output::telling(error));
    lines.iter().map(|line| Signature::of_error(&opening(line.message), &advice, error)).collect()
}

fn quoted_in(prose: &str) -> Vec<Signature> {
    let quotations = prose.lines().flat_map(|line| {
        let between = move |mark| line.split(mark).skip(1).step_by(2).map(|it| (it, Role::Complaint));
        between('`').chain(between('"')).chain([(line, Role::Error)])
    });
    let signature = |(text, least): (&str, Role)| {
        let (role, message) = output::read_line(text.trim());
        let words = opening(message);
        let tells = words.len() > 3 && words.iter().any(|word| !word.is_commonplace());
        (role >= least && tells && message.split(' ').nth(2).is_some()).then(|| Signature::exact(&words))
    };
    quotations.filter_map(signature).take(MOST_QUOTATIONS).collect()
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

    /// `NumPy` names `numpy`, but `order` does not name the class `Order`.
    pub fn names(&self, word: &Word) -> bool {
        let is_lower = !word.text.contains(char::is_uppercase);
        self.words.iter().any(|own| *own == word.text || is_lower && own.eq_ignore_ascii_case(word.text))
    }

    pub fn vocabulary(&self) -> Vec<u32> {
        self.words.iter().take(MOST_SIBLINGS).map(|word| hash(word)).collect()
    }

    /// The words that stand close to any of `subjects`, as in "`Markup` and `escape` moved".
    pub fn beside(&self, subjects: &[u32]) -> Vec<u32> {
        let prose =
            self.prose.lines().flat_map(words).filter(|word| !is_stop_word(&word.text.to_lowercase()));
        let prose: Vec<u32> = prose.map(|word| word.hash).collect();
        let places = (0..prose.len()).filter(|&at| subjects.contains(&prose[at]));
        let around = |at: usize| &prose[at.saturating_sub(CLOSE)..prose.len().min(at + CLOSE + 1)];
        places.flat_map(around).copied().chain(operators(self.prose).map(hash)).take(MOST_SIBLINGS).collect()
    }

    /// The identifiers that both the entry and `error` hold.
    pub fn code_in(&self, error: &str) -> Vec<String> {
        let pieces = self.prose.split([' ', '\n', '(', '`']).map(bare);
        // The object before a member has another name in each project.
        let pieces = pieces.map(|it| &it[it.rfind('.').unwrap_or(0)..]).filter(|it| it.len() > 3);
        pieces
            .filter(|it| it.contains(['.', '_', ':']) && error.contains(it))
            .take(4)
            .map(str::to_owned)
            .collect()
    }

    /// The line that the entry is most likely about, and any labelled error that it is plainly about too.
    pub fn explained<'o>(&self, lines: Vec<Line<'o>>) -> Vec<Line<'o>> {
        let is_brief = lines.len() <= 2 && lines.iter().all(|line| line.role != Role::Wrapper);
        let mut rated: Vec<_> =
            lines.into_iter().filter_map(|line| Some((self.rate(&line)?, line))).collect();
        // Banners and logs recur with every error, so the entry must vouch for such a line.
        rated.retain(|((_, shared), line)| line.role > Role::Logged || *shared > 1 || is_brief);
        rated.sort_by_key(|((rating, _), line)| (-rating, line.number));
        let rest = rated.iter().skip(1).filter(|((_, shared), line)| *shared > 1 && line.role == Role::Error);
        rated.first().into_iter().chain(rest.take(2)).map(|(_, line)| *line).collect()
    }

    /// How likely `line` is to be the one, and how many telling words it shares with the entry.
    fn rate(&self, line: &Line) -> Option<(i32, i32)> {
        const HINTS: [&str; 9] = ["help", "hint", "note", "if", "please", "see", "to", "try", "use"];
        let words = opening(line.message);
        let is_hint =
            HINTS.iter().any(|hint| words.first().is_some_and(|it| it.text.eq_ignore_ascii_case(hint)));
        let is_shared = |word: &&Word| {
            !word.is_commonplace() && terms(word.text).last().is_some_and(|term| self.terms.contains(term))
        };
        let shared = words.iter().filter(is_shared).map(|it| it.hash).collect::<FxHashSet<_>>().len() as i32;
        let role = match line.role {
            Role::Wrapper => return None,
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
