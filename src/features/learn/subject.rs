//! Parses a commit's subject or a pull request's title.

/// The types of conventional commits.
#[rustfmt::skip]
const TYPES: [&str; 11] =
    ["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];
const FIX_WORDS: [&str; 5] = ["fix", "fixes", "fixed", "bugfix", "hotfix"];
const REDO_WORDS: [&str; 5] = ["reland", "re-land", "reapply", "re-apply", "redo"];
/// Names that look like ticket keys but are not, as in `UTF-8`.
const STANDARDS: [&str; 8] = ["UTF", "SHA", "ISO", "RFC", "CVE", "AES", "HTTP", "PEP"];

/// A subject of the form `word(scope)!: rest`.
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

/// The ticket key at the start of `text`, such as `PAY` in `[PAY-12] Refund`, and the text after it.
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

/// The net effect on a change of a revert, or of a revert of a revert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RevertEffect {
    Reverted,
    Reapplied,
}

/// For a revert, however deeply nested: its net effect on the original change, and that change's subject.
pub fn revert_effect(subject: &str) -> Option<(RevertEffect, &str)> {
    let (mut is_undone, mut change) = strip_revert(subject)?;
    while let Some((undoes, inner)) = strip_revert(change) {
        (is_undone, change) = (is_undone != undoes, inner);
    }
    Some((if is_undone { RevertEffect::Reverted } else { RevertEffect::Reapplied }, change))
}

/// Strips one `Revert "…"` (true) or `Reapply "…"` (false), and returns the subject inside it.
fn strip_revert(subject: &str) -> Option<(bool, &str)> {
    fn quoted(text: &str) -> Option<&str> {
        Some(text.strip_prefix('"')?.rsplit_once('"')?.0)
    }
    if let Some(again) = subject.strip_prefix("Reapply ").and_then(quoted) {
        return Some((false, again));
    }
    let typed = || {
        let rest = Prefixed::of(subject).filter(|it| it.word.eq_ignore_ascii_case("revert"))?.rest;
        // Without quotes, a trailing pull request number may belong to the revert itself.
        Some(quoted(rest).unwrap_or(strip_pr_number(rest)))
    };
    Some((true, subject.strip_prefix("Revert ").and_then(quoted).or_else(typed)?))
}

/// The subject of the change that `Reland "…"` or `Redo: …` makes again, or else `subject` itself.
pub fn strip_redo(subject: &str) -> &str {
    let is_redo =
        |word: &str| REDO_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word.trim_end_matches(':')));
    let change = strip_pr_number(subject).split_once(' ').filter(|(word, _)| is_redo(word));
    change.map_or(subject, |(_, change)| change.trim_matches('"'))
}

/// Strips the ` (#12)` or ` (!12)` that GitHub or GitLab adds when it merges.
pub fn strip_pr_number(mut subject: &str) -> &str {
    while let Some((before, number)) = subject.strip_suffix(')').and_then(|it| it.rsplit_once(" ("))
        && number.strip_prefix(['#', '!']).is_some_and(|digits| digits.parse::<u64>().is_ok())
    {
        subject = before;
    }
    subject
}

/// Whether two subjects are equal, apart from pull request numbers that one of them lacks.
pub fn is_same_change(a: &str, b: &str) -> bool {
    strip_pr_number(a) == strip_pr_number(b) && (a.starts_with(b) || b.starts_with(a))
}

/// Whether git or a code host generated the subject, so that it shows nothing of the team's conventions.
pub fn is_generated(subject: &str) -> bool {
    let prefixes = ["fixup! ", "squash! ", "amend! ", "Merge branch ", "Merge pull request "];
    subject.is_empty() || strip_revert(subject).is_some() || prefixes.iter().any(|it| subject.starts_with(it))
}

/// Whether the subject starts with a word such as `fix`, followed by what was fixed.
pub fn is_fix(subject: &str) -> bool {
    let subject = ticket(subject).map_or(subject, |(_, rest)| rest);
    let is_fix_word = |word: &str| FIX_WORDS.iter().any(|fix| word.eq_ignore_ascii_case(fix));
    let starts_with_fix =
        |text: &str| text.split_once(' ').is_some_and(|(word, _)| is_fix_word(word.trim_matches(['[', ']'])));
    match Prefixed::of(subject) {
        Some(prefixed) => {
            is_fix_word(prefixed.word) || (!prefixed.is_conventional() && starts_with_fix(prefixed.rest))
        }
        None => starts_with_fix(subject),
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
