//! The index of a layer, which has the same layout in the store and in a snapshot of an overlay.

mod card;
mod rows;
mod shelf;
mod snapshot;
mod tables;

pub use card::Card;
pub use rows::{VERSION, event_row, read_event, rows};
pub use shelf::Shelf;
pub use snapshot::{Origin, Snapshot};
pub use tables::{Field, Pair, Space, Table, Tables, Visit};
