//! Reads the git history, proposes its conventions, and records its reverts and fixes as private entries.

use serde::Serialize;

use super::commit_entries::record_commits;
use super::commits::CommitEntries;
use super::conventions::Convention;
use super::history::History;
use super::undo::is_untouched_proposal;
use crate::features::view::EntryView;
use crate::git::{HistoryRange, Repository, Rewrite};
use crate::lore::{Batch, Lore};
use crate::model::{Aim, Content, Error, Event, Id, Kind, LEARN, Op, Result, Status, Time};
use crate::os::files::Effect;
use crate::retrieval::resolve::REVERT_DAYS;
use crate::storage::index::Space;

/// What `learn` reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sources {
    Git,
    GitAndPullRequests,
}

/// What was read, and what was new in it.
#[derive(Debug, Default, Serialize)]
pub struct Learned {
    pub commits: usize,
    pub pull_requests: usize,
    /// The conventions that now wait for review.
    pub conventions: Vec<EntryView>,
    pub attempts: usize,
    pub fixes: usize,
    /// Findings that were already recorded, or that the user has forgotten or rejected.
    pub known: usize,
    /// Entries that changed because their commit was amended, or their change was made again.
    pub updated: usize,
}

/// `progress` is told how many commits have been read.
pub fn run(lore: &Lore, sources: Sources, effect: Effect, progress: impl Fn(usize)) -> Result<Learned> {
    let (git, mut history) = (repository(lore)?, History::default());
    let pulls = match sources {
        Sources::Git => Vec::new(),
        Sources::GitAndPullRequests => git.merged_pull_requests()?,
    };
    let pull_requests = pulls.len();
    pulls.into_iter().for_each(|pull| history.add_pull_request(pull));
    git.each_commit(HistoryRange::All, |commit| {
        history.add_commit(commit);
        progress(history.commits);
    })?;
    history.add_branches(git.branch_names());
    if git.is_shallow() {
        lore.warn(["this clone is shallow; after `git fetch --unshallow` there is more to learn".to_owned()]);
    }
    let learned = record_findings(lore, &history.conventions(), history.commit_entries(), None, effect)?;
    Ok(Learned { commits: history.commits, pull_requests, ..learned })
}

/// Records the last commit if it is a revert or a fix. If it rewrites or redoes one, updates that entry.
pub fn last_commit(lore: &Lore) -> Result<()> {
    let (git, mut history) = (repository(lore)?, History::default());
    lore.remember_branch(crate::os::system::now());
    let mut files = Vec::new();
    git.each_commit(HistoryRange::LastCommit, |commit| {
        files.clone_from(&commit.files);
        history.add_commit(commit);
    })?;
    let (mut commits, rewrite) = (history.into_commit_entries(), git.last_rewrite());
    if has_recent_revert_on(lore, &files)? {
        let mut recent = History::default();
        git.each_commit(HistoryRange::Days(REVERT_DAYS), |commit| recent.add_commit(commit))?;
        commits.redone = recent.into_commit_entries().redone;
    }
    if commits.found.is_empty()
        && commits.reapplied.is_empty()
        && commits.redone.is_empty()
        && rewrite.is_none()
    {
        return Ok(());
    }
    let amended = match &rewrite {
        Some(Rewrite::Amend(hash)) => Some(hash.as_str()),
        _ => None,
    };
    record_findings(lore, &[], &commits, amended, Effect::Write).map(drop)
}

/// Only a commit to a reverted file can redo the change, so for most commits no more history is read.
fn has_recent_revert_on(lore: &Lore, files: &[String]) -> Result<bool> {
    let (layers, since, mut found) =
        (lore.layers()?, crate::os::system::now().minus_days(REVERT_DAYS), false);
    for index in layers.private_indexes() {
        index.each_meta(|meta| {
            let is_revert = meta.learned && meta.kind == Some(Kind::Attempt) && meta.status == Status::Active;
            found |= is_revert
                && meta.changed >= since
                && meta.files.lines().any(|it| files.iter().any(|file| file == it));
        })?;
    }
    Ok(found)
}

fn repository(lore: &Lore) -> Result<&Repository> {
    lore.project().git.as_ref().ok_or_else(|| {
        Error::new("this folder is in no git repository, so it has no history to learn from")
            .with_hint("run `stacklore learn` inside a repository")
    })
}

fn record_findings(
    lore: &Lore,
    conventions: &[Convention],
    commits: &CommitEntries,
    amended: Option<&str>,
    effect: Effect,
) -> Result<Learned> {
    if conventions.is_empty() && commits.found.is_empty() && !lore.home().store().exists() {
        return Ok(Learned::default());
    }
    let decide = |batch: &mut Batch| {
        let mut learned = Learned::default();
        for convention in conventions {
            learned.conventions.extend(propose(batch, convention)?);
        }
        record_commits(lore, batch, commits, amended, &mut learned)?;
        let new = learned.conventions.len() + learned.attempts + learned.fixes;
        Ok(Learned { known: conventions.len() + commits.found.len() - new, ..learned })
    };
    lore.write_as(effect, decide)
}

/// Proposes a convention for review, unless it has been proposed before and `--undo` did not take it back.
fn propose(batch: &mut Batch, convention: &Convention) -> Result<Option<EntryView>> {
    let layers = batch.layers();
    let id_in = |project: Id| Id::derive(&[LEARN, project.as_str(), &convention.name]);
    let mut seen = Time::default();
    for &project in &layers.identity().ids {
        let space = Space::Private(project);
        let Some(earlier) = layers.index(space).entry(id_in(project))? else { continue };
        if earlier.status != Status::Forgotten || !is_untouched_proposal(layers, space, earlier.id)? {
            return Ok(None);
        }
        seen = seen.max(earlier.latest);
    }
    let content =
        Content { kind: Kind::Convention.into(), text: convention.text.clone(), ..Content::default() };
    let proposal = batch.event_here(id_in(layers.identity().id()), Op::Propose, seen);
    let proposal = Event { by: LEARN.to_owned(), ..proposal };
    let inactive = Event { project: None, ..proposal.clone() }.with_fields(content.to_fields());
    let inactive = batch.prepare(layers.private_space(), inactive)?;
    let content = Content { aim: Some(Aim::Activate.into()), ..content };
    batch.push(Space::Review, proposal.with_fields(content.to_fields()))?;
    Ok(Some(EntryView::unresolved(batch.add(inactive))))
}
