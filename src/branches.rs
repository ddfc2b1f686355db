//! What became of a branch. Git forgets a deleted one, so its last commit is remembered here, along
//! with git's answers: it is asked again only once a branch has moved.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::git::{Repository, Tip};
use crate::model::{Id, Time};
use crate::session::Kept;
use crate::system;

/// By a hash of the branch's name.
pub type Memory = BTreeMap<Id, Remembered>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    tip: Option<Tip>,
    /// When it was last found to have been merged. It may have gone on since, or its name been used again.
    merged_at: Option<Time>,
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

#[derive(Debug, Clone, Copy)]
pub struct History {
    pub presence: Presence,
    /// What was written on it up to then is merged into a trunk.
    pub merged: Option<Time>,
    /// Whether the branch that is asked from was started on its commits.
    pub is_underneath: bool,
}

pub struct Branches<'r> {
    git: &'r Repository,
    memory: Kept<Memory>,
    trunks: Vec<String>,
    head: Option<String>,
}

impl<'r> Branches<'r> {
    /// As seen from the commit `head`.
    pub fn open(git: &'r Repository, memory: Kept<Memory>, head: Option<String>) -> Self {
        Self { trunks: git.trunk_commits(), git, memory, head }
    }

    pub fn note_tip(git: &Repository, branch: &str, mut memory: Kept<Memory>) {
        let Some(tip) = git.tip_of(branch) else { return };
        memory.value.entry(Id::derive(&[branch])).or_default().tip = Some(tip);
        memory.save();
    }

    pub fn history(&mut self, branch: &str) -> History {
        let (git, now) = (self.git, self.git.tip_of(branch));
        let known = self.memory.value.entry(Id::derive(&[branch])).or_default();
        known.tip = now.clone().or(known.tip.take());
        let on_origin = || {
            let commit = git.commit_of(&format!("refs/remotes/origin/{branch}"))?;
            Some(Tip { commit, has_commits: false })
        };
        let last_seen = known.tip.clone();
        let tips = std::cell::LazyCell::new(|| match &now {
            Some(tip) => vec![tip.clone()],
            None => {
                let mut tips: Vec<Tip> =
                    [git.last_left(branch), last_seen.clone(), on_origin()].into_iter().flatten().collect();
                tips.dedup();
                tips
            }
        });
        let key = |targets: &[String]| {
            let tip = last_seen.as_ref().map_or("", |tip| &tip.commit);
            Id::derive(&[tip, if now.is_some() { "here" } else { "gone" }, &targets.join(" ")])
        };
        let trunk_key = key(&self.trunks);
        if known.in_trunk.is_none_or(|(was, _)| was != trunk_key) {
            let is_in = |trunk: &String| {
                tips.iter().any(|tip| git.descends(trunk, tip) || git.has_changes_of(trunk, tip))
            };
            let is_merged = self.trunks.iter().any(is_in);
            known.merged_at = is_merged.then(system::now).or(known.merged_at);
            (known.in_trunk, known.is_known) = (Some((trunk_key, is_merged)), !tips.is_empty());
        }
        let is_merged = known.in_trunk.is_some_and(|it| it.1);
        let head = self.head.as_ref().filter(|head| !is_merged && !self.trunks.contains(head));
        let is_underneath = head.is_some_and(|head| {
            let head_key = key(std::slice::from_ref(head));
            let cached = known.in_head.filter(|(was, _)| *was == head_key);
            known
                .in_head
                .insert(cached.unwrap_or_else(|| (head_key, tips.iter().any(|tip| git.descends(head, tip)))))
                .1
        });
        let presence = match (&now, known.is_known) {
            (Some(_), _) => Presence::Here,
            (None, true) => Presence::Deleted,
            (None, false) => Presence::Unknown,
        };
        History {
            presence,
            merged: if is_merged { Some(Time::LAST) } else { known.merged_at },
            is_underneath,
        }
    }

    pub fn close(self) {
        self.memory.save();
    }
}
