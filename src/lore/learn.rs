//! `learn`: what the git history shows, as proposals and private entries.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::batch::Batch;
use super::{Lore, Standing};
use crate::error::{Error, Result};
use crate::files::Effect;
use crate::git::{Repository, Span};
use crate::index::{Card, Space};
use crate::learn::{Convention, History, Step};
use crate::model::{Aim, Content, Event, Id, Kind, LEARN, Op, Outcome, Time, excerpt, is_within, one_line};
use crate::{overlay, system};

/// How much of a commit an entry keeps.
const SUBJECT_CHARS: usize = 200;
const REASON_CHARS: usize = 200;
const BODY_CHARS: usize = 1000;
const FILES: usize = 8;
const PATH_BYTES: usize = 512;

/// What is read.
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
    pub conventions: Vec<Standing>,
    pub attempts: usize,
    pub fixes: usize,
    /// Findings that were here already, or that were forgotten or rejected here.
    pub known: usize,
}

impl Lore {
    /// `progress` is told how many commits have been read.
    pub fn learn(&self, sources: Sources, effect: Effect, progress: impl Fn(usize)) -> Result<Learned> {
        let (git, mut history) = (self.repository()?, History::default());
        let pulls = match sources {
            Sources::Git => Vec::new(),
            Sources::GitAndPullRequests => git.merged_pull_requests()?,
        };
        let pull_requests = pulls.len();
        pulls.into_iter().for_each(|pull| history.add_pull_request(pull));
        git.each_commit(Span::All, |commit| {
            history.add_commit(commit);
            progress(history.commits);
        })?;
        history.add_branches(git.branch_names());
        self.warn(git.is_shallow().then(|| {
            "this clone is shallow; after `git fetch --unshallow` there is more to learn".to_owned()
        }));
        let learned = self.keep_findings(&history.conventions(), history.steps(), effect)?;
        Ok(Learned { commits: history.commits, pull_requests, ..learned })
    }

    /// Records the last commit, if it is a revert or a fix.
    pub fn learn_last_commit(&self) -> Result<()> {
        let mut history = History::default();
        self.repository()?.each_commit(Span::LastCommit, |commit| history.add_commit(commit))?;
        self.keep_findings(&[], history.steps(), Effect::Write).map(drop)
    }

    fn repository(&self) -> Result<&Repository> {
        self.project.git.as_ref().ok_or_else(|| {
            Error::new("this folder is in no git repository, so it has no history to learn from")
                .with_hint("run `stacklore learn` inside a repository")
        })
    }

    fn keep_findings(&self, conventions: &[Convention], steps: &[Step], effect: Effect) -> Result<Learned> {
        if conventions.is_empty() && steps.is_empty() {
            return Ok(Learned::default());
        }
        let decide = |batch: &mut Batch| {
            let mut learned = Learned::default();
            for convention in conventions {
                learned.conventions.extend(propose(batch, convention)?);
            }
            self.add_steps(batch, steps, &mut learned)?;
            let new = learned.conventions.len() + learned.attempts + learned.fixes;
            Ok(Learned { known: conventions.len() + steps.len() - new, ..learned })
        };
        match effect {
            Effect::Write => self.write(decide),
            Effect::DryRun => self.rehearse(decide),
        }
    }

    fn add_steps(&self, batch: &mut Batch, steps: &[Step], learned: &mut Learned) -> Result<()> {
        let (layers, now, mut cards) = (batch.layers, system::now(), Vec::new());
        for shelf in layers.private_shelves() {
            shelf.each_card(|card| cards.push((shelf.space, card)))?;
        }
        let mut met: FxHashSet<Half> = cards.iter().flat_map(|(_, card)| halves_of(card.id)).collect();
        for step in steps {
            let id = step_id(step);
            if halves_of(id).iter().any(|half| met.contains(half)) {
                continue;
            }
            let Some(mut content) = self.content_of_step(step) else { continue };

            met.extend(halves_of(id));
            if step.kind == Kind::Attempt {
                content.supersedes =
                    reverted_fix(batch, &cards, &self.line(&step.subject, SUBJECT_CHARS), &content)?;
                learned.attempts += 1;
            } else {
                learned.fixes += 1;
            }
            let event = Event::new(id, Op::Add, step.commit.written.min(now), LEARN);
            batch.push(layers.private(), event.setting(content.to_fields()))?;
        }
        Ok(())
    }

