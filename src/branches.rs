//! What became of a branch. Git forgets a deleted one, so its last commit is remembered here, along
//! with git's answers: it is asked again only once a branch has moved.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::gate::Gate;
use crate::git::{Repository, Tip};
use crate::model::{Id, Time};
use crate::session::Kept;
use crate::system;

const MOST_RENAMES: usize = 8;

/// By a hash of the branch's name.
pub type Memory = BTreeMap<Id, Remembered>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    tip: Option<Tip>,
    /// When the last branch of this name was begun.
    born: Time,
    /// For each branch of this name, by when it was begun: its last commit that was found merged, and when.
    merges: BTreeMap<Time, (String, Time)>,
    /// Once it is gone: what it was renamed to, or nothing.
    successor: Option<String>,
    is_known: bool,
    /// Each with a hash of the commits that it was found for.
    in_trunk: Option<(Id, bool)>,
    in_head: Option<(Id, bool)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Here,
    Deleted,
    /// This clone has no trace of it, as of one on another machine.
    Unknown,
}

#[derive(Debug, Clone)]
pub struct History {
    pub presence: Presence,
    /// What was written before this belongs to an earlier branch of its name.
    pub born: Time,
    /// Whether its last commit is in a trunk.
    pub is_merged: bool,
    /// What was written on it at these times went into a trunk.
    pub merged: Vec<RangeInclusive<Time>>,
    /// Whether the branch that is asked from has its work.
    pub is_underneath: bool,
}

pub struct Branches<'r> {
    git: &'r Repository,
    memory: Kept<Memory>,
    trunks: Vec<String>,
    /// The branch that is asked from, and its commit.
    from: (Option<String>, Option<String>),
    now: Time,
}

impl<'r> Branches<'r> {
    pub fn open(
        git: &'r Repository,
        memory: Kept<Memory>,
        branch: Option<String>,
        head: Option<String>,
    ) -> Self {
        Self { trunks: git.trunk_commits(), git, memory, from: (branch, head), now: system::now() }
    }

    /// Takes a merge that it finds to have happened by `time`.
    pub fn dated(self, time: Time) -> Self {
        Self { now: time, ..self }
    }

    /// What a branch is called after any renames.
    pub fn name_now(&mut self, branch: &str) -> String {
        let mut name = branch.to_owned();
        for _ in 0..MOST_RENAMES {
            let known = self.memory.value.entry(Id::derive(&[&name])).or_default();
            if self.git.has_branch(&name) {
                known.successor = None;
                break;
            }
            let find = || Gate::Redact.text(&self.git.new_name_of(&name).unwrap_or_default());
            match known.successor.get_or_insert_with(find) {
                none if none.is_empty() => break,
                next => name.clone_from(next),
            }
        }
        name
    }

    pub fn history(&mut self, branch: &str) -> History {
        let (git, present) = (self.git, self.git.tip_of(branch));
        let known = self.memory.value.entry(Id::derive(&[branch])).or_default();
        if present.is_some() {
            (known.tip, known.born, known.successor) = (present.clone(), git.born(branch), None);
        }
        let last_seen = known.tip.clone();
        let tips = LazyCell::new(|| {
            present.clone().map_or_else(|| last_tips(git, branch, &last_seen), |tip| vec![tip])
        });
        let commit = last_seen.as_ref().map_or("", |tip| &tip.commit);
        let key = |targets: &[String]| {
            Id::derive(&[commit, if present.is_some() { "here" } else { "gone" }, &targets.join(" ")])
        };
        let trunk_key = key(&self.trunks);
        if known.in_trunk.is_none_or(|(was, _)| was != trunk_key) {
            let is_merged =
                self.trunks.iter().any(|trunk| tips.iter().any(|tip| git.has_work_of(trunk, tip)));
            if is_merged
                && known.merges.get(&known.born).is_none_or(|(was, _)| was != commit || present.is_none())
            {
                known.merges.insert(known.born, (commit.to_owned(), self.now));
            }
            (known.in_trunk, known.is_known) = (Some((trunk_key, is_merged)), !tips.is_empty());
        }
        let is_merged = known.in_trunk.is_some_and(|it| it.1);
        let (from, head) = &self.from;
        let head = head
            .as_ref()
            .filter(|head| !is_merged && from.as_deref() != Some(branch) && !self.trunks.contains(head));
        let is_underneath = head.is_some_and(|head| {
            let head_key = key(std::slice::from_ref(head));
            // A squash is looked for only once the branch is gone, since the head moves often.
            let is_in =
                |tip| if present.is_some() { git.descends(head, tip) } else { git.has_work_of(head, tip) };
            let find =
                || from.as_ref().is_some_and(|from| git.started_on(from, branch)) || tips.iter().any(is_in);
            let cached = known.in_head.filter(|(was, _)| *was == head_key);
            known.in_head.insert(cached.unwrap_or_else(|| (head_key, find()))).1
        });
        let presence = match (&present, known.is_known) {
            (Some(_), _) => Presence::Here,
            (None, true) => Presence::Deleted,
            (None, false) => Presence::Unknown,
        };
        let merged = known.merges.iter().map(|(&born, &(_, until))| born..=until).collect();
        History { presence, born: known.born, is_merged, merged, is_underneath }
    }

    /// Whether any branch that is still here has the work of one that is gone.
    pub fn lives_on(&self, branch: &str) -> bool {
        let last_seen = self.memory.value.get(&Id::derive(&[branch])).and_then(|known| known.tip.clone());
        let tips = last_tips(self.git, branch, &last_seen);
        self.git.branch_commits().iter().any(|other| tips.iter().any(|tip| self.git.has_work_of(other, tip)))
    }

    pub fn close(self) {
        self.memory.save();
    }
}

/// Where a branch that is gone may have ended.
fn last_tips(git: &Repository, branch: &str, last_seen: &Option<Tip>) -> Vec<Tip> {
    let on_origin = git
        .commit_of(&format!("refs/remotes/origin/{branch}"))
        .map(|commit| Tip { commit, has_commits: false });
    let mut tips: Vec<Tip> =
        [git.last_left(branch), last_seen.clone(), on_origin].into_iter().flatten().collect();
    tips.dedup();
    tips
}
