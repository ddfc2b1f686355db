//! The four layers, open for reading, and the candidates that they give the resolver.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lore;
use crate::error::{Error, Result};
use crate::index::{Card, Shelf, Snapshot, Space, Table, Tables};
use crate::model::{Entry, Fate, Id, Layer, Status, excerpt};
use crate::overlay::Overlay;
use crate::project::{Identity, Known, known_projects};
use crate::resolve::{self, Judged, Marks, Place};
use crate::store::Reader;
use crate::team::Team;

/// The fewest characters that name an entry.
const SHORTEST_ID: usize = 4;

/// One consistent view. While it lives no commit can end, so it is never kept across a prompt.
pub struct Layers<'l> {
    pub(super) lore: &'l Lore,
    store: Option<Reader>,
    pub identity: Identity,
    /// Whether entries of other branches and workspaces are withheld.
    follows_line: bool,
    overlay: OnceCell<Option<Snapshot>>,
    starter: OnceCell<Option<Snapshot>>,
    team: OnceCell<Team>,
}

/// An entry and where it lives.
#[derive(Debug, Clone)]
pub struct Found {
    pub space: Space,
    pub entry: Entry,
}

impl Lore {
    pub(super) fn layers(&self) -> Result<Layers<'_>> {
        let store = self.home.store().read()?;
        let identity = Identity::of(&self.project, store.as_ref().map(|store| store as &dyn Tables))?;
        Ok(Layers {
            lore: self,
            store,
            identity,
            follows_line: false,
            overlay: OnceCell::new(),
            starter: OnceCell::new(),
            team: OnceCell::new(),
        })
    }

    /// The overlay alone, as a teammate with an empty store would see it.
    pub(super) fn overlay_alone(&self) -> Result<Layers<'_>> {
        let identity = Identity::of(&self.project, None)?;
        Ok(Layers {
            lore: self,
            store: None,
            follows_line: false,
            identity,
            overlay: OnceCell::new(),
            starter: OnceCell::from(None),
            team: OnceCell::new(),
        })
    }
}

