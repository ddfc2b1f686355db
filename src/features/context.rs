//! The context packet, and the reasons for what is not in it.

use std::fs;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::view::{self, EntryView, scope_at};
use super::{input, work};
use crate::lore::{Layers, Lore};
use crate::model::{Id, Kind, Members, Result, Time, path_of};
use crate::os::system;
use crate::retrieval::packet::{self, Frame, Packed, Packer, Section, Size};
use crate::retrieval::resolve::{Candidate, Focus, Misfit, StackView, Withheld};
use crate::retrieval::search;

/// How many files are looked at to see whether they have changed.
const MAX_CHANGED_CHECKS: usize = 64;

#[derive(Debug, Clone, Default)]
pub struct ContextRequest {
    /// The user's configured budget if `None`.
    pub tokens: Option<usize>,
    /// The most that the host can take.
    pub bytes: Option<usize>,
    /// Files or folders, in the caller's spelling.
    pub focus: Vec<String>,
    pub query: Option<String>,
    /// Leaves out what is older, but never a lesson.
    pub since: Option<Time>,
    pub explain: bool,
}

#[derive(Debug, Serialize)]
pub struct Packet {
    pub text: String,
    pub tokens: usize,
    pub budget: usize,
    pub entries: Vec<EntryView>,
    /// How many entries apply and did not fit.
    pub omitted: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Vec<Withholding>>,
}

/// An entry that is not in the packet, and why.
#[derive(Debug, Serialize)]
pub struct Withholding {
    pub id: Id,
    pub reason: String,
    pub text: String,
    /// Whether it is for something that this project does not use at all.
    #[serde(skip)]
    pub is_foreign: bool,
}

pub fn packet(lore: &Lore, request: &ContextRequest) -> Result<Packet> {
    let paths = input::project_files(lore, &request.focus)?
        .iter()
        .map(|file| path_of(file).to_owned())
        .collect::<Vec<_>>();
    let mut here = lore.here();
    if !paths.is_empty() {
        here.members =
            paths.iter().fold(Members::default(), |all, path| all.union(&here.stack.members_at(path)));
    }
    let layers = lore.layers()?.on_this_branch();
    let all = if request.explain { layers.judge_all(&here)? } else { layers.judge_for(&here)? };
    let words = match &request.query {
        Some(words) => search::scores(&Vec::from_iter(layers.indexes()), words)?,
        None => FxHashMap::default(),
    };
    let focus = Focus { paths, words, changed: changed_files(lore, &all) };
    let is_recent = |candidate: &Candidate| {
        candidate.meta.is_lesson() || request.since.is_none_or(|it| candidate.meta.changed >= it)
    };

    let budget = request.tokens.unwrap_or(lore.config().tokens);
    let limit = Size { tokens: budget, bytes: request.bytes.unwrap_or(usize::MAX) };
    let packed = assemble(&layers, &here, all.iter().filter(|it| is_recent(it)), &focus, limit, |_| false)?;
    let withheld =
        request.explain.then(|| explain(lore, &layers, &all, &packed.ids().collect(), &here, is_recent));
    let annotations = layers.annotations()?;
    Ok(Packet {
        entries: packed
            .entries
            .into_iter()
            .map(|(candidate, entry)| EntryView::of_candidate(candidate, entry, &annotations))
            .collect(),
        withheld: withheld.transpose()?,
        text: packed.text,
        tokens: packed.tokens,
        omitted: packed.omitted,
        budget,
    })
}

