//! Gathering the candidates for the resolver from the open layers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layers::Layers;
use crate::model::{Id, Layer, Result, Status};
use crate::retrieval::resolve::{self, Candidate, StackView};
use crate::storage::index::{EntryMeta, Space};

impl Layers<'_> {
    /// Judges what may apply at `place`. The cost follows the stack, not the size of the store.
    pub fn judge_for(&self, here: &StackView) -> Result<Vec<Candidate<'_>>> {
        self.judge(self.candidates(here, |_| true)?, here)
    }

    /// Judges at least those of the `wanted` that may apply at `place`, and few others.
    pub fn judge_many(&self, wanted: impl Fn(Id) -> bool, here: &StackView) -> Result<Vec<Candidate<'_>>> {
        let is_kept = |meta: &EntryMeta| wanted(meta.id) || meta.is_linked();
        let mut metas = self.candidates(here, is_kept)?;
        // The first of a family has no link of its own, and may stand in for a copy that is wanted.
        let firsts =
            metas.iter().filter(|it| it.meta.is_copy() && wanted(it.meta.id)).map(|it| it.meta.family());
        for first in firsts.collect::<FxHashSet<Id>>() {
            for index in self.indexes() {
                let meta = index.meta(first)?.filter(|meta| !is_kept(meta));
                metas.extend(meta.map(|meta| Candidate::new(index.space, meta)));
            }
        }
        self.judge(metas, here)
    }

    fn candidates(
        &self,
        here: &StackView,
        is_kept: impl Fn(&EntryMeta) -> bool,
    ) -> Result<Vec<Candidate<'_>>> {
        let rows = here.stack.components.iter().filter(|row| Some(row.depth) <= here.depth);
        let mut subjects: Vec<&str> =
            std::iter::once("").chain(rows.map(|row| row.subject.as_str())).collect();
        subjects.dedup();
        // Room that is never touched costs nothing, while growing copies every card.
        let mut metas = Vec::with_capacity(1 << 14);
        for index in self.indexes() {
            let mut keep = |meta| {
                if is_kept(&meta) {
                    metas.push(Candidate::new(index.space, meta));
                }
            };
            if index.space.layer().is_project() || here.depth.is_none() {
                index.each_meta(keep)?;
            } else {
                subjects.iter().try_for_each(|subject| index.each_meta_about(subject, &mut keep))?;
            }
        }
        Ok(metas)
    }

    /// Judges the project's own entries alone.
    pub fn judge_project(&self, here: &StackView) -> Result<Vec<Candidate<'_>>> {
        let mut metas = Vec::new();
        self.project_indexes()
            .try_for_each(|index| index.each_meta(|meta| metas.push(Candidate::new(index.space, meta))))?;
        self.judge(metas, here)
    }

    /// Judges every entry of every layer.
    pub fn judge_all(&self, here: &StackView) -> Result<Vec<Candidate<'_>>> {
        self.judge(self.candidates(&StackView { depth: None, ..here.clone() }, |_| true)?, here)
    }

    /// Judges these entries, and those that the verdict on them depends on.
    pub fn judge_some(
        &self,
        ids: impl IntoIterator<Item = Id>,
        here: &StackView,
    ) -> Result<Vec<Candidate<'_>>> {
        self.judge(self.with_relatives(ids)?, here)
    }

    /// These entries and those that the verdict on them depends on, not yet judged.
    pub fn with_relatives(&self, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Candidate<'_>>> {
        let mut pending: Vec<Id> = ids.into_iter().collect();
        let (indexes, mut seen, mut metas) =
            (Vec::from_iter(self.indexes()), FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            for index in &indexes {
                pending.extend(index.linked_to(id)?);
                let meta = index.meta(id)?.inspect(|meta| pending.push(meta.family()));
                metas.extend(meta.map(|meta| Candidate::new(index.space, meta)));
            }
        }
        Ok(metas)
    }

    fn judge<'t>(&'t self, mut all: Vec<Candidate<'t>>, here: &StackView) -> Result<Vec<Candidate<'t>>> {
        drop_forgeries(&mut all);
        if self.identity().ids.len() > 1 {
            drop_twins(&mut all);
        }
        let mut held_origins = FxHashSet::default();
        for origin in all.iter().filter_map(|it| it.meta.follows) {
            held_origins.extend(self.origin(origin)?.map(|_| origin));
        }
        let line = self.follows_branch.then(|| self.lore.branch_context(self, &all)).transpose()?;
        resolve::resolve(&mut all, &held_origins, here, &self.annotations()?, line.as_ref());
        Ok(all)
    }
}

/// An overlay's entry under an id of another layer is a forgery.
fn drop_forgeries(all: &mut Vec<Candidate>) {
    let is_shared = |it: &Candidate| it.space == Space::Repo;
    let shared: Vec<Id> = all.iter().filter(|it| is_shared(it)).map(|it| it.meta.id).collect();
    let shared = FxHashSet::from_iter(shared);
    let others = all.iter().filter(|it| !is_shared(it)).map(|it| it.meta.id);
    let taken: FxHashSet<Id> = others.filter(|id| shared.contains(id)).collect();
    if !taken.is_empty() {
        all.retain(|it| !is_shared(it) || !taken.contains(&it.meta.id));
    }
}

/// Two machines that learn or import the same thing give it one id, each under its own id for the project.
fn drop_twins(all: &mut Vec<Candidate>) {
    let weight = |it: &Candidate| (it.meta.status != Status::Active, it.meta.changed, it.space);
    let mut best = FxHashMap::default();
    for candidate in all.iter().filter(|it| it.space.layer() == Layer::Private) {
        best.entry(candidate.meta.id)
            .and_modify(|best| *best = weight(candidate).max(*best))
            .or_insert(weight(candidate));
    }
    all.retain(|it| it.space.layer() != Layer::Private || best.get(&it.meta.id) == Some(&weight(it)));
}
