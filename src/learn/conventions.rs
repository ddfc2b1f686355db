//! The habits that commits and pull requests keep to, each with its count.

use std::collections::BTreeMap;

use super::subject::{self, Prefixed};
use crate::git::Commit;

/// A habit that the history bears out.
#[derive(Debug)]
pub struct Convention {
    /// The same whatever the counts are.
    pub name: String,
    /// The rule and its evidence.
    pub text: String,
}

/// What a habit takes: so many cases, of which so many in a hundred keep to it.
#[derive(Clone, Copy)]
pub struct Bar {
    pub sample: usize,
    pub percent: usize,
}

/// Nobody writes a prefix or a trailer by chance.
const DELIBERATE: Bar = Bar { sample: 20, percent: 80 };
/// Case and length often agree by chance.
const STYLE: Bar = Bar { sample: 20, percent: 95 };

impl Bar {
    /// `184 of 200`, if enough of `cases` keep to the habit.
    pub fn count<T>(self, cases: &[T], keeps: impl Fn(&T) -> bool) -> Option<String> {
        let (kept, all) = (cases.iter().filter(|case| keeps(case)).count(), cases.len());
        (all >= self.sample && kept * 100 >= all * self.percent).then(|| format!("{kept} of {all}"))
    }
}

#[derive(Clone, Copy)]
pub enum Titles {
    Commits,
    PullRequests,
}

impl Titles {
    fn convention(self, name: &str, rule: &str, count: &str, evidence: &str) -> Convention {
        let (of, written, counted) = match self {
            Self::Commits => ("commit", "commit subjects", "subjects"),
            Self::PullRequests => ("pull request", "pull request titles", "merged titles"),
        };
        let text = format!("Write {written} {rule}: {count} {counted} {evidence}.");
        Convention { name: format!("{of} {name}"), text }
    }
}

/// How titles open. The forms rule each other out, so there is at most one.
pub fn form(of: Titles, titles: &[&str]) -> Option<Convention> {
    let typed = |title: &str| Prefixed::of(title).is_some_and(|it| it.is_conventional());
    if let Some(count) = DELIBERATE.count(titles, |title| typed(title)) {
        let scoped = titles.iter().filter(|title| Prefixed::of(title).is_some_and(|it| it.has_scope)).count();
        let evidence = match scoped {
            0 => "are `type: ...`",
            _ if scoped == titles.len() => "are `type(scope): ...`",
            _ => "are `type(scope): ...` or `type: ...`",
        };
        return Some(of.convention("conventional", "as conventional commits", &count, evidence));
    }
    if let Some(count) = DELIBERATE.count(titles, |title| Prefixed::of(title).is_some()) {
        return Some(of.convention("area", "with a prefix", &count, "are `area: ...`"));
    }
    let opens = |case: fn(char) -> bool| {
        STYLE.count(titles, |it| it.starts_with(case) && !typed(it) && subject::ticket(it).is_none())
    };
    if let Some(count) = opens(char::is_uppercase) {
        return Some(of.convention("capital", "capitalised", &count, "start with a capital letter"));
    }
    Some(of.convention("lower case", "uncapitalised", &opens(char::is_lowercase)?, "start in lower case"))
}

pub fn ticket(of: Titles, titles: &[&str]) -> Option<Convention> {
    let count = DELIBERATE.count(titles, |title| subject::ticket(title).is_some())?;
    let keys = commonest(titles.iter().filter_map(|title| Some(subject::ticket(title)?.0)));
    let evidence = format!("start with one like `{}-123`", keys.first()?);
    Some(of.convention("ticket", "with the ticket first", &count, &evidence))
}

/// The tighter of the two usual limits that holds.
pub fn length(subjects: &[&str]) -> Option<Convention> {
    [50, 72].into_iter().find_map(|limit| {
        let count = STYLE.count(subjects, |subject| subject.chars().count() <= limit)?;
        Some(Titles::Commits.convention("length", &format!("in at most {limit} characters"), &count, "fit"))
    })
}

pub fn sign_off(commits: &[Commit]) -> Option<Convention> {
    let is_signed = |commit: &Commit| commit.body.lines().any(|line| line.starts_with("Signed-off-by: "));
    let count = DELIBERATE.count(commits, is_signed)?;
    let text = format!("Sign off commits with `git commit -s`: {count} commits have `Signed-off-by`.");
    Some(Convention { name: "commit sign-off".to_owned(), text })
}

/// Each of `words` once, the most frequent first.
pub fn commonest<'w>(words: impl Iterator<Item = &'w str>) -> Vec<&'w str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    let mut words: Vec<&str> = counts.keys().copied().collect();
    words.sort_by_key(|word| std::cmp::Reverse(counts[word]));
    words
}
