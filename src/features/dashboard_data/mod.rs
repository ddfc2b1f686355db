//! What the dashboard shows: the entries, the lessons' reach, the folders and a packet's reasons.

mod entries;
mod folders;
mod matrix;
mod preview;

pub use entries::entries;
pub use folders::folders;
pub use matrix::matrix;
pub use preview::preview_packet;
