//! The part of review that keeps lessons sound: stale entries, and lessons that nearly repeat each other.

use super::curate::{Done, refuse_starter};
use super::layers::{Found, Layers};
use super::review::{Concern, Reviewed};
use super::{Destination, Draft, Lore, Standing, Written};
use crate::error::{Error, Result};
use crate::index::Space;
use crate::model::{Entry, Fields, Layer, Op, Reach, Status};
use crate::packet::Section;
use crate::resolve::Judged;
use crate::terms::indexed_terms;

/// The share of their terms that two lessons have in common when one repeats the other.
const REPEATS: f32 = 0.7;
/// Every pair of the newest this many is compared.
const MOST_COMPARED: usize = 2000;

impl Lore {
    pub(super) fn needing_upkeep(&self, layers: &Layers) -> Result<Vec<Reviewed>> {
        let mut shown = layers.judge_for(&self.here(Reach::Direct))?;
        shown.retain(|it| it.is_shown() && !matches!(Section::of(it), None | Some(Section::Fixes)));
        shown.sort_by_key(|it| std::cmp::Reverse((it.card.changed, it.card.id)));
        let may_be_stale =
            |it: &&Judged| it.card.disputed || (it.space.layer().is_project() && !it.card.files.is_empty());
        let stale = layers.standings(shown.iter().filter(may_be_stale))?.into_iter();
        // What `learn` found is history, which no one can confirm.
        let stale = stale.filter(|entry| entry.author != "learn" || entry.disputes > 0);
        let mut found: Vec<Reviewed> = stale
            .filter_map(|entry| {
                Some(Reviewed::new(Concern::Stale, format!("stale: {}", entry.stale?), entry))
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

    /// Gives `kept` what only `other` has, and forgets `other`.
    pub fn merge(&self, kept: &str, other: &str) -> Result<Written> {
        self.curate(kept, |batch, kept| {
            let other = batch.layers.find_living(other)?;
            for found in [&kept, &other] {
                refuse_starter(found, "merged")?;
                self.refuse_agent_on_global(found, "merge")?;
            }
            if kept.entry.id == other.entry.id || kept.entry.status != Status::Active {
                return Err(Error::new(format!(
                    "{} must be another entry, and active",
                    kept.entry.id.short()
                ))
                .with_hint("name the entry to keep, and then the one to merge into it"));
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

    /// Records `text` in place of an entry, with its kind, scopes and layer.
    pub fn supersede(&self, old: &Standing, text: &str) -> Result<Written> {
        let draft = Draft {
            kind: old.kind.known().unwrap_or_default(),
            text: text.to_owned(),
            scopes: old.scopes.clone(),
            tags: old.tags.clone(),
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
        let entry = layers.entry(judged)?;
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
            (scopes == theirs || scopes.is_empty()) && {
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
