//! The part of review that keeps lessons sound: stale entries, and lessons that nearly repeat each other.

use std::cell::OnceCell;

use super::Lore;
use super::batch::Batch;
use super::curate::{Done, refuse_starter};
use super::draft::Draft;
use super::layers::{Found, Layers};
use super::record::{Destination, Written};
use super::review::{Concern, Reviewed};
use super::standing::Standing;
use crate::error::{Error, Result};
use crate::index::Space;
use crate::model::{Content, Entry, Fields, LEARN, Layer, Op, Reach, Scope, Stale, Status};
use crate::packet::Section;
use crate::resolve::Judged;
use crate::terms::indexed_terms;

/// The share of their terms that two lessons have in common when one repeats the other.
const REPEATS: f32 = 0.7;
/// Every pair of the newest this many is compared.
const MOST_COMPARED: usize = 2000;

impl Lore {
    pub fn needing_upkeep(&self, layers: &Layers) -> Result<Vec<Reviewed>> {
        let mut shown = layers.judge_for(&self.here(Reach::Direct))?;
        shown.retain(|it| {
            it.is_shown()
                && !matches!(
                    Section::of(it),
                    None | Some(Section::Fixes | Section::Finished | Section::LastSession)
                )
        });
        shown.sort_by_key(|it| std::cmp::Reverse((it.card.changed, it.card.id)));
        let may_be_stale =
            |it: &&Judged| it.card.disputed || (it.space.layer().is_project() && !it.card.files.is_empty());
        let stale = layers.standings(shown.iter().filter(may_be_stale))?.into_iter();
        // What `learn` found is history, which no one can confirm.
        let stale = stale.filter(|entry| entry.author != LEARN || entry.disputes > 0);
        let moves = OnceCell::new();
        let mut found: Vec<Reviewed> = stale
            .filter_map(|entry| {
                let why = entry.stale?;
                let moved = (why == Stale::Gone).then(|| self.renamed(&entry.files, &moves));
                let reason = match moved.and_then(|now| renames(&entry.files, &now)) {
                    Some(renames) => format!("stale: {renames}; confirming moves the entry there"),
                    None => format!("stale: {why}"),
                };
                Some(Reviewed::new(Concern::Stale, reason, entry))
            })
            .collect();
        shown.retain(|it| {
            it.card.is_lesson()
                && it.space != Space::Starter
                && found.iter().all(|stale| stale.entry.id != it.card.id)
        });
        shown.truncate(MOST_COMPARED);
        found.extend(near_repeats(layers, &shown)?);
        Ok(found)
    }

    /// Gives an entry's files their new names. Returns what to say of that.
    pub fn follow_renames(&self, batch: &mut Batch, found: &mut Found) -> Result<Option<String>> {
        let old = &found.entry.content;
        if !found.space.layer().is_project() || (old.is_lesson() && self.holds_back_everywhere()) {
            return Ok(None);
        }
        let files = self.renamed(&old.files, &OnceCell::new());
        let Some(renames) = renames(&old.files, &files) else { return Ok(None) };
        let content = Content { sketches: self.sketches(&files), files, ..old.clone() };
        batch.change(found, Op::Edit, content.changes_from(old))?;
        found.entry.content = content;
        Ok(Some(format!("It moved with its file: {renames}.")))
    }

    /// Gives `kept` what only `other` has, and forgets `other`.
    pub fn merge(&self, kept: &str, other: &str) -> Result<Written> {
        self.curate(kept, |batch, kept| {
            let other = batch.layers.find_living(other)?;
            for found in [&kept, &other] {
                refuse_starter(found, "merged")?;
                self.refuse_agent_on_global(found, "merge")?;
                if !found.entry.content.is_lesson() {
                    let (id, kind) = (found.entry.id.short(), &found.entry.content.kind);
                    return Err(Error::new(format!(
                        "{id} is of kind {kind}, and only lessons can be merged"
                    ))
                    .with_hint("`stacklore forget` takes away an entry that repeats another"));
                }
            }
            let here = self.here(Reach::Direct);
            if kept.entry.id == other.entry.id
                || batch.layers.standing(kept.clone(), &here)?.status != Status::Active
            {
                return Err(Error::new(format!(
                    "{} must be another entry, and active",
                    kept.entry.id.short()
                ))
                .with_hint("name the entry to keep, and then the one to merge into it"));
            }
            let card = batch.layers.shelf(kept.space).card(kept.entry.id)?;
            if !reaches_as_far(&kept, &other, card.is_some_and(|card| here.holds(&card))) {
                let (kept, other) = (kept.entry.id.short(), other.entry.id.short());
                return Err(Error::new(format!(
                    "{kept} may not reach every project, person and version that {other} does"
                ))
                .with_hint(format!(
                    "keep the one that reaches further, or take {other} away with `stacklore forget`"
                )));
            }
            // Across layers, the details would be published or promoted without anyone asking for that.
            if kept.space.layer() == other.space.layer() {
                let (own, mut details) = (&kept.entry.content, other.entry.content.clone());
                details.body = details.body.filter(|_| own.body.is_none());
                details.error = details.error.filter(|_| own.error.is_none());
                self.fill_in(batch, &kept, details)?;
            }
            batch.change(&other, Op::Forget, Fields::new())?;
            let summary =
                format!("Merged {} into {}, and forgot it.", other.entry.id.short(), kept.entry.id.short());
            Ok(Done::saying(summary, kept))
        })
    }

