//! Finds conventions in branch names.

use std::collections::BTreeSet;

use super::conventions::{Convention, Threshold, by_frequency};
use super::subject;

/// The sample is small, because most branches are deleted once they are merged.
const THRESHOLD: Threshold = Threshold { sample: 5, percent: 80 };
const LONG_LIVED: [&str; 9] =
    ["", "HEAD", "main", "master", "trunk", "develop", "dev", "staging", "gh-pages"];
/// Prefixes of branch names that come from bots, reverts and releases.
const IGNORED_PREFIXES: [&str; 5] = ["dependabot/", "renovate/", "revert-", "release/", "release-"];
#[rustfmt::skip]
const KINDS: [&str; 13] = [
    "feature", "feat", "fix", "bugfix", "bug", "hotfix", "chore", "docs", "refactor", "test", "ci", "perf", "build",
];

/// The name of the merged branch, from a merge commit's subject.
pub fn merged_by(subject: &str) -> Option<&str> {
    match subject.strip_prefix("Merge pull request ") {
        Some(pull) => Some(pull.split_once(" from ")?.1.split_once('/')?.1),
        None => Some(subject.strip_prefix("Merge branch '")?.split_once('\'')?.0),
    }
}

pub fn conventions(names: &BTreeSet<String>) -> [Option<Convention>; 2] {
    let is_work =
        |name: &&str| !LONG_LIVED.contains(name) && !IGNORED_PREFIXES.iter().any(|it| name.starts_with(it));
    let names: Vec<&str> = names.iter().map(String::as_str).filter(is_work).collect();
    [prefix(&names), ticket(&names)]
}

fn kind_of(name: &str) -> Option<&str> {
    Some(name.split_once('/')?.0).filter(|kind| KINDS.contains(kind))
}

fn prefix(names: &[&str]) -> Option<Convention> {
    let count = THRESHOLD.count(names, |name| kind_of(name).is_some())?;
    let kinds = by_frequency(names.iter().filter_map(|name| kind_of(name))).join("/` or `");
    let text = format!("Name branches by their kind of work: {count} branches start with `{kinds}/`.");
    Some(Convention { name: "branch prefix".to_owned(), text })
}

fn ticket_of(name: &str) -> Option<&str> {
    name.split('/').find_map(|part| Some(subject::ticket(part)?.0))
}

fn ticket(names: &[&str]) -> Option<Convention> {
    let count = THRESHOLD.count(names, |name| ticket_of(name).is_some())?;
    let keys = by_frequency(names.iter().filter_map(|name| ticket_of(name)));
    let text =
        format!("Name the ticket in a branch: {count} branches have one like `{}-123`.", keys.first()?);
    Some(Convention { name: "branch ticket".to_owned(), text })
}
