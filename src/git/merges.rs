//! Whether a branch's work is in another commit: by a merge, a rebase or a squash.

use std::process::Stdio;

use super::{Repository, Tip};

/// How many commits that touch the branch's files are compared with it.
const MOST_COMMITS: &str = "--max-count=1000";
const MOST_PATHS: usize = 200;

/// With no context, a patch is the same wherever it is applied. None of this runs a program.
const PATCH: [&str; 6] = ["-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"];
const LOG: [&str; 5] = ["log", "--no-merges", "--no-show-signature", "--format=commit %H", MOST_COMMITS];

impl Repository {
    pub fn has_work_of(&self, target: &str, tip: &Tip) -> bool {
        self.descends(target, tip) || self.has_changes_of(target, tip)
    }

    /// Whether `target` descends from the branch's own commits.
    pub fn descends(&self, target: &str, tip: &Tip) -> bool {
        if self.run(&["merge-base", "--is-ancestor", &tip.commit, target]).is_none() {
            return false;
        }
        // A branch that was only ever started is on its parent's own line.
        let is_on_side = || {
            let line =
                self.run(&["rev-list", "--first-parent", "--parents", &format!("{}..{target}", tip.commit)]);
            line.unwrap_or_default()
                .lines()
                .last()
                .is_some_and(|oldest| oldest.split(' ').nth(1) != Some(&tip.commit))
        };
        tip.has_commits || is_on_side()
    }

    /// Whether `target` has the branch's changes as one commit, or as copies of its commits.
    fn has_changes_of(&self, target: &str, tip: &Tip) -> bool {
        let compare = || {
            let base = self.run(&["merge-base", &tip.commit, target])?.trim().to_owned();
            if base == tip.commit || base == target {
                return None;
            }
            let (theirs, ours) = (format!("{base}..{target}"), format!("{base}..{}", tip.commit));
            // `git merge --squash` lists the commits in its message, which outlasts any conflict.
            if !self.run(&["rev-list", "-1", &format!("--grep=^commit {}", tip.commit), &theirs])?.is_empty()
            {
                return Some(true);
            }
            let paths = self.run(&["diff", "--name-only", "--no-renames", "-z", &base, &tip.commit])?;
            let paths: Vec<&str> = paths.split_terminator('\0').collect();
            let paths = if paths.len() > MOST_PATHS { &[] } else { paths.as_slice() };
            let landed = self.patch_ids(&[&LOG[..], &PATCH, &[&theirs, "--"], paths].concat())?;
            let have_landed = |ids: Vec<String>| !ids.is_empty() && ids.iter().all(|id| landed.contains(id));
            Some(
                !landed.is_empty()
                    && (have_landed(
                        self.patch_ids(&[&["diff"], &PATCH[..], &[&base, &tip.commit]].concat())?,
                    ) || have_landed(self.patch_ids(&[&LOG[..], &PATCH, &[&ours]].concat())?)),
            )
        };
        compare().unwrap_or(false)
    }

    /// The id of each patch that this command prints.
    fn patch_ids(&self, args: &[&str]) -> Option<Vec<String>> {
        let mut patches = self.command(args).stdout(Stdio::piped()).spawn().ok()?;
        let ids =
            patches.stdout.take().map(|text| self.command(&["patch-id", "--stable"]).stdin(text).output());
        let (_, ids) = patches.wait().ok().zip(ids?.ok())?;
        Some(
            String::from_utf8_lossy(&ids.stdout)
                .lines()
                .filter_map(|line| Some(line.split_once(' ')?.0.to_owned()))
                .collect(),
        )
    }
}
