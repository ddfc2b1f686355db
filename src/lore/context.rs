//! The context packet, and the reasons for what is not in it.

use std::fs;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Lore;
use super::layers::Layers;
use super::standing::Standing;
use crate::error::Result;
use crate::model::{Id, Kind, Members, Reach, Scope, State, Time, path_of};
use crate::packet::{self, Frame, Packer, Size};
use crate::resolve::{Focus, Judged, Misfit, Place, Withheld};
use crate::{search, system};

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

impl Lore {
    pub fn context(&self, request: &ContextRequest) -> Result<Packet> {
        let paths =
            self.files(&request.focus)?.iter().map(|file| path_of(file).to_owned()).collect::<Vec<_>>();
        let mut place = self.here(Reach::Direct);
        if !paths.is_empty() {
            place.members =
                paths.iter().fold(Members::default(), |all, path| all.union(&place.stack.members_at(path)));
        }
        let layers = self.layers()?.on_this_line();
        let all = if request.explain { layers.judge_all(&place)? } else { layers.judge_for(&place)? };
        let words = match &request.query {
            Some(words) => search::scores(&Vec::from_iter(layers.shelves()), words)?,
            None => FxHashMap::default(),
        };
        let focus = Focus { paths, words, changed: self.changed_files(&all) };
        let is_recent = |judged: &Judged| {
            judged.card.is_lesson() || request.since.is_none_or(|it| judged.card.changed >= it)
        };
        let ranked = packet::contenders(all.iter().filter(|judged| is_recent(judged)), &focus, system::now());
        let news = self.news(&layers, &ranked)?;

        let budget = request.tokens.unwrap_or(self.config.tokens);
        let limit = Size { tokens: budget, bytes: request.bytes.unwrap_or(usize::MAX) };
        let packed = Packer { frame: Frame::PACKET, limit, place: &place, ranked: &ranked, news: &news }
            .pack(|it| layers.read_examined(it))?;
        let withheld =
            request.explain.then(|| self.explain(&layers, &all, &packed.ids().collect(), &place, is_recent));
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
    pub fn changed_files<'t>(&self, all: &[Judged<'t>]) -> FxHashSet<&'t str> {
        let own = all.iter().filter(|judged| judged.is_shown() && judged.space.layer().is_project());
        let mut latest: FxHashMap<&str, Time> = FxHashMap::default();
        for (file, changed) in own.flat_map(|it| it.card.files.lines().map(|file| (file, it.card.changed))) {
            latest.entry(file).and_modify(|time| *time = changed.max(*time)).or_insert(changed);
        }
        let since = self.project.git.as_ref().filter(|_| !latest.is_empty()).and_then(|git| git.head_moved());
        let Some(since) = since else { return FxHashSet::default() };
        let mut files: Vec<(Time, &str)> = latest.into_iter().map(|(file, time)| (time, file)).collect();
        files.sort_unstable();
        let is_changed = |file: &&str| {
            let stays_inside = !file.starts_with('/') && file.split('/').all(|part| part != "..");
            stays_inside
                && fs::symlink_metadata(self.project.root.join(file))
                    .is_ok_and(|it| it.is_file() && it.modified().is_ok_and(|modified| modified > since))
        };
        files.into_iter().rev().take(MAX_CHANGED_CHECKS).map(|(_, file)| file).filter(is_changed).collect()
    }

    fn explain(
        &self,
        layers: &Layers,
        all: &[Judged],
        packed: &FxHashSet<Id>,
        place: &Place,
        is_recent: impl Fn(&Judged) -> bool,
    ) -> Result<Vec<Withholding>> {
        let mut left_out: Vec<&Judged> =
            all.iter().filter(|judged| !packed.contains(&judged.card.id)).collect();
        left_out.sort_by_key(|judged| {
            (judged.is_shown(), std::cmp::Reverse(judged.card.changed), judged.card.id)
        });
        let withholding = |judged: &Judged| {
            let otherwise = match (is_recent(judged), judged.card.learned) {
                (false, _) => "it is older than `--recent`",
                _ if packet::has_expired(judged, system::now()) => "it was finished over 30 days ago",
                _ if judged.card.kind == Some(Kind::Session) => "it is not the last session, or does not fit",
                (true, true) => "there is room for only a few entries from the git history",
                (true, false) => "it does not fit the budget",
            };
            let is_unused = |at: u8| {
                scope_at(judged, at).is_none_or(|it| place.stack.uses(it.subject.as_str()).is_empty())
            };
            Ok(Withholding {
                id: judged.card.id,
                reason: self.reason(judged, place).unwrap_or_else(|| otherwise.to_owned()),
                text: layers.entry(judged)?.content.text,
                is_foreign: matches!(judged.withheld, Some(Withheld::Misfit(Misfit::NotUsed(at))) if is_unused(at)),
            })
        };
        left_out.into_iter().map(withholding).collect()
    }

    /// Why an entry is in no packet at `place`, whatever the budget.
    pub fn reason(&self, judged: &Judged, place: &Place) -> Option<String> {
        Some(match judged.withheld {
            Some(Withheld::Inactive(status)) => format!("it is {status}"),
            Some(Withheld::Superseded(newer)) => format!("it is superseded by {}", newer.short()),
            Some(Withheld::Copy(shown)) => {
                format!("it is the same entry as {}, which stands in for it", shown.short())
            }
            Some(Withheld::Elsewhere) => {
                let line = [("branch", judged.card.branch), ("workspace", judged.card.workspace)];
                let line =
                    line.iter().filter(|it| !it.1.is_empty()).map(|(what, name)| format!("{what} {name}"));
                format!(
                    "it stays with {}",
                    line.reduce(|a, b| format!("{a} and {b}")).unwrap_or("the default workspace".to_owned())
                )
            }
            Some(Withheld::Muted) => "it is muted in this project".to_owned(),
            Some(Withheld::Misfit(Misfit::Apart)) => {
                format!("no one member has all of {}", judged.card.scopes.replace('\n', " and "))
            }
            Some(Withheld::Misfit(Misfit::NotUsed(at) | Misfit::OtherVersion(at))) => {
                match scope_at(judged, at) {
                    Some(scope) => format!("it is for {scope}, and {}", self.instead_of(&scope, place)),
                    None => "it has a scope that this release cannot read".to_owned(),
                }
            }
            None if judged.state == Some(State::Fixed) => "the issue is fixed".to_owned(),
            None if judged.card.kind == Some(Kind::Change) => "it is a routine change".to_owned(),
            None => return judged.card.kind.is_none().then(|| "its kind is from a newer release".to_owned()),
        })
    }

    /// What `place` has, where `scope` does not hold.
    fn instead_of(&self, scope: &Scope, place: &Place) -> String {
        let (subject, name) = (scope.subject.as_str(), scope.subject.name());
        let mut has: Vec<String> = (place.uses(subject))
            .map(|row| match (&row.version, &row.requirement) {
                (Some(version), _) => format!("has version {version}"),
                (None, requirement) => format!("requires version {}", requirement.as_deref().unwrap_or("*")),
            })
            .collect();
        has.dedup();
        let is_direct = |row: &crate::model::Component| row.reach == Reach::Direct;
        match self.stack(Reach::Transitive).uses(subject) {
            _ if !has.is_empty() => format!("this project {} of {name}", has.join(" and ")),
            [] => format!("this project does not use {name}"),
            rows if rows.iter().any(is_direct) => format!("only other members of this project use {name}"),
            _ => format!("{name} is not a direct dependency here"),
        }
    }
}

fn scope_at(judged: &Judged, at: u8) -> Option<Scope> {
    judged.card.scopes.lines().nth(at.into())?.parse().ok()
}