/// The files of the project's entries that were written since the last commit or checkout.
/// Asking git would cost several times as much as the whole packet.
pub fn changed_files<'t>(lore: &Lore, all: &[Candidate<'t>]) -> FxHashSet<&'t str> {
    let own = all.iter().filter(|candidate| candidate.is_shown() && candidate.space.layer().is_project());
    let mut latest: FxHashMap<&str, Time> = FxHashMap::default();
    for (file, changed) in own.flat_map(|it| it.meta.files.lines().map(|file| (file, it.meta.changed))) {
        latest.entry(file).and_modify(|time| *time = changed.max(*time)).or_insert(changed);
    }
    let since =
        lore.project().git.as_ref().filter(|_| !latest.is_empty()).and_then(|git| git.head_moved_at());
    let Some(since) = since else { return FxHashSet::default() };
    let mut files: Vec<(Time, &str)> = latest.into_iter().map(|(file, time)| (time, file)).collect();
    files.sort_unstable();
    let is_changed = |file: &&str| {
        let stays_inside = !file.starts_with('/') && file.split('/').all(|part| part != "..");
        stays_inside
            && fs::symlink_metadata(lore.project().root.join(file))
                .is_ok_and(|it| it.is_file() && it.modified().is_ok_and(|modified| modified > since))
    };
    files.into_iter().rev().take(MAX_CHANGED_CHECKS).map(|(_, file)| file).filter(is_changed).collect()
}

fn explain(
    lore: &Lore,
    layers: &Layers,
    all: &[Candidate],
    packed: &FxHashSet<Id>,
    here: &StackView,
    is_recent: impl Fn(&Candidate) -> bool,
) -> Result<Vec<Withholding>> {
    let mut left_out: Vec<&Candidate> =
        all.iter().filter(|candidate| !packed.contains(&candidate.meta.id)).collect();
    left_out.sort_by_key(|candidate| {
        (candidate.is_shown(), std::cmp::Reverse(candidate.meta.changed), candidate.meta.id)
    });
    let withholding = |candidate: &Candidate| {
        let otherwise = match (is_recent(candidate), candidate.meta.learned) {
            (false, _) => "it is older than `--recent`",
            _ if packet::has_expired(candidate, system::now()) => "it was finished over 30 days ago",
            _ if candidate.meta.kind == Some(Kind::Session) => "it is not the last session, or does not fit",
            (true, true) => "there is room for only a few entries from the git history",
            (true, false) => "it does not fit the budget",
        };
        let is_unused =
            |at: u8| scope_at(candidate, at).is_none_or(|it| here.stack.uses(it.subject.as_str()).is_empty());
        Ok(Withholding {
            id: candidate.meta.id,
            reason: view::why_withheld(lore, candidate, here).unwrap_or_else(|| otherwise.to_owned()),
            text: layers.entry(candidate)?.content.text,
            is_foreign: matches!(candidate.withheld, Some(Withheld::Misfit(Misfit::NotUsed(at))) if is_unused(at)),
        })
    };
    left_out.into_iter().map(withholding).collect()
}

/// Ranks `candidates` and packs the best. Those that the reader `has_already` use up their room, and are
/// then taken out: filling the gap would give the reader twice the budget.
pub fn assemble<'j, 't>(
    layers: &Layers,
    here: &StackView,
    candidates: impl Iterator<Item = &'j Candidate<'t>>,
    focus: &Focus,
    limit: Size,
    has_already: impl Fn(&Candidate) -> bool,
) -> Result<Packed<'j, 't>> {
    let ranked = packet::rank_candidates(candidates, focus, system::now());
    let news = work::git_news(layers.lore(), layers, &ranked)?;
    let packer = Packer { frame: Frame::PACKET, limit, here, ranked: &ranked, git_activity: &news };
    let packed = packer.pack(|it| view::examined_entry(layers, it))?;
    if !packed.entries.iter().any(|(it, _)| has_already(it)) {
        return Ok(packed);
    }
    let rest = packed.entries.iter().map(|(it, _)| *it).filter(|it| !has_already(it));
    let rest: Vec<_> = rest.filter_map(|it| Some((it, Section::of(it)?, focus.rank(it)))).collect();
    Packer { ranked: &rest, ..packer }.pack(|it| view::examined_entry(layers, it))
}
