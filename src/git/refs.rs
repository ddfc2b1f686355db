//! Where branches point, and where they have been. It is read from git's files.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::{Repository, first_line};
use crate::files::{self, MIB};

/// The usual names of the branches that others are merged into.
const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

/// The last commit of a branch.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Tip {
    pub commit: String,
    /// Whether a commit was made on it here. Without one, it is in its parent without having been merged.
    pub has_commits: bool,
}

impl Repository {
    /// The commit that a full name, such as `refs/heads/main`, points to.
    pub fn commit_of(&self, name: &str) -> Option<String> {
        if name.contains("..") || name.contains('\\') {
            return None;
        }
        let packed = || {
            let all = files::read_text(&self.common.join("packed-refs"), 128 * MIB).ok()?;
            all.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix(' ')).map(str::to_owned)
        };
        let commit = if self.common.join("reftable").exists() {
            self.run(&["rev-parse", "-q", "--verify", name]).map(|it| it.trim().to_owned())
        } else {
            first_line(&self.common.join(name)).or_else(packed)
        };
        commit.filter(|it| is_commit(it))
    }

    pub fn head(&self) -> Option<String> {
        match self.branch() {
            Some(branch) => self.commit_of(&format!("refs/heads/{branch}")),
            None => first_line(&self.folder.join("HEAD")).filter(|it| is_commit(it)),
        }
    }

    pub fn tip_of(&self, branch: &str) -> Option<Tip> {
        let commit = self.commit_of(&format!("refs/heads/{branch}"))?;
        let log = tail(&self.common.join("logs/refs/heads").join(branch), MIB);
        Some(Tip { commit, has_commits: log.lines().filter_map(action).any(makes_commit) })
    }

    /// Whether other branches are merged into this one.
    pub fn is_trunk(&self, branch: &str) -> bool {
        TRUNKS.contains(&branch) || self.other_trunk().is_some_and(|other| other == branch)
    }

    /// The commits of the trunks, here and on `origin`.
    pub fn trunk_commits(&self) -> Vec<String> {
        let names = TRUNKS.into_iter().map(str::to_owned).chain(self.other_trunk());
        let refs =
            names.flat_map(|name| [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")]);
        let mut commits: Vec<String> = refs.filter_map(|name| self.commit_of(&name)).collect();
        commits.sort();
        commits.dedup();
        commits
    }

    /// The remote's default branch, or else the one that the repository began on if it has none of the usual.
    fn other_trunk(&self) -> Option<String> {
        if let Some(line) = first_line(&self.common.join("refs/remotes/origin/HEAD")) {
            return line.strip_prefix("ref: refs/remotes/origin/").map(str::to_owned);
        }
        if TRUNKS.iter().any(|name| self.commit_of(&format!("refs/heads/{name}")).is_some()) {
            return None;
        }
        let log = tail(&self.common.join("logs/HEAD"), 4 * MIB);
        log.lines().filter_map(action).find_map(branch_left).map(str::to_owned)
    }

    /// Where a branch stood when this work tree last left it.
    pub fn last_left(&self, branch: &str) -> Option<Tip> {
        let (mut tip, mut has_commits, mut has_committed) = (None, false, false);
        for line in tail(&self.folder.join("logs/HEAD"), 4 * MIB).lines() {
            let Some(action) = action(line) else { continue };
            has_committed |= makes_commit(action);
            if let Some(left) = branch_left(action) {
                if left == branch {
                    has_commits |= has_committed;
                    tip = line.split(' ').next().filter(|it| is_commit(it)).map(str::to_owned);
                }
                has_committed = false;
            }
        }
        Some(Tip { commit: tip?, has_commits })
    }

    /// What a branch that is gone has been renamed to.
    pub fn new_name_of(&self, branch: &str) -> Option<String> {
        let log = tail(&self.folder.join("logs/HEAD"), 4 * MIB);
        let renames = log.lines().filter_map(|line| {
            action(line)?.strip_prefix("Branch: renamed refs/heads/")?.split_once(" to refs/heads/")
        });
        let now = renames.fold(branch, |name, (old, new)| if old == name { new } else { name });
        (now != branch).then(|| now.to_owned())
    }
}

/// Whether `text` is the whole hash of a commit, and so safe to give to git.
pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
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

fn action(line: &str) -> Option<&str> {
    Some(line.split_once('\t')?.1)
}

fn makes_commit(action: &str) -> bool {
    ["commit", "cherry-pick", "revert", "am"].iter().any(|verb| action.starts_with(verb))
}

fn branch_left(action: &str) -> Option<&str> {
    Some(action.strip_prefix("checkout: moving from ")?.split_once(" to ")?.0)
}
