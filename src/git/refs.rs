//! Where branches point, which is read from git's files.

use super::{Repository, first_line};
use crate::files::{self, MIB};

/// The usual names of the branches that others are merged into.
const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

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

    pub fn has_branch(&self, branch: &str) -> bool {
        self.commit_of(&format!("refs/heads/{branch}")).is_some()
    }

    /// The last commits of the local branches, the latest first.
    pub fn branch_commits(&self) -> Vec<String> {
        let listed = self.run(&[
            "for-each-ref",
            "--count=50",
            "--sort=-committerdate",
            "--format=%(objectname)",
            "refs/heads",
        ]);
        listed.unwrap_or_default().lines().map(str::to_owned).collect()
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
        (!TRUNKS.iter().any(|name| self.has_branch(name))).then(|| self.first_branch())?
    }
}

/// Whether `text` is the whole hash of a commit, and so safe to give to git.
pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
