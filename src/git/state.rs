//! A work tree's status: its branch, how far it is ahead of or behind upstream, and its uncommitted files.

use serde::Serialize;

use super::Repository;
use super::refs::is_commit;

#[derive(Debug, Clone, Default, Serialize)]
pub struct GitState {
    /// `None` on a detached head.
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub upstream: Option<String>,
    /// As of the last fetch.
    pub ahead: usize,
    pub behind: usize,
    /// The changed and untracked paths.
    pub uncommitted: Vec<String>,
}

impl Repository {
    pub fn state(&self) -> Option<GitState> {
        let status =
            ["status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--ignore-submodules=dirty"];
        let mut state = GitState { branch: self.branch(), ..GitState::default() };
        for row in self.run(&status)?.split_terminator('\0') {
            let after = |fields: usize| row.splitn(fields + 1, ' ').nth(fields).map(str::to_owned);
            match row.split(' ').take(4).collect::<Vec<_>>()[..] {
                ["#", "branch.oid", commit] => state.commit = is_commit(commit).then(|| commit.to_owned()),
                ["#", "branch.upstream", name] => state.upstream = Some(name.to_owned()),
                ["#", "branch.ab", ahead, behind] => {
                    [state.ahead, state.behind] =
                        [ahead, behind].map(|it| it.trim_matches(['+', '-']).parse().unwrap_or(0));
                }
                ["1", ..] => state.uncommitted.extend(after(8)),
                ["u", ..] => state.uncommitted.extend(after(10)),
                ["?", ..] => state.uncommitted.extend(after(1)),
                _ => {}
            }
        }
        Some(state)
    }

    /// The files that are untracked or differ from `commit`, which defaults to `HEAD`.
    pub fn files_changed_since(&self, commit: Option<&str>) -> Vec<String> {
        let commit = commit.filter(|it| is_commit(it)).unwrap_or("HEAD");
        let diff = ["diff-index", "--name-only", "-z", "--no-renames", commit, "--"];
        // Before the first commit, every file is new.
        let tracked = self.run(&diff).or_else(|| self.run(&["ls-files", "-z"])).unwrap_or_default();
        let new = self.run(&["ls-files", "-z", "--others", "--exclude-standard"]).unwrap_or_default();
        (tracked + &new).split_terminator('\0').map(str::to_owned).collect()
    }

    /// The subjects of the commits in `since..HEAD`, newest first, and at most `limit` of them.
    pub fn subjects(&self, since: Option<&str>, limit: usize) -> Vec<String> {
        let range =
            since.filter(|it| is_commit(it)).map_or("HEAD".to_owned(), |since| format!("{since}..HEAD"));
        self.run_list(
            &["log", "--no-show-signature", "--format=%s", &format!("-{limit}"), &range, "--"],
            '\n',
        )
    }

    /// The files changed by the last `commits` commits. A file is listed once per commit.
    pub fn recently_changed_files(&self, commits: usize) -> Vec<String> {
        let log = ["-c", "log.showRoot=false", "log", "--no-show-signature", &format!("-{commits}")];
        let names_only = ["--format=", "--name-only", "--no-renames", "-z"];
        let names = self.run(&[&log[..], &names_only, &["HEAD", "--"]].concat()).unwrap_or_default();
        names.split('\0').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    /// Every line of the files below `folder` in `commit`.
    pub fn read_folder_at(&self, commit: &str, folder: &str) -> String {
        let grep = ["grep", "-h", "-a", "--no-line-number", "--no-column", "--no-color", "-e", ""];
        self.run(&[&grep[..], &[commit, "--", folder]].concat()).unwrap_or_default()
    }
}
