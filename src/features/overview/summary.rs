//! `summary`: the state of the project's memory, with the newest few entries of each kind.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::features::view::{self, EntryView, Listing, Markup, Overview, section};
use crate::features::work::{self, Checkout};
use crate::lore::{Layers, Lore};
use crate::model::{Kind, Layer, Result, State, Status};
use crate::retrieval::packet::Section;
use crate::retrieval::resolve::Candidate;
use crate::storage::index::Space;
use crate::storage::overlay;

const MAX_LISTED: usize = 10;
const MAX_ATTEMPTS: usize = 3;
const MAX_COMMITS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub project: String,
    /// How many entries apply here.
    pub layers: BTreeMap<Layer, usize>,
    pub open_issues: OpenIssues,
    pub decisions: Listing,
    pub fixes: Listing,
    pub notes: Listing,
    pub lessons: Listing,
    /// How many proposals wait for review, from every project.
    pub proposals: usize,
    pub plan: Listing,
    pub tasks: Listing,
    /// `None` without git.
    pub git: Option<Checkout>,
    pub touched: Vec<Touched>,
}

/// A file, and how many sessions, reported changes and recent commits changed it.
#[derive(Debug, Serialize)]
pub struct Touched {
    pub file: String,
    pub times: usize,
}

#[derive(Debug, Serialize)]
pub struct OpenIssues {
    pub entries: Vec<OpenIssue>,
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct OpenIssue {
    #[serde(flatten)]
    pub issue: EntryView,
    pub attempts: Listing,
}

pub fn summary(lore: &Lore) -> Result<Summary> {
    let (git, layers) = (work::checkout(lore)?, lore.layers()?.on_this_branch());
    let mut shown = layers.resolve_for(&lore.here())?;
    shown.retain(Candidate::is_shown);
    shown.sort_unstable_by_key(|it| Reverse((!it.meta.shipped, it.meta.changed, it.meta.id)));
    let mut counts = BTreeMap::new();
    shown.iter().for_each(|it| *counts.entry(it.space.layer()).or_default() += 1);
    let newest = |wanted: fn(&Candidate) -> bool| first_of(&layers, &shown, MAX_LISTED, wanted);
    let proposals = layers.index(Space::Review).metas_from(b"")?;
    Ok(Summary {
        project: lore.project().name(),
        layers: counts,
        open_issues: open_issues(&layers, &shown)?,
        decisions: newest(is_own_decision)?,
        fixes: newest(|it| it.meta.kind == Some(Kind::Fix))?,
        notes: newest(|it| it.meta.kind == Some(Kind::Note))?,
        lessons: newest(|it| it.meta.is_lesson() && !is_own_decision(it))?,
        proposals: proposals.iter().filter(|meta| meta.status == Status::Proposed).count(),
        plan: first_of(&layers, &shown, 1, |it| Section::of(it) == Some(Section::Plan))?,
        tasks: newest(|it| Section::of(it) == Some(Section::Tasks))?,
        touched: most_touched(lore, &shown),
        git,
    })
}

impl OpenIssue {
    fn text(&self, markup: Markup, limit: usize) -> String {
        let Listing { entries, omitted } = &self.attempts;
        let mut text = markup.entry(&self.issue);
        text.extend(entries.iter().take(limit).map(|it| format!("\n  - Tried: {}", markup.entry(it))));
        match omitted + entries.len().saturating_sub(limit) {
            0 => text,
            more => format!("{text}\n  - and {more} more"),
        }
    }
}

impl Summary {
    fn listings(&self) -> [(&'static str, &Listing); 6] {
        [
            ("Plan", &self.plan),
            ("Open tasks", &self.tasks),
            ("Decisions", &self.decisions),
            ("Recent fixes", &self.fixes),
            ("Notes", &self.notes),
            ("Lessons that apply", &self.lessons),
        ]
    }
}

impl Overview for Summary {
    fn text(&self, markup: Markup, limit: usize) -> String {
        let mut text = format!("# Memory of {}\n\n", markup.text(&self.project));
        let counts: Vec<_> =
            self.layers.iter().rev().map(|(layer, count)| format!("{count} {layer}")).collect();
        let counts = if counts.is_empty() { "none yet".to_owned() } else { counts.join(", ") };
        text += &format!("Entries that apply here: {counts}.\n");
        if self.proposals > 0 {
            text += &format!("Proposals waiting for `stacklore review`: {}.\n", self.proposals);
        }
        let OpenIssues { entries, omitted } = &self.open_issues;
        let rows = entries.iter().take(limit).map(|issue| issue.text(markup, limit));
        text += &section("Open issues", rows, entries.len() + omitted);
        for (title, Listing { entries, omitted }) in self.listings() {
            text += &section(
                title,
                entries.iter().take(limit).map(|it| markup.entry(it)),
                entries.len() + omitted,
            );
        }
        text += &section("Git", self.git.iter().flat_map(|git| git.rows(markup)), 0);
        let touched =
            self.touched.iter().take(limit).map(|it| format!("{} ({})", markup.code(&it.file), it.times));
        text + &section("Most touched files", touched, 0)
    }

