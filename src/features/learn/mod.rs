//! `learn`: conventions, reverts and fixes from the git history.

mod commit_entries;
mod run;

pub use run::{Learned, Sources, last_commit, run};
