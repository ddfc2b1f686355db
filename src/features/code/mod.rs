//! `index` and `search --code`: the project's own source, in passages.

mod index;
mod search;

pub use index::{Reading, delete_index, index};
pub use search::{CodeHit, search};
