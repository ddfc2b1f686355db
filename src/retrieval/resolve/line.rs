//! The line of work that is under way: a branch and a workspace. Private entries follow theirs.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Id, Kind, Time};
use crate::storage::index::{Card, Space};

#[derive(Debug, Default)]
pub struct Line {
    /// `None` without git, where every branch counts.
    pub branches: Option<FxHashMap<String, Shown>>,
    /// Empty for the default one.
    pub workspace: String,
    /// The tasks that an agent in this checkout holds, wherever they were planned.
    pub held_here: FxHashSet<Id>,
}

/// Which entries of one branch show, by when they were written.
#[derive(Debug)]
pub struct Shown {
    /// For the branch that is checked out.
    pub all_since: Option<Time>,
    /// For the kinds that carry over.
    pub carried: Vec<RangeInclusive<Time>>,
}

impl Line {
    /// The branch that an entry stays on, if any. An overlay follows git, but a plan is never another branch's.
    pub fn branch_of<'c>(space: Space, card: &Card<'c>) -> Option<&'c str> {
        let follows =
            matches!(space, Space::Private(_)) || matches!(card.kind, Some(Kind::Plan | Kind::Branch));
        Some(card.branch).filter(|branch| follows && !branch.is_empty())
    }

    pub fn holds(&self, space: Space, card: &Card) -> bool {
        let carries = card.kind.is_none_or(Kind::carries_over);
        let is_in_workspace = card.workspace == self.workspace
            || (card.workspace.is_empty()
                && (space == Space::Repo
                    || !matches!(card.kind, Some(Kind::Plan | Kind::Task | Kind::Session))));
        let shows = |shown: &Shown| {
            shown.all_since.is_some_and(|since| card.changed >= since || space == Space::Repo)
                || (carries && shown.carried.iter().any(|times| times.contains(&card.changed)))
        };
        let branch = Self::branch_of(space, card).zip(self.branches.as_ref());
        let is_on_branch = branch.is_none_or(|(branch, all)| all.get(branch).is_some_and(shows));
        (is_in_workspace && is_on_branch) || self.held_here.contains(&card.id)
    }
}
