//! Changing an entry that exists: edit, forget, vote, merge, promote and purge.

mod edit;
mod hide;
mod merge;
mod promote;
mod purge;
mod vote;

pub use edit::{Edit, edit};
pub use hide::{Mute, forget, mute, restore};
pub use merge::{merge, reaches_as_far};
pub use promote::{Promotion, close_proposal, demote, distil, promote, promote_found, share};
pub use purge::purge;
pub use vote::{Vote, renames, vote};
