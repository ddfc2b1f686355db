//! Changes to existing entries: edit, forget, mute, vote, merge, promote, demote, share and purge.

mod copy;
mod demote;
mod edit;
mod hide;
mod merge;
mod promote;
mod purge;
mod share;
mod vote;

pub use demote::demote;
pub use edit::{Edit, edit};
pub use hide::{MuteIn, forget, forget_all, mute, restore, unmute};
pub use merge::{covers, merge};
pub use promote::{Promotion, bring_in_line, close_proposal, distil, promote, promote_found};
pub use purge::{Notices, finish_purges, purge, purge_all};
pub use share::share;
pub use vote::{Vote, renames, vote};
