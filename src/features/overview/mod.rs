//! `map` and `summary`: overviews of a project. They are given only on request, never in a packet.

mod map;
mod save;
mod summary;

pub use map::{Member, map};
pub use save::save;
pub use summary::summary;
