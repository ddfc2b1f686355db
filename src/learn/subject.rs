//! The parts of a commit's subject or a pull request's title.

/// The types of conventional commits.
#[rustfmt::skip]
const TYPES: [&str; 11] =
    ["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];
const FIX_WORDS: [&str; 5] = ["fix", "fixes", "fixed", "bugfix", "hotfix"];
/// What looks like the key of a ticket, and is not.
const STANDARDS: [&str; 8] = ["UTF", "SHA", "ISO", "RFC", "CVE", "AES", "HTTP", "PEP"];

/// `word(scope)!: rest`.
pub struct Prefixed<'s> {
    pub word: &'s str,
    pub has_scope: bool,
    rest: &'s str,
}

impl<'s> Prefixed<'s> {
    pub fn of(subject: &'s str) -> Option<Self> {
        let (prefix, rest) = subject.split_once(": ")?;
        let prefix = prefix.trim_end_matches('!');
        let scoped = prefix.strip_suffix(')').and_then(|prefix| prefix.split_once('('));
        let word = scoped.map_or(prefix, |(word, _)| word);
        let is_word = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/-_.".contains(c));
        (is_word && ticket(word).is_none()).then_some(Self { word, has_scope: scoped.is_some(), rest })
    }

    pub fn is_conventional(&self) -> bool {
        TYPES.contains(&self.word)
    }
}

/// The key of the ticket that opens `text`, as `PAY` in `[PAY-12] Refund`, and what follows it.
pub fn ticket(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = text.trim_start_matches('[').split_once('-')?;
    let is_key = (2..=10).contains(&key.len())
        && key.starts_with(|c: char| c.is_ascii_uppercase())
        && key.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
        && !STANDARDS.contains(&key);
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_number = after.len() < rest.len() && !after.starts_with(char::is_alphanumeric);
    (is_key && is_number).then(|| (key, after.trim_start_matches([']', ':', '-', ' '])))
}

/// What a revert, or a revert of one, leaves of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Undone,
    Reapplied,
}

/// For a revert at any depth, what it does to the first change, and that change's subject.
pub fn turn(subject: &str) -> Option<(Turn, &str)> {
    let (mut is_undone, mut change) = peel(subject)?;
    while let Some((undoes, inner)) = peel(change) {
        (is_undone, change) = (is_undone != undoes, inner);
    }
    Some((if is_undone { Turn::Undone } else { Turn::Reapplied }, change))
}

/// Whether it undoes the subject that it quotes, and that subject.
fn peel(subject: &str) -> Option<(bool, &str)> {
    fn quoted(text: &str) -> Option<&str> {
        Some(text.strip_prefix('"')?.rsplit_once('"')?.0)
    }
    if let Some(again) = subject.strip_prefix("Reapply ").and_then(quoted) {
        return Some((false, again));
    }
    let typed = || {
        let rest = Prefixed::of(subject).filter(|it| it.word.eq_ignore_ascii_case("revert"))?.rest;
        // Without quotes, the number may be the revert's own.
        Some(quoted(rest).unwrap_or(unnumbered(rest)))
    };
    Some((true, subject.strip_prefix("Revert ").and_then(quoted).or_else(typed)?))
}

/// Without the ` (#12)` or ` (!12)` that a forge adds when it merges.
pub fn unnumbered(mut subject: &str) -> &str {
    while let Some((before, number)) = subject.strip_suffix(')').and_then(|it| it.rsplit_once(" ("))
        && number.strip_prefix(['#', '!']).is_some_and(|digits| digits.parse::<u64>().is_ok())
    {
        subject = before;
    }
    subject
}

/// Whether two subjects differ only by numbers that one of them lacks.
pub fn is_same_change(a: &str, b: &str) -> bool {
    unnumbered(a) == unnumbered(b) && (a.starts_with(b) || b.starts_with(a))
}

/// Whether git or a forge worded it, so that it says nothing of people's habits.
pub fn is_generated(subject: &str) -> bool {
    let openings = ["fixup! ", "squash! ", "amend! ", "Merge branch ", "Merge pull request "];
    subject.is_empty() || peel(subject).is_some() || openings.iter().any(|it| subject.starts_with(it))
}

/// Whether it says that it fixes something, and what.
pub fn is_fix(subject: &str) -> bool {
    let subject = ticket(subject).map_or(subject, |(_, rest)| rest);
    let is_fix_word = |word: &str| FIX_WORDS.iter().any(|fix| word.eq_ignore_ascii_case(fix));
    let opens_so =
        |text: &str| text.split_once(' ').is_some_and(|(word, _)| is_fix_word(word.trim_matches(['[', ']'])));
    match Prefixed::of(subject) {
        Some(prefixed) => {
            is_fix_word(prefixed.word) || (!prefixed.is_conventional() && opens_so(prefixed.rest))
        }
        None => opens_so(subject),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_says_so_first() {
        for subject in
            ["fix(db)!: close it", "Fixed the leak", "PAY-1: Fix it", "net: fix a race", "[fix] a race"]
        {
            assert!(is_fix(subject), "{subject}");
        }
        for subject in
            ["fix", "Fixtures move", "Fixed-width text", "docs: fix a typo", "fixup! Fix it", "Add a fix"]
        {
            assert!(!is_fix(subject), "{subject}");
        }
    }
}
