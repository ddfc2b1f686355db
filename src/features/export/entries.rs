//! Entries as JSON, and as JSONL with their events.

use serde_json::{Value, json};

use crate::features::find::{self, EntryFilter, Filter};
use crate::features::view::{self, EntryView, Listing};
use crate::lore::{Layers, Lore};
use crate::model::{DependencyDepth, MAX_LINE, Result};
use crate::storage::index::Space;

/// The entries, and how many older ones the limit left out. Starter lessons come only when asked for.
fn exported(lore: &Lore, layers: &Layers, filter: &Filter) -> Result<(Vec<(EntryView, Space)>, usize)> {
    let mut passed = EntryFilter::new(filter)?
        .newest_first(layers, &find::stack_view_for(lore, filter, DependencyDepth::Direct))?;
    passed.retain(|it| it.space.layer().is_users_own() || filter.layer == Some(it.space.layer()));
    let omitted = passed.split_off(filter.limit.unwrap_or(usize::MAX).min(passed.len())).len();
    let mut entries: Vec<_> =
        view::of_candidates(layers, &passed)?.into_iter().zip(passed.iter().map(|it| it.space)).collect();
    entries.sort_by_key(|(entry, _)| (entry.created, entry.id));
    Ok((entries, omitted))
}

pub fn entries(lore: &Lore, filter: &Filter) -> Result<Listing> {
    let (entries, omitted) = exported(lore, &lore.layers()?, filter)?;
    Ok(Listing { entries: entries.into_iter().map(|(entry, _)| entry).collect(), omitted })
}

/// JSONL: an entry a line, each with its events, so that an import loses no history.
pub fn jsonl(lore: &Lore, filter: &Filter) -> Result<String> {
    let layers = lore.layers()?;
    let mut lines = String::new();
    for (entry, space) in exported(lore, &layers, filter)?.0 {
        let mut line = json!(entry);
        let (mut len, mut events) = (line.to_string().len(), Vec::new());
        let mut end_line = |mut line: Value, events: Vec<Value>| {
            line["events"] = events.into();
            lines.extend([&*line.to_string(), "\n"]);
        };
        for event in layers.index(space).events(entry.id)? {
            // A history that is too long for one line goes on in lines that have no text.
            let size = event.to_line().len() + 1;
            if len + size > MAX_LINE - 1024 {
                let rest = json!({"id": entry.id, "layer": entry.layer});
                end_line(std::mem::replace(&mut line, rest), std::mem::take(&mut events));
                len = 0;
            }
            len += size;
            events.push(json!(event));
        }
        end_line(line, events);
    }
    Ok(lines)
}