    fn entries(&self) -> impl Iterator<Item = &EntryView> {
        let issues = self.open_issues.entries.iter();
        (issues.flat_map(|it| std::iter::once(&it.issue).chain(&it.attempts.entries)))
            .chain(self.listings().into_iter().flat_map(|(_, listing)| &listing.entries))
    }
}

fn most_touched(lore: &Lore, shown: &[Candidate]) -> Vec<Touched> {
    let committed =
        lore.project().git.as_ref().map(|git| git.recently_changed_files(MAX_COMMITS)).unwrap_or_default();
    let reports = shown.iter().filter(|it| matches!(it.meta.kind, Some(Kind::Session | Kind::Change)));
    let mut times = BTreeMap::<&str, usize>::new();
    for file in reports.flat_map(|it| it.meta.files.lines()).chain(committed.iter().map(String::as_str)) {
        *times.entry(file).or_default() += 1;
    }
    let mut files = Vec::from_iter(times);
    files.sort_by_key(|&(_, times)| Reverse(times));
    let is_there = |file: &str| !file.starts_with(overlay::FOLDER) && view::file_exists(lore, file);
    let files = files.into_iter().filter(|(file, _)| is_there(file)).take(MAX_LISTED);
    files.map(|(file, times)| Touched { file: lore.gate().text(file), times }).collect()
}

fn is_own_decision(candidate: &Candidate) -> bool {
    candidate.meta.kind == Some(Kind::Decision)
        && candidate.space.layer().is_project()
        && candidate.meta.follows.is_none()
}

fn first_of(
    layers: &Layers,
    all: &[Candidate],
    limit: usize,
    wanted: impl Fn(&Candidate) -> bool,
) -> Result<Listing> {
    let all: Vec<&Candidate> = all.iter().filter(|it| wanted(it)).collect();
    let entries = view::of_candidates(layers, all.iter().copied().take(limit))?;
    Ok(Listing { omitted: all.len() - entries.len(), entries })
}

fn open_issues(layers: &Layers, shown: &[Candidate]) -> Result<OpenIssues> {
    let is_open = |it: &Candidate| it.state == Some(State::Open);
    let Listing { entries, omitted } = first_of(layers, shown, MAX_LISTED, is_open)?;
    let with_attempts = |(issue, candidate): (EntryView, &Candidate)| {
        let names = [Some(candidate.meta.id), Some(candidate.meta.family())];
        let is_attempt =
            |it: &Candidate| it.meta.kind == Some(Kind::Attempt) && names.contains(&it.meta.issue);
        Ok(OpenIssue { issue, attempts: first_of(layers, shown, MAX_ATTEMPTS, is_attempt)? })
    };
    let issues = entries.into_iter().zip(shown.iter().filter(|it| is_open(it)));
    Ok(OpenIssues { entries: issues.map(with_attempts).collect::<Result<_>>()?, omitted })
}
