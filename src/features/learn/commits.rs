//! Turns reverts into failed attempts, and fix commits into fixes.

use rustc_hash::FxHashMap;

use super::redone::LaterCommits;
use super::subject::{self, RevertEffect};
use crate::git::Commit;
use crate::model::{Kind, Time};

/// A commit that should be recorded as an entry.
#[derive(Debug)]
pub struct CommitEntry {
    /// An attempt or a fix.
    pub kind: Kind,
    /// The subject of the fix, or of the change that was reverted.
    pub subject: String,
    /// What the commit's author wrote below the subject.
    pub reason: String,
    pub commit: Commit,
}

/// The facts that identify a commit even after an amend or a rebase has changed its hash.
#[derive(Debug)]
pub struct CommitIdentity {
    pub hash: String,
    pub authored_at: Time,
    pub subject: String,
    pub diff_hash: Option<u64>,
}

impl CommitIdentity {
    pub fn of(commit: &Commit) -> Self {
        let Commit { hash, authored_at: written, subject, diff_hash: diff, .. } = commit;
        Self { hash: hash.clone(), authored_at: *written, subject: subject.clone(), diff_hash: *diff }
    }
}

/// Each list is newest first.
#[derive(Default)]
pub struct CommitEntries {
    pub found: Vec<CommitEntry>,
    /// The subject and time of each change that was reapplied after a revert.
    pub reapplied: Vec<(String, Time)>,
    /// The subject and time of each revert whose change an ordinary commit has made again.
    pub redone: Vec<(String, Time)>,
    /// The commits that are neither reverts nor unreverted fixes.
    pub others: Vec<CommitIdentity>,
    /// The latest revert or reapply of each change whose own commit has not been seen yet. The key is the
    /// subject without pull request numbers.
    pending_reverts: FxHashMap<String, Vec<(RevertEffect, String)>>,
    later: LaterCommits,
}

impl CommitEntries {
    /// Commits must be added newest first. A fix that was later reverted is not recorded as a fix, and a
    /// change that was later reapplied or redone is not recorded as a failed attempt.
    pub fn add(&mut self, commit: &Commit) {
        let step = |kind, subject: &str| CommitEntry {
            kind,
            subject: subject.to_owned(),
            reason: reason(&commit.body),
            commit: commit.clone(),
        };
        if let Some((effect, change)) = subject::revert_effect(&commit.subject) {
            let later = self.pending_reverts.entry(subject::strip_pr_number(change).to_owned()).or_default();
            if !later.iter().any(|(_, it)| subject::is_same_change(it, change)) {
                later.push((effect, change.to_owned()));
                let is_reverted_later = |it: &CommitEntry| {
                    it.kind == Kind::Attempt && subject::is_same_change(&it.subject, change)
                };
                match effect {
                    RevertEffect::Reapplied => {}
                    _ if !self.later.redo(change, commit) => self.found.push(step(Kind::Attempt, change)),
                    _ if self.found.iter().any(is_reverted_later) => {}
                    _ => self.redone.push((change.to_owned(), commit.authored_at)),
                }
            }
            self.reapplied
                .extend((effect == RevertEffect::Reapplied).then(|| (change.to_owned(), commit.authored_at)));
            return;
        }
        self.later.add(commit);
        let last_effect =
            self.pending_reverts.get_mut(subject::strip_pr_number(&commit.subject)).and_then(|later| {
                let at = later.iter().position(|(_, it)| subject::is_same_change(it, &commit.subject))?;
                Some(later.remove(at).0)
            });
        if last_effect != Some(RevertEffect::Reverted) && subject::is_fix(&commit.subject) {
            self.found.push(step(Kind::Fix, &commit.subject));
        } else {
            self.others.push(CommitIdentity::of(commit));
        }
    }
}

/// A commit's body, without its trailers and the lines that git wrote.
fn reason(body: &str) -> String {
    let is_trailer = |line: &str| {
        let key = line.split_once(": ").map_or("", |(key, _)| key).to_lowercase();
        !key.contains(' ') && (key.ends_with("-by") || key == "change-id")
    };
    let lines = body.lines().filter(|line| !is_trailer(line) && !line.starts_with("(cherry picked from"));
    let own = lines.map(|line| match line.strip_prefix("This reverts commit ") {
        Some(rest) => {
            rest.trim_start_matches(|c: char| c.is_ascii_hexdigit()).trim_start_matches(['.', ',', ' '])
        }
        None => line,
    });
    own.collect::<Vec<_>>().join("\n").trim().to_owned()
}
