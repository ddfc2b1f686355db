//! The history of branches, read from their reflogs and from that of `HEAD`.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Repository;
use super::refs::is_commit;
use crate::model::Time;
use crate::os::files::MIB;

const LOG_BYTES: u64 = 4 * MIB;
const LAST_LINE_BYTES: u64 = 16 << 10;

/// How the last commit replaced an earlier one.
#[derive(Debug)]
pub enum Rewrite {
    /// Holds the hash of the replaced commit.
    Amend(String),
    Rebase,
}

/// The last commit of a branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tip {
    pub commit: String,
    /// Whether a commit was made on the branch in this clone. A branch without one is an ancestor of its
    /// parent branch, although it was never merged.
    pub has_commits: bool,
}

struct ReflogEntry<'l> {
    old: &'l str,
    new: &'l str,
    seconds: &'l str,
    action: &'l str,
}

fn entries(log: &str) -> impl Iterator<Item = ReflogEntry<'_>> {
    log.lines().filter_map(|line| {
        let (fields, action) = line.split_once('\t')?;
        let mut fields = fields.split(' ');
        Some(ReflogEntry { old: fields.next()?, new: fields.next()?, seconds: fields.nth_back(1)?, action })
    })
}

impl<'l> ReflogEntry<'l> {
    fn makes_commit(&self) -> bool {
        ["commit", "cherry-pick", "revert", "am"].iter().any(|verb| self.action.starts_with(verb))
    }

    fn is_reset(&self) -> bool {
        self.action.starts_with("reset") || self.action.starts_with("branch: Reset")
    }

    fn switched_from(&self) -> Option<&'l str> {
        Some(self.action.strip_prefix("checkout: moving from ")?.split_once(" to ")?.0)
    }
}

/// Whether a branch has commits of its own after these reflog entries. A reset can remove them.
fn has_commits<'l>(entries: impl IntoIterator<Item = ReflogEntry<'l>>) -> bool {
    let (mut made, mut has_commits) = (Vec::new(), false);
    for entry in entries {
        if entry.makes_commit() {
            made.push(entry.new);
            has_commits = true;
        } else if entry.is_reset() && entry.old != entry.new {
            has_commits = made.contains(&entry.new);
        }
    }
    has_commits
}

impl Repository {
    /// `None` for a new commit, or if `HEAD` has no reflog.
    pub fn last_rewrite(&self) -> Option<Rewrite> {
        let tail = tail(&self.folder.join("logs/HEAD"), LAST_LINE_BYTES);
        let (hashes, action) = tail.lines().last()?.split_once('\t')?;
        if action.starts_with("commit (amend)") {
            return Some(Rewrite::Amend(hashes.split(' ').next()?.to_owned()));
        }
        action.starts_with("rebase").then_some(Rewrite::Rebase)
    }

    fn reflog_of(&self, branch: &str) -> String {
        let path = self.common.join("logs/refs/heads").join(branch);
        if self.has_branch(branch) { tail(&path, LOG_BYTES) } else { String::new() }
    }

    pub fn tip_of(&self, branch: &str) -> Option<Tip> {
        let commit = self.commit_of(&format!("refs/heads/{branch}"))?;
        Some(Tip { commit, has_commits: has_commits(entries(&self.reflog_of(branch))) })
    }

    /// When the branch was created. One created from its own remote branch or from a hash continues an
    /// earlier branch, and gets the default time.
    pub fn branch_created_at(&self, branch: &str) -> Time {
        let log = self.reflog_of(branch);
        let created = entries(&log).next().and_then(|first| {
            let from = first.action.strip_prefix("branch: Created from ")?;
            let continues = from.ends_with(&format!("/{branch}")) || first.new.starts_with(from);
            Timestamp::from_second(first.seconds.parse().ok().filter(|_| !continues)?).ok()
        });
        created.map(Time::from_timestamp).unwrap_or_default()
    }

    /// Whether `branch` was created at a commit that was made on `parent`.
    pub fn branched_from(&self, branch: &str, parent: &str) -> bool {
        let (log, parents) = (self.reflog_of(branch), self.reflog_of(parent));
        let Some(first) = entries(&log).next() else { return false };
        entries(&parents).any(|it| it.makes_commit() && it.new == first.new)
    }

    /// The first branch that `HEAD` ever switched away from.
    pub(super) fn first_branch(&self) -> Option<String> {
        let log = tail(&self.common.join("logs/HEAD"), LOG_BYTES);
        entries(&log).find_map(|it| it.switched_from()).map(str::to_owned)
    }

    /// The branch's tip at the time when this work tree last switched away from it.
    pub fn tip_at_last_switch(&self, branch: &str) -> Option<Tip> {
        let log = tail(&self.folder.join("logs/HEAD"), LOG_BYTES);
        let (mut commit, mut own, mut visit) = (None, Vec::new(), Vec::new());
        for entry in entries(&log) {
            match entry.switched_from() {
                Some(left) if left == branch => {
                    commit = Some(entry.old).filter(|it| is_commit(it));
                    own.append(&mut visit);
                }
                Some(_) => visit.clear(),
                None => visit.push(entry),
            }
        }
        Some(Tip { commit: commit?.to_owned(), has_commits: has_commits(own) })
    }

    /// The new name of a renamed branch. The rename is in the new branch's reflog, and in that of `HEAD`.
    pub fn new_name_of(&self, branch: &str) -> Option<String> {
        let renamed = format!("Branch: renamed refs/heads/{branch} to refs/heads/");
        let mut pending = vec![self.folder.join("logs/HEAD"), self.common.join("logs/refs/heads")];
        while let Some(path) = pending.pop() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|item| item.path()));
            let log = if path.is_file() { tail(&path, LOG_BYTES) } else { continue };
            if let Some(name) = entries(&log).filter_map(|it| it.action.strip_prefix(&renamed)).last() {
                return Some(name.to_owned());
            }
        }
        None
    }
}

/// The last `bytes` of a file. Empty if the file is missing.
fn tail(path: &Path, bytes: u64) -> String {
    let mut end = Vec::new();
    let _ = File::open(path).and_then(|mut log| {
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(bytes)))?;
        log.take(bytes).read_to_end(&mut end)
    });
    String::from_utf8_lossy(&end).into_owned()
}
