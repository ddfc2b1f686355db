//! Work in progress: plans, tasks, bookmarks, branches, sessions and teams. Here: which line of work is under way.

mod board;
mod branch;
mod messages;
mod opening;
mod report;
mod session;
mod team;
mod workspace;

use std::cmp::Reverse;

pub use board::{PlanChange, TaskChange};
pub use branch::Carried;
pub use messages::{Inbox, sent_to};
pub use opening::Checkout;
pub use report::Report;
use rustc_hash::FxHashMap;
pub use team::MEMBER_VARIABLE;

use super::batch::Batch;
use super::curate::Done;
use super::layers::{Found, Layers};
use super::{Lore, echo};
use crate::branches::Branches;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::model::{Content, Id, Kind, Op, Reach, Status, Time};
use crate::resolve::{Judged, Line};

/// How many other branches are looked into for a packet, of those that were written on last.
const MOST_BRANCHES: usize = 24;

/// A branch that is read without a checkout.
#[derive(Debug, Clone)]
pub(super) struct Viewed {
    pub branch: String,
    pub commit: Option<String>,
}

impl Lore {
    /// The same project as it is on another branch, for reading. The stack stays this checkout's.
    pub fn on_branch(&self, branch: &str) -> Result<Self> {
        let (git, branch) = (self.git()?, branch.trim());
        let mut lore = Self { channel: self.channel, ..self.in_folder(&self.project.working_folder())? };
        if self.project.branch().as_deref() == Some(branch) {
            return Ok(lore);
        }
        let commit = ["heads", "remotes/origin", "remotes"]
            .iter()
            .find_map(|it| git.commit_of(&format!("refs/{it}/{branch}")));
        if commit.is_none() && self.branch_notes()?.branches.iter().all(|it| it.name != branch) {
            return Err(branch::no_such_branch(branch));
        }
        lore.viewed = Some(Viewed { branch: branch.to_owned(), commit });
        Ok(lore)
    }

    fn git(&self) -> Result<&Repository> {
        self.project.git.as_ref().ok_or_else(|| {
            Error::new("this project has no git repository, and so no branches")
                .with_hint("workspaces keep lines of work apart without git")
        })
    }

    /// The branch that is read, as entries name it.
    fn branch(&self) -> Option<String> {
        let name = self.viewed.as_ref().map(|viewed| viewed.branch.clone()).or_else(|| self.project.branch());
        name.map(|name| self.gate.text(&name))
    }

    fn branches<'g>(&self, git: &'g Repository) -> Branches<'g> {
        let head = self.viewed.as_ref().map_or_else(|| git.head(), |viewed| viewed.commit.clone());
        Branches::open(git, self.home.branch_memory(&git.common), head)
    }

    /// Whether this was written where every line of work sees it.
    pub(super) fn is_on_trunk(&self, content: &Content) -> bool {
        let branch = self.project.git.as_ref().zip(content.branch.as_ref());
        content.workspace.is_none() && branch.is_none_or(|(git, branch)| git.is_trunk(branch))
    }

    /// Remembers where this branch is, since git will not once it is deleted.
    pub(super) fn note_tip(&self) {
        let Some((git, branch)) = self.project.git.as_ref().zip(self.project.branch()) else { return };
        if !git.is_trunk(&branch) {
            Branches::note_tip(git, &branch, self.home.branch_memory(&git.common));
        }
    }

    /// The line of work, as far as `all` depend on it.
    pub(super) fn line_of_work(&self, layers: &Layers, all: &[Judged]) -> Result<Line> {
        let mut line = Line { workspace: layers.workspace()?.unwrap_or_default(), ..Line::default() };
        let Some(git) = &self.project.git else { return Ok(line) };
        let mut written = FxHashMap::<&str, Time>::default();
        for judged in all.iter().filter(|it| !it.card.branch.is_empty() && it.card.status == Status::Active) {
            let latest =
                Line::branch_of(judged.space, &judged.card).map(|branch| written.entry(branch).or_default());
            latest.into_iter().for_each(|latest| *latest = judged.card.changed.max(*latest));
        }
        if written.is_empty() {
            return Ok(line);
        }
        let mut names = Vec::from_iter(self.branch());
        let mut others: Vec<_> =
            written.into_iter().filter(|(branch, _)| names.iter().all(|name| name != branch)).collect();
        others.sort_unstable_by_key(|&(branch, latest)| Reverse((git.is_trunk(branch), latest, branch)));
        let mut branches = None;
        for (branch, _) in others.into_iter().take(MOST_BRANCHES) {
            let is_gone = git.commit_of(&format!("refs/heads/{branch}")).is_none();
            let renamed = is_gone.then(|| git.new_name_of(branch)).flatten();
            let name = renamed.as_deref().unwrap_or(branch);
            if names.iter().any(|own| own == name) {
                names.push(branch.to_owned());
            } else if git.is_trunk(name) {
                line.merged.insert(branch.to_owned(), Time::LAST);
            } else {
                let history = branches.get_or_insert_with(|| self.branches(git)).history(name);
                let until = history.is_underneath.then_some(Time::LAST).or(history.merged);
                line.merged.extend(until.map(|until| (branch.to_owned(), until)));
            }
        }
        branches.into_iter().for_each(Branches::close);
        Ok(Line { names: Some(names), ..line })
    }

    /// Adds a private entry to this line of work.
    fn add_work(&self, batch: &mut Batch, id: Id, content: Content) -> Result<Done> {
        echo::refuse_packet(&content.text)?;
        let workspace = batch.layers.workspace()?.filter(|_| !content.is(Kind::Branch));
        let content = Content { branch: content.branch.clone().or(self.branch()), workspace, ..content };
        let event = batch.event(id, Op::Add, Time::default()).setting(content.to_fields());
        let found = batch.add(batch.prepare(batch.layers.private(), event)?);
        Ok(Done::new("Added", found, "to"))
    }
}

impl Layers<'_> {
    /// The project's shown entries of one kind, newest first.
    fn of_kind(&self, kind: Kind) -> Result<Vec<Judged<'_>>> {
        let mut all = self.judge_project(&self.lore.here(Reach::Direct))?;
        all.retain(|it| it.is_shown() && it.card.kind == Some(kind));
        all.sort_unstable_by_key(|it| Reverse((it.card.changed, it.card.id)));
        Ok(all)
    }

    fn found(&self, judged: &Judged) -> Result<Found> {
        Ok(Found { space: judged.space, entry: self.entry(judged)? })
    }

    /// The active entry with this id, which must be of `kind`.
    fn find_kind(&self, id: &str, kind: Kind) -> Result<Found> {
        let found = self.find_living(id)?;
        let (id, is) = (found.entry.id.short(), &found.entry.content.kind);
        if !found.entry.content.is(kind) {
            return Err(Error::new(format!("{id} is of kind {is}, not a {kind}"))
                .with_hint(format!("see `stacklore list --kind {kind}`")));
        }
        if found.entry.status != Status::Active {
            let hint = format!("`stacklore restore {id}` brings it back");
            return Err(Error::new(format!("{kind} {id} is {}", found.entry.status)).with_hint(hint));
        }
        Ok(found)
    }
}

impl Batch<'_> {
    /// Gives an entry this content.
    fn rewrite(&mut self, found: Found, content: Content) -> Result<Done> {
        echo::refuse_packet(&content.text)?;
        let changes = content.changes_from(&found.entry.content);
        if changes.is_empty() {
            return Ok(Done::new("Nothing to change in", found, "of"));
        }
        self.change(&found, Op::Edit, changes).map(|()| Done::new("Updated", found, "in"))
    }
}
