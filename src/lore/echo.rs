//! Our own output, fed back as something to record. Storing it would breed copies of every lesson.

use super::layers::Layers;
use crate::error::{Error, Result};
use crate::model::Id;

/// How a packet and the managed block begin.
const OPENING: &str = "Lessons from earlier work";

/// Refuses text that holds a packet or the managed block. Text that only mentions the tag passes.
pub(super) fn refuse_packet(text: &str) -> Result<()> {
    // Gemini CLI escapes the angle brackets of what a hook gives it.
    let is_framed = [("<stacklore>", "</stacklore>"), ("&lt;stacklore&gt;", "&lt;/stacklore&gt;")]
        .iter()
        .any(|(open, close)| {
            let Some((_, rest)) = text.split_once(open) else { return false };
            rest.trim_start().starts_with(OPENING)
                || rest.split_once(close).is_some_and(|(inside, _)| ids_in(inside).next().is_some())
        });
    if is_framed || text.contains(&format!("{OPENING}, kept by stacklore.")) {
        return Err(Error::usage("this is a stacklore packet, and its entries are already recorded")
            .with_hint("record only what is new, in your own words"));
    }
    Ok(())
}

/// Refuses one line of a packet: an entry's text with its id at the end.
pub(super) fn refuse_packet_line(layers: &Layers, text: &str) -> Result<()> {
    let id = ids_in(text).last().filter(|id| text.ends_with(&format!("[{id}]")));
    match id.filter(|id| layers.find_living(id).is_ok_and(|it| text.contains(&it.entry.content.text))) {
        Some(id) => {
            Err(Error::usage(format!("this is a line of a stacklore packet, already recorded as {id}"))
                .with_hint("confirm or correct that entry, or record only what is new"))
        }
        None => Ok(()),
    }
}

/// The short ids that stand in brackets.
fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    let bracketed = text.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
    bracketed.filter(|id| id.len() == 8 && Id::is_prefix(id.as_bytes()))
}
