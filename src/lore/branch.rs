//! The branch and the workspace that a request is on, which decide the private entries that it sees.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Lore;
use super::layers::Layers;
use crate::git::Repository;
use crate::model::{Content, Kind, Result, Status, Time};
use crate::retrieval::resolve::{BranchContext, Candidate, VisibleTimes};
use crate::storage::branches::Branches;

/// How many other branches are looked into for a packet, of those that were written on last.
const MOST_BRANCHES: usize = 24;

/// A branch that is read without a checkout.
#[derive(Debug, Clone)]
pub struct Viewed {
    pub branch: String,
    pub commit: Option<String>,
}

impl Lore {
    /// The same request, reading another branch without a checkout. The stack stays this checkout's.
    pub fn viewing(&self, viewed: Option<Viewed>) -> Result<Self> {
        Ok(Self { channel: self.channel, viewed, ..self.in_folder(&self.project.working_folder())? })
    }

    pub fn views_other_branch(&self) -> bool {
        self.viewed.is_some()
    }

    /// The branch that is read, as entries name it.
    pub fn branch(&self) -> Option<String> {
        let name = self.viewed.as_ref().map(|viewed| viewed.branch.clone()).or_else(|| self.project.branch());
        name.map(|name| self.gate.text(&name))
    }

    pub fn branches<'g>(&self, git: &'g Repository) -> Branches<'g> {
        let head = self.viewed.as_ref().map_or_else(|| git.head(), |viewed| viewed.commit.clone());
        Branches::open(git, self.home.branch_memory(&git.common), self.branch(), head)
    }

    /// Whether this was written where every line of work sees it.
    pub fn is_on_trunk(&self, content: &Content) -> bool {
        let branch = self.project.git.as_ref().zip(content.branch.as_ref());
        content.workspace.is_none() && branch.is_none_or(|(git, branch)| git.is_trunk(branch))
    }

    /// Remembers where this branch is, since git will not once it is deleted, and whether it was merged `by` then.
    pub fn note_branch(&self, by: Time) {
        let Some((git, branch)) = self.project.git.as_ref().zip(self.branch()) else { return };
        if !git.is_trunk(&branch) {
            let mut branches = self.branches(git).as_of(by);
            branches.status(&branch);
            branches.close();
        }
    }

    /// The line of work, as far as `all` depend on it.
    pub fn branch_context(&self, layers: &Layers, all: &[Candidate]) -> Result<BranchContext> {
        let mut line =
            BranchContext { workspace: layers.workspace()?.unwrap_or_default(), ..BranchContext::default() };
        let Some(git) = &self.project.git else { return Ok(line) };
        let mut written = FxHashMap::<&str, Time>::default();
        for Candidate { space, meta, .. } in
            all.iter().filter(|it| !it.meta.branch.is_empty() && it.meta.status == Status::Active)
        {
            let latest =
                BranchContext::branch_of(*space, meta).map(|branch| written.entry(branch).or_default());
            latest.into_iter().for_each(|latest| *latest = meta.changed.max(*latest));
            if meta.kind == Some(Kind::Task) && self.viewed.is_none() {
                let team = layers.cached_team()?;
                let holder = team.holder(meta.family()).and_then(|name| team.members.get(name));
                line.held_here.extend(holder.filter(|it| it.folder == self.folder_id()).map(|_| meta.id));
            }
        }
        if written.is_empty() {
            return Ok(line);
        }
        let (own, mut written, mut branches) = (self.branch(), Vec::from_iter(written), None);
        written.sort_by_cached_key(|&(name, latest)| {
            Reverse((own.as_deref() == Some(name) || git.is_trunk(name), latest, name))
        });
        let mut shown = FxHashMap::default();
        for (branch, _) in written.into_iter().take(MOST_BRANCHES) {
            let name = if own.as_deref() == Some(branch) || git.has_branch(branch) {
                branch.to_owned()
            } else {
                branches.get_or_insert_with(|| self.branches(git)).current_name(branch)
            };
            let (is_own, always) = (own.as_ref() == Some(&name), Time::default()..=Time::MAX);
            let times = if git.is_trunk(&name) {
                VisibleTimes { all_since: is_own.then(Time::default), carried: vec![always] }
            } else {
                let history = branches.get_or_insert_with(|| self.branches(git)).status(&name);
                let underneath = history.is_in_current_branch.then_some(history.created..=Time::MAX);
                VisibleTimes {
                    all_since: is_own.then_some(history.created),
                    carried: history.merged.into_iter().chain(underneath).collect(),
                }
            };
            shown.insert(branch.to_owned(), times);
        }
        branches.into_iter().for_each(Branches::close);
        Ok(BranchContext { branches: Some(shown), ..line })
    }
}
