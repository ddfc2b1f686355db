//! The index of a layer, which has the same layout in the store and in a snapshot of an overlay.

mod layer_index;
mod meta;
mod rows;
mod snapshot;
mod tables;

pub use layer_index::LayerIndex;
pub use meta::EntryMeta;
pub use rows::{VERSION, event_row, read_event, rows};
pub use snapshot::{Origin, Snapshot};
pub use tables::{Field, Pair, Space, Table, Tables, Visit};
