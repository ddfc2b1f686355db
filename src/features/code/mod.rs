//! `index` and `search --code`: indexes the project's source files as short passages, and searches them.

mod database;
mod index;
mod passages;
mod search;
mod secrets;
mod sources;

pub use index::{IndexMode, delete_index, index};
pub use search::{CodeHit, search};
pub use sources::list_sources;
