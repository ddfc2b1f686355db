//! The line of work that is under way: a branch and a workspace. Private entries follow theirs.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Id, Kind, Time};
use crate::storage::index::{EntryMeta, Space};

#[derive(Debug, Default)]
pub struct BranchContext {
    /// `None` without git, where every branch counts.
    pub branches: Option<FxHashMap<String, VisibleTimes>>,
    /// Empty for the default one.
    pub workspace: String,
    /// The tasks that an agent in this checkout holds, wherever they were planned.
    pub held_here: FxHashSet<Id>,
}

/// Which entries of one branch show, by when they were written.
#[derive(Debug)]
pub struct VisibleTimes {
    /// For the branch that is checked out.
    pub all_since: Option<Time>,
    /// For the kinds that carry over.
    pub carried: Vec<RangeInclusive<Time>>,
}

impl BranchContext {
    /// The branch that an entry stays on, if any. An overlay follows git, but a plan is never another branch's.
    pub fn branch_of<'c>(space: Space, meta: &EntryMeta<'c>) -> Option<&'c str> {
        let follows =
            matches!(space, Space::Private(_)) || matches!(meta.kind, Some(Kind::Plan | Kind::Branch));
        Some(meta.branch).filter(|branch| follows && !branch.is_empty())
    }

    pub fn holds(&self, space: Space, meta: &EntryMeta) -> bool {
        let carries = meta.kind.is_none_or(Kind::carries_over);
        let is_in_workspace = meta.workspace == self.workspace
            || (meta.workspace.is_empty()
                && (space == Space::Repo
                    || !matches!(meta.kind, Some(Kind::Plan | Kind::Task | Kind::Session))));
        let shows = |shown: &VisibleTimes| {
            shown.all_since.is_some_and(|since| meta.changed >= since || space == Space::Repo)
                || (carries && shown.carried.iter().any(|times| times.contains(&meta.changed)))
        };
        let branch = Self::branch_of(space, meta).zip(self.branches.as_ref());
        let is_on_branch = branch.is_none_or(|(branch, all)| all.get(branch).is_some_and(shows));
        (is_in_workspace && is_on_branch) || self.held_here.contains(&meta.id)
    }
}
