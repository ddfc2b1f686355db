//! Exports. Each has the entries that pass `list`'s filters, oldest first.

mod entries;
mod handoff;
mod table;

pub use entries::{entries, jsonl};
pub use handoff::handoff;
pub use table::csv;
