//! Semantic search: ranks entries by an embedding model's similarity as well as by keywords.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::list::{EntryFilter, Filter, stack_view_for};
use crate::features::semantic;
use crate::features::view::{self, Listing};
use crate::lore::Lore;
use crate::model::{Content, DependencyDepth, Id, Result, Scope, Time};
use crate::retrieval::resolve::Candidate;
use crate::retrieval::search;
use crate::retrieval::semantic::{EmbedOptions, Embedder, Signals, fuse};

/// The ages in days at which an entry loses a part of its freshness.
const AGES: [usize; 4] = [7, 30, 180, 730];

/// `None`, with a warning, if the model fails.
pub fn search_by_meaning(
    lore: &Lore,
    embedder: &Embedder,
    words: &str,
    filter: &Filter,
    options: EmbedOptions,
) -> Result<Option<Listing>> {
    let entry_filter = EntryFilter::new(filter)?;
    let here = stack_view_for(lore, filter, DependencyDepth::Transitive);
    // Close the layers while the model runs, because open layers block every commit.
    let (shares, ids, texts) = {
        let layers = lore.layers()?;
        let shares = search::shares(&Vec::from_iter(layers.indexes()), words)?;
        let mut passed = entry_filter.newest_first(&layers, &here)?;
        // Embed the best keyword matches first, in case time runs out.
        passed.sort_by_key(|it| Reverse(shares.get(&it.meta.id).map(|share| share.to_bits())));
        let texts = passed.iter().map(|it| Ok(passage(&layers.entry(it)?.content)));
        (shares, Vec::from_iter(passed.iter().map(|it| it.meta.id)), texts.collect::<Result<Vec<_>>>()?)
    };
    let similarities = embedder.similarities("entries", words, &texts, options);
    let Ok(similarities) = similarities.inspect_err(|error| semantic::warn_of_keywords_only(lore, error))
    else {
        return Ok(None);
    };
    let known: FxHashMap<Id, f32> =
        ids.iter().zip(similarities).filter_map(|(id, it)| Some((*id, it?))).collect();
    if known.len() < ids.len() {
        lore.warn([format!(
            "{} of {} entries are not embedded yet, and were searched by keywords only; \
             each search embeds more, and the user's own `stacklore search` embeds them all",
            ids.len() - known.len(),
            ids.len()
        )]);
    }

    let (layers, now) = (lore.layers()?, crate::os::system::now());
    let passed = entry_filter.newest_first(&layers, &here)?;
    let signals = passed.iter().map(|candidate| Signals {
        similarity: known.get(&candidate.meta.id).copied(),
        words: shares.get(&candidate.meta.id).copied().unwrap_or(0.0),
        quality: quality(candidate, now),
    });
    let ranked = fuse(&Vec::from_iter(signals));
    let best = ranked.iter().take(filter.limit.unwrap_or(usize::MAX)).map(|&at| &passed[at]);
    Ok(Some(Listing { omitted: ranked.len() - best.len(), entries: view::of_candidates(&layers, best)? }))
}

/// The text that is embedded for an entry. Its error is left out, because raw output would dominate the
/// vector.
fn passage(content: &Content) -> String {
    let scopes = content.scopes.iter().filter_map(|scope| scope.parse::<Scope>().ok());
    let names: String = scopes.map(|scope| format!("{}: ", scope.subject.name())).collect();
    format!("{names}{}\n{}", content.text, content.body.as_deref().unwrap_or_default())
}

/// A score from -1 to 1. Confirmations and recent changes raise it, and doubts lower it.
fn quality(candidate @ Candidate { meta, fit, .. }: &Candidate, now: Time) -> f32 {
    let confirmed = f32::from(meta.confirmed) / (f32::from(meta.confirmed) + 1.0);
    let doubted = f32::from(meta.disputed || fit.incompatible_scope.is_some());
    let is_users_own = candidate.is_users_own();
    let within = AGES.iter().filter(|&days| is_users_own && meta.changed >= now.minus_days(*days));
    0.6 * confirmed + 0.4 * within.count() as f32 / AGES.len() as f32 - doubted
}
