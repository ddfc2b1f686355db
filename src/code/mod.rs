//! The code index: a project's source as passages, apart from its memory.

mod database;
mod passages;
mod secrets;
mod sources;

pub use database::{Database, Stored};
pub use passages::{Passage, best_line, passages};
pub use sources::{Omission, Source, sources};