    /// Records `text` in place of an entry, with its layer and all that it is about.
    pub fn supersede(&self, old: &Standing, text: &str) -> Result<Written> {
        let draft = Draft {
            kind: old.kind.known().unwrap_or_default(),
            text: text.to_owned(),
            scopes: old.scopes.clone(),
            // A draft's paths are from the working folder.
            files: old
                .files
                .iter()
                .map(|file| self.project.root.join(file).to_string_lossy().into_owned())
                .collect(),
            tags: old.tags.clone(),
            error: old.error.clone(),
            outcome: old.outcome.as_ref().and_then(|outcome| outcome.known()),
            issue: old.issue.map(|issue| issue.to_string()),
            supersedes: Some(old.id.to_string()),
            ..Draft::default()
        };
        self.record(
            &draft,
            match old.layer {
                Layer::Starter | Layer::Global => Destination::Global,
                Layer::Private => Destination::Private,
                Layer::Repo => Destination::Repo,
            },
        )
    }
}

/// `a is now b`, for each file whose name differs.
fn renames(old: &[String], new: &[String]) -> Option<String> {
    let pairs = old.iter().zip(new).filter(|(old, new)| old != new);
    let said: Vec<String> = pairs.map(|(old, new)| format!("{old} is now {new}")).collect();
    (!said.is_empty()).then(|| said.join(", "))
}

/// Whether all who get `other` also get `kept`. A team does not get a user's global lessons.
fn reaches_as_far(kept: &Found, other: &Found, kept_holds_here: bool) -> bool {
    let (layer, theirs) = (other.space.layer(), &other.entry.content.scopes);
    let follows = |scope: &String| theirs.iter().any(|it| it == scope || Scope::split(it).0 == scope);
    (layer == Layer::Private || layer == kept.space.layer())
        && (kept.entry.content.scopes.iter().all(follows)
            || (layer.is_project() && theirs.is_empty() && kept_holds_here))
}

/// Of each pair, the one that reaches less far or else the newer. `lessons` are newest first.
fn near_repeats(layers: &Layers, lessons: &[Judged]) -> Result<Vec<Reviewed>> {
    let hashes = |entry: &Entry| {
        let mut terms: Vec<u64> =
            indexed_terms(&entry.content.text).map(|it| xxhash_rust::xxh3::xxh3_64(it.as_bytes())).collect();
        terms.sort_unstable();
        terms.dedup();
        terms
    };
    let mut read = Vec::new();
    for judged in lessons {
        let entry = layers.read_examined(judged)?;
        read.push((hashes(&entry), Found { space: judged.space, entry }));
    }
    read.sort_by_key(|(_, found)| {
        [Layer::Private, Layer::Repo].iter().position(|&it| it == found.space.layer()).unwrap_or(2)
    });
    let mut repeats = Vec::new();
    for (at, (terms, this)) in read.iter().enumerate() {
        let scopes = &this.entry.content.scopes;
        let is_repeated = |(others, other): &&(Vec<u64>, Found)| {
            let theirs = &other.entry.content.scopes;
            // Lessons for two ranges may read alike and say opposite things.
            (scopes == theirs || scopes.is_empty()) && reaches_as_far(other, this, true) && {
                let shared = terms.iter().filter(|term| others.binary_search(term).is_ok()).count();
                shared > 1 && shared as f32 >= REPEATS * (terms.len() + others.len() - shared) as f32
            }
        };
        let Some((_, other)) = read[at + 1..].iter().find(is_repeated) else { continue };
        if layers.shelf(Space::Review).card(this.entry.id)?.is_none() {
            let reason =
                format!("it nearly repeats {}: {}", other.entry.id.short(), other.entry.content.text);
            repeats.push(Reviewed {
                repeats: Some(other.entry.id),
                ..Reviewed::new(Concern::Repeat, reason, Standing::alone(this.clone()))
            });
        }
    }
    Ok(repeats)
}
