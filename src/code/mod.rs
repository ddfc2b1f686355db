//! The code index: a project's source files as searchable passages. It is separate from the entry store.

mod database;
mod passages;
mod secrets;
mod sources;

pub use database::{Database, Stored};
pub use passages::{Passage, best_line, passages};
pub use sources::{Omission, Source, sources};
