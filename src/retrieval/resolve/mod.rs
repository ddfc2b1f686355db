//! The resolver: from the layers' cards, the stack and a focus to what is shown and what is
//! withheld. It does no I/O.

mod fit;
mod line;
mod rank;

pub use fit::{Fit, Misfit, Place, version_here};
pub use line::{Line, Shown};
pub use rank::{Focus, Rank};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Id, Kind, State, Status, Votes};
use crate::storage::index::{Card, Space};

/// The user's mutes, and votes on entries outside the store.
#[derive(Default)]
pub struct Marks {
    pub votes: FxHashMap<Id, Votes>,
    /// The ids of the project that mutes are looked up for.
    pub project: Vec<Id>,
}

/// Why an entry is not shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Withheld {
    Inactive(Status),
    Misfit(Misfit),
    Superseded(Id),
    /// That one is shown in its place.
    Copy(Id),
    Muted,
    /// It stays with another branch or workspace.
    Elsewhere,
}

/// A candidate and the verdict on it.
#[derive(Debug, Clone)]
pub struct Judged<'t> {
    pub card: Card<'t>,
    pub space: Space,
    pub fit: Fit,
    pub withheld: Option<Withheld>,
    pub state: Option<State>,
}

impl<'t> Judged<'t> {
    /// An entry that might be shown. There can be thousands, so [`resolve`] judges them in place.
    pub fn candidate(space: Space, card: Card<'t>) -> Self {
        Self { card, space, fit: Fit::default(), withheld: None, state: None }
    }

    pub fn status(&self) -> Status {
        match self.withheld {
            Some(Withheld::Superseded(_)) => Status::Superseded,
            _ => self.card.status,
        }
    }

    /// A copy of a built-in lesson is not, whichever layer it is in.
    pub fn is_users_own(&self) -> bool {
        self.space.layer().is_users_own() && !self.card.shipped
    }

    pub fn is_shown(&self) -> bool {
        self.withheld.is_none()
    }
}

impl Marks {
    pub fn is_muted(&self, family: Id) -> bool {
        self.votes.get(&family).is_some_and(|votes| self.project.iter().any(|id| votes.muted_in.contains(id)))
    }
}

/// Judges each candidate. Its copies, and whatever supersedes or fixes it, must be among them.
/// An injected copy gives way to its origin, if that is among `held_origins`. With no `line`, every one counts.
pub fn resolve(
    all: &mut [Judged],
    held_origins: &FxHashSet<Id>,
    place: &Place,
    marks: &Marks,
    line: Option<&Line>,
) {
    let mut matcher = fit::Matcher::new(place);
    for Judged { card, space, fit, withheld, .. } in all.iter_mut() {
        let votes = marks.votes.get(&card.id);
        if let Some(votes) = votes {
            card.confirmed = card.confirmed.saturating_add(votes.confirmed_in.len() as u16);
            card.disputed |= votes.disputes > 0;
        }
        let misfit;
        (*fit, misfit) = matcher.fit(card, votes);
        let origin = card.follows.filter(|origin| held_origins.contains(origin));
        *withheld = match card.status {
            Status::Active
                if space.layer().is_project() && line.is_some_and(|it| !it.holds(*space, card)) =>
            {
                Some(Withheld::Elsewhere)
            }
            Status::Active => misfit.map(Withheld::Misfit).or(origin.map(Withheld::Copy)),
            other => Some(Withheld::Inactive(other)),
        };
    }
    let families: FxHashMap<Id, Id> =
        all.iter().filter(|it| it.card.is_copy()).map(|it| (it.card.id, it.card.family())).collect();
    let family_of = |id: Id| families.get(&id).copied().unwrap_or(id);
    mark_fixed_issues(all, family_of);
    withhold_superseded(all, family_of);
    withhold_copies(all, &families.values().copied().collect());
    for judged in all.iter_mut().filter(|it| it.is_shown() && marks.is_muted(it.card.family())) {
        judged.withheld = Some(Withheld::Muted);
    }
}

fn mark_fixed_issues(all: &mut [Judged], family_of: impl Fn(Id) -> Id) {
    let fixes = all.iter().filter(|it| it.card.kind == Some(Kind::Fix) && it.card.status == Status::Active);
    let fixed: FxHashSet<Id> = fixes.filter_map(|fix| fix.card.issue).map(family_of).collect();
    for issue in all.iter_mut().filter(|it| it.card.kind == Some(Kind::Issue)) {
        issue.state = Some(if fixed.contains(&issue.card.family()) { State::Fixed } else { State::Open });
    }
}

fn withhold_superseded(all: &mut [Judged], family_of: impl Fn(Id) -> Id) {
    let mut newer: FxHashMap<Id, Vec<Judged>> = FxHashMap::default();
    for judged in all.iter().filter(|it| it.is_shown()) {
        let target = judged.card.supersedes.map(&family_of).filter(|&target| target != judged.card.family());
        target.into_iter().for_each(|target| newer.entry(target).or_default().push(judged.clone()));
    }
    if newer.is_empty() {
        return;
    }
    for old in all.iter_mut().filter(|it| it.is_shown()) {
        // Where the newer entry does not hold, the older still does.
        let replaces =
            |new: &&Judged| new.space.layer().may_supersede(old.space.layer()) && new.fit.covers(&old.fit);
        let new = newer
            .get(&old.card.family())
            .into_iter()
            .flatten()
            .filter(replaces)
            .max_by_key(|new| new.card.changed);
        old.withheld = new.map(|new| Withheld::Superseded(new.card.id));
    }
}

/// Of an entry and its copies, only the last changed is shown.
fn withhold_copies(all: &mut [Judged], families: &FxHashSet<Id>) {
    let mut shown = FxHashMap::default();
    for judged in all.iter().filter(|it| it.is_shown() && families.contains(&it.card.family())) {
        let this = (judged.card.changed, judged.card.id);
        shown.entry(judged.card.family()).and_modify(|last| *last = this.max(*last)).or_insert(this);
    }
    for judged in all.iter_mut().filter(|it| it.is_shown()) {
        let last = shown.get(&judged.card.family()).filter(|(_, id)| *id != judged.card.id);
        judged.withheld = last.map(|&(_, id)| Withheld::Copy(id));
    }
}
