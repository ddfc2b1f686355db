//! Refuses stacklore's own output when an agent tries to record it, which would duplicate every lesson.

use crate::lore::Layers;
use crate::model::{Error, Id, Result};
use crate::text::output::without_packets;

/// Refuses text that contains a packet or a managed block with entries. Merely mentioning the tag is fine.
pub fn refuse_packet(text: &str) -> Result<()> {
    if ids_in(&without_packets(text)).count() < ids_in(text).count() {
        return Err(Error::usage("this is a stacklore packet, and its entries are already recorded")
            .with_hint("record only what is new, in your own words"));
    }
    Ok(())
}

/// Refuses one line of a packet: an entry's text with its id at the end.
pub fn refuse_packet_line(layers: &Layers, text: &str) -> Result<()> {
    let id = ids_in(text).last().filter(|id| text.ends_with(&format!("[{id}]")));
    match id.filter(|id| layers.find_unpurged(id).is_ok_and(|it| text.contains(&it.entry.content.text))) {
        Some(id) => {
            Err(Error::usage(format!("this is a line of a stacklore packet, already recorded as {id}"))
                .with_hint("confirm or correct that entry, or record only what is new"))
        }
        None => Ok(()),
    }
}

/// The short ids in square brackets.
fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    let bracketed = text.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
    bracketed.filter(|id| id.len() == 8 && Id::is_prefix(id.as_bytes()))
}