impl Layers<'_> {
    /// The same view, in which what stays with another branch or workspace is withheld.
    pub fn on_this_line(self) -> Self {
        Self { follows_line: true, ..self }
    }

    pub fn on_every_line(self) -> Self {
        Self { follows_line: false, ..self }
    }

    /// A row of local state.
    pub fn state(&self, key: &[u8]) -> Result<Option<&[u8]>> {
        let mut row = None;
        let mut keep = |_, value| {
            row = Some(value);
            Ok(())
        };
        self.tables().map(|store| store.scan(Table::State, key, &mut keep)).transpose()?;
        Ok(row)
    }

    pub fn team_as_read(&self) -> Result<&Team> {
        if let Some(team) = self.team.get() {
            return Ok(team);
        }
        self.team().map(|(_, team)| self.team.get_or_init(|| team))
    }

    pub fn private(&self) -> Space {
        Space::Private(self.identity.id())
    }

    pub fn shelf(&self, space: Space) -> Shelf<'_> {
        let lore = self.lore;
        let tables: Option<&dyn Tables> = match space {
            Space::Repo => self.overlay.get_or_init(|| self.open_overlay()).as_ref().map(|it| it as _),
            Space::Starter => {
                self.starter.get_or_init(|| Some(lore.starter_snapshot())).as_ref().map(|it| it as _)
            }
            _ => self.tables(),
        };
        Shelf::new(space, tables)
    }

    fn open_overlay(&self) -> Option<Snapshot> {
        let commit = self.lore.viewed.as_ref().and_then(|viewed| viewed.commit.as_ref());
        if let Some((git, commit)) = self.lore.project.git.as_ref().zip(commit) {
            return Some(Overlay::snapshot_at(git, commit, self.lore.gate));
        }
        let snapshot = self.lore.overlay()?.snapshot(&self.lore.home.cache(), self.lore.gate);
        self.lore.warn(snapshot.warnings());
        Some(snapshot)
    }

    pub fn private_shelves(&self) -> impl Iterator<Item = Shelf<'_>> {
        self.identity.ids.iter().map(|&id| self.shelf(Space::Private(id)))
    }

    pub fn project_shelves(&self) -> impl Iterator<Item = Shelf<'_>> {
        self.private_shelves().chain(std::iter::once_with(|| self.shelf(Space::Repo)))
    }

    /// The shelves of all four layers. The overlay is last, so that it cannot take another's id.
    pub fn shelves(&self) -> impl Iterator<Item = Shelf<'_>> {
        [Space::Global, Space::Starter]
            .into_iter()
            .map(|space| self.shelf(space))
            .chain(self.project_shelves())
    }

    /// The store, if there is one.
    pub fn tables(&self) -> Option<&dyn Tables> {
        self.store.as_ref().map(|it| it as _)
    }

    pub fn known_projects(&self) -> Result<Vec<Known>> {
        self.store.as_ref().map_or(Ok(Vec::new()), |store| known_projects(store))
    }

    pub fn marks(&self) -> Result<Marks> {
        Ok(Marks { votes: self.shelf(Space::Marks).votes()?, project: self.identity.ids.clone() })
    }

    pub fn entry(&self, judged: &Judged) -> Result<Entry> {
        self.examined(judged.space, self.shelf(judged.space).entry_of(&judged.card)?)
    }

    /// The entry that `typed` is the id of, or the start of the id of.
    pub fn find(&self, typed: &str) -> Result<Found> {
        let prefix = typed.trim().trim_matches(['[', ']']).to_ascii_lowercase();
        let unknown = || Error::new(format!("no entry here has the id `{}`", excerpt(typed, 40)));
        if prefix.len() < SHORTEST_ID || !Id::is_prefix(prefix.as_bytes()) {
            return Err(unknown().with_hint("an id is 4 to 16 letters and digits, as `stacklore list` shows"));
        }
        let mut matches: Vec<(Shelf, Card)> = Vec::new();
        for shelf in self.shelves().chain([self.shelf(Space::Review)]) {
            let cards = shelf.cards_from(prefix.as_bytes())?.into_iter();
            let new: Vec<_> =
                cards.filter(|card| matches.iter().all(|(_, met)| met.id != card.id)).take(8).collect();
            matches.extend(new.into_iter().map(|card| (shelf, card)));
        }
        match matches.as_slice() {
            [] => Err(unknown()
                .with_hint("see `stacklore list --all`; a project's entries are known only inside it")),
            [(shelf, card)] => Ok(Found { space: shelf.space, entry: shelf.entry_of(card)? }),
            several => {
                let ids: Vec<&str> = several.iter().map(|(_, card)| card.id.as_str()).collect();
                Err(Error::new(format!("`{prefix}` starts several ids"))
                    .with_hint(format!("give one of {}", ids.join(", "))))
            }
        }
    }

    /// [`Self::find`], for a use case that needs more than a tombstone.
    pub fn find_living(&self, typed: &str) -> Result<Found> {
        let found = self.find(typed)?;
        if found.entry.fate == Fate::Purged {
            return Err(Error::new(format!(
                "{} was purged, and its text is gone for good",
                found.entry.id.short()
            ))
            .with_hint("add it again if you need it"));
        }
        Ok(found)
    }

    /// The entries of `shelves` that are in the family, first or copy.
    pub fn family<'s>(&self, family: Id, shelves: impl IntoIterator<Item = Shelf<'s>>) -> Result<Vec<Found>> {
        let mut members = Vec::new();
        for shelf in shelves {
            for id in std::iter::once(family).chain(shelf.linked_to(family)?) {
                let entry = shelf.entry(id)?.filter(|entry| entry.family() == family);
                members.extend(entry.map(|entry| Found { space: shelf.space, entry }));
            }
        }
        Ok(members)
    }

    /// Judges what may apply at `place`. The cost follows the stack, not the size of the store.
    pub fn judge_for(&self, place: &Place) -> Result<Vec<Judged<'_>>> {
        self.judge(self.candidates(place, |_| true)?, place)
    }

    /// Judges at least those of the `wanted` that may apply at `place`, and few others.
    pub fn judge_many(&self, wanted: impl Fn(Id) -> bool, place: &Place) -> Result<Vec<Judged<'_>>> {
        let is_kept = |card: &Card| wanted(card.id) || card.is_linked();
        let mut cards = self.candidates(place, is_kept)?;
        // The first of a family has no link of its own, and may stand in for a copy that is wanted.
        let firsts =
            cards.iter().filter(|it| it.card.is_copy() && wanted(it.card.id)).map(|it| it.card.family());
        for first in firsts.collect::<FxHashSet<Id>>() {
            for shelf in self.shelves() {
                let card = shelf.card(first)?.filter(|card| !is_kept(card));
                cards.extend(card.map(|card| Judged::candidate(shelf.space, card)));
            }
        }
        self.judge(cards, place)
    }

    fn candidates(&self, place: &Place, is_kept: impl Fn(&Card) -> bool) -> Result<Vec<Judged<'_>>> {
        let rows = place.stack.components.iter().filter(|row| Some(row.reach) <= place.reach);
        let mut subjects: Vec<&str> =
            std::iter::once("").chain(rows.map(|row| row.subject.as_str())).collect();
        subjects.dedup();
        // Room that is never touched costs nothing, while growing copies every card.
        let mut cards = Vec::with_capacity(1 << 14);
        for shelf in self.shelves() {
            let mut keep = |card| {
                if is_kept(&card) {
                    cards.push(Judged::candidate(shelf.space, card));
                }
            };
            if shelf.space.layer().is_project() || place.reach.is_none() {
                shelf.each_card(keep)?;
            } else {
                subjects.iter().try_for_each(|subject| shelf.each_card_about(subject, &mut keep))?;
            }
        }
        Ok(cards)
    }

    /// Judges the project's own entries alone.
    pub fn judge_project(&self, place: &Place) -> Result<Vec<Judged<'_>>> {
        let mut cards = Vec::new();
        self.project_shelves()
            .try_for_each(|shelf| shelf.each_card(|card| cards.push(Judged::candidate(shelf.space, card))))?;
        self.judge(cards, place)
    }

    /// Judges every entry of every layer.
    pub fn judge_all(&self, place: &Place) -> Result<Vec<Judged<'_>>> {
        self.judge(self.candidates(&Place { reach: None, ..place.clone() }, |_| true)?, place)
    }

    /// Judges these entries, and those that the verdict on them depends on.
    pub fn judge_some(&self, ids: impl IntoIterator<Item = Id>, place: &Place) -> Result<Vec<Judged<'_>>> {
        self.judge(self.with_relatives(ids)?, place)
    }

    /// These entries and those that the verdict on them depends on, not yet judged.
    pub fn with_relatives(&self, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Judged<'_>>> {
        let mut pending: Vec<Id> = ids.into_iter().collect();
        let (shelves, mut seen, mut cards) =
            (Vec::from_iter(self.shelves()), FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            for shelf in &shelves {
                pending.extend(shelf.linked_to(id)?);
                let card = shelf.card(id)?.inspect(|card| pending.push(card.family()));
                cards.extend(card.map(|card| Judged::candidate(shelf.space, card)));
            }
        }
        Ok(cards)
    }

    fn judge<'t>(&'t self, mut all: Vec<Judged<'t>>, place: &Place) -> Result<Vec<Judged<'t>>> {
        drop_forgeries(&mut all);
        if self.identity.ids.len() > 1 {
            drop_twins(&mut all);
        }
        let mut held_origins = FxHashSet::default();
        for origin in all.iter().filter_map(|it| it.card.follows) {
            held_origins.extend(self.origin(origin)?.map(|_| origin));
        }
        let line = self.follows_line.then(|| self.lore.line_of_work(self, &all)).transpose()?;
        resolve::resolve(&mut all, &held_origins, place, &self.marks()?, line.as_ref());
        Ok(all)
    }

    /// The global or starter lesson that an injected copy follows, if the user holds it.
    pub fn origin(&self, id: Id) -> Result<Option<(Space, Card<'_>)>> {
        for space in [Space::Global, Space::Starter] {
            if let Some(card) = self.shelf(space).card(id)? {
                return Ok(Some((space, card)));
            }
        }
        Ok(None)
    }
}

