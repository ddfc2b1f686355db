//! The review queue: agents' proposals, stale and duplicate lessons, and lessons worth promoting.

mod decide;
mod duplicates;
mod item;
mod queue;

pub use decide::{approve, keep_in_project, reject};
pub use item::{Concern, ReviewItem};
pub use queue::list;
