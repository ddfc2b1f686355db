//! Changes to existing entries: edit, forget, mute, vote, merge, promote, share and purge.

mod edit;
mod hide;
mod merge;
mod promote;
mod purge;
mod vote;

pub use edit::{Edit, edit};
pub use hide::{Mute, forget, mute, restore};
pub use merge::{covers, merge};
pub use promote::{Promotion, close_proposal, demote, distil, promote, promote_found, share};
pub use purge::purge;
pub use vote::{Vote, renames, vote};