    /// `None` if nothing of its subject can be shown.
    fn content_of_step(&self, step: &Step) -> Option<Content> {
        let subject = Some(self.line(&step.subject, SUBJECT_CHARS)).filter(|subject| !subject.is_empty())?;
        let (reason, is_attempt) = (self.gate.text(&step.reason), step.kind == Kind::Attempt);
        let text = match (is_attempt, reason.is_empty()) {
            (false, _) => subject,
            (true, true) => format!("{subject} (reverted)"),
            (true, false) => format!("{subject} (reverted: {})", excerpt(&one_line(&reason), REASON_CHARS)),
        };
        let is_in_text = is_attempt && reason.chars().count() <= REASON_CHARS;
        let reason = if is_in_text { String::new() } else { excerpt(&reason, BODY_CHARS) };
        let hash = step.commit.hash.get(..12).unwrap_or_default();
        let files = step.commit.files.iter().filter(|path| !is_within(path, overlay::FOLDER));
        let files =
            files.map(|path| self.gate.text(path)).filter(|path| (1..=PATH_BYTES).contains(&path.len()));
        Some(Content {
            kind: step.kind.into(),
            text,
            body: Some(format!("{reason}\n\nFrom commit {hash}.").trim_start().to_owned()),
            files: files.take(FILES).collect(),
            outcome: is_attempt.then(|| Outcome::Failed.into()),
            ..Content::default()
        })
    }

    /// Secrets go before the cut, since the gate would not know half of one.
    fn line(&self, text: &str, chars: usize) -> String {
        excerpt(&one_line(&self.gate.text(text)), chars)
    }
}

/// Puts a convention up for review, unless it has ever been.
fn propose(batch: &mut Batch, convention: &Convention) -> Result<Option<Standing>> {
    let layers = batch.layers;
    let id_in = |project: Id| Id::derive(&[LEARN, project.as_str(), &convention.name]);
    for &project in &layers.identity.ids {
        if layers.shelf(Space::Private(project)).card(id_in(project))?.is_some() {
            return Ok(None);
        }
    }
    let content =
        Content { kind: Kind::Convention.into(), text: convention.text.clone(), ..Content::default() };
    let proposal = batch.event_here(id_in(layers.identity.id()), Op::Propose, Time::default());
    let proposal = Event { by: LEARN.to_owned(), ..proposal };
    let held_back = Event { project: None, ..proposal.clone() }.setting(content.to_fields());
    let held_back = batch.prepare(layers.private(), held_back)?;
    let content = Content { aim: Some(Aim::Activate.into()), ..content };
    batch.push(Space::Review, proposal.setting(content.to_fields()))?;
    Ok(Some(Standing::alone(batch.add(held_back))))
}

/// The entry of the fix that `attempt` undoes, if that was recorded before it was reverted.
fn reverted_fix(
    batch: &Batch,
    cards: &[(Space, Card)],
    subject: &str,
    attempt: &Content,
) -> Result<Option<Id>> {
    let files = attempt.files.join("\n");
    let fixes = cards.iter().filter(|(_, card)| card.learned && card.kind == Some(Kind::Fix));
    let mut fixes: Vec<_> = fixes.filter(|(_, card)| card.files == files).collect();
    fixes.sort_by_key(|(_, card)| std::cmp::Reverse(card.changed));
    for (space, card) in fixes {
        if batch.layers.shelf(*space).entry_of(card)?.content.text == subject {
            return Ok(Some(card.id));
        }
    }
    Ok(None)
}

type Half = [u8; Id::LEN / 2];

/// A commit's hash does not outlive an amend or a rebase. So half of the id comes from its date
/// and subject, and half from its diff, and either half tells that the change is known.
/// It is the same on every machine, so a sync does not double it.
fn step_id(Step { commit, .. }: &Step) -> Id {
    let by_words = Id::derive(&[LEARN, &commit.written.to_string(), &commit.subject]);
    let by_diff = commit.diff.map_or(by_words, |diff| Id::derive(&[LEARN, &diff.to_string()]));
    Id::parse([halves_of(by_words)[0], halves_of(by_diff)[1]].concat()).unwrap_or(by_words)
}

fn halves_of(id: Id) -> [Half; 2] {
    [0, Id::LEN / 2].map(|start| std::array::from_fn(|at| id.as_bytes()[start + at]))
}
