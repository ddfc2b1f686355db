//! The line of work that is under way: a branch and a workspace. Private entries follow theirs.

use rustc_hash::FxHashMap;

use crate::index::{Card, Space};
use crate::model::{Kind, Time};

#[derive(Debug, Default)]
pub struct Line {
    /// The branch under each name that it has had. `None` without git, where every branch counts.
    pub names: Option<Vec<String>>,
    /// Empty for the default one.
    pub workspace: String,
    /// The branches whose work is in this one, each up to a time.
    pub merged: FxHashMap<String, Time>,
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
        let is_on_branch =
            Self::branch_of(space, card).zip(self.names.as_ref()).is_none_or(|(branch, names)| {
                names.iter().any(|name| name == branch)
                    || (carries && self.merged.get(branch).is_some_and(|&until| card.changed <= until))
            });
        is_in_workspace && is_on_branch
    }
}
