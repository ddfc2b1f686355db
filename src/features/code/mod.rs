//! `index` and `search --code`: the project's own source, in passages.

mod database;
mod index;
mod passages;
mod search;
mod secrets;
mod sources;

pub use index::{Reading, delete_index, index};
pub use search::{CodeHit, search};
pub use sources::list_sources;
