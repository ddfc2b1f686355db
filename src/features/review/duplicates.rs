//! Lessons that need a second look: those that are stale, and those that nearly repeat another.

use std::cell::OnceCell;

use super::item::{Concern, Reviewed};
use crate::features::curate::{reaches_as_far, renames};
use crate::features::view::{self, EntryView};
use crate::lore::{Found, Layers, Lore};
use crate::model::{Entry, LEARN, Layer, Result, Stale};
use crate::retrieval::packet::Section;
use crate::retrieval::resolve::Candidate;
use crate::storage::index::Space;
use crate::text::terms::indexed_terms;

/// The share of their terms that two lessons have in common when one repeats the other.
const REPEATS: f32 = 0.7;
/// Every pair of the newest this many is compared.
const MOST_COMPARED: usize = 2000;

pub fn needing_upkeep(lore: &Lore, layers: &Layers) -> Result<Vec<Reviewed>> {
    let mut shown = layers.judge_for(&lore.here())?;
    shown.retain(|it| {
        it.is_shown()
            && !matches!(
                Section::of(it),
                None | Some(Section::Fixes | Section::Finished | Section::LastSession)
            )
    });
    shown.sort_by_key(|it| std::cmp::Reverse((it.meta.changed, it.meta.id)));
    let may_be_stale =
        |it: &&Candidate| it.meta.disputed || (it.space.layer().is_project() && !it.meta.files.is_empty());
    let stale = view::of_candidates(layers, shown.iter().filter(may_be_stale))?.into_iter();
    // What `learn` found is history, which no one can confirm.
    let stale = stale.filter(|entry| entry.author != LEARN || entry.disputes > 0);
    let moves = OnceCell::new();
    let mut found: Vec<Reviewed> = stale
        .filter_map(|entry| {
            let why = entry.stale?;
            let moved = (why == Stale::Gone).then(|| view::renamed_files(lore, &entry.files, &moves));
            let reason = match moved.and_then(|now| renames(&entry.files, &now)) {
                Some(renames) => format!("stale: {renames}; confirming moves the entry there"),
                None => format!("stale: {why}"),
            };
            Some(Reviewed::new(Concern::Stale, reason, entry))
        })
        .collect();
    shown.retain(|it| {
        it.meta.is_lesson()
            && it.space.layer().is_writable()
            && found.iter().all(|stale| stale.entry.id != it.meta.id)
    });
    shown.truncate(MOST_COMPARED);
    found.extend(near_repeats(layers, &shown)?);
    Ok(found)
}

/// Of each pair, the one that reaches less far or else the newer. `lessons` are newest first.
fn near_repeats(layers: &Layers, lessons: &[Candidate]) -> Result<Vec<Reviewed>> {
    let hashes = |entry: &Entry| {
        let mut terms: Vec<u64> =
            indexed_terms(&entry.content.text).map(|it| xxhash_rust::xxh3::xxh3_64(it.as_bytes())).collect();
        terms.sort_unstable();
        terms.dedup();
        terms
    };
    let mut read = Vec::new();
    for candidate in lessons {
        let entry = view::examined_entry(layers, candidate)?;
        read.push((hashes(&entry), Found { space: candidate.space, entry }));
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
        if layers.index(Space::Review).meta(this.entry.id)?.is_none() {
            let reason =
                format!("it nearly repeats {}: {}", other.entry.id.short(), other.entry.content.text);
            repeats.push(Reviewed {
                repeats: Some(other.entry.id),
                ..Reviewed::new(Concern::Repeat, reason, EntryView::unjudged(this.clone()))
            });
        }
    }
    Ok(repeats)
}
