//! The context packet, and the reasons for what is not in it.

use std::fs;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::view::{self, Standing, scope_at};
use super::{input, work};
use crate::lore::{Layers, Lore};
use crate::model::{Id, Kind, Members, Reach, Result, Time, path_of};
use crate::os::system;
use crate::retrieval::packet::{self, Frame, Packed, Packer, Section, Size};
use crate::retrieval::resolve::{Focus, Judged, Misfit, Place, Withheld};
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
    pub entries: Vec<Standing>,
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
    let mut place = lore.here(Reach::Direct);
    if !paths.is_empty() {
        place.members =
            paths.iter().fold(Members::default(), |all, path| all.union(&place.stack.members_at(path)));
    }
    let layers = lore.layers()?.on_this_line();
    let all = if request.explain { layers.judge_all(&place)? } else { layers.judge_for(&place)? };
    let words = match &request.query {
        Some(words) => search::scores(&Vec::from_iter(layers.shelves()), words)?,
        None => FxHashMap::default(),
    };
    let focus = Focus { paths, words, changed: changed_files(lore, &all) };
    let is_recent =
        |judged: &Judged| judged.card.is_lesson() || request.since.is_none_or(|it| judged.card.changed >= it);

    let budget = request.tokens.unwrap_or(lore.config().tokens);
    let limit = Size { tokens: budget, bytes: request.bytes.unwrap_or(usize::MAX) };
    let packed = assemble(&layers, &place, all.iter().filter(|it| is_recent(it)), &focus, limit, |_| false)?;
    let withheld =
        request.explain.then(|| explain(lore, &layers, &all, &packed.ids().collect(), &place, is_recent));
    let marks = layers.marks()?;
    Ok(Packet {
        entries: packed
            .entries
            .into_iter()
            .map(|(judged, entry)| Standing::judged(judged, entry, &marks))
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
pub fn changed_files<'t>(lore: &Lore, all: &[Judged<'t>]) -> FxHashSet<&'t str> {
    let own = all.iter().filter(|judged| judged.is_shown() && judged.space.layer().is_project());
    let mut latest: FxHashMap<&str, Time> = FxHashMap::default();
    for (file, changed) in own.flat_map(|it| it.card.files.lines().map(|file| (file, it.card.changed))) {
        latest.entry(file).and_modify(|time| *time = changed.max(*time)).or_insert(changed);
    }
    let since = lore.project().git.as_ref().filter(|_| !latest.is_empty()).and_then(|git| git.head_moved());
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
    all: &[Judged],
    packed: &FxHashSet<Id>,
    place: &Place,
    is_recent: impl Fn(&Judged) -> bool,
) -> Result<Vec<Withholding>> {
    let mut left_out: Vec<&Judged> = all.iter().filter(|judged| !packed.contains(&judged.card.id)).collect();
    left_out
        .sort_by_key(|judged| (judged.is_shown(), std::cmp::Reverse(judged.card.changed), judged.card.id));
    let withholding = |judged: &Judged| {
        let otherwise = match (is_recent(judged), judged.card.learned) {
            (false, _) => "it is older than `--recent`",
            _ if packet::has_expired(judged, system::now()) => "it was finished over 30 days ago",
            _ if judged.card.kind == Some(Kind::Session) => "it is not the last session, or does not fit",
            (true, true) => "there is room for only a few entries from the git history",
            (true, false) => "it does not fit the budget",
        };
        let is_unused =
            |at: u8| scope_at(judged, at).is_none_or(|it| place.stack.uses(it.subject.as_str()).is_empty());
        Ok(Withholding {
            id: judged.card.id,
            reason: view::why_withheld(lore, judged, place).unwrap_or_else(|| otherwise.to_owned()),
            text: layers.entry(judged)?.content.text,
            is_foreign: matches!(judged.withheld, Some(Withheld::Misfit(Misfit::NotUsed(at))) if is_unused(at)),
        })
    };
    left_out.into_iter().map(withholding).collect()
}

/// Ranks `candidates` and packs the best. Those that the reader `has_already` use up their room, and are
/// then taken out: filling the gap would give the reader twice the budget.
pub fn assemble<'j, 't>(
    layers: &Layers,
    place: &Place,
    candidates: impl Iterator<Item = &'j Judged<'t>>,
    focus: &Focus,
    limit: Size,
    has_already: impl Fn(&Judged) -> bool,
) -> Result<Packed<'j, 't>> {
    let ranked = packet::contenders(candidates, focus, system::now());
    let news = work::git_news(layers.lore(), layers, &ranked)?;
    let packer = Packer { frame: Frame::PACKET, limit, place, ranked: &ranked, news: &news };
    let packed = packer.pack(|it| view::examined_entry(layers, it))?;
    if !packed.entries.iter().any(|(it, _)| has_already(it)) {
        return Ok(packed);
    }
    let rest = packed.entries.iter().map(|(it, _)| *it).filter(|it| !has_already(it));
    let rest: Vec<_> = rest.filter_map(|it| Some((it, Section::of(it)?, focus.rank(it)))).collect();
    Packer { ranked: &rest, ..packer }.pack(|it| view::examined_entry(layers, it))
}
