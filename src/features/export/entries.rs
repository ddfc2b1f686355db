//! Entries as JSON, and as JSONL with their events.

use serde_json::{Value, json};

use crate::features::find::{self, EntryFilter, Filter};
use crate::features::view::{self, EntryView, Listing};
use crate::lore::{Layers, Lore};
use crate::model::{DependencyDepth, MAX_LINE, Result};
use crate::storage::index::Space;

pub fn entries(lore: &Lore, filter: &Filter) -> Result<Listing> {
    let (entries, omitted) = exported(&lore.layers()?, filter)?;
    Ok(Listing { entries: entries.into_iter().map(|(entry, _)| entry).collect(), omitted })
}

/// One entry per line, each with its events, so that an import loses no history.
pub fn jsonl(lore: &Lore, filter: &Filter) -> Result<String> {
    let layers = lore.layers()?;
    let mut lines = String::new();
    for (entry, space) in exported(&layers, filter)?.0 {
        let mut line = json!(entry);
        let (mut len, mut events) = (line.to_string().len(), Vec::new());
        let mut end_line = |mut line: Value, events: Vec<Value>| {
            line["events"] = events.into();
            lines.extend([&*line.to_string(), "\n"]);
        };
        for event in layers.index(space).events(entry.id)? {
            // Events that do not fit continue on further lines, which have only the entry's id and layer.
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

/// The matching entries, and how many older ones the limit left out. Starter lessons must be asked for.
fn exported(layers: &Layers, filter: &Filter) -> Result<(Vec<(EntryView, Space)>, usize)> {
    let mut matching = EntryFilter::new(filter)?
        .newest_first(layers, &find::stack_view_for(layers.lore(), filter, DependencyDepth::Direct))?;
    matching.retain(|it| it.space.layer().is_users_own() || filter.layer == Some(it.space.layer()));
    let omitted = matching.split_off(filter.limit.unwrap_or(usize::MAX).min(matching.len())).len();
    let mut entries: Vec<_> =
        view::of_candidates(layers, &matching)?.into_iter().zip(matching.iter().map(|it| it.space)).collect();
    entries.sort_by_key(|(entry, _)| (entry.created, entry.id));
    Ok((entries, omitted))
}
