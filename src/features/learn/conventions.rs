//! Finds conventions in commits and pull request titles, and counts the evidence for each.

use std::collections::BTreeMap;

use super::subject::{self, Prefixed};
use crate::git::Commit;

/// A convention that most of the history follows.
#[derive(Debug)]
pub struct Convention {
    /// Identifies the convention across runs, so it contains no counts.
    pub name: String,
    /// The rule and its evidence.
    pub text: String,
}

/// A convention needs at least `sample` cases, of which at least `percent` follow it.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub sample: usize,
    pub percent: usize,
}

/// For prefixes and trailers, which nobody writes by chance.
const DELIBERATE: Threshold = Threshold { sample: 20, percent: 80 };
/// Stricter, because capitalisation and length often agree by chance.
const STYLE: Threshold = Threshold { sample: 20, percent: 95 };

impl Threshold {
    /// A count such as `184 of 200`, if enough of `cases` follow the convention.
    pub fn count<T>(self, cases: &[T], follows: impl Fn(&T) -> bool) -> Option<String> {
        let (kept, all) = (cases.iter().filter(|case| follows(case)).count(), cases.len());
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

/// How titles begin: with a prefix, a capital or lower case. Only the first form that holds is reported.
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
    let count_case = |case: fn(char) -> bool| {
        STYLE.count(titles, |it| it.starts_with(case) && !typed(it) && subject::ticket(it).is_none())
    };
    if let Some(count) = count_case(char::is_uppercase) {
        return Some(of.convention("capital", "capitalised", &count, "start with a capital letter"));
    }
    let count = count_case(char::is_lowercase)?;
    Some(of.convention("lower case", "uncapitalised", &count, "start in lower case"))
}

pub fn ticket(of: Titles, titles: &[&str]) -> Option<Convention> {
    let count = DELIBERATE.count(titles, |title| subject::ticket(title).is_some())?;
    let keys = by_frequency(titles.iter().filter_map(|title| Some(subject::ticket(title)?.0)));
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

/// The distinct `words`, the most frequent first.
pub fn by_frequency<'w>(words: impl Iterator<Item = &'w str>) -> Vec<&'w str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    let mut words: Vec<&str> = counts.keys().copied().collect();
    words.sort_by_key(|word| std::cmp::Reverse(counts[word]));
    words
}
