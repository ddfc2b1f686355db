//! Finds conventions, reverts and fixes in a repository's history. This module does no I/O.

use std::collections::BTreeSet;

use super::commits::CommitEntries;
use super::conventions::{self, Convention, Titles};
use super::{branches, subject};
use crate::git::{Commit, PullRequest};

/// Only this many of the latest commits count for conventions, because habits change.
const SAMPLE: usize = 200;

/// Accumulates commits, branch names and pull requests.
#[derive(Default)]
pub struct History {
    pub commits: usize,
    sample: Vec<Commit>,
    branches: BTreeSet<String>,
    pull_titles: Vec<String>,
    commit_entries: CommitEntries,
}

impl History {
    /// Commits must be added newest first.
    pub fn add_commit(&mut self, commit: Commit) {
        self.commits += 1;
        if is_bot(&commit.author) {
            return;
        }
        if commit.is_merge {
            return self.branches.extend(branches::merged_by(&commit.subject).map(str::to_owned));
        }
        self.commit_entries.add(&commit);
        if self.sample.len() < SAMPLE && !subject::is_generated(&commit.subject) {
            self.sample.push(commit);
        }
    }

    pub fn add_branches(&mut self, names: Vec<String>) {
        self.branches.extend(names);
    }

    pub fn add_pull_request(&mut self, pull: PullRequest) {
        if !is_bot(&pull.author()) && !subject::is_generated(&pull.title) {
            self.pull_titles.push(pull.title);
            self.branches.insert(pull.branch);
        }
    }

    pub fn conventions(&self) -> Vec<Convention> {
        let subjects: Vec<&str> = self.sample.iter().map(|commit| &*commit.subject).collect();
        let titles: Vec<&str> = self.pull_titles.iter().map(String::as_str).collect();
        let found = [
            conventions::form(Titles::Commits, &subjects),
            conventions::ticket(Titles::Commits, &subjects),
            conventions::length(&subjects),
            conventions::sign_off(&self.sample),
            conventions::form(Titles::PullRequests, &titles),
            conventions::ticket(Titles::PullRequests, &titles),
        ];
        found.into_iter().chain(branches::conventions(&self.branches)).flatten().collect()
    }

    pub fn commit_entries(&self) -> &CommitEntries {
        &self.commit_entries
    }

    pub fn into_commit_entries(self) -> CommitEntries {
        self.commit_entries
    }
}

fn is_bot(author: &str) -> bool {
    let author = author.to_lowercase();
    let mut words = author.split(|c: char| !c.is_alphanumeric());
    author.contains("github-actions") || words.any(|word| matches!(word, "bot" | "dependabot" | "renovate"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(runs: &[(usize, &str, &str)]) -> History {
        let mut history = History::default();
        for &(count, author, subject) in runs {
            let commit = Commit { author: author.into(), subject: subject.into(), ..Commit::default() };
            (0..count).for_each(|_| history.add_commit(commit.clone()));
        }
        history
    }

    fn names(runs: &[(usize, &str, &str)]) -> Vec<String> {
        history(runs).conventions().into_iter().map(|convention| convention.name).collect()
    }

    #[test]
    fn a_convention_needs_a_sample_and_a_share() {
        assert!(names(&[(19, "Ann", "feat: add")]).is_empty());
        assert_eq!(names(&[(20, "Ann", "feat: add")]), ["commit conventional", "commit length"]);
        assert_eq!(names(&[(15, "Ann", "feat: add"), (15, "Ann", "Add it")]), ["commit length"]);
    }

    #[test]
    fn each_form_of_subject_is_told_from_the_others() {
        for (subject, name) in [
            ("feat(api)!: drop v1", "commit conventional"),
            ("net/http: close idle sockets", "commit area"),
            ("[PAY-12] Add refunds", "commit ticket"),
            ("Add refunds", "commit capital"),
            ("UTF-8 names work", "commit capital"),
            ("add refunds", "commit lower case"),
        ] {
            assert_eq!(names(&[(30, "Ann", subject)]), [name, "commit length"], "{subject}");
        }
    }

    #[test]
    fn bots_reverts_and_old_habits_do_not_count() {
        let runs = [
            (300, "dependabot[bot] <1@example.com>", "chore(deps): bump"),
            (50, "Ann", "Revert \"Add it\""),
            (200, "Talbot", "add it"),
            (900, "Ann", "feat: add it"),
        ];
        assert!(history(&runs).conventions()[0].text.contains("200 of 200 subjects start in lower case"));
    }

    #[test]
    fn only_what_was_not_undone_is_a_step() {
        let texts = |subjects: &[&str]| -> Vec<String> {
            let runs: Vec<_> = subjects.iter().map(|&subject| (1, "Ann", subject)).collect();
            history(&runs)
                .commit_entries()
                .found
                .iter()
                .map(|step| format!("{}: {}", step.kind, step.subject))
                .collect()
        };
        assert_eq!(texts(&["Revert \"Fix it\" (#7)", "Fix it"]), ["attempt: Fix it"]);
        for again in ["Reapply \"Fix it\"", "Revert \"Revert \"Fix it\"\""] {
            assert_eq!(texts(&[again, "Revert \"Fix it\"", "Fix it"]), ["fix: Fix it"]);
        }
        for revert in ["Revert \"Fix it\" (#13)", "revert: Fix it (#13)", "revert: \"Fix it\" (#13)"] {
            assert_eq!(texts(&[revert, "Fix it (#12)"]), ["attempt: Fix it"]);
            assert_eq!(
                texts(&[&format!("Revert \"{revert}\""), revert, "Fix it (#12)"]),
                ["fix: Fix it (#12)"]
            );
        }
        assert_eq!(
            texts(&["Revert \"Fix it (#1)\" (#3)", "Fix it (#2)", "Fix it (#1)"]),
            ["attempt: Fix it (#1)", "fix: Fix it (#2)"]
        );
        assert_eq!(
            texts(&["Revert \"Reapply \"Fix it\"\"", "Reapply \"Fix it\"", "Revert \"Fix it\"", "Fix it"]),
            ["attempt: Fix it"]
        );
    }
}
