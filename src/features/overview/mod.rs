//! `map` and `summary`: overviews that are asked for, and so stay out of packets.

mod map;
mod save;
mod summary;

pub use map::{Member, map};
pub use save::save;
pub use summary::summary;