/// An overlay's entry under an id of another layer is a forgery.
fn drop_forgeries(all: &mut Vec<Judged>) {
    let is_shared = |it: &Judged| it.space == Space::Repo;
    let shared: Vec<Id> = all.iter().filter(|it| is_shared(it)).map(|it| it.card.id).collect();
    let shared = FxHashSet::from_iter(shared);
    let others = all.iter().filter(|it| !is_shared(it)).map(|it| it.card.id);
    let taken: FxHashSet<Id> = others.filter(|id| shared.contains(id)).collect();
    if !taken.is_empty() {
        all.retain(|it| !is_shared(it) || !taken.contains(&it.card.id));
    }
}

/// Two machines that learn or import the same thing give it one id, each under its own id for the project.
fn drop_twins(all: &mut Vec<Judged>) {
    let weight = |it: &Judged| (it.card.status != Status::Active, it.card.changed, it.space);
    let mut best = FxHashMap::default();
    for judged in all.iter().filter(|it| it.space.layer() == Layer::Private) {
        best.entry(judged.card.id)
            .and_modify(|best| *best = weight(judged).max(*best))
            .or_insert(weight(judged));
    }
    all.retain(|it| it.space.layer() != Layer::Private || best.get(&it.card.id) == Some(&weight(it)));
}
