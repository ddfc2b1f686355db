//! The data behind the dashboard: entries, where lessons apply, file activity and a packet preview.

mod entries;
mod folders;
mod matrix;
mod preview;

pub use entries::entries;
pub use folders::folders;
pub use matrix::matrix;
pub use preview::preview_packet;
