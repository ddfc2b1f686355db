//! The resolver: from the layers' cards, the stack and a focus to what is shown and what is
//! withheld. It does no I/O.

mod branch;
mod fit;
mod rank;

pub use branch::{BranchContext, VisibleTimes};
pub use fit::{Fit, Misfit, StackView, version_here};
pub use rank::{Focus, Rank};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Id, Kind, State, Status, Votes};
use crate::storage::index::{EntryMeta, Space};

/// The user's mutes, and votes on entries outside the store.
#[derive(Default)]
pub struct UserAnnotations {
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
pub struct Candidate<'t> {
    pub meta: EntryMeta<'t>,
    pub space: Space,
    pub fit: Fit,
    pub withheld: Option<Withheld>,
    pub state: Option<State>,
}

impl<'t> Candidate<'t> {
    /// An entry that might be shown. There can be thousands, so [`resolve`] judges them in place.
    pub fn new(space: Space, meta: EntryMeta<'t>) -> Self {
        Self { meta, space, fit: Fit::default(), withheld: None, state: None }
    }

    pub fn status(&self) -> Status {
        match self.withheld {
            Some(Withheld::Superseded(_)) => Status::Superseded,
            _ => self.meta.status,
        }
    }

    /// A copy of a built-in lesson is not, whichever layer it is in.
    pub fn is_users_own(&self) -> bool {
        self.space.layer().is_users_own() && !self.meta.shipped
    }

    pub fn is_shown(&self) -> bool {
        self.withheld.is_none()
    }
}

impl UserAnnotations {
    pub fn is_muted(&self, family: Id) -> bool {
        self.votes.get(&family).is_some_and(|votes| self.project.iter().any(|id| votes.muted_in.contains(id)))
    }
}

/// Judges each candidate. Its copies, and whatever supersedes or fixes it, must be among them.
/// An injected copy gives way to its origin, if that is among `held_origins`. With no `line`, every one counts.
pub fn resolve(
    all: &mut [Candidate],
    held_origins: &FxHashSet<Id>,
    here: &StackView,
    annotations: &UserAnnotations,
    line: Option<&BranchContext>,
) {
    let mut matcher = fit::Matcher::new(here);
    for Candidate { meta, space, fit, withheld, .. } in all.iter_mut() {
        let votes = annotations.votes.get(&meta.id);
        if let Some(votes) = votes {
            meta.confirmed = meta.confirmed.saturating_add(votes.confirmed_in.len() as u16);
            meta.disputed |= votes.disputes > 0;
        }
        let misfit;
        (*fit, misfit) = matcher.fit(meta, votes);
        let origin = meta.follows.filter(|origin| held_origins.contains(origin));
        *withheld = match meta.status {
            Status::Active
                if space.layer().is_project() && line.is_some_and(|it| !it.holds(*space, meta)) =>
            {
                Some(Withheld::Elsewhere)
            }
            Status::Active => misfit.map(Withheld::Misfit).or(origin.map(Withheld::Copy)),
            other => Some(Withheld::Inactive(other)),
        };
    }
    let families: FxHashMap<Id, Id> =
        all.iter().filter(|it| it.meta.is_copy()).map(|it| (it.meta.id, it.meta.family())).collect();
    let family_of = |id: Id| families.get(&id).copied().unwrap_or(id);
    mark_fixed_issues(all, family_of);
    withhold_superseded(all, family_of);
    withhold_copies(all, &families.values().copied().collect());
    for candidate in all.iter_mut().filter(|it| it.is_shown() && annotations.is_muted(it.meta.family())) {
        candidate.withheld = Some(Withheld::Muted);
    }
}

fn mark_fixed_issues(all: &mut [Candidate], family_of: impl Fn(Id) -> Id) {
    let fixes = all.iter().filter(|it| it.meta.kind == Some(Kind::Fix) && it.meta.status == Status::Active);
    let fixed: FxHashSet<Id> = fixes.filter_map(|fix| fix.meta.issue).map(family_of).collect();
    for issue in all.iter_mut().filter(|it| it.meta.kind == Some(Kind::Issue)) {
        issue.state = Some(if fixed.contains(&issue.meta.family()) { State::Fixed } else { State::Open });
    }
}

fn withhold_superseded(all: &mut [Candidate], family_of: impl Fn(Id) -> Id) {
    let mut newer: FxHashMap<Id, Vec<Candidate>> = FxHashMap::default();
    for candidate in all.iter().filter(|it| it.is_shown()) {
        let target =
            candidate.meta.supersedes.map(&family_of).filter(|&target| target != candidate.meta.family());
        target.into_iter().for_each(|target| newer.entry(target).or_default().push(candidate.clone()));
    }
    if newer.is_empty() {
        return;
    }
    for old in all.iter_mut().filter(|it| it.is_shown()) {
        // Where the newer entry does not hold, the older still does.
        let replaces =
            |new: &&Candidate| new.space.layer().may_supersede(old.space.layer()) && new.fit.covers(&old.fit);
        let new = newer
            .get(&old.meta.family())
            .into_iter()
            .flatten()
            .filter(replaces)
            .max_by_key(|new| new.meta.changed);
        old.withheld = new.map(|new| Withheld::Superseded(new.meta.id));
    }
}

/// Of an entry and its copies, only the last changed is shown.
fn withhold_copies(all: &mut [Candidate], families: &FxHashSet<Id>) {
    let mut shown = FxHashMap::default();
    for candidate in all.iter().filter(|it| it.is_shown() && families.contains(&it.meta.family())) {
        let this = (candidate.meta.changed, candidate.meta.id);
        shown.entry(candidate.meta.family()).and_modify(|last| *last = this.max(*last)).or_insert(this);
    }
    for candidate in all.iter_mut().filter(|it| it.is_shown()) {
        let last = shown.get(&candidate.meta.family()).filter(|(_, id)| *id != candidate.meta.id);
        candidate.withheld = last.map(|&(_, id)| Withheld::Copy(id));
    }
}
