//! Where branches have been, from the logs that git keeps of them and of `HEAD`.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Repository, is_commit};
use crate::files::MIB;
use crate::model::Time;

const LOG_BYTES: u64 = 4 * MIB;

/// The last commit of a branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tip {
    pub commit: String,
    /// Whether it has a commit that was made on it here. Without one, it is in its parent without having been merged.
    pub has_commits: bool,
}

/// One line of a log.
struct Move<'l> {
    old: &'l str,
    new: &'l str,
    seconds: &'l str,
    action: &'l str,
}

fn moves(log: &str) -> impl Iterator<Item = Move<'_>> {
    log.lines().filter_map(|line| {
        let (fields, action) = line.split_once('\t')?;
        let mut fields = fields.split(' ');
        Some(Move { old: fields.next()?, new: fields.next()?, seconds: fields.nth_back(1)?, action })
    })
}

impl<'l> Move<'l> {
    fn makes_commit(&self) -> bool {
        ["commit", "cherry-pick", "revert", "am"].iter().any(|verb| self.action.starts_with(verb))
    }

    fn branch_left(&self) -> Option<&'l str> {
        Some(self.action.strip_prefix("checkout: moving from ")?.split_once(" to ")?.0)
    }
}

/// Whether the moves of one branch leave it with commits of its own, which a reset can take away.
fn has_commits<'l>(moves: impl IntoIterator<Item = Move<'l>>) -> bool {
    let (mut made, mut has_commits) = (Vec::new(), false);
    for step in moves {
        if step.makes_commit() {
            made.push(step.new);
            has_commits = true;
        } else if step.old != step.new
            && ["reset", "branch: Reset"].iter().any(|it| step.action.starts_with(it))
        {
            has_commits = made.contains(&step.new);
        }
    }
    has_commits
}

impl Repository {
    fn log_of(&self, branch: &str) -> String {
        if self.has_branch(branch) {
            tail(&self.common.join("logs/refs/heads").join(branch), LOG_BYTES)
        } else {
            String::new()
        }
    }

    pub fn tip_of(&self, branch: &str) -> Option<Tip> {
        let commit = self.commit_of(&format!("refs/heads/{branch}"))?;
        Some(Tip { commit, has_commits: has_commits(moves(&self.log_of(branch))) })
    }

    /// When a branch was begun anew. One that was made from its own remote branch, or from a hash, goes on an earlier one.
    pub fn born(&self, branch: &str) -> Time {
        let log = self.log_of(branch);
        let born = moves(&log).next().and_then(|first| {
            let from = first.action.strip_prefix("branch: Created from ")?;
            let goes_on = from.ends_with(&format!("/{branch}")) || first.new.starts_with(from);
            Timestamp::from_second(first.seconds.parse().ok().filter(|_| !goes_on)?).ok()
        });
        born.map(Time::from_timestamp).unwrap_or_default()
    }

    /// Whether `branch` was begun on a commit that was made on `parent`.
    pub fn started_on(&self, branch: &str, parent: &str) -> bool {
        let (log, parents) = (self.log_of(branch), self.log_of(parent));
        moves(&log)
            .next()
            .is_some_and(|first| moves(&parents).any(|it| it.makes_commit() && it.new == first.new))
    }

    /// The branch that the repository was first left from.
    pub(super) fn first_branch(&self) -> Option<String> {
        moves(&tail(&self.common.join("logs/HEAD"), LOG_BYTES))
            .find_map(|it| it.branch_left())
            .map(str::to_owned)
    }

    /// Where a branch stood when this work tree last left it.
    pub fn last_left(&self, branch: &str) -> Option<Tip> {
        let log = tail(&self.folder.join("logs/HEAD"), LOG_BYTES);
        let (mut commit, mut own, mut visit) = (None, Vec::new(), Vec::new());
        for step in moves(&log) {
            match step.branch_left() {
                Some(left) if left == branch => {
                    commit = Some(step.old).filter(|it| is_commit(it));
                    own.append(&mut visit);
                }
                Some(_) => visit.clear(),
                None => visit.push(step),
            }
        }
        Some(Tip { commit: commit?.to_owned(), has_commits: has_commits(own) })
    }

    /// What a branch that is gone was renamed to. Its log went along, and that of `HEAD` outlasts it.
    pub fn new_name_of(&self, branch: &str) -> Option<String> {
        let renamed = format!("Branch: renamed refs/heads/{branch} to refs/heads/");
        let mut pending = vec![self.folder.join("logs/HEAD"), self.common.join("logs/refs/heads")];
        while let Some(path) = pending.pop() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|item| item.path()));
            let log = if path.is_file() { tail(&path, LOG_BYTES) } else { continue };
            if let Some(name) = moves(&log).filter_map(|it| it.action.strip_prefix(&renamed)).last() {
                return Some(name.to_owned());
            }
        }
        None
    }
}

/// The last `bytes` of a log. Empty if there is none.
pub(super) fn tail(path: &Path, bytes: u64) -> String {
    let mut end = Vec::new();
    let _ = File::open(path).and_then(|mut log| {
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(bytes)))?;
        log.take(bytes).read_to_end(&mut end)
    });
    String::from_utf8_lossy(&end).into_owned()
}
